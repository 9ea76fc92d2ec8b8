"""iperf's text as a table of rows, and the notes between them, cut into tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import iperf_rows
from narrows.parsers.formats.loads.iperf_rows import COARSE, LOSS, ROW, Row
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import Cells, Figures, Mask, Places, latest, replacing

# Without its K, the window and round trip of iperf 2, as 1151K/204(126), are not taken for a word.
_FIGURES_APART = replacing({"-": " - ", "K/": "/"})
_DASH = re.compile(" ?- ?")
_SIDE = re.compile(r"\b(?:sender|receiver)\b")
# A TCP sender's row goes on with its retransmits and, for a single stream, its window.
_ROW = re.compile(rf"{ROW.pattern}(?: (?P<resent>\d+)(?= [\d.]+ [KMG]?Bytes| *$))?")
_BANNER = "Connecting to host |Accepted connection from "


@dataclass
class Printed:
    """One test. Rows are given as their places in the table."""

    rows: Places
    text: str  # all but its rows


class RowTable:
    def __init__(self, document: Document) -> None:
        self._cells = cells = document.cells(edit=_FIGURES_APART)
        found = matched_grid(document, Reading(), cells, _ROW, lambda line: [_ROW.search(line)])
        notes = cells.each(lambda words: any(map(str.isalpha, "".join(words)))).astype(bool)
        notes[found.lines] = False
        own = _from_this_side(cells)
        self._notes, found = np.flatnonzero(notes & own), found.where(own[found.lines])
        start, end = found.figures("start"), found.figures("end")
        whole = ~np.isnan(start + end + found.figures("rate"))
        self._found = found = found.where(whole)
        self.lines, self.starts, self.ends = found.lines, start[whole], end[whole]
        self.stream = found.described(lambda row: row["id"])
        self.role = found.described(lambda row: row["role"] or "")
        self.side = found.described(_side)
        self.is_sum, self.has_side = self.stream.named("SUM"), ~self.side.named("")
        self.omitted = found.passes(lambda row: "omitted" in row.string)
        self.has_loss = found.passes(lambda row: LOSS.search(_joined(row.string)))
        self.series = self.stream.beside(self.role, "{}/{}".format)
        self.headings = _having(cells, "Interval")

    def tests(self) -> Iterator[Printed]:
        """Those of iperf3."""
        edges = [0, *self._noting(_BANNER)[1:], len(self._cells)]
        for top, bottom in pairwise(edges):
            rows = np.arange(*self.lines.searchsorted([top, bottom]), dtype=np.int32)
            first, *later = np.split(rows, list(self._restarts(rows)))
            tops = [top, *(self.lines[own[0] - 1] for own in later), bottom]
            for own, span in zip([first, *later], pairwise(tops), strict=True):
                yield self._printed(own, span)

    def runs(self, connection: str) -> Iterator[Printed]:
        """Those of iperf 2: a connection that is made after a summary belongs to the next."""
        tops, used = [0], 0
        for line in self._noting(connection):
            if (above := int(self.lines.searchsorted(line))) > used and not self.starts[above - 1]:
                tops, used = [*tops, line], above
        for span in pairwise([*tops, len(self._cells)]):
            yield self._printed(np.arange(*self.lines.searchsorted(span), dtype=np.int32), span)

    def _noting(self, pattern: str) -> list[int]:
        lines = _having(self._cells, pattern)
        return list(map(int, lines[np.isin(lines, self._notes)]))

    def _printed(self, rows: Places, span: tuple[int, int]) -> Printed:
        notes = self._notes[slice(*self._notes.searchsorted(span))]
        return Printed(rows, "\n".join(self._texts(notes)))

    def _restarts(self, rows: Places) -> Iterator[int]:
        """Another test begins after a summary, or where a stream's first interval comes again."""
        has_side, ends = self.has_side[rows], self.ends[rows]
        after_summary = np.append(False, has_side)[:-1] & ~has_side
        seen: set[object] = set()
        reached, last = 0.0, 0
        for at in np.flatnonzero(has_side | after_summary | (self.starts[rows] == 0)).tolist():
            row, reached, last = rows[at], ends[last:at].max(initial=reached), at
            what = self.side.names[self.side.of_row[row]] or (self.starts[row], ends[at])
            key = (self.series.of_row[row], self.omitted[row], what)
            if after_summary[at] or (key in seen and (has_side[at] or ends[at] < reached)):
                yield at
                seen, reached = set(), 0.0
            seen.add(key)

    def listed(self, rows: Places) -> list[Row]:
        return list(filter(None, map(iperf_rows.read_row, self._texts(self.lines[rows]))))

    def streams(self, rows: Places) -> list[Figures]:
        rows = self._of_the_whole(rows)
        groups = sorted((own for _, own in self.series.at(rows).groups()), key=lambda own: own[0])
        return [self.figures(rows[own]) for own in groups]

    def figures(self, rows: Places) -> Figures:
        """Each row's start, end and rate."""
        found, start, end = self._found.at(rows), self.starts[rows], self.ends[rows]
        amount, printed = found.figures("amount"), found.figures("rate")
        rate = printed * found.worth(iperf_rows.bits_in_rate)
        coarse = (printed < COARSE) & (amount >= COARSE) & (end > start)
        bits = amount * found.worth(iperf_rows.bits_in_amount)
        return np.column_stack([start, end, np.divide(bits, end - start, out=rate, where=coarse)])

    def retransmits(self, rows: Places) -> int | None:
        resent = self._found.at(self._of_the_whole(rows)).figures("resent")
        return None if np.isnan(resent).all() else int(np.nansum(resent))

    def _of_the_whole(self, rows: Places) -> Places:
        """Those that add up to the whole: each direction's SUM, or else its streams."""
        roles, is_sum = self.role.of_row[rows], self.is_sum[rows]
        return rows[is_sum | ~np.isin(roles, roles[is_sum])]

    def _texts(self, lines: Places) -> list[str]:
        return list(map(_joined, self._cells.text(lines).to_pylist()))


def _joined(line: str) -> str:
    return _DASH.sub("-", line)


def _side(row: re.Match[str]) -> str:
    found = _SIDE.search(row.string, row.end())
    return found[0] if found else ""


def _having(cells: Cells, pattern: str) -> Places:
    return cells.where(lambda words: re.search(pattern, " ".join(words) + " "))


def _from_this_side(cells: Cells) -> Mask:
    """With --get-server-output the server's account of the same run follows the client's."""
    marks = _having(cells, r"Server output:|iperf Done\.")
    opens = np.isin(marks, _having(cells, "Server output:"))
    return ~latest(marks, opens, np.arange(len(cells)), False)
