"""What one output measured and when, and whether two can be of the same run."""

import posixpath
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from narrows.model.metrics import METRICS
from narrows.model.workload import Load
from narrows.parsers.files.naming import hint_from
from narrows.parsers.merge.moments import count_moments
from narrows.parsers.merge.series import Series, sample_series
from narrows.parsers.merge.snapshots import COME_AND_GO
from narrows.parsers.merge.source import TIME_OF_DAY, WALL, Source
from narrows.parsers.merge.timeline import is_log
from narrows.parsers.text.clock import DAY

# Two outputs are of the same moment if this much of the shorter lies within the other.
_TOGETHER = 0.5
_SAME_SUBJECT = 0.5  # the share of their series that two runs of one command have in common
# One load's figures wander less than this from one look to the next.
_DRIFT = 0.25
_BACKGROUND = {"share": 0.1, "B/s": 1e6, "1/s": 1e3}
_MAIN = ("cpu.idle", "cpu.user", "cpu.softirq", "disk.busy", "_bytes", ".cpu", ".counter")


@dataclass(frozen=True)
class Span:
    clock: str
    start: float
    end: float

    def gap(self, other: "Span") -> float | None:
        """Negative where they overlap. None if their clocks cannot be compared."""
        shift = 0.0
        if {self.clock, other.clock} in ({TIME_OF_DAY}, {TIME_OF_DAY, WALL}):
            shift = round((self.start - other.start) / DAY) * DAY
        elif self.clock != other.clock:
            return None
        return max(self.start, other.start + shift) - min(self.end, other.end + shift)

    def together(self, other: "Span") -> bool | None:
        gap = self.gap(other)
        shorter = min(self.end - self.start, other.end - other.start)
        return None if gap is None else gap <= -_TOGETHER * shorter


@dataclass(eq=False)
class Output:
    source: Source
    position: int  # among all the inputs; formats that read the same text share one
    host: str | None = None
    is_load: bool = False

    @property
    def load(self) -> Load:
        return self.source.reading.loads[0]

    @cached_property
    def series(self) -> list[Series]:
        return sample_series(self.source, None)

    @cached_property
    def moments(self) -> int:
        return count_moments(self.source)

    @cached_property
    def counts(self) -> bool:
        """Whether it is one snapshot of running totals, which needs another to give a rate."""
        snapshots = self.source.reading.snapshots
        return self.moments == 1 and any(METRICS[one.metric].kind == "count" for one in snapshots)

    @cached_property
    def measures(self) -> bool:
        """Whether it describes a stretch of time by itself, as no setting or snapshot does."""
        if self.is_load or self.source.reading.profile or self.moments > 1:
            return True
        counted = (one for one in self.series if METRICS[one.metric].kind == "count")
        return any(one.basis != "since-boot" and not is_log(one.seconds) for one in counted)

    @property
    def is_setting(self) -> bool:
        return not (self.measures or self.moments or self.series)

    @cached_property
    def subject(self) -> frozenset[tuple[str, str]]:
        reading = self.source.reading
        keys = {(one.metric, key) for one in self.series for key in one.values.columns.tolist()}
        keys |= {(one.metric, key) for one in reading.snapshots for key in one.instances}
        if profile := reading.profile:
            keys.add(("profile", "locks" if profile.locks else "hotspots"))
        return frozenset(
            (m, "" if m.startswith(COME_AND_GO) and m[:7] != "cgroup." else k) for m, k in keys
        )

    @cached_property
    def span(self) -> Span | None:
        source = self.source
        began, file = source.began, source.file
        # A folder's date is that of all the runs in it.
        if (
            began
            and began.seconds
            == hint_from(file).taken_at
            != hint_from(posixpath.basename(file)).taken_at
        ):
            began = None
        stamps = [
            at for one in source.reading.snapshots for at in one.ends[[0, -1]].tolist() if at == at
        ]
        if stamps and source.clock in (WALL, TIME_OF_DAY):
            return Span(source.clock, min(stamps), max(stamps))
        timed = [one for one in self.series if one.clock]
        if timed and (began or source.clock in (WALL, TIME_OF_DAY)):
            start, end = min(one.start for one in timed), max(one.end for one in timed)
            return Span(timed[0].clock or "", start, end)
        seconds = self.load.seconds if self.is_load else None
        return began and Span(began.clock, began.seconds, began.seconds + (seconds or 0.0))

    def repeats(self, other: "Output") -> bool:
        """Whether one tool read the same things of the same host in both."""
        if self.source.format != other.source.format or self.position == other.position:
            return False
        if self.host and other.host and self.host != other.host:
            return False
        shared = len(self.subject & other.subject)
        return shared > _SAME_SUBJECT * max(len(self.subject), len(other.subject))

    def together(self, other: "Output") -> bool | None:
        mine, theirs = self.source.setting, other.source.setting
        started_as_one = self.source.file == other.source.file and mine.batch == theirs.batch
        if started_as_one and (mine.background or theirs.background):
            return True
        return self.span.together(other.span) if self.span and other.span else None

    def clashes(self, other: "Output") -> bool:
        """Whether they are two accounts of one thing from different times."""
        if self.is_load and other.is_load:
            twice_read = (
                self.position == other.position and self.source.format != other.source.format
            )
            return not (twice_read or self.together(other))
        return self.repeats(other) and not self.together(other)

    def is_like(self, other: "Output") -> bool:
        """Whether the figures are those of one load. A busy thread may move to another CPU."""
        mine, theirs = self._levels, other._levels
        pairs = [(key, sorted((mine[key], theirs[key]))) for key in mine.keys() & theirs.keys()]
        return bool(pairs) and all(
            high - low <= max(_DRIFT * high, _BACKGROUND[METRICS[metric].unit])
            for (metric, _), (low, high) in pairs
        )

    @cached_property
    def _levels(self) -> dict[tuple[str, str], float]:
        """Of each main metric, the highest instance and the mean one."""
        return {
            (one.metric, name): float(figure(means))
            for one in self.series
            if one.basis != "since-boot" and one.metric.endswith(_MAIN)
            if METRICS[one.metric].unit in _BACKGROUND and len(means := one.values.mean().dropna())
            for name, figure in (("highest", np.max), ("mean", np.mean))
        }
