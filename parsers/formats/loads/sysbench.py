"""sysbench from 0.4 on: its database, file and built-in tests, and its progress lines."""

import re

import numpy as np

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import options_of
from narrows.parsers.formats.loads.common import (
    Result,
    find,
    find_time,
    ratio,
    sum_of,
    times,
)
from narrows.parsers.formats.loads.progress_lines import ProgressLines
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Figures

_TRANSACTIONS = r"transactions: +\d+ +\(# per sec"
_EVENTS = "total number of events:"
_RATES = (_TRANSACTIONS, r"events per second: +#", r"events/s \(eps\): +#")
_STAMP, _THREADS = r"^[ \t]*\[ *#s ?\] ", r"(?:thds|threads): \d+,?"
# The time and the rate, or for a file test the MiB/s that it read and wrote.
_PROGRESS = rf"{_STAMP}(?:{_THREADS} [te]ps|reads): #(?: Mi?B/s writes: #)?"
_QUEUE = r"\[ *\d+s \] queue"
_WORDS = (" per sec.)", _EVENTS, "events per second:", "(eps):", "] thds: ", "] threads: ")
_LINES = (
    r"sysbench v?\d",
    "Number of threads:",
    r"(?:SQL|OLTP test) statistics:|CPU speed:|File operations:",
    r"transactions: +\d",
    _EVENTS,
)


def recognises(document: Document) -> bool:
    text = document.text
    return any(word in text for word in _WORDS) and (
        find(rf"{_STAMP}{_THREADS} [te]ps: \d", text) is not None or _stated_rate(text) is not None
    )


def _results(document: Document) -> common.Results:
    lines = ProgressLines(document, _PROGRESS, _QUEUE)
    runs = common.split_reports(lines.text, *_LINES)
    results = [_result(run, lines.figures(run)) for run in runs]
    if options := options_of(document.command, "sysbench"):
        for load, *_ in results:
            offered = options.number("rate", "tx-rate")
            load.offered_operations_per_second = load.offered_operations_per_second or offered
    return common.rated(results)


def _seconds(text: str) -> float | None:
    return find_time(r"(?:total time|time elapsed): +#", text)


def _stated_rate(text: str) -> float | None:
    found = [find(pattern, text) for pattern in _RATES]
    found.append(ratio(find(f"{_EVENTS} +#", text), _seconds(text)))
    return next((rate for rate in found if rate is not None), None)


def _result(text: str, lines: Figures) -> Result:
    database = find(_TRANSACTIONS, text) is not None or bool(re.search(rf"\] {_THREADS} tps", text))
    each = ratio(find(f"{_EVENTS} +#", text), find(r"events \(avg/stddev\): +#", text))
    threads = find(r"(?:Number of threads|\] thds|\] threads): #", text) or each
    load = Load(
        tool="sysbench",
        operation="transaction" if database else "event",
        seconds=_seconds(text),
        streams=common.whole(threads),
        in_flight=common.whole(threads),
        operations_per_second=_stated_rate(text),
        offered_operations_per_second=find(r"Target transaction rate: #", text),
        latency=_latency(r"^[ \t]*avg:", text),
        details=common.known(queries_per_second=find(r"queries: +\d+ +\(# per sec", text)),
    )
    common.set_percentiles(
        load, lambda rank: _latency(rf"\b{rank}(?:\.00)?(?:th)? percentile:", text)
    )
    # A transaction that meets an ignored error is started again, and is not in the rate.
    errors = find(r"(?:ignored errors|deadlocks): +#", text)
    load.loss = ratio(errors, sum_of((errors, find(r"transactions: +#", text))))
    of_files = ~np.isnan(lines[:, 2])
    marks = lines[~of_files, :2]
    if re.search(r"File operations:|Operations performed: +\d+ (?:Read|reads)", text):
        marks = _as_file_test(load, text, lines[of_files])
    return common.from_progress(load, common.progress(*marks.T))


def _latency(label: str, text: str) -> float | None:
    """Version 1 gives milliseconds with no unit after them."""
    return find_time(rf"{label} +#", text) or find(rf"{label} +#", text, 1e-3) or None


def _as_file_test(load: Load, text: str, lines: Figures) -> Figures:
    load.operation, load.protocol = "IO", "disk"
    rates = sum_of(find(rf"^[ \t]*{way}(?:s/s:|: +IOPS=) *#", text) for way in ("read", "write"))
    counted = sum_of(
        find(rf"Operations performed:.*? # {way}", text) for way in ("[Rr]ead", "[Ww]rite")
    )
    # Its events include the calls of fsync, whose time is shared out over the reads and writes.
    if transfers := rates or ratio(counted, load.seconds):
        load.latency = times(load.latency, ratio(load.operations_per_second, transfers))
        load.operations_per_second = transfers
        load.details |= common.known(fsyncs_per_second=find(r"fsync(?:s/s:|: +IOPS=) *#", text))
    moved = sum_of(find(rf"{way}, MiB/s: +#", text) for way in ("read", "written"))
    moved = moved or find(r"Total transferred .*\(#Mb/sec", text)
    load.bits_per_second = times(moved, 8 * 2**20)
    each = ratio(load.operations_per_second, moved)
    ends, read, written = lines.T
    return np.column_stack([ends, (read + written) * each]) if each else lines[:0, :2]


FORMAT = common.load_format(
    "sysbench",
    "sysbench --report-interval=1 TEST run",
    recognises,
    _results,
    unfolds=True,
    passed_over=_QUEUE,
)
SIGNS = Signs(
    "sysbench",
    openings=(Opening(r"sysbench \d\.\d", "banner"), Opening(r"SQL statistics:", "result")),
    own_words=r"Threads started|Initializing|Running the test|Done\.$",
    preparing="prepare cleanup",
)
