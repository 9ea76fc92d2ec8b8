"""Find the steady part of a run: without its ramps and idle time, and within one phase."""

from itertools import pairwise

import numpy as np

from narrows.analyzers.breaks import SHORTEST_PHASE, Floats, on_timeline, unbroken
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES, BACKGROUND_PACKETS
from narrows.model.run import Run
from narrows.model.table import Window

_FEWEST_SAMPLES = 4  # with fewer, a ramp cannot be told from the run
_PHASE_STEP = 0.3  # a smaller change of level is drift
_IDLE = 0.15  # of the busiest phase's level
_RAMP = 0.75  # of the phase's median
_MOST_SPLITS = 4  # deep, so at most 16 phases

# What shows the load's activity, best first, with the level under which it is only background.
_SIGNALS = (
    (("nic.rx_packets", "nic.tx_packets"), BACKGROUND_PACKETS),
    (("nic.rx_bytes", "nic.tx_bytes"), BACKGROUND_PACKETS * 1500),
    (("disk.read_bytes", "disk.write_bytes"), BACKGROUND_DISK_BYTES),
    # A tool's own intervals are placed from its launch, and it may have started late.
    (("load.bytes",), 0.0),
    (("load.operations",), 0.0),
    (("cpu.user", "cpu.system", "cpu.softirq"), 0.0),
    (("core.cycles",), 0.0),
    (("memory.read_bytes", "memory.write_bytes"), 0.0),
)


def steady_window(run: Run) -> tuple[Window | None, list[Window]]:
    """The window to judge, and every busy phase if there are several."""
    bounds = run.load_window or run.span
    signal = _activity(run, bounds)
    if bounds is None or signal is None:
        return bounds, []
    starts, ends, level = signal
    active = np.flatnonzero(level >= _IDLE * _sustained(level))
    first, last = int(active[0]), int(active[-1]) + 1
    cuts = [first, *_steps(level, first, last, _MOST_SPLITS), last]
    means = {part: level[part[0] : part[1]].mean() for part in pairwise(cuts)}
    busy = [part for part, mean in means.items() if mean >= _IDLE * max(means.values())]
    stretches = [
        (stretch, means[part])
        for part in busy
        for stretch in unbroken(run, starts, ends, level, _without_ramps(level, *part))
    ]
    windows = [
        Window(max(float(starts[low]), bounds.start), min(float(ends[high - 1]), bounds.end))
        for (low, high), _ in stretches
    ]
    # The phase that did the most work: neither a long trickle nor a short burst.
    work = [window.seconds * mean for window, (_, mean) in zip(windows, stretches, strict=True)]
    return windows[int(np.argmax(work))], windows if len(windows) > 1 else []


def _activity(run: Run, bounds: Window | None) -> tuple[Floats, Floats, Floats] | None:
    for metrics, background in _SIGNALS:
        tables = [run.tables[name] for name in metrics if on_timeline(run.tables.get(name))]
        if not tables:
            continue
        first = tables[0]
        level = sum(
            table.values.sum(axis=1, min_count=1).to_numpy(dtype=float)
            for table in tables
            if np.array_equal(table.ends, first.ends)
        )
        # A sliver at the start or end of a recording has too few events to give a level.
        whole = first.seconds >= np.median(first.seconds) / 4
        keep = (first.weights(bounds) >= first.seconds / 2) & whole & ~np.isnan(level)
        kept = np.asarray(level)[keep]
        if len(kept) >= _FEWEST_SAMPLES and _sustained(kept) > background:
            return (first.ends - first.seconds)[keep], first.ends[keep], kept
    return None


def _sustained(level: Floats) -> float:
    """The highest level that is more than a spike or two."""
    return float(np.sort(level)[-SHORTEST_PHASE])


def _steps(level: Floats, low: int, high: int, depth: int) -> list[int]:
    """Where the level changes for good, by binary segmentation."""
    part = level[low:high]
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
    step = abs(before[best] - after[best])
    if step <= _PHASE_STEP * max(before[best], after[best]) or separation[best] <= 5 * noise:
        return []
    cut = low + int(sizes[best])
    return [*_steps(level, low, cut, depth - 1), cut, *_steps(level, cut, high, depth - 1)]


def _without_ramps(level: Floats, low: int, high: int) -> tuple[int, int]:
    part = level[low:high]
    typical = np.median(part[part >= _IDLE * np.quantile(part, 0.9)])
    steady = np.flatnonzero(part >= _RAMP * typical)
    return low + int(steady[0]), low + int(steady[-1]) + 1
