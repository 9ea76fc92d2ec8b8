"""Choose the experiments, and their doses, from the baseline's diagnosis."""

import math
from dataclasses import dataclass, field

from narrows.analyzers.diagnosis import Diagnosis, Hop, Program
from narrows.analyzers.graph.experiments import busiest
from narrows.analyzers.graph.hops import first_hops
from narrows.analyzers.graph.work import offered_is_met
from narrows.analyzers.phrases import listed
from narrows.analyzers.solve.undecided import SHORTEST_RUN
from narrows.analyzers.stations import has_trait
from narrows.analyzers.stations.kind import Trait
from narrows.analyzers.studies.probing.effects import share_cpus, whole_cpus
from narrows.analyzers.thresholds import HALF_A_CPU, MOST
from narrows.model.experiments import Experiment
from narrows.model.inventory import Cpu

_PAUSED = 0.4  # far enough from no effect for one run to tell the two apart
_SPEEDUPS = (1.5, 3.0)  # of one tier
_MOST_PAUSED = 3  # programs
# The queues must carry the other programs through a pause, so it lasts a third of a client's cycle.
_OF_A_CYCLE = 1 / 3
_SHORTEST_PAUSE, _USUAL_PAUSE, _LONGEST_PAUSE = 0.0005, 0.005, 0.02
_MOST_FILLERS = 16  # threads that start in each pause
_BRIEF = 0.25  # of a pause
_SEVERAL_CPUS = 1.5
_SHORTEST_SLICE, _CYCLES_IN_A_SLICE, _CALLS_IN_A_SLICE, _SLICES_IN_A_RUN = 0.25, 6, 50, 3
_REOPENED = 0.3  # of the connections, in a slice. One that closes takes its counters with it
_QUESTIONS = {
    "pause": "whether the busy threads only poll",
    "cpus": "whether more CPUs would help",
    "memory": "whether the CPUs compute or wait for memory",
    "disk": "whether the work waits for the disk",
}
# The fixes that are left when nothing shows what the CPUs' time goes to.
_LAST_RESORTS = ("profile-application", "more-cpus")


@dataclass
class Plan:
    experiments: list[Experiment] = field(default_factory=list)  # the most telling first
    pause_seconds: float = _USUAL_PAUSE
    fewer_cpus: list[int] = field(default_factory=list)
    neighbours: list[int] = field(default_factory=list)  # their CPUs
    witness: int = 0  # a CPU of the work's, from which to see if the neighbours are felt
    refilled_from: list[int] = field(default_factory=list)  # the CPUs that fill the cache in pauses
    disk: str = ""
    metered: list[Hop] = field(default_factory=list)  # where a slice's work is counted; none: runs
    slice_seconds: float = 0.0

    @property
    def possible(self) -> list[Experiment]:
        return [one for one in self.experiments if not one.skipped]


def choose(baseline: Diagnosis, allowed: list[int]) -> Plan:
    """`allowed` are the CPUs that narrows may use."""
    plan, program = Plan(), busiest(baseline.programs)
    if offered_is_met(baseline.work) or baseline.verdict.kind == "errors":
        return plan
    entries = first_hops(baseline.hops, baseline.programs)
    cycle = _cycle_seconds(baseline, entries)
    _slice(plan, baseline, entries, cycle or 0.0)
    if program and program.cpu >= HALF_A_CPU and _may_be_the_cores(baseline):
        _fewer_cpus(plan, baseline, allowed)
        _neighbours(plan, baseline, allowed)
    disks = (one for one in baseline.resources if one.kind == "disk" and one.saturation)
    if disk := next((one.subject.disk for one in disks if one.subject.disk), None):
        plan.disk = disk
        plan.experiments.append(Experiment("disk"))
    _pauses(plan, baseline, cycle)
    _cache_in_pauses(plan, baseline, allowed)
    return plan


