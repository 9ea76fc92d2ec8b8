"""Each experiment's effect with its interval, and the gains that pauses predict."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from narrows.analyzers.diagnosis import Diagnosis, Program
from narrows.analyzers.studies.statistics import CONFIDENCE, estimate, ratio
from narrows.model.experiments import Effect

# A tier that passes on less of its speedup than this has met the next limit.
_PASSED_ON = 0.9
_SPILL = 0.2  # of a CPU: work that needs no more than this of a further one can do without it


class Speedup(NamedTuple):
    """What the work would gain if one program took less time for each call."""

    program: str
    times: float
    gain: Effect

    @property
    def meets_a_limit(self) -> bool:
        return self.gain.value < _PASSED_ON * self.times


def effect_of(
    rates: Sequence[float], controls: Sequence[float], among: int, steady: Sequence[float | None]
) -> Effect | None:
    """The intervals of all `among` experiments hold together, or one would err by chance.

    `steady` are undisturbed runs, which tell how much runs vary. The baseline can be one of them,
    but is no control, since it did not run in random order.
    """
    if (usual := estimate(steady)) is None:
        return None
    noise = usual.error * math.sqrt(usual.runs)
    sides = [estimate(values, noise) for values in (controls, rates)]
    before, after = (one and replace(one, freedom=min(one.freedom, usual.freedom)) for one in sides)
    found = ratio(before, after, 1 - (1 - CONFIDENCE) / among)
    return Effect(found.value, found.low, found.high) if found else None


def speedups(diagnosis: Diagnosis) -> list[Speedup]:
    return [one for one in _by_pauses(diagnosis) if _has_cpus(diagnosis, one)]


def crowded_speedups(diagnosis: Diagnosis) -> list[Speedup]:
    """Those whose gain is not to be believed."""
    return [one for one in _by_pauses(diagnosis) if not _has_cpus(diagnosis, one)]


def share_cpus(diagnosis: Diagnosis, scaled: Callable[[Program], float] = lambda _: 1.0) -> bool:
    """Whether the path's programs, with their CPU time so scaled, lack CPUs of their own."""
    path = [one for one in diagnosis.programs if one.role != "other"]
    known = diagnosis.run.inventory
    threads = (known.threads[key] for one in path for key in one.threads if key in known.threads)
    cpus = {cpu for thread in threads for cpu in thread.affinity or known.cpus} or known.cpus
    return sum(whole_cpus(one.cpu * scaled(one)) for one in path) > len(cpus)


def whole_cpus(used: float) -> int:
    return math.ceil(used - _SPILL)


def _by_pauses(diagnosis: Diagnosis) -> Iterator[Speedup]:
    probe = diagnosis.run.probe
    for one in probe.experiments if probe else ():
        if one.spares and one.effect and one.dose:
            times = 1 / (1 - one.dose)
            if one.effect.low * times <= 1 and _has_few_calls_under_way(diagnosis, one.spares):
                continue  # it may have stopped with the tier that it calls
            gains = (min(end, 1) * times for end in vars(one.effect).values())
            yield Speedup(one.spares, times, Effect(*gains))


def _has_cpus(diagnosis: Diagnosis, faster: Speedup) -> bool:
    """Pauses change which programs compete for a CPU, and a faster program would not."""

    def scaled(program: Program) -> float:
        return faster.gain.value / (faster.times if program.name == faster.program else 1)

    return not (share_cpus(diagnosis) or share_cpus(diagnosis, scaled))


def _has_few_calls_under_way(diagnosis: Diagnosis, name: str) -> bool:
    own = {one.id for one in diagnosis.programs if one.name == name}
    return any(hop.cap and hop.caller in own for hop in diagnosis.hops)
