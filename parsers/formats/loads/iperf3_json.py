"""iperf3's -J and --json-stream output."""

import re
from dataclasses import replace
from itertools import count

import numpy as np

from narrows.model.errors import InputError
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import (
    Interval,
    Json,
    Result,
    mean_of,
    part,
    parts,
    ratio,
    sum_of,
    times,
    value_of,
)
from narrows.parsers.formats.loads.iperf3_options import apply_command, stream_rate
from narrows.parsers.text.cells import Figures

_DIRECTIONS = ("", "_bidir_reverse")
_STREAMS = re.compile(r'"streams":\s*\[\{\s*"socket"[^\]]*\],(?=\s*"sum":)')
_EVENT = re.compile(r'"event"\s*:\s*"(?:start|interval|end)"')


def recognises(document: Document) -> bool:
    text = document.text
    if '"intervals"' in text and '"connected"' in text:
        return True
    return '"bits_per_second"' in text and bool(_EVENT.search(text))


def _results(document: Document) -> common.Results:
    tests = _tests(document)
    results = [result for test in tests if (result := _result(test))]
    errors = [test["error"] for test in tests if isinstance(test.get("error"), str)]
    if errors and not results:
        raise InputError(document.name, f"iperf3 failed: {errors[0]}", "Run it again.")
    for result in results:
        apply_command(result.load, document.command)
    return results


def _sums_only(document: Document) -> Document:
    """Each stream's intervals are most of the text. The first shows how many streams there are."""
    places = count()
    text = _STREAMS.sub(lambda found: "" if next(places) else found[0], document.text)
    return replace(document, text=text)


def _tests(document: Document) -> list[Json]:
    """Each test in -J's shape. A stream of events is put back into it."""
    tests: list[Json] = []
    streamed: Json | None = None
    for item in common.json_objects(_sums_only(document), "intervals", "event"):
        event = item.get("event")
        if "intervals" in item:
            tests.append(item)
        elif event in ("start", "interval", "end", "error"):
            if streamed is None or event == "start":
                streamed = {"intervals": []}
                tests.append(streamed)
            if event == "interval":
                streamed["intervals"].append(item.get("data"))
            else:
                streamed[event] = item.get("data")
    return tests


def _result(test: Json) -> Result | None:
    start, end = part(test, "start"), part(test, "end")
    rows = [row for row in parts(test, "intervals") if part(row, "sum")]
    load = _settings(start, rows)
    warnings = _summarise(load, end)
    began = value_of(part(start, "timestamp"), "timemillisecs")
    began = began / 1e3 if began else value_of(part(start, "timestamp"), "timesecs")
    intervals = _intervals(rows, began or 0.0, load.loss or 0.0)
    if load.bits_per_second is None:
        if np.isnan(intervals[:, 2]).all():
            return None
        warnings.append(common.from_intervals(load, intervals))
    if isinstance(test.get("error"), str):
        warnings.append(f"iperf3 ended early: {test['error']}")
    return Result(load, intervals, "wall" if began else "relative", warnings)


def _settings(start: Json, rows: list[Json]) -> Load:
    asked, first = part(start, "test_start"), rows[0] if rows else {}
    connected = parts(start, "connected")
    udp = asked.get("protocol") == "UDP" or "packets" in part(first, "sum")
    load = Load(tool="iperf3", protocol="udp" if udp else "tcp")
    load.streams = len(connected) or len(parts(first, "streams")) or None
    load.message_bytes = value_of(asked, "blksize")
    if connected and isinstance(connected[0].get("remote_host"), str):
        load.peer = connected[0]["remote_host"]
    if value_of(asked, "bidir") or "sum_bidir_reverse" in first:
        load.direction = "both"
    elif asked:
        on_server = "accepted_connection" in start
        load.direction = "send" if bool(value_of(asked, "reverse")) == on_server else "receive"
    target = value_of(asked, "target_bitrate") or value_of(start, "target_bitrate")
    rate = stream_rate(target, value_of(asked, "fqrate"), value_of(start, "fq_rate"))
    load.offered_bits_per_second = times(rate, load.streams)
    return load


def _summarise(load: Load, end: Json) -> list[str]:
    rates, warnings, reports = [], [], []
    for way in _DIRECTIONS:
        sent, received, udp = (part(end, f"sum{name}{way}") for name in ("_sent", "_received", ""))
        if value_of(received, "bytes") or value_of(received, "lost_packets"):
            rates.append(value_of(received, "bits_per_second"))
            reports.append(received if "lost_packets" in received else udp)
        elif value_of(sent, "bytes"):  # interrupted, or a server that sends
            rates.append(value_of(sent, "bits_per_second"))
            warnings = ["iperf3 has no figure from the receiver, so its rate is what was sent"]
        elif udp:  # before 3.11: the sender's rate beside the receiver's loss
            arrived = 1 - min((value_of(udp, "lost_percent") or 0) / 100, 1)
            rates.append(times(value_of(udp, "bits_per_second") or None, arrived))
            reports.append(udp)
    load.bits_per_second = sum_of(rates)
    ends = (value_of(part(end, key), "end") for key in ("sum_received", "sum_sent", "sum"))
    load.seconds = next(filter(None, ends), None)
    sums = [part(end, f"sum_sent{way}") for way in _DIRECTIONS]
    load.retransmits = common.whole(sum_of(value_of(sent, "retransmits") for sent in sums))
    lost = sum_of(value_of(report, "lost_packets") for report in reports)
    datagrams = sum_of(value_of(report, "packets") for report in reports)
    if lost is not None and datagrams:
        load.loss = min(lost / datagrams, 1.0)
        load.packets_per_second = ratio(max(datagrams - lost, 0), load.seconds)
    cpu = part(end, "cpu_utilization_percent")
    load.local_cpu = times(value_of(cpu, "host_total"), 0.01)
    load.peer_cpu = times(value_of(cpu, "remote_total") or None, 0.01)
    senders = [part(stream, "sender") for stream in parts(end, "streams")]
    load.details = common.known(
        sent_bits_per_second=sum_of(value_of(sent, "bits_per_second") for sent in sums) or None,
        lost_datagrams=lost,
        jitter=times(mean_of((value_of(report, "jitter_ms"), 1) for report in reports), 1e-3),
        rtt=times(mean_of((value_of(s, "mean_rtt") or None, 1) for s in senders), 1e-6),
    )
    return warnings


def _intervals(rows: list[Json], began: float, loss: float) -> Figures:
    """A row for each, as an Interval."""
    intervals, offset = [], began
    for row in rows:
        first = part(row, "sum")
        start, end = value_of(first, "start"), value_of(first, "end")
        if start is None or end is None:
            continue
        if first.get("omitted"):
            offset = began + end  # the tool's clock starts again after the warm-up
            continue
        sums = filter(None, (first, part(row, "sum_bidir_reverse")))
        # A UDP sender's rows count what left; the run's loss turns them into what arrived.
        rate = sum_of(
            times(value_of(one, "bits_per_second"), 1 if "lost_packets" in one else 1 - loss)
            for one in sums
        )
        intervals.append((offset + start, offset + end, rate, np.nan))
    return np.array(intervals, float).reshape(-1, len(Interval._fields))


FORMAT = common.load_format("iperf3 JSON", "iperf3 -J, or --json-stream", recognises, _results)
