"""Work out a hop's series from the summaries of its packets and of the looks at its sockets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from narrows.model.hops import Hop, Turns
from narrows.model.run import Run
from narrows.model.table import Table
from narrows.parsers.capture.hop_summaries import Interval, Looks, Packets

# A metric, the interval, and its value there: a number, or one for each part of an instance.
Value = tuple[str, Interval, float | dict[str, float]]

_STEPS_PER_DOUBLING = 8
_MOST_OVERLAPPED, _MOST_UNASKED = 0.05, 0.25  # of the calls
# Of the connections. No more than half of all requests can be twice as long as their mean.
_MOST_STACKED = 0.5
_STREAM_BYTES = 16 * 2**20  # for each call
_LEAST_SEGMENTS = 20  # to say that data flows one way
_FULL_SEGMENT_BYTES = 1400  # on average; such segments are parts of longer messages
_MOSTLY_TAPPED = 0.9
_LASTING = 0.5  # the share of connections that are still there at the next look
# Seconds, for the transports whose calls are not counted. A lookup times out after five.
_LONGEST_SINGLE_CALL = {"unix": 1.0, "udp": 6.0}
_SHORTEST_LAST_SHARE = 0.2  # of an interval

OVERLAPPED = "several calls share a connection at once, as with pipelining or HTTP/2"
STREAM = "its data flows as a stream, and not as calls and replies"
LONG_MESSAGES = "both its requests and its replies are long, and packets were not seen"
UNIX = "the kernel counts nothing on a Unix socket"


class HopSeries:
    def __init__(self, hop: Hop, packets: list[Packets], looks: list[Looks]) -> None:
        self.hop = hop
        self._looks = [one for one in looks if one.looks > 0]
        self._packets = [one for one in packets if one.tapped > 0]
        # A tap that saw no reply is in the wrong place, as with a route that differs each way.
        if not _total(self._packets, "answered") and _total(self._looks, "replies"):
            self._packets = []
        hop.method = "packets" if self._packets else "sockets"
        trips = [one.round_trip_us for one in self._looks if one.round_trip_us]
        hop.network_seconds = min(trips) / 1e6 if trips else None
        self._is_short = _total(self._looks, "new") > _LASTING * _total(self._looks, "connections")
        hop.untimed = self._why_untimed()

    @property
    def was_used(self) -> bool:
        if self.hop.transport != "tcp":
            return bool(self._looks) and (self.hop.transport == "unix" or not self.hop.untimed)
        return any(_total(self._looks, name) for name in ("requests", "replies", "new")) or bool(
            _total(self._packets, "answered")
        )

    def values(self) -> Iterator[Value]:
        yield from self._queue_values()
        yield from (("hop.opened", one, one.opened / one.tapped) for one in self._packets)
        # Looks miss most of the Unix connections that each carry one call.
        counted = self.hop.transport == "tcp" or self.hop.untimed
        for looks in self._looks if counted and (self._is_short or not self._packets) else ():
            if (opened := self._opened(looks)) is not None:
                yield "hop.opened", looks, opened
        if self.hop.untimed is None:
            yield from self._packet_values() if self._packets else self._socket_values()

    def turns(self) -> Turns | None:
        rates = self._call_rates()
        parts = [
            np.array(one.sample).reshape(-1, 3) * (1, 1, rates[one.end] * one.seconds / one.timed)
            for one in self._packets
            if one.timed > 0 and one.sample and self.hop.untimed is None
        ]
        if not parts:
            return None
        calls = np.concatenate(parts)
        calls = calls[calls[:, 2] > 0]
        return Turns(*calls[calls[:, 0].argsort()].T)

    def _why_untimed(self) -> str | None:
        if self.hop.transport != "tcp":
            return None if self._turns_over() else UNIX
        requests, replies = _total(self._looks, "requests"), _total(self._looks, "replies")
        sizes = [_total(self._looks, name) for name in ("request_bytes", "reply_bytes")]
        if sum(sizes) > _STREAM_BYTES * max(min(requests, replies), 1):
            return STREAM
        if max(requests, replies) >= _LEAST_SEGMENTS and not min(requests, replies):
            return None if self._is_short else STREAM
        if _total(self._looks, "stacked") > _MOST_STACKED * _total(self._looks, "connections"):
            return OVERLAPPED
        if self._packets:
            calls = _total(self._packets, "timed") + _total(self._packets, "overlapped")
            if _total(self._packets, "overlapped") > _MOST_OVERLAPPED * calls:
                return OVERLAPPED
            unasked = _total(self._packets, "unasked")
            return STREAM if unasked > max(_MOST_UNASKED * calls, _LEAST_SEGMENTS) else None
        fewer, size = min(zip((requests, replies), sizes, strict=True))
        return LONG_MESSAGES if size > _FULL_SEGMENT_BYTES * max(fewer, 1) else None

    def _turns_over(self) -> bool:
        """Whether the connections that were accepted last too briefly to be a pool's."""
        held = sum((one.connections - one.unread) / one.looks * one.seconds for one in self._looks)
        longest = _LONGEST_SINGLE_CALL[self.hop.transport]
        return self._is_short or _total(self._looks, "new") * longest > held

    def _queue_values(self) -> Iterator[Value]:
        for one in self._looks:
            yield "hop.connections", one, one.connections / one.looks
            if one.at_callee and self.hop.untimed in (None, UNIX):
                yield "hop.unread", one, one.unread / one.looks
            if one.at_callee and self.hop.untimed is None:
                yield "hop.serving_time", one, _shares(one.serving)

    def _opened(self, one: Looks) -> float | None:
        if one.opened is not None and self._is_short:
            return one.opened / one.seconds
        return None if self._is_short else one.new / one.seconds

    def _packet_values(self) -> Iterator[Value]:
        rates = self._call_rates()
        for one in self._packets:
            yield "hop.calls", one, rates[one.end]
            yield "hop.in_flight", one, _mean(one.in_flight)
            yield "hop.in_flight_time", one, _shares(one.in_flight)
            each = rates[one.end] / one.timed if one.timed > 0 else 0.0
            yield "hop.calls_within", one, {_bound(k): n * each for k, n in one.within.items()}
            if one.timed > 0:
                yield "hop.latency", one, one.timed_seconds / one.timed
        tapped = {one.end for one in self._packets}
        for looks in self._looks:
            if looks.end in rates and looks.end not in tapped:
                yield "hop.calls", looks, rates[looks.end]

    def _call_rates(self) -> dict[float, float]:
        """By each interval's end. Where the tap saw only a part, the kernel's counts scale it."""
        rates = {one.end: one.answered / one.tapped for one in self._packets}
        whole = {one.end for one in self._packets if one.tapped >= _MOSTLY_TAPPED * one.seconds}
        calls = _total(self._packets, "timed")
        seen = _total(self._packets, "opened" if self._is_short else "request_bytes")
        for one in self._looks:
            counted = self._opened(one) if self._is_short else _rate(one, one.request_bytes)
            if seen > 0 and counted is not None and one.end not in whole:
                rates[one.end] = counted * calls / seen
        return rates

    def _socket_values(self) -> Iterator[Value]:
        side = min(("requests", "replies"), key=lambda name: _total(self._looks, name))
        # A connection that is never seen past its first exchange carries one call.
        is_single = self._is_short and max(one.most_requests for one in self._looks) <= 1
        for one in self._looks:
            yield "hop.in_flight", one, _mean(one.in_flight)
            yield "hop.in_flight_time", one, _shares(one.in_flight)
            if self.hop.transport != "tcp":
                continue
            lasting = None if self._is_short else _rate(one, getattr(one, side))
            if (calls := self._opened(one) if is_single else lasting) is not None:
                yield "hop.calls", one, calls
                if calls > 0:
                    yield "hop.latency", one, _mean(one.in_flight) / calls


