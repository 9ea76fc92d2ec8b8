"""Gatling's console: its summary and its progress, in the layouts before and since 3.12."""

import re

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Result, ratio, times
from narrows.parsers.formats.signs import Signs

_FIGURE = r"\d[\d,]{0,20}(?:\.\d+)?"
_TITLE = "---- Global Information"
_RATE = r"mean (?:requests/sec|throughput \(rps\))"
_PROGRESS = re.compile(
    r"(\d{1,9})s elapsed\s+-+ Requests.*\n[ \t>]*Global +"
    rf"(?:\(OK=|\| *{_FIGURE} *\| *)({_FIGURE}) *(?:KO=|\| *)({_FIGURE})"
)
_REPORT_SECONDS = 5
_LINES = (r"Simulation \S+ started", _TITLE, r"(?:> )?request count")


def recognises(document: Document) -> bool:
    text = document.text
    summary = "request count" in text and re.search(_RATE, text)
    return bool(summary or ("s elapsed" in text and _PROGRESS.search(text)))


def _results(document: Document) -> common.Results:
    results = [_result(run) for run in common.split_reports(document.text, *_LINES)]
    return common.rated(results)


def _count(text: str) -> float:
    """Gatling writes English numbers whatever the locale, and groups thousands since 3.12."""
    return float(text.replace(",", ""))


def _row(label: str, text: str) -> list[float]:
    """The figure for all requests, for those that succeeded, and for those that failed."""
    found = re.search(rf"{label}(?: \(ms\))? +([|\d].*)", text)
    return (
        [_count(cell.strip("-") or "0") for cell in re.findall(rf"{_FIGURE}|-", found[1])]
        if found
        else []
    )


def _result(text: str) -> Result:
    def milliseconds(label: str) -> float | None:
        return times(next(iter(_row(label, text)), None) or None, 1e-3)

    counts, rate = _row("request count", text), next(iter(_row(_RATE, text)), None)
    load = common.http_load(
        tool="gatling",
        seconds=ratio(counts[0], rate) if counts else None,
        operations_per_second=rate,
        latency=milliseconds("mean response time"),
    )
    common.set_percentiles(load, lambda rank: milliseconds(f"{rank}th percentile"))
    reports = [(int(at), _count(good), _count(bad)) for at, good, bad in _PROGRESS.findall(text)]
    if len(counts) > 1:
        common.count_failures(load, counts[0], max(counts[0] - counts[1], 0))
        reports = reports[:-1]  # the last comes when the run ends, out of step
    elif rate is None and reports:
        load.loss = ratio(reports[-1][2], sum(reports[-1][1:]))
    # Its clock is rounded down, so a report that is due at 5 s may say 4.
    ends, done, _ = np.array([(0, 0, 0), *reports], float).T
    ends += (ends + 1) % _REPORT_SECONDS == 0
    return common.from_progress(load, common.progress_of_totals(ends, done))


SIGNS = Signs(
    "gatling gatling.sh io.gatling.app.Gatling gatling:test gatlingRun Gatling/test",
    tool="gatling",
    own_words=r"Simulation \S+ (?:started|completed)|Parsing log file|Generating reports",
)
FORMAT = common.load_format(
    "Gatling",
    "mvn gatling:test",
    recognises,
    _results,
    passed_over=r"\[[#-]|waiting:|>|.* \|.*\d$|.*\bt [<>]",
)
