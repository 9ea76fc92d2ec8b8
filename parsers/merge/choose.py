"""Where several sources measured one metric, keep the best, and say if they disagree."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.model.metrics import METRICS
from narrows.model.table import Table, Window
from narrows.model.units import quantity
from narrows.parsers.merge.series import CPU_STATES, Series
from narrows.parsers.merge.snapshots import Warn

_BASIS_RANK = {"timed": 2, "untimed": 1, "since-boot": 0}
# Tools that sample at different instants differ by a few percent; this is beyond that.
_DISAGREEMENT = 0.1
# Below these, a difference is noise or rounding, and moves no verdict.
_WORTH_COMPARING = {"share": 0.25, "B/s": 1e6, "1/s": 1e3}
# Two sources are compared only where each spent this share of its time beside the other.
_SHARED_TIME = 0.8


def _table(series: Series) -> Table:
    source = series.sources[0].format
    return Table(
        series.values,
        series.seconds,
        source,
        series.basis,
        coverage=series.coverage,
        aligned=series.aligned or series.basis != "timed",
    )


def _rank(series: Series) -> tuple[int, bool, bool, int, int]:
    """True rates, then known lengths and times, then detail by instance, then in time."""
    rows, instances = series.values.shape
    known = not np.isnan(series.seconds).any()
    return _BASIS_RANK[series.basis], known, series.aligned, instances, rows


def _one_account_of_cpu_time(found: list[Series]) -> list[Series]:
    """Tools split CPU time differently (nmon's system holds softirqs), so states never mix."""
    states = [series for series in found if series.metric in CPU_STATES]
    if not states:
        return found
    best = max(states, key=_rank)
    tool = (best.sources[0].format, best.basis)
    return [
        series
        for series in found
        if series.metric not in CPU_STATES
        or series.metric == "cpu.idle"
        or (series.sources[0].format, series.basis) == tool
    ]


def choose_tables(found: list[Series], fixed: Mapping[str, Table], warn: Warn) -> dict[str, Table]:
    """`fixed` holds a capture's tables, which are only checked against the rest."""
    by_metric: dict[str, list[Series]] = {}
    for series in _one_account_of_cpu_time(found):
        if np.isnan(series.values.to_numpy()).any():
            series.values = series.values.dropna(axis="columns", how="all")
        if not series.values.empty:
            by_metric.setdefault(series.metric, []).append(series)
    tables = dict(fixed)
    disputes: dict[tuple[str, str], str] = {}
    for metric, candidates in by_metric.items():
        candidates.sort(key=_rank, reverse=True)
        best = candidates[0]
        if metric not in fixed and not (metric in CPU_STATES and "cpu.idle" in fixed):
            tables[metric] = _table(best)
        for series in candidates if metric in fixed else candidates[1:]:
            if metric not in tables or series.basis != tables[metric].basis:
                continue
            table, other = tables[metric], _table(series)
            if dispute := _dispute(metric, table, other):
                disputes.setdefault((table.source, series.sources[0].name), dispute)
            if metric not in fixed and (metric not in CPU_STATES or table.source == other.source):
                tables[metric] = _extend(table, other, series, warn)
    for (_, name), dispute in disputes.items():
        warn(f"Sources disagree: {dispute} in {name}. The first was used.")
    return tables


def _dispute(metric: str, table: Table, other: Table) -> str | None:
    unit = METRICS[metric].unit
    if table.basis != "timed" or unit not in _WORTH_COMPARING:
        return None
    # Idle time is the one CPU state that every tool means alike.
    if metric in CPU_STATES and metric != "cpu.idle":
        return None
    window = None
    if table.aligned and other.aligned:
        spans = table.span, other.span
        window = Window(max(span.start for span in spans), min(span.end for span in spans))
        for one in (table, other):
            touched = one.weights()[one.weights(window) > 0].sum()
            if window.seconds <= 0 or window.seconds < _SHARED_TIME * touched:
                return None
    first, second = table.mean(window).align(other.mean(window), join="inner")
    larger = np.maximum(first, second)
    difference = (first - second).abs()
    # Tick-based CPU times stray twice as far as counters do.
    scale = 2.0 if unit == "share" else larger
    apart = difference[(larger >= _WORTH_COMPARING[unit]) & (difference > _DISAGREEMENT * scale)]
    if apart.empty:
        return None
    worst = str(apart.idxmax())
    return (
        f"{metric} of {worst} is {quantity(first[worst], unit)} by {table.source}, and "
        f"{quantity(second[worst], unit)} by {other.source}"
    )


def _extend(table: Table, other: Table, series: Series, warn: Warn) -> Table:
    """Add the other's new instances, or its rows if it is the same tool at another time."""
    mine, theirs = table.span, other.span
    apart = theirs.start >= mine.end or theirs.end <= mine.start or _in_a_gap(table, theirs)
    shared = other.values.columns.intersection(table.values.columns)
    same_tool = other.source == table.source and len(shared) > 0
    if same_tool and table.basis == "timed" and series.clock is None and not table.aligned:
        # Their rows have only an order, so the later output goes on where the earlier one ends.
        later = other.values.set_axis(other.values.index + table.ends[-1])
        seconds = np.concatenate([table.seconds, other.seconds])
        return replace(table, values=pd.concat([table.values, later]), seconds=seconds)
    placed = table.is_on_timeline and other.is_on_timeline
    if same_tool and placed and apart:
        added = other.values
        warn(
            f"The input holds {other.source} output from more than one stretch of time, and they "
            "were joined. If they are separate runs, choose one with --window."
        )
    else:
        if same_tool and not placed:
            warn(
                f"The input holds more than one {other.source} output, and nothing shows that "
                f"they are of one run. Where they overlap, {series.sources[0].name} was left out."
            )
        added = other.values.drop(columns=shared)
    if added.empty:
        return table
    if not other.aligned and table.aligned:
        # Only its mean can be placed, and it is taken to hold throughout.
        means = other.mean().reindex(added.columns).to_numpy()
        added = pd.DataFrame(
            np.tile(means, (len(table.values), 1)), table.values.index, added.columns
        )
        other = table
    return _union(table, added, other)


def _in_a_gap(table: Table, span: Window) -> bool:
    return span.seconds > 0 and not table.weights(span).any()


def _union(table: Table, added: pd.DataFrame, other: Table) -> Table:
    """Rows are the same interval only if both their end and their length are equal."""

    def keyed(values: pd.DataFrame, one: Table) -> pd.DataFrame:
        lengths = np.nan_to_num(one.seconds.clip(min=0.001), nan=-1.0)
        return values.set_axis(pd.MultiIndex.from_arrays([one.ends.round(3), lengths.round(3)]))

    stacked = pd.concat([keyed(table.values, table), keyed(added, other)])
    values = stacked.groupby(level=[0, 1]).first()
    seconds = values.index.get_level_values(1).to_numpy(dtype=float)
    return Table(
        values.droplevel(1),
        np.where(seconds < 0, np.nan, seconds),
        table.source,
        table.basis,
        coverage=min(table.coverage, other.coverage),
        aligned=table.aligned,
    )
