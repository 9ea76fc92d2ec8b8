"""The totals that Locust's --csv writes, as NAME_stats.csv."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Json, Result, ratio, times, value_of
from narrows.parsers.formats.reading import showing
from narrows.parsers.text.delimited import cells
from narrows.parsers.text.numbers import whole

_HEADING = re.compile(r'^"?Type"?([,;\t]).*Request Count.*', re.M)
_TOTALS = re.compile(r"^.{0,40}\bAggregated\b.*", re.M)
_HEAD = 2**12


def _results(document: Document) -> common.Results:
    loads = map(load_of, totals_in(document.text, _HEADING))
    return [Result(load) for load in loads if load.operations_per_second]


def totals_in(text: str, pattern: re.Pattern[str]) -> list[Json]:
    """The rows for all requests together. The pattern's group is the heading's delimiter."""
    heading = pattern.search(text)
    assert heading
    names = [name.removeprefix("Total ") for name in cells(heading[0], heading[1])]
    rows = (cells(line, heading[1]) for line in _TOTALS.findall(text))
    named: list[Json] = [dict(zip(names, row, strict=False)) for row in rows]
    for row in named:  # a spreadsheet groups their thousands
        row |= {name: whole(row[name]) for name in row if name.endswith(" Count")}
    return [row for row in named if value_of(row, "Request Count") is not None]


def load_of(row: Json, seconds: float | None = None) -> Load:
    count = value_of(row, "Request Count") or 0.0
    rate = ratio(count, seconds) or value_of(row, "Requests/s")
    # In the history, percentiles are those of the last ten seconds.
    ranks = {} if "Timestamp" in row else row
    load = common.http_load(
        tool="locust",
        seconds=ratio(count, rate),
        operations_per_second=rate,
        message_bytes=value_of(row, "Average Content Size"),
        latency=times(value_of(row, "Average Response Time") or None, 1e-3),
    )
    common.set_percentiles(load, lambda rank: value_of(ranks, f"{rank}%"), 1e-3)
    load.latency_p50 = times(value_of(row, "Median Response Time") or None, 1e-3)
    common.count_failures(load, count, value_of(row, "Failure Count") or 0.0)
    return load


FORMAT = common.load_format(
    "Locust CSV",
    "locust --headless --csv NAME",
    showing(_HEADING, within=_HEAD),
    _results,
    passed_over=r"\w+,",
)
