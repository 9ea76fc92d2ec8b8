"""`pidstat -t`: CPU time by thread."""

import re

import numpy as np

from narrows.model.inventory import Thread
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid
from narrows.parsers.formats.linux.common import linux_format
from narrows.parsers.formats.linux.sysstat.tables import timed_grids
from narrows.parsers.formats.linux.threads import busiest, is_kernel_thread
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import SYSSTAT_ROW, Signs
from narrows.parsers.text.cells import latest

_COMMAND = "pidstat -t 2 5"
_HEADING = re.compile(r"ID[ \t]+%usr[ \t]+%system[ \t]")
_SHARES = {
    "%CPU": "thread.cpu",
    "%usr": "thread.user",
    "%system": "thread.system",
    "%wait": "thread.wait",
}


def _parse(document: Document) -> Reading:
    reading = Reading()
    for grid in timed_grids(document, reading, {"TID", "%usr"}.issubset):
        # -I divides every share by the number of CPUs.
        scale = 0.01 * (reading.inventory.cpu_count or 1 if document.has_flag("I") else 1)
        if not grid.since_boot.all():
            _add(grid.where(grid.codes(grid.columns[-1]) > 0), scale)
    if not reading.samples:
        reading.warnings.append(
            f"{document.name} has no thread's CPU time over an interval, and a process's total "
            f"cannot show whether one thread is full. Run `{_COMMAND}` during the load."
        )
    return reading


def _add(grid: Grid, scale: float) -> None:
    is_thread, pids = grid.figures("TID") > 0, grid.figures("TGID")
    grid.reject(~is_thread & ~(pids > 0))
    threads = grid.where(busiest(grid, "TID", is_thread, grid.figures("%CPU")))
    tids, last = threads.instances("TID"), grid.columns[-1]
    for column, metric in _SHARES.items():
        threads.add(metric, tids, threads.figures(column, scale), unlisted=0.0)
    threads.add("thread.last_cpu", tids, threads.figures("CPU"))
    rows = grid.lines.searchsorted(threads.lines[tids.last_rows()])
    owners = latest(np.flatnonzero(pids > 0), np.flatnonzero(pids > 0), rows, -1)
    owners[grid.sample_of[owners] != grid.sample_of[rows]] = -1
    named = zip(tids.names, grid.rest(last, rows), owners, grid.rest(last, owners), strict=True)
    for tid, name, owner, process in named:
        # A thread whose process is not listed above it has the process's name in brackets.
        mark, _, name = name.partition("__") if "__" in name else ("", "", name)
        thread = grid.reading.inventory.threads[tid] = Thread(name, kernel=is_kernel_thread(name))
        if owner >= 0 and "__" not in process:
            thread.pid, thread.process = int(pids[owner]), process
        if mark.startswith("("):
            thread.process = mark.strip("()")
            thread.pid = int(pids[owner]) if owner >= 0 and "__" in process else None


FORMAT = linux_format(
    "pidstat",
    _COMMAND,
    lambda doc: bool(_HEADING.search(doc.text)),
    _parse,
    unfolds=True,
    passed_over=SYSSTAT_ROW,
)
SIGNS = Signs("pidstat", "interval")
