"""mpstat: CPU times, and with -I or -A, interrupts and softirqs by CPU."""

import re

from narrows.model.inventory import Cpu
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid
from narrows.parsers.formats.linux.common import integer, linux_format, unusable
from narrows.parsers.formats.linux.sysstat.columns import add_grids
from narrows.parsers.formats.linux.sysstat.tables import timed_grids
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import CLOCK, DECIMAL, SYSSTAT_ROW, Signs, under_heading

_COMMAND = "mpstat -P ALL 2 5"
# sar has the same columns in another order: %steal comes straight after %iowait.
HEADING = re.compile(
    r"CPU[ \t]+(?:(?:(?:CORE|SOCK|NODE)[ \t]+)*%use?r[ \t]+%nice[ \t]+%sys(?:tem)?[ \t]+%iowait"
    r"[ \t]+%irq|(?:intr|HI|\d+|NMI)/s)"
)


def is_mpstat(columns: list[str]) -> bool:
    return bool(HEADING.match(" ".join(columns)))


def _parse(document: Document) -> Reading:
    reading = Reading()
    # With -T the row for all CPUs leaves three cells blank.
    document = document.edited(r"^.* all .*\n", "") if " SOCK " in document.text else document
    if re.search(r"^ *CPU +%", document.text[:10_000], re.MULTILINE):  # the times were cut off
        document = document.edited(r"^ *(CPU|all|\d+) ", r"Average: \1 ")
    grids = list(timed_grids(document, reading, is_mpstat))
    for grid in grids:
        if "SOCK" in grid.columns:
            _note_topology(reading, grid)
    add_grids(reading, grids)
    if not reading.samples and not reading.warnings:
        raise unusable(document, "it has mpstat's heading but no whole row", _COMMAND)
    return reading


def _note_topology(reading: Reading, grid: Grid) -> None:
    firsts = grid.keys("CPU")[1]
    cells = (grid.words(name, firsts) for name in ("CPU", "SOCK", "CORE", "NODE"))
    for cpu, socket, core, node in zip(*(map(integer, one) for one in cells), strict=True):
        if cpu is not None:
            reading.inventory.cpus[cpu] = Cpu(socket, core, node)


FORMAT = linux_format(
    "mpstat",
    _COMMAND,
    lambda doc: bool(HEADING.search(doc.text)),
    _parse,
    unfolds=True,
    passed_over=SYSSTAT_ROW,
)
_ROW = rf"{CLOCK} +(?:all|\d+)"
# An untimed heading leaves the length of the first interval to be told from the others.
_STATES = "Average: CPU %usr %nice %sys %iowait %irq %soft %steal %guest"
SIGNS = Signs(
    "mpstat",
    "interval",
    headless=under_heading(
        (rf"{_ROW}(?:{DECIMAL}){{10}}", f"{_STATES} %gnice %idle"),
        (rf"{_ROW}(?:{DECIMAL}){{9}}", f"{_STATES} %idle"),
    ),
)
