"""`perf stat --topdown` and `--metric-only`: a column for each metric, and no counts."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.metric_names import add_stated, meaning
from narrows.parsers.formats.counters.perf_stat_text import ELAPSED
from narrows.parsers.formats.counters.sheet import At, Sheet, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid, labelled_grid
from narrows.parsers.text import delimited

_METRIC_WORDS = ("retiring", "_bound", " bound", "memory_bandwidth")
_UNIT = re.compile(r"(%\w*|percent of slots|ns|[MG]B/s) +")
_PLACES = ("#", "time", "cpu", "cpus", "core", "die", "socket", "node", "")
_TIME = r"^\d+[.,]\d{9}$"
# PerfSpect's and PCM's tables name the same metrics.
_OTHER_TOOLS = re.compile(r"\(%\)")


def _header(line: str) -> tuple[list[str], str | None]:
    """The metrics' names and the delimiter, if this line is a header."""
    if len(line) > 20_000 or not _has_sign(line) or _OTHER_TOOLS.search(line):
        return [], None
    delimiter = next((mark for mark in ";," if mark in line), None)
    line = _UNIT.sub(lambda unit: " %" if unit[1][0] in "%p" else " ", line)
    if delimiter:
        cells = delimited.cells(line, delimiter)
    else:
        cells = line.split() if "_" in line else re.split(r"\s{2,}", line.strip())
    names = [cell for cell in cells if cell.lstrip("# ").lower() not in _PLACES]
    words = all(re.fullmatch(r"%?[A-Za-z][\w /]*", name) for name in names)
    return (names if words and sum(map(bool, map(meaning, names))) >= 2 else []), delimiter


def _grids(sheet: Sheet) -> list[Grid]:
    """Each row's figures are its last cells. Its time and place come before them."""
    lines = dict.fromkeys(sheet.document.text.split("\n"))
    headers = {line: found for line in lines if (found := _header(line))[0]}
    delimiter = next((mark for _, mark in headers.values()), None)
    names = {
        tuple(delimited.cells(line, delimiter) if delimiter else line.split()): [*found, ANY_MORE]
        for line, (found, _) in headers.items()
    }

    def heading(words: list[str]) -> list[str] | None:
        is_row = re.match(r"[\d#]|[SN]\d|CPU\d", "".join(words))
        return names.get(tuple(words), None if is_row else [])

    grids = sheet.grids(sheet.document.cells(delimiter), heading) if headers else []
    for grid in grids:
        grid.skips = grid.cells.counts[grid.lines] - len(grid.columns)
    whole = (
        grid.where(np.isfinite(sum(map(grid.signed, grid.columns), np.zeros(len(grid)))))
        for grid in grids
    )
    return list(filter(len, whole))


def _sheet_of(document: Document) -> Sheet:
    sheet = Sheet(document)
    for grid in _grids(sheet):
        cells, figures = grid.cells, np.array([grid.signed(name) for name in grid.columns])
        first = np.where(grid.skips > 0, cells.at(grid.lines, 0), 0)
        if timed := cells.match(first, _TIME).all():
            intervals = sheet.begin_at_times(cells.figures(first))
        else:
            seconds = sheet.matched(document.cells(), ELAPSED).figures("seconds")
            sheet.begin(
                np.ones(int(not len(sheet.ends)), bool), None, np.append(seconds, np.nan)[0]
            )
            intervals = np.zeros(len(grid), int)
        places = labelled_grid(document, sheet.reading, cells, ["place"], grid.lines, int(timed))
        ran = np.flatnonzero(figures.any(axis=0))  # a CPU that never ran has no shares
        at = At(intervals, places.instances("place").renamed(_socket)).rows(ran)
        # The old CSV prints percentages with no sign.
        percent = "%" in "".join(cells.lines(grid.lines[:1])[0]) or " " in "".join(grid.columns)
        for name, values in zip(grid.columns, figures, strict=True):
            add_stated(sheet, at, name + "%" * percent, values[ran])
    return sheet


def _socket(place: str) -> str:
    found = re.match(r"S(\d+)", place)
    return found[1] if found else ALL


def _has_sign(text: str) -> bool:
    return any(map(text.lower().__contains__, _METRIC_WORDS))


def _recognises(document: Document) -> bool:
    head = document.text[:100_000]
    return _has_sign(head) and bool(_grids(Sheet(Document("", head))))


FORMAT = sheet_format(
    "perf stat metrics", "perf stat -a --topdown, or --metric-only", _recognises, _sheet_of
)
