"""The sampled threads, and which of them belong to the load."""

import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from narrows.analyzers.view import View
from narrows.model.inventory import Thread

_INTERRUPT_THREAD = re.compile(r"(napi|irq|ksoftirqd)/|backlog_napi")

# Two processes with one of these names need have nothing else in common.
_RUNS_ANYTHING = re.compile(r"(ba|da|z)?sh|(python|perl|ruby|php|java|node)[\d.]*")

# load: the recorded command, a network server, or a program of the same name as one of those.
# unplaced: the source does not say. bystander: known to be none of these.
Role = Literal["load", "unplaced", "bystander", "interrupts", "kernel", "collector"]


@dataclass(frozen=True)
class Worker:
    id: str
    thread: Thread
    role: Role
    cpu: float
    wait: float | None
    home: int | None

    @property
    def label(self) -> str:
        return f"{self.thread.name or 'thread'} (thread {self.id})"

    @property
    def demand(self) -> float:
        return self.cpu + (self.wait or 0.0)

    @property
    def may_be_load(self) -> bool:
        return self.role in ("load", "unplaced")


def find_workers(view: View) -> list[Worker]:
    """Those that did any work to speak of, busiest first."""
    times = view.rates("thread.cpu")
    if times.empty:
        times = view.rates("thread.user").add(view.rates("thread.system"), fill_value=0)
    times = _over_whole_window(view, times)
    waits = view.rates("thread.wait")
    known = view.inventory.threads
    names = {t.process or t.name for t in known.values() if t.in_load or t.serves_network}
    names = {name for name in names if not _RUNS_ANYTHING.fullmatch(name)}
    workers = []
    for key, share in times[times >= 0.005].sort_values(ascending=False).items():
        thread = known.get(str(key), Thread())
        wait = waits.get(key)
        role = _role(thread, names)
        needs_home = role == "interrupts" or share >= 0.05
        home = view.thread_cpu(str(key)) if needs_home else None
        workers.append(
            Worker(str(key), thread, role, share, None if wait is None else float(wait), home)
        )
    return workers


def _over_whole_window(view: View, times: "pd.Series[float]") -> "pd.Series[float]":
    """Leave out threads seen in only a small part of the window: their mean would overstate."""
    table = view.run.tables.get("thread.cpu")
    if table is None or times.empty:
        return times
    weights = table.weights(view.window)
    seen = weights @ table.values[times.index].notna().to_numpy() / weights.sum()
    return times.where(seen >= 0.5, times * seen)


def _role(thread: Thread, load_names: set[str]) -> Role:
    if _INTERRUPT_THREAD.match(thread.name):
        return "interrupts"
    if thread.kernel:
        return "kernel"
    if thread.in_load:
        return "load"
    if thread.in_collector:
        return "collector"
    if thread.serves_network or (thread.process or thread.name) in load_names:
        return "load"
    return "unplaced" if thread.serves_network is None else "bystander"
