"""Gather a counter tool's figures by interval, check them, and hand them over as a Reading."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from narrows.model.counter_roles import worth
from narrows.model.inventory import Cpu, SocketLink
from narrows.model.metrics import ALL
from narrows.model.run import NotMeasured
from narrows.parsers.files import limits
from narrows.parsers.formats.counters.consistency import Frames
from narrows.parsers.formats.counters.link_kinds import link_of
from narrows.parsers.formats.counters.platforms import channels_offered
from narrows.parsers.formats.counters.soundness import sound
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Heading, Instances, read_grids
from narrows.parsers.formats.matching import Matched, matched_grid
from narrows.parsers.formats.reading import Format, Reading, Samples
from narrows.parsers.text.cells import Cells, Figures, Mask, Places

# Something always moves here, so nothing but zeros means that the counters do not work.
_EXPECTED = {
    "core.cycles": "the cores",
    "memory.read_bytes": "memory traffic",
    "memory.total_bytes": "memory traffic",
    "link.data_bytes": "the socket links",
}


# How the figures that fall on one instance in one interval are joined. A total is a sum that is
# counted over the interval, and not per second. An unknown part makes a whole sum unknown.
Joining = Literal["sum", "total", "mean", "least", "most"]
_EXTREMES: dict[str, np.ufunc] = {"least": np.fmin, "most": np.fmax}
_FIRST = np.zeros(1, int)  # stands for every row


class At(NamedTuple):
    """The interval and the instance of each of some rows. An empty name leaves its rows out."""

    intervals: Places
    of: Instances = Instances([ALL], _FIRST)

    def named(self, name: str) -> "At":
        return At(self.intervals, Instances([name], _FIRST))

    def renamed(self, rename: Callable[[str], str]) -> "At":
        names = [name and rename(name) for name in self.of.names]
        return At(self.intervals, Instances(names, self.of.of_row))

    def only(self, test: Callable[[str], object]) -> "At":
        return self.renamed(lambda name: name if test(name) else "")

    def rows(self, wanted: Mask | Places) -> "At":
        return At(
            self.intervals[wanted], self.of.at(wanted) if len(self.of.of_row) > 1 else self.of
        )


class _Part(NamedTuple):
    at: At
    values: Figures
    joining: Joining


class Sheet:
    def __init__(self, document: Document) -> None:
        self.document, self.reading = document, Reading()
        self.inventory = self.reading.inventory
        self.ends = self.seconds = np.zeros(0)  # by interval; NaN where the tool does not say
        self.link_type: str | None = None
        self.coverage: dict[str, float] = {}
        self._gaps: list[NotMeasured] = []
        self._parts: dict[str, list[_Part]] = {}

    def grids(self, cells: Cells, heading: Heading) -> list[Grid]:
        return read_grids(self.document, self.reading, cells, heading, lead=lambda _: 0)

    def matched(
        self,
        cells: Cells,
        pattern: re.Pattern[str],
        find: Callable[[str], Iterable[re.Match[str] | None]] | None = None,
    ) -> Matched:
        return matched_grid(self.document, self.reading, cells, pattern, find)

    def begin(self, starts: Mask, ends: ArrayLike | None, seconds: ArrayLike | None) -> Places:
        """Add an interval at each start, and give each row's. The times are by row, or for all."""
        first, starts = len(self.ends), starts | (np.arange(len(starts)) == 0)
        ends, lengths = (np.full(len(starts), one, float)[starts] for one in (ends, seconds))
        self.ends, self.seconds = (
            np.append(self.ends, ends),
            np.append(self.seconds, positive(lengths)),
        )
        return np.asarray(starts.cumsum(dtype=np.int32) + (first - 1))

    def begin_at_times(self, times: Figures) -> Places:
        """For seconds from the tool's start, which begin again where it was started again."""
        starts = np.diff(times, prepend=np.nan) != 0
        steps = np.diff(times, prepend=0.0)
        steps = np.where(steps < 0, times, steps)
        return self.begin(starts, steps.cumsum(), steps)

    def warn(self, message: str) -> None:
        if (full := f"{self.document.name}: {message}") not in self.reading.warnings:
            self.reading.warnings.append(full)

    def place(self, cpu: int, socket: int) -> None:
        self.inventory.cpus.setdefault(cpu, Cpu()).socket = socket

    def add(self, metric: str, at: At, values: ArrayLike | None, joining: Joining = "sum") -> None:
        figures = np.asarray(values, float)
        if any(at.of.names) and not np.isnan(figures).all():
            self._parts.setdefault(metric, []).append(_Part(at, figures, joining))

    def total(self, metric: str, at: At, values: ArrayLike | None) -> None:
        self.add(metric, at, values, "total")

    def count(
        self, role: str, at: At, values: ArrayLike | None, counted: set[str], share: float = 1.0
    ) -> None:
        """Add an event's counts. `counted` holds the roles of all the events."""
        figures = np.asarray(values, float)
        for metric, factor in worth(role, counted).items():
            self._parts.setdefault(metric, []).append(_Part(at, figures * factor, "total"))
            if metric == "link.data_bytes" and (figures > 0).any():
                self.inventory.links.setdefault(at.of.names[0], link_of(counted))
            self.coverage[metric] = min(self.coverage.get(metric, 1.0), share)

    def is_counted(self, metric: str) -> bool:
        return any(part.joining == "total" for part in self._parts.get(metric, ()))

    def busy(self, at: At, shares: Figures) -> None:
        """Time that a CPU was not halted, which these tools do not split by mode."""
        self.add("cpu.scheduled", at, np.minimum(shares, 1.0), "mean")
        self.add("cpu.idle", at, np.maximum(1 - shares, 0.0), "mean")

    def frames(self) -> tuple[Frames, set[str]]:
        """Each metric by interval, and those that stay totals. Fills in the inventory too."""
        self.document.drop_cells()
        unknown, parts = np.isnan(self.seconds), self._parts
        every = (part for own in parts.values() for part in own if unknown.any())
        timed = not any(unknown[part.at.intervals].any() for part in every)
        untimed = set() if timed else set(filter(self.is_counted, parts))
        given = {metric: self._frame(parts.pop(metric), timed) for metric in list(parts)}
        silent = [name for name in _EXPECTED if name in given and not given[name].to_numpy().any()]
        frames = sound(given, self.inventory, self.warn, self._gaps.append, untimed)
        for what in (_EXPECTED[metric] for metric in silent if metric not in frames):
            self.warn(f"the counters of {what} read zero throughout, so they were not measured.")
        for link in self.inventory.links.values():
            link.type = link.type or self.link_type
        offered = channels_offered(self.inventory.cpu_model)
        self.inventory.memory_channels = self.inventory.memory_channels or offered
        return frames, untimed

    def link(self, key: str) -> SocketLink:
        return self.inventory.links.setdefault(key, SocketLink())

    def finished(self) -> Reading:
        frames, untimed = self.frames()
        if untimed & frames.keys() - {"event.count"}:
            self.warn(
                "it does not say how long it counted, so its counts give shares but no rates. "
                "Give the length of the whole file with --elapsed."
            )
        for gap in self._gaps:
            self.warn(f"{gap.what} was not measured: {gap.why}.")
        for metric, frame in frames.items():
            values = frame.to_numpy()
            rows = ~gaps.all(axis=1) if (gaps := np.isnan(values)).any() else slice(None)
            ends = self.ends[rows]
            found = Samples(metric, list(frame.columns), values[rows], ends, self.seconds[rows])
            found.coverage = coverage_of(metric, self.coverage)
            found.basis = "untimed" if metric in untimed else "timed"
            if metric in untimed or np.isnan(ends).any():
                found.ends = np.broadcast_to(np.nan, ends.shape)
            self.reading.add(found)
        return self.reading

    def _frame(self, parts: list[_Part], timed: bool) -> pd.DataFrame:
        names = list(dict.fromkeys(name for part in parts for name in part.at.of.names if name))
        columns, width = {name: n for n, name in enumerate(names)}, len(names)
        if (size := width * len(self.ends)) > limits.CELLS:
            raise limits.too_many(self.document.name, "values of one metric", limits.CELLS)
        joining = parts[0].joining
        joined = np.full(size, np.nan if joining in _EXTREMES else 0.0)
        terms = np.zeros(size, np.int32)
        while parts:
            (intervals, of), values, own = parts.pop()
            places = np.array([columns.get(name, -1) for name in of.names], np.int32)[of.of_row]
            wanted = places >= 0 if own != "mean" else (places >= 0) & ~np.isnan(values)
            values = values / self.seconds[intervals] if own == "total" and timed else values
            places = intervals * width + places
            if not wanted.all():
                places, values, wanted = np.broadcast_arrays(places, values, wanted)
                places, values = places[wanted], values[wanted]
            _EXTREMES.get(joining, np.add).at(joined, places, values)
            np.add.at(terms, places, np.int32(1))
        joined[terms == 0] = np.nan
        if joining == "mean":
            joined /= terms
        table = joined.reshape(len(self.ends), width)
        return pd.DataFrame(table, columns=pd.Index(names, dtype=object), copy=False)


def sheet_format(
    name: str,
    command: str,
    recognises: Callable[[Document], bool],
    sheet_of: Callable[[Document], Sheet],
    passed_over: str = "",
) -> Format:
    return Format(
        name,
        "Counters",
        command,
        recognises,
        lambda one: sheet_of(one).finished(),
        True,
        passed_over,
    )


def positive(values: ArrayLike) -> Figures:
    """NaN in place of the others."""
    figures = np.asarray(values, float)
    return np.where(figures > 0, figures, np.nan)


def coverage_of(metric: str, coverage: Mapping[str, float]) -> float:
    """A utilization is only as well covered as the traffic that it comes from."""
    origins = {"link.utilization": "link.total_bytes", "memory.utilization": "memory.read_bytes"}
    origins |= {"core.topdown": "slots.retiring", "memory.latency": "queue.reads"}
    return coverage.get(origins.get(metric, metric), 1.0)
