"""lparstat's table of the partition's processor use."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.aix.partition import Partition, partition_of
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Figures

_HEADING = re.compile(r"^[ \t]*%user\s+%sys\s+%wait\s+%idle\b", re.M)
_TIMES = {"cpu.user": "%user", "cpu.system": "%sys", "cpu.iowait": "%wait"}
# A partition passes this many virtual context switches within minutes of booting.
_SWITCHES_SINCE_BOOT = 100_000


def parse(document: Document) -> Reading:
    reading = Reading()
    partition = partition_of(document.text)
    partition.describe(reading.inventory)
    for grid in read_grids(document, reading, document.cells(), _columns):
        grid.pace(interval=document.interval)
        brief = not document.command and 0 < grid.figures("vcsw")[0] < _SWITCHES_SINCE_BOOT
        grid.since_boot[:] = not (document.interval or len(grid) > 1 or brief)
        scale = _scale(grid.figures("physc"), partition) / 100
        shares = {metric: grid.figures(name) * scale for metric, name in _TIMES.items()}
        shares["cpu.idle"] = np.maximum(1 - np.sum(list(shares.values()), axis=0), 0.0)
        grid.reject(np.isnan(shares["cpu.idle"]))
        for metric, values in (shares | {"partition.cpus": grid.figures("physc")}).items():
            grid.add(metric, ALL, values)
    return reading if reading.samples else Reading()


def _columns(words: list[str]) -> list[str] | None:
    """With -t the last column is the time."""
    return [word for word in words if word != "Time"] if words[:2] == ["%user", "%sys"] else None


def _scale(used: Figures, partition: Partition) -> Figures | float:
    """A shared partition's percentages are of its entitlement, or of its use if that is more."""
    if not (partition.entitlement and partition.logical_cpus and partition.threads):
        return 1.0
    processors = partition.logical_cpus / partition.threads
    return np.minimum(np.fmax(used, partition.entitlement) / processors, 1.0)


FORMAT = system_format(
    "AIX", "lparstat", "lparstat 1 10", showing(_HEADING, "%wait"), parse, unfolds=True
)
SIGNS = Signs("lparstat", "interval")
