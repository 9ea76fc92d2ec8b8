"""Split a phase where a mean across the break would describe neither side.

A load that was paused would look as if it had room, and a renamed interface would count twice.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.analyzers.thresholds import MINOR_TRAFFIC
from narrows.model.run import Run
from narrows.model.table import Table

Floats = NDArray[np.float64]
Part = tuple[int, int]  # its first sample, and the one after its last

SHORTEST_PHASE = 3  # samples
# More than this many are the load's own rhythm, or the churn of a host of containers.
_MOST_PAUSES, _MOST_CHANGES = 2, 4
_DIP, _DEEPEST_DIP = 0.75, 0.6  # of the median; a pause of one sample can lie across two
_STEADY = 0.1  # the median deviation, under which a dip cannot be the load's own unrest
_HARMLESS = 0.02  # of the phase's work
_MEMBERS = ("nic.rx_packets", "nic.tx_packets", "ring.rx_packets", "ring.tx_packets", "cpu.user")


def unbroken(run: Run, starts: Floats, ends: Floats, level: Floats, phase: Part) -> list[Part]:
    """The phase's stretches. It stays whole if none of them is long enough to judge."""
    low, high = phase
    pauses = _pauses(level[low:high], (ends - starts)[low:high])
    moments = _changes_of_members(run, starts[low], ends[high - 1])
    changes = {*np.searchsorted((starts + ends) / 2, moments).tolist()}
    if len(changes) > _MOST_CHANGES:
        changes = set()
    cuts = sorted({low, high, *changes, *(low + edge for pause in pauses for edge in pause)})
    parts = [
        (first, last)
        for first, last in pairwise(cuts)
        if last - first >= SHORTEST_PHASE
        and not any(start <= first - low < end for start, end in pauses)
    ]
    return parts or [phase]


def cut_at_stalls(idle: NDArray[np.bool_]) -> list[int]:
    """Both ends, and where the work stopped and went on, unless stopping is its rhythm."""
    stops, whole = _stretches(idle), [0, len(idle)]
    shortest = max(SHORTEST_PHASE, _HARMLESS * len(idle))
    if len(stops) > _MOST_PAUSES:
        return whole
    cuts = sorted({*whole, *(at for stop in stops if np.ptp(stop) >= shortest for at in stop)})
    return cuts if np.diff(cuts).min() >= SHORTEST_PHASE else whole


def _stretches(chosen: NDArray[np.bool_]) -> list[Part]:
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _pauses(level: Floats, seconds: Floats) -> list[Part]:
    typical = np.median(level)
    if np.median(np.abs(level - typical)) > _STEADY * typical:
        return []
    dips = _stretches(level < _DIP * typical)
    lost = (typical - level) * seconds
    pauses = [
        (start, end)
        for start, end in dips
        if level[start:end].min() < _DEEPEST_DIP * typical
        and lost[start:end].sum() > _HARMLESS * typical * seconds.sum()
    ]
    return pauses if len(dips) <= _MOST_PAUSES else []


def _changes_of_members(run: Run, start: float, end: float) -> list[float]:
    """When a CPU, or an interface or ring that carried the load, came or went for good."""
    tables = [run.tables.get(metric) for metric in _MEMBERS]
    moments = (
        moment for table in tables if table and on_timeline(table) for moment in _lives(table)
    )
    return [moment for moment in moments if start < moment < end]


def _lives(table: Table) -> list[float]:
    values = table.values.to_numpy()
    # A reset costs one sample. To be missing from two in a row is to be away.
    late, early = np.isnan(values[:2]).all(axis=0), np.isnan(values[-2:]).all(axis=0)
    if not (late | early).any():
        return []
    means = table.mean().reindex(table.values.columns).to_numpy()
    matters = means >= MINOR_TRAFFIC * np.nanmax(means, initial=np.finfo(float).tiny)
    first = np.isnan(values[:, late & matters]).argmin(axis=0)
    last = len(values) - 1 - np.isnan(values[::-1, early & matters]).argmin(axis=0)
    return [*(table.ends - table.seconds)[first], *table.ends[last]]


def on_timeline(table: Table | None) -> bool:
    return table is not None and table.is_on_timeline and not np.isnan(table.seconds).any()
