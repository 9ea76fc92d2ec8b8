"""Gather a capture's metrics piece by piece, in bounded memory, and make them tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.model.metrics import METRICS
from narrows.model.run import Run
from narrows.model.table import Table
from narrows.parsers import rates
from narrows.parsers.capture.blocks import Block, Times, Values, merge_rows
from narrows.parsers.files import limits

# 256 MiB, which holds an hour of a 256-CPU host. Beyond it, neighbouring samples are merged.
MOST_CELLS = 2**26
# Smaller tables are widened to float64, which the rest of narrows prefers.
_MOST_WIDENED_CELLS = 2**18
# No counter of any host moves this fast: 10 TB/s is a hundred times the fastest NIC.
_IMPOSSIBLE_RATE = 1e13
# Some times are brought up to date only once a second, so one interval may be credited more.
_SECONDS_OF_LATE_ACCOUNTING = 1.1
_NOT_AVERAGED = ("thread.last_cpu",)
# Of these, thousands never move. An instance is kept only if it does at some time.
_SPARSE = ("irq.count", "softirq.count", "nic.counter")
# Drivers' unrecognised counters include gauges, which are free to fall.
_FALLS_UNREMARKED = ("nic.counter",)


@dataclass
class _Piece:
    ends: Times
    seconds: Times
    columns: NDArray[np.int32]
    values: Values
    zero_columns: NDArray[np.int32] | None  # None: every column that it does not hold

    @property
    def cells(self) -> int:
        return self.values.size + (0 if self.zero_columns is None else self.zero_columns.size)


class Store:
    def __init__(self, name: str) -> None:
        self.interval = 1.0
        self.merged_seconds: float | None = None
        self.fell: dict[str, str] = {}  # a metric, and its first instance that did
        self.impossible: dict[str, str] = {}
        self._name = name
        self._columns: dict[str, dict[str, int]] = {}
        self._pieces: dict[str, list[_Piece]] = {}
        self._numbered: dict[tuple[str, str], tuple[Sequence[str], NDArray[np.int32]]] = {}
        self._cells = 0
        # Most tables share their times and their instances, and an index is slow to make.
        self._times = cache(lambda ends: pd.Index(np.unique(np.frombuffer(ends))))
        self.index_of = cache(partial(pd.Index, dtype=object))

    def add(
        self,
        metric: str,
        block: Block,
        values: Values,
        instances: Sequence[str] | None = None,
        rest_are_zero: bool = False,
    ) -> None:
        """`values` are by sample and instance, and become the store's own."""
        names = block.keys if instances is None else instances
        columns = self._number(metric, names)
        self._clean(metric, names, block.seconds, values)
        piece = _Piece(block.ends, block.seconds, columns, values, columns[:0])
        if metric in _SPARSE:
            moved = (values > 0).any(axis=0)
            piece.columns, piece.values = columns[moved], values[:, moved]
            piece.zero_columns = None if rest_are_zero else columns[~moved]
        self._pieces.setdefault(metric, []).append(self._merged(metric, piece))
        self._cells += piece.cells

    def shrink(self) -> None:
        """Merge neighbouring samples if there are too many."""
        while self._cells > MOST_CELLS:
            self.merged_seconds = 2 * (self.merged_seconds or self.interval)
            pieces = [(name, piece) for name, each in self._pieces.items() for piece in each]
            if all(len(piece.ends) == 1 for _, piece in pieces):
                raise limits.too_many(self._name, "values, even when merged", MOST_CELLS)
            self._cells = sum(self._merged(name, piece).cells for name, piece in pieces)

    def busiest(self, metrics: Sequence[str], most: int) -> tuple[set[str], int]:
        """The instances with the largest totals, and how many others moved at all."""
        totals: dict[str, float] = {}
        for metric in metrics:
            sums = np.zeros(len(self._columns.get(metric, ())))
            for piece in self._pieces.get(metric, ()):
                sums[piece.columns] += piece.seconds @ np.nan_to_num(piece.values)
            for name, total in zip(self._columns.get(metric, ()), sums.tolist(), strict=True):
                totals[name] = totals.get(name, 0.0) + total
        ranked = sorted((name for name in totals if totals[name]), key=lambda name: -totals[name])
        return set(ranked[:most]), max(len(ranked) - most, 0)

    def metrics(self) -> list[str]:
        return list(self._pieces)

    def instances(self, metric: str) -> Collection[str]:
        return self._columns.get(metric, {})

    def take(self, metric: str, only: Collection[str] | None) -> Table | None:
        """The metric as a table, which leaves the store. None if it has no value."""
        pieces, names = self._pieces.pop(metric), self._columns[metric]
        used = np.zeros(len(names), bool)
        for piece in pieces:
            used[piece.columns[~np.isnan(piece.values).all(axis=0)]] = True
        if only is not None:
            used &= np.array([name in only for name in names], bool)
        if not (kept := tuple(compress(names, used.tolist()))):
            return None
        index = self._times(b"".join(piece.ends.tobytes() for piece in pieces))
        ends, places, width = index.values, used.cumsum() * used - 1, len(kept)
        if len(ends) * width > 2 * MOST_CELLS:
            raise limits.too_many(self._name, f"values of {metric}", 2 * MOST_CELLS)
        small = len(ends) * width <= _MOST_WIDENED_CELLS
        values = np.full((len(ends), width), np.nan, np.float64 if small else np.float32)
        seconds = np.zeros(len(ends))
        while pieces:
            piece = pieces.pop()
            rows = ends.searchsorted(piece.ends)
            seconds[rows] = piece.seconds
            _place(values, rows, places, piece)
        frame = pd.DataFrame(values, index, self.index_of(kept), copy=False)
        return Table(frame, seconds, "narrows record")

    def _number(self, metric: str, names: Sequence[str]) -> NDArray[np.int32]:
        """Each instance's column. Batch after batch mostly names the same ones."""
        series = (metric, names[0] if names else "")
        if (last := self._numbered.get(series)) and last[0] == names:
            return last[1]
        known = self._columns.setdefault(metric, {})
        columns = np.array([known.setdefault(name, len(known)) for name in names], np.int32)
        if sum(map(len, self._columns.values())) > limits.SERIES:
            raise limits.too_many(self._name, "series", limits.SERIES)
        self._numbered[series] = (names, columns)
        return columns

    def _clean(self, metric: str, names: Sequence[str], seconds: Times, values: Values) -> None:
        is_share = METRICS[metric].unit == "share"
        ceiling = 1 + _SECONDS_OF_LATE_ACCOUNTING / seconds[:, None] if is_share else None
        too_high = values > (_IMPOSSIBLE_RATE if ceiling is None else ceiling)
        fell = rates.drop_falls(values)
        values[too_high] = np.nan
        for found, wrong in ((self.fell, fell), (self.impossible, too_high.any(axis=0))):
            if wrong.any() and metric not in _FALLS_UNREMARKED:
                found.setdefault(metric, names[int(wrong.argmax())])
        if is_share:
            np.minimum(values, 1, out=values)

    def _merged(self, metric: str, piece: _Piece) -> _Piece:
        if self.merged_seconds is None:
            return piece
        # Samples fall just after whole intervals, so the cut is made half an interval away.
        bucket = np.floor((piece.ends - self.interval / 2) / self.merged_seconds)
        starts = np.flatnonzero(np.diff(bucket, prepend=-np.inf))
        firsts = piece.values[starts] if metric in _NOT_AVERAGED else None
        piece.ends, piece.seconds, means = merge_rows(
            piece.ends, piece.seconds, piece.values, starts
        )
        piece.values = means if firsts is None else firsts
        return piece


