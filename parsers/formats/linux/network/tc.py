"""`tc -s qdisc` and `tc -s class`: shapers, their rates and what they held back."""

import re
from itertools import pairwise

import numpy as np

from narrows.model.inventory import Qdisc
from narrows.model.quantities import SECONDS_IN, scaled
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.matching import Matched, matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals
from narrows.parsers.text.cells import latest, numbered, replacing

_HEADING = (
    r"(qdisc|class) (\w+) (?P<handle>[0-9a-f]{0,4}:[0-9a-f]{0,4}) (?=dev |root|parent )"
    r"((?:.*?\bparent (?P<parent>\S+))?.*)"
)
_UNPUNCTUATED = replacing({", overlimits": " overlimits"}, ")")
_BACKLOG_UNIT = re.compile(rb"b(?<=\db)(?= \d+p)")
# Each group is a metric.
_COUNTERS = (
    re.compile(
        rf"^Sent (?P<bytes>{COUNT}) bytes (?P<packets>{COUNT}) pkt "
        rf"\(dropped (?P<drops>{COUNT}) overlimits (?P<overlimits>{COUNT}) "
    ),
    re.compile(r"\bbacklog (?P<backlog>[\d.]+[KMG]?)b?(?: |$)"),
)
_QUANTITY = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,9})?)([A-Za-z%]*)(?:/\d+)?")
# tc's rates are in powers of 1000 and its sizes in powers of 1024.
_UNITS = {
    **{f"{prefix}bit": scaled(1, prefix) for prefix in ("", *"KMGT", "Ki", "Mi", "Gi", "Ti")},
    **{f"{prefix}b": scaled(1, prefix, 1024) for prefix in ("", *"KMG")},
    **SECONDS_IN,
    "%": 0.01,
    "p": 1.0,
    "": 1.0,
}
# In order: an htb class may borrow above its rate, up to its ceil.
_CAPS = ("ceil", "rate", "maxrate", "bandwidth")
_KEPT = ("burst", "limit", "delay", "loss", "overhead", "mpu", "peakrate")
_OPTIONS = {**{name: name for name in _KEPT}, "lat": "latency", "minburst": "mtu"}


def _figures_apart(piece: bytes) -> bytes:
    return _BACKLOG_UNIT.sub(b"", _UNPUNCTUATED(piece))


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, r"\)\s*$|requeues \d+\s*$", edit=_figures_apart)
    headings = matched_grid(document, reading, cells, re.compile(f"^{_HEADING}"))
    keys, totals = _noted(headings), Totals.beside(headings)
    for pattern in _COUNTERS:
        rows = matched_grid(document, reading, cells, pattern)
        of = Instances([*keys.names, ""], latest(headings.lines, keys.of_row, rows.lines, -1))
        unnamed = of.named("")
        for name in rows.columns:
            counts = np.where(unnamed, np.nan, rows.figures(name))
            totals.add(f"qdisc.{name}", of, rows.lines, counts)
    return totals.recorded()


def _noted(headings: Matched) -> Instances:
    """Gives each heading's key. The inventory gets the settings that were printed last."""
    handles = headings.keys("handle", "parent")[0].astype(np.int64)
    of_row, firsts = numbered((handles << 32) + headings.example_of)
    keys = Instances([""] * len(firsts), of_row)
    rows = np.union1d(firsts, keys.last_rows())
    for row, words in zip(rows, headings.cells.lines(headings.lines[rows]), strict=True):
        if heading := re.match(_HEADING, " ".join(words)):
            qdisc = _described(heading, headings.document)
            # A class that shapes nothing only repeats the counters of the qdisc below it.
            if heading[1] == "qdisc" or qdisc.rate:
                keys.names[of_row[row]] = _key(qdisc)
                headings.reading.inventory.qdiscs[_key(qdisc)] = qdisc
    return keys


def _key(qdisc: Qdisc) -> str:
    """The kernel's default qdiscs all have the handle 0:."""
    return f"{qdisc.nic}/{qdisc.parent if qdisc.handle == '0:' else qdisc.handle}"


def _quantity(text: str) -> float | None:
    match = _QUANTITY.fullmatch(text)
    return float(match[1]) * _UNITS[match[2]] if match and match[2] in _UNITS else None


def _described(heading: re.Match[str], document: Document) -> Qdisc:
    after = dict(pairwise(heading[4].split()))
    nic = after.get("dev") or dict(pairwise(document.command)).get("dev") or document.nic
    rates = (_quantity(after[name]) for name in _CAPS if after.get(name, "").endswith("bit"))
    options = {
        name: value
        for word, name in _OPTIONS.items()
        if (value := _quantity(after.get(word, ""))) is not None
    }
    if after.get("linklayer") == "atm":
        options["atm"] = 1
    parent = after.get("parent", "root")
    return Qdisc(nic, heading[2], heading[3], parent, next(rates, None) or None, options)


FORMAT = linux_format(
    "tc", "tc -s qdisc", _HEADING, _parse, unfolds=True, passed_over=r"maxpacket |new_flows_len "
)
SIGNS = Signs("tc", "instant", openings=(Opening(r"qdisc \w+ \w+:", "hint"),))
