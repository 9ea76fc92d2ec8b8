"""`ethtool -S`: the driver's counters, with or without their title."""

import re

import numpy as np

from narrows.parsers.drivers import is_virtual, plan_counters
from narrows.parsers.drivers.counters import QUEUE_HEADING
from narrows.parsers.files.naming import interface_in
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances
from narrows.parsers.formats.linux.common import COUNT, LineStart, linux_format, whole_cells
from narrows.parsers.formats.linux.ethtool.sections import ANY_TITLE
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import Layout, layouts
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Cells, Places, flagged, latest
from narrows.parsers.text.folding import is_folded

_TITLE = LineStart("NIC statistics:")
# A name may hold a colon, so the value follows the last one.
_ROW = re.compile(rf"\s*(\S.{{0,79}}):\s+({COUNT})")
_TRAFFIC = LineStart(
    r"(?:\[\d+\]: |[rt]xq\d+: |queue_\d+_|port[._])?[rt]x[-_\d][\w.-]{0,40}?(?<=[_.])"
    r"(?:packets|pkts|bytes|octets|cnt|errors|dropped|discards|buffer)(?:_phy|\[\d+\])?: +\d+ *$"
)
_COUNTER = LineStart(r"\S.{0,79}: +\d+ *$")
_PART_OF_A_NAME = re.compile(r"\s*[a-z\[][\w\[\].: -]{0,40}|\s+")
_OURS, _OTHER = "NIC statistics:", "another title"


def _recognises(document: Document) -> bool:
    if _TITLE.search(document.text):
        return True
    # `ip -s` and JSON spell such names too, but never one to a line with nothing else.
    asked = "ethtool" in document.command[:1] and "-S" in document.command
    return bool(_COUNTER.search(document.text)) if asked else _TRAFFIC.count(document.text) >= 2


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading)
    names, name_of = cells.sorted_by(_name)
    lines = flagged(name_of >= 0)
    # Some drivers list a name twice, so only the first marks a new reading that has no title.
    first = [name for name in names[:1] if not QUEUE_HEADING.fullmatch(name)]
    starts = np.array([name in (_OURS, _OTHER, *first) for name in names], bool)[name_of[lines]]
    nics = _interfaces(document, cells, lines[starts])
    last = document.text.rpartition("\n")[2]
    for layout in layouts(document, reading, cells, lines, name_of[lines], starts):
        if names[name_of[layout.lines[0, 0]]] == _OTHER:
            continue
        nic_of = latest(lines[starts], nics.of_row, layout.lines[:, 0], 0)
        for nic in np.unique(nic_of):
            own = Layout(
                document, reading, cells, layout.lines[nic_of == nic], layout.times[nic_of == nic]
            )
            _add(own, nics.names[nic], last if own.lines[0, -1] == lines[-1] else "")
            own.record()
    return reading


def _name(words: list[str]) -> str | None:
    line = " ".join(words)
    if ANY_TITLE.fullmatch(line):
        return _OURS if line == _OURS else _OTHER
    return row[1].strip() if (row := _ROW.fullmatch(line)) else None


def _interfaces(document: Document, cells: Cells, starts: Places) -> Instances:
    """A long loop without dates is not cut, and may name several interfaces in turn."""
    if is_folded(document.text) and not document.device and len(starts):
        titles, title_of = cells.sorted_by(
            lambda words: interface_in(" ".join(words)) if len(words) < 8 else None
        )
        if ((above := title_of[starts - 1]) >= 0).all():
            return Instances(titles, above)
    return Instances([document.nic], np.zeros(len(starts), int))


def _add(layout: Layout, nic: str, cut_line: str) -> None:
    rows: dict[tuple[int, str], int] = {}
    queue = 0
    for line, name in enumerate(map(_name, layout.words)):
        if name and name != _OURS:
            queue += bool(QUEUE_HEADING.fullmatch(name))
            rows.setdefault((queue, name), line)
    if not rows:
        return
    lines = list(rows.values())
    values = layout.figures(lines, [len(layout.words[line]) - 1 for line in lines])
    names = [name for _, name in rows]
    if cut_number := _ROW.fullmatch(cut_line):  # it spoils the sums that hold it
        names.append(cut_number[1].strip())
        values = np.column_stack([values, np.full(len(values), np.nan)])
    plan = plan_counters(nic, names, layout.document.driver)
    # After a cut inside a name, a total over the rings may lack some of them.
    unfinished = not cut_number and _PART_OF_A_NAME.fullmatch(cut_line)
    for one in plan.sums:
        if not unfinished or len(one.columns) == 1 or one.metric.startswith("ring."):
            total = values[:, one.columns].sum(axis=1, keepdims=True) * one.scale
            layout.add(one.metric, [one.instance], total, one.wrap_bits)
    described = layout.reading.inventory.nic(nic)
    described.virtual, described.probable_driver = is_virtual(plan.driver), plan.driver


FORMAT = linux_format("ethtool -S", "ethtool -S INTERFACE", _recognises, _parse, unfolds=True)
SIGNS = Signs(openings=(Opening(r"NIC statistics:", "snapshot", r"ethtool .*(-S|--statistics) "),))
