"""uperf's master. The rate is that of the data phase: its totals include connecting and closing."""

import re
from typing import Literal

import numpy as np

from narrows.model.quantities import SECONDS_IN, scaled
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import FIGURE, Result, figure, find, ratio
from narrows.parsers.formats.loads.progress_lines import ProgressLines
from narrows.parsers.formats.loads.uperf_progress import RAW_ROW, TEXT_ROW, intervals_of, phases_of
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Figures

_BANNER = r"Starting \d+ (?:threads|processes) running profile"
_HOST_ROW = re.compile(
    rf"^[ \t]*(\S+)[ \t]+({FIGURE})s?[ \t]+({FIGURE})([KMGTP]?)B?"
    rf"[ \t]+({FIGURE})([KMGT]?)(?:b/s|bps)?"
    rf"[ \t]+(\d{{1,20}})[ \t]+({FIGURE})[ \t]*$",
    re.M,
)
_HOST_HEADING = re.compile(r"Throughput\s+Operations\s+Error")
_SIGN = f"{RAW_ROW}|{TEXT_ROW}|{_HOST_HEADING.pattern}".replace("#", FIGURE).replace("&", r"\w?")
_BIT_RATE = rf"[ \t]+({FIGURE})([KMGT]?)(?:b/s)?"
_NIC_ROW = re.compile(rf"^[ \t]*(\S+)[ \t]+(\d+)[ \t]+(\d+){_BIT_RATE}{_BIT_RATE}[ \t]*$", re.M)
_TIMING_ROW = re.compile(rf"^[ \t]*Txn\d+[ \t]+(\d{{1,20}})[ \t]+({FIGURE})([num]?s)\b", re.M)


def parse(document: Document) -> Reading:
    raw = "timestamp_ms:" in document.text
    # On a terminal it writes each row over the one before.
    document = document.edited(r"/s[\b ]*(?=Txn)", "/s\n")
    lines = ProgressLines(document, RAW_ROW if raw else TEXT_ROW)
    runs = [
        (run, result)
        for run in common.split_runs(lines.text, _BANNER)
        if (result := _result(run, lines.figures(run), raw))
    ]
    reading = common.reading_of(document, "uperf", [result for _, result in runs])
    if len(runs) == 1:
        _add_interfaces(reading, *runs[0])
    return reading


def _result(text: str, rows: Figures, raw: bool) -> Result | None:
    load = Load(tool="uperf", direction=_direction(text))
    load.streams = common.whole(find(r"Starting # (?:threads|processes)", text))
    _read_hosts(load, text)
    phases = phases_of(rows, raw)
    intervals, stepped = intervals_of(phases)
    if phases:
        load.seconds, size, operations = np.sum([one[-1] - one[0] for one in phases], 0).tolist()
        load.bits_per_second = ratio(8 * size or None, load.seconds)
        load.operations_per_second = ratio(operations, load.seconds)
    if load.operations_per_second is None:
        return None
    if "txn/s" not in text:  # the old layout counts transactions, which hold several operations
        load.message_bytes = ratio(load.bits_per_second, 8 * load.operations_per_second)
    timings = _TIMING_ROW.findall(text)
    # Only with a write and a read is the busiest transaction a round trip.
    if load.direction == "both" and timings:
        _, mean, unit = max(timings, key=lambda row: int(row[0]))
        load.latency = figure(mean) * SECONDS_IN[unit]
    warnings = ["the clock seems to have been set back during the run, so uperf's rate is too high"]
    return Result(load, intervals, "wall" if raw else "relative", warnings if stepped else [])


def _direction(text: str) -> Literal["send", "receive", "both"] | None:
    sends = re.search(r"^[ \t]*(?:write|send|sendto|sendfilev?)[ \t]+\d", text, re.M | re.I)
    receives = re.search(r"^[ \t]*(?:read|recv)[ \t]+\d", text, re.M | re.I)
    return "both" if sends and receives else "send" if sends else "receive" if receives else None


def _read_hosts(load: Load, text: str) -> None:
    table = _HOST_HEADING.split(text)[1:]
    for name, seconds, size, prefix, rate, power, count, errors in _HOST_ROW.findall(
        "".join(table)
    ):
        if name.lower() != "master":
            load.peer = load.peer or name
            continue
        load.seconds, load.loss = figure(seconds), figure(errors) / 100
        load.bits_per_second = scaled(figure(rate), power, 1000)
        load.operations_per_second = ratio(int(count), load.seconds)
        load.details = {
            "whole_run_seconds": load.seconds,
            "whole_run_bits_per_second": load.bits_per_second,
            "bytes": scaled(figure(size), prefix, 1024),
            "operations": int(count),
        }


def _add_interfaces(reading: Reading, text: str, result: Result) -> None:
    """The Netstat table is a mean over the whole run, but packets flow only in the data phase."""
    table = re.search(r"(?s)opkts/s\s+ipkts/s\s+obits/s\s+ibits/s(.*?)(?:Statistics|\Z)", text)
    seconds = result.load.seconds
    if not table or not seconds:
        return
    stretch = max(result.load.details.get("whole_run_seconds", seconds) / seconds, 1.0)
    end = result.intervals[-1][1] if len(result.intervals) else None
    for name, sent, received, out, out_power, into, in_power in _NIC_ROW.findall(table[1]):
        rates = {
            "nic.tx_packets": figure(sent),
            "nic.rx_packets": figure(received),
            "nic.tx_bytes": scaled(figure(out), out_power, 1000) / 8,
            "nic.rx_bytes": scaled(figure(into), in_power, 1000) / 8,
        }
        for metric, rate in rates.items():
            reading.sample(metric, {name: rate * stretch}, end, seconds)


FORMAT = Format(
    "uperf",
    common.FAMILY,
    "uperf -m PROFILE -a",
    showing(_SIGN, "Txn", "Operations"),
    parse,
    unfolds=True,
    passed_over=r"(?:Txn\d+|Group\d+|[A-Z]?[a-z]+|Difference\(%\)|\d+) +-?\d",
)
SIGNS = Signs("uperf")
