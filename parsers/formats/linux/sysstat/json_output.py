"""The JSON of `sadf -j`, `mpstat -o JSON` and `iostat -o JSON`, read as their text tables."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import labelled_grid
from narrows.parsers.formats.linux.common import linux_format, unusable
from narrows.parsers.formats.linux.sysstat.columns import add_grids
from narrows.parsers.formats.linux.sysstat.iostat import asked_interval
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import Cells
from narrows.parsers.text.clock import day_start, split_time
from narrows.parsers.text.numbers import decimal
from narrows.parsers.text.stamps import past_midnight

_COMMAND = "sadf -j FILE -- -A"
_START = re.compile(r'"sysstat"\s*:\s*\{\s*"hosts"')
_SAMPLES = re.compile(r'"statistics"\s*:\s*\[')
_BETWEEN = re.compile(r"[\s,]*")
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
    reading = Reading()
    text = document.text
    if len(hosts := set(re.findall(r'"nodename"\s*:\s*"([^"]*)"', text))) > 1:
        raise unusable(document, "it holds the figures of several hosts", _COMMAND)
    reading.inventory.hostname = next(iter(hosts), None)
    date = re.search(r'"(?:file-)?date"\s*:\s*"([^"]*)"', text)
    day = day_start(date[1]) if date else None
    reading.clock = "time-of-day" if day is None else "wall"
    asked = asked_interval(document.command)
    times: list[tuple[float | None, float | None, bool]] = []
    tables: dict[tuple[str, ...], list[str]] = {}  # joined rows take a tenth of the memory
    lone = text.count('"timestamp"') == 1
    for number, sample in enumerate(_samples(text)):
        clock, seconds = _time_of(sample.get("timestamp"))
        since_boot = False
        if seconds is None and ("disk" in sample or "avg-cpu" in sample):  # iostat
            seconds = asked
            since_boot = number == 0 and not document.has_flag("y")
        elif seconds is None and lone and not asked:
            since_boot = True  # as mpstat is without an interval, and its JSON does not say
        times.append((clock, seconds, since_boot))
        for row in filter(None, _rows(sample)):
            tables.setdefault(tuple(row), []).append("\t".join([str(number), *row.values()]))
    clocks, lengths, boots = np.array(times, float).reshape(-1, 3).T
    ends = (day or 0.0) + past_midnight(clocks)
    grids = []
    for names, rows in tables.items():
        cells = Cells.of_rows(row.split("\t") for row in rows)
        columns = (_COLUMNS.get(name, name) for name in names)
        grids.append(labelled_grid(document, reading, cells, ("#", *columns), np.arange(len(rows))))
        grids[-1].set_samples(grids[-1].figures("#").astype(int), ends, lengths, boots > 0)
    add_grids(reading, grids)
    return reading


def _samples(text: str) -> Iterator[dict[str, Any]]:
    """One by one, since a tool that was interrupted leaves the list open."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    for start in _SAMPLES.finditer(text):
        at = start.end()
        while gap := _BETWEEN.match(text, at):
            try:
                sample, at = decoder.raw_decode(text, gap.end())
            except (ValueError, RecursionError):
                break
            if sample and isinstance(sample, dict):
                yield sample


def _time_of(stamp: object) -> tuple[float | None, float | None]:
    """The time of day, and the interval where sadf gives it."""
    seconds = None
    if isinstance(stamp, dict):
        seconds = decimal(str(stamp.get("interval")))
        stamp = stamp.get("time")
    timed = split_time(re.sub(r"^\d+[-/.]\d+[-/.]\d+[ T]", "", str(stamp)))
    return timed[0] if timed else None, seconds


def _rows(node: object, depth: int = 0) -> Iterator[dict[str, str]]:
    if isinstance(node, dict):
        flat = {*map(type, node.values())} == {str}
        row = node if flat else {name: cell for name, cell in node.items() if isinstance(cell, str)}
        if ("cpu" in node or "node" not in node) and "PID" not in node:
            yield row
        node = None if flat else list(node.values())
    if isinstance(node, list) and depth < 4:
        for child in node:
            yield from _rows(child, depth + 1)


FORMAT = linux_format("sysstat JSON", _COMMAND, lambda doc: bool(_START.search(doc.text)), _parse)