def add_tables(run: Run, hops: Mapping[str, HopSeries]) -> None:
    cells: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    measured: dict[tuple[str, str], list[int]] = defaultdict(list)
    seconds: dict[float, float] = {}
    rows: dict[float, int] = {}  # by each interval's end, as they come
    for key, series in hops.items():
        for metric, interval, value in series.values():
            seconds[interval.end] = interval.seconds
            row = rows.setdefault(interval.end, len(rows))
            if isinstance(value, dict):
                measured[metric, key].append(row)
                for part, share in value.items():
                    cells[metric][f"{key}/{part}"][row] = share
            else:
                cells[metric][key][row] = value
    lengths = pd.Series(seconds, dtype=float).sort_index()
    # The sample at the load's end can follow the last one closely, and holds its closing down.
    if len(lengths) > 1 and lengths.iloc[-1] < _SHORTEST_LAST_SHARE * lengths.iloc[-2]:
        lengths = lengths.iloc[:-1]
    order = [rows[end] for end in lengths.index]
    for metric, columns in cells.items():
        names = sorted(columns, key=_in_order)
        values = np.full((len(seconds), len(names)), np.nan)
        for column, name in zip(values.T, names, strict=True):
            # A part that a measured interval does not list had nothing in it.
            column[measured.get((metric, name.partition("/")[0]), [])] = 0.0
            column[list(columns[name])] = list(columns[name].values())
        instances = pd.Index(names, dtype=object)
        frame = pd.DataFrame(values[order], lengths.index, instances, copy=False)
        run.tables[metric] = Table(frame, np.asarray(lengths, np.float64), "narrows record")


def _in_order(instance: str) -> tuple[str, float]:
    key, _, part = instance.partition("/")
    return key, float(part or 0)


def _total(summaries: Iterable[Interval], name: str) -> float:
    return float(sum(getattr(one, name) for one in summaries))


def _rate(one: Looks, moved: int) -> float | None:
    """From the connections that two looks in a row saw, to all."""
    if one.connection_seconds <= 0:
        return None
    return moved / one.connection_seconds * one.connections / one.looks


def _mean(weights: Mapping[int, float]) -> float:
    return sum(number * weight for number, weight in weights.items()) / (sum(weights.values()) or 1)


def _shares(weights: Mapping[int, float]) -> dict[str, float]:
    total = sum(weights.values()) or 1
    return {str(number): weight / total for number, weight in weights.items()}


@lru_cache(maxsize=512)
def _bound(step: int) -> str:
    return f"{2 ** (min(step, 400) / _STEPS_PER_DOUBLING) / 1e6:.4g}"
