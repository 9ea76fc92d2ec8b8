"""Avoidable work in a program: one rule for each cost that narrows.analyzers.programs knows."""

import math
import re
from dataclasses import replace

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import saving
from narrows.analyzers.advice.knobs import own_words, worded
from narrows.analyzers.advice.rule import Fix, Rule, rule
from narrows.analyzers.diagnosis import HotCode, Kind, Saturation
from narrows.analyzers.graph.signs import COSTS, is_interpreter
from narrows.analyzers.graph.waste import Waste
from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Cost
from narrows.analyzers.solve.headroom import UNKNOWN, Span
from narrows.analyzers.stations import CPU_KINDS
from narrows.analyzers.stations.collection import needless_cause
from narrows.model.metrics import ALL
from narrows.model.profile import ALL_USER_CODE
from narrows.model.units import percent, size

SUBJECT, PLACE = "The program's code", 155

NOTABLE_TIME = 0.1
WATCH_PROFILE = "The shares of busy time, in the report's profile."
_SURE_SAVING = 0.3  # with less, the work may be what the program is for
_ON_A_CPU = ("cpu", "thread", "cpu-quota")
_ALSO_HELPS: dict[Cost, tuple[Kind, ...]] = {
    costs.COLLECTION: ("gc",),
    costs.SCANS: ("disk", "dependency"),
    costs.SPILLS: ("disk", "dependency"),
    costs.CACHE_MISSES: ("disk", "memory-capacity", "dependency"),
    costs.LOGGING: ("app-lock",),
    costs.COMMANDS: ("dependency",),
}


def hottest(case: Case) -> HotCode | None:
    """The application's own function to start with. None if the profile cannot name one."""
    row = next((row for row in case.diagnosis.hotspots if not row.kernel), None)
    return None if row is None or row.symbol == ALL_USER_CODE or is_interpreter(row.symbol) else row


def _part_of_limit(case: Case, waste: Waste) -> float:
    """Full CPUs are relieved by any of the work's costs; another limit, by its own program's."""
    program, users = waste.insides.program, case.users
    if program is None or case.limit is None:
        return 1.0
    if case.kind != "cpu" and len(users) == 1:
        return float(program.id in users)
    sharing = [one for one in case.system.path if one.id in users] or case.system.path
    whole = sum(one.cpu for one in sharing)
    own = min(waste.insides.cpu + program.children_cpu, program.cpu)
    return min(own / whole, 1.0) if whole and program in sharing else 0.0


def _only_pasted(case: Case) -> bool:
    """A program's own counters show waste, though nothing in the input shows the limit."""
    return case.diagnosis.verdict.kind == "unknown" and case.view.run.collector_cpu is None


def _if_needless(case: Case, waste: Waste, fix: Fix) -> Fix:
    """More room does not end collections that something asks for."""
    insides = waste.insides
    cause, unexplained = needless_cause(insides), case.subject.variant == "unexplained"
    knobs = [
        knob
        for known in insides.known
        for sign, knob in known.needless_collections.items()
        if unexplained or (cause and re.match(sign, cause))
    ]
    if not (knobs and (step := worded(knobs[0], insides))):
        return fix
    return replace(
        fix,
        steps=[step],
        title="Stop the needless garbage collections",
        why="A full heap is not what starts these collections, so a larger one would not end them.",
        risk="Garbage is freed later, so the process may hold more memory.",
    )


def _is_full(case: Case) -> bool:
    resource = case.limit.resource if case.limit else None
    return resource is not None and resource.saturation is Saturation.FULL


def _steps(case: Case, waste: Waste) -> list[str]:
    insides = waste.insides
    steps = own_words(insides, waste.cost, waste.value, also=waste.known_from)
    steps = steps or list(waste.cost.steps)
    if waste.cost in (costs.SCANS, costs.SPILLS) and insides.software.statements:
        steps.append(f"The busiest statement was `{insides.software.statements[0].text}`.")
    free = case.view.any_basis("ram.available").get(ALL)
    if waste.value and free is not None and free < waste.value:
        steps.append(f"The host has only {size(free)} available, so add memory first.")
    return steps


def _rule(cost: Cost) -> Rule:
    def check(case: Case) -> Fix | None:
        if case.limit is None and not _only_pasted(case):
            return None
        found = [
            (waste.share * _part_of_limit(case, waste), waste)
            for waste in case.system.waste
            if waste.cost is cost
        ]
        share, waste = max(found, key=lambda pair: pair[0], default=(0.0, None))
        if waste is None or (share < cost.notable and case.kind != "gc"):
            return None
        if case.kind == "memory-capacity" and case.subject.variant != "cache":
            return None
        case.read_since_boot |= case.view.basis(waste.metric) == "since-boot"
        relief = saving(Span(*(part * share for part in cost.saves)))
        # Work that can go altogether also makes garbage and empties caches, beyond its own share.
        unbounded = cost.saves[1] == 1 or case.kind == "gc"
        fix = Fix(
            waste.measured,
            steps=_steps(case, waste),
            relief=Span(relief.low, math.inf) if unbounded else relief,
            also=(*CPU_KINDS, "round-trip", "pool") if unbounded else ("cpu",),
            saves=cost.name,
            avoids_work=True,
            assumes=f"The change should save {' to '.join(map(percent, cost.saves))} of that time.",
        )
        # A collector that works on spare CPUs, and stops no thread, may cost the work little.
        if case.kind == "gc" and waste.metric != "gc.stopped" and not _is_full(case):
            fix.relief = UNKNOWN
        return _if_needless(case, waste, fix) if cost is costs.COLLECTION else fix

    return rule(
        f"hot-{cost.name}",
        cost.title,
        limits=(*_ON_A_CPU, *_ALSO_HELPS.get(cost, ())),
        trigger=f"{cost.what} is prominent in the limiting program.",
        threshold=f"{percent(cost.notable)} of its time.",
        why=cost.why,
        risk=cost.risk,
        watch=f"{cost.what}: its share of the time should fall.",
        lasts=cost.lasts,
        system=None,
        standing=True,
        stands_out=("cpu.idle", "thread.cpu") if cost.saves[0] >= _SURE_SAVING else None,
        is_cause=True,
    )(check)


RULES = [_rule(cost) for cost in COSTS]