def would_settle(diagnosis: Diagnosis) -> str | None:
    """A sentence, for a run of a load here whose verdict or first fix is in doubt."""
    run, fix = diagnosis.run, next(iter(diagnosis.findings), None)
    unsure = diagnosis.verdict.confidence != "high"
    last_resorts = (*_LAST_RESORTS, *["more-workers"] * diagnosis.work.is_job)
    unexplained = fix is not None and fix.id in last_resorts and not diagnosis.top_down
    lasted = run.load_window.seconds if run.load_window else 0.0
    if run.probe or run.peers or lasted < SHORTEST_RUN or not (unsure or unexplained):
        return None
    possible = choose(diagnosis, list(run.inventory.cpus)).possible
    kinds = {one.kind for one in possible if not one.spares}
    questions = [said for kind, said in _QUESTIONS.items() if kind in kinds]
    return f"`narrows probe -- LOAD...` would show {listed(questions)}." if questions else None


def _may_be_the_cores(baseline: Diagnosis) -> bool:
    kind = baseline.verdict.kind
    return kind == "unknown" or has_trait(kind, Trait.FULL_CPU, Trait.FABRIC)


def _path(baseline: Diagnosis) -> list[Program]:
    return sorted((one for one in baseline.programs if one.role != "other"), key=lambda p: -p.cpu)


def _cycle_seconds(baseline: Diagnosis, entries: list[Hop]) -> float | None:
    """From one call of a client to its next."""
    rate = sum(hop.rate or 0 for hop in entries)
    clients = sum(max(hop.connections or 0, hop.in_flight or 0) for hop in entries)
    return clients / rate if clients and not baseline.work.is_job else None


def _slice(plan: Plan, baseline: Diagnosis, entries: list[Hop], cycle: float) -> None:
    if not (cycle and baseline.window):
        return
    calls = _CALLS_IN_A_SLICE / sum(hop.rate or 0 for hop in entries)
    seconds = max(_SHORTEST_SLICE, _CYCLES_IN_A_SLICE * cycle, calls)
    own = {one.id for one in baseline.programs if one.in_load}
    countable = all(
        hop.caller in own
        and baseline.run.inventory.hops[hop.id].transport == "tcp"
        and (hop.opened or 0) * seconds < _REOPENED * (hop.connections or 0)
        for hop in entries
    )
    if countable and _SLICES_IN_A_RUN * seconds <= baseline.window.seconds:
        plan.metered, plan.slice_seconds = entries, seconds


def _cores(baseline: Diagnosis, cpus: list[int]) -> list[list[int]]:
    """Hardware threads by core, since two of one core are not two CPUs' worth."""
    cores: dict[tuple[int, int], list[int]] = {}
    for number in sorted(cpus):
        cpu = baseline.run.inventory.cpus.get(number) or Cpu()
        key = (cpu.socket or 0, number if cpu.core is None else cpu.core)
        cores.setdefault(key, []).append(number)
    return [cores[key] for key in sorted(cores)]


def _affinities(baseline: Diagnosis, programs: list[Program]) -> list[list[int]]:
    known = baseline.run.inventory.threads
    return [known[key].affinity for one in programs for key in one.threads if key in known]


