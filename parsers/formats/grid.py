"""The table reader: rows under their headings, grouped into samples, and added as metrics.

for grid in read_grids(document, reading, cells, heading):
    grid.pace(keys=("Device",))
    grid.add_columns({"r/s": ("disk.reads", 1)}, grid.instances("Device"))
"""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.model.metrics import ALL, METRICS
from narrows.parsers.files import limits
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import IMPOSSIBLE, Reading, Samples, clock_of
from narrows.parsers.text import stamps
from narrows.parsers.text.cells import (
    Cells,
    Figures,
    Mask,
    Places,
    changes,
    flagged,
    latest,
    numbered,
    turns,
)
from narrows.parsers.text.stamps import moment

Columns = Mapping[str, tuple[str, float]]  # each column's metric and scale
# Gives a heading's columns, () for that of another table, and None for any other line.
Heading = Callable[[list[str]], Sequence[str] | None]

ANY_MORE = "..."  # as a heading's last column: its rows may be of any length

# Even a report that covers the time since boot tells something with these.
_AS_THEY_STAND = ("ram.available", "ram.swap_used", "cpu.blocked", "partition.cpus")
# A larger table that is mostly of unlisted instances is held in half the memory.
_MOST_WIDE_CELLS = 2**18
# In intervals and in seconds. A tool on an overloaded host falls behind by less.
_PAUSE, _LEAST_PAUSE = 10, 30.0
_BY_ROW = {"lines", "skips", "headings", "stamps", "sample_of", "example_of"}


class Instances(NamedTuple):
    names: list[str]
    of_row: Places

    def renamed(self, rename: Callable[[str], str]) -> "Instances":
        found: dict[str, int] = {}
        numbers = [found.setdefault(rename(name), len(found)) for name in self.names]
        if len(found) == len(self.names):
            return Instances(list(found), self.of_row)
        return Instances(list(found), np.array(numbers, np.int32)[self.of_row])

    def where(self, test: Callable[[str], object]) -> Mask:
        return np.array([bool(test(name)) for name in self.names], bool)[self.of_row]

    def last_rows(self) -> Places:
        found = np.zeros(len(self.names), int)
        found[self.of_row] = np.arange(len(self.of_row))
        return found

    def groups(self) -> Iterator[tuple[str, Places]]:
        """Each name that has rows, and those rows."""
        order = np.argsort(self.of_row.astype(np.min_scalar_type(len(self.names))), kind="stable")
        parts = np.split(order, np.bincount(self.of_row, minlength=len(self.names)).cumsum())
        return (pair for pair in zip(self.names, parts, strict=False) if len(pair[1]))

    def beside(self, other: "Instances", join: Callable[[str, str], str]) -> "Instances":
        of_row, firsts = numbered(self.of_row.astype(np.int64) * len(other.names) + other.of_row)
        pairs = zip(self.of_row[firsts], other.of_row[firsts], strict=True)
        return Instances([join(self.names[a], other.names[b]) for a, b in pairs], of_row)

    def at(self, rows: Places | Mask) -> "Instances":
        return Instances(self.names, self.of_row[rows])

    def named(self, name: str) -> Mask:
        return self.where(name.__eq__)


