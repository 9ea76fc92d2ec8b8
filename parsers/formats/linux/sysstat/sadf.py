"""`sadf -d`: sar's figures with semicolons, or as a spreadsheet saved them again."""

from functools import partial

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid, read_grids
from narrows.parsers.formats.linux.common import LineStart, linux_format, unusable, whole_cells
from narrows.parsers.formats.linux.sysstat.columns import add_grids
from narrows.parsers.formats.linux.sysstat.tables import WHOLE_LINE
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Cells, changes
from narrows.parsers.text.clock import timestamp

_COMMAND = "sadf -d FILE -- -A"
_HEADING = r"\"?(?:# ?)?hostname *\"? *([;,\t]) *\"? *interval *\"? *\1 *\"? *timestamp"
_HEADING_LINE = LineStart(f"(?i:{_HEADING})")
_AS_ONE_CELL = r'^"([^"\n]*;[^"\n]*)"[,;]*$|,+$'


def _parse(document: Document) -> Reading:
    reading = Reading(clock="wall")
    document = document.edited(_AS_ONE_CELL, r"\1")
    heading = _HEADING_LINE.search(document.text)
    cells = whole_cells(document, reading, WHOLE_LINE, heading[1] if heading else ";")
    grids = read_grids(
        document, reading, cells, partial(_columns, document, cells), lead=lambda _: 0
    )
    # A restart or a comment has an interval of -1.
    return read_sadf(document, reading, [one.where(one.figures("interval") > 0) for one in grids])


def _columns(document: Document, cells: Cells, words: list[str]) -> list[str] | None:
    if [word.lower() for word in words[1:3]] != ["interval", "timestamp"]:
        return None
    if any("[...]" in word for word in words):
        raise unusable(document, "with -h, sadf does not say how many rows it joined", _COMMAND)
    columns = ["host", "interval", "timestamp", *words[3:]]
    if columns[-1] != "CPU*":
        return columns
    # That stands for the sum, and then a column for each CPU. A restart may change their number.
    cpus = range(cells.counts.max() - len(columns))
    return [*columns[:-1], "all", *(f"CPU{cpu}" for cpu in cpus), ANY_MORE]


def read_sadf(document: Document, reading: Reading, grids: list[Grid]) -> Reading:
    """Each grid has the columns host, interval and timestamp."""
    hosts = {host for grid in grids for host in grid.instances("host").names}
    if len({host.lower() for host in hosts}) > 1:
        cause = f"it holds the rows of several hosts ({', '.join(sorted(hosts)[:3])})"
        raise unusable(document, cause, _COMMAND)
    for grid in grids:
        ends = grid.times("timestamp", timestamp)
        if np.isnan(ends).any():
            text = grid.words("timestamp", np.flatnonzero(np.isnan(ends))[:1])[0]
            cause = f"the time {text[:40]!r} has no seconds, or could be either of two days"
            raise unusable(document, cause, _COMMAND)
        starts = changes(ends)
        grid.set_samples(starts.cumsum() - 1, ends[starts], grid.figures("interval")[starts])
    add_grids(reading, grids)
    if not reading.samples:
        raise unusable(document, "it has no whole row of CPU, network or disk figures", _COMMAND)
    reading.inventory.hostname = max(hosts)
    return reading


FORMAT = linux_format(
    "sadf -d", _COMMAND, f"(?i:{_HEADING})", _parse, unfolds=True, passed_over=r"[^;]*;-?\d+;"
)
SIGNS = Signs("sadf")
