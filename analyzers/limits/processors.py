"""cpu: every CPU that the load may use is full."""

from narrows.analyzers.case import Case, Rank
from narrows.analyzers.cpu_history import busy_history
from narrows.analyzers.diagnosis import Confidence, Resource, Subject
from narrows.analyzers.limits.interrupts import interrupt_time
from narrows.analyzers.phrases import counted, numbered, other_cpus
from narrows.analyzers.thresholds import FULL, INTERRUPTS_SPREAD, STARVED
from narrows.model.units import percent


def examine(case: Case) -> None:
    view = case.view
    times = view.host_times
    if times is None:
        return
    cpus = [int(cpu) for cpu in view.cpus.index]
    count = view.cpu_count
    busy = min(times["busy"] + times["steal"], 1.0)
    resource = case.add(
        Resource(
            "cpu",
            "all CPUs" if count is None else f"all {count} CPUs" if count > 1 else "the only CPU",
            busy,
            1.0,
            "share",
            "all of their time",
            Subject(cpus=tuple(cpus)),
            history=busy_history(view, cpus),
        )
    )
    work, inferred = interrupt_time(case)
    # Uneven flows leave gaps on some CPUs, though none could take on more.
    all_in_interrupts = bool(case.full_cpus) and len(work) > 1 and work.min() >= INTERRUPTS_SPREAD
    if busy >= FULL or all_in_interrupts:
        _all_full(case, resource, times, float(work.mean()) if len(work) and not inferred else 0.0)
    elif not _confined(case):
        case.clear("cpu", f"The CPUs were {percent(busy)} busy on average.")


def _all_full(case: Case, resource: Resource, times: dict[str, float], interrupts: float) -> None:
    busy = resource.used or 0.0
    kernel = max(times["busy"] - times["user"] - interrupts, 0.0)
    split = f"{percent(times['user'])} user, {percent(kernel)} kernel"
    split += f" and {percent(interrupts)} interrupt work" if interrupts else ""
    detail = f": {split}" if times["user"] or times["system"] or interrupts else ""
    evidence = [f"The CPUs were {percent(busy)} busy{detail}."]
    if len(case.occupied) > 1:
        evidence.append(f"Even the least busy one ran at {percent(case.occupied.min())}.")
    rank = Rank.CPU
    confidence: Confidence = "high" if busy >= FULL else "medium"
    count = case.view.cpu_count or 1
    if others := case.filled_by_others(count, busy):
        evidence.append(others)
        mostly_theirs = sum(worker.cpu for worker in case.bystanders) / count > busy / 2
        waits = [worker.wait for worker in case.workers if worker.may_be_load]
        unhindered = None not in waits and sum(filter(None, waits)) < STARVED
        rank, confidence = (Rank.WEAK, "low") if mostly_theirs or unhindered else (rank, "medium")
    summary = "Every CPU is busy, and there is no more CPU time to give the load."
    case.suspect(rank, resource, confidence, summary, evidence)


def _confined(case: Case) -> bool:
    """Several of the load's threads queue for the few CPUs that their affinity allows."""
    load = [worker for worker in case.workers if worker.may_be_load and worker.thread.affinity]
    for allowed in dict.fromkeys(tuple(worker.thread.affinity) for worker in load):
        cpus = [cpu for cpu in allowed if cpu in case.occupied.index]
        if not cpus or len(cpus) == len(case.occupied) or case.occupied[cpus].mean() < FULL:
            continue
        inside = [worker for worker in load if set(worker.thread.affinity) <= set(allowed)]
        waiting = sum(worker.wait or 0 for worker in inside)
        used = sum(worker.cpu for worker in inside)
        if len(inside) <= len(cpus) or waiting < STARVED or used < len(cpus) / 2:
            continue
        where = numbered("CPU", cpus)
        resource = case.add(
            Resource(
                "cpu",
                where,
                float(case.occupied[cpus].mean()),
                1.0,
                "share",
                "all the time of the CPUs that the load's affinity allows",
                Subject(tuple(cpus), tuple(worker.id for worker in inside), variant="affinity"),
                history=busy_history(case.view, cpus),
            )
        )
        spare = case.occupied.drop(cpus)
        case.suspect(
            Rank.CPU,
            resource,
            "high",
            f"The load has filled {where}, and its affinity allows it no other.",
            [
                f"{counted(len(inside), 'thread')} kept {where} {percent(resource.used or 0)} "
                f"busy, and between them waited {waiting:.2f} s in every second.",
                other_cpus(len(spare), spare.mean()),
            ],
        )
        return True
    return False
