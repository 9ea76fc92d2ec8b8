"""iperf 2's text, from the client or the server."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import amount, options_of
from narrows.parsers.formats.loads.common import Result, find, mean_of, ratio, sum_of, times
from narrows.parsers.formats.loads.iperf_rows import Row, intervals_of, read_row, streams_of, totals
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Opening, Signs

_START = re.compile(r"Client connecting to |Server listening on (?:TCP|UDP) |\d connected with ")
_VALUED = "bcfilnoptwxyBFHLMOPSTZ"
_DEFAULT_UDP_RATE = 1024 * 1024


def _results(document: Document) -> common.Results:
    server = "Server listening" in document.text and "Client connecting" not in document.text
    runs = ["\n".join(lines) for lines in _runs(document.text)]
    results = [result for run in runs if (result := _result(run, server))]
    for result in results:
        apply_command(result.load, document.command)
    return results


def _runs(text: str) -> Iterator[list[str]]:
    """A connection that is made after a summary belongs to the next run."""
    lines: list[str] = []
    last = None
    for line in text.splitlines():
        if last and last.start == 0 and _START.search(line):
            yield lines
            lines, last = [], None
        last = read_row(line) or last
        lines.append(line)
    yield lines


def split_rows(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """Interval rows and summary rows. Nothing marks a summary, but that it starts at 0 again."""
    streams: dict[str, list[Row]] = defaultdict(list)
    both_ways = any(row.stream.startswith("*") for row in rows)
    for row in rows:
        if not (both_ways and row.is_sum):
            streams[row.stream].append(row)
    progress = [
        row for own in streams.values() for row in own[: -1 if own[-1].start == 0 else None]
    ]
    return progress, [own[-1] for own in streams.values() if own[-1].start == 0]


def _result(text: str, server: bool) -> Result | None:
    rows = [row for line in text.splitlines() if (row := read_row(line))]
    # On a client, the rows with a loss are the server's reports.
    reports = [row for row in rows if row.lost is not None and "Server Report" in text]
    own = [row for row in rows if row.lost is None or not reports]
    udp = "UDP" in text or "datagrams" in text.lower()
    peer = re.search(r"connected with (\S+) port", text)
    load = Load(
        tool="iperf2",
        protocol="udp" if udp else "tcp",
        direction=_direction(text, server),
        peer=peer[1] if peer else None,
        message_bytes=find(r"(?:Sending|Receiving) # byte datagrams", text),
    )
    result = summarise(load, own, reports)
    gap = find(r"IPG target: # us", text, 1e-6)
    load.offered_bits_per_second = times(ratio(times(load.message_bytes, 8), gap), load.streams)
    return result


def summarise(load: Load, own: Sequence[Row], reports: Sequence[Row]) -> Result | None:
    """Fill in the load from this side's rows, and from the receiver's where it sent them."""
    progress, summary = split_rows(own)
    load.streams = len({row.stream for row in own if not row.is_sum}) or None
    reported = [row for row in reports if not row.is_sum]
    heard = bool(reported) and len(reported) >= (load.streams or 1)
    delivered = reported if heard else totals(summary)
    counted = [row for row in reported or totals(summary) if row.datagrams]
    lost, datagrams = sum_of(row.lost for row in counted), sum_of(r.datagrams for r in counted)
    load.loss = ratio(lost and min(lost, datagrams or 0), datagrams)
    intervals = intervals_of(streams_of(progress), scale=1 - (load.loss or 0) if reported else 1)
    warnings = []
    if delivered:
        load.seconds = max(row.end for row in delivered)
        load.bits_per_second = sum(row.bits_per_second for row in delivered)
    elif len(intervals):
        warnings.append(common.from_intervals(load, intervals))
    else:
        return None
    if load.protocol == "udp" and load.direction == "send" and not heard:
        warnings.append("iperf has no report from the server, so its rate is what was sent")
    elif datagrams:
        load.packets_per_second = ratio(datagrams * (1 - (load.loss or 0)), load.seconds)
    streams = [row.rest for row in summary if not row.is_sum]
    if load.protocol == "tcp":
        load.retransmits = common.whole(sum_of(find(r"^\s+\d+/\d+\s+#\s", s) for s in streams))
    load.details = common.known(
        writes=sum_of(find(r"^\s+#/\d+\s", rest) for rest in streams),
        lost_datagrams=lost,
        jitter=mean_of((row.jitter, row.datagrams) for row in counted),
    )
    return Result(load, intervals, warnings=warnings)


def _direction(text: str, server: bool) -> Literal["send", "receive", "both"]:
    if "(full-duplex)" in text or ("Server listening" in text and "Client connecting" in text):
        return "both"
    return "send" if ("(reverse)" in text) == server else "receive"


def apply_command(load: Load, command: Sequence[str]) -> None:
    options = options_of(command, "iperf", _VALUED)
    if options is None or not options.has("c", "client") or load.offered_bits_per_second:
        return
    asked = options.get("b", "bandwidth")
    if asked is None:
        rate = float(_DEFAULT_UDP_RATE) if options.has("u", "udp") else None
    elif asked.endswith("pps"):
        rate = times(amount(asked[:-3], 1000), times(load.message_bytes, 8))
    else:  # here a capital suffix is a power of 1024, and a small one a power of 1000
        rate = amount(asked, 1024 if asked[-1:].isupper() else 1000)
    load.offered_bits_per_second = times(rate or None, load.streams)


FORMAT = common.load_format(
    "iperf2",
    "iperf -c HOST",
    showing(_START, "/sec"),
    _results,
    passed_over=r"\[ *\w+\](?: local |.*/sec)",
)
SIGNS = Signs(
    "iperf iperf2",
    openings=(Opening(r"\[ *ID\] Interval|Client connecting to ", "result"),),
    tool="iperf2",
)
