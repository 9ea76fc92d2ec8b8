"""hey's summary."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import go_options_of
from narrows.parsers.formats.loads.common import Result, find, find_time, ratio, times
from narrows.parsers.formats.signs import Signs

_OWN = re.compile(r"(?:Slowest|Average):\s+\S+ secs|Status code distribution:|% in \S+ secs")
_FIGURES = re.compile(r"Fastest:\s+\S+ secs\s+Average:\s+\d|  50%%? in \S+ secs")
_LINES = ("Summary:", r"Total:\s+\S+ secs", "Requests/sec:", "Status code distribution:")
_STATUS = re.compile(r"^[ \t]*\[(\d{3})\]\s+(\d{1,18}) responses", re.M)
_ERROR = re.compile(r"^[ \t]*\[(\d{1,18})\][ \t]+(?!\d+ responses)(.*)", re.M)
_LATE = re.compile(r"timeout|timed out|deadline exceeded", re.I)
_DEFAULT_WORKERS = 50


def recognises(document: Document) -> bool:
    return (" secs" in document.text or " responses" in document.text) and _is_run(document.text)


def _is_run(text: str) -> bool:
    return bool(_FIGURES.search(text) or ("Requests/sec:" in text and _OWN.search(text)))


def _results(document: Document) -> common.Results:
    runs = common.split_reports(document.text, *_LINES)
    results = [_result(run) for run in runs if _is_run(run)]
    if options := go_options_of(document.command, "hey"):
        workers = options.number("c", default=_DEFAULT_WORKERS)
        for load, *_ in results:
            load.in_flight, load.streams = workers, common.whole(workers)
            load.offered_operations_per_second = times(options.number("q"), workers)
            load.peer = common.find_host("", " ".join(document.command))
    return results


def _result(text: str) -> Result:
    seconds, rate = find_time(r"Total:\s+#", text), find(r"Requests/sec:\s+#", text)
    load = common.http_load(
        tool="hey",
        seconds=seconds,
        operations_per_second=rate,
        bits_per_second=ratio(find(r"Total data:\s+# bytes", text, 8), seconds),
        message_bytes=find(r"Size/request:\s+# bytes", text),
        latency=find_time(r"Average:\s+#", text),
        latency_max=find_time(r"Slowest:\s+#", text),
    )
    common.set_percentiles(load, lambda rank: find_time(rf"^[ \t]*{rank}%%? in #", text))
    statuses = [(int(code), int(count)) for code, count in _STATUS.findall(text)]
    errors = _ERROR.findall(text.partition("Error distribution:")[2])
    broken, listed = sum(int(count) for count, _ in errors), sum(count for _, count in statuses)
    if listed or broken:
        # The rate counts errors too, and the statuses are those of the first million answers.
        sent = max(round(times(rate, seconds) or 0) if listed >= 1e6 else 0, listed + broken)
        share = ratio(sum(count for code, count in statuses if code >= 400), listed) or 0.0
        refused = share * (sent - broken)
        common.count_failures(load, sent, refused + broken)
        load.timeouts = sum(int(count) for count, why in errors if _LATE.search(why)) / sent
        load.details = {"error_responses": refused, "socket_errors": broken}
        unopened = sum(int(count) for count, why in errors if " dial tcp" in why)
        load.failed_connections = unopened
    return Result(load)


FORMAT = common.load_format(
    "hey",
    "hey -z 10s URL",
    recognises,
    _results,
    passed_over=r"[\d.]+ \[\d+\]|(?:DNS\S+|re\w+ \w+):",
)
SIGNS = Signs("hey")
