"""lock: CPUs that spin on a kernel lock, the IOMMU's included."""

from narrows.analyzers.case import Case, Rank
from narrows.analyzers.cpu_time import is_iommu, lock_owners
from narrows.analyzers.diagnosis import Confidence, Resource, Subject
from narrows.analyzers.thresholds import FULL, LOCK_CERTAIN, LOCK_SUSPECT, MOSTLY
from narrows.model.units import percent, quantity
from narrows.model.workload import LockWait, Profile


def examine(case: Case) -> None:
    profile = case.view.run.profile
    if profile is None:
        return
    waits = sorted((w for w in profile.locks if _waiters(w)), key=lambda wait: -_waiters(wait))
    spinning = sum(_waiters(wait) for wait in waits if wait.spinning is not False)
    busy = case.efficiency.busy_cpus
    sampled = case.cpu_time.get("lock", 0.0) if case.cpu_time else None
    timed = min(spinning / busy, 1.0) if busy and waits else None
    share = max(sampled or 0.0, timed or 0.0)
    # A lock that always has a CPU waiting for it is always held, however many CPUs there are.
    always_held = bool(waits) and _waiters(waits[0]) >= FULL
    if share < LOCK_SUSPECT and not always_held:
        if sampled is not None or timed is not None:
            case.clear("lock", f"Locks took {percent(share)} of busy time.")
        elif waits:
            case.clear("lock", f"Locks kept only {spinning:.2f} CPUs waiting.")
        return
    if case.cpu_bound is False and (busy or 0) * share < MOSTLY and not always_held:
        case.clear("lock", f"Locks took {percent(share)} of busy time, but the CPUs had room.")
        return
    name, evidence = _describe(profile, waits, sampled)
    resource = case.add(
        Resource(
            "lock",
            name,
            share if share else _waiters(waits[0]),
            None,
            "share" if share else "CPUs",
            "time lost to spinning has no fixed ceiling",
            Subject(variant=name),
            signs=[f"{percent(share)} of busy time spinning"] if share else [],
            scales=False,
        )
    )
    confidence: Confidence = "low"
    if share >= LOCK_SUSPECT or busy is None:
        confidence = "high" if share >= LOCK_CERTAIN and case.cpu_bound is not None else "medium"
    owner = "the IOMMU's lock" if is_iommu(name) else "a kernel lock"
    named = "" if name == "kernel locks" else f" ({name})"
    summary = f"The CPUs are waiting for {owner}{named} instead of doing work."
    case.suspect(
        Rank.WEAK if confidence == "low" else Rank.LOCK, resource, confidence, summary, evidence
    )


def _waiters(wait: LockWait) -> float:
    """The mean number of CPUs or threads waiting."""
    if wait.since_boot or not wait.wait_seconds or not wait.seconds:
        return 0.0
    return wait.wait_seconds / wait.seconds


def _describe(
    profile: Profile, waits: list[LockWait], sampled: float | None
) -> tuple[str, list[str]]:
    name, evidence = "kernel locks", []
    if sampled:
        evidence.append(f"The profile puts {percent(sampled)} of busy time in lock code.")
    if owners := lock_owners(profile):
        name = owners[0][0]
        evidence.append(f"The largest part, {percent(owners[0][1])}, was called from {name}.")
    if waits:
        worst = waits[0]
        name = worst.caller or worst.name
        often = (
            f", {quantity(worst.waits / (worst.seconds or 1), 'times a second')}"
            if worst.waits
            else ""
        )
        evidence.append(
            f"The lock taken in {name} kept {quantity(_waiters(worst), 'CPUs')} waiting on "
            f"average{often}."
        )
    return name, evidence
