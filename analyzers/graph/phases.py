"""Find a run's phases: its steady parts, without their ramps and its idle time."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.analyzers.graph.breaks import (
    SHORTEST_PHASE,
    Floats,
    cut_at_stalls,
    on_timeline,
    unbroken,
)
from narrows.analyzers.graph.view import row_sums
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES, BACKGROUND_PACKETS
from narrows.model.run import Run
from narrows.model.table import Window

_FEWEST_SAMPLES = 4  # with fewer, a ramp cannot be told from the run
PHASE_STEP = 0.3  # a smaller change of level is drift
LASTING = 30.0  # seconds; a shorter peak or dip may be a start or a hiccup
_STARTED = 0.15  # of the busiest level; before that, the load is still setting up
_IDLE = 0.03  # of the busiest phase's level
_RAMP = 0.75  # of the phase's median
_MOST_SPLITS = 4  # deep, so at most 16 phases
_BACKGROUND_CPU = 0.1  # CPUs

Signal = tuple[tuple[str, ...], float]  # metrics, and the level under which they are background
_OWN_CPU: Signal = (("process.cpu", "process.children_cpu"), _BACKGROUND_CPU)
_OWN_DISK: Signal = (("process.read_bytes", "process.write_bytes"), BACKGROUND_DISK_BYTES)
_OPERATIONS: Signal = (("load.operations",), 0.0)
_NIC_BYTES: Signal = (("nic.rx_bytes", "nic.tx_bytes"), BACKGROUND_PACKETS * 1500)
# What shows the load's activity, best first.
_SIGNALS: tuple[Signal, ...] = (
    (("nic.rx_packets", "nic.tx_packets"), BACKGROUND_PACKETS),
    _NIC_BYTES,
    _OWN_DISK,
    (("disk.read_bytes", "disk.write_bytes"), BACKGROUND_DISK_BYTES),
    # A tool's own intervals are placed from its launch, and it may have started late.
    (("load.bytes",), 0.0),
    _OPERATIONS,
    _OWN_CPU,
    (("cpu.user", "cpu.system", "cpu.softirq"), _BACKGROUND_CPU),
    (("core.cycles",), 0.0),
    (("memory.read_bytes", "memory.write_bytes"), 0.0),
)


class Activity(NamedTuple):
    """Something that rises and falls with the work, in a unit of its own."""

    starts: Floats
    ends: Floats
    level: Floats

    def mean(self, window: Window | None = None) -> float:
        low, high = window or (-np.inf, np.inf)
        seconds = np.maximum(np.minimum(self.ends, high) - np.maximum(self.starts, low), 0)
        return float(seconds @ self.level / seconds.sum()) if seconds.any() else 0.0


def find_phases(run: Run, is_job: bool = False) -> list[Window]:
    """The steady stretches, in order. A job's idle time is part of it, and is kept."""
    bounds = run.load_window or run.span
    signal = activity(run, is_job)
    if bounds is None or signal is None:
        return [bounds] if bounds else []
    starts, ends, level = signal
    top = _sustained(level)
    first, last = 0, len(level)
    if not is_job:
        first = int(np.flatnonzero(level >= _STARTED * top)[0])
        last = max(int(np.flatnonzero(level >= _IDLE * top)[-1]) + 1, _still_running(run, signal))
    lasting = max(round(LASTING / np.median(ends - starts)), SHORTEST_PHASE)
    idle = _idle(level / top)
    cuts = [first + cut for cut in cut_at_stalls(idle[first:last])]
    depth = _MOST_SPLITS - (len(cuts) > 2)  # a stall has split it once
    for low, high in list(pairwise(cuts)):
        cuts += [] if idle[low:high].all() else _steps(level, low, high, lasting, depth)
    stretches = []
    for low, high in pairwise(sorted(cuts)):
        if is_job or idle[low:high].all() or _without_edges(level[low:high]).mean() < _IDLE * top:
            stretches += [(low, high)] * (is_job or high <= _still_running(run, signal))
        else:
            stretches += unbroken(run, starts, ends, level, _without_ramps(level, low, high))
    return [
        Window(max(float(starts[low]), bounds.start), min(float(ends[high - 1]), bounds.end))
        for low, high in stretches
    ] or [bounds]


def _idle(shares: Floats) -> NDArray[np.bool_]:
    """The samples with no work, and the stray ones among them."""
    still = np.flatnonzero(idle := shares < _IDLE)
    lulls = np.cumsum(~(shares < _STARTED))[still]  # equal where no work lies between
    _, firsts, counts = np.unique(lulls, return_index=True, return_counts=True)
    starts, ends = still[firsts], still[firsts + counts - 1] + 1
    mostly = (ends - starts > counts) & (ends - starts <= 2 * counts)
    for start, end in zip(starts[mostly], ends[mostly], strict=True):
        idle[start:end] = True
    return idle


