"""Locust's totals at each second, which --csv writes as NAME_stats_history.csv."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Json, Result
from narrows.parsers.formats.loads.locust_csv import load_of
from narrows.parsers.formats.reading import showing
from narrows.parsers.text import delimited
from narrows.parsers.text.cells import Cells, Figures, Places

_HEADING = re.compile(r'^"?Timestamp"?([,;\t]).*Request Count.*', re.M)
_COUNTS = ("Timestamp", "User Count", "Request Count", "Failure Count")
_HEAD = 2**12


def _results(document: Document) -> common.Results:
    heading = _HEADING.search(document.text)
    assert heading
    names = [name.removeprefix("Total ") for name in delimited.cells(heading[0], heading[1])]
    cells, counted = document.cells(heading[1]), names.index("Request Count")
    lines = cells.where(lambda words: "Aggregated" in words and len(words) > counted)
    if not len(lines):
        return []
    at, users, sent, failed = (_counts(cells, lines, names.index(name)) for name in _COUNTS)
    last: Json = dict(zip(names, cells.lines(lines[-1:])[0], strict=False))
    last |= {"Request Count": float(sent[-1]), "Failure Count": float(failed[-1])}
    load = load_of(last, float(np.ptp(at)))
    load.in_flight = load.streams = int(users.max()) or None
    result = Result(load, common.progress_of_totals(at, sent - failed), "wall")
    return [result] if load.operations_per_second else []


def _counts(cells: Cells, lines: Places, column: int) -> Figures:
    """A spreadsheet groups their thousands, and may add decimals."""
    texts = cells.spellings.take(cells.at(lines, column))
    digits = pc.replace_substring_regex(texts, r"[.,]\d\d?$|\D", "")
    return np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.float64()))


FORMAT = common.load_format(
    "Locust history",
    "locust --headless --csv NAME",
    showing(_HEADING, within=_HEAD),
    _results,
    unfolds=True,
)
