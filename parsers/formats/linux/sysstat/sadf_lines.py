"""`sadf -p`, which is also what sadf prints unasked: one figure to a line."""

import re

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import labelled_grid
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.linux.sysstat.sadf import read_sadf
from narrows.parsers.formats.linux.sysstat.tables import WHOLE_LINE
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import alike
from narrows.parsers.text.cells import changes

# Mail turns the tabs into spaces.
_LINE = (
    r"(?P<host>\S+)[ \t]+(?P<interval>[1-9][0-9]{0,6})[ \t]+"
    r"(?P<timestamp>\d{4}-\d\d-\d\d [\d:]{8}(?: [A-Z]+)?|1\d{9})"
    r"[ \t]+(?P<device>\S+)[ \t]+(?P<column>[%a-zA-Z]\S*)[ \t]+(?P<value>[\d.,]+)$"
)
_CPU = re.compile(r"all|cpu\d+")
_FIXED = ("host", "interval", "timestamp", "device")
_DEVICES = {"rxpck/s": "IFACE", "rxerr/s": "IFACE", "%util": "DEV"}


def _parse(document: Document) -> Reading:
    reading = Reading(clock="wall")
    cells = whole_cells(document, reading, WHOLE_LINE)
    lines = matched_grid(document, reading, cells, re.compile(f"^{_LINE}"))
    fixed = np.column_stack([lines.codes(name) for name in _FIXED])
    names, values, grids = lines.codes("column"), lines.codes("value"), []
    # The lines of one time and device are a row.
    for rows in alike(names, changes(fixed[:, 2]) | changes(fixed[:, 3])):
        device, *own = lines.cells.words(np.append(fixed[rows[0, 0], 3], names[rows[0]]))
        key = next((_DEVICES[name] for name in own if name in _DEVICES), "-")
        key = "CPU" if _CPU.fullmatch(device) else key
        if key != "-" or device == "-":
            table = lines.cells.rearranged(np.hstack([fixed[rows[:, 0]], values[rows]]))
            heading = (*_FIXED[:3], key, *own)
            grids.append(labelled_grid(document, reading, table, heading, np.arange(len(rows))))
    return read_sadf(document, reading, grids)


FORMAT = linux_format("sadf -p", "sadf FILE -- -A", _LINE, _parse, unfolds=True)
