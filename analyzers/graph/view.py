"""A run seen through one window, with its topology joined. Every rule reads this."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.analyzers.diagnosis import Direction
from narrows.analyzers.graph import accounting
from narrows.analyzers.graph.accounting import WORKING_STATES, Running
from narrows.analyzers.graph.stack import Counts, Stack
from narrows.model.inventory import Nic, Thread
from narrows.model.metrics import ALL
from narrows.model.run import Run
from narrows.model.table import Basis, Window

CPU_STATES = (*WORKING_STATES, "iowait", "steal", "idle")
_LEAST_WORK_FOR_A_HOME = 0.05  # of a CPU: finding a thread's reads every sample
_MISCOUNTED_QUEUE = 0.5
_STATE_NAMES = pd.Index(CPU_STATES, dtype=object)
_NOTHING = pd.Series(np.empty(0), index=pd.Index([], dtype=object))
_NO_NUMBERS = pd.Series(np.empty(0), index=pd.Index([], dtype=int))


class View:
    def __init__(self, run: Run, window: Window | None) -> None:
        self.run = run
        self.inventory = run.inventory
        self.window = window
        self._means: dict[str, pd.Series[float]] = {}
        self._amounts: dict[str, dict[str, float]] = {}  # a series is slow to look one up in
        self._homes: dict[str, int | None] = {}
        self._histograms: dict[str, dict[str, dict[float, float]]] = {}

    @cached_property
    def whole(self) -> "View":
        """The same run from start to end."""
        return View(self.run, None)

    def basis(self, metric: str) -> Basis | None:
        table = self.run.tables.get(metric)
        return None if table is None else table.basis

    def any_basis(self, metric: str) -> "pd.Series[float]":
        """Means by instance, totals since boot included. Check `basis` before trusting them.

        Every caller gets the same series, so none may change it.
        """
        if metric not in self._means:
            table = self.run.tables.get(metric)
            self._means[metric] = _NOTHING if table is None else table.mean(self.window)
        return self._means[metric]

    def amounts(self, metric: str) -> "pd.Series[float]":
        """What happened during the run, timed or not. Good for shares."""
        return _NOTHING if self.basis(metric) == "since-boot" else self.any_basis(metric)

    def rates(self, metric: str) -> "pd.Series[float]":
        """True rates, or levels."""
        return self.any_basis(metric) if self.basis(metric) == "timed" else _NOTHING

    def rate(self, metric: str, instance: str = ALL) -> float | None:
        return self.amount(metric, instance) if self.basis(metric) == "timed" else None

    def amount(self, metric: str, instance: str = ALL) -> float | None:
        if metric not in self._amounts:
            means = self.amounts(metric)
            pairs = () if means is _NOTHING else zip(_keys(means), means.tolist(), strict=True)
            self._amounts[metric] = dict(pairs)
        return self._amounts[metric].get(instance)

    def histogram(self, metric: str, owner: str) -> dict[float, float]:
        """The rates of the instances named OWNER/NUMBER, by that number."""
        if metric not in self._histograms:
            found = self._histograms[metric] = defaultdict(dict)
            for key, rate in self.rates(metric).to_dict().items():
                name, _, number = str(key).partition("/")
                with suppress(ValueError):
                    found[name][float(number)] = rate
        return self._histograms[metric].get(owner, {})

    def peaks(self, metric: str) -> "pd.Series[float]":
        """A level's highest reading. A limit is held against that, since a mean hides it."""
        table = self.run.tables.get(metric)
        if table is None or len(table.values) < 2:
            return self.any_basis(metric)
        return table.values[table.weights(self.window) > 0].max().dropna().astype(float)

    def history(self, metric: str, instances: list[str]) -> "pd.Series[float] | None":
        """The instances' sum at each sample of the whole run."""
        if self.basis(metric) != "timed":
            return None
        frame = self.run.tables[metric].values
        present = [frame.columns.get_loc(name) for name in instances if name in frame.columns]
        if not present:
            return None
        sums = row_sums(frame.to_numpy()[:, np.array(present)])
        return pd.Series(sums, index=frame.index, copy=False)

    @cached_property
    def stack(self) -> Stack:
        columns = [self.amounts(f"nic.{field}").to_dict() for field in Counts._fields]
        names = sorted({str(name) for column in columns for name in column})
        counts = {name: Counts(*(column.get(name, 0.0) for column in columns)) for name in names}
        return Stack(self.inventory.nics, counts)

    def nic(self, name: str) -> Nic:
        return self.stack.nics.get(name) or Nic()

    def disk_queue(self, name: str) -> float | None:
        """Requests in flight. Some kernels count only those over a tick, so Little's law checks."""
        queue, latency = self.rate("disk.queue", name), self.rate("disk.latency", name) or 0.0
        by_law = latency * sum(self.rate(f"disk.{way}", name) or 0.0 for way in ("reads", "writes"))
        return by_law if queue is not None and queue < _MISCOUNTED_QUEUE * by_law else queue

    def rings(self, nic: str, direction: Direction = "rx") -> "pd.Series[float]":
        """Packets by ring number, on any basis."""
        return by_number(under(self.any_basis(f"ring.{direction}_packets"), nic))

    @cached_property
    def cpus(self) -> pd.DataFrame:
        """A row for each CPU, with a column for each state and one for `busy`."""
        times = dict(zip(CPU_STATES, self._ticks.to_numpy().T, strict=True))
        ticked = np.sum([times[state] for state in WORKING_STATES], axis=0)
        interrupts, scheduled = times["irq"] + times["softirq"], self._scheduled.to_numpy()
        busy = accounting.busy_time(ticked, interrupts, scheduled, self.interrupts_apart)
        scale = np.divide(busy, ticked, out=np.zeros(len(busy)), where=ticked > 0)
        times |= {state: times[state] * scale for state in WORKING_STATES}
        names = pd.Index([*times, "busy"], dtype=object)
        return pd.DataFrame(np.array([*times.values(), busy]).T, self._ticks.index, names)

    @cached_property
    def interrupts_apart(self) -> bool:
        """Whether the kernel leaves interrupt time out of its threads' time."""
        return accounting.booked_apart(
            self.inventory, self._ticks_or_mean, self._scheduled, lambda: self._running
        )

    def stretch(self, cpu: int | None) -> float:
        """What the time of a thread on that CPU is multiplied by, to take in its interrupts."""
        return self._stretches.get(cpu, self._stretches[None])

    @cached_property
    def _stretches(self) -> dict[int | None, float]:
        if not self.interrupts_apart:
            return {None: 1.0}
        return accounting.stretches(self._ticks_or_mean, self._running)

    @cached_property
    def _ticks(self) -> pd.DataFrame:
        states = [self.amounts(f"cpu.{state}").to_dict() for state in CPU_STATES]
        cpus = sorted({str(key) for own in states for key in own if str(key).isdecimal()}, key=int)
        shares = np.array([[own.get(cpu, 0.0) for cpu in cpus] for own in states], float)
        return pd.DataFrame(shares.T, np.array(cpus, int), _STATE_NAMES, copy=False)

    @cached_property
    def _ticks_or_mean(self) -> pd.DataFrame:
        """Where a source gives only the mean over its CPUs, each is taken to be like it."""
        if len(self._ticks):
            return self._ticks
        mean = [self.amount(f"cpu.{state}") or 0.0 for state in CPU_STATES]
        return pd.DataFrame(np.array([mean] * (self.inventory.cpu_count or 1)), None, _STATE_NAMES)

    @cached_property
    def _scheduled(self) -> "pd.Series[float]":
        return by_number(self.amounts("cpu.scheduled")).reindex(self._ticks.index)

    @cached_property
    def _running(self) -> list[Running]:
        times = self.rates("thread.cpu")
        return [
            Running(self.inventory.threads.get(key, Thread()).name, share, self.thread_cpu(key))
            for key, share in zip(_keys(times), times.tolist(), strict=True)
            if share >= _LEAST_WORK_FOR_A_HOME
        ]

    @cached_property
    def host_times(self) -> dict[str, float] | None:
        """The mean over all CPUs of each column of `cpus`, also for a source with no others."""
        whole = {state: self.amount(f"cpu.{state}") for state in CPU_STATES}
        # A source may list only some CPUs beside its total.
        partial = len(self.cpus) < (self.cpu_count or 0) and whole["idle"] is not None
        if len(self.cpus) and not partial:
            return {str(state): float(share) for state, share in self.cpus.mean().items()}
        if all(share is None for share in whole.values()):
            return None
        times = {state: share or 0.0 for state, share in whole.items()}
        working = sum(times[state] for state in WORKING_STATES)
        if whole["user"] is None and whole["system"] is None and whole["idle"] is not None:
            working = 1 - times["idle"] - times["iowait"] - times["steal"]
        return {**times, "busy": working}

    @cached_property
    def cpu_count(self) -> int | None:
        known = max(len(self.cpus), len(self.inventory.cpus), self.inventory.cpu_count or 0)
        return known or None

    @cached_property
    def one_socket(self) -> bool:
        return len({cpu.socket for cpu in self.inventory.cpus.values()} - {None}) == 1

    @cached_property
    def interrupts(self) -> pd.DataFrame:
        """Interrupts on any basis, as rows of `irq`, `cpu` and `count`."""
        counts = self.any_basis("irq.count")
        rows = [
            (irq, int(cpu), count)
            for (irq, _, cpu), count in zip(
                (key.rpartition("/") for key in _keys(counts)), counts.tolist(), strict=True
            )
            if cpu.isdecimal() and count > 0
        ]
        return pd.DataFrame(rows, columns=["irq", "cpu", "count"])

    def nic_interrupts(self, nic: str) -> pd.DataFrame:
        own = [key for key, irq in self.inventory.irqs.items() if irq.device == nic]
        return self.interrupts[self.interrupts["irq"].isin(own)]

    def ring_cpus(self, nic: str) -> dict[int, int]:
        """The CPU that does most of each receive ring's work."""
        found: dict[int, int] = {}
        for irq in self.inventory.irqs.values():
            placed = irq.effective or irq.affinity
            receives = irq.device == nic and irq.direction != "tx"
            if receives and irq.ring is not None and len(placed) == 1:
                found[irq.ring] = placed[0]
        seen = self.nic_interrupts(nic).sort_values("count") if self.inventory.irqs else None
        for key, cpu in () if seen is None else zip(seen["irq"], seen["cpu"], strict=True):
            irq = self.inventory.irqs[key]
            if irq.ring is not None and irq.direction != "tx":
                found[irq.ring] = int(cpu)
        for ring, thread in self.nic(nic).ring_threads.items():
            if (home := self.thread_cpu(thread)) is not None:
                found[ring] = home
        return found

    def thread_cpu(self, thread: str) -> int | None:
        """Where a thread was most often seen."""
        known = self.inventory.threads.get(thread)
        if known and len(known.affinity) == 1:
            return known.affinity[0]
        if thread not in self._homes:
            self._homes[thread] = self._home_of(thread)
        return self._homes[thread]

    def _home_of(self, thread: str) -> int | None:
        table = self.run.tables.get("thread.last_cpu")
        if table is None or thread not in table.values.columns:
            return None
        column = table.values.to_numpy()[:, table.values.columns.get_loc(thread)]
        seen = column[table.weights(self.window) > 0]
        cpus, counts = np.unique(seen[~np.isnan(seen)], return_counts=True)
        return int(cpus[counts.argmax()]) if len(cpus) else None


