"""kstat, plain or -p: links, rings, CPUs and protocol counters."""

import re
from collections import defaultdict

import numpy as np

from narrows.model.inventory import Cpu, Inventory
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, Samples, system_format
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.solaris import kstat_names as names
from narrows.parsers.formats.solaris.devices import VIRTUAL_DRIVERS, interface_of
from narrows.parsers.formats.solaris.kstat_records import (
    BOOKKEEPING,
    MODULE,
    PARSEABLE,
    Alike,
    Key,
    Sample,
    samples_of,
    with_tabs,
)
from narrows.parsers.text.cells import Figures
from narrows.parsers.text.numbers import decimal, whole

_SIGN = re.compile(r"^[ \t]*[A-Za-z][\w.-]*:\d+:[A-Za-z][\w .-]*:\w+[ \t]+[\d.,]+[ \t]*$", re.M)
_SLOT_SIGN = re.compile(r":statistics:queue_\w+ \[")
# Their traffic is also counted on the ports beneath them.
_STACKED = frozenset({"aggr", "vnic", "etherstub", "simnet", "overlay", "iptun", "lo"})


class _Counters:
    """The totals of some samples. The first source to give a metric for a NIC keeps it."""

    def __init__(self, samples: Alike) -> None:
        self.samples = samples
        self.values: dict[str, dict[str, Figures]] = defaultdict(dict)
        self.stamps: dict[str, list[Figures]] = defaultdict(list)
        self.narrow: set[str] = set()
        self._sources: dict[tuple[str, str], object] = {}

    def add(self, metric: str, instance: str, key: Key, name: str, source: object) -> None:
        values, owner = self.samples.figures(key, name), instance.partition("/")[0]
        if np.isnan(values).all() or self._sources.setdefault((metric, owner), source) != source:
            return
        self.values[metric][instance] = self.values[metric].get(instance, 0.0) + values
        if ((stamps := self.samples.figures(key, "snaptime")) > 0).all():
            self.stamps[metric].append(stamps)

    def add_named(self, table: names.Names, instance: str, key: Key, source: object) -> None:
        for metric, choices in table.items():
            if name := next(filter(self.samples.first[key].__contains__, choices), None):
                scope = instance.partition("/")[0] if metric.startswith("nic.") else instance
                self.add(metric, scope, key, name, source)
                if table is names.LINK and name in names.NARROW:
                    self.narrow.add(metric)


def recognises(document: Document) -> bool:
    text = document.text
    if "instance:" in text and "class:" in text and MODULE.search(text):
        return True
    head = with_tabs(text[:65536])
    return bool(PARSEABLE.search(head) and (_SIGN.search(head) or _SLOT_SIGN.search(head)))


def parse(document: Document) -> Reading:
    samples = samples_of(document)
    if not samples:
        return Reading()
    reading = Reading(clock="uptime")
    _describe_cpus(samples[0].first, reading.inventory)
    _describe_links(samples[0].first, reading.inventory)
    counted = [_count(own, samples[-1]) for own in samples]
    if not any(counters.values for counters in counted):
        counted = _count_others(samples)
    interval = document.interval if sum(own.count for own in samples) > 1 else None
    before = 0
    for counters in counted:
        unknown = np.full(count := counters.samples.count, np.nan)
        for metric, values in counters.values.items():
            at = np.median(counters.stamps[metric], axis=0) if counters.stamps[metric] else unknown
            if at is unknown and interval:
                at = (before + np.arange(count)) * interval
                reading.warnings[:] = [
                    f"{document.name}: no snaptime was kept, so rates assume that kstat "
                    f"kept to its interval of {interval:g} s"
                ]
            totals = np.column_stack([*values.values()])
            bits = 32 if metric in counters.narrow else None
            reading.snapshots.append(
                Samples(metric, list(values), totals, at, unknown, wrap_bits=bits)
            )
        before += count
    return reading


def _device(key: Key) -> str:
    """The MAC layer files its records under the device's name; drivers use their own."""
    if key.module == "link":
        return key.name
    return key.module if key.name.startswith("mac_") else f"{key.module}{key.instance}"


