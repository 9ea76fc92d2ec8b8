"""A load tool's log of each request, as its totals, its rate over time and its single calls."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from narrows.model.hops import Turns
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Interval, Result

_KEPT = 10_000  # of the slowest requests, and as many again of the rest
_MOST_INTERVALS = 3600
_BLOCK = 2**20  # bytes, which no row may pass
_LONGEST_TEST = 366 * 86400.0


class Requests(NamedTuple):
    """NaN is a figure that could not be read."""

    starts: NDArray[np.float64]  # Unix time
    seconds: NDArray[np.float64]
    failed: NDArray[np.bool_]
    received: NDArray[np.float64] | None = None  # bytes
    damaged: int = 0  # rows that did not even have the right columns


def columns_of(
    pieces: Iterable[bytes], names: Sequence[str], wanted: Sequence[str], delimiter: str
) -> tuple[Any, int]:
    """The wanted columns as text, and the number of rows that had too many cells or too few."""
    damaged: list[object] = []

    def skip(row: Any) -> str:
        damaged.extend([row.number] * any(map(str.isdigit, row.text)))
        return "skip"

    table = csv.read_csv(
        pa.py_buffer(b"".join([*pieces, b"\n"])),
        csv.ReadOptions(column_names=list(names), use_threads=False, block_size=_BLOCK),
        csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip),
        csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())),
    )
    return table, len(damaged)


def counts(column: Any) -> NDArray[np.float64]:
    column = pc.ascii_trim_whitespace(column)
    digits = pc.if_else(pc.ascii_is_decimal(column), column, None)
    return np.asarray(digits.cast(pa.float64()), dtype=float)


def summarise(tool: str, requests: Requests) -> list[Result]:
    """Nothing if no request can be read."""
    usable = np.isfinite(requests.starts) & (requests.seconds < _LONGEST_TEST)
    if usable.any():  # a stamp that lost a digit would stretch the run over decades
        usable &= abs(requests.starts - np.median(requests.starts[usable])) < _LONGEST_TEST
    starts, seconds = requests.starts[usable], requests.seconds[usable]
    failed = requests.failed[usable]
    ends = starts + seconds
    if not len(starts) or not (length := float(ends.max() - starts.min())) > 0:
        return []
    ranked = np.percentile(seconds, common.RANKS)
    load = common.http_load(
        tool=tool,
        seconds=length,
        operations_per_second=len(starts) / length,
        latency=float(seconds.mean()) or None,
        turns=_turns(starts, seconds),
    )
    common.set_percentiles(load, lambda rank: float(ranked[common.RANKS.index(rank)]))
    if requests.received is not None:
        load.message_bytes = float(np.nansum(requests.received[usable])) / len(starts)
        load.bits_per_second = 8 * load.message_bytes * len(starts) / length
    common.count_failures(load, len(starts), int(failed.sum()))
    lost = requests.damaged + int((~usable).sum())
    warnings = [f"{lost:,} of its rows are damaged, and were left out"] * bool(lost)
    return [Result(load, _intervals(float(starts.min()), ends[~failed], length), "wall", warnings)]


def _intervals(start: float, ends: NDArray[np.float64], length: float) -> list[Interval]:
    """The last one, in which the tool stops, is no whole interval."""
    step = float(np.ceil(length / _MOST_INTERVALS))
    whole = int(length // step)
    done = np.bincount(((ends - start) // step).astype(int), minlength=whole)[:whole]
    return [
        Interval(start + step * place, start + step * (place + 1), None, count / step)
        for place, count in enumerate(done.tolist())
    ]


def _turns(starts: NDArray[np.float64], seconds: NDArray[np.float64]) -> Turns:
    weights = np.ones(len(starts))
    if len(starts) > 2 * _KEPT:
        rest = np.argpartition(seconds, -_KEPT)[:-_KEPT]
        weights[rest] = 0
        weights[np.random.default_rng(0).choice(rest, _KEPT, replace=False)] = len(rest) / _KEPT
    kept = np.flatnonzero(weights)
    kept = kept[np.argsort(starts[kept], kind="stable")]
    return Turns(starts[kept], seconds[kept], weights[kept])
