"""Put series on one timeline, and leave out those that belong to another run."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from narrows.model.table import Window
from narrows.model.units import duration
from narrows.parsers.merge.series import SAME_RUN_GAP, ZONE_STEP, Series
from narrows.parsers.merge.snapshots import Warn
from narrows.parsers.merge.source import TIME_OF_DAY, WALL, Source
from narrows.parsers.text.cells import Figures
from narrows.parsers.text.clock import DAY

# Tools started together for one run begin or end this close; chance rarely does after a zone shift.
_ZONE_MATCH = 60.0
_LOG_INTERVAL = 60.0  # sysstat and nmon log every one to ten minutes; a test samples faster
_FARTHEST_ZONE = 14 * 3600.0


@dataclass
class _Stretch:
    start: float
    end: float
    series: list[Series] = field(default_factory=list)
    fixed: bool = False  # a capture's, which is the run whatever else there is

    def weight(self) -> tuple[bool, int, float]:
        return self.fixed, len({series.metric for series in self.series}), self.end

    def take(self, other: "_Stretch", shift: float = 0.0, clock: str = WALL) -> None:
        for series in other.series:
            series.shift(shift, clock)
        self.series += other.series
        self.start = min(self.start, other.start + shift)
        self.end = max(self.end, other.end + shift)
        self.fixed |= other.fixed

    def gap(self, other: "_Stretch", shift: float = 0.0) -> float:
        return max(other.start + shift - self.end, self.start - other.end - shift)

    def names(self) -> str:
        names = (source.name for series in self.series for source in series.sources)
        return ", ".join(dict.fromkeys(names))


def _stretches(found: list[Series], clock: str, fixed: Window | None = None) -> list[_Stretch]:
    parts = [_Stretch(one.start, one.end, [one]) for one in found if one.clock == clock]
    if fixed:
        parts.append(_Stretch(fixed.start, fixed.end, fixed=True))
    joined: list[_Stretch] = []
    for part in sorted(parts, key=lambda part: part.start):
        if joined and joined[-1].gap(part) <= SAME_RUN_GAP:
            joined[-1].take(part, clock=clock)
        else:
            joined.append(part)
    return joined


def _zone_shift(main: _Stretch, other: _Stretch, days: float) -> float | None:
    """The whole quarter hours that make both start or end together, if there are such."""
    formats = [
        {(s.format, s.reading.inventory.hostname) for one in part.series for s in one.sources}
        for part in (main, other)
    ]
    if formats[0] & formats[1]:  # one tool keeps to one zone: these are two runs
        return None
    for ahead in (main.start - other.start - days, main.end - other.end - days):
        shift = round(ahead / ZONE_STEP) * ZONE_STEP
        if abs(ahead - shift) <= _ZONE_MATCH and abs(shift) <= _FARTHEST_ZONE:
            return shift
    return None


def written_time(seconds: float, clock: str) -> str:
    try:
        moment = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds)
    except OverflowError:
        return "an impossible date"
    return f"{moment:%Y-%m-%d %H:%M:%S}" if clock == WALL else f"{moment:%H:%M:%S}"


def _join(main: _Stretch, clock: str, other: _Stretch, other_clock: str, warn: Warn) -> bool:
    days = 0.0
    if other_clock == TIME_OF_DAY:
        days = round((main.start + main.end - other.start - other.end) / 2 / DAY) * DAY
    if main.gap(other, days) <= SAME_RUN_GAP:
        main.take(other, days, clock)
        return True
    if (zone := _zone_shift(main, other, days)) is not None:
        warn(
            f"The times in {other.names()} were moved by {duration(abs(zone))} to meet the rest. "
            "They look like the same run in another time zone."
        )
        main.take(other, days + zone, clock)
        return True
    reason = (
        f"it is from {written_time(other.start, other_clock)}, and the run that was analysed is "
        f"from {written_time(main.start, clock)}"
    )
    warn(f"Left out another run, in {other.names()}: {reason}. Analyse it alone.")
    kept = {source for series in main.series for source in series.sources}
    for series in other.series:
        for source in set(series.sources) - kept:
            source.skipped = f"another run: {reason}"
    return False


def is_log(seconds: Figures) -> bool:
    return len(seconds) > 2 and bool(np.median(seconds) >= _LOG_INTERVAL)


def of_other_times(found: list[Series]) -> set[Source]:
    """The sources that `align` would leave out. The series are of no use afterwards."""
    trials = {source: replace(source) for series in found for source in series.sources}
    copies = [replace(one, sources=[trials[source] for source in one.sources]) for one in found]
    short = without_long_averages(copies, 0.0, lambda _: None)
    logs = {trial for trial in trials.values() if trial.skipped}
    align(short, lambda _: None)
    return {source for source, trial in trials.items() if trial.skipped and trial not in logs}


def without_long_averages(found: list[Series], captured: float, warn: Warn) -> list[Series]:
    """A daily log's ten-minute means would hide a short run that was also measured directly.

    `captured` is the length of a capture among the inputs, or zero.
    """
    timed = [series for series in found if not np.isnan(series.seconds).any()]
    logs = [series for series in timed if is_log(series.seconds)]
    run = max([captured, *(series.end - series.start for series in timed if series not in logs)])
    coarse = {series for series in logs if 0 < run < np.median(series.seconds)}
    kept = [series for series in found if series not in coarse]
    sources = {source for series in coarse for source in series.sources}
    for source in sources - {source for series in kept for source in series.sources}:
        source.skipped = f"its samples are each longer than the run of {duration(run)}"
    if coarse:
        names = ", ".join(sorted({source.name for source in sources}))
        warn(f"Left out {names}: each sample is longer than the run of {duration(run)}.")
    return kept


def align(
    found: list[Series], warn: Warn, fixed: Window | None = None
) -> tuple[list[Series], float | None]:
    """The series of one run, in seconds from its start, and that start as Unix time.

    `fixed` is the Unix span of a capture whose timeline the series are to join.
    """
    if not fixed and not any(series.clock for series in found):
        return found, None
    absolute = [(WALL, part) for part in _stretches(found, WALL, fixed)]
    absolute += [(TIME_OF_DAY, part) for part in _stretches(found, TIME_OF_DAY)]
    dropped: set[Series] = set()
    if absolute:
        clock, main = max(absolute, key=lambda pair: pair[1].weight())
        if clock == TIME_OF_DAY:
            clock, main = _borrow_date(main, absolute)
        for other_clock, other in absolute:
            if other is not main and not _join(main, clock, other, other_clock, warn):
                dropped.update(other.series)
    else:
        clocks = dict.fromkeys(series.clock for series in found if series.clock)
        members = {name: [series for series in found if series.clock == name] for name in clocks}
        clock = max(members, key=lambda name: len(members[name]))
        main = _Stretch(min(series.start for series in members[clock]), 0.0, members[clock])
    zero = fixed.start if fixed else main.start
    kept = [series for series in found if series not in dropped]
    for series in main.series:
        series.shift(-zero, clock)
        series.aligned = True
    _start_at_zero([series for series in kept if series.clock and not series.aligned])
    return kept, zero if clock == WALL else None


def _borrow_date(main: _Stretch, absolute: list[tuple[str, _Stretch]]) -> tuple[str, _Stretch]:
    """Give the main stretch a date, from a dated one that fits it if there is any."""
    dated = [part for clock, part in absolute if clock == WALL]
    if not dated:
        return TIME_OF_DAY, main
    shifts = [(round((part.start - main.start) / DAY) * DAY, part) for part in dated]
    days, _ = min(shifts, key=lambda pair: pair[1].gap(main, pair[0]))
    moved = _Stretch(main.start + days, main.end + days)
    moved.take(main, days)
    main.start, main.end = moved.start, moved.end
    return WALL, main


def _start_at_zero(loose: list[Series]) -> None:
    for clock in {series.clock for series in loose}:
        same = [series for series in loose if series.clock == clock]
        start = min(series.start for series in same)
        for series in same:
            series.shift(-start, clock)
