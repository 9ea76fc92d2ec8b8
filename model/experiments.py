"""What `narrows probe` did to a load, and what the work did."""

from dataclasses import dataclass, field
from typing import Literal

ExperimentKind = Literal["pause", "cpus", "memory", "cache", "disk"]


@dataclass
class Effect:
    """The work with an experiment, over the work without it."""

    value: float
    low: float
    high: float


@dataclass
class Experiment:
    kind: ExperimentKind
    program: str | None = None  # the name of the one that is paused or confined
    # The share that is taken away. For a neighbour, what a loop that needs nothing else loses.
    dose: float | None = None
    spares: str | None = None  # for a pause of every tier but this one
    effect: Effect | None = None
    repeats: int = 0  # runs, or slices of runs
    neighbour_kept: float | None = None  # its rate beside the work, over its rate alone
    skipped: str | None = None  # why it was not made

    @property
    def pauses(self) -> bool:
        """One that fills the cache in a program's pauses is held against the pauses alone."""
        return self.kind == "pause" or (self.kind == "cache" and self.program is not None)


@dataclass
class Probe:
    experiments: list[Experiment] = field(default_factory=list)
    sliced: bool = False  # the experiments took turns within each run
    # The distinct bytes, in whole pages, that the busiest program reaches in a second of CPU time.
    reach: float | None = None
    later_reach: float | None = None  # some milliseconds on, in pages that it has not yet reached
    page_miss_rate: float | None = None  # its reach if it waited for memory once for each page
