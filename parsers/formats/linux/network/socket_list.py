"""Plain `ss` and `netstat` listings, and their states as counted by `uniq -c`."""

import re
from collections.abc import Iterator

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances, labelled_grid
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.matching import Matched, matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import Figures, Places, changes
from narrows.parsers.text.stamps import stamp_lines

_STATE = r"(?P<state>ESTAB(?:LISHED)?|(?:TIME|CLOSE)[-_]WAIT|SYN[-_](?:SENT|RECV)|UNCONN)"
_QUEUES = rf"(?P<unread>{COUNT}) +(?P<unsent>{COUNT}) +\S+:\S+ +\S+:\S+"
_ROWS = [
    re.compile(rf"^ *{row}(?: |$)", re.MULTILINE)
    for row in (
        rf"(?:(?:tcp|udp) +)?{_STATE} +{_QUEUES}",
        rf"(?:tcp|udp)6? +{_QUEUES}(?: +{_STATE})?(?! +LISTEN)",
        rf"(?P<count>{COUNT}) +{_STATE}",
        rf"{_STATE}:? +(?P<count>{COUNT})(?= *$)",
    )
]
# Any busy socket holds a few messages at a glance.
_BACKED_UP = 50_000  # bytes
_WAITING = ("unread", "unsent")


def _recognises(document: Document) -> bool:
    if "rto:" in document.text or "skmem:" in document.text:
        return False
    rows = (found.groupdict() for pattern in _ROWS for found in pattern.finditer(document.text))
    return any(
        (re.search("[-_]", row["state"] or "") and int(row.get("count") or 1))
        or any(int(row.get(queue) or 0) >= _BACKED_UP for queue in _WAITING)
        for row in rows
    )


def _parse(document: Document) -> Reading:
    cells = whole_cells(document, reading := Reading())
    found = [one for row in _ROWS for one in _counted(matched_grid(document, reading, cells, row))]
    names, lines, counts = zip(*found, strict=True)
    kinds = Instances(list(names), np.arange(len(names)).repeat(list(map(len, lines))))
    order = np.argsort(all_lines := np.concatenate(lines), kind="stable")
    grid = labelled_grid(document, reading, cells, (), all_lines[order])
    grid.by_date()
    of, values = kinds.at(order).renamed(str), np.concatenate(counts)[order]
    table = grid.samples("sockets.count", of, values, summed=True)
    table.values = np.nan_to_num(table.values)
    table.keep(table.values.any(axis=0))
    reading.snapshots += [table] if table.instances else []
    return reading


def _counted(grid: Matched) -> Iterator[tuple[str, Places, Figures]]:
    """Each kind of socket that is worth counting, some lines, and how many each of them holds."""
    for state, rows in grid.instances("state").groups():
        if "-" in (name := state.lower().replace("_", "-")):
            yield name, grid.lines[rows], np.nan_to_num(grid.at(rows).figures("count"), nan=1)
    dated = changes(stamp_lines(grid.cells)[0].searchsorted(grid.lines))  # so that no round is lost
    for queue in _WAITING:
        kept = (full := grid.figures(queue) >= _BACKED_UP) | dated
        yield f"with {queue} data", grid.lines[kept], full[kept].astype(float)


FORMAT = linux_format(
    "ss -tan",
    "ss -tan",
    _recognises,
    _parse,
    unfolds=True,
    passed_over=r"(?:tcp|udp)|[A-Z][A-Z12-]+ |\d+ [A-Z]",
)
