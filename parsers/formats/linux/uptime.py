"""The load average, from uptime, w or /proc/loadavg, and nproc's count to hold it against."""

import re

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import LineStart, linux_format
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.summaries.common import add_worst
from narrows.parsers.text.cells import replacing

_LOAD = r"\d{1,6}[.,]\d\d"
_LINE = LineStart(rf"\d\d:\d\d(?::\d\d)? +up .*load average: {_LOAD}|(?:{_LOAD} ){{3}}\d+/\d+ \d+$")
_LAST_MINUTE = re.compile(
    rf"(?:[Ll]oad average: |^(?=(?:{_LOAD} ){{3}}\d+/))(?P<load>{_LOAD})", re.M
)
_NO_COMMAS = replacing({", ": " "})


def add_load_average(text: str, reading: Reading) -> None:
    """The highest of those listed, since a paste often has a quiet moment beside the bad one."""
    loads = [float(found.replace(",", ".")) for found in _LAST_MINUTE.findall(text)]
    if loads:
        reading.totals("cpu.load_average", {ALL: max(loads)})


def _is_nproc(document: Document) -> bool:
    """A bare number is known only by the command above it."""
    is_count = re.fullmatch(r"\s*[1-9][0-9]{0,3}\s*", document.text)
    return document.command[:1] == ("nproc",) and bool(is_count)


def _recognises(document: Document) -> bool:
    return _is_nproc(document) or bool(_LINE.search(document.text))


def _parse(document: Document) -> Reading:
    grid = matched_grid(
        document, reading := Reading(), document.cells(edit=_NO_COMMAS), _LAST_MINUTE
    )
    add_worst(grid, "cpu.load_average", {ALL: grid.figures("load")}, grid.described(lambda _: ALL))
    if _is_nproc(document):
        reading.inventory.cpu_count = int(document.text)
    return reading


FORMAT = linux_format(
    "uptime",
    "uptime; nproc",
    _recognises,
    _parse,
    unfolds=True,
    passed_over=r".*load average|[\d.]+ ",
)
SIGNS = Signs(
    "uptime nproc", "instant", openings=(Opening(r"\d\d:\d\d:\d\d +up ", "hint", r"^uptime$"),)
)
