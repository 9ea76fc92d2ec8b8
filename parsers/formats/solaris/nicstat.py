"""nicstat, from Solaris or Linux. Its %Util is not read: some versions compute it wrongly."""

import re

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import read_grids
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text import stamps

# With -x the time stands in the heading, and the interface under it.
_HEADING = re.compile(r"^[ \t]*(?:Time\s+Int|\d\d:\d\d:\d\d)\s+(?:rKB/s|rMbps|RdKB|RdMbps)\s", re.M)
_PROTOCOL_TABLES = ("InKB", "InDG")
_KILOBYTE, _MEGABIT = 1024, 2**20 / 8
_COLUMNS = {
    **dict.fromkeys(("rKB/s", "RdKB"), ("nic.rx_bytes", _KILOBYTE)),
    **dict.fromkeys(("wKB/s", "WrKB"), ("nic.tx_bytes", _KILOBYTE)),
    **dict.fromkeys(("rMbps", "RdMbps"), ("nic.rx_bytes", _MEGABIT)),
    **dict.fromkeys(("wMbps", "WrMbps"), ("nic.tx_bytes", _MEGABIT)),
    **dict.fromkeys(("rPk/s", "RdPkt"), ("nic.rx_packets", 1)),
    **dict.fromkeys(("wPk/s", "WrPkt"), ("nic.tx_packets", 1)),
    "IErr": ("nic.rx_errors", 1),
    "OErr": ("nic.tx_errors", 1),
}


def parse(document: Document) -> Reading:
    reading, cells = Reading(), document.cells()
    for grid in (grids := read_grids(document, reading, cells, _columns)):
        if not grid.skips.any():
            zero = np.zeros(len(grid), int)
            grid.stamps = stamps.stamps_in(cells, grid.headings, zero, zero + 1)
        grid.pace(("Int",), document.interval, from_boot=True)
        grid.add_columns(_COLUMNS, grid.instances("Int"))
    if grids and not reading.samples:
        reading.warnings.append(
            f"{document.name}: nicstat's first rows are means since boot, and there are no others. "
            "Run `nicstat 1 10` during the load."
        )
    return reading


def _columns(words: list[str]) -> list[str] | None:
    if words[0] in _PROTOCOL_TABLES:  # of -a, whose rows are not links
        return []
    names = words[2:] if words[:2] == ["Time", "Int"] else words
    return ["Int", *names] if names and names[0] in _COLUMNS else None


FORMAT = Format(
    "nicstat",
    "Solaris",
    "nicstat 1 10",
    showing(_HEADING, "KB", "Mbps"),
    parse,
    unfolds=True,
    passed_over=r"TCP|UDP",
)
SIGNS = Signs("nicstat", "interval")