def _fewer_cpus(plan: Plan, baseline: Diagnosis, allowed: list[int]) -> None:
    path = _path(baseline)
    alone = bool(path) and path[0].cpu >= _SEVERAL_CPUS
    confined = path[:1] if alone else path if baseline.verdict.kind == "cpu" else []
    if (used := sum(one.cpu for one in confined)) < _SEVERAL_CPUS:
        return
    own = {cpu for cpus in _affinities(baseline, confined) for cpu in cpus}
    cpus = [cpu for core in _cores(baseline, list(own) or allowed) for cpu in core]
    plan.fewer_cpus = cpus[: round(used) // 2]
    dose = 1 - len(plan.fewer_cpus) / used
    plan.experiments.append(Experiment("cpus", path[0].name if alone else None, dose))


def _neighbours(plan: Plan, baseline: Diagnosis, allowed: list[int]) -> None:
    """On every other core, so that the work has one beside it wherever it runs."""
    cores = _cores(baseline, allowed)
    needed = whole_cpus(sum(one.cpu for one in baseline.programs))
    bound = (cpus for cpus in _affinities(baseline, _path(baseline)) if len(cpus) < len(allowed))
    taken = {cpu for cpus in bound for cpu in cpus}
    free = [core[0] for core in cores if taken.isdisjoint(core)]
    count = min(len(free), len(cores) // 2, len(cores) - needed)
    skipped = None if count > 0 else "the work leaves no core free for a neighbour"
    if count > 0:
        plan.neighbours = [free[(at + 1) * len(free) // count - 1] for at in range(count)]
        others = (core[0] for core in cores if core[0] not in plan.neighbours)
        plan.witness = min(taken.intersection(allowed) or others)
    plan.experiments += [
        Experiment("memory", skipped=skipped),
        Experiment("cache", skipped=skipped),
    ]


def _pauses(plan: Plan, baseline: Diagnosis, cycle: float | None) -> None:
    full = (
        one for one in baseline.resources if one.saturation and has_trait(one.kind, Trait.FULL_CPU)
    )
    suspects, path = {key for one in full for key in one.programs}, _path(baseline)
    suspects |= {one.id for one in path[:1] if _may_be_the_cores(baseline)}
    busy = [one for one in path if one.id in suspects and one.cpu >= HALF_A_CPU][:_MOST_PAUSED]
    pauses = [Experiment("pause", one.name, _PAUSED) for one in busy]
    for pause, program in zip(pauses, busy, strict=True):
        if program.children_cpu > MOST * program.cpu:
            pause.skipped = "its work is done by processes that end too soon to be paused"
    plan.pause_seconds = min(_OF_A_CYCLE * cycle, _LONGEST_PAUSE) if cycle else _USUAL_PAUSE
    pauses += _speedups(plan, baseline)
    for pause in pauses if plan.pause_seconds < _SHORTEST_PAUSE else ():
        pause.skipped = "the queues are so short that any pause would stop every program"
    plan.experiments += pauses


def _cache_in_pauses(plan: Plan, baseline: Diagnosis, allowed: list[int]) -> None:
    """Work that one program does alone can lose its cache in its pauses, with no core to spare."""
    path, pauses = _path(baseline), {one.program for one in plan.possible if one.kind == "pause"}
    cache = next((one for one in plan.experiments if one.kind == "cache"), None)
    if not (cache and path[0].name in pauses) or whole_cpus(sum(one.cpu for one in path[1:])):
        return
    own = {cpu for cpus in _affinities(baseline, path[:1]) for cpu in cpus} or set(allowed)
    cores = _cores(baseline, list(own.intersection(allowed)))
    cpus = [core[0] for core in cores if set(core).isdisjoint(plan.neighbours)]
    if cpus and plan.pause_seconds >= _USUAL_PAUSE:
        plan.refilled_from = cpus[:: math.ceil(len(cpus) / _MOST_FILLERS)]
        plan.witness = plan.refilled_from[0]
        cache.program, cache.skipped = path[0].name, None


def _speedups(plan: Plan, baseline: Diagnosis) -> list[Experiment]:
    """To pause all programs but one is to make that one faster, in a time that runs slower."""
    hops = baseline.hops
    tiers = [one for one in _path(baseline) if any(hop.callee == one.id for hop in hops)]
    if len(tiers) < 2:
        return []

    def held(tier: Program) -> float:
        sides = ((hop.callee == tier.id) - (hop.caller == tier.id) for hop in hops)
        return sum(side * (hop.in_flight or 0) for side, hop in zip(sides, hops, strict=True))

    slowest, skipped, brief = max(tiers, key=held), None, _BRIEF * plan.pause_seconds
    onward = (hop for hop in hops if hop.caller == slowest.id)
    if not plan.metered:
        skipped = "the load's calls cannot be counted in short slices"
    elif any(hop.callee is None for hop in hops):
        skipped = "a tier is on another host"
    elif share_cpus(baseline):
        skipped = "the tiers share CPUs, so pauses cannot predict the gain from a faster one"
    elif any(hop.cap and hop.latency.get("mean", 0) > brief for hop in onward):
        skipped = "it waits for a few slow calls to the next tier, whose timers no pause would stop"
    return [
        Experiment("pause", dose=1 - 1 / times, spares=slowest.name, skipped=skipped)
        for times in _SPEEDUPS[: 1 if skipped else None]
    ]
