"""dstat, as it prints or as --output writes it. A title stands over each group of columns."""

import re
from functools import partial
from itertools import pairwise

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, read_grids
from narrows.parsers.formats.linux.common import linux_format, named_nic, unusable, whole_cells
from narrows.parsers.formats.linux.cpu_times import add_cpu_times
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text import delimited, stamps
from narrows.parsers.text.cells import replacing

_COMMAND = "dstat -tcdngym 2 6"
_TITLE = r"(?:total[ -](?:cpu[ -])?usage|cpu\d+[ -]usage|(?:dsk|net)/[\w.-]+|memory[ -]usage)"
_PRINTED = rf"(?:-\S+ +)*-*{_TITLE}.*\n\s*.*(?:usr sys|read +writ|recv +send|used +)"
# The titles of several devices of one kind run into each other.
_NEXT_DEVICE = r"-(?=(?:dsk|net|pkt|io)/|cpu\d+-usage|total-cpu)"
_NEXT_CELL = r'"? ?[,;\t] ?"?'
_WRITTEN = rf'(?i:(?:.*?[,;\t"])? ?{_TITLE}{_NEXT_CELL}.*\n\s*.*(?:usr|read|recv|used){_NEXT_CELL})'
_TIMES = {
    "usr": "cpu.user",
    "sys": "cpu.system",
    "idl": "cpu.idle",
    "wai": "cpu.iowait",
    "hiq": "cpu.irq",
    "siq": "cpu.softirq",
    "stl": "cpu.steal",
}
# By the title, up to any slash, and the column. What follows the slash is the instance.
_BYTES = {
    "dsk read": "disk.read_bytes",
    "dsk writ": "disk.write_bytes",
    "net recv": "nic.rx_bytes",
    "net send": "nic.tx_bytes",
    "paging in": "ram.swap_in",
    "paging out": "ram.swap_out",
    "swap used": "ram.swap_used",
}
_COUNTS = {
    "io read": "disk.reads",
    "io writ": "disk.writes",
    "pkt #recv": "nic.rx_packets",
    "pkt #send": "nic.tx_packets",
    "system int": "cpu.interrupts",
    "system csw": "cpu.context_switches",
    "procs run": "cpu.runnable",
    "procs blk": "cpu.blocked",
}
_BARS_APART = replacing({"|": " | "})
_COLON_BETWEEN_GROUPS = r"(?<!\d\d:\d\d)(?<! \d\d):(?!\d\d:\d\d)|(?<=\d\d:\d\d:\d\d):"


def _parse(document: Document) -> Reading:
    reading = Reading(clock="time-of-day")
    delimiter = None
    if re.search(rf"^{_WRITTEN}", document.text, re.MULTILINE):
        delimiter = delimited.delimiter_of(document.text)
    else:
        document = document.edited(_COLON_BETWEEN_GROUPS, "|").edited(">$", "")
    # A figure has a fixed width and may end in its unit, so only a whole line can be trusted.
    cells = whole_cells(
        document, reading, r"[BkMG |]$", delimiter, bytes if delimiter else _BARS_APART
    )
    names = partial(_written, document) if delimiter else _printed
    headings = {
        tuple(words): names(above, words) for above, words in pairwise([[], *cells.examples])
    }
    asked = document.interval or (1.0 if document.command[:1] == ("dstat",) else None)
    for grid in read_grids(
        document, reading, cells, lambda w: headings[tuple(w)], lead=lambda _: 0
    ):
        if "system time" in grid.columns:
            grid.stamps = grid.times("system time", stamps.clock_in)
        # The first row is since boot, or in PCP's dstat blank.
        grid.pace(interval=asked, from_boot=grid.lines[0] == grid.headings[0] + 1)
        _read(grid, reading)
    return reading


def _name(title: str, column: str) -> str:
    title = re.sub(r"[ -](?:cpu[ -])?usage$|^total[ -](?=swap)", "", title.strip("->"))
    return f"{title} {column}"


def _printed(titles: list[str], words: list[str]) -> list[str] | None:
    groups = " ".join(words).replace("time", "date time").split("|")
    titles = [one for one in re.sub(_NEXT_DEVICE, " -", " ".join(titles)).split() if one.strip("-")]
    if len(groups) != len(titles) or not any(re.match(f"-|{_TITLE}", title) for title in titles):
        return None
    pairs = zip(titles, groups, strict=True)
    return [_name(title, name) for title, group in pairs for name in ("|", *group.split())][1:]


def _written(document: Document, titles: list[str], words: list[str]) -> list[str] | None:
    # PCP's dstat repeats the title in each column's name.
    columns = [word.rpartition(":")[2].lower() for word in words]
    if {"usr", "read", "recv", "used"}.isdisjoint(columns):
        return None
    if not "".join(titles[:1]):
        cause = "its first column has no title, so the columns seem to have been moved"
        raise unusable(document, cause, _COMMAND)
    return list(map(_name, map(str.lower, delimited.spanned(titles, len(columns))), columns))


def _read(grid: Grid, reading: Reading) -> None:
    for column in grid.columns:
        title, _, name = column.rpartition(" ")
        kind, _, device = title.partition("/")
        instance, key = ALL if device in ("", "total") else device, f"{kind} {name}"
        if name == "idl":
            cpu = title.removeprefix("cpu") if title.startswith("cpu") else ALL
            add_cpu_times(grid, cpu, {f"{title} {state}": m for state, m in _TIMES.items()})
        elif name == "util":
            grid.add("disk.busy", title.removeprefix("dsk/"), grid.figures(column, 0.01))
        elif key in _BYTES:
            grid.add(_BYTES[key], instance, grid.figures(column))
        elif key in _COUNTS:
            grid.add(_COUNTS[key], instance, grid.figures(column, base=1000))
        if kind == "net" and instance != ALL:
            named_nic(reading.inventory, instance)
    buffers = "memory buff" if "memory buff" in grid.columns else "memory buf"
    free, cache = grid.figures("memory free"), grid.figures("memory cach")
    grid.add("ram.available", ALL, free + cache + grid.figures(buffers))


FORMAT = linux_format("dstat", _COMMAND, f"{_PRINTED}|{_WRITTEN}", _parse, unfolds=True)
SIGNS = Signs(
    "dstat dool", "interval", openings=(Opening(r"-+(?:system|total-(?:cpu-)?usage)-", "heading"),)
)
