"""One metric from one source, before it has a place on the run's timeline."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.model.metrics import METRICS
from narrows.model.table import Basis
from narrows.parsers.files import limits
from narrows.parsers.formats.reading import Samples
from narrows.parsers.merge.source import TIME_OF_DAY, WALL, Source
from narrows.parsers.text.cells import Figures, Places
from narrows.parsers.text.clock import DAY

CPU_STATES = tuple(
    f"cpu.{state}" for state in ("user", "system", "irq", "softirq", "iowait", "steal", "idle")
)
# CPU 007 is CPU 7, and only a damaged line numbers one in the billions.
_PADDING = re.compile(r"(?<![^/])0+(?=\d+$)")
_ODD_NUMBER = r"(?:^|/)(?:0\d+|\d{10,})$"
# Someone who runs tools one after another during a load leaves pauses, but not this long.
SAME_RUN_GAP = 600.0
ZONE_STEP = 900.0  # every time zone is a whole number of quarter hours from UTC


@dataclass(eq=False)
class Series:
    metric: str
    values: pd.DataFrame  # index: each interval's end on `clock`
    seconds: NDArray[np.float64]
    clock: str | None  # None where the rows only have an order
    sources: list[Source]
    basis: Basis = "timed"
    coverage: float = 1.0
    aligned: bool = field(default=False, init=False)

    @property
    def start(self) -> float:
        return float(self.values.index[0] - np.nan_to_num(self.seconds[0]))

    @property
    def end(self) -> float:
        return float(self.values.index[-1])

    def shift(self, seconds: float, clock: str | None) -> None:
        self.values.index = self.values.index + seconds
        self.clock = clock


def frame_of(placed: Sequence[tuple[Samples, Places]], length: int, subject: str) -> pd.DataFrame:
    """Each one's rows go to its places, or nowhere for -1. What is absent or infinite is a gap."""
    alike: dict[tuple[str, ...], list[tuple[Samples, Places]]] = {}
    for one, rows in placed:
        alike.setdefault(tuple(one.instances), []).append((one, rows))
    columns = {name: n for n, name in enumerate(dict.fromkeys(chain.from_iterable(alike)))}
    if len(columns) > limits.SERIES:
        raise limits.too_many(subject, "series", limits.SERIES)
    if len(columns) * length > limits.CELLS:
        raise limits.too_many(subject, "values of one metric", limits.CELLS)
    values, every = placed[0][0].values, np.arange(length)
    distinct = sum(one.values.shape[1] for one, _ in placed) == len(columns)
    if distinct and all(np.array_equal(rows, every) for _, rows in placed):
        if len(placed) > 1:
            values = np.hstack([one.values for one, _ in placed], dtype=values.dtype)
    else:
        values = np.full((length + 1, len(columns)), np.nan, values.dtype)
        for names, parts in alike.items():
            own = np.array([columns[name] for name in names], int)
            where = np.ix_(np.concatenate([rows for _, rows in parts]), own)
            given = np.concatenate([one.values for one, _ in parts])
            values[where] = np.where(np.isnan(given), values[where], given)
    if (infinite := np.isinf(values)).any():
        values = np.where(infinite, np.nan, values)
    frame = pd.DataFrame(values[:length], columns=pd.Index(list(columns), dtype=str), copy=False)
    if re.search(_ODD_NUMBER, "\n".join(columns), re.MULTILINE):
        frame = frame.rename(columns=lambda key: _PADDING.sub("", key))
        frame = frame.loc[
            :, ~(frame.columns.duplicated() | frame.columns.str.contains(_ODD_NUMBER))
        ]
    return frame


def single_row(values: "pd.Series[float]") -> pd.DataFrame:
    return pd.DataFrame([values.to_numpy()], index=[1.0], columns=values.index, dtype=float)


def sample_series(source: Source, elapsed: float | None) -> list[Series]:
    """The intervals that a tool printed, a Series for each metric and basis."""
    groups: dict[tuple[str, Basis, bool], list[Samples]] = {}
    for one in source.reading.samples:
        groups.setdefault((one.metric, one.basis, math.isnan(one.ends[0])), []).append(one)
    found = [_series(same, source) for same in groups.values()]
    for series in found:
        if series.basis == "untimed" and elapsed:
            _give_length(series, elapsed)
    _tie_to_command([series for series in found if series.clock], source)
    return found


