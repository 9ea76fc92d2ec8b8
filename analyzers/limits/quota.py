"""cpu-quota: a cgroup that is throttled, or a capped partition at its entitlement."""

from narrows.analyzers.case import Case, Rank, scaled
from narrows.analyzers.diagnosis import Resource, Subject
from narrows.analyzers.thresholds import LINE_RATE, THROTTLED_CERTAIN, THROTTLED_SUSPECT
from narrows.analyzers.workers import Worker
from narrows.model.inventory import Cgroup
from narrows.model.metrics import ALL
from narrows.model.units import percent, quantity


def examine(case: Case) -> None:
    before = len(case.suspects)
    for key, periods in case.view.amounts("cgroup.periods").items():
        if periods > 0:
            _cgroup(case, str(key), periods)
    _partition(case)
    if len(case.suspects) == before and case.view.inventory.cgroups:
        case.clear("cpu-quota", "No cgroup of the load was throttled enough to matter.")


def _cgroup(case: Case, key: str, periods: float) -> None:
    view = case.view
    group = view.inventory.cgroups.get(key, Cgroup())
    members = [worker for worker in case.workers if _is_inside(worker, key)]
    throttled = (view.amount("cgroup.throttled_periods", key) or 0.0) / periods
    allowed = group.quota / group.period if group.quota and group.period else None
    used = view.rate("cgroup.cpu", key) or sum(worker.cpu for worker in members) or None
    foreign = bool(members) and not any(worker.may_be_load for worker in members)
    if foreign and throttled < THROTTLED_SUSPECT:
        return
    resource = Resource(
        "cpu-quota",
        f"cgroup {key}",
        used,
        allowed,
        "CPUs",
        "the cgroup's quota over its period",
        Subject(threads=tuple(worker.id for worker in members), cgroup=key, variant="cgroup"),
        signs=[f"throttled in {percent(throttled)} of periods"] if throttled else [],
        history=scaled(view.history("cgroup.cpu", [key]), 1 / allowed) if allowed else None,
        scales=not foreign,
    )
    case.add(resource)
    if throttled < THROTTLED_SUSPECT:
        return
    evidence = [f"The quota ran out in {percent(throttled)} of its periods."]
    if held := view.rate("cgroup.throttled_time", key):
        evidence.append(f"Its threads were held back for {held:.2f} s in every second.")
    if allowed and used:
        evidence.append(f"It used {used:.2f} of the {quantity(allowed, 'CPUs')} that it may.")
    if foreign:
        evidence.append("None of its threads is known to serve this load.")
    certain = throttled >= THROTTLED_CERTAIN
    limit = f" of {quantity(allowed, 'CPUs')}" if allowed else ""
    case.suspect(
        Rank.WEAK if foreign else Rank.QUOTA if certain else Rank.PAUSE,
        resource,
        "low" if foreign else "high" if certain else "medium",
        f"The cgroup {key} keeps using up its CPU quota{limit}, and is made to wait.",
        evidence,
    )


def _is_inside(worker: Worker, cgroup: str) -> bool:
    own = worker.thread.cgroup
    return own is not None and (own + "/").startswith(cgroup.rstrip("/") + "/")


def _partition(case: Case) -> None:
    inventory = case.view.inventory
    used = case.view.rate("partition.cpus")
    if used is None or not inventory.capped or not inventory.entitlement:
        return
    resource = case.add(
        Resource(
            "cpu-quota",
            "partition entitlement",
            used,
            inventory.entitlement,
            "CPUs",
            "the entitlement of a capped partition",
            Subject(variant="partition"),
            history=scaled(case.view.history("partition.cpus", [ALL]), 1 / inventory.entitlement),
        )
    )
    if used >= LINE_RATE * inventory.entitlement:
        case.suspect(
            Rank.QUOTA,
            resource,
            "high",
            "The partition is capped, and is using all of its entitlement.",
            [f"It used {used:.2f} of {quantity(inventory.entitlement, 'processors')}."],
        )
