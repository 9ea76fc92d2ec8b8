"""When running totals were read, and which of those readings follow on from each other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from narrows.parsers.formats.reading import Samples
from narrows.parsers.merge.series import SAME_RUN_GAP, frame_of
from narrows.parsers.merge.source import Instant, Source
from narrows.parsers.text.cells import Figures, Mask, Places, numbered

_PAUSE = 5  # times the shortest interval


@dataclass(eq=False)
class Read:
    """The counters that one output gives at the same moments."""

    source: Source
    totals: list[Samples] = field(default_factory=list)
    keys: dict[str, set[str]] = field(default_factory=dict)  # each metric's instances
    began: Instant | None = None

    @property
    def ends(self) -> Figures:
        return self.totals[0].ends

    def overlaps(self, keys: Mapping[str, Iterable[str]]) -> bool:
        return any(not self.keys.get(metric, set()).isdisjoint(keys[metric]) for metric in keys)

    def instant(self, row: int) -> Instant | None:
        at = float(self.ends[row])
        return Instant(self.source.clock, at) if at == at else None if row else self.began


@dataclass
class Moments:
    """Some rows of some reads, in an order."""

    reads: list[Read]
    read_of: Places
    rows: Places
    seconds: Figures  # NaN where no time is known
    borrowed: Mask  # the time is that of the command's start

    @classmethod
    def of(cls, reads: list[Read]) -> "Moments":
        counts = np.array([len(read.ends) for read in reads])
        read_of = np.arange(len(reads), dtype=np.int32).repeat(counts)
        firsts = counts.cumsum() - counts
        seconds, borrowed = np.concatenate([r.ends for r in reads]), np.zeros(len(read_of), bool)
        for read, first in zip(reads, firsts.tolist(), strict=True):
            if read.began and np.isnan(seconds[first]):
                pace = read.source.setting.pace
                later = np.arange(len(read.ends) if pace else 1)
                seconds[first + later] = read.began.seconds + pace * later
                borrowed[first + later] = True
        rows = (np.arange(len(read_of)) - firsts[read_of]).astype(np.int32)
        return cls(reads, read_of, rows, seconds, borrowed)

    def __len__(self) -> int:
        return len(self.rows)

    def at(self, places: Places) -> "Moments":
        read_of, rows = self.read_of[places], self.rows[places]
        return Moments(self.reads, read_of, rows, self.seconds[places], self.borrowed[places])

    def read(self, place: int) -> Read:
        return self.reads[int(self.read_of[place])]

    def instant(self, place: int) -> Instant | None:
        return self.read(place).instant(int(self.rows[place]))

    @property
    def sources(self) -> list[Source]:
        return list(dict.fromkeys(self.reads[one].source for one in pd.unique(self.read_of)))

    @property
    def are_estimated(self) -> bool:
        began = (self.reads[one].began for one in self.read_of[self.borrowed])
        return any(one and one.estimated for one in began)

    def dated(self) -> "Moments":
        """Those on the commonest clock, in order, one for each time."""
        names = [(one.source.clock, one.began.clock if one.began else "") for one in self.reads]
        clocks = numbered(np.array(names, object).ravel())[0][2 * self.read_of + self.borrowed]
        known = np.flatnonzero(~np.isnan(self.seconds))
        each = (known[clocks[known] == clock] for clock in pd.unique(clocks[known]))
        distinct = (own[np.unique(self.seconds[own], return_index=True)[1]] for own in each)
        return self.at(max(distinct, key=len, default=known))

    def frames(self) -> dict[str, pd.DataFrame]:
        """Each metric's totals, with a row for each moment."""
        placed: dict[str, list[tuple[Samples, Places]]] = {}
        numbers, firsts = numbered(self.read_of)
        groups = np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum())
        for read, own in zip(map(self.read, firsts.tolist()), groups, strict=False):
            places = np.full(len(read.ends), -1)
            places[self.rows[own]] = own
            for one in read.totals:
                placed.setdefault(one.metric, []).append((one, places))
        name = self.read(0).source.name
        return {metric: frame_of(parts, len(self), name) for metric, parts in placed.items()}


def count_moments(source: Source) -> int:
    return sum(len(read.ends) for read in _reads(source))


def sittings(sources: Sequence[Source]) -> Iterator[Moments]:
    """The moments at which one tool read the same counters during one test."""
    streams: list[tuple[Read, list[Read]]] = []
    for read in (read for source in sources for read in _reads(source)):
        same_tool = (one for one in streams if one[0].source.format == read.source.format)
        stream = next((one for one in same_tool if one[0].overlaps(read.keys)), None)
        if stream is None:
            streams.append(stream := (Read(read.source), []))
        for metric, instances in read.keys.items():
            stream[0].keys.setdefault(metric, set()).update(instances)
        stream[1].append(read)
    for _, reads in streams:
        yield from _between_pauses(Moments.of(reads))


def _reads(source: Source) -> list[Read]:
    reads: list[Read] = []
    began, pace = source.began, source.setting.pace
    began = began._replace(estimated=True) if began and pace else began
    by_time: dict[bytes, Read] = {}
    for one in source.reading.snapshots:
        read = by_time.get(times := one.ends.tobytes())
        if read is None or read.overlaps({one.metric: one.instances}):
            # A command's start times only its first output, unless it sleeps between them.
            read = by_time[times] = Read(source, began=began)
            if began and np.isnan(one.ends[0]):
                later = began._replace(seconds=began.seconds + pace * len(one.ends))
                began = later if pace else None
            reads.append(read)
        read.totals.append(one)
        read.keys.setdefault(one.metric, set()).update(one.instances)
    return reads


def _between_pauses(moments: Moments) -> list[Moments]:
    """Two tests, each with its own snapshots, must not be joined by the idle time between them."""
    dated = moments.dated()
    steps = np.diff(dated.seconds)
    if len(steps) < 2 or steps.max() <= _PAUSE * steps.min():
        return [moments]
    files = numbered(np.array([read.source.file for read in dated.reads], object))[0][dated.read_of]
    paired = np.bincount(files)[files] > 1
    own_pairs = (files[1:] != files[:-1]) & paired[1:] & paired[:-1]
    pauses = (steps > _PAUSE * steps.min()) & (own_pairs | (steps > SAME_RUN_GAP))
    return list(map(dated.at, np.split(np.arange(len(dated)), np.flatnonzero(pauses) + 1)))
