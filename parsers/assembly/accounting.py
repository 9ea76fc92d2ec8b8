"""Account for every row of figures: it is used, known to be irrelevant, or named in a warning.

A reader is not asked what it used. Its output is read again without a row, and if nothing changes,
the row was not used. So this holds for every format, and for damage that no reader foresaw.
"""

import pickle
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from narrows.model.credentials import mask_text
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.transcript.dated import find_loop
from narrows.parsers.transcript.titles import instant_in, is_prose

_CELL = re.compile(r"[^\s;|,]*\w[^\s;|,]*")
_FIGURE = re.compile(r"[-+]?\d+(?:\.\d+)?(?:%|[kKMGT]i?B?|[nuµm]?s|:)?")
_DIGITS = re.compile(r"\d[\d.,]{0,25}")  # a longer run is no figure, and has a shape of its own
_MEASURED = re.compile(r"\s*\d+\.\d\d%\s")  # as no sentence starts
_LIST_ITEM = re.compile(r"\s*\d+\. ")
_FIGURES_IN_A_ROW, _DENSE = 3, 0.4
# Reading again is limited to this much for one input. Long tables report their own rejected rows.
_MOST_READINGS, _MOST_CHARACTERS = 200, 2**20
LONGEST_OUTPUT = 2**17
_NAMED, _QUOTED = 3, 60


class Unread(NamedTuple):
    """The rows of one output that were left out."""

    rows: int = 0
    first: str = ""


def _is_row(line: str) -> bool:
    """A row of figures, or a part of one. A sentence, a date or a single setting is none."""
    cells = _CELL.findall(line[:2000])
    figures = list(filter(_FIGURE.fullmatch, cells))
    if not re.search("[1-9]", "".join(figures[1:] or figures)) or instant_in(line):
        return False
    if figures == cells or _MEASURED.match(line):
        return True
    numeric = sum(cell[0].isdigit() for cell in cells)
    dense = len(figures) > 1 and numeric >= max(_FIGURES_IN_A_ROW, _DENSE * len(cells))
    leads = cells[0] == figures[0] and not _LIST_ITEM.match(line)
    return (dense or leads) and not is_prose(line)


def rows_of(text: str) -> Unread:
    """For text that no format read."""
    rows = list(filter(_is_row, text[:LONGEST_OUTPUT].split("\n")))
    return Unread(len(rows), *rows[:1])


@dataclass
class Ledger:
    """The rows that were left out of one input, by the output that held them."""

    unread: dict[str, Unread] = field(default_factory=dict)
    readings: int = 0
    characters: int = 0
    # Outputs that were wholly used. So is another with their layout that gives as many figures.
    sound: set[tuple[object, ...]] = field(default_factory=set)

    def unread_in(self, document: Document, read: Sequence[tuple[Format, Reading]]) -> Unread:
        """For an output, with each format that read it and what that gave."""
        short = len(document.text) <= LONGEST_OUTPUT and not document.aside
        unused = self._unused(document, read) if short else []
        # Among several formats, each rejects the rows of the others.
        rejected = read[0][1] if len(read) == 1 else Reading()
        return Unread(max(rejected.unread_count, len(unused)), *(rejected.unread + unused)[:1])

    def note(self, name: str, unread: Unread) -> None:
        if unread.rows:
            earlier = self.unread.get(name, Unread())
            self.unread[name] = Unread(earlier.rows + unread.rows, earlier.first or unread.first)

    def warnings(self) -> Iterator[str]:
        for name, (count, row) in list(self.unread.items())[:_NAMED]:
            shown = mask_text(" ".join(row.split()))
            quoted = shown if len(shown) <= _QUOTED else f"{shown[:_QUOTED]}..."
            rows = f"{count:,} rows of {name}, such as" if count > 1 else f"a row of {name},"
            yield f"Left out {rows} '{quoted}': damaged, or of no format that narrows reads."
        if more := list(self.unread)[_NAMED:]:
            yield f"Left out rows of {len(more):,} more outputs too, such as {more[0]}."

    @property
    def is_spent(self) -> bool:
        return self.readings > _MOST_READINGS or self.characters > _MOST_CHARACTERS

    def _unused(self, document: Document, read: Sequence[tuple[Format, Reading]]) -> list[str]:
        lines, formats = document.text.split("\n"), [entry for entry, _ in read]
        if self.is_spent or (layout := _layout(document, read)) in self.sound:
            return []
        whole = [essence(reading) for _, reading in read]

        @cache
        def is_unused(first: int, last: int) -> bool:
            if self.is_spent:
                return False
            text = "\n".join(lines[:first] + lines[last + 1 :])
            self.readings += 1
            self.characters += len(text)
            return whole == [_read_again(entry, replace(document, text=text)) for entry in formats]

        unused: list[int] = []
        for blocks in _blocks(lines, formats, bool(find_loop(document.text, {}))):
            # A reader that stops, or keeps one of several, loses the first block or the last.
            if any(is_unused(one[-1], one[-1]) for one in (blocks[-1], blocks[0])):
                unused += (at for one in blocks for at in _unused_ending(one, is_unused))
        if not unused:
            self.sound.add(layout)
        return [lines[place] for place in sorted(unused)]


def _unused_ending(block: list[int], is_unused: Callable[[int, int], bool]) -> list[int]:
    """Mostly that is none of a block, or all of it."""
    if not is_unused(last := block[-1], last):
        return []
    if is_unused(block[0], last):
        return block
    return block[bisect_left(block, True, 1, key=lambda first: is_unused(first, last)) :]


def _layout(document: Document, read: Sequence[tuple[Format, Reading]]) -> tuple[object, ...]:
    """A reader may drop a row for its figures, so what it gave is counted too."""
    words = _DIGITS.sub(lambda found: "9" if found[0].strip("0.,") else "0", document.text)
    given = (
        (entry.name, one.metric, *one.instances, np.isfinite(one.values).sum())
        for entry, reading in read
        for one in reading.samples + reading.snapshots
    )
    names = (entry.name for entry, _ in read)
    return (re.sub(" +", " ", words), *document.command, *names, *given)


def _blocks(lines: Sequence[str], formats: Sequence[Format], looped: bool) -> list[list[list[int]]]:
    """Rows of one shape that follow each other. The rarest come first, as damage is rare.

    In a loop, each is listed with its like from the other rounds.
    """
    patterns = "|".join(entry.passed_over for entry in formats if entry.passed_over)
    irrelevant = re.compile(rf'\s*+(?:"\w+" ?:|{patterns or "$"})')  # JSON has no rows
    shapes = [
        _shape(line) if not irrelevant.match(line) and _is_row(line) else "" for line in lines
    ]
    alike, seen = defaultdict(list), Counter(shapes)
    for block in (
        list(own) for shape, own in groupby(range(len(lines)), shapes.__getitem__) if shape
    ):
        alike[(shapes[block[0]], len(block)) if looped else block[0]].append(block)
    return sorted(alike.values(), key=lambda own: (seen[shapes[own[0][0]]], -own[-1][0]))


def _shape(line: str) -> str:
    """Rows that differ only in their figures and in their first word are read alike."""
    words = _DIGITS.sub("9", line).split()
    return " ".join(words[1:] or words)


def essence(reading: Reading) -> bytes:
    return pickle.dumps(replace(reading, unread=[], unread_count=0))


def _read_again(entry: Format, document: Document) -> bytes:
    try:
        return essence(entry.parse(document))
    except Exception:  # whatever fails without the row needed it
        return b""
