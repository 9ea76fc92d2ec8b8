"""ifconfig, in the layouts of net-tools 1 and 2 and of BusyBox."""

import re

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, named_nic, whole_cells
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.totals import Totals

_HEADING = re.compile(r"^(?P<name>[\w.@:-]{1,15}?):? (?:flags=\d+<|Link encap:)")
_MTU = re.compile(r"\b(?:mtu |MTU:)(?P<mtu>[0-9]{1,6})")
_COUNTER = re.compile(rf"\b(packets|bytes|errors|dropped|overruns) (?P<count>{COUNT})\b")
# The older layouts join each counter to its name. The colons of aliases and times stay.
_JOINT = re.compile(rb":(?<=(?:kets|ytes|rors|pped|runs|rame|rier|ions):)(?=\d)")
_METRICS = {"packets": "packets", "bytes": "bytes", "errors": "errors", "dropped": "drops"}


def _apart(piece: bytes) -> bytes:
    return _JOINT.sub(b" ", piece)


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, edit=_apart)
    headings, mtus, counters = (
        matched_grid(document, reading, cells, one) for one in (_HEADING, _MTU, _COUNTER)
    )
    sizes = mtus.figures("mtu")
    for name, rows in headings.above(mtus.lines, "name", document.nic).groups():
        if ":" not in name:  # an alias has nothing of its own
            named_nic(reading.inventory, name).mtu = int(sizes[rows[-1]])
    nics = headings.above(counters.lines, "name", document.nic)
    counts = np.where(nics.where(lambda name: ":" in name), np.nan, counters.figures("count"))
    totals = Totals.beside(counters)
    for metric, rows in counters.described(_metric).groups():
        if metric:
            totals.add(metric, nics.at(rows), counters.lines[rows], counts[rows])
    return totals.recorded()


def _metric(counter: re.Match[str]) -> str:
    way = "".join(re.findall(r"\b([RT]X) ", counter.string[: counter.start()])[-1:]).lower()
    if way and counter[1] in _METRICS:
        return f"nic.{way}_{_METRICS[counter[1]]}"
    return "nic.rx_missed" if way == "rx" else ""


FORMAT = linux_format(
    "ifconfig", "ifconfig -a", r"RX packets[ :]\d+ +(?:bytes|errors)", _parse, unfolds=True
)
