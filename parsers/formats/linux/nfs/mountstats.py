"""/proc/self/mountstats, and what the `mountstats` program makes of it."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.linux.nfs.calls import from_means, mount_of
from narrows.parsers.formats.matching import Matched, matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals
from narrows.parsers.text.cells import Figures

_COMMAND = "cat /proc/self/mountstats"
_MOUNT = re.compile(
    r"^(?:device|Stats for) (?P<source>\S+) mounted on (?P<place>\S+?):?(?: with fstype .*)?$"
)
_OPTIONS = re.compile(r"^(?:opts|NFS mount options): ?(?P<options>\S+)")
_TIMES = ("queue_time", "server_time", "total_time")
_FIELDS = ("calls", "sends", "timeouts", "sent", "received", *_TIMES)
_RAW = re.compile(
    rf"^(?P<operation>[A-Z_]+):{''.join(f' (?P<{name}>{COUNT})' for name in _FIELDS)}(?: \d+)?$"
)
_OPERATION = re.compile(r"^(?P<operation>[A-Z_]+):$")
_MEANS = {
    "calls": r"^(?P<figure>\d+) ops \(",
    "again": r"(?P<figure>\d+) retrans\b",
    "sent": r"sent per op: (?P<figure>\d+)",
    "received": r"received per op: (?P<figure>\d+)",
    "queue": r"backlog wait: (?P<figure>\S+)",
    "server": r"RTT: (?P<figure>\S+)",
    "total": r"execute time: (?P<figure>\S+) \(",
}


def _parse(document: Document) -> Reading:
    cells = whole_cells(document, reading := Reading(), r"\)$")
    matched = partial(matched_grid, document, reading, cells)
    mounts, options, raw, titles = map(matched, (_MOUNT, _OPTIONS, _RAW, _OPERATION))
    totals, places = Totals.beside(mounts), mounts.above(options.lines, "place", "NFS")
    sources = mounts.above(options.lines, "source")
    for place, rows in places.groups():
        source = sources.names[sources.of_row[rows[-1]]]
        reading.inventory.mounts[place] = mount_of(source, *options.words("options", rows[-1:]))
    raw = raw.where(raw.figures("calls") > 0)
    for grid, figures in ((raw, _totals(raw)), (titles, _means(titles, matched))):
        calls_of = mounts.above(grid.lines, "place", "NFS").beside(
            grid.instances("operation"), lambda place, what: f"{place}/{what.lower()}"
        )
        for name, values in figures.items():
            totals.add(f"mount.{name}", calls_of, grid.lines, values)
    return totals.recorded()


def _totals(raw: Matched) -> dict[str, Figures]:
    return {
        "calls": (calls := raw.figures("calls")),
        "bytes": raw.total("sent", "received"),
        "retransmits": np.maximum(raw.figures("sends") - calls, 0),
        **{name: raw.figures(name) / 1e3 for name in _TIMES},
    }


def _means(titles: Matched, matched: Callable[[re.Pattern[str]], Matched]) -> dict[str, Figures]:
    """The program prints an operation's figures on several lines under its name."""
    found = {}
    for name, pattern in _MEANS.items():
        grid, column = matched(re.compile(pattern)), np.full(len(titles) + 1, np.nan)
        column[titles.lines.searchsorted(grid.lines)] = grid.figures("figure")
        found[name] = column[1:]
    whole = found["total"] * 0  # NaN where the last line is lacking
    calls, again = found.pop("calls") + whole, np.nan_to_num(found.pop("again")) + whole
    return from_means(calls, found.pop("sent") + found.pop("received"), again, **found)


FORMAT = linux_format(
    "mountstats",
    _COMMAND,
    r"(?:READ|WRITE|GETATTR): [0-9]+(?: [0-9]+){7}|backlog wait: \d",
    _parse,
    unfolds=True,
    passed_over=r"(?:bytes|events|xprt):",
)
SIGNS = Signs(openings=(Opening(r"device \S+ mounted on ", "hint", r"/mountstats"),))
