"""Stretches of time, and how much of a call's time lies in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from narrows.model.table import Window

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Moments:
    """Each lasted `seconds`, somewhere between its start and its end. They may overlap."""

    starts: Floats
    ends: Floats
    seconds: Floats

    @classmethod
    def of(cls, rows: Iterable[tuple[float, float, float]]) -> "Moments":
        starts, ends, seconds = np.fromiter(chain.from_iterable(rows), float).reshape(-1, 3).T
        ends = np.maximum(starts, ends)
        return cls(starts, ends, np.minimum(np.maximum(seconds, 0), ends - starts))

    def __len__(self) -> int:
        return len(self.starts)

    def where(self, chosen: NDArray[np.bool_]) -> "Moments":
        return Moments(self.starts[chosen], self.ends[chosen], self.seconds[chosen])

    @cached_property
    def joined(self) -> "Moments":
        """The stretches that they cover together, in order."""
        if not len(self):
            return self
        order = self.starts.argsort()
        starts, reach = self.starts[order], np.maximum.accumulate(self.ends[order])
        opens = np.append(True, starts[1:] > reach[:-1])
        starts, ends = starts[opens], reach[np.append(opens[1:], True)]
        return Moments(starts, ends, ends - starts)

    def windows(self) -> list[Window]:
        return list(map(Window, self.joined.starts.tolist(), self.joined.ends.tolist()))

    def overlap(self, starts: Floats, ends: Floats) -> Floats:
        """The part of each given stretch that lies between a start and an end."""
        if not len(self):
            return np.zeros(len(starts))
        joined = self.joined
        covered = np.cumsum(joined.seconds)
        times = np.array([joined.starts, joined.ends]).T.ravel()
        totals = np.array([covered - joined.seconds, covered]).T.ravel()
        return np.asarray(np.interp(ends, times, totals) - np.interp(starts, times, totals))

    def touch(self, others: "Moments") -> NDArray[np.bool_]:
        """Which of the others share some time with them."""
        return self.overlap(others.starts, others.ends) > 0

    def within(self, starts: Floats, ends: Floats) -> Floats:
        """The most of each given stretch that they can have taken."""
        touching = self._sum_before(self.starts, ends) - self._sum_before(self.ends, starts)
        return np.maximum(np.minimum(self.overlap(starts, ends), touching), 0.0)

    def _sum_before(self, own: Floats, times: Floats) -> Floats:
        order = own.argsort()
        totals: Floats = np.append(0.0, self.seconds[order].cumsum())
        return totals[np.searchsorted(own[order], times)]
