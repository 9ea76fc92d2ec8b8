"""k6's summary at the end of a test: the layouts before and since 1.0, and --summary-export."""

import re

import numpy as np

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import (
    FIGURE,
    Json,
    Result,
    find,
    find_bytes,
    find_time,
    part,
    ratio,
    times,
    value_of,
)
from narrows.parsers.formats.loads.progress_lines import ProgressLines, seconds_in
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Figures

# Metrics by name, each with its figures as --summary-export has them: times are in milliseconds.
Metrics = dict[str, Json]

_RESULT = re.compile(r"\b(?:http_reqs|iterations|http_req_duration)\.{2,}: +(?:\d|avg=)")
_ROW = re.compile(r"^[ \t]*(?:[✓✗] )?(\w+)\.{2,}: +(.*)", re.M)
# The rows of one scenario or group, which repeat the names of the totals.
_PARTS = re.compile(r"^[ \t]*(?:█ SCENARIO|[█↳] GROUP):(?:\n(?!.*TOTAL RESULTS)|.)*", re.M)
_PROGRESS = r"^running \((?:#d)?(?:#h)?(?:#m)?#s\), \d+/\d+ VUs, # complete"
_BAR = r".*\[ *\d+% \]"
_SCENARIO = re.compile(r"^[ \t]*\* \S+: (.*\(.*gracefulStop.*)", re.M)
_LATE = re.compile(r"Request Failed.*(?:timeout|deadline exceeded)")
_STATISTICS = ("avg", "med", "p(50)", "p(90)", "p(95)", "p(99)")


def recognises(document: Document) -> bool:
    text = document.text
    return _is_export(text) or ("..: " in text and bool(_RESULT.search(text)))


def _is_export(text: str) -> bool:
    return '"root_group"' in text and '"metrics"' in text


def _results_of(document: Document) -> common.Results:
    if _is_export(document.text):
        reports = [
            part(one, "metrics") for one in common.json_objects(document.whole(), "root_group")
        ]
        # handleSummary() puts the same figures one level down.
        found = [
            {key: part(one, key, "values") or part(one, key) for key in one} for one in reports
        ]
        results = [Result(_load(metrics)) for metrics in found]
    else:
        lines = ProgressLines(document, _PROGRESS, f"$|{_BAR}")
        runs = common.split_runs(lines.text, r"^[ \t]*execution: ")
        results = [result for run in runs for result in _results(run, lines.figures(run))]
    return [
        one for one in results if one.load.operations_per_second is not None or one.load.latency
    ]


def _results(text: str, marks: Figures) -> list[Result]:
    # Several may be pasted without the banner between them.
    rows = _ROW.findall(_PARTS.sub("", text))
    summaries = list(in_turn((name, _figures(row)) for name, row in rows)) or [{}]
    if len(summaries) > 1:
        return [Result(_load(metrics)) for metrics in summaries]
    load = _load(summaries[0])
    iterations = value_of(part(summaries[0], "iterations"), "rate")
    each = ratio(load.operations_per_second, iterations)
    paces = [find(r"^# iterations/s for", line) for line in _SCENARIO.findall(text)]
    if paces and all(paces):
        load.offered_operations_per_second = times(common.sum_of(paces), each)
    sent = times(load.operations_per_second, load.seconds)
    load.timeouts = ratio(len(_LATE.findall(text)), sent)
    ends, done = np.append(0, seconds_in(marks[:, :-1])), np.append(0, marks[:, -1])
    return [Result(load, common.progress_of_totals(ends, done, each) if each else ())]


def _figures(row: str) -> Json:
    figures = {
        name: times(find_time(rf"{re.escape(name)}=#", row), 1e3) for name in _STATISTICS
    } | {
        "count": find(r"^#\s", row),
        "rate": find_bytes(r"#/s", row, 1000) or find(rf"^{FIGURE}\s+#/s", row),
        "value": find(r"^#%", row, 0.01),
        "max": find(r"\bmax=#\s*$", row),
    }
    return common.known(**figures)


def _load(metrics: Metrics) -> Load:
    def value(metric: str, *names: str) -> float | None:
        found = (value_of(part(metrics, metric), name) for name in names)
        return next((one for one in found if one is not None), None)

    http = "http_reqs" in metrics or "http_req_duration" in metrics
    counter, timer = (
        ("http_reqs", "http_req_duration") if http else ("iterations", "iteration_duration")
    )
    load = Load(
        tool="k6",
        operation="request" if http else "op",
        protocol="tcp" if http else None,
        direction="receive" if http else None,
        seconds=ratio(value(counter, "count"), value(counter, "rate")),
        operations_per_second=value(counter, "rate"),
        bits_per_second=times(value("data_received", "rate"), 8) if http else None,
        in_flight=value("vus_max", "max"),
        latency=times(value(timer, "avg"), 1e-3),
    )
    common.set_percentiles(
        load, lambda rank: value(timer, "med" * (rank == 50), f"p({rank})"), 1e-3
    )
    if load.in_flight:  # with http.batch, each user has several requests under way
        under_way = times(load.operations_per_second, load.latency) or 0.0
        load.in_flight = max(load.in_flight, round(under_way))
    load.streams = common.whole(load.in_flight)
    failed = value("http_req_failed", "value", "rate")
    passed = value("checks" if "checks" in metrics else "checks_succeeded", "value", "rate")
    if failed is None and passed is not None:  # before 0.31, only the script's checks could tell
        failed = 1 - passed
    if failed is not None:
        common.count_failures(load, 1, failed)
    return load


FORMAT = common.load_format(
    "k6",
    "k6 run SCRIPT",
    recognises,
    _results_of,
    unfolds=True,
    passed_over=rf"[↳*]|checks|http_req_failed|{_BAR}",
)
SIGNS = Signs("k6")
