"""collectl: its brief, verbose and detailed tables, and the plot format of -P."""

import re
from collections import Counter
from collections.abc import Mapping

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Instances, read_grids
from narrows.parsers.formats.linux.common import linux_format, named_nic, whole_cells
from narrows.parsers.formats.linux.cpu_times import add_cpu_times
from narrows.parsers.formats.linux.memory.capacity import KIB
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import latest
from narrows.parsers.text.numbers import decimal

_COMMAND = "collectl -sCDNm -oT -i 2 -c 5"
_HEADING = (
    r"#.*(?:cpu +sys +inter +ctxsw|KBRead +R|KBIn +PktIn|User +Nice +Sys +Wait|KBytes +Merged"
    r"|Free +Buff +Cach|\[(?:CPU|DSK|NET|MEM)[\]:])"
)
_RECORD = re.compile(r"### RECORD \d+ >>> (\S+) <<< \(1\d{9}\.\d+\) \(.* (?P<time>[\d:]{8}) ")
_PLOTTED = re.compile(r"\[(CPU|DSK|NET|MEM)(?::(\S+))?\](\S+)")
_TIMES = {
    **dict.fromkeys(("User", "Nice"), "cpu.user"),
    **dict.fromkeys(("IRQ", "Irq"), "cpu.irq"),
    "Sys": "cpu.system",
    "Wait": "cpu.iowait",
    "Soft": "cpu.softirq",
    "Steal": "cpu.steal",
    "Idle": "cpu.idle",
}
# Each metric's scale, and its names in the various tables. A repeated name is numbered.
_SPELLINGS = {
    "cpu.interrupts": (1, "inter Intr Intrpt/sec"),
    "cpu.context_switches": (1, "ctxsw Ctxsw Ctx/sec"),
    "cpu.runnable": (1, "RunT RunTot"),
    "cpu.blocked": (1, "BlkT BlkTot"),
    "disk.read_bytes": (KIB, "KBRead KBytes ReadKBTot RKBytes"),
    "disk.write_bytes": (KIB, "KBWrit KBWrite KBytes2 WriteKBTot WKBytes"),
    "disk.reads": (1, "Reads IOs ReadTot"),
    "disk.writes": (1, "Writes IOs2 WriteTot"),
    "disk.busy": (0.01, "Util"),
    "nic.rx_bytes": (KIB, "KBIn RxKBTot RxKB"),
    "nic.tx_bytes": (KIB, "KBOut TxKBTot TxKB"),
    "nic.rx_packets": (1, "PktIn RxPktTot RxPkt"),
    "nic.tx_packets": (1, "PktOut TxPktTot TxPkt"),
    "nic.rx_drops": (1, "RxDrp"),
    "nic.tx_drops": (1, "TxDrp"),
    "ram.swap_used": (KIB, "SwapUsed"),
    "ram.swap_in": (KIB, "SwapIn"),
    "ram.swap_out": (KIB, "SwapOut"),
}
_METRICS = {
    name: (metric, scale) for metric, (scale, names) in _SPELLINGS.items() for name in names.split()
}


def _parse(document: Document) -> Reading:
    reading = Reading(clock="time-of-day")
    cells = whole_cells(document, reading)
    asked = decimal("".join(document.option("i")[:1]).partition(":")[0])
    records = matched_grid(document, reading, cells, _RECORD)
    reading.inventory.hostname = next((record[1] for record in records.examples), None)
    for grid in read_grids(document, reading, cells, _columns, lead=lambda _: 0):
        grid.stamps = latest(records.lines, records.times("time"), grid.lines)
        if "Time" in grid.columns:
            grid.stamps = grid.times("Time")
        grid.pace(("Cpu", "Name"), asked or (1.0 if document.command else None))
        _read(grid, reading)
    return reading


def _columns(words: list[str]) -> list[str] | None:
    if not re.match(_HEADING, " ".join(words)):
        return [] if words[0].startswith("#") else None
    seen: Counter[str] = Counter()
    names = []
    for word in filter(None, (words[0].removeprefix("#"), *words[1:])):
        seen[word] += 1
        names.append(word + (str(seen[word]) if seen[word] > 1 else ""))
    return names


def _read(grid: Grid, reading: Reading) -> None:
    plotted: dict[tuple[str, str], dict[str, str]] = {}
    for match in filter(None, map(_PLOTTED.fullmatch, grid.columns)):
        plotted.setdefault((match[1], match[2] or ALL), {})[match[3].rstrip("%")] = match[0]
    for (kind, instance), columns in plotted.items():
        if kind == "NET" and instance != ALL:
            named_nic(reading.inventory, instance)
        _add(grid, instance, columns)
    if plotted:
        return
    key = next((key for key in ("Cpu", "Name") if key in grid.columns), None)
    for name in grid.instances("Name").names if key == "Name" and "KBIn" in grid.columns else ():
        named_nic(reading.inventory, name)
    _add(grid, grid.instances(key) if key else ALL, {column: column for column in grid.columns})
    # The brief table has only the busy time, and the kernel's part of it.
    busy, system = grid.figures("cpu", 0.01), grid.figures("sys", 0.01)
    grid.add("cpu.user", ALL, (busy - system).clip(0))
    grid.add("cpu.system", ALL, system)
    grid.add("cpu.idle", ALL, (1 - busy).clip(0))


def _add(grid: Grid, of: Instances | str, columns: Mapping[str, str]) -> None:
    """`columns` maps each plain name to the grid's."""
    add_cpu_times(grid, of, {columns[name]: m for name, m in _TIMES.items() if name in columns})
    for name, column in columns.items():
        if name in _METRICS:
            metric, scale = _METRICS[name]
            grid.add(metric, of, grid.figures(column, scale, suffixed=scale))
    if "Util" in columns:
        # Its own queue length is of the busy time only. The rate times the wait is of all of it.
        wait = grid.figures(columns.get("Wait3") or columns.get("Wait", ""), 1e-3)
        counts = (columns.get(name) for name in ("IOs", "IOs2", "Reads", "Writes"))
        requests = sum(grid.figures(column) for column in counts if column)
        # Waits are in whole milliseconds, so a fast disk's reads as none.
        wait[wait == 0] = float("nan")
        grid.add("disk.latency", of, wait)
        grid.add("disk.queue", of, requests * wait)
    if "Free" in columns:
        spare = (columns.get(name) for name in ("Free", "Buf", "Buff", "Cach", "Cached"))
        free, *caches = (grid.figures(column, KIB) for column in spare if column)
        grid.add("ram.available", ALL, sum(caches, free))


FORMAT = linux_format(
    "collectl", _COMMAND, _HEADING, _parse, unfolds=True, passed_over=r"### RECORD"
)
SIGNS = Signs("collectl")