def _place(
    values: NDArray[np.floating], rows: NDArray[np.intp], places: NDArray[np.intp], piece: _Piece
) -> None:
    contiguous = rows[-1] - rows[0] == len(rows) - 1
    part = values[rows[0] : rows[-1] + 1] if contiguous else values[rows]
    if piece.zero_columns is None:
        part[:] = 0
    elif len(piece.zero_columns):
        zeros = places[piece.zero_columns]
        part[:, zeros[zeros >= 0]] = 0
    columns = places[piece.columns]
    if columns.tolist() == list(range(values.shape[1])):
        part[:] = piece.values
    else:
        part[:, columns[columns >= 0]] = piece.values[:, columns >= 0]
    if not contiguous:
        values[rows] = part


def add_beside(run: Run, metric: str, coarse: Table) -> None:
    """Each row of the recorder's own table takes the new columns from the row that covers it."""
    if (finer := run.tables.setdefault(metric, coarse)) is coarse:
        return
    rows = np.searchsorted(coarse.ends, finer.ends - finer.seconds / 2)
    own, names = finer.values.columns.tolist(), coarse.values.columns.tolist()
    new = [place for place, name in enumerate(names) if name not in own]
    extra = np.vstack([coarse.values.to_numpy(), np.full(len(names), np.nan)])[rows][:, new]
    columns = pd.Index([*(names[place] for place in new), *own], dtype=object)
    finer.values = pd.DataFrame(
        np.hstack([extra, finer.values.to_numpy()]), finer.values.index, columns
    )
