"""What a format's parser gives back. Readings are merged into a Run."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from narrows.model.errors import InputError
from narrows.model.inventory import Inventory
from narrows.model.metrics import METRICS
from narrows.model.profile import Profile
from narrows.model.run import NotMeasured
from narrows.model.table import Basis
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.text.cells import Figures, Mask
from narrows.parsers.text.clock import DAY

# wall:        Unix time; a stamp with no zone is read as UTC.
# time-of-day: seconds from the first sample's midnight, growing past 86400.
# relative:    seconds from a start that only the tool knows, as boot or its own launch.
# uptime:      as relative, but the same start in every output of this format.
Clock = Literal["wall", "time-of-day", "relative", "uptime"]
IMPOSSIBLE = "{} has impossible figures, which were left out."


def clock_of(stamps: Figures) -> Clock:
    """By the last of some printed times, which are NaN where there was none."""
    last = stamps[-1] if len(stamps) else np.nan
    return "wall" if last > 2 * DAY else "time-of-day" if last == last else "relative"


@dataclass(eq=False)
class Samples:
    """One metric: a row for each interval or moment, and a column for each instance.

    NaN is a gap, or a time that the tool does not print. Rows without times keep their order.
    """

    metric: str
    instances: list[str]
    values: NDArray[np.floating]
    ends: Figures
    seconds: Figures
    basis: Basis = "timed"
    coverage: float = 1.0
    wrap_bits: int | None = None  # of running totals

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise LookupError(f"{self.metric} is not in the table of metrics")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Samples) and self._content() == other._content()

    def _content(self) -> list[object]:
        return [
            one.tobytes() if isinstance(one, np.ndarray) else one for one in vars(self).values()
        ]

    def part(self, rows: slice | Mask, basis: Basis = "timed") -> "Samples":
        values, ends, seconds = self.values[rows], self.ends[rows], self.seconds[rows]
        return replace(self, values=values, ends=ends, seconds=seconds, basis=basis)

    def keep(self, wanted: ArrayLike) -> None:
        """Drop the other instances."""
        if not (wanted := np.asarray(wanted, bool)).all():
            self.instances = list(compress(self.instances, wanted))
            self.values = self.values[:, wanted]


@dataclass
class Reading:
    clock: Clock = "relative"
    inventory: Inventory = field(default_factory=Inventory)
    snapshots: list[Samples] = field(default_factory=list)  # running totals: two give a rate
    samples: list[Samples] = field(default_factory=list)  # rates or levels
    loads: list[Load] = field(default_factory=list)
    profile: Profile | None = None
    warnings: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # the first few rows that were rejected
    unread_count: int = 0
    not_measured: list[NotMeasured] = field(default_factory=list)

    def totals(
        self,
        metric: str,
        values: Mapping[str, float],
        at: float | None = None,
        wrap_bits: int | None = None,
    ) -> None:
        """Add counters that run from boot. Without `at`, the document's own time applies."""
        if values:
            self.snapshots.append(Samples(metric, *_one_row(values, at, None), wrap_bits=wrap_bits))

    def sample(
        self,
        metric: str,
        values: Mapping[str, float],
        end: float | None = None,
        seconds: float | None = None,
        basis: Basis = "timed",
        coverage: float = 1.0,
    ) -> None:
        """Add one interval. Counts are per second, unless `basis` says that they are totals.

        Leave out `end` and `seconds` where the tool prints neither: samples then keep their order.
        """
        if values:
            self.samples.append(Samples(metric, *_one_row(values, end, seconds), basis, coverage))

    def add(self, samples: Samples) -> None:
        """Add many intervals, without the instances and the times that have no value."""
        if not (known := ~np.isnan(samples.values)).all() or not known.size:
            samples.keep(known.any(axis=0))
            if not (rows := known.any(axis=1) | np.isnan(samples.ends)).all():
                samples.values, samples.ends = samples.values[rows], samples.ends[rows]
                samples.seconds = samples.seconds[rows]
        if samples.instances:
            self.samples.append(samples)


def _one_row(
    values: Mapping[str, float], end: float | None, seconds: float | None
) -> tuple[list[str], Figures, Figures, Figures]:
    row = np.array([end, seconds, *values.values()], float)
    return list(map(str, values)), row[None, 2:], row[:1], row[1:2]


@dataclass(frozen=True)
class Format:
    name: str
    family: str  # its heading in the docs: Linux, Counters, Solaris, AIX or Load tools
    command: str  # what produces it
    recognises: Callable[[Document], bool]  # by content, quickly, and without raising
    parse: Callable[[Document], Reading]  # raises InputError for what it cannot use
    unfolds: bool = False  # `parse` reads Document.aside by itself
    passed_over: str = ""  # a pattern for the start of rows that `parse` may leave out on purpose


def system_format(
    system: Literal["Linux", "Solaris", "AIX"],
    name: str,
    command: str,
    recognises: Callable[[Document], bool],
    parse: Callable[[Document], Reading],
    unfolds: bool = False,
    passed_over: str = "",
) -> Format:
    """For a tool that shows which system it ran on."""

    def parse_and_mark(document: Document) -> Reading:
        reading = parse(document)
        figures = reading.snapshots or reading.samples or reading.profile
        if not (figures or reading.warnings or reading.inventory != Inventory()):
            cause = f"it looks like {name} output, but has nothing to use"
            raise InputError(document.name, cause, f"Send the whole output of `{command}`.")
        reading.inventory.os = cast('Literal["linux", "solaris", "aix"]', system.lower())
        return reading

    return Format(name, system, command, recognises, parse_and_mark, unfolds, passed_over)


def showing(
    pattern: str | re.Pattern[str], *words: str, within: int | None = None
) -> Callable[[Document], bool]:
    """Recognises a text that holds the pattern in its first characters.

    One of any `words` must be there too. Looking for them first is many times quicker.
    """
    sign = re.compile(pattern)

    def recognises(document: Document) -> bool:
        head = document.text[:within]
        return any(word in head for word in words or [""]) and bool(sign.search(head))

    return recognises
