"""The slow calls of a run, and the episodes in which they came."""

from functools import cached_property

import numpy as np

from narrows.analyzers.latency.calls import Calls
from narrows.analyzers.latency.moments import Floats, Moments
from narrows.analyzers.thresholds import MOST

# A call with this share of the slow calls' excess was delayed too.
_DELAYED = 0.1
_SEVERAL_CALLS = 2  # in an episode


class Tail:
    def __init__(self, calls: Calls, rank: float | None) -> None:
        """`rank` is the percentile's, as 0.99, or None for the mean."""
        self.calls, self.rank = calls, rank
        self.quick = calls.quick
        self.value = calls.quantile(rank)
        self.excess = max(self.value - self.quick, 1e-9)
        # Those above the percentile alone may all be from the one worst episode.
        self.slow = calls.where(calls.seconds >= min(self.quick + self.excess / 2, self.value))
        self.delays: Floats = np.maximum(self.slow.seconds - self.quick, 1e-9)
        self.episodes = self.slow.in_flight.joined
        self.seconds = max(float(calls.ends.max() - calls.starts.min()), 1e-9)

    def share(self, held: Floats) -> float:
        """Of the excess. One very slow call moves a percentile no more than any other does."""
        weights = self.slow.weights * np.minimum(self.delays, self.excess)
        return float((weights * held / self.delays).sum() / weights.sum())

    def held_by(self, moments: Moments) -> Floats:
        """Each slow call's seconds in them, discounted by how usual they are at other times."""
        episodes = self.episodes
        inside = float(moments.within(episodes.starts, episodes.ends).sum())
        if not inside:
            return np.zeros(len(self.delays))
        usual = self.share_at_other_times(moments) / (inside / float(episodes.seconds.sum()))
        return moments.within(self.slow.starts, self.slow.ends) * max(1 - usual, 0.0)

    def share_at_other_times(self, moments: Moments) -> float:
        """Of the time, by the moments that touch no episode."""
        others = moments.where(~self.episodes.touch(moments))
        span = np.array([self.calls.starts.min()]), np.array([self.calls.ends.max()])
        # One that touches an episode may be far longer than it, as an idle thread's sleep is.
        touching = float(moments.within(*span)[0] - others.within(*span)[0])
        beyond = max(touching - 2 * float(self.episodes.seconds.sum()), 0.0)
        rest = self.seconds - float(self.episodes.seconds.sum())
        return min((float(others.within(*span)[0]) + beyond) / max(rest, 1e-9), 1.0)

    def telling(self, moments: Moments) -> Moments:
        """Those that met a slow call, or were long enough to have made one."""
        return moments.where(self.episodes.touch(moments) | (moments.seconds >= MOST * self.excess))

    def episodes_of(self, held: Floats) -> Moments:
        """Those with a call that was mostly held so."""
        own = self.slow.in_flight.where(held >= MOST * self.delays)
        return self.episodes.where(own.touch(self.episodes))

    @cached_property
    def _met(self) -> Calls:
        """All calls that were in flight during an episode."""
        return self.calls.where(self.episodes.touch(self.calls.in_flight))

    @property
    def crowding(self) -> float:
        """How many times faster than usual calls came during the episodes."""
        share_of_time = max(float(self.episodes.seconds.sum()) / self.seconds, 1e-9)
        return self._met.count / self.calls.count / share_of_time

    @property
    def holds_all(self) -> bool:
        """Whether an episode delayed the calls that met it, and not just one costly call."""
        delayed = self._met.where(self._met.seconds >= self.quick + _DELAYED * self.excess).count
        return delayed >= max(MOST * self._met.count, _SEVERAL_CALLS * len(self.episodes))
