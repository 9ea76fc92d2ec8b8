"""Apply the mapping to one host's series."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from narrows.model.devices import device_kind
from narrows.model.inventory import Cgroup, Cpu, Gpu, Inventory, Irq, Nic, Qdisc
from narrows.model.run import Run
from narrows.model.software import Software
from narrows.model.table import Table
from narrows.parsers import rates
from narrows.parsers.drivers import is_virtual, plan_counters, tie_irqs
from narrows.parsers.merge.ceilings import drop_impossible_rates
from narrows.parsers.merge.series import CPU_STATES
from narrows.parsers.prometheus.mapping import DRIVER_COUNTER, Row, facts_of, rows_of
from narrows.parsers.prometheus.naming import Fields
from narrows.parsers.prometheus.series import COPY_LABELS, Floats, Series

Columns = dict[str, Floats]  # by instance

SOURCE = "Prometheus"
_PARTS: dict[str, Any] = {
    "nics": Nic, "qdiscs": Qdisc, "irqs": Irq, "cgroups": Cgroup, "gpus": Gpu, "software": Software,
}  # fmt: skip
_NO_LIMIT = 2**62  # cgroup v1 gives a number above this for a limit that is not set
# node_exporter turns the punctuation in a driver's names into underscores. These put it back.
_SPELLINGS = (
    ("^$", ""),
    (r"^([rt]x)_(\d+)_", r"\1-\2."),
    (r"^(\d+)_", r"[\1]: "),
)


class HostSeries:
    def __init__(self, series: list[Series]) -> None:
        # Raw samples come first, and so are preferred to the server's averages of them.
        self.series = sorted(series, key=lambda one: (one.step or 0, -len(one.times)))
        self.edges = self._timeline()
        self._seconds = np.diff(self.edges)
        self._ends: dict[float, pd.Index] = {}
        self.was_reset = False
        self._inventory = Inventory()
        self._programs: dict[tuple[str, str], str] = {}

    def _timeline(self) -> Floats:
        """The scrapes of node_exporter, or else of the longest series, and averages beyond."""
        own = [one for one in self.series if one.name == "node_cpu_seconds_total"] or self.series
        edges = own[0].edges
        for step in sorted({one.step for one in own if one.step}):
            wider = next(one.edges for one in own if one.step == step)
            outside = (wider < edges[0] - step / 2) | (wider > edges[-1] + step / 2)
            edges = np.union1d(edges, wider[outside])
        return edges

    def run(self, name: str, started: float) -> Run:
        inventory = self._inventory
        columns = self._columns()
        for series in self.series:
            self._add_facts(series)
        _describe(inventory, name, columns)
        _as_shares(columns)
        _per_request(columns)
        _by_driver(columns, inventory)
        run = Run(inventory=inventory, started=started, host=name)
        run.tables = {metric: self.table(own, started) for metric, own in columns.items() if own}
        drop_impossible_rates(run, set(run.tables))
        return run

    def table(self, columns: Columns, started: float) -> Table:
        """The tables of a host share their times, and like hosts the names of their instances."""
        if started not in self._ends:
            self._ends[started] = pd.Index(self.edges[1:] - started)
        values = np.array(list(columns.values())).T
        np.maximum(values, 0, out=values)
        frame = pd.DataFrame(values, self._ends[started], _index_of(*columns), copy=False)
        return Table(frame, self._seconds, SOURCE)

    def total(self, terms: Iterable[tuple[Series, Floats]]) -> Floats:
        """The sum of different series. Copies of one series only fill each other's gaps."""
        distinct: dict[object, Floats] = {}
        for series, values in terms:
            labels = frozenset(one for one in series.labels.items() if one[0] not in COPY_LABELS)
            first = distinct.setdefault((series.name, labels), values)
            if first is not values:
                distinct[series.name, labels] = np.where(np.isnan(first), values, first)
        if len(distinct) == 1:
            return distinct.popitem()[1]
        parts = np.array(list(distinct.values()))
        return np.where(np.isnan(parts).all(axis=0), np.nan, np.nansum(parts, axis=0))

    def _columns(self) -> dict[str, Columns]:
        terms: dict[tuple[bool, str], dict[str, list[tuple[Series, Floats]]]] = defaultdict(dict)
        for series in self.series:
            for row, groups in rows_of(series.name):
                if row.where and not re.fullmatch(
                    row.where[1], series.labels.get(row.where[0], "")
                ):
                    continue
                if instance := self._fields(series, groups).fill(row.instance):
                    values = self._values(series, row) * row.scale
                    terms[row.spare, row.metric].setdefault(instance, []).append((series, values))
        columns: dict[str, Columns] = {}
        for (_, metric), instances in sorted(terms.items()):
            totals = {instance: self.total(own) for instance, own in instances.items()}
            columns.setdefault(metric, {k: v for k, v in totals.items() if not np.isnan(v).all()})
        return columns

    def _values(self, series: Series, row: Row) -> Floats:
        if row.is_total:
            # Drivers list gauges among their counters.
            self.was_reset |= row.metric != DRIVER_COUNTER and series.was_reset
            return series.rates(self.edges)
        if row.sparse:
            alike = (one for one in self.series if one.step == series.step)
            series = series.filled(next(one for one in alike if one.target == series.target).times)
        return series.levels(self.edges)

    def _fields(self, series: Series, groups: dict[str, str]) -> Fields:
        return Fields(series.labels, groups, partial(self._program, series))

    def _program(self, series: Series, kind: str) -> str:
        """Its key is its kind, as in a paste. A second one of that kind is numbered."""
        if (kind, series.target) not in self._programs:
            number = 1 + sum(kind == other for other, _ in self._programs)
            key = self._programs[kind, series.target] = f"{kind}-{number}" if number > 1 else kind
            self._inventory.software[key] = Software([kind])
        return self._programs[kind, series.target]

    def _add_facts(self, series: Series) -> None:
        for fact, groups in facts_of(series.name):
            fields, figure = self._fields(series, groups), float(series.values[-1])
            value: str | float | None = None
            if isinstance(fact.value, str):
                value = fields.fill(fact.value)
            elif 0 < figure < _NO_LIMIT or (figure == 0 and fact.part == "software"):
                value = type(fact.value)(figure * fact.value)
            if value is None or (key := fields.fill(fact.key)) is None:
                continue
            owner = self._inventory
            if fact.part:
                owner = getattr(owner, fact.part).setdefault(key, _PARTS[fact.part]())
            field, _, setting = (fields.fill(fact.field) or "").partition(" ")
            if setting:
                owner.settings[setting] = str(value)
            else:
                setattr(owner, field, value)


