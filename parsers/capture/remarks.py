"""Warnings about what disturbed a recording."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from narrows.model.run import Run
from narrows.parsers.capture.notes import Notes
from narrows.parsers.capture.store import Store

# NTP slews by at most 0.5 ms a second, and a busy host can delay one reading by a little.
_CLOCK_STEP_SECONDS, _MOST_SLEW = 0.5, 0.0005
_PAUSE_INTERVALS, _LEAST_PAUSE_SECONDS = 2.5, 1.0
_MOST_NAMED = 3


def remarks(run: Run, notes: Notes, store: Store) -> Iterator[str]:
    if store.fell:
        yield f"A counter was reset or wrapped ({_some(store.fell)}); that interval is left out."
    if store.impossible:
        yield f"A counter leapt impossibly ({_some(store.impossible)}); that interval is left out."
    if store.merged_seconds:
        yield (
            f"The run is long, so its samples were averaged over {store.merged_seconds:g} s to "
            "fit in memory; shorter bursts do not show."
        )
    yield from _absences(run, "cpu.idle", "CPU {} was offline for part of the run.")
    yield from _absences(
        run, "nic.rx_bytes", "Interface {} was added, renamed or removed during the run."
    )
    yield from _clock_steps(notes)
    yield from _schedule(notes)
    if notes.introduction.warning:
        yield notes.introduction.warning


def pause(longest: float, end: float, interval: float) -> str | None:
    if longest < max(_PAUSE_INTERVALS * interval, _LEAST_PAUSE_SECONDS):
        return None
    return (
        f"The recorder was paused or starved for {longest - interval:.1f} s, until {end:.1f} s "
        "into the run; that stretch has one sample, which is its mean."
    )


def _some(found: Mapping[str, str]) -> str:
    named = [f"{metric} {instance}" for metric, instance in found.items()]
    return ", ".join(named[:_MOST_NAMED]) + (" and others" if len(named) > _MOST_NAMED else "")


def _absences(run: Run, metric: str, message: str) -> Iterator[str]:
    """A reset costs one sample. To be missing from two in a row is to be away."""
    frame = run.frame(metric)
    gaps = np.isnan(frame.to_numpy(dtype=None))
    if len(gaps) < 2:
        return
    lone = gaps & ~gaps.all(axis=1, keepdims=True)
    names = [str(name) for name in frame.columns[(lone[1:] & gaps[:-1]).any(axis=0)]]
    if names:
        more = " and others" if len(names) > _MOST_NAMED else ""
        yield message.format(", ".join(names[:_MOST_NAMED]) + more)


def _clock_steps(notes: Notes) -> Iterator[str]:
    if notes.start.started is None:
        return
    readings = [(0.0, notes.start.started), *((at, state.wall) for at, state in notes.states)]
    for (then, wall_then), (now, wall_now) in pairwise(readings):
        step = (wall_now - wall_then) - (now - then)
        if abs(step) > _CLOCK_STEP_SECONDS + _MOST_SLEW * (now - then):
            yield (
                f"The wall clock stepped by {step:+.1f} s, or the host slept, shortly before "
                f"{now:.0f} s into the run. Rates do not depend on it; times of day after that do."
            )
            return


def _schedule(notes: Notes) -> Iterator[str]:
    states = [state for _, state in notes.states]
    if states and states[-1].late:
        yield (
            f"The schedule of one sample every {notes.start.interval:g} s was not held: "
            f"{states[-1].late} were skipped. Rates use the measured times."
        )
    missed = next((state.missed for state in reversed(states) if state.missed), {})
    for what, count in missed.items():
        yield f"{what} were slow to read, so {count} of their samples were skipped."
