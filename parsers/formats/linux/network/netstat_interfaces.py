"""`netstat -i`: a row of totals for each interface."""

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import read_grids
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals
from narrows.parsers.text.stamps import stamp_lines

_COMMAND = "netstat -i"
_COLUMNS = {"RX-OVR": "nic.rx_missed"} | {
    f"{way.upper()}-{column}": f"nic.{way}_{name}"
    for way in ("rx", "tx")
    for column, name in (("OK", "packets"), ("ERR", "errors"), ("DRP", "drops"))
}


def _parse(document: Document) -> Reading:
    cells = whole_cells(document, reading := Reading())
    totals = Totals(document, reading, stamp_lines(cells))
    for grid in read_grids(
        document, reading, cells, lambda words: words if "RX-OK" in words else None
    ):
        nics = grid.instances(grid.columns[0])
        for column in filter(_COLUMNS.__contains__, grid.columns):
            totals.add(_COLUMNS[column], nics, grid.lines, grid.figures(column))
    return totals.recorded()


FORMAT = linux_format(_COMMAND, _COMMAND, r"Iface +MTU +(?:Met +)?RX-OK", _parse, unfolds=True)
SIGNS = Signs(openings=(Opening(r"Kernel Interface table", "hint", r"^netstat -\w*i"),))
