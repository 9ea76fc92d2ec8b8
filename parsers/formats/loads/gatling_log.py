"""Gatling's simulation.log, which is text up to version 3.11."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.request_log import Requests, counts, summarise
from narrows.parsers.text.cells import Figures, Mask

_REQUEST = r"\t1\d{12}\t1\d{12}\t(?:OK|KO)"
_HEAD = 2**16


def recognises(document: Document) -> bool:
    head = document.text[:_HEAD]
    begun = re.match(r"(?:ASSERTION\t.*\n)*RUN\t", head) and "REQUEST\t" in document.text
    return bool(begun or ("REQUEST\t" in head and re.search(_REQUEST, head)))


def _results(document: Document) -> common.Results:
    starts, ends, failed = map(np.concatenate, zip(*map(_requests, document.lines()), strict=True))
    requests = Requests(starts, np.where(ends >= starts, ends - starts, np.nan), failed)
    return summarise("gatling", requests)


def _requests(lines: Any) -> tuple[Figures, Figures, Mask]:
    """The columns before the two times differ by version, so they are found from the status."""
    rows = pc.split_pattern(lines.filter(pc.starts_with(lines, "REQUEST\t")), "\t")
    cells, of_row = rows.flatten(), np.asarray(pc.list_parent_indices(rows))
    places = np.flatnonzero(pc.is_in(cells, pa.array(["OK", "KO"])))
    times = np.array([counts(cells.take(np.maximum(places - back, 0))) for back in (2, 1)]) / 1e3
    timed = ((times >= 1e9) & (times < 2e9)).all(axis=0)
    places, found = places[timed], np.full((3, len(rows)), np.nan)
    found[:, of_row[places]] = *times[:, timed], np.asarray(pc.equal(cells.take(places), "KO"))
    return found[0], found[1], found[2] == 1


FORMAT = common.load_format("Gatling log", "its simulation.log", recognises, _results, unfolds=True)
