"""What is abnormal only beside its like: one CPU's interrupts, or one node's memory."""

import re
from collections.abc import Iterator

import pandas as pd

from narrows.analyzers.diagnosis import Standout
from narrows.analyzers.graph.profile import summed
from narrows.analyzers.graph.view import View, by_number, under
from narrows.analyzers.phrases import counted, nic_name
from narrows.analyzers.thresholds import MOST
from narrows.model.metrics import ALL
from narrows.model.units import number, percent, quantity, size

_NEARLY_ALL = 0.85
_FEWEST = {"timed": 1e3, "untimed": 1e4, "since-boot": 1e6}  # for a share to mean anything
# Devices that do no bulk work, and so have no reason to interrupt often.
_QUIET_DEVICE = re.compile(r"acpi|smbus|i2c|gpio|idma|[eou]hci|pcie|aerdrv", re.IGNORECASE)
_STORM = 5  # times the fewest
_UNEQUAL = 0.8
_SKEW = 4  # times the median ring
_LITTLE_FREE, _MUCH_FREE = 0.03, 0.3  # of a host's or a node's memory


def imbalances(view: View) -> list[Standout]:
    return [
        *_storm(view),
        *[*_one_receiving_cpu(view), *_one_busy_ring(view)][:1],
        *_memory(view),
        *_unequal_nodes(view),
        *_placement(view),
    ]


def _period(view: View, metric: str) -> tuple[str, bool]:
    since_boot = view.basis(metric) == "since-boot"
    return " since boot" * since_boot, since_boot


def _storm(view: View) -> Iterator[Standout]:
    if not any(_QUIET_DEVICE.search(irq.name) for irq in view.inventory.irqs.values()):
        return
    counts = zip(view.interrupts["irq"].tolist(), view.interrupts["count"].tolist(), strict=True)
    devices = summed((key, count) for key, count in counts if key.isdecimal())
    key, most = next(iter(devices.items()), ("", 0.0))
    if most < _STORM * _FEWEST[view.basis("irq.count") or "timed"]:
        return
    irq, (period, since_boot) = view.inventory.irqs.get(key), _period(view, "irq.count")
    if irq and _QUIET_DEVICE.search(irq.name):
        share = percent(most / sum(devices.values()))
        yield Standout(
            "interrupt-storm",
            f"IRQ {key} ({irq.name}) raised {share} of the devices' interrupts{period}, "
            f"{number(most)}{' a second' * (view.basis('irq.count') == 'timed')}.",
            "Such a device is normally quiet, so this is a storm that keeps a CPU busy. Update the "
            "firmware, or mask its source.",
            ("cpu.idle", "irq.count"),
            since_boot,
        )


def _one_receiving_cpu(view: View) -> Iterator[Standout]:
    by_port = {nic: view.nic_interrupts(nic) for nic in _interrupting_ports(view)}
    busiest = max(by_port, key=lambda nic: by_port[nic]["count"].sum(), default=None)
    candidates = [
        ("softirq.count", "receive softirqs", under(view.any_basis("softirq.count"), "NET_RX")),
        ("softnet.processed", "received packets", view.any_basis("softnet.processed")),
    ]
    if busiest:
        rows = by_port[busiest].to_numpy().tolist()
        taken = pd.Series(summed((str(cpu), count) for _, cpu, count in rows), dtype=float)
        vectors = counted(len({irq for irq, _, _ in rows}), "vector")
        candidates.insert(0, ("irq.count", f"interrupts of {nic_name(busiest)} ({vectors})", taken))
    for metric, what, values in candidates:
        counts, (period, since_boot) = by_number(values), _period(view, metric)
        cpus = max(view.cpu_count or 0, len(counts))
        if cpus < 2 or counts.sum() < _FEWEST[view.basis(metric) or "timed"]:
            continue
        cpu, share = counts.idxmax(), counts.max() / counts.sum()
        # It does no harm while that CPU has room.
        if share >= _NEARLY_ALL and view.cpus["busy"].get(cpu, 1.0) >= MOST:
            yield Standout(
                "irq-one-cpu",
                f"CPU {cpu} of {cpus} took {percent(share)} of the {what}{period}.",
                "Once that CPU is full, the others cannot help. Spread the work with more receive "
                "rings, their interrupts' affinity or RPS; a single flow cannot be spread.",
                ("cpu.idle", "facts.channels", "nic.counter"),
                since_boot,
                kinds=("irq-cpu", "ring-imbalance", "thread", "cpu"),
            )


