"""The lines of JMeter's summariser, on its console or in jmeter.log."""

import re
from typing import NamedTuple

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import FIGURE, Interval, Result, figure
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs

_LINE = re.compile(
    rf" ([+=])\s+(\d{{1,18}}) in\s+(\d+:\d\d:\d\d|{FIGURE}s) =\s+({FIGURE})/s\s+Avg:\s+(\d{{1,9}})"
    r"\s+Min:\s+\S+\s+Max:\s+\S+\s+Err:\s+(\d{1,18})(?:\s+\(\S+\)\s+Active:\s+(\d{1,9}))?"
)
_START = r"Starting (?:standalone|distributed|the) test|Starting remote engines"


class _Line(NamedTuple):
    is_total: bool
    samples: int
    seconds: float
    latency: float
    errors: int
    threads: int


def _results(document: Document) -> common.Results:
    runs: list[list[_Line]] = []
    for text in common.split_runs(document.text, _START):
        reached = None
        for line in map(_line, _LINE.finditer(text)):
            if reached is None:
                runs.append([])
            elif line.is_total and line.samples < reached:  # pasted without the banner between
                last = max(place for place, one in enumerate(runs[-1]) if one.is_total) + 1
                runs[-1:] = [runs[-1][:last], runs[-1][last:]]
            reached = line.samples if line.is_total else reached or 0
            runs[-1].append(line)
    return map(_result, runs)


def _line(found: re.Match[str]) -> _Line:
    sign, samples, clock, rate, mean, errors, threads = found.groups()
    stated = common.seconds_of(clock) or sum(
        figure(part) * unit for part, unit in zip(clock.split(":"), (3600, 60, 1), strict=False)
    )
    # The time is in whole seconds and the rate in tenths: the larger has more digits.
    seconds = int(samples) / figure(rate) if 10 * figure(rate) > stated else stated
    return _Line(
        sign == "=", int(samples), seconds, int(mean) / 1e3, int(errors), int(threads or 0)
    )


def _result(lines: list[_Line]) -> Result | None:
    steps = [line for line in lines if not line.is_total]
    counted = [line for line in lines if line.is_total][-1:] or steps
    samples, seconds = sum(one.samples for one in counted), sum(one.seconds for one in counted)
    if not seconds:
        return None
    threads = max(line.threads for line in lines) or None
    load = common.http_load(
        tool="jmeter",
        seconds=seconds,
        operations_per_second=samples / seconds,
        latency=common.mean_of((one.latency, one.samples) for one in counted) or None,
        streams=threads,
        in_flight=threads,
    )
    common.count_failures(load, samples, sum(one.errors for one in counted))
    intervals, end = [], 0.0
    for step in (one for one in steps if one.seconds):
        done = max(step.samples - step.errors, 0) / step.seconds
        intervals.append(Interval(end, end := end + step.seconds, None, done))
    return Result(load, intervals)


SIGNS = Signs(
    "jmeter jmeter.sh jmeter-n ApacheJMeter.jar",
    tool="jmeter",
    own_words=r"Creat(?:ing summariser|ed the tree)|Waiting for possible|Tidying up|\.+ end of run",
)
FORMAT = common.load_format(
    "JMeter", "jmeter -n -t PLAN", showing(_LINE, "Avg:"), _results, passed_over=r"summary ="
)