@dataclass
class Grid:
    """The rows that have one heading. `pace` or `set_samples` comes before any `add`."""

    document: Document
    reading: Reading
    cells: Cells
    columns: tuple[str, ...]
    lines: Places
    skips: Places  # how many cells of each row stand before the first column
    headings: Places  # the line of each row's heading
    stamps: Figures  # each row's own time, or else that of the line above its table
    torn: Places = field(default_factory=lambda: np.zeros(0, int))  # lines that did not fit
    every_heading: Places = field(default_factory=lambda: np.zeros(0, int))  # even without rows
    sample_of: Places = field(init=False)
    ends: Figures = field(init=False)
    seconds: Figures = field(init=False)
    since_boot: Mask = field(init=False)

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, wanted: Mask) -> Self:
        return self if wanted.all() else self.at(flagged(wanted))

    def at(self, rows: Places) -> Self:
        found = copy.copy(self)
        for name in vars(self).keys() & _BY_ROW:
            own = getattr(self, name)
            setattr(
                found, name, own[rows] if any(own.strides) else np.broadcast_to(own[:1], len(rows))
            )
        return found

    def whole_samples(self, wanted: Mask) -> Self:
        """As `where`, but by sample. The others leave no gap, so metrics can share their times."""
        found = self.at(flagged(wanted[self.sample_of]))
        found.sample_of = (wanted.cumsum(dtype=np.int32) - 1)[found.sample_of]
        found.ends, found.seconds = self.ends[wanted], self.seconds[wanted]
        found.since_boot = self.since_boot[wanted]
        return found

    def codes(self, column: str) -> Places:
        """Equal for equal cells, but for long figures, and 0 where a row has none."""
        if column not in self.columns:
            return np.zeros(len(self), np.int32)
        return self.cells.at(self.lines, self.skips + self.columns.index(column))

    def figures(
        self, column: str, scale: float = 1.0, suffixed: float = 1.0, base: float = 1024
    ) -> Figures:
        """NaN where there is none, or it is negative. One with a suffix is scaled by `suffixed`."""
        if column not in self.columns:
            return np.full(len(self), np.nan)
        found = self.cells.figures(self.codes(column), scale, suffixed, base)
        if (negative := found < 0).any():
            if (found < -scale).any():  # -1 stands for no figure
                self.reading.warnings.append(IMPOSSIBLE.format(self.document.name))
            found[negative] = np.nan
        return found

    def signed(self, column: str) -> Figures:
        """Negative figures too, and with suffixes that are powers of 1000."""
        if column not in self.columns:
            return np.broadcast_to(np.nan, len(self))
        return self.cells.figures(self.codes(column), base=1000)

    def total(self, *columns: str) -> Figures:
        """The sum of those of the columns that hold a figure."""
        parts = np.array([self.figures(column) for column in columns])
        return np.where(np.isnan(parts).all(axis=0), np.nan, np.nansum(parts, axis=0))

    def keys(self, *columns: str) -> tuple[Places, Places]:
        """A number for each different set of cells, and the first row that has it."""
        found, firsts = self.cells.numbered(self.codes(columns[0]))
        for column in columns[1:]:
            more = self.cells.numbered(self.codes(column))[0]
            found, firsts = numbered((found.astype(np.int64) << 32) + more)
        return found, firsts

    def instances(self, *columns: str) -> Instances:
        """Several columns are joined with a slash."""
        of_row, firsts = self.keys(*columns)
        cells = (self.words(column, firsts) for column in columns)
        return Instances(list(map("/".join, zip(*cells, strict=True))), of_row)

    def words(self, column: str, rows: Places) -> list[str]:
        return self.cells.words(self.at(rows).codes(column))

    def rest(self, column: str, rows: Places) -> list[str]:
        """The words from a column to the end of the line, for some rows."""
        lines = self.lines[rows]
        first = np.minimum(self.skips[rows] + self.columns.index(column), self.cells.counts[lines])
        found: list[str] = self.cells.text(lines, first).to_pylist()
        return found

    def times(self, column: str, read: Callable[[str], float | None] = moment) -> Figures:
        new = changes(codes := self.codes(column))
        seconds = stamps.seconds_of(self.cells.spellings.take(codes[new]), read)
        return np.asarray(seconds[new.cumsum() - 1])

    def starts(self, keys: Sequence[str] = (), also: Mask | bool = False) -> Mask:
        """A sample begins at a new time, and where a key comes round again. No key: at each row."""
        if not (keys := [key for key in keys if key in self.columns]):
            return np.ones(len(self), bool)
        return turns(self.keys(*keys)[0], changes(self.stamps) | also)

    def set_samples(
        self,
        sample_of: Places,
        ends: Figures,
        seconds: Figures | float | None = None,
        since_boot: Mask | bool = False,
    ) -> None:
        """`sample_of` is by row, and the others are by sample. A sample may have no rows.

        One far longer than those beside it follows a pause: rows were cut, or the tool began again.
        """
        self.sample_of, self.ends = sample_of.astype(np.int32, copy=False), ends
        self.seconds = np.full(len(ends), seconds, float)
        self.since_boot = np.full(len(ends), since_boot)
        if (self.seconds[1:] > _LEAST_PAUSE).any():
            usual = np.fmax(self.seconds[:-1], np.append(self.seconds[2:], np.nan))
            paused = flagged(self.seconds[1:] > np.maximum(_PAUSE * usual, _LEAST_PAUSE))
            self.seconds[paused + 1] = usual[paused]

    def pace(
        self,
        keys: Sequence[str] = (),
        interval: float | None = None,
        from_boot: bool = False,
        also: Mask | bool = False,
    ) -> None:
        """Printed times win over `interval`, which stretches under load.

        With `from_boot`, the first sample is the mean since boot, as is one after a pause.
        """
        starts = self.starts(keys, also)
        ends = stamps.past_midnight(self.stamps[starts])
        steps = np.diff(ends)
        if len(ends) and ends[0] == ends[0] and (steps > 0).all():
            self.reading.clock = clock_of(ends[:1])
            opening = interval or (steps[0] if len(steps) else np.nan)
            self.set_samples(starts.cumsum() - 1, ends, np.append(opening, steps))
            self.since_boot = np.append(True, self.seconds[1:] < steps) & from_boot
        else:
            self.set_samples(starts.cumsum() - 1, ends * np.nan, interval)
            self.since_boot[:1] = from_boot

    def by_date(self, also: Mask | bool = False) -> None:
        """For a listing in a loop: a sample begins at each line that holds only a time."""
        times = latest(*stamps.stamp_lines(self.cells), self.lines)
        starts = changes(times) | also
        self.set_samples(starts.cumsum() - 1, stamps.past_midnight(times[starts]))
        if len(self):
            self.reading.clock = clock_of(self.ends)

    def sums(self, values: Figures) -> Figures:
        """For each row, the sum over the rows of its sample."""
        return np.asarray(np.bincount(self.sample_of, values)[self.sample_of], float)

    def uncut(self) -> Mask:
        """By row: false for a last sample that has fewer rows than the one before."""
        sizes = np.bincount(self.sample_of)
        return np.asarray(self.sample_of < len(sizes) - (len(sizes) > 1 and sizes[-1] < sizes[-2]))

    def samples(
        self,
        metric: str,
        of: Instances | str,
        values: Figures,
        unlisted: float = np.nan,
        summed: bool = False,
    ) -> Samples:
        """`unlisted` stands for an instance without a row, except where one may have been lost."""
        count = len(self.ends)
        if isinstance(of, str) and count == len(self):
            return Samples(metric, [of], values[:, None], self.ends, self.seconds)
        names, of_row = ([of], np.zeros(len(self), int)) if isinstance(of, str) else of
        known, size = ~np.isnan(values), count * len(names)
        if not np.isnan(unlisted) and size - len(self) > limits.IDLE_ROWS:
            what = "rows of idle or departed devices"
            raise limits.too_many(self.document.name, what, limits.IDLE_ROWS)
        if size > limits.CELLS:
            raise limits.too_many(self.document.name, "values of one metric", limits.CELLS)
        sparse = size > max(_MOST_WIDE_CELLS, 2 * len(self))
        table = np.full((count, len(names)), unlisted, np.float32 if sparse else float)
        places = self.sample_of * len(names) + of_row  # no larger than limits.CELLS
        if not np.isnan(unlisted):
            above = np.maximum(self.lines.searchsorted(self.torn) - 1, 0)
            table[-1] = table[self.sample_of[above]] = np.nan
            table[:, np.bincount(of_row, known, len(names)) == 0] = np.nan
            table.ravel()[places[~known]] = np.nan
        if not known.all():
            places, values = places[known], values[known]
        table.ravel()[places] = np.bincount(places, values)[places] if summed else values
        return Samples(metric, list(names), table, self.ends, self.seconds)

    def add(
        self,
        metric: str,
        of: Instances | str,
        values: Figures,
        unlisted: float = np.nan,
        summed: bool = False,
    ) -> None:
        if np.isnan(values).all():
            return
        found = self.samples(metric, of, values, unlisted, summed)
        if not self.since_boot.any():
            self.reading.add(found)
            return
        # A mean rate since boot is not the total that this basis promises. Shares do hold.
        timeless = METRICS[metric].unit == "share" or metric in _AS_THEY_STAND
        if timeless:
            self.reading.add(found.part(self.since_boot, "since-boot"))
        only_first = not self.since_boot[1:].any()
        self.reading.add(found.part(slice(1, None) if only_first else ~self.since_boot))

    def add_columns(
        self, columns: Columns, of: Instances | str = ALL, unlisted: float = np.nan
    ) -> None:
        for column in self.columns:
            if column in columns:
                metric, scale = columns[column]
                self.add(metric, of, self.figures(column, scale), unlisted)

    def reject(self, rows: Mask) -> None:
        left_out(self.reading, self.cells, self.lines[rows])


