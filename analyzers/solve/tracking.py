"""Hold a station's use against the work, sample by sample."""

from typing import NamedTuple

import numpy as np

from narrows.analyzers.diagnosis import Station
from narrows.analyzers.graph.breaks import Floats
from narrows.analyzers.graph.system import System
from narrows.analyzers.thresholds import FULL, ROOMY

_FEWEST_SAMPLES = 4
_FEWEST_OF_EACH = 3  # with room and without, before the two are compared
_SAME_WORK = 0.1  # of the rate; a limit that lets go by half moves the work by far more


class Tracking(NamedTuple):
    held: int  # samples in which it stayed at its level
    samples: int
    independent: bool  # the work went on as before while its use fell far


def track(system: System, station: Station) -> Tracking | None:
    window, level = system.view.window, station.utilization
    if station.history is None or window is None or not level:
        return None
    times, use = station.history.index.to_numpy(), np.asarray(station.history, np.float64)
    known = ~np.isnan(use)
    inside = use[known & (times > window.start) & (times <= window.end)]
    if len(inside) < _FEWEST_SAMPLES:
        return None
    held = int((inside >= FULL * min(level, 1.0)).sum())
    return Tracking(held, len(inside), _is_independent(system, times[known], use[known]))


def _is_independent(system: System, times: Floats, use: Floats) -> bool:
    """Over the whole run, since another phase is the best witness."""
    history = system.work.history
    if history is None or (history := history.dropna()).empty:
        return False
    work = np.asarray(np.interp(times, history.index, history, left=np.nan, right=np.nan))
    full, loose = (work[~np.isnan(work) & part] for part in (use >= ROOMY, use <= ROOMY / 2))
    if min(len(full), len(loose)) < _FEWEST_OF_EACH:
        return False
    return bool(abs(np.median(loose) - np.median(full)) < _SAME_WORK * np.median(full))
