"""What a program is, how it is set, and what its runtime or server counts of itself."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from narrows.analyzers.diagnosis import Program
from narrows.analyzers.graph.view import View
from narrows.analyzers.phrases import capitalized
from narrows.analyzers.programs import recognised
from narrows.analyzers.programs.costs import CACHE_MISSES
from narrows.analyzers.programs.knowledge import Known, Lanes
from narrows.analyzers.thresholds import USUALLY_ONE
from narrows.model.metrics import METRICS
from narrows.model.software import Software

# Handing a lane over leaves gaps, and system calls run outside it.
_ALL_OF_A_LANE = (0.8, 1.25)


@dataclass(eq=False)
class Insides:
    """Those of a program's processes that run the same thing with the same settings."""

    view: View
    program: Program | None  # None where no process was seen, as in a paste
    software: Software
    processes: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)  # the keys of pastes and logins about it

    @property
    def name(self) -> str:
        titles = (known.title for known in self.known)
        return self.program.name if self.program else next(titles, "the program")

    @property
    def subject(self) -> str:
        """To start a sentence. A process's name keeps its case."""
        return self.name if self.program else capitalized(self.name)

    @property
    def settings(self) -> dict[str, str]:
        return self.software.settings

    @property
    def users(self) -> tuple[str, ...]:
        """As a station lists them."""
        return (self.program.id,) if self.program else ()

    @cached_property
    def known(self) -> list[Known]:
        return recognised(self.program.process_name if self.program else "", self.software.kinds)

    @cached_property
    def process_cpu(self) -> dict[str, float]:
        times = self.view.rates("process.cpu")
        return {key: float(times[key]) for key in self.processes if key in times}

    @property
    def cpu(self) -> float:
        return sum(self.process_cpu.values()) or (self.program.cpu if self.program else 0.0)

    @property
    def page_bytes(self) -> int:
        """Zero for a program that is no database."""
        return max((known.page_bytes for known in self.known), default=0)

    @property
    def cache_bytes(self) -> float | None:
        knobs = (knob for known in self.known for knob in known.knobs.get(CACHE_MISSES, ()))
        sizes = (size for knob in knobs for size in knob.now(self.settings))
        return self.total("db.cache_bytes") or next(sizes, None)

    @property
    def live_heap(self) -> float | None:
        """The least that the heap kept. Between collections it also holds garbage."""
        kept = self.samples("gc.heap_kept")
        return None if kept is None else float(kept.min().max())

    def samples(self, metric: str) -> pd.DataFrame | None:
        if not (own := self.instances(metric)):
            return None
        found = self.view.run.tables[metric].within(self.view.window)[own]
        return None if found.empty else found

    @property
    def runtime_limit(self) -> Lanes | None:
        return next((known.lanes for known in self.known if known.lanes), None)

    @property
    def lanes(self) -> float | None:
        """How many of a process's threads its runtime lets run at once."""
        return self.runtime_limit.most(self.settings) if self.runtime_limit else None

    @cached_property
    def full_processes(self) -> list[str]:
        """Those whose threads, between them, use just what the runtime allows."""
        lanes, limit = self.lanes, self.runtime_limit
        if not (lanes and limit) or lanes >= (self.view.cpu_count or 0):
            return []
        queued = self.parts("runtime.threads").get(limit.waiters)
        if limit.waiters and (queued or 0) < USUALLY_ONE:
            return []
        low, high = (lanes * part for part in _ALL_OF_A_LANE)
        return [key for key, cpu in self.process_cpu.items() if low <= cpu <= high]

    def instances(self, metric: str) -> list[str]:
        """What the program said of itself is preferred to what was read from outside."""
        names = [str(name) for name in self.view.any_basis(metric).index.tolist()]
        said, read = (
            [name for name in names if name.partition("/")[0] in keys]
            for keys in (self.answers, self.processes)
        )
        return said or read

    def parts(self, metric: str) -> dict[str, float]:
        """Largest first, on any basis. Shares are averaged over its processes; the rest add up."""
        names, values = self.instances(metric), self.view.any_basis(metric)
        owners = {name.partition("/")[0] for name in names}
        found: defaultdict[str, float] = defaultdict(float)
        for name in names:
            weight = len(owners) if METRICS[metric].unit == "share" else 1
            found[name.partition("/")[2]] += float(values[name]) / weight
        return dict(sorted(found.items(), key=lambda pair: -pair[1]))

    def total(self, metric: str) -> float | None:
        parts = self.parts(metric)
        return sum(parts.values()) if parts else None

    def rate(self, metric: str) -> float | None:
        """Only where it was timed."""
        return self.total(metric) if self.view.basis(metric) == "timed" else None


def find_insides(view: View, programs: list[Program]) -> list[Insides]:
    """Of each program's, those that have its name come first, and then the busiest."""
    described = view.inventory.software
    found = [one for program in programs for one in _of_program(view, program)]
    for key in sorted(key for key in described if not key.isdecimal()):
        said, kind = described[key], key.partition("-")[0]
        own = (one for one in found if not one.answers and kind in [k.kind for k in one.known])
        if (insides := next(own, None)) is None:
            found.append(insides := Insides(view, None, said))
        read = insides.software
        insides.answers.append(key)
        insides.software = replace(
            said,
            kinds=read.kinds or said.kinds,
            versions=read.versions | said.versions,
            settings=read.settings | said.settings,
        )
    return found


def _of_program(view: View, program: Program) -> list[Insides]:
    groups: list[Insides] = []
    for key in program.processes:
        software = view.inventory.software.get(key, Software())
        if (group := next((one for one in groups if one.software == software), None)) is None:
            groups.append(group := Insides(view, program, software))
        group.processes.append(key)

    def is_a_child(group: Insides) -> bool:
        facts = view.inventory.processes.get(group.processes[0])
        return facts is not None and facts.name != program.process_name

    return sorted(groups, key=lambda one: (is_a_child(one), -sum(one.process_cpu.values())))
