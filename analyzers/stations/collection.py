"""gc: a runtime's garbage collector takes the time that the work needs."""

import re

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.insides import Insides
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.waste import Waste
from narrows.analyzers.programs.costs import COLLECTION
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import MOST, ROOMY, USUALLY_ONE
from narrows.model.units import duration, number, percent, size

KINDS = (
    StationKind(
        "gc",
        "Garbage collection",
        "garbage collection",
        "The runtime spends the program's time looking for memory to free, and the work waits "
        "meanwhile.",
        (Trait.OF_A_PROGRAM, Trait.SOFTWARE),
        (
            WrongFix("More CPUs", "They would mostly collect garbage too."),
            WrongFix("More threads", "They allocate more, and stop for the same pauses."),
        ),
        "waits for",
        # Stopped threads look as if they waited for a lock, and the calls behind them queue.
        explains=(Trait.DROPS, Trait.BACKS_UP, "connections"),
        inflates=(Trait.FULL_CPU, "cpu-quota"),
        explained_by=("memory-capacity",),
    ),
)
HOLDUPS = (
    Holdup("gc", "gc", "garbage collection", "{program} was collecting garbage", usual_fixes=True),
)
# Of the time. A program that allocates freely, with heap to spare, spends up to a third there.
_THRASHING = 1 / 3


def examine(system: System, survey: Survey) -> None:
    for waste in system.waste:
        if waste.cost is COLLECTION:
            _examine(system, survey, waste)


def _examine(system: System, survey: Survey, waste: Waste) -> None:
    insides = waste.insides
    cause = needless_cause(insides)
    station = Station(
        "gc",
        f"the collector of {insides.name}",
        waste.share,
        1.0,
        "share",
        "the collector can take all of the program's time at most",
        Subject(variant=cause or ("unexplained" if _full_with_room(insides) else None)),
        scales=False,
        history=system.view.history(waste.metric, insides.instances(waste.metric))
        if waste.metric == "gc.stopped"
        else None,
        programs=insides.users,
    )
    survey.add(insides.name, station)
    stalled = insides.rate("gc.stalled") or 0.0
    # A collector that runs beside the work takes nothing from it while CPUs are idle.
    holds_up = waste.metric == "gc.stopped" or system.cpu_bound is not False
    if stalled >= USUALLY_ONE or (holds_up and waste.share >= _THRASHING):
        saturation = Saturation.FULL
    elif (waste.share >= COLLECTION.notable and system.cpu_bound is None) or (
        waste.share >= MOST and insides.cpu >= ROOMY  # the work then runs its barriers, or assists
    ):
        saturation = Saturation.NEAR
    else:
        survey.clear("gc", waste.measured)
        return
    evidence: Lines = [Evidence("ceiling", waste.measured, waste.metric, waste.share, 1.0)]
    if stalled:
        said = f"On average {number(stalled)} threads were waiting for it to free memory."
        evidence.append(Evidence("queue", said, "gc.stalled", stalled))
    evidence += _pauses(insides)
    because, lines = _reason(waste, cause)
    summary = (
        f"{insides.subject} spends {percent(waste.share)} of its time collecting garbage{because}."
    )
    survey.report(saturation, station, summary, [*evidence, *lines])


def needless_cause(insides: Insides) -> str | None:
    """The cause of most of the pauses, if no larger heap would end it."""
    patterns = [sign for known in insides.known for sign in known.needless_collections]
    stopped = insides.total("gc.stopped") or 0.0
    main = (cause for cause, share in insides.parts("gc.cause").items() if share >= MOST * stopped)
    return next((cause for cause in main if any(re.match(p, cause) for p in patterns)), None)


def _heap_in_use(insides: Insides) -> float | None:
    kept, room = insides.live_heap, insides.total("gc.heap_room")
    return kept / room if kept is not None and room else insides.total("gc.heap_full")


def _full_with_room(insides: Insides) -> bool:
    """Full collections take the time, though the heap has no need of them."""
    stopped, used = insides.parts("gc.stopped"), _heap_in_use(insides)
    mostly_full = stopped.get("full", 0) > MOST * sum(stopped.values())
    return mostly_full and used is not None and used < MOST and not insides.parts("gc.cause")


def _pauses(insides: Insides) -> Lines:
    stopped, counts = insides.parts("gc.stopped"), insides.parts("gc.collections")
    part = next(iter(stopped), "")
    if not stopped or part == "other" or not counts.get(part):
        return []
    each = duration(stopped[part] / counts[part])
    return [f"It made {number(counts[part])} {part} collections a second, of {each} each."]


def _reason(waste: Waste, cause: str | None) -> tuple[str, Lines]:
    """A clause for the summary, and the evidence for it."""
    insides = waste.insides
    used, room = _heap_in_use(insides), insides.total("gc.heap_room")
    if cause:
        said = f"Most of the pauses were asked for by {cause}."
        return f", which {cause} asks for", [Evidence("contrast", said, "gc.cause")]
    if used is None:
        return "", []
    if used >= ROOMY and waste.metric != "gc.stopped":
        # Beside the work, a collection ends with all that was allocated meanwhile.
        said = f"The heap was still {percent(used)} full as collections ended."
        return ", and hardly keeps up with its allocation", [said]
    kept = f"Collections left the old generation {percent(used)} full"
    kept += f", of {size(room)}" if room else ""
    if _full_with_room(insides):
        return ", though its heap has room", [doubt(f"{kept}, so suspect explicit calls.")]
    if used >= ROOMY:
        said = f"{kept}: the heap is too small, or the program leaks."
        return ", because its heap is nearly full", [Evidence("queue", said, "gc.heap_kept", used)]
    return ", because it allocates quickly", [f"{kept}."]
