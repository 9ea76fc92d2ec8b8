"""vegeta's result of each request, as `vegeta encode` writes it in JSON or CSV."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common, vegeta
from narrows.parsers.formats.loads.request_log import Requests, columns_of, counts, summarise
from narrows.parsers.text.delimited import cells

_CSV = re.compile(r"^1\d{18},\d{1,3},\d+,\d+,\d+,.*", re.M)
_JSON = re.compile(r'^\{"(?:attack|code)":.*"timestamp":"[^"]+","latency":\d', re.M)
_COLUMNS = ("timestamp", "code", "latency", "bytes_out", "bytes_in")
_HEAD = 2**16
# The recorder keeps only the two ends of a long output.
_GAP = "\n[narrows left out "


def recognises(document: Document) -> bool:
    head = document.text[:_HEAD]
    return bool(_CSV.search(head) or ('"latency":' in head and _JSON.search(head)))


def _results(document: Document) -> common.Results:
    text, gap, _ = document.text.partition(_GAP)
    row = _CSV.search(text[:_HEAD])
    rows = replace(document, text=text[row.start() if row else 0 :])
    requests = _from_csv(rows) if row else _json(rows)
    results = []
    for result in summarise("vegeta", requests):
        load, warnings = result.load, list(result.warnings)
        assert load.turns is not None
        count, attack = float(load.turns.weights.sum()), float(np.ptp(load.turns.starts))
        if attack:
            warnings += vegeta.set_pace(load, round(count), count / attack, document.command)
        warnings += ["only the first of its results were kept: use `vegeta report`"] * bool(gap)
        results.append(result._replace(warnings=warnings))
    return results


def _from_csv(document: Document) -> Requests:
    width = len(cells(document.text[:_HEAD].partition("\n")[0] + ",end", ",")) - 1
    names = [*_COLUMNS, *map(str, range(len(_COLUMNS), width))]
    table, damaged = columns_of(document.pieces(), names, _COLUMNS, ",")
    starts, codes, latencies, _, received = (counts(table[name]) for name in _COLUMNS)
    return Requests(
        starts / 1e9, latencies / 1e9, (codes < 200) | (codes >= 400), received, damaged
    )


def _json(document: Document) -> Requests:
    schema = pa.schema([("timestamp", pa.timestamp("ns", "UTC"))])
    for name in _COLUMNS[1:]:
        schema = schema.append(pa.field(name, pa.float64()))
    options = json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    tables, begun = [schema.empty_table()], 0
    for lines in document.lines():
        lines = lines.filter(pc.starts_with(lines, "{"))
        whole, begun = lines.filter(pc.ends_with(lines, "}")), begun + len(lines)
        data = pc.binary_join(pa.ListArray.from_arrays([0, len(whole)], whole), "\n")[0].as_buffer()
        with suppress(pa.ArrowInvalid):  # its rows count as damaged
            tables.append(
                json.read_json(pa.BufferReader(data), json.ReadOptions(use_threads=False), options)
            )
    table = pa.concat_tables(tables)
    starts = np.asarray(table["timestamp"].cast(pa.int64()), dtype=float)
    codes, latencies, _, received = (np.asarray(table[name], dtype=float) for name in _COLUMNS[1:])
    failed = (codes < 200) | (codes >= 400)
    return Requests(starts / 1e9, latencies / 1e9, failed, received, begun - len(table))


FORMAT = common.load_format(
    "vegeta results", "vegeta encode [-to csv] results.bin", recognises, _results, unfolds=True
)
