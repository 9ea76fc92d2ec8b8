"""`pcm-numa`, text or CSV: each CPU's accesses to local and remote DRAM, in each interval."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.sheet import At, Sheet
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import changes, latest

_HEADER = re.compile(r"Core\W{1,5}IPC\W{1,5}Instructions\W{1,5}Cycles\W{1,8}Local DRAM")
_ELAPSED = re.compile(r"Time elapsed: (?P<milliseconds>\d{1,12}) ms")
_METRICS = ("core.instructions", "core.cycles", "core.local_dram", "core.remote_dram")


def _columns(words: list[str]) -> list[str] | None:
    return ["Core", "IPC", *_METRICS] if _HEADER.search(" ".join(words)) else None


def sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet, cells = pcm.new_sheet(document), pcm.cells_under(document, _HEADER)
    elapsed = sheet.matched(cells, _ELAPSED)
    for grid in sheet.grids(cells, _columns):
        stated = elapsed.figures("milliseconds", 1e-3)
        lengths = latest(elapsed.lines, stated, grid.headings, seconds or np.nan)
        cpus = grid.instances("Core").renamed(
            lambda cpu: ALL if cpu == "*" else cpu * cpu.isdecimal()
        )
        at = At(sheet.begin(changes(grid.headings), None, lengths), cpus)
        for metric in _METRICS:
            sheet.total(metric, at, grid.signed(metric))
    return sheet


FORMAT = pcm.pcm_format("pcm-numa", "pcm-numa 1 [-csv=FILE]", _HEADER, sheet_of, r"\*")
SIGNS = Signs("pcm-numa pcm-numa.x")
