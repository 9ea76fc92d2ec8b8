"""What a diagnosis keeps of each program's insides, for the report and the JSON."""

from narrows.analyzers.diagnosis import HotCode, Inside, Station
from narrows.analyzers.graph.insides import Insides
from narrows.analyzers.graph.profile import hot_code, limiting_programs
from narrows.analyzers.graph.system import System
from narrows.analyzers.programs import PROGRAMS
from narrows.analyzers.thresholds import HALF_A_CPU
from narrows.model.profile import JIT

_FAMILIES = ("runtime.", "gc.", "db.")


def portraits(system: System) -> list[Inside]:
    return [_portrait(system, one) for one in system.insides if one.software.kinds]


def hotspots(system: System, limit: Station | None) -> list[HotCode]:
    """Where a runtime's compiled code has no names, the hint is that runtime's own."""
    rows = hot_code(system.stacks, limiting_programs(system.programs, limit))
    for row in rows:
        if row.module == JIT and row.hint:
            own = [k for one in system.insides if one.name == row.program for k in one.known]
            cures = [one.perf_map for one in own if one.perf_map] or [
                f"For {one.title}: {one.perf_map}" for one in PROGRAMS if one.perf_map
            ]
            row.hint = " ".join([row.hint, *cures])
    return rows


def _portrait(system: System, insides: Insides) -> Inside:
    view, software = system.view, insides.software
    timed = (m for m in view.run.tables if m.startswith(_FAMILIES) and view.basis(m) == "timed")
    figures = {metric: parts for metric in timed if (parts := insides.parts(metric))}
    if (kept := insides.live_heap) is not None:
        figures["gc.heap_kept"] = {"": kept}
    if (pauses := insides.samples("gc.longest_pause")) is not None:
        figures["gc.longest_pause"] = {"": float(pauses.max().max())}
    own = (one for one in system.waste if one.insides is insides and one.share >= one.cost.notable)
    # An idle program's few samples say nothing of it.
    own = (one for one in own if one.metric != "profile" or insides.cpu >= HALF_A_CPU)
    return Inside(
        insides.name,
        [f"{one.title} {software.versions.get(one.kind, '')}".strip() for one in insides.known],
        software.settings,
        figures,
        {one.cost.what: one.share for one in own},
        software.statements,
        software.monitors,
    )
