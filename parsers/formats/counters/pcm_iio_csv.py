"""`pcm-iio -csv`: bytes per second through each part of each I/O stack."""

import re

import numpy as np

from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.sheet import At, Sheet
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid, Instances
from narrows.parsers.text import delimited
from narrows.parsers.text.cells import turns
from narrows.parsers.text.clock import day_start, time_of_day

_HEADER = re.compile(r"Name\W{1,3}Part\W{1,3}IB write", re.IGNORECASE)
# Inbound (IB) is what a device asks for: its read is payload that travels to it.
DIRECTIONS = {
    "IB write": "pcie.to_host_bytes",
    "OB read": "pcie.to_host_bytes",
    "IB read": "pcie.to_device_bytes",
    "OB write": "pcie.to_device_bytes",
}
_IOTLB = {"iotlb lookup": "iommu.lookups", "iotlb miss": "iommu.misses"}
_PLACES = ("Date", "Time", "Socket", "Root Port", "Name", "Part")
_NAMES = {name.lower(): name for name in (*_PLACES, *DIRECTIONS)}
_SOCKET, PART = re.compile(r"Socket\d{1,3}"), re.compile(r"Part\d")
# PCM prints this for a part that it found no port on.
_NO_PORT = "00:00.0"


def stack_name(title: str) -> str:
    number = re.search(r"Stack +(\d+)", title)
    return f"stack{number[1]}" if number else re.sub(r"\W+", "-", title.strip())


def add_parts(sheet: Sheet, stacks: At, ports: Instances, grid: Grid) -> None:
    """A row for each part of a stack. The counts of its IOMMU stand in one of them."""
    names = dict.fromkeys(grid.columns[grid.columns.index("Part") + 1 :])
    for name in names:
        if name in DIRECTIONS:
            sheet.add(DIRECTIONS[name], At(stacks.intervals, ports), grid.signed(name))
        elif name.lower() in _IOTLB:
            sheet.add(_IOTLB[name.lower()], stacks, grid.signed(name), "most")
    # Each figure is one event, and PCM counts them one after another.
    parts = np.bincount(stacks.of.of_row[stacks.intervals == stacks.intervals[0]]).max()
    share = 1 / max(int(parts) * len(DIRECTIONS) + len(names.keys() - DIRECTIONS.keys()), 1)
    for metric in (*DIRECTIONS.values(), *_IOTLB.values()):
        sheet.coverage[metric] = min(sheet.coverage.get(metric, 1.0), share)


def _columns(words: list[str]) -> list[str] | None:
    names = [_NAMES.get(word.lower().removesuffix(" (bytes)"), word) for word in words]
    return [*names, ANY_MORE] if {"Part", "Socket", "Name", *DIRECTIONS} <= set(names) else None


def sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet, cells = pcm.new_sheet(document), document.cells(delimited.delimiter_of(document.text))
    owners: dict[str, str] = {}  # PCM omits the PCI domain, so two ports can share an address

    def port_name(part: str, port: str) -> str:
        named = re.fullmatch(r"(?:\w{4}:)?\w\w:\w\w\.\d", port) and port != _NO_PORT
        if named and owners.setdefault(port, part) == part:
            return port if port.count(":") == 2 else f"0000:{port}"
        return part

    for grid in sheet.grids(cells, _columns):
        sockets, titles = grid.instances("Socket"), grid.instances("Part")
        whole = sockets.where(_SOCKET.fullmatch) & titles.where(PART.match)
        whole &= np.all([grid.codes(name) > 0 for name in DIRECTIONS], axis=0)
        if not len(grid := grid.where(whole)):
            continue
        stacks = sockets.at(whole).beside(
            grid.instances("Name"), lambda socket, name: f"{socket.lower()}/{stack_name(name)}"
        )
        parts = stacks.beside(titles.at(whole), part_name)
        ends = None
        if {"Date", "Time"} <= set(grid.columns):
            ends = grid.times("Date", day_start) + grid.times("Time", time_of_day)
            sheet.reading.clock = "wall"
        intervals = sheet.begin(turns(parts.of_row), ends, seconds)
        ports = parts.beside(grid.instances("Root Port"), port_name)
        add_parts(sheet, At(intervals, stacks), ports, grid)
    return sheet


def part_name(stack: str, title: str) -> str:
    number = re.match(r"\d*", title.removeprefix("Part"))
    return f"{stack}/{number[0] if number else ''}"


FORMAT = pcm.pcm_format("pcm-iio CSV", "pcm-iio 1 -root-port -csv=FILE", _HEADER, sheet_of)
