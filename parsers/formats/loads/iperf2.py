"""iperf 2's text, from the client or the server."""

import re
from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import amount, options_of
from narrows.parsers.formats.loads.common import Result, find, mean_of, ratio, sum_of, times
from narrows.parsers.formats.loads.iperf_rows import Row, intervals_of, totals
from narrows.parsers.formats.loads.iperf_table import Printed, RowTable
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Figures, Places

_START = re.compile(r"Client connecting to |Server listening on (?:TCP|UDP) |\d connected with ")
_VALUED = "bcfilnoptwxyBFHLMOPSTZ"
_DEFAULT_UDP_RATE = 1024 * 1024


class Rows(Protocol):
    """The rows of the text or of the CSV, which are given as their places."""

    stream: Instances
    starts: Figures

    def figures(self, rows: Places) -> Figures: ...

    def listed(self, rows: Places) -> list[Row]: ...


def _results(document: Document) -> common.Results:
    server = "Server listening" in document.text and "Client connecting" not in document.text
    table = RowTable(document)
    runs = table.runs(_START.pattern)
    results = [result for run in runs if (result := _result(table, run, server))]
    for result in results:
        apply_command(result.load, document.command)
    return results


def _split(table: Rows, own: Places) -> tuple[list[Figures], list[Row], int]:
    """The intervals that add up to the whole, the summary rows, and how many streams there are.

    Nothing marks a summary, but that it starts at 0 again.
    """
    groups = sorted(table.stream.at(own).groups(), key=lambda group: group[1][0])
    both_ways = any(name.startswith("*") for name, _ in groups)
    streams: list[Places] = []
    sums: list[Places] = []
    summary: list[int] = []
    for name, places in groups:
        if not (both_ways and name.startswith("SUM")):
            closed = table.starts[own[places[-1]]] == 0
            summary += [own[places[-1]]] if closed else []
            if len(progress := own[places[: -1 if closed else None]]):
                (sums if name.startswith("SUM") else streams).append(progress)
    count = sum(not name.startswith("SUM") for name, _ in groups)
    return list(map(table.figures, sums or streams)), table.listed(np.array(summary, int)), count


def _result(table: RowTable, run: Printed, server: bool) -> Result | None:
    rows, text = run.rows, run.text
    # On a client, the rows with a loss are the server's reports.
    reported = table.has_loss[rows] & ("Server Report" in text)
    udp = "UDP" in text or "datagrams" in text.lower()
    peer = re.search(r"connected with (\S+) port", text)
    load = Load(
        tool="iperf2",
        protocol="udp" if udp else "tcp",
        direction=_direction(text, server),
        peer=peer[1] if peer else None,
        message_bytes=find(r"(?:Sending|Receiving) # byte datagrams", text),
    )
    result = summarise(load, table, rows[~reported], table.listed(rows[reported]))
    gap = find(r"IPG target: # us", text, 1e-6)
    load.offered_bits_per_second = times(ratio(times(load.message_bytes, 8), gap), load.streams)
    return result


def summarise(load: Load, table: Rows, own: Places, reports: Sequence[Row]) -> Result | None:
    """Fill in the load from this side's rows, and from the receiver's where it sent them."""
    progress, summary, count = _split(table, own)
    load.streams = count or None
    reported = [row for row in reports if not row.is_sum]
    heard = bool(reported) and len(reported) >= (load.streams or 1)
    delivered = reported if heard else totals(summary)
    counted = [row for row in reported or totals(summary) if row.datagrams]
    lost, datagrams = sum_of(row.lost for row in counted), sum_of(r.datagrams for r in counted)
    load.loss = ratio(lost and min(lost, datagrams or 0), datagrams)
    intervals = intervals_of(progress, scale=1 - (load.loss or 0) if reported else 1)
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
        load.retransmits = common.whole(sum_of(find(r"^\s+\d+/\d+\s+#[\s-]", s) for s in streams))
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
    unfolds=True,
    passed_over=r"\[ *\w+\](?: local |.*/sec)",
)
SIGNS = Signs(
    "iperf iperf2",
    openings=(Opening(r"\[ *ID\] Interval|Client connecting to ", "result"),),
    tool="iperf2",
)
