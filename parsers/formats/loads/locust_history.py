"""Locust's totals at each second, which --csv writes as NAME_stats_history.csv."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Json, Result, value_of
from narrows.parsers.formats.loads.locust_csv import load_of, totals_in
from narrows.parsers.formats.reading import showing

_HEADING = re.compile(r'^"?Timestamp"?([,;\t]).*Request Count.*', re.M)
_HEAD = 2**12


def _results(document: Document) -> common.Results:
    results = [_history(rows)] if (rows := totals_in(document.text, _HEADING)) else []
    return [result for result in results if result.load.operations_per_second]


def _history(rows: list[Json]) -> Result:
    done = {
        at: (value_of(row, "Request Count") or 0.0) - (value_of(row, "Failure Count") or 0.0)
        for row in rows
        if (at := value_of(row, "Timestamp"))
    }
    load = load_of(rows[-1], max(done) - min(done) if done else None)
    load.streams = common.whole(max(value_of(row, "User Count") or 0.0 for row in rows)) or None
    load.in_flight = load.streams
    return Result(load, common.progress(common.rates_of(done)), "wall")


FORMAT = common.load_format(
    "Locust history", "locust --headless --csv NAME", showing(_HEADING, within=_HEAD), _results
)
