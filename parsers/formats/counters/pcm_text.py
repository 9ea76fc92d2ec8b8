"""`pcm` as it prints on a terminal. Its columns differ with the CPU and the release."""

import re
from itertools import product

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.sheet import At, Sheet, positive
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, labelled_grid
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Cells, Places, latest

# A sample's tables, in the order that they are printed.
_TITLES = {
    "cores": "Core (SKT) |",
    "incoming": "traffic coming to CPU/socket through",
    "outgoing": "traffic outgoing from CPU/socket through",
    "memory": "MEM (GB)->",
}
_LEADS = {"CPUs": r"\d{1,5} \d{1,3} \d+[.,]\d+ ", "sockets": r"SKT \d{1,3} ", "host": r"TOTAL \* "}
_RESIDENCY = re.compile(r"(?P<state>C\d+) core residency: (?P<percent>[\d.,]+)%")
_TICKS = re.compile(r"Time \(TSC\): ?(?P<ticks>\d+[KMGT]?) ticks")


def _title(words: list[str]) -> tuple[str, ...] | None:
    """The table's name, and then its columns."""
    line = " ".join(words)
    names = [name.strip() for name in line.split("|")[1:] if name.strip()]
    return next(((table, *names) for table, title in _TITLES.items() if title in line), None)


def _lead(words: list[str]) -> str | None:
    return next((what for what, lead in _LEADS.items() if re.match(lead, " ".join(words))), None)


def _sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet, cells = pcm.new_sheet(document), document.cells(edit=pcm.as_cells)
    (titles, title_of), (leads, lead_of) = cells.sorted_by(_title), cells.sorted_by(_lead)
    heads, lines = np.flatnonzero(title_of >= 0), np.arange(len(cells))
    order = np.array([list(_TITLES).index(title[0]) for title in titles])[title_of[heads]]
    of_head = sheet.begin(np.diff(order, prepend=0) <= 0, None, seconds)
    intervals, under = latest(heads, of_head, lines, -1), latest(heads, title_of[heads], lines, -1)
    kind = re.search(r"\b([QU]PI)\b[^\n]*CPU/socket", document.text)
    sheet.link_type = kind[1] if kind else None
    for (title, (table, *names)), (number, lead) in product(enumerate(titles), enumerate(leads)):
        own = np.flatnonzero((under == title) & (lead_of == number))
        own = own[cells.counts[own] == 2 + len(names)] if table == "cores" else own
        grid = labelled_grid(document, sheet.reading, cells, ["first", "second", *names], own)
        at = At(intervals[own], grid.instances("first" if lead == "CPUs" else "second"))
        if len(own) and table == "cores":
            _add_cores(sheet, at.named(ALL) if lead == "host" else at, grid, lead)
        elif len(own) and lead == "sockets" and table == "memory":
            pcm.add_memory(sheet, at, grid)
        elif len(own) and lead == "sockets":
            _add_links(sheet, at, grid, table)
    _add_host(sheet, cells, intervals)
    return sheet


def _add_cores(sheet: Sheet, at: At, grid: Grid, lead: str) -> None:
    pcm.add_core(sheet, at.renamed("socket".__add__) if lead == "sockets" else at, grid)
    if lead != "CPUs":  # early releases have one table
        pcm.add_memory(sheet, at, grid)
        return
    for cpu, socket in zip(at.of.names, grid.signed("second")[at.of.last_rows()], strict=True):
        if cpu.isdecimal() and socket >= 0:
            sheet.place(int(cpu), int(socket))


def _add_links(sheet: Sheet, sockets: At, grid: Grid, table: str) -> None:
    """A row has each link's amount, and after a bar each link's percentage."""
    cells, received = grid.cells, []
    count = [*cells.lines(grid.lines[:1])[0], "|"].index("|") - 2
    for link in range(count):
        at = sockets.renamed(f"{{}}/{link}".format)
        amounts = cells.figures(cells.at(grid.lines, 2 + link), base=1000)
        received.append((at, amounts))
        if table == "outgoing":
            sheet.total("link.total_bytes", at, amounts)
            sheet.add(
                "link.utilization", at, cells.figures(cells.at(grid.lines, 3 + count + link), 0.01)
            )
    pcm.add_incoming(sheet, received if table == "incoming" else [])


def _add_host(sheet: Sheet, cells: Cells, intervals: Places) -> None:
    states, ticks = sheet.matched(cells, _RESIDENCY), sheet.matched(cells, _TICKS)
    states, ticks = (one.where(intervals[one.lines] >= 0) for one in (states, ticks))
    at = At(intervals[states.lines], states.instances("state")).only("C0".__ne__)
    sheet.add(
        "idle.time",
        at.renamed(lambda state: f"{state}/{ALL}"),
        states.figures("percent", 0.01),
    )
    own = intervals[ticks.lines]
    seconds = positive(ticks.signed("ticks")) / (sheet.inventory.cpu_hz or np.nan)
    sheet.seconds[own] = pcm.first_known(sheet.seconds[own], seconds)


_SIGN = "|".join(map(re.escape, _TITLES.values()))
FORMAT = pcm.pcm_format("pcm", "pcm 1", _SIGN, _sheet_of, r"SKT|TOTAL|\*")
SIGNS = Signs("pcm pcm.x", own_words=r"Detected |Update every|Cleaning up")
