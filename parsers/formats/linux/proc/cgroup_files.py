"""Which file of which cgroup each line came from, after `cat`, `grep .` or `head`."""

import re
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from narrows.model.inventory import Cgroup
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances
from narrows.parsers.formats.linux.common import COUNT, paths_apart, whole_cells
from narrows.parsers.formats.matching import Matched, matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.totals import Totals
from narrows.parsers.text.cells import Cells, Figures, Mask, Places, flagged
from narrows.parsers.text.stamps import stamp_lines

FILE_NAME = r"(?:cpu|cpuacct|memory)\.[a-z_.]+"
_PATH = re.compile(rf"(?:\S*/)?{FILE_NAME}")
_TITLE = re.compile(rf"^(?:==> )?(?P<path>{_PATH.pattern})(?: <==)?$")
_LINE = re.compile(
    rf"^(?:(?P<path>{_PATH.pattern}) )?+(?:(?P<name>\S+) )?(?P<value>max|-?{COUNT})$"
)
_PLACE = re.compile(r"sys/fs/cgroup(?:/(?:cpu,cpuacct|cpuacct|cpu|memory|unified))?(/.*)?$")
_OF_PAIRS = (".stat", "cpu.max", ".events", ".pressure")
_UNNAMED = "(unnamed)"


def named_files(document: Document) -> list[str]:
    paths = [path for word in document.command for path in _expanded(word) if _PATH.fullmatch(path)]
    return paths or [name for name in [document.name] if _PATH.fullmatch(name)]


def _expanded(word: str) -> list[str]:
    braces = re.fullmatch(r"(.*)\{([^{}]*)\}", word)
    return [braces[1] + choice for choice in braces[2].split(",")] if braces else [word]


class Entry(NamedTuple):
    """Every reading of one figure."""

    path: str  # where `cat` hides it, that of another of its group's files
    name: str  # the word before the figure, if there is one
    after_high: bool  # as "max" is in memory.events
    lines: Places
    values: Figures


# The formats of the CPU's files and of memory's read the same lines.
_READ: WeakKeyDictionary[Cells, tuple[tuple[Places, Figures], list[Entry]]] = WeakKeyDictionary()


def read_entries(document: Document) -> tuple[Totals, list[Entry]]:
    """The entry that was printed last comes last."""
    cells = whole_cells(document, reading := Reading(), edit=paths_apart)
    if cells not in _READ:
        _READ[cells] = (stamped := stamp_lines(cells)), _entries(document, cells, stamped[0])
    stamped, entries = _READ[cells]
    return Totals(document, reading, stamped), entries


def _entries(document: Document, cells: Cells, dates: Places) -> list[Entry]:
    rows, titles = (matched_grid(document, Reading(), cells, one) for one in (_LINE, _TITLE))
    undated = np.ones(len(cells), bool)
    undated[dates] = False
    rows = rows.where(undated[rows.lines])
    names = rows.instances("name")
    after_high = np.append(False, names.named("high"))[:-1] & names.named("max")
    kinds = _paths(rows, titles, names.named("")).beside(names, "{} {}".format)
    entries = []
    for kind, places in kinds.groups():
        path, _, name = kind.partition(" ")
        marks = after_high[places]
        for after in {bool(marks.all()), bool(marks.any())}:
            own = rows.at(places[marks == after])
            if (known := ~np.isnan(values := own.signed("value"))).any():
                entries.append(Entry(path, name, after, own.lines[known], values[known]))
    return sorted(entries, key=lambda entry: entry.lines[-1])


def _paths(rows: Matched, titles: Matched, lone: Mask) -> Instances:
    """Each row's file: the one on its line, or else in its title, or else in the command."""
    named = named_files(rows.document)
    of_pairs = next((path for path in named if path.endswith(_OF_PAIRS)), "".join(named[:1]))
    own, titled = rows.instances("path"), titles.above(rows.lines, "path", of_pairs)
    of_row = np.where(bare := own.named(""), titled.of_row + len(own.names), own.of_row)
    names = [*own.names, *titled.names]
    # `cat` of several files prints their lone values in the order asked for.
    if asked := [path for path in named if not path.endswith(_OF_PAIRS)]:
        places = flagged(bare & lone & (of_row == len(names) - 1))
        of_row[places] = len(names) + np.arange(len(places)) % len(asked)
    return Instances([*names, *asked], of_row).renamed(str)


def group_key(path: str, reading: Reading) -> str:
    """The group's path in its hierarchy, whose entry in the inventory is made here."""
    place = _PLACE.search(path.rpartition("/")[0])
    key = (place[1] or "/") if place else _UNNAMED
    # In version 1 the memory files have a tree of their own, and this is where the quota is set.
    of_cpu = place and not re.match(r"sys/fs/cgroup/memory(?:/|$)", place[0])
    group = Cgroup(directory=f"/{place[0]}" if place and of_cpu else None)
    reading.inventory.cgroups.setdefault(key, group)
    return key
