"""`pcm-iio` as it prints on a terminal: a table for each I/O stack, then the devices on it."""

import re

import numpy as np

from narrows.model.inventory import PciDevice
from narrows.model.metrics import ALL
from narrows.model.quantities import GIGATRANSFERS
from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.pcm_iio_csv import PART, add_parts, part_name, stack_name
from narrows.parsers.formats.counters.sheet import At, Sheet
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Instances, labelled_grid
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import latest, turns

_HEADER = re.compile(r"\| *IB write")
_DEVICE = re.compile(
    r"\|((?:\w{4}:)?\w\w:\w\w\.\d) *\|Gen(\d) x(\d{1,2}) *\|(?:\w{4}:\w{4})? *(.*)"
)


def _sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet, cells = pcm.new_sheet(document), document.cells("|", edit=pcm.as_cells)
    headings = cells.where(lambda words: any(word.startswith("IB write") for word in words))
    sockets, socket_of = cells.sorted_by(lambda words: _socket(words[0]))
    titled = np.flatnonzero(socket_of >= 0)
    above = Instances([*sockets, ALL], latest(titled, socket_of[titled], headings, len(sockets)))
    titles = labelled_grid(document, sheet.reading, cells, ["title"], headings, 1)
    stacks = above.beside(titles.instances("title"), lambda at, name: f"{at}/{stack_name(name)}")
    stacks = stacks.renamed(str)
    intervals = sheet.begin(turns(stacks.of_row), None, seconds)
    cards = _cards(document, sheet)
    for grid in sheet.grids(cells, _columns):
        if len(grid := grid.where(grid.instances("Part").where(PART.match))):
            own = headings.searchsorted(grid.headings)
            ports = stacks.at(own).beside(
                grid.instances("Part"),
                lambda stack, part: cards.get(stack) or part_name(stack, part),
            )
            add_parts(sheet, At(intervals[own], stacks.at(own)), ports, grid)
    return sheet


def _socket(line: str) -> str | None:
    found = re.fullmatch(r"Socket ?(\d{1,3})", line)
    return found and f"socket{found[1]}"


def _columns(words: list[str]) -> list[str] | None:
    names = [word.removesuffix(" (bytes)") for word in words[2:]]
    return ["", "Part", *names, ANY_MORE] if "IB write" in names else None


def _cards(document: Document, sheet: Sheet) -> dict[str, str]:
    """The list does not say which part a device is on, but a lone card has all the traffic."""
    devices: dict[str, set[str]] = {}
    socket, stack = ALL, ""
    for line in document.text.split("\n"):
        socket = _socket(line.strip()) or socket
        if _HEADER.search(line):
            stack = f"{socket}/{stack_name(line.strip().strip('|').partition('|')[0])}"
        elif stack and (device := _DEVICE.search(line)):
            address = (
                device[1].lower() if device[1].count(":") == 2 else f"0000:{device[1].lower()}"
            )
            devices.setdefault(stack, set()).add(address)
            sheet.inventory.pci[address] = PciDevice(
                description=device[4].strip(" |") or None,
                speed=GIGATRANSFERS.get(int(device[2])),
                width=int(device[3]) or None,
            )
    return {
        stack: min(own) for stack, own in devices.items() if len({one[:-2] for one in own}) == 1
    }


FORMAT = pcm.pcm_format("pcm-iio", "pcm-iio 1", _HEADER, _sheet_of)
SIGNS = Signs("pcm-iio pcm-iio.x")
