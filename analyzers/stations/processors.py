"""cpu: every CPU that the load may use is full."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt, objection
from narrows.analyzers.graph.cpus import busy_history
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.workers import programs_of, queueing
from narrows.analyzers.phrases import counted, listed, numbered, other_cpus
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import FULL, MINOR_TRAFFIC, ROOMY, STARVED
from narrows.model.metrics import ALL
from narrows.model.units import number, percent

KINDS = (
    StationKind(
        "cpu",
        "CPU capacity",
        "the CPUs",
        "With no CPU idle, the rate is set by the CPU time that each piece of work takes.",
        (Trait.FULL_CPU, Trait.KERNEL, Trait.OF_A_PROGRAM),
        (
            WrongFix(
                "More threads or workers", "No CPU is free to run them, and switching costs more."
            ),
        ),
        "runs on",
        settled_by=("cpu.idle", "thread.cpu"),
    ),
)
HOLDUPS = (
    Holdup(
        "high use",
        "cpu",
        "queueing at high use",
        "they queued for {other}, which has little room",
        usual_fixes=True,
    ),
    Holdup(
        "burst",
        "cpu",
        "queueing in bursts",
        "a burst of them queued for {other}",
        is_fault=False,
        usual_fixes=True,
    ),
    Holdup(
        "costly",
        "cpu",
        "costly requests",
        "{program} computed their own answers",
        stops_all=False,
        is_fault=False,
        usual_fixes=True,
    ),
)
_NOTABLE_STEAL = 0.02


def examine(system: System, survey: Survey) -> None:
    view = system.view
    times = view.host_times
    busy = system.mean_occupied
    if times is None or busy is None:
        return
    cpus = [int(cpu) for cpu in view.cpus.index]
    count = view.cpu_count
    station = survey.add(
        ALL,
        Station(
            "cpu",
            "all CPUs" if count is None else f"all {count} CPUs" if count > 1 else "the only CPU",
            busy,
            1.0,
            "share",
            "no CPU can be busy for more than all of the time",
            Subject(cpus=tuple(cpus)),
            history=None if system.yielding else busy_history(view, cpus),
            foreign=min(sum(worker.cpu for worker in system.bystanders) / (count or 1), busy),
            signs=_background(system),
        ),
    )
    work, inferred = system.interrupt_time
    if busy >= FULL or system.no_cpu_has_room:
        interrupts = float(work.mean()) if len(work) and not inferred else 0.0
        _all_full(system, survey, station, times, interrupts)
    else:
        stolen = f", with the {percent(times['steal'])} that a hypervisor took"
        stolen *= times["steal"] >= _NOTABLE_STEAL
        survey.clear("cpu", f"The CPUs were {percent(busy)} busy on average{stolen}.")
    if not survey.saturated("cpu") and not _confined(system, survey):
        _queued_for(system, survey, station)
    if "cpus" in view.run.seen_in_part and not _has_total(system) and not station.saturation:
        survey.stations.remove(station)  # a mean of some CPUs says nothing of the host


def _has_total(system: System) -> bool:
    return system.view.amount("cpu.idle", ALL) is not None


def _waiting(system: System) -> float:
    return sum(one.wait or 0 for one in system.workers if one.on_path or one.serves_interrupts)


def _queue_for_cpus(system: System) -> list[Evidence]:
    """Whichever of the kernel's three accounts of the run queue the input has."""
    view, count = system.view, system.view.cpu_count or 1
    if (waiting := _waiting(system)) >= STARVED:
        said = f"Between them, the load's threads waited {waiting:.2f} s in every second for a CPU."
        return [Evidence("queue", said, "thread.wait", waiting)]
    if (stalled := view.amount("pressure.cpu", "some") or 0) >= STARVED:
        said = f"Tasks waited for a CPU {percent(stalled)} of the time."
        return [Evidence("queue", said, "pressure.cpu", stalled)]
    if (runnable := view.rate("cpu.runnable") or 0) >= count:
        cpus = counted(count, "CPU") if view.cpu_count else "a CPU"
        said = f"On average {number(runnable)} threads wanted {cpus}."
        return [Evidence("queue", said, "cpu.runnable", runnable, count, "sampled")]
    return []


def _background(system: System) -> list[str]:
    spare = sum(worker.cpu for worker in system.yielding) / (system.view.cpu_count or 1)
    return [f"{percent(spare)} more went to background jobs that give way"] if spare else []


