"""thread: one or a few threads each fill a CPU while others have room."""

from narrows.analyzers.diagnosis import Program, Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines, doubt, objection
from narrows.analyzers.graph.cpus import as_shares, busy_history
from narrows.analyzers.graph.reserved import reserved_cpus
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import largest
from narrows.analyzers.graph.workers import Worker, programs_of, queueing
from narrows.analyzers.phrases import listed, numbered, other_cpus
from narrows.analyzers.stations.kind import MORE_CPUS, Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import (
    FULL,
    HALF_A_CPU,
    INTERRUPT_BOUND,
    INTERRUPT_MAJORITY,
    MOST,
    ROOMY,
)
from narrows.model.units import percent

KINDS = (
    StationKind(
        "thread",
        "Busiest thread",
        "a single thread",
        "A thread runs on one CPU at a time, so once it is busy all of the time, idle CPUs "
        "cannot help it.",
        (Trait.FULL_CPU, Trait.OF_A_PROGRAM, Trait.SOFTWARE),
        (MORE_CPUS,),
        "runs on",
        explains=("cpu", Trait.DROPS),
        settled_by=("thread.cpu", "cpu.idle"),
    ),
)
HOLDUPS = (
    Holdup("fork", "thread", "fork", "{program} was forking a child"),
    Holdup(
        "run", "thread", "long task", "one thread of {program} ran a long task, and blocked them"
    ),
)
_MOST_SHOWN = 2
_WORTH_TELLING = 0.05  # of a CPU
# A thread that is running or waiting to for this much of the time never sleeps.
_NEVER_SLEEPS = 0.95


def examine(system: System, survey: Survey) -> None:
    workers = [worker for worker in system.workers if not worker.serves_interrupts]
    if "thread.cpu" in system.view.run.tables or workers:
        _from_threads(system, survey, workers)
    elif len(system.view.cpus) > 1:
        _from_cpus(system, survey)
    else:
        _from_load_tool(system, survey)


def _fills_a_cpu(system: System, worker: Worker) -> bool:
    stolen = system.view.amount("cpu.steal", str(worker.home)) or 0.0
    # ksoftirqd or a NAPI thread takes what an interrupt would have taken from this one.
    beside = (one for one in system.workers if one.serves_interrupts and one.home == worker.home)
    if worker.home is not None and worker.cpu >= HALF_A_CPU and worker.demand >= ROOMY:
        stolen += sum(one.cpu for one in beside)
    # One that never sleeps is full, though passing work takes a little of its CPU.
    awake = worker.cpu >= ROOMY and worker.demand + stolen >= _NEVER_SLEEPS
    return awake or worker.cpu + stolen >= FULL


def _from_threads(system: System, survey: Survey, workers: list[Worker]) -> None:
    # Softirq work is charged to whichever thread it interrupts.
    work, _ = system.interrupt_time
    workers = [one for one in workers if work.get(one.home, 0.0) < INTERRUPT_BOUND]
    workers = [one for one in workers if one not in system.yielding]
    # The runtime's own limit is the station there, whichever thread happens to run.
    capped = {key for one in system.insides for key in one.full_processes}
    workers = [one for one in workers if str(one.thread.pid) not in capped]
    full: dict[tuple[str, ...], list[Worker]] = {}
    for worker in workers:
        if _fills_a_cpu(system, worker):
            full.setdefault(programs_of([worker]), []).append(worker)
    own = [worker for worker in workers if worker.on_path]
    for worker in [one for one in own if not _fills_a_cpu(system, one)][:_MOST_SHOWN]:
        station = survey.add(worker.thread.name, _station(system, [worker]))
        _nearly_full(system, survey, worker, station)
    for group in full.values():
        _accuse(system, survey, group)
    if system.is_job and not any(one.on_path for group in full.values() for one in group):
        for program in system.path:
            _in_turn(system, survey, program)
    if own and not any(_fills_a_cpu(system, worker) for worker in own):
        survey.clear("thread", f"The busiest, {own[0].label}, used {percent(own[0].cpu)} of a CPU.")


