"""cpu-contention: other processes, or the hypervisor, take the CPU that the load needs."""

from narrows.analyzers.case import Case, Rank
from narrows.analyzers.diagnosis import Resource, Subject
from narrows.analyzers.phrases import listed, numbered
from narrows.analyzers.thresholds import ALWAYS_RUNNABLE, STARVED, STEAL_CERTAIN, STEAL_SUSPECT
from narrows.analyzers.workers import Worker
from narrows.model.units import percent


def examine(case: Case) -> None:
    found = [_rivals(case), _steal(case)]
    if not any(found) and case.workers:
        case.clear(
            "cpu-contention", "Neither other programs nor a hypervisor kept the load waiting."
        )


def _rivals(case: Case) -> bool:
    load = [worker for worker in case.workers if worker.may_be_load]
    waiting = [worker for worker in load if (worker.wait or 0) >= STARVED]
    for victim in sorted(waiting, key=lambda worker: -worker.demand):
        rivals = [
            worker
            for worker in case.workers
            if worker.role == "bystander" and worker.cpu >= 0.05 and _share_cpus(victim, worker)
        ]
        cpus = victim.thread.affinity or list(case.view.cpus.index)
        taken = sum(rival.cpu for rival in rivals) / max(len(cpus), 1)
        if taken >= STARVED:
            _accuse(case, victim, rivals, cpus, taken)
            return True
    return False


def _share_cpus(victim: Worker, other: Worker) -> bool:
    allowed = set(victim.thread.affinity)
    if not allowed or (other.thread.affinity and allowed >= set(other.thread.affinity)):
        return True
    return other.home in allowed


def _accuse(
    case: Case, victim: Worker, rivals: list[Worker], cpus: list[int], taken: float
) -> None:
    names = listed(list(dict.fromkeys(rival.thread.name for rival in rivals)))
    waits = percent(victim.wait or 0)
    resource = case.add(
        Resource(
            "cpu-contention",
            f"{numbered('CPU', cpus)}, shared with {names}",
            min(victim.demand, 1.0),
            1.0,
            "share",
            "the time that the thread was running or waiting to",
            Subject(
                cpus=tuple(cpus),
                threads=(victim.id,),
                rivals=tuple(rival.id for rival in rivals),
                variant="process",
            ),
            signs=[f"{waits} of the time waiting for a CPU"],
        )
    )
    starved = victim.demand >= ALWAYS_RUNNABLE
    case.suspect(
        Rank.CONTENTION if starved else Rank.WEAK,
        resource,
        "high" if starved else "low",
        f"Other work ({names}) is taking the CPU time that {victim.thread.name} needs.",
        [
            f"{victim.label} ran for {percent(victim.cpu)} of the time and waited for a CPU "
            f"for {waits}.",
            f"{listed([rival.label for rival in rivals])} took {percent(min(taken, 1))} of "
            f"{numbered('CPU', cpus)}, without being part of the load or serving its network.",
        ],
    )


def _steal(case: Case) -> bool:
    view = case.view
    if view.host_times is None:
        return False
    # Steal on a CPU that had time to spare delayed nothing much.
    wanted = view.cpus[case.occupied >= ALWAYS_RUNNABLE]
    times = wanted.mean().to_dict() if len(wanted) else view.host_times
    steal, busy = times["steal"], times["busy"]
    if steal < STEAL_SUSPECT:
        return False
    where = numbered("CPU", wanted.index) if len(wanted) else "all CPUs"
    resource = case.add(
        Resource(
            "cpu-contention",
            f"hypervisor steal on {where}",
            busy,
            max(1 - steal, busy),
            "share",
            "the time that the hypervisor left to this guest",
            Subject(cpus=tuple(int(cpu) for cpu in wanted.index), variant="steal"),
            signs=[f"{percent(steal)} steal"],
        )
    )
    starved = busy + steal >= ALWAYS_RUNNABLE
    certain = steal >= STEAL_CERTAIN
    if not certain and not starved:
        return False
    case.suspect(
        Rank.CONTENTION if certain and starved else Rank.WEAK,
        resource,
        "high" if certain and starved else "medium" if certain else "low",
        "The hypervisor is withholding CPU time that this guest is ready to use.",
        [
            f"On {where}, {percent(steal)} of the time was stolen, {percent(busy)} was busy and "
            f"{percent(max(1 - busy - steal, 0))} idle."
        ],
    )
    return True
