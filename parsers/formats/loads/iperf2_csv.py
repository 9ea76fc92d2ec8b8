"""iperf 2's -y C: stamp, two addresses and ports, stream, interval, bytes, bit/s, then UDP's."""

import re
from collections.abc import Sequence

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.iperf2 import apply_command, summarise
from narrows.parsers.formats.loads.iperf_rows import Row
from narrows.parsers.text import delimited
from narrows.parsers.text.numbers import decimal, whole

_INTERVAL = re.compile(r"(\d{1,9}\.\d+)-(\d{1,9}\.\d+)")
_SIGN = re.compile(
    rf'^"?\d[\d.,E+]{{5,22}}"?[,;\t].{{10,140}}[,;\t] ?"?{_INTERVAL.pattern}"?[,;\t]', re.M
)


def recognises(document: Document) -> bool:
    head = document.text[:4096]
    return bool(_SIGN.search(head)) and any(map(_row, delimited.rows(head)))


def _results(document: Document) -> common.Results:
    lines = [(cells, row) for cells in delimited.rows(document.text) if (row := _row(cells))]
    rows = [row for _, row in lines]
    own = [row for row in rows if row.lost is None]
    reports = [row for row in rows if row.lost is not None]
    load = Load(tool="iperf2", protocol="udp" if reports else None)
    load.peer = lines[0][0][3].strip() if lines else None
    result = summarise(load, own, reports) if own else summarise(load, reports, [])
    apply_command(load, document.command)
    return [result]


def _row(cells: Sequence[str]) -> Row | None:
    interval = _INTERVAL.fullmatch(cells[6].strip()) if len(cells) > 8 else None
    if not interval or (stream := whole(cells[5])) is None or (rate := whole(cells[8])) is None:
        return None
    name = "SUM" if stream < 0 else f"{stream:.0f}"
    fields = (name, "", float(interval[1]), float(interval[2]), rate, "")
    if len(cells) < 12:
        return Row(*fields)
    lost, datagrams = (common.whole(whole(cell)) for cell in cells[10:12])
    return Row(*fields, common.times(decimal(cells[9]), 1e-3), lost, datagrams)


FORMAT = common.load_format("iperf2 CSV", "iperf -c HOST -y C", recognises, _results)
