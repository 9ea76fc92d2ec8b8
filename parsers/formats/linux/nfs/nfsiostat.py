"""nfsiostat, and `mountstats iostat`: the reads and writes of each mount."""

import re

import numpy as np

from narrows.model.inventory import Mount
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.linux.nfs.calls import from_means
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import replacing, turns

_MOUNT = re.compile(r"(?P<source>\S+) mounted on (?P<place>\S+):")
_OPERATION = re.compile(r"(?P<operation>\w+): ops/s kB/s kB/op retrans")
_ROW = re.compile(
    r"(?P<calls>[\d.]+) [\d.]+ (?P<size>[\d.]+) \d+ \( (?P<again>[\d.]+)% \)"
    r" (?P<server>[\d.]+) (?P<total>\d+\.\d{3})(?: (?P<queue>\d+\.\d{3}))?"
)
_SPACED = replacing({"(": "( ", "%)": "% )"})


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, r"\.\d{3}\s*$|\D$", edit=_SPACED)
    mounts, operations, grid = (
        matched_grid(document, reading, cells, pattern) for pattern in (_MOUNT, _OPERATION, _ROW)
    )
    reading.inventory.mounts = {one["place"]: Mount(one["source"]) for one in mounts.examples}
    calls_of = mounts.above(grid.lines, "place", "NFS").beside(
        operations.above(grid.lines, "operation"), lambda place, what: f"{place}/{what.lower()}"
    )
    starts = turns(calls_of.of_row)
    interval = next((float(word) for word in document.command if word.isdecimal()), None)
    grid.set_samples(starts.cumsum() - 1, np.full(starts.sum(), np.nan), interval)
    calls, server, total, queue = map(grid.figures, ("calls", "server", "total", "queue"))
    # Early releases print no queue: it is nearly all of what is not the round trip.
    queue = np.where(np.isnan(queue), np.maximum(total - server, 0.0), queue)
    size, again = grid.figures("size", 1024), calls * grid.figures("again", 0.01)
    for name, values in from_means(
        calls, size, again, queue=queue, server=server, total=total
    ).items():
        found = grid.samples(f"mount.{name}", calls_of, values)
        # The first report covers all the time since the mount.
        reading.add(found.part(slice(1), "since-boot"))
        reading.add(found.part(slice(1, None)))
    return reading


FORMAT = linux_format(
    "nfsiostat",
    "nfsiostat 2 5",
    r"(?:read|write):\s+ops/s\s+kB/s",
    _parse,
    unfolds=True,
    passed_over=r"[\d.]+ +[\d.]+$",
)
