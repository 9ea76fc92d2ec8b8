"""/proc/net/softnet_stat: hexadecimal, with a row for each online CPU."""

import re

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import layouts
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Cells, Figures, Places, changes, numbered, turns

_ROW = r"[0-9a-f]{8}(?: [0-9a-f]{8}){8,19}$"
_METRICS = ("softnet.processed", "softnet.dropped", "softnet.squeezed")
_CPU_COLUMN = 12  # from Linux 5.10
_WIDTH = 32
# Columns 4 to 8 have been zero since Linux 2.6, which tells this from any other dump.
_SIGN = r"(?:[0-9a-f]{8} ){3}(?:0{8} ){5}[0-9a-f]{8}\b"


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, whole=_ROW)
    lines = cells.where(lambda words: re.match(_ROW, " ".join(words)))
    lines = lines[cells.counts[lines] == cells.counts[lines[:1]]]
    # Without a column for the CPU, any other line ends a reading.
    printed = _hexadecimal(cells, cells.at(lines, _CPU_COLUMN))
    apart = changes(lines - np.arange(len(lines)))
    starts = apart if np.isnan(printed).any() else turns(numbered(printed)[0], apart)
    rows = np.arange(len(lines))
    cpus = np.where(np.isnan(printed), rows - np.maximum.accumulate(rows * starts), printed)
    cpus = cpus.astype(int)
    for layout in layouts(document, reading, cells, lines, cpus, starts):
        names = list(map(str, cpus[lines.searchsorted(layout.lines[0])]))
        for place, metric in enumerate(_METRICS):
            totals = _hexadecimal(cells, layout.codes(range(len(names)), place))
            layout.add(metric, names, totals, _WIDTH)
    return reading


def _hexadecimal(cells: Cells, codes: Places) -> Figures:
    numbers, firsts = numbered(codes.ravel())
    words = cells.words(codes.ravel()[firsts])
    values = np.array([int(word, 16) if len(word) == 8 else None for word in words], float)
    return values[numbers].reshape(codes.shape)


FORMAT = linux_format(
    "/proc/net/softnet_stat", "cat /proc/net/softnet_stat", _SIGN, _parse, unfolds=True
)
SIGNS = Signs(
    openings=(Opening(r"[0-9a-f]{8}(?: [0-9a-f]{8}){8,}\s*$", "marker", r"softnet_stat"),)
)
