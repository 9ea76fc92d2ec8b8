"""JMeter's log of samples (.jtl), as CSV with or without its heading, or as XML."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.request_log import Requests, columns_of, counts, summarise
from narrows.parsers.text.delimited import cells

_HEADING = re.compile(r'^"?timeStamp"?([,;\t|])"?elapsed\b.*\n', re.M)
_BARE_ROW = re.compile(r"^1\d{12},\d+,.* \d+-\d+,\w*,(?:true|false),.*", re.M)
# Before version 3, JMeter wrote no heading unless it was asked to.
_BARE_COLUMNS = "timeStamp elapsed label responseCode responseMessage threadName dataType success"
# Only a sample at the top level. Those inside it are its redirects and its page's resources.
_XML_SAMPLE = re.compile(r"^<(?:httpSample|sample) [^>]*", re.M)
_WANTED = ("timeStamp", "elapsed", "success", "responseMessage", "bytes", "allThreads")
_TRANSACTION = "Number of samples in transaction"
_HEAD = 2**14


def recognises(document: Document) -> bool:
    head = document.text[:_HEAD]
    return bool(_HEADING.search(head) or _BARE_ROW.search(head) or _is_xml(head))


def _is_xml(head: str) -> bool:
    return "<testResults" in head and bool(_XML_SAMPLE.search(head))


def _results(document: Document) -> common.Results:
    xml = _is_xml(document.text[:_HEAD])
    requests, threads = _from_xml(document.whole().text) if xml else _from_csv(document)
    results = summarise("jmeter", requests)
    for load, *_ in results:
        load.streams = load.in_flight = int(np.nanmax(threads, initial=0).clip(max=1e9)) or None
    return results


def _from_xml(text: str) -> tuple[Requests, np.ndarray]:
    tags = pa.array(_XML_SAMPLE.findall(text), pa.string())
    starts, lengths, received, threads = (
        counts(pc.struct_field(pc.extract_regex(tags, rf' {name}="(?P<n>\d{{1,18}})"'), "n"))
        for name in ("ts", "t", "by", "na")
    )
    failed = np.asarray(pc.match_substring(tags, ' s="false"'), dtype=bool)
    return Requests(starts / 1e3, lengths / 1e3, failed, received), threads


def _from_csv(document: Document) -> tuple[Requests, np.ndarray]:
    text = document.text
    if heading := _HEADING.search(text[:_HEAD]):
        delimiter, start = heading[1], heading.end()
        names = cells(heading[0].strip() + f"{delimiter}end", delimiter)[:-1]
    else:
        row = _BARE_ROW.search(text[:_HEAD])
        assert row
        delimiter, start, names = ",", row.start(), _BARE_COLUMNS.split()
        names += map(str, range(len(names), len(cells(row[0] + ",end", ",")) - 1))
    wanted = [name for name in _WANTED if name in names]
    table, damaged = columns_of(
        replace(document, text=text[start:]).pieces(), names, wanted, delimiter
    )
    table = table.filter(pc.not_equal(table["elapsed"], "elapsed"))
    if "responseMessage" in wanted:  # a transaction's row repeats its requests
        requests = table.filter(pc.invert(pc.starts_with(table["responseMessage"], _TRANSACTION)))
        table = requests if len(requests) else table
    found = {name: counts(table[name]) for name in wanted if name not in _WANTED[2:4]}
    if not np.isfinite(starts := found["timeStamp"] / 1e3).any():
        dates = pd.to_datetime(
            table["timeStamp"].to_pandas(), format="ISO8601", errors="coerce", utc=True
        )
        starts = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    failed = np.zeros(len(table), dtype=bool)
    if "success" in wanted:
        failed = np.asarray(pc.equal(pc.ascii_lower(table["success"]), "false"), dtype=bool)
    requests = Requests(starts, found["elapsed"] / 1e3, failed, found.get("bytes"), damaged)
    return requests, found.get("allThreads", np.zeros(0))


FORMAT = common.load_format(
    "JMeter samples", "jmeter -n -t PLAN -l FILE", recognises, _results, unfolds=True
)
