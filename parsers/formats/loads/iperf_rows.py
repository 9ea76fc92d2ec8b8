"""The rows that iperf 2 and 3 both print: `[ID] START-END sec AMOUNT RATE ...`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from narrows.model.quantities import scaled
from narrows.parsers.formats.loads.common import FIGURE, Interval, figure
from narrows.parsers.text.cells import Figures

ROW = re.compile(
    rf"\[\s*(?P<id>\*?\d+|SUM(?: ?- ?\d+)?)\](?:\[(?P<role>[TR]X) ?- ?[CS]\])?\s*"
    rf"(?P<start>{FIGURE})\s*-\s*(?P<end>{FIGURE})\s+sec\s+"
    rf"(?P<amount>{FIGURE})\s+(?P<size>[KMGT]?)Bytes\s+"
    rf"(?P<rate>{FIGURE})\s+(?P<prefix>[KMGT]?)(?P<unit>bits|Bytes)/sec"
)
LOSS = re.compile(rf"({FIGURE})\s+ms\s*(-?\d{{1,18}})/\s*(\d{{1,18}})\s+\(")
# Below this, a printed rate has under three digits (as "0.01 Gbits/sec"), and the amount has more.
COARSE = 1.0


@dataclass(frozen=True)
class Row:
    stream: str
    role: str
    start: float
    end: float
    bits_per_second: float
    rest: str
    jitter: float | None = None
    lost: int | None = None
    datagrams: int | None = None

    @property
    def is_sum(self) -> bool:
        return self.stream.startswith("SUM")


def bits_in_rate(match: re.Match[str]) -> float:
    if match["unit"] == "bits":
        return scaled(1, match["prefix"])
    return scaled(8, match["prefix"], 1024)


def bits_in_amount(match: re.Match[str]) -> float:
    return scaled(8, match["size"], 1024)


def read_row(line: str) -> Row | None:
    match = ROW.search(line)
    if not match:
        return None
    start, end, amount, printed = map(figure, match.group("start", "end", "amount", "rate"))
    rate, rest = printed * bits_in_rate(match), line[match.end() :]
    if printed < COARSE <= amount and end > start:
        rate = amount * bits_in_amount(match) / (end - start)
    fields = (match["id"], match["role"] or "", start, end, rate, rest)
    if loss := LOSS.search(rest):
        return Row(*fields, figure(loss[1]) / 1e3, max(int(loss[2]), 0), int(loss[3]))
    return Row(*fields)


def totals(rows: Iterable[Row]) -> list[Row]:
    """Rows that add up to the whole: each direction's SUM where it has one, or else its streams."""
    rows = list(rows)
    summed = {row.role for row in rows if row.is_sum}
    return [row for row in rows if row.is_sum or row.role not in summed]


def intervals_of(streams: list[Figures], offset: float = 0.0, scale: float = 1.0) -> Figures:
    """A row for each turn of the streams, as an Interval. A turn that was cut short is left out."""
    turns = min(map(len, streams), default=0)
    found = np.full((turns, len(Interval._fields)), np.nan)
    if turns:
        found[:, :2] = offset + streams[0][:turns, :2]
        found[:, 2] = scale * sum(one[:turns, 2] for one in streams)
    return found
