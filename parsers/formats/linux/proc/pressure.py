"""Pressure files, of the host or of a cgroup. One reading gives the last ten seconds."""

import re

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Instances
from narrows.parsers.formats.linux.common import linux_format, unusable, whole_cells
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals
from narrows.parsers.text.cells import Mask, changes, flagged, latest, replacing

_COMMAND = "grep . /proc/pressure/*"
_ROW = re.compile(r"^(?:\S+:)?(?P<tasks>some|full) avg10 (?P<share>[\d.]{1,6}) avg60\b")
_SPACED = replacing({}, "=")
_FILE = re.compile(
    r"(?:pressure[/_-]|^)(cpu|io|memory|irq)(?:\.pressure|\.txt)?(?=$|:| <)|"
    r"/(cpu|io|memory|irq)\.pressure"
)
_IN_ORDER = ["cpu", "io", "memory"]


def _resources(text: str) -> list[str]:
    if choice := re.search(r"pressure/\{([a-z,]+)\}", text):
        return choice[1].split(",")
    if re.search(r"pressure/\*|\*\.pressure", text):
        return _IN_ORDER
    return [match[1] or match[2] for match in _FILE.finditer(text)]


def _parse(document: Document) -> Reading:
    cells = whole_cells(document, reading := Reading(), "avg60=", edit=_SPACED)
    totals = Totals.beside(grid := matched_grid(document, reading, cells, _ROW))
    tasks, shares = grid.instances("tasks"), grid.figures("share") / 100
    for resource, rows in _resource_of(grid, tasks.named("some")).groups():
        if resource in _IN_ORDER:
            totals.add(f"pressure.{resource}", tasks.at(rows), grid.lines[rows], shares[rows])
    reading.samples, reading.snapshots = totals.recorded().snapshots, []
    if not reading.samples:
        raise unusable(document, "it does not say what the tasks waited for", _COMMAND)
    return reading


def _resource_of(grid: Grid, is_some: Mask) -> Instances:
    """The file that was named last. `cat` names none, but each of its files starts with "some"."""
    document = grid.document
    titles, title_of = grid.cells.sorted_by(
        lambda words: next(iter(_resources(" ".join(words))), None)
    )
    titled = latest(flagged(title_of >= 0), title_of[title_of >= 0], grid.lines, -1)
    asked = [name for word in document.command for name in _resources(word)]
    asked = asked or _resources(document.name) or [""]
    in_turn = (np.append(True, is_some[1:]).cumsum() - 1)[: len(grid)] % len(asked)
    in_turn[~is_some & ~changes(is_some)] = len(asked)  # only irq's file has no "some" line
    of_row = np.where(titled < 0, in_turn + len(titles), titled)
    return Instances([*titles, *asked, "irq"], of_row).renamed(str)


FORMAT = linux_format(
    "pressure", _COMMAND, r"(?:\S+:)?(?:some|full) avg10=[\d.]{1,6} avg60=", _parse, unfolds=True
)
SIGNS = Signs(openings=(Opening(r"(?:\S+:)?some avg10=", "hint", r"/proc/pressure|\.pressure"),))
