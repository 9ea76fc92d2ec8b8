"""busstat: named events of memory controllers and bus bridges."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs

_HEADING = re.compile(r"^[ \t]*time\s+dev\s+event0\s+pic0\b", re.M)


def parse(document: Document) -> Reading:
    reading = Reading()
    absolute = any(re.fullmatch(r"-n?an?", word) for word in document.command)
    for grid in read_grids(document, reading, document.cells(), _columns):
        grid = grid.where(grid.figures("time") >= 0)
        ends, sample_of = np.unique(grid.figures("time"), return_inverse=True)
        grid.set_samples(sample_of, ends, np.diff(ends, prepend=0))
        # Events can change from one row to the next, so each is filed under its own name.
        for number in (name[5:] for name in grid.columns if name.startswith("event") and len(grid)):
            events = grid.instances("dev", f"event{number}")
            events = events.renamed(lambda name: f"{name.replace('/', ':', 1)}/{ALL}")
            counts = grid.samples("event.count", events, grid.figures(f"pic{number}"))
            if absolute:
                reading.snapshots.append(counts)
            else:
                counts.values /= np.where(grid.seconds > 0, grid.seconds, np.nan)[:, None]
                reading.add(counts)
    return reading


def _columns(words: list[str]) -> list[str] | None:
    return words if words[:3] == ["time", "dev", "event0"] else None


FORMAT = system_format(
    "Solaris",
    "busstat",
    "busstat -w DEVICE,pic0=EVENT 1 10",
    showing(_HEADING, "event0"),
    parse,
    unfolds=True,
)
SIGNS = Signs("busstat", "interval")
