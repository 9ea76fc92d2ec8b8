"""ApacheBench."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import options_of
from narrows.parsers.formats.loads.common import Result, find, ratio
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Opening, Signs

_BANNER = "This is ApacheBench"
_PERCENTILES = "Percentage of the requests served within"
_RESULT = re.compile(
    rf"^[ \t]*(?:Requests per second:\s+\S+ \[#/sec|Complete requests:\s+\d|{_PERCENTILES})", re.M
)
_LINES = (
    _BANNER,
    "Server Software:",
    "Concurrency Level:",
    "Time taken for tests:",
    "Complete requests:",
    "Requests per second:",
    _PERCENTILES,
)


def _results(document: Document) -> common.Results:
    runs = common.split_reports(document.text, *_LINES)
    results = [_result(run) for run in runs if _RESULT.search(run)]
    if options := options_of(document.command, "ab", "AbBcCeEfgHmnpPstTuvxXyzZ"):
        for load, *_ in results:
            load.streams = load.streams or common.whole(options.number("c", default=1))
            load.in_flight = load.streams
    return [
        one for one in results if one.load.operations_per_second is not None or one.load.latency_p50
    ]


def _result(text: str) -> Result:
    seconds, done = find(r"Time taken for tests:\s+#", text), find(r"Complete requests:\s+#", text)
    host = re.search(r"Server Hostname:[ \t]+(\S+)", text)
    load = common.http_load(
        tool="ab",
        peer=host[1] if host else None,
        seconds=seconds,
        streams=common.whole(find(r"Concurrency Level:\s+#", text)),
        operations_per_second=find(r"Requests per second:\s+#", text) or ratio(done, seconds),
        bits_per_second=find(r"Transfer rate:\s+# \[Kbytes", text, 8 * 1024),
        message_bytes=ratio(find(r"Total transferred:\s+#", text), done),
        latency=find(r"Time per request:\s+# \[ms\] \(mean\)", text, 1e-3),
        latency_max=find(r"100%[ \t]+# \(longest", text, 1e-3) or None,
    )
    common.set_percentiles(load, lambda rank: find(rf"^[ \t]*{rank}%[ \t]+#[ \t]*$", text), 1e-3)
    load.in_flight = load.streams
    return Result(load, warnings=_count_failures(load, done, text) if done else [])


def _count_failures(load: Load, done: float, text: str) -> list[str]:
    refused = find(r"Non-2xx responses:\s+#", text) or 0.0
    broken = find(r"Failed requests:\s+#", text) or 0.0
    other_length = find(r"\(Connect:.*\bLength: #", text)
    if other_length is not None:
        # One broken connection is counted under several of these.
        causes = ("Connect", "Receive", "Exceptions")
        broken = max(find(rf"^[ \t]*\(.*\b{cause}: #", text) or 0.0 for cause in causes)
    unanswered = _unanswered(load, done, other_length or 0.0, text)
    broken = max(broken, unanswered - refused)
    common.count_failures(load, done, refused + broken)
    load.details = {"error_responses": refused, "socket_errors": broken}
    if refused > broken:
        load.loss_doubt = (
            "ab counts redirects and 304 as failures too; `ab -v 2` shows the statuses."
        )
    if unanswered > refused:
        return [
            f"{broken:,.0f} connections were closed with no answer, as `HTML transferred` shows"
        ]
    if (other_length or 0) <= refused + broken:
        return []
    return [
        f"ab calls {other_length:,.0f} answers failed only because their length differs from the "
        "first one's. They are counted as successes; `ab -l` does the same"
    ]


def _unanswered(load: Load, done: float, other_length: float, text: str) -> float:
    """ab files a connection that was closed unanswered under Length, but its body is missing."""
    first, bodies = find(r"Document Length:\s+#", text), find(r"HTML transferred:\s+#", text)
    if not other_length or first is None or bodies is None:
        return 0.0
    if not first:  # the first was unanswered, so the others are those with the answers
        return max(done - other_length, 0.0)
    # Bodies that were under way at the end are counted too.
    surplus = bodies / first - (done - other_length)
    return other_length if 0 <= surplus < min(load.streams or 1, other_length / 10) else 0.0


FORMAT = common.load_format(
    "ab",
    "ab -n N -c N URL",
    showing(f"(?m){_BANNER}|{_RESULT.pattern}", _BANNER, *_LINES[-3:]),
    _results,
    passed_over=r"(?:Connect|Processing|Waiting|Total):|\d+% +\d",
)
SIGNS = Signs("ab", openings=(Opening(r"This is ApacheBench", "banner"),))
