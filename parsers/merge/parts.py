"""Know output that was cut as a part, so that nothing is concluded from what is missing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from narrows.model.inventory import Inventory
from narrows.model.metrics import ALL
from narrows.model.run import Run
from narrows.model.units import ranges
from narrows.parsers.merge.source import Source

_TOTALS = ("nic.rx_bytes", "nic.rx_packets", "nic.tx_bytes", "nic.tx_packets")
# CPUs that were not listed cannot hold a full one, if together they did less than this.
_ONE_BUSY_CPU = 0.8
_ROUNDED_MEAN = 0.03  # how far a tool's total may lie from the mean of its rows
_BUSY = 0.1  # of another port's traffic; less would not change how full their link is


def drop_totals_of_some_rings(sources: Sequence[Source], run: Run) -> None:
    """Before any rate is taken. The rings that were seen stay, as plain counters of the driver."""
    for source in sources:
        for nic, seen in _rings(source).items():
            known = _ring_count(nic, [one.reading.inventory for one in sources] + [run.inventory])
            if not _lacks_rings(source, seen, known):
                continue
            if _demote(source, nic):
                run.seen_in_part["traffic"] = (
                    f"only some of {nic}'s rings were listed, and no total"
                )
            run.warn(
                f"{source.name} lists only some of {nic}'s rings, so no total and no spread was "
                "taken from them. Send it uncut."
            )


def _rings(source: Source) -> dict[str, dict[str, set[int]]]:
    """The ring numbers of each interface, by metric."""
    found: dict[str, dict[str, set[int]]] = {}
    for snapshot in source.reading.snapshots:
        if snapshot.metric.startswith("ring.") and not snapshot.metric.endswith("drops"):
            for nic, _, ring in (key.rpartition("/") for key in snapshot.instances):
                if ring.isdecimal():
                    found.setdefault(nic, {}).setdefault(snapshot.metric, set()).add(int(ring))
    return found


def _ring_count(nic: str, inventories: Sequence[Inventory]) -> int | None:
    counts = [
        one.nics[nic].channels.get("combined", 0) + one.nics[nic].channels.get("rx", 0)
        for one in inventories
        if nic in one.nics
    ]
    return max(counts, default=0) or None


def _lacks_rings(source: Source, seen: dict[str, set[int]], known: int | None) -> bool:
    cut, lists = source.setting.cut, list(seen.values())
    if cut == "zeros" or source.format != "ethtool -S":
        return False
    if cut is None:  # with no command to go by, only a missing first ring shows
        return not source.setting.command and any(0 not in rings for rings in lists)
    received = len(seen.get("ring.rx_packets") or seen.get("ring.rx_bytes") or ())
    if any(rings != set(range(len(rings))) for rings in lists):
        return True
    if known or cut == "word":
        return received < (known or 2) and (received > 0 or cut != "word")
    # A list that was cut at a line is whole only if it goes on to as many send rings.
    sends = any(metric.startswith("ring.tx") for metric in seen)
    return cut == "number" or not (received and sends) or len(set(map(len, lists))) > 1


def _demote(source: Source, nic: str) -> bool:
    """Whether the interface is then left without its bytes."""
    snapshots = source.reading.snapshots
    sums = {
        (one.metric.replace("ring.", "nic."), np.nansum(one.values[:, own]))
        for one in snapshots
        if one.metric.startswith("ring.")
        for own in [[key.startswith(f"{nic}/") for key in one.instances]]
    }
    for one in snapshots:
        if one.metric in _TOTALS and nic in one.instances:
            if (one.metric, np.nansum(one.values[:, one.instances.index(nic)])) in sums:
                one.keep([key != nic for key in one.instances])
        elif one.metric.startswith("ring.") and not one.metric.endswith("drops"):
            one.instances = [f"{key}_{one.metric.removeprefix('ring.')}" for key in one.instances]
            one.metric = "nic.counter"
    source.reading.snapshots = [one for one in snapshots if one.instances]
    return not any(one.metric == "nic.rx_bytes" and nic in one.instances for one in snapshots)


def note_some_cpus(run: Run, sources: Sequence[Source], warn: Callable[[str], None]) -> None:
    table = run.tables.get("cpu.idle")
    if table is None or table.basis == "since-boot":
        return
    idle = table.mean()
    seen = sorted(int(key) for key in idle.index if key.isdecimal())
    count = max(run.inventory.cpu_count or 0, len(run.inventory.cpus))
    if not seen or len(seen) >= count > 0 or run.inventory.os != "linux":
        return
    own = [one.setting for one in sources if one.format == table.source]
    cut, busy = any(one.cut for one in own), 1 - idle.drop(ALL, errors="ignore")
    if ALL not in idle.index:
        partial = cut or bool(count) or seen != list(range(len(seen)))
    else:
        # Where all were asked for and the listed ones make up the total, the others are offline.
        whole = not cut and (not count or any("ALL" in one.command for one in own))
        partial = not whole or abs(1 - idle[ALL] - busy.mean()) > _ROUNDED_MEAN
        partial &= not count or (1 - idle[ALL]) * count - busy.sum() >= _ONE_BUSY_CPU
    if partial:
        named = f"CPUs {ranges(seen)} were" if len(seen) > 1 else f"CPU {ranges(seen)} was"
        some = f"{len(seen)} of {count} CPUs were" if count else named
        run.seen_in_part["cpus"] = f"only {some} seen"
        warn(f"Only {some} seen by {table.source}, so nothing is said of the others.")


def join_functions(run: Run) -> None:
    """A card's functions share its link, whichever of them lspci was asked about."""
    nics, devices = run.inventory.nics, run.inventory.pci
    links = {_card(key): device for key, device in devices.items() if device.width}
    for nic in nics.values():
        if nic.pci and nic.pci not in devices and _card(nic.pci) in links:
            devices[nic.pci] = replace(links[_card(nic.pci)])
    moved = _bytes_moved(run)
    for known in (name for name in moved if name in nics and nics[name].pci in devices):
        for name, nic in nics.items():
            if name not in moved and nic.speed and _card(nic.pci) == _card(nics[known].pci):
                doubt = f"{name} shares a PCIe link with {known}, and its traffic was not counted"
            elif (
                not nic.pci
                and name[:-1] == known[:-1]
                and moved.get(name, 0) > _BUSY * moved[known]
            ):
                doubt = f"{name} may share the PCIe link of {known}, and its address is not known"
            else:
                continue
            run.seen_in_part["link"] = doubt


def _card(address: str | None) -> str:
    return (address or "").rpartition(".")[0]


def _bytes_moved(run: Run) -> Counter[str]:
    moved: Counter[str] = Counter()
    for metric in ("nic.rx_bytes", "nic.tx_bytes", "ring.rx_bytes"):
        for key, mean in run.tables[metric].mean().items() if metric in run.tables else ():
            moved[str(key).partition("/")[0]] += int(mean)
    return moved
