"""What the experiments of `narrows probe` show, each alone and all together."""

from typing import Literal, NamedTuple

from narrows.analyzers.diagnosis import Program
from narrows.model.experiments import Experiment, ExperimentKind, Probe
from narrows.model.units import percent, quantity

BusyWith = Literal["computing", "bandwidth", "cache", "latency", "misses", "sharing"]

# Work that loses this much of a dose had under a tenth of that resource to spare.
_IN_PROPORTION = 0.85
# Work that keeps this much has lost nothing that would matter.
_KEPT = 0.95
# Misses that went to memory already get a fifth slower beside a neighbour. Hits that become misses
# get several times slower.
_EVICTED = 0.6
# Without the cache a stream loses about a tenth. Scattered loads lose a quarter or more, since
# their page tables then come from memory too. Between the two, runs vary too much to tell.
_UNCACHED, _HURT = 0.87, 0.82
# Of Probe.page_miss_rate. To mark a page as reached costs a wait too, so loops that only miss reach
# from a quarter of it. One that hashes its way through memory reaches a tenth.
_SCATTERED = 0.17
# Bytes a second on each CPU. Threads that fight over a few lines reach far fewer.
_SWEEPING = 1e9


class Reading(NamedTuple):
    """What the busiest program's CPU time goes to."""

    busy_with: BusyWith
    summary: str
    experiment: Experiment  # the one that tells most
    also: str = ""  # what was measured besides

    @property
    def measured(self) -> str:
        said = outcome(self.experiment) if self.experiment.effect else ""
        return f"{said} {self.also}".strip()


def busiest(programs: list[Program]) -> Program | None:
    return max((one for one in programs if one.role != "other"), key=lambda p: p.cpu, default=None)


def made(
    probe: Probe | None, kind: ExperimentKind, program: str | None = None
) -> Experiment | None:
    """One that took something from this program, or with none named, from all of the work."""
    found = (one for one in (probe.experiments if probe else ()) if one.effect and not one.spares)
    return next((one for one in found if (one.kind, one.program) == (kind, program)), None)


def is_slower(one: Experiment | None) -> bool:
    return bool(one and one.effect and one.effect.high < _KEPT)


def in_proportion(one: Experiment | None) -> bool:
    if not (one and one.effect and one.dose):
        return False
    return one.effect.high < 1 - one.dose / 2 and one.effect.value <= 1 - _IN_PROPORTION * one.dose


def had_room(one: Experiment | None) -> bool:
    """Whether the work surely lost less than half of the dose."""
    return bool(one and one.effect and one.dose and one.effect.low > 1 - one.dose / 2)


def no_slower(one: Experiment | None) -> bool:
    return bool(one and one.effect and had_room(one) and one.effect.value >= _KEPT)


def gains_nothing_from_cpus(probe: Probe | None) -> bool:
    return any(
        one.kind == "cpus" and no_slower(one) for one in (probe.experiments if probe else ())
    )


def telling_pause(probe: Probe | None, program: str | None) -> Experiment | None:
    """None for threads that hinder each other: a pause also parts them, and so costs less."""
    pause, fewer = made(probe, "pause", program), made(probe, "cpus", program)
    is_faster = fewer and fewer.effect and fewer.effect.low > 1
    return None if is_faster and not no_slower(pause) else pause


def described(one: Experiment) -> str:
    """To follow "With"."""
    dose = percent(one.dose or 0)
    paused = f"every tier but {one.spares}" if one.spares else one.program
    return {
        "pause": f"{paused} paused for {dose} of the time",
        "cpus": f"{one.program or 'its programs'} on {dose} fewer CPUs",
        "memory": "a neighbour that streams through memory",
        "cache": "a neighbour that fills the last-level cache"
        + f" in {one.program}'s pauses" * one.pauses,
        "disk": "a neighbour that keeps the disk busy",
    }[one.kind]


def outcome(one: Experiment) -> str:
    assert one.effect
    value, low, high = one.effect.value, one.effect.low, one.effect.high
    return (
        f"With {described(one)}, the work was {value:.2f} times as fast ({low:.2f} to {high:.2f})."
    )