def _all_full(
    system: System, survey: Survey, station: Station, times: dict[str, float], interrupts: float
) -> None:
    busy = station.used or 0.0
    kernel = max(times["busy"] - times["user"] - interrupts, 0.0)
    split = f"{percent(times['user'])} user, {percent(kernel)} kernel"
    split += f" and {percent(interrupts)} interrupt work" if interrupts else ""
    detail = f": {split}" if times["user"] or times["system"] or interrupts else ""
    said = f"The CPUs were {percent(busy)} busy{detail}."
    evidence: Lines = [Evidence("ceiling", said, "cpu.idle", busy, 1.0)]
    if len(system.occupied) > 1:
        evidence.append(f"Even the least busy one ran at {percent(system.occupied.min())}.")
    if shares := [
        f"{one.name} used {number(one.cpu)}" for one in system.path if one.cpu >= MINOR_TRAFFIC
    ]:
        evidence.append(f"Of the {counted(system.view.cpu_count or 1, 'CPU')}, {listed(shares)}.")
    evidence += _queue_for_cpus(system)
    saturation = Saturation.FULL
    count = system.view.cpu_count or 1
    if others := system.filled_by_others(count, busy):
        mostly_theirs = sum(worker.cpu for worker in system.bystanders) / count > busy / 2
        waits = [worker.wait for worker in system.workers if worker.on_path]
        unhindered = None not in waits and sum(filter(None, waits)) < STARVED
        if (mostly_theirs or unhindered) and system.path_is_known:
            survey.clear("cpu", f"{said} {others}")
            return
        unrelated = mostly_theirs or unhindered
        saturation = Saturation.NEAR if unrelated else saturation
        evidence.append(objection(others) if unrelated else doubt(others))
    elif busy < FULL:
        evidence.append(doubt("Some of the CPUs still had gaps."))
    summary = "Every CPU is busy, and there is no more CPU time to give the load."
    if (missing := system.view.run.seen_in_part.get("cpus")) and not _has_total(system):
        saturation, station.where = Saturation.NEAR, "the CPUs that were seen"
        summary = f"The listed CPUs are full, but {missing}: the others may be idle."
        evidence.append(objection(""))
    survey.report(saturation, station, summary, evidence)


def _queued_for(system: System, survey: Survey, station: Station) -> None:
    """Work that comes in bursts queues for the CPUs, though it leaves gaps on each."""
    busy, count = station.used or 0.0, system.view.cpu_count or 1
    if busy - station.foreign < ROOMY or busy + _waiting(system) / count < 1:
        return
    full = Evidence("ceiling", f"The CPUs were {percent(busy)} busy on average.", "cpu.idle", busy)
    summary = "The CPUs are nearly full, and the load's work queues for them."
    survey.report(Saturation.NEAR, station, summary, [full, *_queue_for_cpus(system)])


def _confined(system: System, survey: Survey) -> bool:
    """Several of the load's threads queue for the few CPUs that their affinity allows."""
    load = [worker for worker in system.workers if worker.on_path and worker.thread.affinity]
    for allowed in dict.fromkeys(tuple(worker.thread.affinity) for worker in load):
        cpus = [cpu for cpu in allowed if cpu in system.occupied.index]
        if not cpus or len(cpus) == len(system.occupied) or system.occupied[cpus].mean() < FULL:
            continue
        inside = [worker for worker in load if set(worker.thread.affinity) <= set(allowed)]
        # Few of a job's short-lived children are sampled, but all of their time is known.
        jobs = sum(one.children_cpu for one in system.path if one.id in programs_of(inside))
        used = max(sum(worker.cpu for worker in inside), jobs)
        waiting = used * queueing(inside)
        if len(inside) <= len(cpus) or waiting < STARVED or used < len(cpus) / 2:
            continue
        where = numbered("CPU", cpus)
        station = survey.add(
            "allowed",
            Station(
                "cpu",
                where,
                float(system.occupied[cpus].mean()),
                1.0,
                "share",
                "all the time of the CPUs that the load's affinity allows",
                Subject(tuple(cpus), tuple(worker.id for worker in inside), variant="affinity"),
                history=busy_history(system.view, cpus),
                programs=programs_of(inside),
            ),
        )
        spare = system.occupied.drop(cpus)
        said = (
            f"{counted(len(inside), 'thread')} kept {where} {percent(station.used or 0)} busy, and "
            f"between them waited {waiting:.2f} s in every second."
        )
        survey.report(
            Saturation.FULL,
            station,
            f"The load has filled {where}, and its affinity allows it no other.",
            [
                Evidence("queue", said, "thread.wait", waiting),
                Evidence("contrast", other_cpus(len(spare), spare.mean()), "cpu.idle"),
            ],
        )
        return True
    return False
