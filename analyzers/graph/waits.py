"""What each program's threads were seen to sleep in. It is a hint, and never a verdict alone."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from narrows.analyzers.diagnosis import Program
from narrows.analyzers.graph.view import View
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES, MOST
from narrows.model.run import NotMeasured

LOCKS = ("mutex", "file-lock", "semaphore", "peer")
FUTEXES = ("futex", "timed-futex")
_NAMES = {
    "runnable": "cpu",
    **dict.fromkeys(LOCKS, "lock"),
    "timed-futex": "futex",
    "other": "unseen",
}
_CAUSES = ("running", "cpu", "lock", "futex", "disk", "commit", "memory", "network", "timer")
_RESTING = ("child", "output", "idle", "unseen")
# A thread in one of these has an operation in hand. In the others it may be waiting for one.
HOLDING = ("running", "cpu", "lock", "disk", "commit", "memory")
# Threads that never wake count as waiters only where others are seen to come and go at a lock.
_LOCK_IN_USE = 0.05


def thread_time(view: View, processes: Iterable[str]) -> defaultdict[str, float]:
    """The threads in each state on average, by the recorder's own names."""
    wanted, found = set(processes), defaultdict[str, float](float)
    times = view.rates("process.time")
    for key, threads in zip(times.index.tolist(), times.tolist(), strict=True):
        process, _, state = key.partition("/")
        if process in wanted:
            found[state] += threads
    return found


def waits_of(view: View, processes: list[str], disk_bytes: float | None) -> dict[str, float]:
    states = thread_time(view, processes)
    if not states:
        return {}
    waits = dict.fromkeys((*_CAUSES, *_RESTING), 0.0)
    for state, threads in states.items():
        if (name := _NAMES.get(state, state)) in waits:
            waits[name] += threads
    waits["lock" if waits["lock"] >= _LOCK_IN_USE else "idle"] += states["held"]
    # Asynchronous I/O may be of sockets, of timers or of nothing. The disks say how much is theirs.
    uses_disks = (disk_bytes or 0) >= BACKGROUND_DISK_BYTES
    at_disks = min(states["completion"], float(view.rates("disk.queue").sum())) * uses_disks
    waits["disk"] += at_disks
    waits["idle"] += states["completion"] - at_disks
    # A fast disk answers before a look can find the thread asleep, but the kernel counts the stall.
    if uses_disks:
        stalled = view.amount("pressure.io", "some") or 0.0
        if stalled >= MOST * waits["unseen"]:
            waits["disk"], waits["unseen"] = waits["disk"] + waits["unseen"], 0.0
    return waits


def unmeasured_waits(view: View) -> list[NotMeasured]:
    """For a recording that followed no program. Otherwise the recorder says what it lacked."""
    if view.run.collector_cpu is None or view.inventory.processes:
        return []
    how = "Record again around the load, or name the server with `narrows record --under-test`."
    return [NotMeasured("What the programs waited for", "no program's waits were sampled", how)]


def holding(program: Program) -> float:
    """How many of its threads have an operation in hand."""
    return sum(program.waits.get(cause, 0.0) for cause in HOLDING)


def waiting_history(
    view: View, program: Program, states: Iterable[str]
) -> "pd.Series[float] | None":
    """The share of its threads' working time that went on these states, at each sample."""
    every = ("running", "runnable", *LOCKS, "held", *FUTEXES, "disk", "commit", "memory")
    part, whole = (
        view.history("process.time", [f"{key}/{one}" for key in program.processes for one in these])
        for these in (states, every)
    )
    return None if part is None or whole is None else part / whole.where(whole > 0)
