"""The RDMA tests of perftest: ib_write_bw, ib_send_lat and their kin."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Result, find, ratio, times
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

Row = dict[str, float | None]

_HEADING = r"#bytes +(?:#sl +)?#iterations +(?:BW peak|t_min|t_avg)"
_TITLE = r"(?:RDMA_)?(Write|Read|Send|Atomic)[\w ]*? (?:BW|Latency) Test"
_COLUMN = re.compile(r"#\w+|tps average|\S[^\[]*\[[^\]]*\]")
# Its "MB/sec" was always 2^20 bytes; newer versions say so.
_BITS_IN = {"Gb/sec": 1e9, "MB/sec": 8 * 2**20, "MiB/sec": 8 * 2**20}


def _results(document: Document) -> common.Results:
    runs = common.split_reports(document.text, _TITLE, _HEADING)
    return [Result(_load(run, rows)) for run in runs if (rows := _rows(run))]


def _rows(text: str) -> list[Row]:
    """One for each message size. Warnings about the CPU's clock come between them."""
    heading = re.search(rf"{_HEADING}.*", text)
    if not heading:
        return []
    columns = _COLUMN.findall(heading[0])
    lines = ([decimal(word) for word in line.split()] for line in text[heading.end() :].split("\n"))
    whole = (cells for cells in lines if len(cells) == len(columns) and None not in cells)
    return [dict(zip(columns, cells, strict=True)) for cells in whole]


def _load(text: str, rows: list[Row]) -> Load:
    title = re.search(_TITLE, text)
    verb = title[1].lower() if title else None
    load = Load(protocol="rdma", streams=common.whole(find(r"Number of qps\s*: #", text)))
    if _bits(rows[0]) is None:
        row, test = rows[0], "lat"
        # A write or a send is timed there and back, and half of that is printed.
        scale = 1e-6 if verb in ("read", "atomic") else 2e-6
        load.latency_p50 = times(row.get("t_typical[usec]"), scale)
        load.latency = times(row.get("t_avg[usec]"), scale) or load.latency_p50
        load.latency_p99 = times(row.get("99% percentile[usec]"), scale)
        load.operations_per_second, load.in_flight = ratio(1, load.latency), 1
    else:
        row, test = max(rows, key=lambda row: _bits(row) or 0), "bw"
        load.bits_per_second = _bits(row)
        load.operations_per_second = times(row.get("MsgRate[Mpps]"), 1e6)
        sending = (verb == "read") == ("Waiting for client" in text)
        both = "Bidirectional" in text
        load.direction = "both" if both else "send" if sending else "receive"
    load.message_bytes = row.get("#bytes")
    load.tool = f"ib_{verb}_{test}" if verb else "perftest"
    return load


def _bits(row: Row) -> float | None:
    found = (times(row.get(f"BW average[{unit}]"), bits) for unit, bits in _BITS_IN.items())
    return common.sum_of(found)


FORMAT = common.load_format(
    "perftest", "ib_write_bw --report_gbits HOST", showing(_HEADING, "#iterations"), _results
)
SIGNS = Signs(
    " ".join(f"ib_{verb}_bw ib_{verb}_lat" for verb in ("write", "read", "send", "atomic"))
)
