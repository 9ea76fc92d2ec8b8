"""netperf: the classic tables, the omni layouts (-k, -o, -O) and interim results (-D)."""

import re

from narrows.model.errors import InputError
from narrows.model.quantities import scaled
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import options_of
from narrows.parsers.formats.loads.common import (
    FIGURE,
    Interval,
    Result,
    figure,
    find,
    ratio,
    times,
)
from narrows.parsers.formats.loads.netperf_fields import UNIT, Fields, fields_of
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.numbers import decimal

_BANNER = r"^[ \t]*(?:MIGRATED )?(?:TCP|UDP|SCTP|OMNI)[\w/ ]{0,40} TEST (?:from|to) "
_SIGNS = re.compile(
    rf"{_BANNER}|^[ \t]*THROUGHPUT_UNITS=|Socket\s+Socket\s+Message\s+Elapsed|Throughput Units,"
    r"|,Throughput Units|Socket Size\s+Request\s+Resp|Socket\s+Message\s+Elapsed\s+Messages",
    re.M,
)
_INTERIM = (
    rf"Interim result:\s*({FIGURE}) ({UNIT}) over ({FIGURE}) seconds(?: ending at ({FIGURE}))?",
    rf"^([\d.]{{1,20}}),({UNIT}),([\d.]{{1,20}}),(\d{{10}}\.\d+)$",
    rf"INTERIM_RESULT\[\d+\]=({FIGURE})\s+NETPERF_UNITS\[\d+\]=({UNIT})\s+"
    rf"NETPERF_INTERVAL\[\d+\]=({FIGURE})\s+NETPERF_ENDING\[\d+\]=({FIGURE})",
)
_VALUED = "aAbBfFHiIlLnoOpPrstTvwWyYzZ"


def recognises(document: Document) -> bool:
    text = document.text
    if "netperf" in " ".join(document.command) and _is_bare(document):
        return True
    telling = " TEST " in text or "Socket" in text or "UNITS=" in text or " Units" in text
    return telling and bool(_SIGNS.search(text))


def _is_bare(document: Document) -> bool:
    options = options_of(document.command, "netperf", _VALUED)
    return options is not None and options.get("P") == "0" and bool(document.text.strip())


def _results(document: Document) -> common.Results:
    text = _with_headings(document) if _is_bare(document) else document.text
    return map(_result, common.split_runs(text, _BANNER))


def _with_headings(document: Document) -> str:
    """-P 0 leaves out the banner and the headings, so the command has to stand in for them."""
    options = options_of(document.command, "netperf", _VALUED)
    if options is None or "=" in document.text:
        return document.text
    test = (options.get("t") or "TCP_STREAM").upper()
    if options.has("o", "O", "f") or options.get("v") == "0" or test == "OMNI":
        cause = "with -P 0 and these options, netperf's figures have no names or units"
        raise InputError(document.name, cause, "Run it without -P 0.")
    heading = "Request Resp." if test.endswith("RR") else "10^6bits/sec"
    heading += " Okay" if test == "UDP_STREAM" else ""
    return f"{test.replace('_', ' ')} TEST from here\n{heading}\n{document.text}"


def _bits_in(unit: str) -> float | None:
    if power := re.match(r"10\^(\d)bits", unit):
        return float(10 ** int(power[1]))
    if prefix := re.match(r"([KMG]?)Bytes", unit):
        return scaled(8, prefix[1], 1024)
    return None


def _intervals(text: str) -> list[Interval]:
    intervals: list[Interval] = []
    for value, unit, length, ending in (m for p in _INTERIM for m in re.findall(p, text, re.M)):
        seconds, rate, bits = figure(length), figure(value), _bits_in(unit)
        end = figure(ending) if ending else (intervals[-1].end if intervals else 0.0) + seconds
        intervals.append(Interval(end - seconds, end, times(rate, bits), None if bits else rate))
    return intervals


def _value(fields: Fields, name: str, scale: float | None = 1.0) -> float | None:
    """netperf prints -1 where a value does not apply."""
    value = decimal(fields.get(name, ""))
    return times(value, scale) if value is not None and value >= 0 else None


