"""Solaris mpstat. Its `sys` includes the time in interrupts, which intrstat breaks out."""

import re
from dataclasses import replace

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Instances, read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.text.cells import changes

_HEADING = re.compile(r"(?:CPU|SET)\s+minf\s+mjf\s+xcal\s")
_COUNTS = {
    "cpu.interrupts": "intr",
    "cpu.context_switches": "csw",
    "cpu.migrations": "migr",
    "cpu.cross_calls": "xcal",
    "cpu.mutex_spins": "smtx",
}
_TIMES = {
    "cpu.user": "usr",
    "cpu.system": "sys",
    "cpu.iowait": "wt",
    "cpu.steal": "st",
    "cpu.idle": "idl",
}


def parse(document: Document) -> Reading:
    reading = Reading()
    for grid in read_grids(document, reading, document.cells(), _columns):
        key = grid.columns[0]
        grid = grid.where((grid.figures(key) >= 0) & (grid.figures("idl") >= 0))
        grid.pace((key,), document.interval, from_boot=True, also=changes(grid.headings))
        _add(grid.where(grid.uncut()))
    if {one.basis for one in reading.samples} == {"since-boot"}:
        reading.warnings.append(
            f"{document.name}: mpstat's first table is the mean since boot, and there is no "
            "other. Run `mpstat 1 10` during the load."
        )
    return reading


def _columns(words: list[str]) -> list[str] | None:
    return words if words[1:3] == ["minf", "mjf"] else None


def _add(grid: Grid) -> None:
    """With -a a row is a processor set of `sze` CPUs."""
    of: Instances | str = ALL if "SET" in grid.columns[:1] else grid.instances("CPU")
    weights = np.ones(len(grid))
    if of == ALL and len(grid):
        sizes = np.fmax(grid.figures("sze"), 1)
        weights, grid.reading.inventory.cpu_count = (
            sizes / grid.sums(sizes),
            int(grid.sums(sizes)[-1]),
        )
    for metric, name in _TIMES.items():
        grid.add(metric, of, grid.figures(name, 0.01) * weights, summed=True)
    for metric, name in _COUNTS.items():
        if grid.since_boot.all():  # a table that was pasted alone is all that there is
            rates = grid.samples(metric, of, grid.figures(name), summed=True)
            grid.reading.add(replace(rates, basis="since-boot"))
        else:
            grid.add(metric, of, grid.figures(name), summed=True)


FORMAT = system_format(
    "Solaris", "Solaris mpstat", "mpstat 1 10", showing(_HEADING, "xcal"), parse, unfolds=True
)
