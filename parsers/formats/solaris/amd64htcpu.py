"""The table of Brendan Gregg's amd64htcpu: what each socket sends on each HyperTransport link."""

import re

from narrows.model.inventory import SocketLink
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import changes

_LINK = re.compile(r"HT(\d)\s+TX\s+MB/s")
_MEGABYTE = 2**20  # as the script divides


def parse(document: Document) -> Reading:
    reading = Reading()
    cells = document.edited(_LINK.pattern, r"HT\1").cells()
    for grid in read_grids(document, reading, cells, lambda w: w if w[0] == "Socket" else None):
        grid = grid.where((grid.figures("Socket") >= 0) & (grid.figures(grid.columns[1]) >= 0))
        grid.pace(("Socket",), document.interval, also=changes(grid.headings))
        for link in (name[2:] for name in grid.columns if name.startswith("HT")):
            # Commands and buffer releases are counted with the data.
            sockets = grid.instances("Socket").renamed(f"{{}}/{link}".format)
            rates = grid.samples("link.total_bytes", sockets, grid.figures(f"HT{link}", _MEGABYTE))
            rates.keep((rates.values > 0).any(axis=0))  # a port that never sends is not connected
            reading.add(rates)
    used = sorted(key for one in reading.samples for key in one.instances)
    reading.inventory.links = {key: SocketLink("HyperTransport") for key in used}
    return reading


FORMAT = system_format(
    "Solaris", "amd64htcpu", "amd64htcpu 1", showing(_LINK, "Socket"), parse, unfolds=True
)
SIGNS = Signs("amd64htcpu")
