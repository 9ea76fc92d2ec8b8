"""Say in sentences what a sweep shows."""

from itertools import groupby

from narrows.analyzers.diagnosis import Kind
from narrows.analyzers.phrases import gain
from narrows.analyzers.stations import KIND_NAMES
from narrows.analyzers.studies.sweep.curves import counts_workers, line_share, unexplained_plateau
from narrows.analyzers.studies.sweep.points import is_sound
from narrows.analyzers.studies.sweep.result import (
    Curve,
    NegativeScaling,
    PointResult,
    SweepDiagnosis,
)
from narrows.analyzers.studies.sweep.scalability import FEWEST_POINTS
from narrows.model.units import number, percent, quantity

# From here up, a factor reads more easily than a percentage.
_FACTOR_FROM = 3
NOT_REACHED = "not reached"


def limit_name(kind: Kind | None, where: str = "") -> str:
    """As it stands in a sentence, after "the limit is"."""
    if kind is None or kind in ("none", "unknown"):
        return NOT_REACHED if kind == "none" else "undecided"
    name = KIND_NAMES[kind]
    name = name if name[1].isupper() else name[0].lower() + name[1:]
    if not where:
        return name
    return f"{name} at {where}" if "(" in where else f"{name} ({where})"


def signed_change(ratio: float, like: float | None = None) -> str:
    """`like` is the ratio whose notation to use."""
    if (ratio if like is None else like) >= _FACTOR_FROM:
        return gain([ratio])
    return f"{'+' if ratio >= 1 else '-'}{percent(abs(ratio - 1))}"


def describe(curve: Curve, unit: str) -> list[str]:
    peak = curve.peak
    if peak is None:
        return []
    notes = [f"Peak: {quantity(peak.work, unit)} at {_at(curve, peak)}{_nearness(peak)}."]
    if curve.knee:
        notes.append(f"Knee: {_at(curve, curve.knee)}. Little or nothing is gained beyond it.")
    elif curve.positions and len(curve.points) > 1:
        notes.append("No knee: throughput still rises at the last point. Extend the sweep.")
    for move in curve.moves:
        before, after = (limit_name(p.limit, p.where) for p in (move.before, move.after))
        first, second = _at(curve, move.before), _at(curve, move.after)
        if NOT_REACHED in (before, after):
            notes.append(f"The limit is {before} at {first}, and {after} at {second}.")
        else:
            notes.append(f"The limit moves from {before} at {first} to {after} at {second}.")
    if len(curve.points) > 1 and all(point.limit == peak.limit for point in curve.points):
        notes.append(f"The limit is {limit_name(peak.limit)} at every point.")
    if unexplained_plateau(curve):
        notes.append(
            "Throughput holds one level while the load grows, as it does at a full port or PCIe "
            "link. Give their speeds with --facts to settle it."
        )
    if curve.negative:
        notes += _decline(curve, peak, curve.negative, unit)
    if fit := curve.fit:
        top = f"; it peaks near {curve.axis}={number(fit.peak)}" if fit.peak else ""
        notes.append(
            f"Universal Scalability Law: contention {fit.contention:.3g}, coherency "
            f"{fit.coherency:.3g}{top}. It misses the points by {percent(fit.error)} on average."
        )
    elif curve.negative and counts_workers(curve.axis):
        few = len(curve.points) < FEWEST_POINTS
        why = f"it needs {FEWEST_POINTS} points" if few else "it does not describe these points"
        notes.append(f"No fit of the Universal Scalability Law: {why}.")
    return notes


def summary(result: SweepDiagnosis) -> str:
    best = result.best
    if best is None:
        return "No point of this sweep has a throughput."
    text = (
        f"Best: {quantity(best.work, result.work_unit)} at {best.name}; "
        f"the limit there is {limit_name(best.limit, best.where)}."
    )
    if not is_sound(best):
        text += f" Work failed at every point: {percent(best.failed or 0)} of it there."
    elif faster := [point.name for point in result.points if (point.work or 0) > (best.work or 0)]:
        text += f" More succeeded at {'; '.join(faster)}, but part of the work failed there."
    if result.goal:
        text += f" {result.goal.summary}"
    falling = [curve for curve in result.curves if curve.negative]
    if falling and counts_workers(falling[0].axis):
        worst = min((c.negative for c in falling if c.negative), key=lambda fall: fall.ratio)
        text += (
            f" Negative scaling: {percent(1 - worst.ratio)} below the peak at {worst.worst.name}, "
            f"where the limit is {limit_name(worst.worst.limit, worst.worst.where)}."
        )
    return text


def _at(curve: Curve, point: PointResult) -> str:
    return f"{curve.axis}={point.parameters[curve.axis]}"


def _nearness(point: PointResult) -> str:
    share = line_share(point)
    return f", {percent(share)} of line rate" if share else ""


def _decline(curve: Curve, peak: PointResult, fall: NegativeScaling, unit: str) -> list[str]:
    heading = "Negative scaling" if counts_workers(curve.axis) else "Past the peak"
    notes = [
        f"{heading}: throughput falls {percent(1 - fall.ratio)} from {_at(curve, peak)}, "
        f"to {quantity(fall.worst.work, unit)} at {_at(curve, fall.worst)}."
    ]
    work = {"bit/s": "byte", "B/s": "byte", "packets/s": "packet", "op/s": "operation"}.get(
        unit, unit[:-2]
    )
    for span, costs in groupby(fall.costs, key=lambda cost: _at(curve, cost.after)):
        grown = ", ".join(f"{cost.what} {signed_change(cost.ratio)}" for cost in costs)
        notes.append(f"Cost per {work} from {_at(curve, peak)} to {span}: {grown}.")
    if not fall.costs:
        notes.append("No cost that was measured at both points grew with the fall.")
    return notes
