"""vmstat: CPU time, waiting threads, memory and swapping, for the host as a whole."""

import re
from dataclasses import replace

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import read_grids
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.linux.cpu_times import add_cpu_times
from narrows.parsers.formats.linux.memory.capacity import KIB
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs, under_heading
from narrows.parsers.text.cells import changes
from narrows.parsers.text.stamps import stamp_lines

_COMMAND = "vmstat -t 2 6"
_HEADING = r"(?:\S+[ \t]+){0,6}?r[ \t]+b[ \t]+swpd[ \t]+free[ \t]"
_TIMES = {
    **dict.fromkeys(("us", "gu"), "cpu.user"),
    "sy": "cpu.system",
    "id": "cpu.idle",
    "wa": "cpu.iowait",
    "st": "cpu.steal",
}
_PLAIN = {
    "r": ("cpu.runnable", 1),
    "b": ("cpu.blocked", 1),
    "in": ("cpu.interrupts", 1),
    "cs": ("cpu.context_switches", 1),
    "bi": ("disk.read_bytes", KIB),
    "bo": ("disk.write_bytes", KIB),
}
_IN_UNITS = {"swpd": "ram.swap_used", "si": "ram.swap_in", "so": "ram.swap_out"}
_UNITS = {"k": 1000, "K": KIB, "m": 10**6, "M": KIB**2}
# The kernel keeps more than this free or cached, so smaller figures were printed with -S M.
_LEAST_SPARE_KIB = 32 * KIB


def _parse(document: Document) -> Reading:
    reading, text = Reading(), document.text
    # A copy from the screen may start above a heading that was repeated.
    if re.match(_UP_TO_WAIT, text) and (heading := re.search(rf"(?m)^ *{_HEADING}.*\n", text)):
        document = replace(document, text=heading[0] + text)
    cells = whole_cells(document, reading, whole=r":\d\d:\d\d$|[^\d\s]\s*$|\s0$")
    from_boot = not (document.has_flag("y") or "--no-first" in document.command)
    dates = stamp_lines(cells)[0]
    for number, grid in enumerate(read_grids(document, reading, cells, _columns)):
        # Under each date of a loop it starts again, with the means since boot.
        starts = changes(dates.searchsorted(grid.headings)) & from_boot
        if starts[1:].any() and not starts.all():
            (grid := grid.where(~starts)).pace(interval=document.interval)
        else:
            grid.pace(interval=document.interval, from_boot=from_boot and not number)
            grid.since_boot |= starts & (not number)
        spare = grid.figures("free") + grid.figures("buff") + grid.figures("cache")
        unit = _UNITS.get("".join(document.option("S")[:1]))
        unit = unit or (KIB**2 if (spare < _LEAST_SPARE_KIB).all() else KIB)
        add_cpu_times(grid, ALL, _TIMES)
        grid.add_columns(_PLAIN | {column: (metric, unit) for column, metric in _IN_UNITS.items()})
        grid.add("ram.available", ALL, spare * unit)
    return reading


def _columns(words: list[str]) -> list[str] | None:
    """With -t the heading ends in the time zone."""
    if "swpd" in words and "r" in words:
        return [word for word in words[words.index("r") :] if word.islower()]
    return None


FORMAT = linux_format("vmstat", _COMMAND, _HEADING, _parse, unfolds=True)
_COLUMNS_BY_DEFAULT = "r b swpd free buff cache si so bi bo in cs us sy id wa"
_UP_TO_WAIT = r" *\d+(?: +\d+){11}(?: +\d{1,3}){4}"
SIGNS = Signs(
    "vmstat",
    "interval",
    openings=(Opening(r"procs +-+memory|r +b +swpd ", "heading"),),
    headless=under_heading(
        (rf"{_UP_TO_WAIT} +\d{{1,3}}", f"{_COLUMNS_BY_DEFAULT} st"),
        (_UP_TO_WAIT, _COLUMNS_BY_DEFAULT),
    ),
)
