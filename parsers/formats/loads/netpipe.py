"""NetPIPE 3: its output file, or what it prints. It times a ping-pong at each message size."""

import math
import re
from typing import NamedTuple

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import FIGURE, figure
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

_FILE_ROW = re.compile(r"^[ \t]*(\d{1,10})[ \t]+(\d+[.,]\d{6})[ \t]+(\d+[.,]\d{8})[ \t]*$", re.M)
_PRINTED_ROW = re.compile(
    rf"\d+:\s+(\d{{1,10}}) bytes\s+\d+ times -->\s+({FIGURE}) Mbps in\s+({FIGURE}) usec"
)
_MEGABIT = 2**20
# The file has no heading. It is known by its arithmetic, within the rounding of its times.
_ROUNDING = 0.02


class Point(NamedTuple):
    size: int
    bits_per_second: float
    one_way: float


def points_of(text: str) -> list[Point]:
    if " times -->" in text:
        rows = _PRINTED_ROW.findall(text)
        return [Point(int(n), figure(rate) * _MEGABIT, figure(us) / 1e6) for n, rate, us in rows]
    points = [
        Point(int(size), (decimal(rate) or 0) * _MEGABIT, decimal(seconds) or 0)
        for size, rate, seconds in _FILE_ROW.findall(text)
    ]
    return [
        point
        for point in points
        if math.isclose(point.bits_per_second * point.one_way, 8 * point.size, rel_tol=_ROUNDING)
    ]


def recognises(document: Document) -> bool:
    head = document.text[:4096]
    return bool(_PRINTED_ROW.search(head)) if " times -->" in head else len(points_of(head)) > 1


def _results(document: Document) -> common.Results:
    results = []
    if points := points_of(document.text):
        best, smallest = max(points, key=lambda point: point.bits_per_second), min(points)
        load = Load(tool="NetPIPE", streams=1, bits_per_second=best.bits_per_second)
        load.message_bytes, load.latency = best.size, 2 * smallest.one_way
        load.details = {"latency_message_bytes": smallest.size}
        results.append(common.Result(load))
    return results


FORMAT = common.load_format(
    "NetPIPE", "NPtcp -h HOST", recognises, _results, passed_over=r"\d+ +[\d.]+ +[\d.]+ *$"
)
SIGNS = Signs("NPtcp", tool="NetPIPE")