def left_out(reading: Reading, cells: Cells, lines: Places) -> None:
    """Report lines with figures that could not be used."""
    if len(lines):
        reading.unread += cells.text(lines[:3]).to_pylist()
        reading.unread_count += len(lines)


def labelled_grid(
    document: Document,
    reading: Reading,
    cells: Cells,
    columns: Sequence[str],
    lines: Places,
    skip: int = 0,
) -> Grid:
    """For rows that say themselves which table they belong to."""
    skips, headings, times = (
        np.broadcast_to(one, len(lines)) for one in (np.int32(skip), 0, np.nan)
    )
    return Grid(document, reading, cells, tuple(columns), lines, skips, headings, times)


def _compact(values: NDArray[Any]) -> NDArray[Any]:
    """One value that stands for all rows takes no memory."""
    return values if changes(values)[1:].any() else np.broadcast_to(values[0], len(values))


def read_grids(
    document: Document,
    reading: Reading,
    cells: Cells,
    heading: Heading,
    lead: Callable[[list[str]], int] = stamps.leading_cells,
    read_time: Callable[[str], float | None] = moment,
) -> list[Grid]:
    """A grid for each different heading that has rows. Any line may start or end with a time.

    Rows that do not fit their heading are reported. `lead` counts the cells before the first
    column, and is negative for a line that is no part of any table.
    """
    leads, figures = np.array(list(map(lead, cells.examples)), np.int32), cells.figure_counts
    tables, table_of = cells.sorted_by(
        lambda words: (
            None
            if (skip := lead(words)) < 0
            or not (rest := words[skip:])
            or (columns := heading(rest)) is None
            else tuple(columns)
        )
    )
    headings = flagged(table_of >= 0)
    stamp_lines, times = stamps.stamp_lines(cells, read_time)
    candidates = (table_of < 0) & ((figures > 0) & (leads >= 0))[cells.shapes]
    candidates[stamp_lines] = False
    lines = flagged(candidates)
    above = headings.searchsorted(lines).astype(np.int32) - 1
    under = np.append(table_of[headings], np.int32(-1))[above]
    # Whether a row fits its heading is decided by shape.
    counts, first = cells.counts[cells.firsts], cells.figures(cells.at(cells.firsts, 0))
    trailing = np.array(list(map(stamps.trailing_cells, cells.examples)), np.int32)
    grids = []
    for number, columns in enumerate(tables):
        if not columns:
            continue
        if ragged := columns[-1] == ANY_MORE:
            columns = columns[:-1]
        extra = (counts - leads - len(columns)) * (not ragged)
        tails = trailing * (extra > 0)
        skips = leads + ((extra == 1) & (leads + tails == 0) & (first >= 1e9) & (first < 2e9))
        fits = ragged | (counts == skips + len(columns) + tails) & (figures >= len(columns) // 4)
        damaged = ~fits & (figures > 1) & (2 * figures >= counts - skips)
        rows = flagged(under == number)
        shapes = cells.shapes[lines[rows]]
        left_out(reading, cells, torn := lines[rows[damaged[shapes]]])
        rows, shapes = rows[fitting := fits[shapes]], shapes[fitting]
        if not len(own := lines[rows]):
            continue
        at = latest(stamp_lines, times, own)
        if (stamped := (skips + tails > 0)[shapes]).any():
            start = np.where(tails > 0, skips + len(columns), 0)[shapes[stamped]]
            count = np.where(tails > 0, tails, skips)[shapes[stamped]]
            at[stamped] = stamps.stamps_in(cells, own[stamped], start, count, read_time)
        heads, every = headings[above[rows]], headings[table_of[headings] == number]
        by_row = _compact(skips[shapes]), _compact(heads), _compact(at)
        grids.append(Grid(document, reading, cells, columns, own, *by_row, torn, every))
    return grids
