"""dlstat: traffic by link, by ring or by the ports of an aggregation."""

import re
from collections.abc import Iterator

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, read_grids
from narrows.parsers.formats.reading import Reading, Samples, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

_HEADING = re.compile(r"^[ \t]*LINK[ \t].*\b(?:[IO]PKTS|[RO]BYTES)\b", re.M)
_COLUMNS = {
    "IPKTS": "rx_packets",
    "RBYTES": "rx_bytes",
    "OPKTS": "tx_packets",
    "OBYTES": "tx_bytes",
}
# The first row is the total since boot. An excerpt may lack it: it is known by dwarfing the rest.
_SINCE_BOOT = 10

_HARDWARE = ("", "hw", "--")


def parse(document: Document) -> Reading:
    reading = Reading()
    given = [decimal(value) for value in document.option("i")]
    seconds = given[-1] if given else document.interval
    for grid in read_grids(document, reading, document.cells(), _columns):
        grid.stamps = grid.stamps * np.nan
        grid.pace(("LINK", "PORT", "TYPE", "ID", "INDEX"), seconds)
        _add(list(_counts(grid)), reading, seconds)
        for link, _, port in (name.partition("/") for name in grid.instances("LINK", "PORT").names):
            if port not in ("", "--") and port not in reading.inventory.nic(link).lower:
                reading.inventory.nic(link).lower.append(port)
    return reading


def _columns(words: list[str]) -> list[str] | None:
    return words if words[0] == "LINK" else None


def _counts(grid: Grid) -> Iterator[Samples]:
    def link(name: str) -> str:
        return name.removesuffix("/--").removesuffix("/").rpartition("/")[2]

    links = grid.instances("LINK", "PORT").renamed(link)
    rings = grid.where(
        (grid.figures("INDEX") >= 0) & grid.instances("ID").where(_HARDWARE.__contains__)
    )
    named = rings.instances("LINK", "PORT", "INDEX").renamed(
        lambda name: f"{link(name.rpartition('/')[0])}/{name.rpartition('/')[2]}"
    )
    for name in filter(grid.columns.__contains__, _COLUMNS):
        yield grid.samples(
            f"nic.{_COLUMNS[name]}", links, grid.figures(name, base=1000), summed=True
        )
        yield rings.samples(f"ring.{_COLUMNS[name]}", named, rings.figures(name, base=1000))


def _add(counts: list[Samples], reading: Reading, seconds: float | None) -> None:
    sizes = np.sum([np.nansum(one.values, axis=1) for one in counts], axis=0)
    for one in counts:
        one.keep(~np.isnan(one.values).all(axis=0))
        if len(sizes) == 1:
            reading.snapshots += [one] if one.instances else []
            continue
        rows = slice(bool(seconds or sizes[0] > _SINCE_BOOT * np.median(sizes[1:])), None)
        values, ends, lengths = one.values[rows] / (seconds or 1), one.ends[rows], one.seconds[rows]
        reading.add(
            Samples(
                one.metric, one.instances, values, ends, lengths, "timed" if seconds else "untimed"
            )
        )


FORMAT = system_format(
    "Solaris",
    "dlstat",
    "dlstat -i 1, or dlstat show-phys -r",
    showing(_HEADING, "LINK"),
    parse,
    unfolds=True,
    passed_over=r"\w+ +[rt]x ",
)
SIGNS = Signs("dlstat", "interval")