def _one_busy_ring(view: View) -> Iterator[Standout]:
    period, since_boot = _period(view, "irq.count")
    if not since_boot:
        return  # with rates, the stations judge the rings
    irqs = view.inventory.irqs
    receiving = [key for key, irq in irqs.items() if irq.ring is not None and irq.direction != "tx"]
    for nic in sorted(_interrupting_ports(view)):
        rings = view.nic_interrupts(nic).groupby("irq")["count"].sum().filter(receiving)
        if len(rings) > 2 and rings.max() >= max(_SKEW * rings.median(), _FEWEST["since-boot"]):
            yield Standout(
                "busy-ring",
                f"{irqs[str(rings.idxmax())].name} raised {percent(rings.max() / rings.sum())} of "
                f"the interrupts of {counted(len(rings), 'ring')}{period}.",
                "One heavy flow does that, or traffic that the card cannot hash, such as PPPoE or "
                "a tunnel. See whether its CPU is full.",
                ("cpu.idle", "nic.counter"),
                since_boot,
                kinds=("irq-cpu", "ring-imbalance"),
            )


def _interrupting_ports(view: View) -> set[str]:
    devices = {irq.device for irq in view.inventory.irqs.values() if irq.device}
    return {name for name in devices - set(view.inventory.disks) if not name.startswith("nvme")}


def _memory(view: View) -> Iterator[Standout]:
    host = view.inventory
    available = view.any_basis("ram.available").get(ALL)
    if available is not None and available < _LITTLE_FREE * (host.memory_bytes or 0):
        yield Standout(
            "memory-pressure",
            f"Only {size(available)} of {size(host.memory_bytes or 0)} of memory was available.",
            "The host may be swapping, or evicting files that it needs.",
            ("ram.scanned",),
            kinds=("memory-capacity",),
        )
    sizes = host.node_memory
    free = {node: host.node_free[node] / sizes[node] for node in host.node_free if sizes.get(node)}
    if free and min(free.values()) < _LITTLE_FREE and max(free.values()) > _MUCH_FREE:
        full, roomy = min(free, key=free.__getitem__), max(free, key=free.__getitem__)
        yield Standout(
            "full-node",
            f"Node {full} has {size(host.node_free[full])} free, while node {roomy} has "
            f"{size(host.node_free[roomy])}.",
            "Programs on the full node get slower memory, or it reclaims and swaps though the host "
            "has room. Start a large one under `numactl --interleave=all`.",
            ("numa.miss", "ram.scanned"),
        )


def _unequal_nodes(view: View) -> Iterator[Standout]:
    host = view.inventory
    nodes = {cpu.node for cpu in host.cpus.values()}
    sizes = {node: held for node, held in host.node_memory.items() if held and node in nodes}
    speeds = {
        key.partition("/")[0]: rate
        for key, path in host.memory_paths.items()
        if len(set(key.split("/"))) == 1
        and (rate := path.memory_read_ceiling or path.memory_ceiling)
    }
    for values, unit, verb in ((speeds, "B/s", "'s own memory gives"), (sizes, "B", " has")):
        ranked = sorted((value, str(node)) for node, value in values.items())
        if ranked and ranked[0][0] < _UNEQUAL * ranked[-1][0]:
            (least, poor), (most, rich) = ranked[0], ranked[-1]
            yield Standout(
                "unequal-nodes",
                f"Node {poor}{verb} {quantity(least, unit)}, against {quantity(most, unit)} for "
                f"node {rich}.",
                "It probably has fewer DIMMs, and so fewer channels in use.",
                ("facts.dimms",),
            )


def _placement(view: View) -> Iterator[Standout]:
    held = view.any_basis("numa.resident")
    if len(held) < 2 or not held.sum():
        return
    share = held.max() / held.sum()
    yield Standout(
        "memory-placement",
        f"Node {held.idxmax()} holds {percent(share)} of the {size(held.sum())} that the listed "
        "processes use.",
        "Threads on other nodes reach it more slowly, and that node may fill while others have "
        "room. Keep the threads there too, or interleave a large program's memory."
        if share >= _UNEQUAL
        else "It is spread over the nodes, so much of it is remote to any one thread. A program "
        "that fits one node runs faster when bound to it.",
        ("facts.nodes",),
    )
