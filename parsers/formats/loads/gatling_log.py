"""Gatling's simulation.log, which is text up to version 3.11."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.request_log import Requests, counts, summarise
from narrows.parsers.text.cells import Figures, Mask

_REQUEST = r"\t(?P<start>1\d{12})\t(?P<end>1\d{12})\t(?P<status>OK|KO)"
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
    rows = pc.extract_regex(lines.filter(pc.starts_with(lines, "REQUEST\t")), _REQUEST)
    starts, ends = (counts(pc.struct_field(rows, name)) / 1e3 for name in ("start", "end"))
    failed = np.asarray(pc.equal(pc.struct_field(rows, "status"), "KO").fill_null(False))
    return starts, ends, failed


FORMAT = common.load_format("Gatling log", "its simulation.log", recognises, _results, unfolds=True)
