"""ps with a %CPU column, which is each process's mean since it started."""

import re

import numpy as np

from narrows.model.inventory import Thread
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, labelled_grid
from narrows.parsers.formats.linux.common import linux_format
from narrows.parsers.formats.linux.threads import is_kernel_thread
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import flagged, latest

_HEADING = (
    r"(?=[A-Z% \t]+$)(?=.*\b(?:PID|TID|LWP)\b)(?=.*%CPU)"
    r"(?!.*\b(?:VIRT|RES)\b|.*%VSZ).* (?:COMMAND|CMD) *$"
)
_USUAL_HEADING = "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND"
_USUAL_START = r"\S+ +\d+(?: +\d+(?:[.,]\d)?){2} +\d+ +\d+ +\S+ +[DIRSTZ]\S* +\S+ +\d+:\d\d"


def _parse(document: Document) -> Reading:
    reading, cells = Reading(), document.cells()
    tables, table_of = cells.sorted_by(_columns)
    under = latest(
        flagged(table_of >= 0), table_of[table_of >= 0], np.arange(len(cells)), len(tables)
    )
    usual = cells.each(lambda words: bool(re.match(_USUAL_START, " ".join(words)))) > 0
    for number, columns in enumerate([*tables, _USUAL_HEADING.split()]):
        own = (under == number) & (cells.counts >= len(columns)) & (usual | (number < len(tables)))
        _add(labelled_grid(document, reading, cells, columns, flagged(own)))
    if reading.samples:
        reading.warnings.append("ps gives each process's mean CPU use since it started, not now.")
    return reading


def _columns(words: list[str]) -> tuple[str, ...] | None:
    return tuple(words) if re.match(_HEADING, " ".join(words)) else None


def _add(grid: Grid) -> None:
    column = next((name for name in ("TID", "LWP", "SPID") if name in grid.columns), "PID")
    grid = grid.where(grid.instances(column).where(str.isdecimal) & (grid.figures("%CPU") >= 0))
    grid.by_date()
    tasks, threads = grid.instances(column), grid.reading.inventory.threads
    for key, command in zip(
        tasks.names, grid.rest(grid.columns[-1], tasks.last_rows()), strict=True
    ):
        if (name := _name(command)) not in ("ps", "grep"):
            kernel = is_kernel_thread(name) or command.lstrip("\\_| ").startswith("[")
            threads[key] = Thread(name, kernel=kernel)
    is_thread = tasks.where(lambda key: key in threads and (column != "PID" or threads[key].kernel))
    is_process = tasks.where(threads.__contains__) & ~is_thread
    for metric, own in (("thread.cpu", is_thread), ("process.cpu", is_process)):
        grid.add(metric, tasks, np.where(own, grid.figures("%CPU") / 100, np.nan))


def _name(command: str) -> str:
    """The arguments may hold secrets, and are not kept."""
    first = (command.lstrip("\\_| ").split() or [""])[0]
    return first.strip("[]") if first.startswith("[") else first.rpartition("/")[2].rstrip(":")


FORMAT = linux_format(
    "ps",
    "ps aux --sort=-%cpu",
    rf"{_HEADING}|{_USUAL_START} +\S",
    _parse,
    unfolds=True,
    passed_over=r".* (?:ps|grep) ",
)
SIGNS = Signs(
    "ps",
    "instant",
    (Opening(r"USER +PID +%CPU ", "heading"),),
)
