"""lock: CPUs that spin on a kernel lock, the IOMMU's included."""

import re

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, objection
from narrows.analyzers.graph.kernel_code import belongs_to, category_of
from narrows.analyzers.graph.profile import lock_owners, summed
from narrows.analyzers.graph.system import System
from narrows.analyzers.phrases import listed
from narrows.analyzers.stations.kind import StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import FULL, HALF_A_CPU
from narrows.model.profile import Hotspot, LockWait
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "lock",
        "Kernel lock",
        "a kernel lock",
        "Only one CPU at a time may hold the lock. The others look busy, but are only waiting "
        "for it.",
        (Trait.KERNEL,),
        (WrongFix("More CPUs or connections", "They join the queue for the lock, and slow it."),),
        "waits for",
        inflates=(Trait.FULL_CPU,),
        explained_by=("app-lock",),  # threads that fight for a mutex also spin in the futex code
    ),
)
UNNAMED_LOCK = "kernel locks"
# Shares of busy time spent spinning. Healthy network loads stay under a tenth.
LOCK_SUSPECT = 0.20
LOCK_CERTAIN = 0.35
_UNLOCK = re.compile("spin_unlock_irq")


def examine(system: System, survey: Survey) -> None:
    profile = system.view.run.profile
    if profile is None:
        return
    waits = sorted((w for w in profile.locks if _waiters(w)), key=lambda wait: -_waiters(wait))
    spinning = sum(_waiters(wait) for wait in waits if wait.spinning is not False)
    busy = system.efficiency.busy_cpus
    sampled = system.cpu_time.get("lock", 0.0) if system.cpu_time else None
    timed = min(spinning / busy, 1.0) if busy and waits else None
    share = max(sampled or 0.0, timed or 0.0)
    # A lock that always has a CPU waiting for it is always held, however many CPUs there are.
    always_held = bool(waits) and _waiters(waits[0]) >= FULL
    if share < LOCK_SUSPECT and not always_held:
        if sampled is not None or timed is not None:
            room = ", and the CPUs had room" * (system.cpu_bound is False)
            survey.clear("lock", f"Locks took {percent(share)} of busy time{room}.")
        elif waits:
            survey.clear("lock", f"Locks kept only {spinning:.2f} CPUs waiting.")
        return
    if system.cpu_bound is False and (busy or 0) * share < HALF_A_CPU and not always_held:
        survey.clear("lock", f"Locks took {percent(share)} of busy time, but the CPUs had room.")
        return
    name, sentences = _describe(system.stacks, waits, sampled)
    station = survey.add(
        name,
        Station(
            "lock",
            name,
            share if share else _waiters(waits[0]),
            None,
            "share" if share else "CPUs",
            "time lost to spinning has no fixed ceiling",
            Subject(variant=name),
            signs=[f"{percent(share)} of busy time spinning"] if share else [],
            scales=False,
        ),
    )
    evidence: Lines = [Evidence("queue", sentences[0], "profile", share, basis="sampled")]
    evidence += sentences[1:]
    if share >= LOCK_CERTAIN and system.cpu_bound is not None:
        evidence.append(Evidence("ceiling", "", "cpu.idle", system.mean_occupied))
    owner = "the IOMMU's lock" if belongs_to(name, "iommu") else "a kernel lock"
    named = "" if name == UNNAMED_LOCK else f" ({name})"
    summary = f"The CPUs are waiting for {owner}{named} instead of doing work."
    much = share >= LOCK_SUSPECT or busy is None
    # A timer cannot sample while interrupts are off, so all of that time lands on the unlock.
    unlocking = sum(spot.share for spot in system.stacks if _UNLOCK.search(spot.symbol))
    if not waits and unlocking >= FULL * share:
        evidence.append(objection("That is time with interrupts off, and may not be waiting."))
        much = False
    survey.report(Saturation.FULL if much else Saturation.NEAR, station, summary, evidence)


def _waiters(wait: LockWait) -> float:
    """The mean number of CPUs or threads waiting."""
    if wait.since_boot or not wait.wait_seconds or not wait.seconds:
        return 0.0
    return wait.wait_seconds / wait.seconds


def _describe(
    stacks: list[Hotspot], waits: list[LockWait], sampled: float | None
) -> tuple[str, list[str]]:
    name, evidence = UNNAMED_LOCK, []
    if sampled:
        where = _hottest([spot for spot in stacks if category_of(spot) == "lock"])
        evidence.append(f"The profile puts {percent(sampled)} of busy time in lock code: {where}.")
    if owners := lock_owners(stacks):
        name = owners[0][0]
        evidence.append(f"The largest part, {percent(owners[0][1])}, was called from {name}.")
    elif sampled and (rest := [s for s in stacks if s.kernel and category_of(s) != "lock"]):
        evidence.append(
            "It has no callers, so it does not say which lock. The holder is likely to be among "
            f"the kernel's other hot code: {_hottest(rest)}."
        )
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


def _hottest(stacks: list[Hotspot]) -> str:
    shares = list(summed((spot.symbol, spot.share) for spot in stacks).items())
    return listed([f"{symbol} ({percent(share)})" for symbol, share in shares[:2]])
