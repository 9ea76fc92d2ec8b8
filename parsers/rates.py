"""Running totals as rates, whether they were captured, pasted or scraped. Time runs down the rows.

A recorder stores growth and not totals, so its rows come in at `per_second`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rates = NDArray[Any]  # of 32 bits in a capture, and of 64 in a paste

DISK_TIMING = ("disk.latency", "disk.reads", "disk.writes")


def between(totals: Rates, times: NDArray[np.float64]) -> Rates:
    """The rate from each reading to the next. A reset is a gap."""
    found = per_second(growth(totals), times[1:] - times[:-1])
    drop_falls(found)
    return found


def growth(totals: Rates, wrap_bits: ArrayLike | None = None) -> Rates:
    """Negative where a total fell. `wrap_bits` is by column, and 0 for one that does not wrap."""
    steps = totals[1:] - totals[:-1]
    if wrap_bits is not None and np.any(wrap_bits) and (fell := steps < 0).any():
        top = np.broadcast_to(2.0 ** np.asarray(wrap_bits), steps.shape)[fell]
        wrapped = steps[fell] + top
        # Just over the top can only be one wrap.
        once = (wrapped >= 0) & (wrapped < top / 4) & (totals[:-1][fell] < top)
        steps[fell] = np.where(once, wrapped, steps[fell])
    return np.asarray(steps)


def per_second(steps: Rates, seconds: NDArray[np.float64], counts: ArrayLike = True) -> Rates:
    """In place. `counts` is by last axis, and false for levels, which stay as they stood."""
    lengths = seconds.reshape(-1, *[1] * (steps.ndim - 1))
    steps /= np.where(counts, lengths, 1.0).astype(steps.dtype, copy=False)
    return steps


def drop_falls(rates: Rates) -> NDArray[np.bool_]:
    """In place: where a counter fell, nothing is known of the interval. Gives the columns."""
    fell = rates < 0
    rates[fell] = np.nan
    return np.asarray(fell.any(axis=0))


def settled(ticks: Mapping[str, Rates]) -> dict[str, Rates]:
    """The growth of CPU states, by metric. The kernel moves ticks between idle and iowait."""
    if "cpu.iowait" not in ticks:
        return dict(ticks)
    idle = ticks["cpu.idle"] + ticks["cpu.iowait"]
    iowait = np.clip(ticks["cpu.iowait"], 0, np.maximum(idle, 0))
    return {**ticks, "cpu.iowait": iowait, "cpu.idle": idle - iowait}


def cpu_time(states: Mapping[str, Rates]) -> Rates:
    """Ticks add up to the time that passed, so their shares of this need no clock."""
    total = np.asarray(sum(states.values()))
    total[~(total > 0)] = np.nan
    return total


def per_request(rates: Mapping[str, Rates]) -> Rates:
    """A disk's latency, from the time that all of its requests took."""
    waited, reads, writes = (rates[metric] for metric in DISK_TIMING)
    requests = reads + writes
    requests[~(requests > 0)] = np.nan
    return np.asarray(waited / requests)
