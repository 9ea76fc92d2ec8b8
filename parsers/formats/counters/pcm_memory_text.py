"""`pcm-memory` as it prints on a terminal, with the sockets side by side."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.sheet import At, Sheet
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Figures, latest, numbered, replacing, turns

_SIGN = re.compile(r"Mem Ch +\d+: Reads|(?:NODE|SKT) *\d+ Mem Read|System Read Throughput")
_SOCKET = re.compile(r"-- Socket (?P<socket>\d{1,3}) --")
_FIGURE = re.compile(
    r"(?:Mem Ch (?P<channel>\d{1,3}) : (?P<reads>Reads)|-- (?P<writes>Writes)"
    r"|(?:(?:NODE|SKT) ?\d+ |-- (?=HBM))(?P<tier>PMM|HBM) (?:Read|Write)"
    r"|(?:(?:NODE|SKT) ?(?P<socket>\d{1,3}) Mem|System) (?P<way>Read|Write)(?: Throughput)?)"
    r" ?\(MB/s\) : (?P<rate>-?[\d.,]+) --"
)
_SPACED = replacing({":": " : ", "--|": " --|", "|--": "|-- "})


def _sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet, cells = pcm.new_sheet(document), document.cells(edit=_SPACED)
    found, titles = sheet.matched(cells, _FIGURE), sheet.matched(cells, _SOCKET)
    grid, rates = found, found.signed("rate") * 1e6
    columns = found.described(lambda one: str(one.string.count("||", 0, one.start())))
    sockets, channels = grid.figures("socket"), grid.figures("channel")
    title_columns = titles.described(lambda one: str(one.string.count("||", 0, one.start())))
    for column, rows in columns.groups():
        above, reads = title_columns.named(column), rows[channels[rows] >= 0]
        titled = latest(
            titles.lines[above],
            titles.figures("socket")[above],
            found.lines[rows],
            int(column),
        )
        sockets[rows] = np.where(grid.codes("way")[rows], sockets[rows], titled)
        own = latest(reads, channels[reads], rows)
        channels[rows] = np.where(grid.codes("writes")[rows], own, channels[rows])
    ways = found.described(
        lambda one: (one["reads"] or one["writes"] or one["way"] or "").lower().rstrip("s")
    )
    places = _numbered(sockets).beside(_numbered(channels), "{}/{}".format)
    keys = places.beside(ways, "{} {}".format).of_row
    tiers = grid.codes("tier") > 0
    starts = np.zeros(len(grid), bool)
    starts[~tiers] = turns(keys[~tiers])
    at = At(sheet.begin(starts, None, seconds), places)
    for way, rows in ways.groups():
        if way:
            sheet.add(f"memory.{way}_bytes", at.rows(rows), rates[rows])
    for tier, rows in grid.instances("tier").groups():
        if tier:
            pcm.add_tier(sheet, At(at.intervals, _numbered(sockets)).rows(rows), tier, rates[rows])
    return sheet


def _numbered(figures: Figures) -> Instances:
    of_row, firsts = numbered(np.nan_to_num(figures, nan=-1))
    return Instances([f"{one:.0f}" if one >= 0 else ALL for one in figures[firsts]], of_row)


FORMAT = pcm.pcm_format(
    "pcm-memory", "pcm-memory 1", _SIGN, _sheet_of, r"\|-- +(?:SKT|NODE|System)"
)
SIGNS = Signs("pcm-memory pcm-memory.x", openings=(Opening(r"\|-{30,}\|", "heading"),))
