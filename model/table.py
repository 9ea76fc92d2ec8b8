"""One metric's samples: a row for each interval and a column for each instance."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Provenance = Literal["recorded", "reconstructed", "simulated"]

# timed:      true rates, or levels.
# untimed:    a difference over an unknown time. Shares between instances hold; rates do not.
# since-boot: totals that say nothing certain about the run.
# In the last two, a count is the plain total in one row. CPU times are still shares.
Basis = Literal["timed", "untimed", "since-boot"]

_BLOCK_ROWS = 1024


class Window(NamedTuple):
    """Seconds from the start of the run."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass
class Table:
    values: pd.DataFrame  # index: each interval's end, in run seconds. NaN is a gap
    seconds: NDArray[np.float64]  # each interval's measured length; NaN unless timed
    source: str  # the tool or file
    basis: Basis = "timed"
    provenance: Provenance = "recorded"
    coverage: float = 1.0  # the least share of the time that a multiplexed counter ran
    aligned: bool = True  # False when its place on the run's timeline is unknown

    @property
    def ends(self) -> NDArray[np.float64]:
        return np.asarray(self.values.index.values, float)

    @property
    def span(self) -> Window:
        """From the start of the first sample to the end of the last."""
        ends, first = self.ends, float(self.seconds[0])
        return Window(float(ends[0]) - (0.0 if math.isnan(first) else first), float(ends[-1]))

    @property
    def is_on_timeline(self) -> bool:
        return self.basis == "timed" and self.aligned and len(self.values) > 0

    @property
    def is_one_glance(self) -> bool:
        """Whether it is a single sample of unknown length, as a screen of top is."""
        return self.basis == "timed" and len(self.values) == 1 and bool(np.isnan(self.seconds[0]))

    def weights(self, window: Window | None = None) -> NDArray[np.float64]:
        """The seconds of each row that lie inside the window."""
        if self.basis != "timed" or math.isnan(self.seconds.sum()):
            return np.ones(len(self.values))
        if window is None or not self.aligned:
            return self.seconds
        ends = self.ends
        overlap = np.minimum(ends, window.end) - np.maximum(ends - self.seconds, window.start)
        return np.asarray(np.maximum(overlap, 0.0), dtype=float)

    def mean(self, window: Window | None = None) -> "pd.Series[float]":
        """Each instance's mean, weighted by time. Instances with no sample are left out."""
        weights = self.weights(window)
        values = self.values.to_numpy()
        total, covered = np.zeros(values.shape[1]), np.zeros(values.shape[1])
        rows = np.flatnonzero(weights)
        # In blocks, so that a long run of a large host is never copied whole.
        for start in range(0, len(rows), _BLOCK_ROWS):
            part = rows[start : start + _BLOCK_ROWS]
            block = values[part]
            known = ~np.isnan(block)
            total += weights[part] @ np.where(known, block, 0.0)
            covered += weights[part] @ known
        seen = covered > 0
        # Every small operation on an index of Arrow strings costs several times as much.
        names = self.values.columns
        if names.dtype != object or not seen.all():
            names = pd.Index(np.asarray(names)[seen], dtype=object)
        return pd.Series(total[seen] / covered[seen], index=names, copy=False)

    def within(self, window: Window | None) -> pd.DataFrame:
        """The rows that lie mostly inside the window."""
        return self.values[self.weights(window) >= self.weights() / 2]
