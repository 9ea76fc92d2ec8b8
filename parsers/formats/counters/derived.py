"""Figures that are ratios of several counts: the top-down split, latency and the DIMMs' speed."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from narrows.model.counter_roles import CHANNEL_CLOCK, CHANNEL_WIDTH
from narrows.model.inventory import Inventory
from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.consistency import Frames, Reject, consistent
from narrows.parsers.formats.counters.slots import Counts, top_down

# Faster than any mesh: a clock above it is the sum of several units'.
_FASTEST_MESH = 3.3e9
_SPEED_GRADES = (1333, 1600, 1866, 2133, 2400, 2666, 2933, 3200, 3600, 4000, 4400, 4800, 5200)
_MORE_GRADES = (5600, 6000, 6400, 7200, 8000, 8800)
_CLOCK_ERROR = 0.015
# Xeons with this many channels on a socket run none of them slower than this, in MT/s.
_MANY_CHANNELS, _THEIR_SLOWEST = 8, 2666


def derive(
    frames: Frames, inventory: Inventory, untimed: Collection[str], reject: Reject
) -> Frames:
    """Replace the working counts by what they give. A tool's own figure fills what they lack."""
    kept, slots, queue = {}, {}, {}
    for metric, frame in consistent(frames, reject).items():
        family, _, part = metric.partition(".")
        if family == "slots":
            unknown = np.isnan(counts := frame.to_numpy())
            slots[part] = np.where(unknown.all(axis=1), np.nan, np.nansum(counts, axis=1))
        elif family == "queue" and not (part == "clock" and metric in untimed):
            queue[part] = frame
        elif family not in ("queue", "channel"):
            kept[metric] = frame
    split = top_down(slots, reject)
    for metric, found in (("core.topdown", split), ("memory.latency", _latency(queue))):
        if found and not (frame := pd.DataFrame(found).dropna(axis=1, how="all")).empty:
            kept[metric] = frame.combine_first(kept[metric]) if metric in kept else frame
    if CHANNEL_CLOCK in frames and CHANNEL_CLOCK not in untimed:
        inventory.memory_speed = inventory.memory_speed or _speed(frames)
    return kept


def _latency(queue: Frames) -> Counts:
    """By Little's law: the reads in a queue, over the rate at which they enter it."""

    def of(part: str, socket: str) -> pd.DataFrame:
        frame = queue.get(part, pd.DataFrame())
        return frame[[key for key in frame.columns if key.partition("/")[0] == socket]]

    if not ("reads" in queue and queue.keys() & {"cycles", "seconds"}):
        # Second best, since these include the other socket's reads.
        queue = {"clock": queue.get("clock", pd.DataFrame())} | {
            part: queue[f"all_{part}"] for part in ("reads", "cycles") if f"all_{part}" in queue
        }
    found = {}
    for socket in {str(key).partition("/")[0] for key in queue.get("reads", ())}:
        reads, clock = of("reads", socket).sum(axis=1), of("clock", socket).mean(axis=1)
        if not (waited := of("seconds", socket)).empty:
            seconds = waited.sum(axis=1)
        elif not (waited := of("cycles", socket)).empty:
            seconds = waited.sum(axis=1) / clock.where((clock > 0) & (clock <= _FASTEST_MESH))
        else:
            continue
        found[socket] = (seconds.where(seconds > 0) / reads.where(reads > 0)).to_numpy()
    return found


def _speed(frames: Frames) -> float | None:
    """Intel's controllers tick once in two, four or eight transfers, by generation and event.

    The answer is the slowest that is a speed grade and could have carried the traffic.
    """

    def single(frame: pd.DataFrame) -> "pd.Series[float]":
        # The clock stops while a socket sleeps, so its fastest interval is the true one.
        return frame[[key for key in frame.columns if ALL not in key.split("/")]].max()

    clocks = single(frames[CHANNEL_CLOCK])
    clocks = clocks[clocks > 0]
    if clocks.empty:
        return None
    ways = [frames[name] for name in ("memory.read_bytes", "memory.write_bytes") if name in frames]
    carried = single(sum(ways[1:], ways[0])).max() / CHANNEL_WIDTH / 1e6 if ways else 0.0
    channels = clocks.groupby(lambda key: key.partition("/")[0]).size().max()
    slowest = _THEIR_SLOWEST if channels >= _MANY_CHANNELS else 0
    grades = (
        grade
        for transfers in (2, 4, 8)
        for grade in (*_SPEED_GRADES, *_MORE_GRADES)
        if abs(clocks.median() * transfers / 1e6 / grade - 1) <= _CLOCK_ERROR
    )
    return next(
        (float(grade) for grade in grades if grade >= slowest and not grade < carried), None
    )
