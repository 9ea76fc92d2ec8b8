"""thread: one or a few threads each fill a CPU while others have room."""

from narrows.analyzers.case import Case, Rank
from narrows.analyzers.cpu_history import busy_history
from narrows.analyzers.diagnosis import Confidence, Resource, Subject
from narrows.analyzers.limits.interrupts import interrupt_time
from narrows.analyzers.phrases import listed, numbered, other_cpus
from narrows.analyzers.thresholds import FULL, INTERRUPT_BOUND, INTERRUPT_MAJORITY, ROOMY
from narrows.analyzers.workers import Worker
from narrows.model.units import percent

_MOST_SHOWN = 2


def examine(case: Case) -> None:
    programs = [w for w in case.workers if w.role not in ("interrupts", "collector")]
    if "thread.cpu" in case.view.run.tables or programs:
        _from_threads(case, programs)
    elif len(case.view.cpus) > 1:
        _from_cpus(case)
    else:
        _from_load_tool(case)


def _fills_a_cpu(case: Case, worker: Worker) -> bool:
    stolen = float(case.view.cpus["steal"].get(worker.home, 0.0))
    # A thread that never sleeps is full, though passing work takes a little of its CPU.
    return worker.cpu + stolen >= FULL or (worker.cpu >= ROOMY and worker.demand + stolen >= 0.95)


def _from_threads(case: Case, programs: list[Worker]) -> None:
    # Softirq work is charged to whichever thread it interrupts.
    work, _ = interrupt_time(case)
    programs = [worker for worker in programs if work.get(worker.home, 0.0) < INTERRUPT_BOUND]
    load = [worker for worker in programs if worker.may_be_load]
    full = [worker for worker in load if _fills_a_cpu(case, worker)]
    for worker in [worker for worker in load if worker not in full][:_MOST_SHOWN]:
        case.add(_resource(case, [worker]))
    strangers = [w for w in programs if not w.may_be_load and _fills_a_cpu(case, w)]
    if full or strangers:
        _accuse(case, full or strangers, tied_to_load=bool(full))
    elif load:
        case.clear("thread", f"The busiest, {load[0].label}, used {percent(load[0].cpu)} of a CPU.")


def _resource(case: Case, workers: list[Worker]) -> Resource:
    ids = [worker.id for worker in workers]
    homes = sorted({worker.home for worker in workers if worker.home is not None})
    history = case.view.history("thread.cpu", ids)
    names = listed(list(dict.fromkeys(worker.thread.name for worker in workers)))
    return Resource(
        "thread",
        workers[0].label if len(workers) == 1 else f"{len(workers)} threads of {names}",
        min(sum(worker.cpu for worker in workers) / len(workers), 1.0),
        1.0,
        "share",
        "a thread can use one CPU at most",
        Subject(cpus=tuple(homes), threads=tuple(ids)),
        history=None if history is None else (history / len(ids)).clip(upper=1.0),
    )


def _accuse(case: Case, full: list[Worker], tied_to_load: bool) -> None:
    view = case.view
    resource = _resource(case, full)
    resource.scales = tied_to_load
    spare_cpus = (view.cpu_count or 0) - len(full)
    rest = others = None
    if view.host_times is not None and view.cpu_count:
        occupied = (view.host_times["busy"] + view.host_times["steal"]) * view.cpu_count
        left = occupied - sum(worker.cpu for worker in full)
        rest = min(left / spare_cpus, 1.0) if spare_cpus > 0 else 1.0
        others = case.filled_by_others(spare_cpus, rest) if tied_to_load else None
        if rest >= FULL and not others:
            case.clear("thread", "Threads fill their CPUs, but no other CPU has room for more.")
            return
    case.add(resource)
    first = full[0]
    user = view.rate("thread.user", first.id)
    place = f", mostly on CPU {first.home}" if len(full) == 1 and first.home is not None else ""
    evidence = [f"{resource.where} ran for {percent(resource.used or 0)} of the time{place}."]
    if user is not None and first.cpu:
        in_user = min(user / first.cpu, 1.0)
        evidence.append(f"Of that, {percent(in_user)} was user code and the rest kernel work.")
    if rest is not None:
        evidence.append(other_cpus(spare_cpus, rest))
    confidence: Confidence = "high" if first.role == "load" and rest is not None else "medium"
    if others:
        confidence = "medium"
        evidence.append(others)
    if not tied_to_load:
        confidence = "low"
        evidence.append("It is not known to be part of the load, so it may be unrelated.")
    subject = (
        f"One thread of {first.thread.name}" if len(full) == 1 else f"Each of {resource.where}"
    )
    kernel_send = (
        bool(case.ports) and case.ports[0].direction == "tx" and user is not None and user < 0.5
    )
    doing = " with sending" if kernel_send and case.ports[0].nic != "lo" else ""
    summary = f"{subject} fills a CPU{doing}, and cannot use the others."
    case.suspect(
        Rank.THREAD if tied_to_load else Rank.WEAK, resource, confidence, summary, evidence
    )


def _from_cpus(case: Case) -> None:
    """With no figures for threads, a full CPU beside idle ones stands for one."""
    work, inferred = interrupt_time(case)
    own = case.occupied[work.reindex(case.occupied.index).fillna(0.0) < INTERRUPT_MAJORITY]
    if own.empty:
        return
    full = [cpu for cpu in case.full_cpus if cpu in own.index]
    shown = full or [int(own.nlargest(1).index[0])]
    rest = case.occupied.drop(shown)
    if rest.empty or case.occupied.mean() >= FULL:
        return
    where = numbered("CPU", shown)
    resource = case.add(
        Resource(
            "thread",
            where if full else f"{where}, the busiest",
            float(own[shown].mean()),
            1.0,
            "share",
            "threads were not sampled, so the busiest CPU stands for one",
            Subject(cpus=tuple(shown)),
            history=busy_history(case.view, shown),
        )
    )
    if not full:
        return
    times = case.view.cpus.loc[full].mean()
    tables = case.view.run.tables
    interrupts_known = inferred or "cpu.softirq" in tables or "irq.time" in tables
    if not interrupts_known and times["user"] < INTERRUPT_MAJORITY:
        case.resources.remove(resource)
        case.doubts.append(f"{where} ran at {percent(own[full].mean())}, mostly not in user code.")
        case.lacking = f"it does not say whether interrupts or a thread fill {where}"
        return
    case.suspect(
        Rank.THREAD,
        resource,
        "medium" if case.load_seen else "low",
        f"{'One thread fills' if len(full) == 1 else 'A few threads fill'} {where} while other "
        "CPUs have room.",
        [
            f"{where} ran at {percent(resource.used or 0)}: {percent(times['user'])} user and "
            f"{percent(times['system'])} kernel.",
            other_cpus(len(rest), rest.mean()),
            "Threads were not sampled, so this could also be a polling loop or an unrelated job.",
        ],
    )


def _from_load_tool(case: Case) -> None:
    """A tool that reports almost exactly one CPU for itself is stuck on one thread."""
    load = case.view.run.load
    if load is None or load.local_cpu is None or not FULL <= load.local_cpu <= 2 - FULL:
        return
    tool = load.tool or "the load"
    resource = case.add(
        Resource("thread", tool, min(load.local_cpu, 1.0), 1.0, "share", "one CPU for one thread")
    )
    case.suspect(
        Rank.THREAD,
        resource,
        "low",
        f"{tool} itself seems to be held to one CPU.",
        [f"{tool} reports that it used {percent(load.local_cpu)} of a CPU."],
    )
