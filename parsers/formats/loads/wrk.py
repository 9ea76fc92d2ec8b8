"""wrk, and wrk2, which paces its requests with -R."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common, hey
from narrows.parsers.formats.loads.command_line import options_of
from narrows.parsers.formats.loads.common import FIGURE, Result, find, find_bytes, find_time, ratio
from narrows.parsers.formats.signs import Opening, Signs

_TOTAL = rf"\d{{1,18}} requests in {FIGURE}(?:us|ms|s|m|h), {FIGURE}[KMGTP]?B read"
_RATE = rf"Requests/sec:\s*{FIGURE}"
_LATENCY = rf"Latency(?: +{FIGURE}(?:us|ms|s|m)){{3}} +{FIGURE}%"
_OWN = re.compile(rf"{_TOTAL}|Transfer/sec:|Req/Sec |{_LATENCY}")
_RESULT = re.compile(rf"^[ \t]*(?:{_TOTAL}|{_RATE}|{_LATENCY})", re.M)
_WRK2 = "Thread calibration|HdrHistogram"
_SAME_COUNT = 0.1
_SAMPLE_SECONDS = 0.1
_LINES = (r"Running \S+ test @", r"\d+ threads and", "Thread Stats", _TOTAL, _RATE)


def recognises(document: Document) -> bool:
    text = document.text
    if not any(words in text for words in (" requests in ", "Requests/sec:", "Latency  ")):
        return False
    return bool(_RESULT.search(text) and (_OWN.search(text) or not hey.recognises(document)))


def _results(document: Document) -> common.Results:
    runs = [run for run in common.split_reports(document.text, *_LINES) if _RESULT.search(run)]
    others = hey.recognises(document)
    results = [_result(run) for run in runs if _OWN.search(run) or not others]
    for program in ("wrk", "wrk2"):
        if options := options_of(document.command, program, "cdtsHRT"):
            for result in results:
                result.load.tool = "wrk"
                result.load.offered_operations_per_second = options.number("R", "rate")
    return results


def _result(text: str) -> Result:
    requests, seconds = find(r"# requests in", text), find_time(r"requests in\s+#", text)
    per_second = find_bytes(r"Transfer/sec:\s+#", text)
    per_second = per_second or ratio(find_bytes(r"requests in \S+,\s+#", text), seconds)
    load = common.http_load(
        tool="wrk" if _OWN.search(text) else None,  # the rate's line alone could be any tool's
        peer=common.find_host("test @ ", text),
        seconds=seconds,
        streams=common.whole(find(r"threads and # connections", text)),
        operations_per_second=find(r"Requests/sec:\s*#", text) or ratio(requests, seconds),
        bits_per_second=common.times(per_second, 8),
        latency=find_time(r"^[ \t]*Latency\s+#", text),
        latency_max=find_time(r"^[ \t]*Latency +\S+ +\S+ +#", text),
        # wrk2 -U prints a second table, without the time that requests waited to be sent.
        latency_p50=find_time(r"^[ \t]*50(?:[.,]000)?%\s+#", text),
        latency_p90=find_time(r"^[ \t]*90(?:[.,]000)?%\s+#", text),
        latency_p99=find_time(r"^[ \t]*99(?:[.,]000)?%\s+#", text),
    )
    load.in_flight = load.streams
    if requests is None and "Requests/sec:" not in text:
        load.operations_per_second = common.times(_each_thread(text), find(r"# threads and", text))
        return Result(load, warnings=["it ends before wrk's totals, so failures are not known"])
    load.operations_per_second = load.operations_per_second or 0.0
    load.message_bytes = ratio(per_second, load.operations_per_second)
    if requests is not None:
        return Result(load, warnings=_count_failures(load, requests, text))
    if "Non-2xx" in text:
        return Result(load, warnings=["requests failed, but the line with their total is missing"])
    return Result(load)


def _each_thread(text: str) -> float | None:
    """wrk samples a thread's rate only when an answer comes, so slow answers make it too high."""
    if (find_time(r"^[ \t]*Latency +\S+ +\S+ +#", text) or _SAMPLE_SECONDS) >= _SAMPLE_SECONDS:
        return None
    return find(r"Req/Sec +#k", text, 1e3) or find(r"Req/Sec +# ", text)


def _count_failures(load: Load, requests: float, text: str) -> list[str]:
    refused = find(r"Non-2xx or 3xx responses: #", text) or 0.0
    unopened, unread, unwritten, late = (
        find(rf"Socket errors:.*\b{name} #", text) or 0.0
        for name in ("connect", "read", "write", "timeout")
    )
    warnings = []
    load.details = {
        "error_responses": refused,
        "socket_errors": unopened + unread + unwritten + late,
    }
    unanswered = unread + unwritten
    # wrk counts an error when the server closes after a whole answer, as HTTP/1.0 servers do.
    under_way = min(load.streams or requests, _SAME_COUNT * requests)
    if unanswered and abs(unanswered - requests) <= under_way:
        unanswered = 0
        warnings.append(
            "wrk counts a socket error for each answer, as it does when the server closes the "
            "connection after answering. They were not taken for failures"
        )
    elif refused < unanswered < requests:
        load.loss_doubt = (
            "wrk also counts a read error after a whole answer that ends at the close."
        )
    load.failed_connections = round(min(unopened, load.streams or unopened))
    if load.streams and unopened < load.streams and requests:
        # A connection that could not be opened is not tried again, so it carried no request.
        load.in_flight = load.streams - unopened
    else:
        unanswered += unopened
    common.count_failures(load, requests, refused, unanswered if requests else unanswered + late)
    if late and requests and re.search(_WRK2, text):
        warnings.append(f"wrk2 found a connection waiting past its timeout {late:,.0f} times")
    elif late and requests:
        warnings.append(_note_late_answers(load, late, requests))
    elif late:
        load.timeouts = late / (late + unanswered)
    return warnings


def _note_late_answers(load: Load, late: float, requests: float) -> str:
    """wrk counts a late answer among its requests too, but leaves it out of its latencies."""
    share = load.details["late_share"] = min(late / requests, 1.0)
    load.latency = (
        ratio(load.in_flight, load.operations_per_second) if share > 0.01 else load.latency
    )
    for rank in (50, 90, 99):
        if share > 1 - rank / 100:
            setattr(load, f"latency_p{rank}", None)
    return (
        f"{min(late, requests):,.0f} of {requests:,.0f} answers came later than wrk's timeout, and "
        "are missing from its latencies. Raise --timeout"
    )


FORMAT = common.load_format(
    "wrk",
    "wrk --latency URL",
    recognises,
    _results,
    passed_over=r"Req/Sec|Latency|[\d.]+% |[\d.]+ +[01]\.\d{6} ",
)
SIGNS = Signs("wrk wrk2", openings=(Opening(r"Running \w+ test @ ", "banner"),))
