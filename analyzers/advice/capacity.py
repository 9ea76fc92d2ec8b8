"""Can this host reach a given rate, and what must change first?"""

from functools import partial

from narrows.analyzers.advice.findings import Systems, remedies
from narrows.analyzers.advice.target import Target
from narrows.analyzers.diagnosis import Capacity, Demand, Diagnosis
from narrows.analyzers.phrases import counted
from narrows.analyzers.solve.headroom import Headroom, Limit
from narrows.model.units import number

# Beyond this multiple of the measured rate, limits that were too faint to see can appear.
FARTHEST_YES = 4.0
_BARELY = 1.05  # no ceiling is known more closely than this


def assess(systems: Systems, diagnosis: Diagnosis, target: Target) -> Capacity:
    spoken = partial(diagnosis.work.spoken, unit=target.unit)
    wanted = spoken(target.value)
    rate = _measured(diagnosis, target)
    if not rate:
        said = f"The run gives no rate in {target.unit} to hold against {wanted}."
        return Capacity(target.value, target.unit, "cannot tell", said)
    if diagnosis.verdict.invalidates and target.value > rate:
        said = f"The run is not valid, so it says nothing about {wanted}."
        return Capacity(target.value, target.unit, "cannot tell", said, target.value / rate)
    times = target.value / rate
    table = Headroom.of(diagnosis)
    # The load can be told to offer more, so its pacing is no limit of the host's.
    limits = [limit for limit in table.limits if limit.kind != "none"]
    limits.sort(key=lambda limit: limit.headroom.middle)
    demands = [_demand(systems, diagnosis, limit, times) for limit in limits]
    capacity = Capacity(target.value, target.unit, "cannot tell", "", times, demands)
    distance = f"{wanted} is {number(times)} times the measured {spoken(rate)}"
    full = [limit for limit in limits if limit.headroom.high < times]
    doubtful = [limit for limit in limits if limit.headroom.low < times]
    unsure = diagnosis.verdict.kind == "unknown" or diagnosis.verdict.confidence == "low"
    if times <= 1:
        capacity.answer = "yes"
        capacity.summary = f"The run already reached {spoken(rate)}."
    elif full and not (unsure and full == [table.limits[0]]):
        capacity.answer = "no"
        reached = spoken(rate * full[0].headroom.middle)
        more = f", and {counted(len(full) - 1, 'other resource')} would fill" if full[1:] else ""
        capacity.summary = f"{distance}. The limit, at about {reached}, is {full[0].name}{more}."
    elif doubtful:
        capacity.summary = f"{distance}. That may be where {doubtful[0].name} fills."
    elif unsure or not limits:
        capacity.summary = f"{distance}, and too little was measured to say what would fill."
    elif not diagnosis.work.offered:
        capacity.summary = (
            f"{distance}. Nothing measured here would fill, but the load was not paced, so "
            "something else held it: the load generator, the peer or the path."
        )
    elif times > FARTHEST_YES:
        capacity.summary = (
            f"{distance}. Nothing measured would fill, but that is too far to extrapolate: "
            f"record a run at {spoken(target.value / FARTHEST_YES)} or more."
        )
    else:
        capacity.answer = "yes"
        capacity.summary = (
            f"{distance}. Every measured resource has room, at the same packet size and mix."
        )
    return capacity


def _measured(diagnosis: Diagnosis, target: Target) -> float | None:
    if target.unit == "op/s" and diagnosis.work.counts_operations:
        return diagnosis.work.rate
    if diagnosis.throughput.unit == target.unit:
        return diagnosis.throughput.value
    load, whole = diagnosis.run.load, diagnosis.efficiency
    if target.unit == "op/s":
        return load.operations_per_second if load else None
    if target.unit == "packets/s":
        return (load.packets_per_second if load else None) or whole.packets_per_second
    return (load.bits_per_second if load else None) or whole.bits_per_second


def _demand(systems: Systems, diagnosis: Diagnosis, limit: Limit, times: float) -> Demand:
    # The limit is at its achievable ceiling, whatever share of the nominal one that is.
    used = limit.resource.utilization if limit.resource and limit.headroom.high > 1 else 1.0
    demand = Demand(limit.kind, limit.where, None if used is None else used * times)
    if limit.headroom.low < times:
        demand.change = _change(systems, diagnosis, limit, times / limit.headroom.middle)
    return demand


def _change(systems: Systems, diagnosis: Diagnosis, limit: Limit, needed: float) -> str:
    """The fix that does most for this resource alone, and whether that is enough."""
    need = f"Needs {number(needed)} times its ceiling" if needed > _BARELY else "Has no margin"
    best = next(iter(remedies(systems, diagnosis, Headroom((limit,)), limit)), None)
    if best is None:
        return f"{need}."
    short = " That alone is not enough." if best.fix.relief.high < needed else ""
    return f"{need}. {best.title}.{short}"
