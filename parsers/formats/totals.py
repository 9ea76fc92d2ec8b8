"""Counters that a loop prints, for tools whose lines each say what they count."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from narrows.parsers.files import limits
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Instances
from narrows.parsers.formats.reading import Reading, Samples
from narrows.parsers.formats.rounds import timed_rounds
from narrows.parsers.text.cells import Figures, Places, changes, turns
from narrows.parsers.text.stamps import stamp_lines


@dataclass
class Totals:
    """A round begins at a time stamp, and where a counter comes again."""

    document: Document
    reading: Reading
    stamped: tuple[Places, Figures]  # the lines that hold a time, and those times
    _counters: dict[tuple[str, str, str], int] = field(default_factory=dict)
    _added: list[tuple[Places, Places, Figures]] = field(default_factory=list)

    @classmethod
    def beside(cls, grid: Grid) -> Self:
        """For the text that a grid was read from."""
        return cls(grid.document, grid.reading, stamp_lines(grid.cells))

    def add(
        self, metric: str, of: Instances | str, lines: Places, values: Figures, part: str = ""
    ) -> None:
        """NaN is left out. The parts of an instance's metric are added up."""
        names, of_row = ([of], np.zeros(len(lines), np.int8)) if isinstance(of, str) else of
        counters, known = self._counters, ~np.isnan(values)
        numbers = [counters.setdefault((metric, name, part), len(counters)) for name in names]
        if len(counters) > limits.SERIES:
            raise limits.too_many(self.document.name, "series", limits.SERIES)
        keys = np.array(numbers, np.min_scalar_type(len(counters)))[of_row[known]]
        self._added.append((lines[known], keys, values[known]))

    def recorded(self) -> Reading:
        if self._added:
            self.reading.snapshots += self._snapshots()
        return self.reading

    def _snapshots(self) -> Iterator[Samples]:
        lines, keys, values = map(np.concatenate, zip(*self._added, strict=True))
        self._added.clear()
        order = np.argsort(lines, kind="stable").astype(np.int32)
        lines, keys, counters = lines[order], keys[order], list(self._counters)
        starts = turns(keys, changes(self.stamped[0].searchsorted(lines)))
        for places, times in timed_rounds(self.reading, self.stamped, lines, keys, starts):
            rows = values[order[places]]
            columns: dict[str, dict[str, Figures]] = {}
            for key, column in zip(keys[places[0]].tolist(), rows.T, strict=True):
                metric, name, _ = counters[key]
                own = columns.setdefault(metric, {})
                own[name] = own[name] + column if name in own else column
            for metric, own in columns.items():
                totals = np.array(list(own.values())).T
                yield Samples(metric, list(own), totals, times, times * np.nan)
