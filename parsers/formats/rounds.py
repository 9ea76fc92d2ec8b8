"""Counters that are printed again and again, as by a loop.

Rounds with the same lines have one layout. A format interprets the lines of the first, and gets
each figure as a column with a row for each round.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from narrows.parsers.files import limits
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import left_out
from narrows.parsers.formats.reading import Reading, Samples, clock_of
from narrows.parsers.text import stamps
from narrows.parsers.text.cells import (
    Cells,
    Figures,
    Mask,
    Places,
    T,
    changes,
    flagged,
    latest,
    numbered_stretches,
    turns,
)

Indexes = Sequence[int] | Places | int
_CELLS_AT_ONCE = 2**15


def alike(shapes: Places, starts: Mask, in_order: bool = False) -> Iterator[Places]:
    """For each layout, its places in `shapes` by round and line.

    With `in_order`, a layout that returns after another is given again.
    """
    firsts = flagged(starts)
    if not len(firsts):
        return
    sizes = np.diff(firsts, append=len(shapes))
    layouts = numbered_stretches(shapes, firsts)[0]
    layouts = changes(layouts).cumsum() if in_order else layouts
    order = np.argsort(layouts, kind="stable")
    for rounds in np.split(order, np.flatnonzero(np.diff(layouts[order])) + 1):
        yield firsts[rounds, None] + np.arange(sizes[rounds[0]], dtype=np.int32)


@dataclass
class Layout:
    document: Document
    reading: Reading
    cells: Cells
    lines: Places  # by round and line
    times: Figures  # by round; NaN without a stamp
    _added: dict[tuple[str, int | None], list[tuple[Sequence[str], Figures]]] = field(
        default_factory=dict
    )
    _taken: list[Indexes] = field(default_factory=list)  # the lines whose cells were asked for

    @cached_property
    def words(self) -> list[list[str]]:
        """The lines of the first round."""
        return self.cells.lines(self.lines[0])

    def codes(self, line: Indexes, place: Indexes) -> Places:
        """By round and cell: several cells of one line, or one cell of several lines."""
        self._taken.append(line)
        return self.cells.at(
            self.lines[:, np.array(line, int, ndmin=1)], np.array(place, int, ndmin=1)
        )

    def figures(self, line: Indexes, place: Indexes) -> Figures:
        step = max(_CELLS_AT_ONCE // max(np.size(line), np.size(place), 1), 1)
        found = np.zeros((len(self.lines), np.broadcast(line, place).size))
        for part in (slice(at, at + step) for at in range(0, len(self.lines), step)):
            found[part] = self.cells.figures(
                replace(self, lines=self.lines[part]).codes(line, place)
            )
        return found

    def fields(
        self, lines: Sequence[int], names: Sequence[str], first: int
    ) -> Callable[[str], Figures]:
        """Gives a figure of each line by its name. The named cells start at `first`."""
        return lambda name: self.figures(lines, first + names.index(name))

    def add(
        self, metric: str, instances: Sequence[str], totals: Figures, wrap_bits: int | None = None
    ) -> None:
        """`totals` are by round and instance."""
        if instances:
            self._added.setdefault((metric, wrap_bits), []).append((instances, totals))

    def add_each(self, metric: str, totals: Mapping[str, Figures]) -> None:
        """Each instance has one column."""
        if totals:
            self.add(metric, list(totals), np.hstack(list(totals.values())))

    def named(self, names: Iterable[str], place: int) -> dict[str, Figures]:
        """One cell of each line, under the name that is given for that line."""
        columns = self.figures(range(self.lines.shape[1]), place).T[:, :, None]
        return dict(zip(names, columns, strict=True))

    def untaken(self) -> Places:
        left = np.ones(self.lines.shape[1], bool)
        for line in self._taken:
            left[np.array(line, int)] = False
        return self.lines[:, left].ravel()

    def record(self) -> None:
        for metric, wrap_bits in list(self._added):
            parts = self._added.pop((metric, wrap_bits))
            names = [name for instances, _ in parts for name in instances]
            if len(names) > limits.SERIES:
                raise limits.too_many(self.document.name, "series", limits.SERIES)
            totals = parts[0][1] if len(parts) == 1 else np.hstack([part for _, part in parts])
            unknown = np.full(len(totals), np.nan)
            found = Samples(metric, names, totals, self.times, unknown, wrap_bits=wrap_bits)
            found.keep(~np.isnan(totals).all(axis=0))
            self.reading.snapshots += [found] if found.instances else []


def read_rounds(
    document: Document, reading: Reading, cells: Cells, key: Callable[[list[str]], Hashable | None]
) -> Iterator[Layout]:
    """`key` names what a line counts, and is None for the lines of anything else.

    A round begins at a time stamp, and where a key comes again.
    """
    keys = cells.sorted_by(key)[1]
    lines = flagged(keys >= 0)
    starts = turns(keys[lines], changes(stamps.stamp_lines(cells)[0].searchsorted(lines)))
    return layouts(document, reading, cells, lines, cells.shapes[lines], starts)


def read_repeats(
    document: Document, reading: Reading, cells: Cells, opening: str
) -> Iterator[Layout]:
    """For lines that mean something only under their headings.

    A round begins at a time stamp, and where the first line that matches `opening` comes again.
    """
    kept = np.ones(len(cells), bool)
    kept[stamps.stamp_lines(cells)[0]] = False
    lines = flagged(kept)
    first = cells.shapes[cells.where(lambda words: re.match(opening, " ".join(words)))[:1]]
    starts = np.isin(cells.shapes[lines], first) | changes(
        lines - np.arange(len(lines), dtype=np.int32)
    )
    return layouts(document, reading, cells, lines, cells.shapes[lines], starts)


def layouts(
    document: Document, reading: Reading, cells: Cells, lines: Places, kinds: Places, starts: Mask
) -> Iterator[Layout]:
    """`kinds` and `starts` are by line. What is added to a layout is recorded after its turn."""
    stamped, unused = stamps.stamp_lines(cells), np.ones(len(cells), bool)
    unused[stamped[0]] = unused[lines] = False
    for places, times in timed_rounds(reading, stamped, lines, kinds, starts):
        layout = Layout(document, reading, cells, lines[places], times)
        yield layout
        layout.record()
        unused[layout.untaken()] = True
    # What most rounds print and no format takes is irrelevant. A rare row of figures is damage.
    figures, rare = cells.figure_counts, 2 * np.bincount(cells.shapes) < starts.sum()
    damaged = rare & (figures > 2) & (2 * figures >= cells.counts[cells.firsts])
    left_out(reading, cells, flagged(unused & damaged[cells.shapes]))


def timed_rounds(
    reading: Reading, stamped: tuple[Places, Figures], lines: Places, kinds: Places, starts: Mask
) -> Iterator[tuple[Places, Figures]]:
    """For each layout, its places in `lines` by round and line, and each round's time."""
    stamp_lines, times = stamped[0], stamps.past_midnight(stamped[1])
    if not len(lines):
        return
    starts = starts.copy()
    starts[0] = True
    after_stamps = lines.searchsorted(stamp_lines[changes(times)])
    starts[after_stamps[after_stamps < len(lines)]] = True
    first_dated = lines.searchsorted(stamp_lines.min(initial=lines[-1] + 1))
    if first_dated < len(lines):
        reading.clock = clock_of(latest(stamp_lines, times, lines[-1:]))
    for part, undated in ((slice(first_dated), True), (slice(first_dated, None), False)):
        for places in alike(kinds[part], starts[part], in_order=undated):
            places += part.start or 0
            yield places, latest(stamp_lines, times, lines[places[:, 0]])


def starting(pattern: str) -> Callable[[list[str]], str | None]:
    """A key for the lines that start with a pattern: its first group, or else their first cell."""
    start = re.compile(pattern)

    def key(words: list[str]) -> str | None:
        found = start.match(" ".join(words))
        return found and (found[1] if start.groups else words[0])

    return key


def in_turn(named: Iterable[tuple[str, T]]) -> Iterator[dict[str, T]]:
    """Rounds of named things: a new one starts when a name comes again."""
    found: dict[str, T] = {}
    for name, block in named:
        if name in found:
            yield found
            found = {}
        found[name] = block
    if found:
        yield found
