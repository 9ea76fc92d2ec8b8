"""`ss -s` and /proc/net/sockstat: how many TCP sockets are in each state."""

import re

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals
from narrows.parsers.text.cells import replacing

_ROW = r"TCP:[ \t]+(?:\d+ \(estab|inuse \d+ orphan) \d"
_STATES = {
    "estab": ("flow.count", ALL),
    **dict.fromkeys(("orphaned", "orphan"), ("sockets.count", "orphaned")),
    **dict.fromkeys(("timewait", "tw"), ("sockets.count", "time-wait")),
}
_COUNT = re.compile(rf"\b(?P<state>{'|'.join(_STATES)}) (?P<count>{COUNT})\b")
_SPACED = replacing({", ": " "}, "()")


def _parse(document: Document) -> Reading:
    document = document.edited(r"(timewait \d+)/\d+", r"\1")  # as old versions print it
    cells = whole_cells(document, reading := Reading(), edit=_SPACED)
    grid = matched_grid(document, reading, cells, _COUNT)
    totals = Totals.beside(grid := grid.where(grid.passes(lambda one: one.string[:5] == "TCP: ")))
    for state, rows in grid.instances("state").groups():
        totals.add(*_STATES[state], grid.lines[rows], grid.at(rows).figures("count"))
    return totals.recorded()


FORMAT = linux_format("ss -s", "ss -s", _ROW, _parse, unfolds=True, passed_over=r"[A-Z*]+\s")
SIGNS = Signs(
    openings=(
        Opening(r"Total: \d", "hint", r"^ss -s"),
        Opening(r"sockets: used \d", "hint", r"/proc/net/sockstat\b"),
    )
)
