"""Decode ROWS records, a few hundred samples at a time, into rates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from narrows.model.capture.rows import CELL_BYTES, MISSING, Rows
from narrows.parsers import rates
from narrows.parsers.files import limits

Values = NDArray[np.float32]
Times = NDArray[np.float64]
# One record of a 1,000-CPU host at ten samples a second has about 3 million.
MOST_CELLS_AT_ONCE = 2**25
# Short connections and processes can bring new keys at every sample, which would fill a block with
# gaps. These are twice what a whole run keeps.
_MOST_PASSING_KEYS = {"tcp": 512, "udp": 512, "threads": 2048}


@dataclass
class Layout:
    id: int
    stream: str
    keys: list[str]
    fields: list[str]
    levels: list[str] = field(default_factory=list)


@dataclass
class Block:
    """Consecutive samples of one stream. NaN is a key that a sample lacked."""

    stream: str
    keys: list[str]
    fields: list[str]
    levels: list[str]
    ends: Times
    seconds: Times
    values: Values  # by sample, key and field: per second, or for a level as it stood

    def raw(self, name: str) -> Values:
        return self.values[:, :, self.fields.index(name)]

    def column(self, name: str) -> Values:
        """One field, by sample and key."""
        return mark_falls(self.raw(name))


def mark_falls(values: Values) -> Values:
    """A counter that fell becomes -inf, so that no sum can hide it."""
    return np.where(values < 0, np.float32(-np.inf), values)


def decode(name: str, records: Sequence[tuple[Layout, Rows]]) -> Iterator[Block]:
    """`name` is the capture's, for messages."""
    groups: dict[tuple[object, ...], list[tuple[Layout, Rows]]] = {}
    identities: dict[int, tuple[object, ...]] = {}
    for layout, rows in records:
        if layout.id not in identities:
            # Each NIC's driver counters are read, and timed, on their own.
            nic = layout.keys[0] if layout.stream == "ethtool" else None
            identities[layout.id] = (layout.stream, nic, "\n".join(layout.fields))
        groups.setdefault(identities[layout.id], []).append((layout, rows))
    for group in groups.values():
        block = _join(name, group)
        if len(block.ends):
            yield block


def _join(name: str, records: list[tuple[Layout, Rows]]) -> Block:
    first = records[0][0]
    keys = {key: place for place, key in enumerate(_kept_keys(records))}
    layouts = {layout.id: layout for layout, _ in records}
    places = {
        number: np.array([keys.get(key, -1) for key in layout.keys])
        for number, layout in layouts.items()
    }
    ends, seconds = np.array([pair for _, rows in records for pair in rows.times]).T
    shape = (len(ends), len(keys), len(first.fields))
    if shape[0] * shape[1] * shape[2] > MOST_CELLS_AT_ONCE:
        raise limits.too_many(name, "values in a few seconds of samples", MOST_CELLS_AT_ONCE)
    values, start = np.full(shape, np.nan, np.float32), 0
    for layout, rows in records:
        cells = _cells(rows).reshape(len(rows.times), len(layout.keys), -1)
        if len(places) == 1 and len(keys) == len(layout.keys):
            values[start : start + len(cells)] = cells
        else:
            kept = places[layout.id] >= 0
            values[start : start + len(cells), places[layout.id][kept]] = cells[:, kept]
        start += len(cells)
    sound = _sound_times(ends, seconds)
    if not sound.all():
        ends, seconds, values = ends[sound], seconds[sound], values[sound]
    rates.per_second(values, seconds, np.array([one not in first.levels for one in first.fields]))
    return Block(first.stream, list(keys), first.fields, first.levels, ends, seconds, values)


def _kept_keys(records: list[tuple[Layout, Rows]]) -> list[str]:
    """In order of appearance. Of too many that come and go, those that stayed longest."""
    layouts = {layout.id: layout for layout, _ in records}
    keys = list(dict.fromkeys(chain.from_iterable(layout.keys for layout in layouts.values())))
    most = _MOST_PASSING_KEYS.get(records[0][0].stream, len(keys))
    if len(keys) <= most:
        return keys
    samples: Counter[str] = Counter()
    for layout, rows in records:
        samples.update(dict.fromkeys(layout.keys, len(rows.times)))
    longest = {key for key, _ in samples.most_common(most)}
    return [key for key in keys if key in longest]


def _sound_times(ends: Times, seconds: Times) -> NDArray[np.bool_]:
    sound = (seconds > 1e-9) & (seconds < 1e9) & (np.abs(ends) < 1e9)
    latest = np.maximum.accumulate(np.where(sound, ends, -np.inf))
    sound[1:] &= ends[1:] > latest[:-1]
    return sound


def _cells(rows: Rows) -> Values:
    count = len(rows.times) * rows.columns
    planes = np.frombuffer(rows.planes, np.uint8).reshape(-1, count)
    width = 4 if len(planes) <= 4 else CELL_BYTES
    joined = np.zeros((count, width), np.uint8)
    for place, plane in enumerate(planes):
        joined[:, place] = plane
    integers = joined.view("<u4" if width == 4 else "<i8").ravel()
    values = integers.astype(np.float32)
    if len(planes) == CELL_BYTES:
        values[integers == MISSING] = np.nan
    return values


def merge_rows(
    ends: Times, seconds: Times, values: Values, starts: NDArray[np.intp]
) -> tuple[Times, Times, Values]:
    """Each run of rows from one of `starts` to the next becomes its mean, weighted by time."""
    weights = seconds.astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    unknown = np.isnan(values)
    if unknown.any():
        values, weights = np.where(unknown, np.float32(0), values), ~unknown * weights
    with np.errstate(invalid="ignore"):
        means = _sum_runs(values * weights, starts) / _sum_runs(weights, starts)
    return ends[np.append(starts[1:], len(ends)) - 1], np.add.reduceat(seconds, starts), means


def _sum_runs(values: Values, starts: NDArray[np.intp]) -> Values:
    """As np.add.reduceat, which is several times slower down the rows of a wide table."""
    lengths, totals = np.append(starts[1:], len(values)) - starts, values[starts]
    for step in range(1, int(lengths.max())):
        longer = np.flatnonzero(lengths > step)
        totals[longer] += values[starts[longer] + step]
    return totals


def absorb_last_row(block: Block) -> Block:
    """Join the last sample to the one before it."""
    ends, seconds, joined = merge_rows(
        block.ends[-2:], block.seconds[-2:], block.values[-2:], np.array([0])
    )
    kept = [name in block.levels for name in block.fields]
    joined[0][:, kept] = block.values[-2][:, kept]
    return replace(
        block,
        ends=np.append(block.ends[:-2], ends),
        seconds=np.append(block.seconds[:-2], seconds),
        values=np.concatenate([block.values[:-2], joined]),
    )
