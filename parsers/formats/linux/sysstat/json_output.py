"""The JSON of `sadf -j`, `mpstat -o JSON` and `iostat -o JSON`, read as their text tables."""

import re
from collections.abc import Iterator

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, labelled_grid
from narrows.parsers.formats.linux.common import linux_format, unusable
from narrows.parsers.formats.linux.sysstat.columns import add_grids
from narrows.parsers.formats.linux.sysstat.iostat import asked_interval
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import Cells, Mask, Places, flagged, latest
from narrows.parsers.text.clock import DAY, day_start, split_time
from narrows.parsers.text.stamps import past_midnight

_COMMAND = "sadf -j FILE -- -A"
_START = re.compile(r'"sysstat"\s*:\s*\{\s*"hosts"')
_MOST_IN_A_HEADING = 2  # figures
_QUOTE = "\x1f"
_ON_ONE_LINE = bytes.maketrans(b'"\n', f"{_QUOTE} ".encode())
_SHARES = (
    *("usr", "user", "nice", "sys", "system", "iowait", "irq", "soft", "steal", "guest", "gnice"),
    *("idle", "util"),
)
# JSON's names, where they are not the text's.
_COLUMNS = {
    **{name: f"%{name}" for name in _SHARES},
    **{name: f"{name}/s" for name in ("cswch", "total", "dropd", "squeezd", "rkB", "wkB")},
    **{
        f"{way}{what}": f"{way}{what}/s"
        for way in ("rx", "tx")
        for what in ("pck", "kB", "err", "drop")
    },
    **{name: f"{name}/s" for name in ("iseg", "oseg", "retrseg", "idgm", "odgm", "idgmerr")},
    "cpu": "CPU",
    "iface": "IFACE",
    "disk-device": "DEV",
    "disk_device": "DEV",
    "util-percent": "%util",
    "ifutil-percent": "%ifutil",
}


def _parse(document: Document) -> Reading:
    reading, cells = Reading(), Cells(_brace_to_brace(document), _QUOTE)
    tables, table_of = cells.sorted_by(_columns)
    grids = [
        labelled_grid(document, reading, cells, columns, flagged(table_of == number))
        for number, columns in enumerate(tables)
    ]
    named = (grid.instances("nodename") for grid in grids if "nodename" in grid.columns)
    if len(hosts := {host for one in named for host in one.names}) > 1:
        raise unusable(document, "it holds the figures of several hosts", _COMMAND)
    reading.inventory.hostname = next(iter(hosts), None)
    firsts, stops = _samples(cells)
    own = []
    for grid in grids:
        grid.sample_of = firsts.searchsorted(grid.lines, "right") - 1
        inside = grid.lines < np.append(stops, 0)[grid.sample_of]
        grid.reject(~inside & (cells.figure_counts > _MOST_IN_A_HEADING)[cells.shapes[grid.lines]])
        grid = grid.where(inside)
        of_node = "node" in grid.columns and "CPU" not in grid.columns
        own += [grid] if len(grid) and not of_node and "PID" not in grid.columns else []
    of_iostat = cells.where(lambda words: {"disk", "avg-cpu"} & {*words[1::2]})
    _time(document, reading, own, of_iostat.searchsorted(firsts) < of_iostat.searchsorted(stops))
    add_grids(reading, own)
    return reading


def _brace_to_brace(document: Document) -> Iterator[bytes]:
    """A line starts at each brace, however the text is laid out. Quotes separate its cells."""
    rest = b""
    for piece in document.pieces():
        text = np.frombuffer(bytearray(piece.translate(_ON_ONE_LINE)), np.uint8)
        # Those of a time or of a decimal fraction stay.
        for mark, side in ((":", -1), (",", 1)):
            places = np.flatnonzero(text == ord(mark))
            text[places[text.take(places + side, mode="clip") - ord("0") > 9]] = ord(" ")
        lines = text.tobytes().replace(b"{", b"\n{").replace(b"}", b"\n}")
        whole, _, rest = (rest + lines).rpartition(b"\n")
        yield whole
    yield rest


def _columns(words: list[str]) -> tuple[str, ...] | None:
    """Each value's name, at its place. An empty cell stands between a name and a string."""
    columns, at = [""] * (len(words) + 1), 1
    while at + 1 < len(words):
        value = at + 1 if words[at + 1] else at + 2
        if not words[at + 1].startswith("["):
            columns[value] = _COLUMNS.get(words[at], words[at])
        at += 2 if words[at + 1] else 4
    return tuple(columns) if any(columns) else None


def _samples(cells: Cells) -> tuple[Places, Places]:
    """The first line of each, and the line that closes it. An interrupted tool leaves one open."""
    depths = cells.each(lambda words: {"{": 1, "}": -1}.get(words[0][:1], 0)).cumsum()
    lists = cells.where(lambda words: words[-2:] == ["statistics", "["])
    depths -= latest(lists, depths[lists], np.arange(len(cells)), len(cells) + 1)
    edges = flagged(depths <= 0)
    opens = np.isin(edges, lists)
    closes = (depths[edges] < 0) | np.isin(edges, cells.where(lambda words: "]" in words[0]))
    turning = opens | closes
    listed = latest(edges[turning], opens[turning], edges, False)
    # Where a brace was lost, several samples would pass for one.
    stamps = np.diff(cells.where(lambda words: "timestamp" in words[1::2]).searchsorted(edges))
    whole = listed[:-1] & ~opens[1:] & (np.diff(edges) > 1) & (stamps < 2)
    return edges[:-1][whole] + 1, edges[1:][whole]


def _time(document: Document, reading: Reading, grids: list[Grid], of_iostat: Mask) -> None:
    date = re.search(r'"(?:file-)?date"\s*:\s*"([^"]*)"', document.text)
    day = day_start(date[1]) if date else None
    reading.clock = "time-of-day" if day is None else "wall"
    clocks, seconds = np.full((2, len(of_iostat)), np.nan)
    for grid in grids:
        for column in {"timestamp", "time"}.intersection(grid.columns):
            clocks[grid.sample_of] = grid.times(column, _time_of_day)
        if "interval" in grid.columns:
            seconds[grid.sample_of] = grid.figures("interval")
    asked, unstated = asked_interval(document.command), np.isnan(seconds)
    first = (np.arange(len(seconds)) == 0) & (not document.has_flag("y"))
    # Without an interval mpstat gives the means since boot, and its JSON does not say so.
    lone = document.text.count('"timestamp"') == 1 and not asked
    since_boot = unstated & np.where(of_iostat, first, lone)
    seconds[unstated & of_iostat] = asked
    ends = (day or 0.0) + past_midnight(np.where(clocks < 2 * DAY, clocks, np.nan))
    for grid in grids:
        grid.set_samples(grid.sample_of, ends, seconds, since_boot)


def _time_of_day(stamp: str) -> float | None:
    timed = split_time(re.sub(r"^\d+[-/.]\d+[-/.]\d+[ T]", "", stamp))
    return timed[0] if timed else None


FORMAT = linux_format(
    "sysstat JSON",
    _COMMAND,
    lambda document: bool(_START.search(document.text)),
    _parse,
    unfolds=True,
    passed_over=r'.*" ?:',
)