def read_experiments(probe: Probe | None, programs: list[Program]) -> Reading | None:
    program = busiest(programs)
    if probe is None or program is None:
        return None
    # A program that polls, or runs for a set time, would feel no other experiment either.
    if (pause := telling_pause(probe, program.name)) and _value(pause) > 1 - (pause.dose or 0) / 2:
        return None
    return _beside_neighbours(probe, program.name) or _on_fewer_cpus(probe, program.name)


def _on_fewer_cpus(probe: Probe, name: str) -> Reading | None:
    """Threads that gain nothing from their own CPUs wait for something that they share."""
    fewer = made(probe, "cpus", name)
    if not (fewer and no_slower(fewer)):
        return None
    if (probe.reach or 0) >= _SWEEPING and not made(probe, "memory"):
        summary = f"{name} waits for memory's bandwidth: half of its CPUs draw all that there is."
        return Reading("bandwidth", summary, fewer, _reaches(probe))
    causes = "a shared cache line or a lock" + ", or for memory" * (probe.reach is None)
    summary = f"{name} is no slower on fewer CPUs, so its threads wait for {causes}."
    return Reading("sharing", summary, fewer)


def _beside_neighbours(probe: Probe, name: str) -> Reading | None:
    memory, cache = made(probe, "memory"), made(probe, "cache", name) or made(probe, "cache")
    # Only work that draws much bandwidth itself slows a streaming neighbour in turn.
    if memory and (kept := memory.neighbour_kept) and kept < 1 - (memory.dose or 0) / 2:
        summary = f"{name} waits for memory's bandwidth, while its CPUs look busy."
        also = f"The work took {percent(1 - kept)} of the neighbour's bandwidth in turn."
        sweeps = probe.reach is None or probe.reach >= _SWEEPING
        waits = is_slower(memory) or (sweeps and not had_room(memory))
        return Reading("bandwidth", summary, memory, also) if waits else None
    if no_slower(fewer := made(probe, "cpus", name)):
        return None
    hurt = [one for one in (cache, memory) if one and _value(one) < _HURT]
    worst = min(filter(is_slower, hurt), key=_value, default=None)
    scattered = (probe.reach or 0) >= _SCATTERED * (probe.page_miss_rate or float("inf"))
    if worst and (_value(worst) <= _EVICTED or (probe.reach is not None and not scattered)):
        summary = f"{name} depends on keeping its data in the last-level cache."
        return Reading("cache", summary, worst)
    # A stride has little use for the cache either, but it comes back to the same pages.
    moves_on = scattered and (probe.later_reach or 0) >= (probe.reach or 0) / 2
    streams = moves_on and _is_uncached(cache) and not is_slower(fewer)
    if cache and streams and not had_room(memory):
        summary = f"{name} seems to wait for the bandwidth that one core gets from memory."
        also = f"So it has little use for the cache, as a stream has. {_reaches(probe)}"
        return Reading("bandwidth", summary, cache, also)
    telling = worst or (memory if scattered and had_room(memory) else None)
    if telling and (scattered or memory) and not streams:
        summary = (
            f"{name} seems to wait for memory's latency, on scattered loads that miss the caches."
        )
        also = f"{'It drew little bandwidth itself.' * bool(memory)} {_reaches(probe) * scattered}"
        return Reading("latency", summary, telling, also.strip())
    if scattered and (unsure := next((o for o in probe.experiments if o.kind == "memory"), None)):
        summary = f"{name} seems to wait for loads that miss the caches."
        also = f"{_reaches(probe)} No neighbour could tell scattered loads from a stream."
        return Reading("misses", summary, unsure, also)
    # Several threads can fill the memory together, unless they scale.
    scales = fewer is None or in_proportion(fewer)
    spared = memory if had_room(memory) else cache if scales and _is_uncached(cache) else None
    if spared and probe.reach is not None and not hurt:
        also = "" if cache else "Whether it needs the last-level cache could not be tried."
        return Reading("computing", f"{name} computes, and does not wait for memory.", spared, also)
    return None


def _is_uncached(one: Experiment | None) -> bool:
    return bool(one and one.effect and one.effect.value >= _UNCACHED and one.effect.low > _EVICTED)


def _value(one: Experiment) -> float:
    return one.effect.value if one.effect else 1.0


def _reaches(probe: Probe) -> str:
    return f"It reaches new pages at {quantity(probe.reach, 'B/s')} on each CPU."
