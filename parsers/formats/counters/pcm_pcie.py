"""`pcm-pcie`, text or CSV: cache lines that devices moved on each socket, in each interval."""

import re
from collections.abc import Iterator
from functools import reduce

import numpy as np

from narrows.model.counter_roles import LINE
from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.sheet import At, Sheet
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid, Instances
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text import delimited
from narrows.parsers.text.cells import Figures, changes

_HEADER = re.compile(r"Skt\W{1,8}PCIe?RdCur")
_KINDS = ("Total", "Miss", "Hit")
# A partial write first reads its line (RFO), so it counts both ways, as PCM has it.
_READS = ("PCIRdCur", "PCIeRdCur", "PCIeNSRd", "RFO", "CRd", "DRd")
_WRITES = ("ItoM", "ItoMCacheNear", "RFO", "PCIeWiLF", "PCIeItoM", "PCIeNSWr", "PCIeNSWrF")
_BYTES = {
    "pcie.to_device_bytes": ("PCIe Rd (B)", _READS),
    "pcie.to_host_bytes": ("PCIe Wr (B)", _WRITES),
}
_DDIO = {"Total": "ddio.requests", "Miss": "ddio.misses"}


def _columns(words: list[str]) -> list[str] | None:
    line = "|".join(words) if "|" not in words else " ".join(words)
    return [*delimited.cells(line, "|"), ANY_MORE] if _HEADER.search(line) else None


def tables(sheet: Sheet) -> Iterator[tuple[Grid, Instances]]:
    """With each row's kind: Total, Miss, Hit or none."""
    cells = pcm.cells_under(sheet.document, _HEADER, _KINDS)
    kinds, kind_of = cells.sorted_by(lambda words: words[-1] * (words[-1] in _KINDS))
    widths = cells.each(lambda words: len(words) - (words[-1] in _KINDS))
    for grid in sheet.grids(cells, _columns):
        is_socket = cells.match(grid.codes(grid.columns[0]), r"^\d{1,3}$")
        grid = grid.where(is_socket & (widths[grid.lines] == len(grid.columns)))
        yield grid, Instances(kinds, kind_of[grid.lines])


def _bytes(grid: Grid, total: str, events: tuple[str, ...]) -> Figures:
    if total in grid.columns or not (counted := set(events) & set(grid.columns)):
        return grid.signed(total)
    return reduce(np.add, map(grid.signed, counted)) * LINE


def sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet = pcm.new_sheet(document)
    for grid, kinds in tables(sheet):
        at = At(sheet.begin(changes(grid.headings), None, seconds), grid.instances(grid.columns[0]))
        for kind in kinds.names:
            own, part = at.rows(rows := kinds.named(kind)), grid.where(rows)
            if kind in _DDIO:
                sheet.total(_DDIO[kind], own, part.signed("ItoM"))
            for metric, (total, events) in _BYTES.items() if kind in ("", "Total") else ():
                sheet.total(metric, own.renamed("socket".__add__), _bytes(part, total, events))
    return sheet


FORMAT = pcm.pcm_format("pcm-pcie", "pcm-pcie 1 -B -e [-csv=FILE]", _HEADER, sheet_of, r"\*")
SIGNS = Signs("pcm-pcie pcm-pcie.x")
