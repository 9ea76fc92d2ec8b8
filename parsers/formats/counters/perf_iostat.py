"""`perf iostat`: payload through each PCIe root bus, in MiB that it labels MB."""

import re

import numpy as np

from narrows.parsers.formats.counters.perf_stat_text import ELAPSED
from narrows.parsers.formats.counters.sheet import At, Sheet, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import showing
from narrows.parsers.text.cells import changes
from narrows.parsers.text.numbers import whole

_ROW = re.compile(
    r"^(?:(?P<time>\d+[.,]\d+)\s)?(?P<port>[0-9a-f]{4}:[0-9a-f]{2})"
    + "".join(rf"\s(?P<count{place}>\d[\d.,]*)" for place in range(4))
    + "$"
)
# Inbound is what a device asks for: its read is payload that travels to it.
_COLUMNS = ("to_device", "to_host", "to_host", "to_device")
_MIB = 2**20


def _sheet_of(document: Document) -> Sheet:
    sheet, title = Sheet(document), re.search(r'Read\(MB\)"?([,;])', document.text)
    cells = document.cells(title[1] if title else None)
    rows, elapsed = sheet.matched(cells, _ROW), sheet.matched(cells, ELAPSED)
    if np.isnan(times := rows.figures("time")).any():
        run = cells.where(lambda words: "Read(MB)" in "".join(words)).searchsorted(rows.lines)
        seconds = np.append(elapsed.figures("seconds"), np.nan)
        intervals = sheet.begin(changes(run), None, seconds[elapsed.lines.searchsorted(rows.lines)])
    else:
        intervals = sheet.begin_at_times(times)
    at = At(intervals, rows.instances("port"))
    for place, way in enumerate(_COLUMNS):
        codes, counts = rows.codes(f"count{place}"), rows.figures(f"count{place}")
        grouped = cells.match(codes, "[.,]")
        counts[grouped] = list(map(whole, cells.words(codes[grouped])))
        sheet.total(f"pcie.{way}_bytes", at, counts * _MIB)
    return sheet


FORMAT = sheet_format(
    "perf iostat",
    "perf iostat [-I 1000]",
    showing(r"Inbound Read\(MB\)", within=100_000),
    _sheet_of,
)
