"""Give each phase its verdict, and choose the one to lead with."""

from narrows.analyzers.diagnosis import UNNAMED_KINDS, Phase
from narrows.analyzers.graph.phases import LASTING, PHASE_STEP
from narrows.model.units import percent, quantity


def leading(
    phases: list[Phase], levels: list[float], is_job: bool, driven: bool
) -> tuple[int, int | None]:
    """The phase to judge, and the earlier one that its work fell from, if it did.

    A run is often recorded for its bad part. A slow start is a warm-up, and is not that part.
    A fall with no limit in sight is a fall in demand or a hiccup, unless a known load has `driven`
    the run and the fall cost much of its work.
    """
    seconds = [phase.end - phase.start for phase in phases]
    if is_job:
        return seconds.index(max(seconds)), None
    lost = {}
    for index, phase in enumerate(phases):
        best = max(range(index + 1), key=levels.__getitem__)
        pairs = ((levels[index], levels[best]), (phase.rate, phases[best].rate))
        fell = all(now < (1 - PHASE_STEP) * then for now, then in pairs if now and then)
        loss = (levels[best] - levels[index]) * seconds[index]
        costly = (
            driven
            and phase.verdict.kind != "none"
            and loss > PHASE_STEP * levels[best] * sum(seconds)
        )
        # Under a known load, a guess about a short fall does not replace the verdict on the rest.
        is_guess = driven and phase.verdict.confidence == "low"
        in_sight = phase.verdict.kind not in UNNAMED_KINDS and not is_guess
        if fell and best != index and (costly or in_sight):
            lost[index, best] = loss
    if lost:
        return max(lost, key=lost.__getitem__)
    # The one that did the most work: neither a long trickle nor a short burst.
    by_work = sorted(range(len(phases)), key=lambda index: -levels[index] * seconds[index])
    usual = by_work[0]
    # Real traffic mostly leaves room, and is looked at for the peak that did not.
    peaks = (
        index
        for index in by_work
        if levels[index] >= levels[usual] and seconds[index] >= LASTING
        if phases[index].verdict.kind not in UNNAMED_KINDS
    )
    return usual if driven else next(peaks, usual), None


def fall(before: Phase, after: Phase, kept: float, unit: str) -> str:
    rates = (
        f"from {quantity(before.rate, unit)} to {quantity(after.rate, unit)}"
        if before.rate and after.rate is not None
        else f"by {percent(1 - kept)}"
    )
    return f"At {after.start:.0f} s the work fell {rates}."
