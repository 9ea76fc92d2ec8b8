"""Single calls, from a hop or from a load tool's log."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from narrows.analyzers.latency.moments import Floats, Moments
from narrows.model.hops import Turns
from narrows.model.table import Window

RANKS = {"p99": 0.99, "p95": 0.95, "p90": 0.9, "p50": 0.5, "mean": None}
# Calls as quick as this share of them met no trouble. The median may have: a quota can throttle
# most of a burst.
_QUICK = 0.1
_UNQUEUED = 0.02  # even a nearly full server is found idle by this share
_PARTS_OF_A_STALL = 8


@dataclass(frozen=True)
class Calls:
    """The quickest first. Each stands for as many calls as its weight."""

    starts: Floats
    seconds: Floats
    weights: Floats

    @classmethod
    def of(cls, turns: Turns, window: Window | None = None) -> "Calls":
        order = turns.seconds.argsort()
        calls = cls(turns.starts[order], turns.seconds[order], turns.weights[order])
        usable = (calls.seconds >= 0) & (calls.weights > 0)
        if window:
            usable &= (calls.ends >= window.start) & (calls.starts <= window.end)
        return calls.where(usable)

    @property
    def ends(self) -> Floats:
        return self.starts + self.seconds

    @property
    def count(self) -> float:
        return float(self.weights.sum())

    @property
    def quick(self) -> float:
        return self.quantile(_QUICK)

    @property
    def unqueued(self) -> float:
        return self.quantile(_UNQUEUED)

    @property
    def mean(self) -> float:
        return float((self.seconds * self.weights).sum()) / self.count

    @property
    def in_flight(self) -> Moments:
        return Moments(self.starts, self.ends, self.seconds)

    def where(self, chosen: NDArray[np.bool_]) -> "Calls":
        return Calls(self.starts[chosen], self.seconds[chosen], self.weights[chosen])

    def quantile(self, share: float | None) -> float:
        """With no share, the mean."""
        if share is None:
            return self.mean
        place = np.searchsorted(np.cumsum(self.weights), share * self.count)
        return float(self.seconds[min(int(place), len(self.seconds) - 1)])

    def with_those_held_back(self, gap: float) -> "Calls":
        """With the calls that a client would have sent, one each `gap`, while it waited.

        Each would have waited for the rest of the call that held it back.
        """
        long = self.where(self.seconds > 2 * gap)
        parts = (np.arange(_PARTS_OF_A_STALL) + 0.5) / _PARTS_OF_A_STALL
        later = gap + np.outer(long.seconds - gap, parts)
        weights = long.weights * (long.seconds / gap - 1) / _PARTS_OF_A_STALL
        return Calls.of(
            Turns(
                np.r_[self.starts, (long.starts[:, None] + later).ravel()],
                np.r_[self.seconds, (long.seconds[:, None] - later).ravel()],
                np.r_[self.weights, np.repeat(weights, _PARTS_OF_A_STALL)],
            )
        )
