"""Give each device one name across all the outputs, and count it once."""

import re
from collections.abc import Sequence

from narrows.model.inventory import UNNAMED_NIC, Inventory
from narrows.model.metrics import ALL, METRICS
from narrows.model.table import Table
from narrows.parsers.formats.reading import Samples
from narrows.parsers.merge.inventory import fill
from narrows.parsers.merge.snapshots import Warn
from narrows.parsers.merge.source import Source

_NIC_METRICS = {name for name, metric in METRICS.items() if metric.instance.startswith("NIC")}


def _nic_entries(source: Source) -> list[Samples]:
    entries = [*source.reading.snapshots, *source.reading.samples]
    return [entry for entry in entries if entry.metric in _NIC_METRICS]


def _nics_of(source: Source) -> set[str]:
    keys = (key for entry in _nic_entries(source) for key in entry.instances)
    return {key.partition("/")[0] for key in keys} | set(source.reading.inventory.nics)


def _only_candidate(sources: Sequence[Source], known: Sequence[Inventory]) -> str | None:
    """Prefer the NICs that the user asked about one by one to those that a tool merely lists."""
    inventories = [*known, *(source.reading.inventory for source in sources)]
    each = [_nics_of(source) for source in sources] + [set(one.nics) for one in known]
    asked = {name for names in each if len(names) == 1 for name in names}
    listed = {name for names in each for name in names}
    listed |= {irq.device for one in inventories for irq in one.irqs.values() if irq.device}
    listed -= {name for one in inventories for name in one.disks}
    for names in (asked, listed):
        if ports := names - {UNNAMED_NIC, "lo", "lo0"}:
            return ports.pop() if len(ports) == 1 else None
    return None


def name_unnamed_nic(sources: Sequence[Source], known: Sequence[Inventory], warn: Warn) -> None:
    unnamed = [source for source in sources if UNNAMED_NIC in _nics_of(source)]
    name = _only_candidate(sources, known) if unnamed else None
    if name is None:
        return
    warn(f"{unnamed[0].name} names no interface. It was taken to be {name}, the only one named.")
    for source in unnamed:
        _rename(source, UNNAMED_NIC, name)


def name_by_adapter(sources: Sequence[Source]) -> None:
    """AIX's interface en8 and its adapter ent8 carry the same packets, which must count once."""
    each = [(source, _nics_of(source)) for source in sources]
    adapters = {name for _, names in each for name in names if re.fullmatch(r"ent\d+", name)}
    for source, names in each:
        for adapter in adapters - names:
            if (interface := adapter.replace("ent", "en")) in names:
                _rename(source, interface, adapter)


def _rename(source: Source, old: str, new: str) -> None:
    def renamed(key: str) -> str:
        nic, slash, rest = key.partition("/")
        return new + slash + rest if nic == old else key

    inventory = source.reading.inventory
    if nic := inventory.nics.pop(old, None):
        fill(inventory.nic(new), nic, lambda *_: None)
    for entry in _nic_entries(source):
        entry.instances = list(map(renamed, entry.instances))


def count_devices_once(tables: dict[str, Table]) -> None:
    """Some tools give a sum over all devices. Beside those, it would count as one more."""
    for metric, table in tables.items():
        if metric.startswith(("disk.", "nic.")) and ALL in table.values.columns:
            if table.values.shape[1] > 1:
                table.values = table.values.drop(columns=ALL)
            elif metric.startswith("nic."):
                table.values = table.values.rename(columns={ALL: UNNAMED_NIC})
