"""Busy, thread and interrupt time, made the same for both of Linux's ways of accounting.

Most kernels charge an interrupt to the thread that it interrupts. With CONFIG_IRQ_TIME_ACCOUNTING
they book it apart, and it is then missing from every thread's time and from cpuacct. The rules
are written for the first way, so the second is converted to it here.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.analyzers.thresholds import ROOMY
from narrows.model.inventory import Inventory

WORKING_STATES = ("user", "system", "irq", "softirq")
# With less interrupt work than this on a CPU, the two ways differ by no more than ticks stray.
_TELLING = 0.1
# A figure is one way's when it is this much nearer to it than the two ways are to each other.
_NEAR = 0.3
_BUILT_APART = re.compile(r"\.el(?:[89]|1\d)")  # RHEL from 8 on, and its rebuilds
Shares = NDArray[np.floating[Any]]


class Running(NamedTuple):
    """A thread's time as the kernel gave it."""

    name: str
    cpu: float
    home: int | None


def booked_apart(
    inventory: Inventory,
    ticks: pd.DataFrame,
    scheduled: "pd.Series[float]",
    threads: Callable[[], list[Running]],
) -> bool:
    """The host's own word, or else what the figures show, or else how its kernel is built."""
    if inventory.os not in (None, "linux"):
        return False
    if stated := inventory.settings.get("irq_time_accounting"):
        return stated == "on"
    times = dict(zip(ticks.columns, ticks.to_numpy().T, strict=True))
    taken, kept = times["irq"] + times["softirq"], times["user"] + times["system"]
    # Only on a nearly full CPU must the interrupts have met a thread.
    if (rows := (kept + taken >= ROOMY) & (taken >= _TELLING) & (kept > _TELLING)).any():
        telling, apart = ticks.index[rows], float(kept[rows].sum())
        with np.errstate(divide="ignore"):
            gap = float((kept / (1 - taken))[rows].sum()) - apart
        here = (one for one in threads() if one.home is None or one.home in telling)
        ran = sum(one.cpu for one in here if not _is_ksoftirqd(one))
        if min(abs(ran - apart), abs(scheduled.reindex(telling).sum() - apart)) <= _NEAR * gap:
            return True
        if abs(ran - apart - gap) <= _NEAR * gap:
            return False
    return bool(_BUILT_APART.search(inventory.kernel or ""))


def busy_time(ticked: Shares, interrupts: Shares, scheduled: Shares, apart: bool) -> Shares:
    """Tick counts can alias with a paced load, so the scheduler's clock wins where it exists.

    It omits the interrupts that meet an idle CPU, and all of them where they are booked apart.
    """
    scheduled = np.where(np.isnan(scheduled), ticked, scheduled.clip(0, 1))
    most = scheduled + interrupts if apart else np.where(ticked >= scheduled, interrupts, 0.0)
    most = np.where(most <= ticked, most, ticked)
    return np.where(most > scheduled, most, scheduled)


def stretches(cpus: pd.DataFrame, threads: list[Running]) -> dict[int | None, float]:
    """By CPU, what a thread's time is multiplied by to take in the interrupts that met it.

    None stands for a thread whose CPU is not known.
    """
    apart = (cpus["irq"] + cpus["softirq"]).to_dict()
    for one in filter(_is_ksoftirqd, threads):
        if one.home in apart:  # its time is softirq time, and yet a thread's own
            apart[one.home] = max(apart[one.home] - one.cpu, 0.0)
    lost = pd.Series(apart, dtype=float).clip(upper=1 - _TELLING / 2)
    factors, own = 1 / (1 - lost), cpus["user"] + cpus["system"]
    anywhere = float((factors * own).sum() / own.sum()) if own.sum() else 1.0
    return {None: anywhere, **dict(zip(map(int, factors.index), factors, strict=True))}


def _is_ksoftirqd(thread: Running) -> bool:
    return thread.name.startswith("ksoftirqd")
