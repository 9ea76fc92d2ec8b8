"""iperf 2's -y C: stamp, two addresses and ports, stream, interval, bytes, bit/s, then UDP's."""

import re

from narrows.model.workload import Load
from narrows.parsers.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.iperf2 import apply_command, summarise
from narrows.parsers.formats.loads.iperf_rows import Row
from narrows.parsers.reading import Format, Reading

_REAL, _COUNT = r"\d{1,9}\.\d+", r"\d{1,18}"
_ROW = re.compile(
    rf"^\d{{14}}(?:\.\d+)?,[^,\n]*,\d+,(?P<peer>[^,\n]*),\d+,(?P<id>-?\d+),"
    rf"(?P<start>{_REAL})-(?P<end>{_REAL}),\d+,(?P<rate>{_COUNT})"
    rf"(?:,(?P<jitter>{_REAL}),(?P<lost>{_COUNT}),(?P<datagrams>{_COUNT}),.*)?$",
    re.M,
)


def recognises(document: Document) -> bool:
    return bool(_ROW.search(document.text[:65536]))


def parse(document: Document) -> Reading:
    matches = list(_ROW.finditer(document.text))
    rows = [_row(match) for match in matches]
    own = [row for row in rows if row.lost is None]
    reports = [row for row in rows if row.lost is not None]
    load = Load(tool="iperf2", protocol="udp" if reports else None)
    load.peer = matches[0]["peer"] if matches else None
    result = summarise(load, own, reports) if own else summarise(load, reports, [])
    apply_command(load, document.command)
    return common.reading_of(document, "iperf", [result] if result else [])


def _row(match: re.Match[str]) -> Row:
    stream = "SUM" if match["id"] == "-1" else match["id"]
    fields = (stream, "", float(match["start"]), float(match["end"]), float(match["rate"]), "")
    if match["lost"] is None:
        return Row(*fields)
    return Row(*fields, float(match["jitter"]) / 1e3, int(match["lost"]), int(match["datagrams"]))


FORMAT = Format("iperf2 CSV", common.FAMILY, "iperf -c HOST -y C", recognises, parse)
