"""Now, after the best fix, and after the best fix for what limits then."""

from narrows.analyzers.advice.findings import Proposal, Systems, remedies
from narrows.analyzers.diagnosis import Diagnosis, Rung
from narrows.analyzers.solve.headroom import EXACT, Headroom, Limit, Span
from narrows.model.units import percent

# Each rung rests on the one below, so a third would be little more than a guess.
_MOST_FIXES = 2


def climb(
    systems: Systems, diagnosis: Diagnosis, limit: Limit, first: Proposal
) -> tuple[list[Rung], list[tuple[Proposal, Limit]]]:
    """The rungs, and each later fix with the limit that it is for."""
    rungs = [_rung(diagnosis, "Now", EXACT, limit.name)]
    taken = [(first, limit)]
    while after := taken[-1][0].after:
        step = taken[-1][0]
        gain, then = step.gain, after.tightest
        name = then.name if then and gain else f"at most {then.name}" if then else "not known"
        if gain and then and any(then.resource is lifted.resource for _, lifted in taken):
            which = "same" if then.resource is taken[-1][1].resource else "first"
            name = f"the {which} resource, at its new ceiling"
        rungs.append(_rung(diagnosis, step.title, gain, name, step.rule.id))
        following = _next_fix(systems, diagnosis, after, taken) if gain else None
        if then is None or following is None:
            break
        used = then.resource.utilization if then.resource else None
        # The rule's own words would describe a limit that this run did not reach.
        if following.rule.stands_out is None:
            following.fix.measured = f"In this run, {then.name} was {percent(used or 1)} used."
        taken.append((following, then))
    return rungs, taken[1:]


def _rung(
    diagnosis: Diagnosis, label: str, gain: Span | None, limit: str, finding: str | None = None
) -> Rung:
    throughput, work = (
        (rate * gain.low, rate * gain.high) if rate and gain else None
        for rate in (diagnosis.throughput.value, diagnosis.work.rate)
    )
    return Rung(label, throughput, limit, finding, work)


def _next_fix(
    systems: Systems, diagnosis: Diagnosis, after: Headroom, taken: list[tuple[Proposal, Limit]]
) -> Proposal | None:
    if len(taken) == _MOST_FIXES or after.tightest is None:
        return None
    used = {step.rule.id for step, _ in taken}
    # Two fixes that shrink the same cost would count one saving twice.
    saved = {step.fix.saves for step, _ in taken} - {None}
    options = remedies(systems, diagnosis, after, after.tightest)
    return next(
        (one for one in options if one.rule.id not in used and one.fix.saves not in saved), None
    )
