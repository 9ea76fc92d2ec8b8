"""`ss -lnt`: for a listener, Recv-Q is the connections that wait and Send-Q the most that may."""

import re

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import changes

_COMMAND = "ss -lnt"
# Old versions, and a filter on the state, leave that column out. A UDP socket's Send-Q is bytes.
_PEER = r"(?:\*|0\.0\.0\.0|\[?::\]?):\*"
_SOCKET = (
    rf"(?:(?:tcp[ \t]+)?LISTEN[ \t]+)?(?P<queue>{COUNT})[ \t]+(?P<backlog>{COUNT})[ \t]+"
    r"(?P<address>\S+:[\w-]+)[ \t]+"
)
_ROW = re.compile(rf"^{_SOCKET}(?P<peer>\S+)")


def _parse(document: Document) -> Reading:
    cells = whole_cells(document, reading := Reading())
    grid = matched_grid(document, reading, cells, _ROW)
    grid = grid.where(cells.match(grid.codes("peer"), f"^{_PEER}") & (grid.figures("backlog") > 0))
    headings = cells.where(lambda words: "Recv-Q" in words).searchsorted(grid.lines)
    grid.by_date(also=changes(headings))
    # With SO_REUSEPORT several sockets share an address. The fullest comes last, and so counts.
    addresses = grid.instances("address")
    order = np.lexsort((grid.figures("backlog"), grid.figures("queue")))
    for name in ("queue", "backlog") if len(grid) else ():
        values = grid.figures(name)[order]
        reading.snapshots += [
            grid.at(order).samples(f"listener.{name}", addresses.at(order), values)
        ]
    return reading


FORMAT = linux_format(
    "ss -lnt", _COMMAND, rf"(?=[^\d\n]*\d+[ \t]+[1-9]){_SOCKET}{_PEER}", _parse, unfolds=True
)
