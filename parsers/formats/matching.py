"""A table whose rows and columns are a regular expression's matches and named groups.

The expression sees one line of each shape, with a single blank or delimiter between its cells.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np
import pyarrow as pa

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Instances, labelled_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import (
    Cells,
    Figures,
    Mask,
    Places,
    flagged,
    latest,
    numbered,
    spread,
)


@dataclass(kw_only=True)
class Matched(Grid):
    examples: list[re.Match[str]]
    example_of: Places
    # By example and column: the first cell and how many. With none, a code in place of the first.
    spans: Places

    def codes(self, column: str) -> Places:
        if column not in self.columns:
            return super().codes(column)
        first, count = self.spans[:, self.columns.index(column)].T
        codes: Places = first.take(self.example_of)
        if not count.any():
            return codes
        first, count = codes, count.take(self.example_of)
        codes = np.where(count == 0, first, self.cells.at(self.lines, first).astype(np.int32))
        if len(long := np.flatnonzero(count > 1)):
            joint = self.cells.delimiter or " "
            texts = self.cells.text(self.lines[long], first[long], count[long], joint)
            codes[long] = self.cells.coded(texts)
        return codes

    def keys(self, *columns: str) -> tuple[Places, Places]:
        """Words are the same in all rows of an example, so one row of each is enough for them."""
        places = [self.columns.index(column) for column in columns if column in self.columns]
        if self.spans[:, places, 1].any():
            return super().keys(*columns)
        of_row, firsts = numbered(self.example_of)
        numbers, kept = Grid.keys(self.at(firsts), *columns)
        return numbers[of_row], firsts[kept]

    def passes(self, test: Callable[[re.Match[str]], object]) -> Mask:
        """By row, for a test that does not depend on its figures."""
        return np.array([bool(test(one)) for one in self.examples], bool)[self.example_of]

    def worth(self, of: Callable[[re.Match[str]], float]) -> Figures:
        """By row, for a factor that does not depend on its figures."""
        return np.array(list(map(of, self.examples)), float)[self.example_of]

    def by_example(self) -> Iterator[tuple[re.Match[str], Self]]:
        """Each match that has rows, and those rows."""
        for number, rows in Instances(
            list(map(str, range(len(self.examples)))), self.example_of
        ).groups():
            yield self.examples[int(number)], self.at(rows)

    def above(self, lines: Places, column: str, none: str = "") -> Instances:
        """For each of some lines, a cell of the last match at or above it."""
        names, of_row = self.instances(column)
        return Instances([*names, none], latest(self.lines, of_row, lines, np.int32(len(names))))

    def described(self, describe: Callable[[re.Match[str]], str]) -> Instances:
        """For what does not depend on a row's figures."""
        return Instances(list(map(describe, self.examples)), self.example_of).renamed(str)


def matched_grid(
    document: Document,
    reading: Reading,
    cells: Cells,
    pattern: re.Pattern[str],
    find: Callable[[str], Iterable[re.Match[str] | None]] | None = None,
) -> Matched:
    """`find` gives a line's matches, where those are not simply all of the pattern's.

    A group that lies within a figure or a time stands for that whole cell.
    """
    columns, find = list(pattern.groupindex), find or pattern.finditer
    joint = "\t" if cells.delimiter else " "
    examples, shapes, spans = [], [], []
    parts: dict[int, str] = {}  # by span: texts that are no whole cell, and hold no figure
    for shape, words in enumerate(cells.examples):
        if not (found := list(filter(None, find(joint.join(words))))):
            continue
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        at = cells.starts[cells.firsts[shape]]
        codes = cells.codes[at : at + len(words)]
        varies = (cells.kinds[codes] < 2).tolist()
        for match in found:
            examples.append(match)
            shapes.append(shape)
            for start, end in map(match.span, columns):
                low, high = bisect_right(starts, start) - 1, bisect_right(starts, end - 1)
                if end <= start:
                    spans.append((0, 0))
                elif any(varies[low:high]):
                    spans.append((low, high - low))
                else:
                    if (start, end + 1) != (starts[low], starts[low + 1]):
                        text = match.string[start:end]
                        parts[len(spans)] = text.replace(joint, cells.delimiter or " ")
                    spans.append((codes[low], 0))
    table = np.array(spans, np.int32).reshape(-1, 2)
    if parts:
        table[list(parts), 0] = cells.coded(pa.array(list(parts.values())))
    matches = np.bincount(np.array(shapes, int), minlength=len(cells.examples)).astype(np.int32)
    lines = flagged((matches > 0)[cells.shapes])
    own = cells.shapes[lines]
    example_of = (matches.cumsum(dtype=np.int32) - matches)[own]
    if matches.max(initial=0) > 1:
        lines, example_of = lines.repeat(matches[own]), spread(example_of, matches[own])
    return Matched(
        **vars(labelled_grid(document, reading, cells, columns, lines)),
        examples=examples,
        example_of=example_of,
        spans=table.reshape(len(examples), len(columns), 2),
    )