def _result(text: str) -> Result | None:
    fields, intervals = fields_of(text), _intervals(text)
    banner = re.search(_BANNER, text, re.M)
    test = f"{banner[0] if banner else ''} {fields.get('PROTOCOL', '')}"
    peer = re.search(r" AF_\w+\s+to\s+(\S+)", text)
    load = Load(tool="netperf", streams=1, peer=peer[1] if peer else None)
    load.protocol = "udp" if "UDP" in test or "SENT" in fields else "tcp" if "TCP" in test else None
    load.seconds = _value(fields, "ELAPSED_TIME")
    load.retransmits = common.whole(_value(fields, "LOCAL_TRANSPORT_RETRANS"))
    # These are shares of the whole host, not of netperf's own process.
    load.details = common.known(
        host_cpu=_value(fields, "LOCAL_CPU_UTIL", 0.01),
        peer_host_cpu=_value(fields, "REMOTE_CPU_UTIL", 0.01),
    )
    unit = fields.get("THROUGHPUT_UNITS", "")
    if "RESPONSE" in test or "RR" in test or "Response" in test or unit.startswith("Trans"):
        _read_requests(load, fields, unit, find(r"first burst #", text) or 0)
    else:
        _read_stream(load, fields, unit)
        load.direction = "receive" if "MAERTS" in test or "Receive" in test else "send"
    warnings = []
    if load.bits_per_second is None and load.operations_per_second is None:
        if not intervals:
            return None
        warnings.append(common.from_intervals(load, intervals))
    if "Desired confidence was not achieved" in text:
        warnings.append("netperf's repeats varied by more than the confidence that was asked for")
    if load.loss:  # interim results count what was sent
        arrived = 1 - load.loss
        intervals = [i._replace(bits_per_second=times(i[2], arrived)) for i in intervals]
    on_wall_clock = bool(intervals) and intervals[0].start > 1e9
    return Result(load, intervals, "wall" if on_wall_clock else "relative", warnings)


def _read_stream(load: Load, fields: Fields, unit: str) -> None:
    sent = _value(fields, "THROUGHPUT", _bits_in(unit))
    received = _value(fields, "REMOTE_RECV_THROUGHPUT", _bits_in(unit))
    load.message_bytes = _value(fields, "LOCAL_SEND_SIZE") or None
    load.bits_per_second = sent
    if load.protocol == "udp" and sent and received is not None:
        load.bits_per_second = received
        load.details["sent_bits_per_second"] = sent
        arrived = ratio(_value(fields, "RECEIVED"), _value(fields, "SENT"))
        load.loss = max(1 - (received / sent if arrived is None else arrived), 0.0)
        load.packets_per_second = ratio(_value(fields, "RECEIVED"), load.seconds)
    # In a stream test the latencies are those of one send call.
    load.details |= common.known(send_latency_p99=_value(fields, "P99_LATENCY", 1e-6))


def _read_requests(load: Load, fields: Fields, unit: str, burst: float) -> None:
    load.direction = "both"
    load.message_bytes = _value(fields, "REQUEST_SIZE")
    both = common.sum_of((load.message_bytes, _value(fields, "RESPONSE_SIZE")))
    rate = _value(fields, "TRANSACTION_RATE")
    if bits := _bits_in(unit):
        load.bits_per_second = _value(fields, "THROUGHPUT", bits)
        rate = rate or ratio(load.bits_per_second, times(both, 8))
    else:
        rate = _value(fields, "THROUGHPUT") or rate
    load.operations_per_second = rate
    measured = _value(fields, "MEAN_LATENCY", 1e-6) or _value(fields, "RT_LATENCY", 1e-6)
    load.latency = measured or ratio(1 + burst, rate)
    load.latency_p99 = _value(fields, "P99_LATENCY", 1e-6)


FORMAT = common.load_format(
    "netperf", "netperf -H HOST", recognises, _results, passed_over=r"[A-Z_]+ *:|\d+ +\d+ *$"
)
SIGNS = Signs("netperf", openings=(Opening(r"MIGRATED \w+ ", "result"),))