def _station(system: System, workers: list[Worker]) -> Station:
    ids = [worker.id for worker in workers]
    homes = sorted({worker.home for worker in workers if worker.home is not None})
    history = system.view.history("thread.cpu", ids)
    if history is not None and any(worker.interrupted for worker in workers):
        history *= sum(one.cpu for one in workers) / sum(one.own_cpu for one in workers)
    names = listed(list(dict.fromkeys(worker.thread.name for worker in workers)))
    return Station(
        "thread",
        workers[0].label if len(workers) == 1 else f"{len(workers)} threads of {names}",
        min(sum(worker.cpu for worker in workers) / len(workers), 1.0),
        1.0,
        "share",
        "a thread can use one CPU at most",
        Subject(cpus=tuple(homes), threads=tuple(ids)),
        history=None if history is None else as_shares(history / len(ids)),
        programs=programs_of(workers),
    )


def room_beside(system: System, lanes: int, used: float) -> tuple[bool, Lines]:
    """Whether other CPUs could take more of the work than the `lanes` that are full."""
    count, mean = system.view.cpu_count, system.mean_occupied
    if mean is None or not count:
        return True, []
    rest = min((mean * count - used) / (count - lanes), 1.0) if count > lanes else 1.0
    evidence: Lines = [Evidence("contrast", other_cpus(count - lanes, rest), "cpu.idle", rest)]
    if others := system.filled_by_others(count - lanes, rest):
        evidence.append(doubt(others))
    return rest < FULL or bool(others), evidence


def _accuse(system: System, survey: Survey, full: list[Worker]) -> None:
    first, station = full[0], _station(system, full)
    room, beside = room_beside(system, len(full), sum(one.cpu for one in full))
    if not room:
        survey.clear("thread", "Threads fill their CPUs, but no other CPU has room for more.")
        return
    survey.add(first.thread.name, station)
    user = system.view.rate("thread.user", first.id)
    place = f", mostly on CPU {first.home}" if len(full) == 1 and first.home is not None else ""
    said = f"{station.where} ran for {percent(station.used or 0)} of the time{place}."
    evidence: Lines = [
        Evidence("ceiling", said, "thread.cpu", station.used, 1.0, instance=first.id)
    ]
    if first.interrupted >= _WORTH_TELLING:
        evidence.append(
            f"The kernel shows {percent(first.own_cpu)}, because it books apart the "
            f"{percent(first.interrupted)} that interrupts took while the thread ran."
        )
    elif user is not None and first.cpu:
        in_user = min(user / first.cpu, 1.0)
        evidence.append(f"Of its time, {percent(in_user)} was user code, and not the kernel's.")
    evidence += beside
    saturation = Saturation.FULL
    if first.program is None:
        saturation, station.scales = Saturation.NEAR, False
        evidence.append(objection("It is the kernel's own, and may be working for something else."))
    elif first.program.basis == "unplaced":
        evidence.append(doubt("Nothing shows that it is part of the load."))
    subject = f"One thread of {first.thread.name}" if len(full) == 1 else f"Each of {station.where}"
    port = system.ports[0] if system.ports else None
    sends = port and port.direction == "tx" and port.nic != "lo" and system.work.unit == "bit/s"
    doing = " with sending" if sends and user is not None and user < MOST else ""
    summary = f"{subject} fills a CPU{doing}, and cannot use the others."
    survey.report(saturation, station, summary, evidence)


def _nearly_full(system: System, survey: Survey, worker: Worker, station: Station) -> None:
    said = f"It ran for {percent(worker.cpu)} of the time"
    if system.yielding and worker.cpu >= HALF_A_CPU and worker.demand >= _NEVER_SLEEPS:
        # Background jobs leave no CPU idle, so the scheduler lets the load's threads share one.
        said += ", and was ready to run for the rest."
    elif worker.cpu >= ROOMY and system.view.run.load and not system.work.offered:
        # In a closed loop two busy stages hold each other up, so neither quite fills its CPU.
        said += ", and nothing held the load to a set pace."
    else:
        return
    room, beside = room_beside(system, 1, worker.cpu)
    if room:
        summary = f"{station.where} nearly fills a CPU, and nothing else is as busy."
        busy = Evidence("ceiling", said, "thread.cpu", worker.cpu, 1.0, instance=worker.id)
        survey.report(Saturation.NEAR, station, summary, [busy, *beside])


