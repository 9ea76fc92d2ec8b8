"""h2load, from nghttp2."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import Options, options_of
from narrows.parsers.formats.loads.common import FIGURE, Result, find, find_time, ratio, times
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs

_RESULT = rf"finished in {FIGURE}(?:us|ms|s)[^,\n]*, {FIGURE} req/s"
_HEADING = re.compile(r"^[ \t]*(min +max .*)\n(?:time for request|request +):(.*)", re.M)


def _results(document: Document) -> common.Results:
    options = options_of(document.command, "h2load", "nctimwWHpdrDTNB")
    runs = common.split_reports(document.text, "starting benchmark", _RESULT)
    return [_result(run, options) for run in runs if re.search(_RESULT, run)]


def _result(text: str, options: Options | None) -> Result:
    clients = [float(count) for count in re.findall(r"thread #\d+: (\d{1,9}) total client", text)]
    table = _HEADING.search(text)
    # Newer versions have more columns.
    cells = zip(table[1].split(), table[2].split(), strict=False) if table else ()
    latency = {name: common.seconds_of(cell) or None for name, cell in cells}
    load = common.http_load(
        tool="h2load",
        seconds=find_time(r"finished in #", text),
        streams=common.whole(sum(clients) or (options.number("c", "clients") if options else None)),
        operations_per_second=find(r"finished in .*?, # req/s", text),
        bits_per_second=times(common.find_bytes(r"req/s, #/s", text), 8),
        latency=latency.get("mean"),
        latency_p50=latency.get("median"),
        latency_p95=latency.get("p95"),
        latency_p99=latency.get("p99"),
    )
    load.message_bytes = ratio(times(load.bits_per_second, 1 / 8), load.operations_per_second)
    depth = options.number("m", "max-concurrent-streams", default=1) if options else None
    load.in_flight = common.pipelined(load, depth)
    if options:
        load.offered_operations_per_second = times(options.number("rps"), load.streams)
    good, failed, broken, late = (
        find(rf"^[ \t]*requests:.* # {name}", text) or 0.0
        for name in ("succeeded", "failed", "errored", "timeout")
    )
    # `failed` includes `errored`, which the rate leaves out, and that includes `timeout`.
    common.count_failures(load, good + failed - broken, failed - broken, broken)
    load.timeouts = ratio(late, good + failed)
    load.details = {"error_responses": failed - broken, "socket_errors": broken}
    return Result(load)


FORMAT = common.load_format(
    "h2load",
    "h2load -D 10 -c N URL",
    showing(_RESULT, " req/s"),
    _results,
    passed_over=r"req/s|time (?:for connect|to 1st)",
)
SIGNS = Signs("h2load")