def _still_running(run: Run, signal: Activity) -> int:
    """The samples during which a load tool says that it ran: no work in them is a stall."""
    load, window = run.load, run.load_window
    if not (load and load.seconds and window) or window.seconds > load.seconds / _RAMP:
        return 0
    return int(np.searchsorted((signal.starts + signal.ends) / 2, window.start + load.seconds))


def activity(run: Run, is_job: bool = False) -> Activity | None:
    bounds = run.load_window or run.span
    for metrics, background in _signals(run, is_job):
        tables = [run.tables[name] for name in metrics if on_timeline(run.tables.get(name))]
        if not tables:
            continue
        first = tables[0]
        alike = (one.values.to_numpy() for one in tables if np.array_equal(one.ends, first.ends))
        level = sum(map(row_sums, alike))
        # A sliver at the start or end of a recording has too few events to give a level.
        keep = (first.weights(bounds) >= first.seconds / 2) & ~np.isnan(level)
        keep &= keep.any() and first.seconds >= np.median(first.seconds[keep]) / 4
        kept = np.asarray(level)[keep]
        if len(kept) >= _FEWEST_SAMPLES and _sustained(kept) > background:
            return Activity((first.ends - first.seconds)[keep], first.ends[keep], kept)
    return None


def _signals(run: Run, is_job: bool) -> tuple[Signal, ...]:
    """The load's own figures come first where other traffic on the host is none of its doing."""
    load = [process for process in run.inventory.processes.values() if process.in_load]
    said = run.load
    own = (_OPERATIONS,) if said and said.operation != "op" else ()
    if is_job:
        return (_OWN_CPU, *_SIGNALS)
    measures = said is not None and (said.operations_per_second or said.bits_per_second)
    alone = measures and load and not any(process.calls or process.calls_out for process in load)
    if alone and said and not said.peer:
        return (*own, _OWN_DISK, _OWN_CPU)
    # TCP carries the same bytes in more packets after a loss or a pause.
    streams = said and measures and said.protocol == "tcp" and not said.operations_per_second
    return (*own, _NIC_BYTES, *_SIGNALS) if streams else (*own, *_SIGNALS)


def _sustained(level: Floats) -> float:
    """The highest level that is more than a spike or two."""
    return float(np.sort(level)[-SHORTEST_PHASE])


def _steps(level: Floats, low: int, high: int, lasting: int, depth: int) -> list[int]:
    """Where the level changes for good, or for `lasting` samples, by binary segmentation."""
    part = level[low:high] if depth == _MOST_SPLITS else _without_edges(level[low:high])
    count = len(part)
    if depth == 0 or count < 2 * SHORTEST_PHASE:
        return []
    sizes = np.arange(SHORTEST_PHASE, count - SHORTEST_PHASE + 1)
    sums = np.cumsum(part)[sizes - 1]
    before, after = sums / sizes, (part.sum() - sums) / (count - sizes)
    separation = np.abs(before - after) * np.sqrt(sizes * (count - sizes) / count)
    best = int(np.argmax(separation))
    # From neighbours' differences, so that the steps themselves do not count as noise.
    noise = float(np.median(np.abs(np.diff(part))))
    size, sides = int(sizes[best]), [(before[best], after[best])]
    # An incident in the middle of a long run hardly moves the mean of either side.
    if lasting <= size <= count - lasting:
        near = np.median(part[size - lasting : size]), np.median(part[size : size + lasting])
        sides += [near] * bool(np.ptp(near) > 5 * noise)
    if separation[best] <= 5 * noise or all(np.ptp(one) <= PHASE_STEP * max(one) for one in sides):
        return []
    earlier = _steps(level, low, low + size, lasting, depth - 1)
    return [*earlier, low + size, *_steps(level, low + size, high, lasting, depth - 1)]


def _without_edges(part: Floats) -> Floats:
    """A step falls within a sample, whose level is then that of neither side."""
    return np.pad(part[1:-1], 1, "edge") if len(part) >= SHORTEST_PHASE else part


def _without_ramps(level: Floats, low: int, high: int) -> tuple[int, int]:
    part = level[low:high]
    # A burst at the start, as of a program loading, is not the level that it then works at.
    top = _sustained(part) if len(part) >= SHORTEST_PHASE else part.max()
    typical = np.median(part[part >= _STARTED * min(top, np.quantile(part, 0.9))])
    steady = np.flatnonzero(part >= _RAMP * typical)
    return low + int(steady[0]), low + int(steady[-1]) + 1