def _in_turn(system: System, survey: Survey, program: Program) -> None:
    """A job's short-lived children, of which a fixed number are always running."""
    held = system.with_steal(program.cpu)
    lanes = max(round(held), 1)
    crowded = queueing([one for one in system.workers if one.program is program]) >= MOST
    if program.children_cpu < MOST * program.cpu or held < ROOMY or crowded:
        return
    room, beside = room_beside(system, lanes, held)
    if not room:
        return
    at_once = "one at a time" if lanes == 1 else f"{lanes} at a time"
    station = Station(
        "thread",
        f"the jobs of {program.name}, {at_once}",
        min(held / lanes, 1.0),
        1.0,
        "share",
        "each job can use one CPU at most",
        Subject(variant="jobs"),
        programs=(program.id,),
    )
    survey.add(program.name, station)
    if held >= FULL * lanes:
        used = f"{program.name} and the programs that it started used {program.cpu:.2f} CPUs."
        evidence = [Evidence("ceiling", used, "process.cpu", held, lanes), *beside]
        summary = f"{program.name} runs its jobs {at_once}, and leaves the other CPUs idle."
        if abs(held - lanes) > 1 - ROOMY:
            evidence.append(doubt("The number that ran at once was not steady."))
        survey.report(Saturation.FULL, station, summary, evidence)


def _from_cpus(system: System, survey: Survey) -> None:
    """With no figures for threads, a full CPU beside idle ones stands for one."""
    work, inferred = system.interrupt_time
    own = system.occupied[work.reindex(system.occupied.index).fillna(0.0) < INTERRUPT_MAJORITY]
    # An isolated CPU often polls by design, so it says less than any other full one.
    reserved = reserved_cpus(system.view.inventory, [int(cpu) for cpu in system.occupied.index])
    if set(system.full_cpus) - reserved:
        own = own.drop(list(reserved), errors="ignore")
    if own.empty:
        return
    full = [cpu for cpu in system.full_cpus if cpu in own.index]
    shown = full or [int(largest(own).index[0])]
    rest = system.occupied.drop(shown)
    if rest.empty or system.occupied.mean() >= FULL or system.no_cpu_has_room:
        return
    where = numbered("CPU", shown)
    station = survey.add(
        "busiest-cpu",
        Station(
            "thread",
            where if full else f"{where}, the busiest",
            float(own[shown].mean()),
            1.0,
            "share",
            "threads were not sampled, so the busiest CPU stands for one",
            Subject(cpus=tuple(shown)),
            history=busy_history(system.view, shown),
        ),
    )
    if not full:
        return
    times = system.view.cpus.loc[full].mean()
    tables = system.view.run.tables
    interrupts_known = inferred or "cpu.softirq" in tables or "irq.time" in tables
    if not interrupts_known and times["user"] < INTERRUPT_MAJORITY:
        survey.stations.remove(station)
        survey.hints.append(f"{where} ran at {percent(own[full].mean())}, mostly not in user code.")
        survey.lacking = f"it does not say whether interrupts or a thread fill {where}"
        return
    said = (
        f"{where} ran at {percent(station.used or 0)}: {percent(times['user'])} user and "
        f"{percent(times['system'])} kernel."
    )
    unsure = "Threads were not sampled, so this could also be a polling loop or an unrelated job."
    survey.report(
        Saturation.FULL,
        station,
        f"{'One thread fills' if len(full) == 1 else 'A few threads fill'} {where} while other "
        "CPUs have room.",
        [
            Evidence("ceiling", said, "cpu.idle", station.used, 1.0),
            other_cpus(len(rest), rest.mean()),
            doubt(unsure) if system.load_seen else objection(unsure),
        ],
    )


def _from_load_tool(system: System, survey: Survey) -> None:
    """A tool that reports almost exactly one CPU for itself is stuck on one thread."""
    load = system.view.run.load
    if load is None or load.local_cpu is None or not FULL <= load.local_cpu <= 2 - FULL:
        return
    tool = load.tool or "the load"
    station = survey.add(
        tool,
        Station("thread", tool, min(load.local_cpu, 1.0), 1.0, "share", "one CPU for one thread"),
    )
    said = f"{tool} reports that it used {percent(load.local_cpu)} of a CPU."
    evidence = [Evidence("ceiling", said, value=load.local_cpu, basis="inferred")]
    survey.report(Saturation.FULL, station, f"{tool} itself seems to be held to one CPU.", evidence)