@lru_cache(maxsize=256)
def _index_of(*names: str) -> pd.Index:
    return pd.Index(names, dtype=object)


def _describe(inventory: Inventory, name: str, columns: dict[str, Columns]) -> None:
    inventory.hostname, inventory.os = name, "linux"
    inventory.cpus = {int(cpu): Cpu() for cpu in columns.get("cpu.idle", ()) if cpu.isdecimal()}
    for key in columns.get("cgroup.periods", ()):
        inventory.cgroups.setdefault(key, Cgroup())
    for key in columns.get("gpu.busy", ()):
        inventory.gpus.setdefault(key, Gpu())
    for device, nic in inventory.nics.items():
        ends_here = device_kind(device, nic) in ("loopback", "veth", "tap", "bridge", "tunnel")
        nic.virtual = ends_here or is_virtual(nic.driver)
    tie_irqs(inventory)


def _as_shares(columns: dict[str, Columns]) -> None:
    """A CPU's ticks need not add up to the time that passed."""
    for cpu in columns.get("cpu.idle", ()):
        states = [name for name in (*CPU_STATES, "cpu.nice") if cpu in columns.get(name, ())]
        total = rates.cpu_time({name: columns[name][cpu] for name in states if name in CPU_STATES})
        for name in states:
            columns[name][cpu] = columns[name][cpu] / total


def _per_request(columns: dict[str, Columns]) -> None:
    parts = {metric: columns.get(metric, {}) for metric in rates.DISK_TIMING}
    columns["disk.latency"] = {
        disk: rates.per_request({metric: own[disk] for metric, own in parts.items()})
        for disk in parts["disk.latency"]
        if all(disk in own for own in parts.values())
    }


def _by_driver(columns: dict[str, Columns], inventory: Inventory) -> None:
    nics: dict[str, Columns] = defaultdict(dict)
    for instance, values in columns.pop(DRIVER_COUNTER, {}).items():
        nic, _, name = instance.partition("/")
        nics[nic][name.replace("received", "rx").replace("transmitted", "tx")] = values
    for nic, counters in nics.items():
        spellings = ([re.sub(*change, name) for name in counters] for change in _SPELLINGS)
        driver, values = inventory.nic(nic).driver, np.array(list(counters.values()))
        plans = (plan_counters(nic, names, driver, link_totals=False).sums for names in spellings)
        for one in min(plans, key=lambda sums: sum(s.metric == DRIVER_COUNTER for s in sums)):
            if one.columns:
                total = values[list(one.columns)].sum(axis=0) * one.scale
                columns.setdefault(one.metric, {})[one.instance] = total
