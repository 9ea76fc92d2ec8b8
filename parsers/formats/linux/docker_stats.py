"""`docker stats`, and podman's: each container's CPU time, memory and memory limit."""

import re

import numpy as np

from narrows.model.inventory import Cgroup
from narrows.model.quantities import scaled
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text import stamps
from narrows.parsers.text.cells import Figures, latest, replacing

_COMMAND = "docker stats --no-stream"
_SIZE = r"[\d.]+ ?[kKMGT]?i?B"
_ROW = (
    r"(?:[0-9a-f]{12}[ \t]+)?(\w[\w.-]{0,250})[ \t]+([\d.]+)%[ \t]+"
    rf"({_SIZE}) ?/ ?({_SIZE})(?=\s|$)"
)
_CELLS = re.compile(
    r"^(?:[0-9a-f]{12} )?(?P<name>\w[\w.-]{0,250}) (?P<cpu>[\d.]+)% "
    + " / ".join(rf"(?P<{size}>[\d.]+) ?(?P<{size}_unit>[kKMGT]?i?B)" for size in ("used", "limit"))
)
_UNITS = ("kB", "KiB", "MB", "MiB", "GB", "GiB", "TB", "TiB")
_SPACED = replacing({"/": " / "} | {unit: f" {unit}" for unit in _UNITS}, "|")


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, edit=_SPACED)
    grid = matched_grid(document, reading, cells, _CELLS)
    names = grid.instances("name")
    grid.stamps = latest(*stamps.stamp_lines(cells), grid.lines)
    grid.pace(("name",))
    used, limits = (_bytes(grid, column) for column in ("used", "limit"))
    grid.add("cgroup.cpu", names, grid.figures("cpu", 0.01))
    grid.add("cgroup.memory", names, used)
    for name, limit in zip(names.names, limits[names.last_rows()], strict=True):
        # A container with no limit of its own shows the host's memory, which holds it as well.
        reading.inventory.cgroups[name] = Cgroup(memory_limit=int(limit) if limit > 0 else None)
    return reading


def _bytes(grid: Grid, column: str) -> Figures:
    units = grid.instances(f"{column}_unit")
    sizes = np.array([scaled(1, unit[:-1]) for unit in units.names])
    return np.asarray(grid.figures(column) * sizes[units.of_row])


FORMAT = linux_format(
    "docker stats", _COMMAND, rf"{_ROW}|.*CPU %[ |]+MEM USAGE ?/ ?LIMIT", _parse, unfolds=True
)
SIGNS = Signs(openings=(Opening(r"CONTAINER ", "hint", r"^docker stats"),))
