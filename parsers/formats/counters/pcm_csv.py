"""`pcm -csv`: cores, memory and socket links, as totals of each interval."""

import re

import numpy as np

from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.sheet import At, Sheet, positive
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid
from narrows.parsers.text.cells import Figures

_HEADER = re.compile(
    r"Date\W{1,3}Time\W[^\n]{0,40}?\bIPC\b|^[^\w\n]*System[^\n]*SKT0trafficOut", re.M
)
_CORE = re.compile(r"Core ?(\d{1,5}) \(Socket ?(\d{1,3})\)", re.I)
_SOCKET = re.compile(r"Socket ?(\d{1,3})", re.I)
_LINKS = re.compile(r"SKT(\d{1,3})(?:data ?In|(traffic ?Out))( \(percent\))?", re.I)
_LINK = re.compile(r"([QU]PI)(\d{1,2})")


def sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet = pcm.new_sheet(document)
    for at, groups in pcm.wide_tables(sheet, seconds):
        received: list[tuple[At, Figures]] = []
        for group, grid in groups.items():
            if group == "System":
                pcm.add_core(sheet, at, grid)
                pcm.add_memory(sheet, at, grid)
            elif core := _CORE.fullmatch(group):
                sheet.place(int(core[1]), int(core[2]))
                pcm.add_core(sheet, at.named(core[1]), grid)
            elif socket := _SOCKET.fullmatch(group):
                pcm.add_core(sheet, at.named(f"socket{socket[1]}"), grid)
                pcm.add_memory(sheet, at.named(socket[1]), grid)
            elif links := _LINKS.fullmatch(group):
                received += _add_links(sheet, at, links, grid)
        pcm.add_incoming(sheet, received)
        _time_by_ticks(sheet, at, groups)
    return sheet


def _add_links(sheet: Sheet, at: At, group: re.Match[str], grid: Grid) -> list[tuple[At, Figures]]:
    """Gives what they received."""
    (socket, outgoing, percent), received = group.groups(), []
    for name in dict.fromkeys(grid.columns):
        if link := _LINK.fullmatch(name):
            values = grid.signed(name)
            sheet.link_type, own = link[1], at.named(f"{int(socket)}/{link[2]}")
            if outgoing and percent:
                sheet.add("link.utilization", own, values / 100)
            elif outgoing:
                sheet.total("link.total_bytes", own, values * 1e6)
            elif not percent:
                received.append((own, values * 1e6))
    return received


def _time_by_ticks(sheet: Sheet, at: At, groups: dict[str, Grid]) -> None:
    """The time stamp counter times a sample exactly, once its rate is known."""
    if not (grid := next((one for one in groups.values() if "TIME(ticks)" in one.columns), None)):
        return
    ticks, active, gigahertz = map(positive, map(grid.signed, ("TIME(ticks)", "AFREQ", "CFREQ")))
    exact = ticks * 1e6 / (sheet.inventory.cpu_hz or np.nan)
    rough = ticks * active / gigahertz / 1e3
    sheet.seconds[at.intervals] = pcm.first_known(exact, sheet.seconds[at.intervals], rough)


FORMAT = pcm.pcm_format("pcm CSV", "pcm 1 -csv=FILE", _HEADER, sheet_of)
