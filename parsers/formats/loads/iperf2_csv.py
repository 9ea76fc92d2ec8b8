"""iperf 2's -y C: stamp, two addresses and ports, stream, interval, bytes, bit/s, then UDP's."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import labelled_grid
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.iperf2 import apply_command, summarise
from narrows.parsers.formats.loads.iperf_rows import Row
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text import delimited
from narrows.parsers.text.cells import Figures, Places, flagged, forms_of, matching
from narrows.parsers.text.numbers import decimal, whole

_INTERVAL = re.compile(r"(?P<start>\d{1,9}\.\d+)-(?P<end>\d{1,9}\.\d+)")
_COLUMNS = ("peer", "port", "stream", "interval", "bytes", "rate", "jitter", "lost", "datagrams")
_SIGN = re.compile(
    rf'^"?\d[\d.,E+]{{5,22}}"?[,;\t].{{10,140}}[,;\t] ?"?{_INTERVAL.pattern}"?[,;\t]', re.M
)


def recognises(document: Document) -> bool:
    head = document.text[:4096]
    return bool(_SIGN.search(head)) and any(map(_row, delimited.rows(head)))


class _Table:
    def __init__(self, document: Document) -> None:
        cells = document.cells(delimited.delimiter_of(document.text))
        grid = labelled_grid(document, Reading(), cells, _COLUMNS, flagged(cells.counts > 8), 3)
        starts, ends = _bounds_of(cells.spellings.take(grid.codes("interval"))).T
        whole = ~np.isnan(starts + grid.signed("stream") + grid.figures("rate"))
        self.grid, self.starts, self._ends = grid.where(whole), starts[whole], ends[whole]
        self.stream = self.grid.instances("stream").renamed(_stream)
        self.has_loss = ~np.isnan(self.grid.signed("lost")) & (cells.counts[self.grid.lines] > 11)

    def figures(self, rows: Places) -> Figures:
        rates = self.grid.at(rows).figures("rate")
        return np.column_stack([self.starts[rows], self._ends[rows], rates])

    def listed(self, rows: Places) -> list[Row]:
        return list(filter(None, map(_row, self.grid.cells.lines(self.grid.lines[rows]))))


def _bounds_of(intervals: Any) -> Figures:
    """Each one's start and end, or NaN."""
    forms, form_of = forms_of(intervals)
    sound = matching(forms, f"^{_INTERVAL.pattern}$")[form_of]
    spans = np.full((len(sound), 2), np.nan)
    bounds = pc.split_pattern(intervals.filter(sound), "-").flatten().cast(pa.float64())
    spans[sound] = bounds.to_numpy().reshape(-1, 2)
    return spans


def _stream(cell: str) -> str:
    return "SUM" if cell.startswith("-") else cell


def _results(document: Document) -> common.Results:
    table = _Table(document)
    own, reports = flagged(~table.has_loss), flagged(table.has_loss)
    load = Load(tool="iperf2", protocol="udp" if len(reports) else None)
    load.peer = next(iter(table.grid.words("peer", np.arange(len(table.grid))[:1])), None)
    own, reports = (own, reports) if len(own) else (reports, own)
    result = summarise(load, table, own, table.listed(reports))
    apply_command(load, document.command)
    return [result]


def _row(cells: Sequence[str]) -> Row | None:
    interval = _INTERVAL.fullmatch(cells[6].strip()) if len(cells) > 8 else None
    if not interval or whole(cells[5]) is None or (rate := whole(cells[8])) is None:
        return None
    fields = (_stream(cells[5]), "", float(interval[1]), float(interval[2]), rate, "")
    if len(cells) < 12:
        return Row(*fields)
    lost, datagrams = (common.whole(whole(cell)) for cell in cells[10:12])
    return Row(*fields, common.times(decimal(cells[9]), 1e-3), lost, datagrams)


FORMAT = common.load_format("iperf2 CSV", "iperf -c HOST -y C", recognises, _results, unfolds=True)
