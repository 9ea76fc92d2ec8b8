"""The table of Brendan Gregg's amd64cpi-kernel, which adds up cpustat over all CPUs."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs

_COLUMNS = ["Cycles", "Instructions", "CPI", "%CPU"]
_HEADING = re.compile(r"^[ \t]*" + r"[ \t]+".join(_COLUMNS), re.M)
_DEFAULT_INTERVAL = 1.0


def parse(document: Document) -> Reading:
    reading = Reading()
    seconds = document.interval
    if seconds is None and "amd64cpi" in " ".join(document.command):
        seconds = _DEFAULT_INTERVAL
    for grid in read_grids(
        document, reading, document.cells(), lambda w: w if w == _COLUMNS else None
    ):
        grid = grid.where((grid.figures("Cycles") > 0) & (grid.figures("Instructions") > 0))
        grid.pace(interval=seconds)
        busy = np.minimum(grid.figures("%CPU", 0.01), 1.0)
        grid.add("core.cpi", ALL, grid.figures("Cycles") / grid.figures("Instructions"))
        grid.add("cpu.scheduled", ALL, busy)
        grid.add("cpu.idle", ALL, 1 - busy)
        for name in _COLUMNS[:2] if seconds else ():  # despite its name, it counts user code too
            grid.add(f"core.{name.lower()}", ALL, grid.figures(name) / (seconds or 1))
    return reading


FORMAT = system_format(
    "Solaris",
    "amd64cpi-kernel",
    "amd64cpi-kernel 5",
    showing(_HEADING, "%CPU"),
    parse,
    unfolds=True,
)
SIGNS = Signs("amd64cpi-kernel")