def _in_order(same: list[Samples]) -> Places:
    """Without times, those of other instances describe the same intervals as those before."""
    rows, start, length, listed = [], 0, 0, set[str]()
    for one in same:
        if len(one.ends) != length or not listed.isdisjoint(one.instances):
            start, length, listed = start + length, len(one.ends), set()
        listed.update(one.instances)
        rows.append(np.arange(start, start + length))
    return np.concatenate(rows)


def _series(same: list[Samples], source: Source) -> Series:
    metric, basis, coverage = same[0].metric, same[0].basis, min(one.coverage for one in same)
    untimed = math.isnan(same[0].ends[0])
    # The columns of a wide table share their times, which are then sorted only once.
    keys = [n if untimed else (id(one.ends), id(one.seconds)) for n, one in enumerate(same)]
    timing = dict(zip(keys, same, strict=True))
    ends = _joined([one.ends for one in timing.values()])
    lengths = _joined([one.seconds for one in timing.values()])
    rows: Places = np.arange(len(ends))
    if untimed:
        rows = _in_order(same)
    elif not (ends[1:] > ends[:-1]).all():
        ends, rows = np.unique(ends, return_inverse=True)
    length, stops = int(rows.max()) + 1, np.cumsum([len(one.ends) for one in timing.values()])
    places = dict(zip(timing, np.split(rows, stops), strict=False))
    placed = [(one, places[key]) for one, key in zip(same, keys, strict=True)]
    values = frame_of(placed, length, source.name)
    if basis != "timed":
        sums = values.sum(min_count=1) if _adds_up(metric) else values.mean()
        total = single_row(values.ffill().iloc[-1] if basis == "since-boot" else sums)
        return Series(metric, total, np.array([np.nan]), None, [source], basis, coverage)
    seconds = lengths
    if len(timing) > 1 or ends is not same[0].ends:
        seconds = np.full(length, np.nan)
        seconds[rows[::-1]] = lengths[::-1]
    if (wrong := (seconds <= 0) | np.isinf(seconds)).any():
        seconds = np.where(wrong, np.nan, seconds)
    clock: str | None = source.clock
    if not untimed:
        if length > 1 and np.isnan(seconds).any():
            steps = np.diff(ends)
            seconds = np.where(np.isnan(seconds), np.append(np.median(steps), steps), seconds)
    elif np.isnan(seconds).any():
        ends, clock = _counted(length), None
    else:
        ends, clock = np.cumsum(seconds), f"{source.name} {id(source)}"
    values.index = pd.Index(ends, copy=False)
    return Series(metric, values, seconds, clock, [source], "timed", coverage)


def _joined(parts: list[Figures]) -> Figures:
    """The metrics of a long table share its times, and so one array is not copied."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@lru_cache(maxsize=1)
def _counted(length: int) -> Figures:
    return np.arange(1.0, length + 1)


def _adds_up(metric: str) -> bool:
    return METRICS[metric].kind == "count" and metric not in CPU_STATES


def _give_length(series: Series, elapsed: float) -> None:
    if _adds_up(series.metric):
        series.values = series.values / elapsed
    series.values.index = pd.Index([elapsed])
    series.seconds, series.basis = np.array([elapsed]), "timed"


def _tie_to_command(found: list[Series], source: Source) -> None:
    """A transcript knows when the command began, which the tool's own stamps may not say."""
    began = source.began
    if began is None:
        return
    for clock in {series.clock for series in found}:
        same = [series for series in found if series.clock == clock]
        ahead = began.seconds - min(series.start for series in same)
        if clock not in (WALL, TIME_OF_DAY):
            shift = ahead
        elif began.clock != WALL:
            continue
        else:
            # The tool printed local time. One that is off by anything else read an old file.
            shift = round(ahead / ZONE_STEP) * ZONE_STEP
            if abs(ahead - shift) > ZONE_STEP / 3 or (clock == WALL and abs(shift) > 0.6 * DAY):
                continue
        for series in same:
            series.shift(shift, began.clock)
