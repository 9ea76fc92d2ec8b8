"""iperf3's text, from the client or the server."""

import re
from typing import Literal

import numpy as np

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Result, find, mean_of, ratio, sum_of, times
from narrows.parsers.formats.loads.iperf3_options import apply_command
from narrows.parsers.formats.loads.iperf_rows import Row, intervals_of, totals
from narrows.parsers.formats.loads.iperf_table import Printed, RowTable
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Mask

_SIGNS = re.compile(
    r"Connecting to host \S+ port|Accepted connection from \S+ port|port \d+ connected to "
    r"|\] Interval\s+Transfer\s+(?:Bitrate|Bandwidth\s+Retr)|/sec.*\s(?:sender|receiver)\s*$"
    r"|bits/sec +\d+ +[\d.]+ [KM]?Bytes *$",
    re.M,
)


def recognises(document: Document) -> bool:
    text = document.text
    return " sec " in text and "/sec" in text and bool(_SIGNS.search(text)) and not _is_json(text)


def _is_json(text: str) -> bool:
    return '"server_output_text"' in text


def _results(document: Document) -> common.Results:
    table = RowTable(document)
    results = [result for test in table.tests() if (result := _result(table, test))]
    for result in results:
        apply_command(result.load, document.command)
    return results


def _in_summary(table: RowTable, test: Printed) -> Mask:
    """Old UDP summaries carry no word, and long runs repeat the heading between intervals."""
    lines, named = table.lines[test.rows], table.has_side[test.rows]
    old_udp = table.has_loss[test.rows] & (table.starts[test.rows] == 0)
    progress = lines[~named & ~(old_udp & ("] Sent " in test.text))]
    if not len(progress):
        return np.asarray(named | old_udp)
    headings_since = table.headings.searchsorted(lines) - table.headings.searchsorted(progress[0])
    return np.asarray(named | (old_udp & ((lines < progress[0]) | (headings_since > 0))))


def _result(table: RowTable, test: Printed) -> Result | None:
    text, in_summary, omitted = test.text, _in_summary(table, test), table.omitted[test.rows]
    rows, counted = test.rows[in_summary | ~omitted], test.rows[~in_summary & ~omitted]
    if not len(rows):
        return None
    summary = table.listed(test.rows[in_summary])
    udp = "Datagrams" in text or bool(table.has_loss[rows].any())
    both_ways = any(table.role.names[role] for role in np.unique(table.role.of_row[rows]))
    peer = re.search(r"(?:Connecting to host|connection from|connected to) ([^\s,]+)", text)
    load = Load(
        tool="iperf3",
        protocol="udp" if udp else "tcp",
        direction="both" if both_ways else _direction(text, summary),
        peer=peer[1] if peer else None,
        streams=len(np.unique(table.stream.of_row[rows[~table.is_sum[rows]]])) or None,
        message_bytes=find(r"# byte blocks", text),
        local_cpu=find(r"local/\w+ #%", text, 0.01),
        peer_cpu=find(r"remote/\w+ #%", text, 0.01),
    )
    target = find(r"Target Bitrate: #", text)
    load.offered_bits_per_second = times(target or None, load.streams)
    warnings = _summarise(load, summary)
    # A UDP sender's rows count what left; the run's loss turns them into what arrived.
    sending = udp and not table.has_loss[counted].any()
    warm_up = table.ends[test.rows[~in_summary & omitted]].max(initial=0.0)
    arrived = 1 - (load.loss or 0) if sending else 1
    intervals = intervals_of(table.streams(counted), warm_up, arrived)
    if load.bits_per_second is None:
        if not len(intervals):
            return None
        warnings += [common.from_intervals(load, intervals)] * (not summary)
        load.retransmits = None if udp else table.retransmits(counted)
    return Result(load, intervals, warnings=warnings)


def _direction(text: str, summary: list[Row]) -> Literal["send", "receive"] | None:
    if "Reverse mode" in text:
        return "receive"
    if "Accepted connection" in text:
        sent = any("sender" in row.rest and row.bits_per_second for row in summary)
        return "send" if sent or "Cwnd" in text else "receive"
    return "send" if "Connecting to host" in text or "Cwnd" in text else None


def _summarise(load: Load, summary: list[Row]) -> list[str]:
    sent = totals(row for row in summary if "receiver" not in row.rest)
    received = totals(row for row in summary if "receiver" in row.rest)
    # An interrupted client, and a server that sends, never hear from the receiver: it shows 0.
    heard = {row.role for row in received if row.bits_per_second or row.datagrams}
    received = [row for row in received if row.role in heard]
    unheard = [row for row in sent if row.role not in heard]
    delivered = received + unheard
    if not delivered:
        return []
    load.seconds = max(row.end - row.start for row in delivered)
    load.bits_per_second = sum(row.bits_per_second for row in received) + sum(
        row.bits_per_second * (1 - min(ratio(row.lost, row.datagrams) or 0, 1)) for row in unheard
    )
    load.details = common.known(sent_bits_per_second=sum_of(r.bits_per_second for r in sent))
    if load.protocol == "tcp":
        load.retransmits = common.whole(sum_of(find(r"^\s+#\s+sender", r.rest) for r in sent))
    elif reports := [row for row in delivered if row.datagrams and "sender" not in row.rest]:
        lost, datagrams = sum(r.lost or 0 for r in reports), sum(r.datagrams or 0 for r in reports)
        load.loss = min(lost / datagrams, 1.0)
        load.packets_per_second = ratio(max(datagrams - lost, 0), load.seconds)
        load.details |= common.known(
            lost_datagrams=lost, jitter=mean_of((r.jitter, r.datagrams) for r in reports)
        )
    if any("sender" in row.rest for row in unheard):
        return ["iperf3 has no figure from the receiver, so its rate is what was sent"]
    return []


FORMAT = common.load_format(
    "iperf3",
    "iperf3 -c HOST",
    recognises,
    _results,
    unfolds=True,
    passed_over=r"\[ *\w+\](?: local |.*/sec)",
)
SIGNS = Signs(
    "iperf3",
    openings=(Opening(r"Connecting to host \S+ port", "banner"),),
    own_words=r"iperf Done|Reverse mode|Accepted conn|Server listening"
    r"|Test Complete|Control connection|Starting Test",
)
