"""sockperf's client: ping-pong, under-load and throughput."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import Options, amount, options_of
from narrows.parsers.formats.loads.common import Result, find, ratio, times
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs

_SIGN = re.compile(r"sockperf: (?:\[Total Run\]|\[Valid Duration\]|Summary: |Total of \d)")
_UNDER_LOAD_RATE = 10_000  # its default


def _results(document: Document) -> common.Results:
    options = options_of(document.command, "sockperf", "ipfFtmbnrB") or Options(())
    under_load = bool(re.search(r"sockperf (?:under-load|ul)\b", " ".join(document.command)))
    runs = common.split_runs(document.text, r"sockperf: .{0,12}== version")
    return (_result(run, options, under_load) for run in runs)


def _result(text: str, options: Options, under_load: bool) -> Result | None:
    load = Load(tool="sockperf", protocol="tcp" if "# TCP" in text or options.has("tcp") else "udp")
    if peer := re.search(r"IP = (\S+)", text):
        load.peer = peer[1]
    load.message_bytes = find(r"msg-size=#", text) or amount(options.get("m", "msg-size"), 1024)
    asked = options.get("mps", "pps")
    load.offered_operations_per_second = (
        find(r"\bmps=#", text)
        or amount(asked, 1000)
        or (_UNDER_LOAD_RATE if under_load and asked is None else None)
    )
    warnings = []
    if (rate := find(r"Message Rate is #", text)) is not None:
        load.direction, load.operations_per_second = "send", rate
        load.seconds = find(r"messages sent in # sec", text)
        load.bits_per_second = find(r"BandWidth is # MBps", text, 8 * 2**20) or find(
            r"BandWidth is # GBps", text, 8000 * 2**20
        )
        if load.protocol == "udp":
            warnings.append("sockperf's throughput test counts what was sent, not what arrived")
    else:
        _read_latency(load, text)
    if load.operations_per_second is None and load.latency is None:
        return None
    return Result(load, warnings=warnings)


def _read_latency(load: Load, text: str) -> None:
    span = r"\[Valid Duration\]" if "[Valid Duration]" in text else r"\[Total Run\]"
    load.seconds = find(span + " RunTime=#", text)
    load.operations_per_second = ratio(find(span + ".*SentMessages=#", text), load.seconds)
    # Unless --full-rtt is given, every figure is half of the round trip.
    scale = 1e-6 if "avg-rtt" in text or "Round trip is" in text else 2e-6
    load.latency = find(r"(?:avg-(?:lat|latency|rtt)=\s*|Summary: [\w ]+ is )#", text, scale)
    load.latency_p99 = find(r"percentile 99[.,]00+ =\s*#", text, scale)
    answered = find(span + ".*ReceivedMessages=#", text)
    dropped = find(r"dropped messages = #", text)
    load.loss = ratio(dropped, common.sum_of((answered, dropped)))
    load.details = common.known(latency_max=times(find(r"<MAX> observation =\s*#", text), scale))


FORMAT = common.load_format(
    "sockperf",
    "sockperf ping-pong -i HOST",
    showing(_SIGN, "sockperf: "),
    _results,
    passed_over=r"(?:\d+, )?[\d.]+, [\d.]+",
)
SIGNS = Signs("sockperf")