def row_sums(samples: NDArray[np.float64]) -> NDArray[np.float64]:
    """NaN only where a whole row is."""
    known = ~np.isnan(samples)
    return np.where(known.any(axis=1), samples.sum(axis=1, dtype=float, where=known), np.nan)


def summed(histories: "Iterable[pd.Series[float] | None]") -> "pd.Series[float] | None":
    """The sum at each time of those that are known."""
    if not (known := [one for one in histories if one is not None]):
        return None
    if not all(one.index.equals(known[0].index) for one in known):
        known = [column for _, column in pd.concat(known, axis=1).items()]
    both = np.array([one.to_numpy() for one in known], float).T
    return pd.Series(row_sums(both), index=known[0].index, copy=False)


def under(values: "pd.Series[float]", prefix: str) -> "pd.Series[float]":
    """The instances named PREFIX/rest, keyed by the rest."""
    if values.empty:
        return _NOTHING
    start = prefix + "/"
    keys = values.index.tolist()
    rows = [row for row, key in enumerate(keys) if key.startswith(start)]
    rest = pd.Index([keys[row][len(start) :] for row in rows], dtype=object)
    return pd.Series(values.to_numpy()[rows], index=rest, dtype=float)


def added(parts: "Iterable[pd.Series[float]]") -> "pd.Series[float]":
    """The sum for each instance that any of them has, in order of name."""
    sums: defaultdict[str, float] = defaultdict(float)
    for part in parts:
        for key, value in zip(_keys(part), part.tolist(), strict=True):
            sums[key] += value
    if not (names := sorted(sums)):
        return _NOTHING
    return pd.Series([sums[name] for name in names], pd.Index(names, dtype=object), dtype=float)


def largest(values: "pd.Series[float]") -> "pd.Series[float]":
    """As `nlargest(1)`, which takes ten times as long."""
    return values.iloc[(at := int(values.argmax())) : at + 1] if len(values) else values


def by_number(values: "pd.Series[float]") -> "pd.Series[float]":
    """The instances that are plain numbers, in order."""
    if values.empty:
        return _NO_NUMBERS
    found = sorted((int(key), row) for row, key in enumerate(_keys(values)) if key.isdecimal())
    numbers, rows = np.array(found, dtype=int).reshape(-1, 2).T
    return pd.Series(values.to_numpy()[rows], index=numbers, dtype=float, copy=False)


def _keys(values: "pd.Series[float]") -> list[str]:
    return [str(key) for key in values.index.tolist()]