def _links(sample: Sample) -> Sample:
    """One record for each port. `link` records repeat them, perhaps under other names."""
    own = {
        key: record
        for key, record in sample.items()
        if key.module not in _STACKED
        and key.name in ("mac", "phys", f"{key.module}{key.instance}")
        and any(name in record for choices in names.LINK.values() for name in choices)
    }
    stacked = re.compile(rf"(?:{'|'.join(_STACKED)})\d+")
    links = {key: record for key, record in sample.items() if key.module == "link"}
    return own or {k: r for k, r in links.items() if not stacked.fullmatch(k.name)} or links


def _count(samples: Alike, last: Alike) -> _Counters:
    counters, sample = _Counters(samples), samples.first
    for key in _links(sample):
        counters.add_named(names.LINK, _device(key), key, key)
    for pattern, table in names.RINGS:
        for key in sample:
            if ring := pattern.fullmatch(key.name):
                counters.add_named(table, f"{_device(key)}/{int(ring[1])}", key, pattern)
    for key, record in sample.items():
        if key.module == "cpu" and key.name == "sys":
            counters.add_named(names.CPU, str(key.instance), key, key)
        elif key.module == key.name:
            for name in record:
                if counter := names.PROTOCOLS.get((key.module, name)):
                    counters.add("net.counter", counter, key, name, key)
        else:
            counters.add_named(names.DRIVER, _device(key), key, key)
            latest = last if key in last.first else samples
            for name in record if key.name == "statistics" else ():
                # A slot that never counted has no ring behind it.
                if (slot := names.SLOT.fullmatch(name)) and latest.figures(key, name)[-1] > 0:
                    metric = names.SLOT_METRICS[slot[1], slot[2]]
                    counters.add(metric, f"{_device(key)}/{int(slot[3])}", key, name, key)
    return counters


def _count_others(samples: list[Alike]) -> list[_Counters]:
    """Where someone watched statistics that narrows does not know: those that grew."""
    counted = list(map(_Counters, samples))
    for key, name in samples[0].columns:
        values = np.concatenate([own.figures(key, name) for own in samples])
        steps = np.diff(values[~np.isnan(values)])
        if name not in BOOKKEEPING and steps.any() and (steps >= 0).all():
            label = ":".join(map(str, (*key, name))).replace("/", "_") + "/all"
            for counters in counted:
                counters.add("event.count", label, key, name, key)
    return counted


def _describe_links(sample: Sample, inventory: Inventory) -> None:
    links = _links(sample)
    for key, record in sample.items():
        driver = interface_of(f"{key.module}#{key.instance}") and key.module not in _STACKED
        if not driver and key not in links:
            continue
        nic = inventory.nic(_device(key))
        if key.module != "link":
            nic.driver, nic.virtual = key.module, key.module in VIRTUAL_DRIVERS
        speed = (
            whole(record.get("ifspeed", "")) or (decimal(record.get("link_speed", "")) or 0) * 1e6
        )
        nic.speed = nic.speed or speed or None


def _describe_cpus(sample: Sample, inventory: Inventory) -> None:
    for key, record in sample.items():
        if key.module == "cpu_info" and record.get("state", "on-line") in ("on-line", "no-intr"):
            socket, core = decimal(record.get("chip_id", "")), decimal(record.get("core_id", ""))
            inventory.cpus[key.instance] = Cpu(
                None if socket is None else int(socket), None if core is None else int(core)
            )
            inventory.cpu_model = inventory.cpu_model or record.get("brand")
            inventory.architecture = inventory.architecture or record.get("cpu_type")
            inventory.cpu_hz = (
                inventory.cpu_hz or (decimal(record.get("clock_MHz", "")) or 0) * 1e6 or None
            )
        elif key.name == "system_misc" and (count := decimal(record.get("ncpus", ""))):
            inventory.cpu_count = int(count)


FORMAT = system_format(
    "Solaris", "kstat", "kstat -p, before and after", recognises, parse, unfolds=True
)
SIGNS = Signs(
    "kstat kstat2",
    "interval",
    openings=(Opening(r"[\w,-]+:\d+:[^:\s]+:\S+\s", "hint", r"^kstat -p"),),
)
