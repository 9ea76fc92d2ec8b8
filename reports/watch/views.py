"""What each view of `watch` shows for one interval."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from narrows.analyzers.diagnose import diagnose
from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.graph.view import View
from narrows.model.inventory import Irq, SocketLink
from narrows.model.metrics import ALL
from narrows.model.table import Window
from narrows.model.units import percent, quantity, ranges
from narrows.reports.hop_text import ends, time_and_queue, why_untimed
from narrows.reports.watch import waiting
from narrows.reports.watch.screen import NOT_KNOWN, Screen, figure, megabytes

# One interval is too little to judge by; this much still follows a change of load quickly.
VERDICT_SECONDS = 10.0
_HOP_SECONDS = 3.0  # the times of calls arrive an interval or two late
_CACHE_LINE_BYTES = 64
_MOST_HOPS = 4  # under the table of resources
_ALWAYS = math.inf  # the weight of a row or column that is never left out


def _ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None


def _in_order(keys: Iterable[str]) -> list[str]:
    def natural(key: str) -> list[tuple[int, str]]:
        return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", key)]

    return sorted(set(keys), key=natural)


def _instances(view: View, *metrics: str) -> list[str]:
    return _in_order(str(key) for metric in metrics for key in view.rates(metric).index)


def _busy(view: View) -> dict[str, float]:
    """By CPU, by socket and for all, as the counters' scopes are."""
    each = {int(str(cpu)): float(share) for cpu, share in view.cpus["busy"].items()}
    groups: dict[str, list[float]] = {}
    for cpu, share in each.items():
        socket = view.inventory.cpus[cpu].socket if cpu in view.inventory.cpus else None
        for scope in (str(cpu), f"socket{socket}", ALL):
            groups.setdefault(scope, []).append(share)
    busy = {scope: sum(shares) / len(shares) for scope, shares in groups.items()}
    idle = view.rate("cpu.idle")
    return busy or ({} if idle is None else {ALL: 1 - idle - (view.rate("cpu.iowait") or 0)})


def _scoped(view: View, metric: str, scope: str) -> float | None:
    """The figure for all is the sum of the CPUs, or else of the sockets, if none was given."""
    if (value := view.rate(metric, scope)) is not None or scope != ALL:
        return value
    rates = view.rates(metric)
    cpus = [float(rate) for key, rate in rates.items() if str(key).isdecimal()]
    return sum(cpus) if cpus else float(rates.sum()) if len(rates) else None


def cpi(view: View) -> Screen:
    columns = ["CPU", "Mcycles/s", "Minstr/s", "CPI", "kernel-CPI", "%CPU"]
    screen = Screen("Cycles per instruction", columns)
    busy = _busy(view)
    counted = _instances(view, "core.cycles", "core.cpi")
    scopes = counted or [scope for scope in busy if scope.isdecimal()]
    for scope in [ALL, *(scope for scope in _in_order(scopes) if scope != ALL)]:
        cycles, instructions, kernel_cycles, kernel_instructions = (
            _scoped(view, f"core.{name}", scope)
            for name in ("cycles", "instructions", "kernel_cycles", "kernel_instructions")
        )
        screen.rows.append(
            [
                scope,
                figure(cycles, 1e-6),
                figure(instructions, 1e-6),
                figure(_ratio(cycles, instructions) or view.rate("core.cpi", scope), 1, 2),
                figure(_ratio(kernel_cycles, kernel_instructions), 1, 2),
                figure(busy.get(scope), 100, 1),
            ]
        )
        screen.row_weights.append(_ALWAYS if scope == ALL else busy.get(scope, cycles or 0.0))
    return screen


def links(view: View) -> Screen:
    columns = ["socket", "link", "to", "data-MB/s", "total-MB/s", "%used"]
    screen = Screen("Socket links, as sent", columns, labels=3)
    for key in _instances(view, "link.data_bytes", "link.total_bytes", "link.utilization"):
        socket, _, number = key.partition("/")
        link = view.inventory.links.get(key) or SocketLink()
        far = link.far_end if link.far_socket is None else f"socket{link.far_socket}"
        data, total = view.rate("link.data_bytes", key), view.rate("link.total_bytes", key)
        used = view.rate("link.utilization", key)
        used = _ratio(total, link.capacity) if used is None else used
        figures = [megabytes(data), megabytes(total), figure(used, 100, 1)]
        screen.rows.append([socket, number or ALL, far or NOT_KNOWN, *figures])
        screen.row_weights.append(total or data or used or 0.0)
    return screen


_MEMORY = tuple(f"memory.{name}" for name in ("read_bytes", "write_bytes", "total_bytes"))


def memory(view: View) -> Screen:
    columns = ["socket", "channel", "read-MB/s", "write-MB/s", "total-MB/s", "%page-hits"]
    screen = Screen("Memory channels", columns, labels=2)
    for key in _instances(view, *_MEMORY):
        socket, _, channel = key.partition("/")
        read, written, total = (view.rate(metric, key) for metric in _MEMORY)
        if read is not None and written is not None:
            total = read + written
        opened = _ratio(view.rate("memory.activates", key), (total or 0) / _CACHE_LINE_BYTES)
        hits = None if opened is None else max(1 - opened, 0.0)
        figures = [*map(megabytes, (read, written, total)), figure(hits, 100, 1)]
        screen.rows.append([socket, channel or ALL, *figures])
        screen.row_weights.append(total or read or 0.0)
    return screen


_PCIE = ("pcie.to_host_bytes", "pcie.to_device_bytes")


def pcie(view: View) -> Screen:
    columns = ["link", "basis", "to-host-MB/s", "to-device-MB/s", "MB/s", "ceiling-MB/s", "%used"]
    screen = Screen("PCIe", columns, labels=2)
    for key in _instances(view, *_PCIE):
        ways = [view.rate(metric, key) for metric in _PCIE]
        screen.rows.append([key, "counted", *map(megabytes, ways), *[NOT_KNOWN] * 3])
    for link in diagnose(view.run, view.window).resources:
        if link.kind == "pcie":
            rates = [link.used, link.ceiling] if link.unit == "B/s" else [None, None]
            basis = "modelled" if link.modelled else "counted"
            figures = [*map(megabytes, rates), figure(link.utilization, 100, 1)]
            screen.rows.append([link.where, basis, NOT_KNOWN, NOT_KNOWN, *figures])
    if not screen.rows:
        screen.notes.append("No NIC or disk with a known PCIe link is moving data.")
    return screen


def irq(view: View) -> Screen:
    seen = view.interrupts

    def device(key: str) -> str:
        known = view.inventory.irqs.get(key) or Irq()
        return known.device or (known.name if key.isdecimal() else key) or key

    by_device = seen.assign(device=seen["irq"].map(device)).groupby(["device", "cpu"])["count"]
    grid = by_device.sum().unstack(fill_value=0) if len(seen) else pd.DataFrame()
    columns = ["device", "total", *(f"cpu{cpu}" for cpu in grid.columns)]
    screen = Screen("Interrupts a second, by device and CPU", columns)
    screen.column_weights = [_ALWAYS, _ALWAYS, *grid.sum()]
    for name in grid.sum(axis=1).sort_values(ascending=False, kind="stable").index:
        counts = grid.loc[name].to_numpy()
        screen.rows.append([re.sub(r"\s+", "_", name), *map(figure, [counts.sum(), *counts])])
    return screen


def rings(view: View) -> Screen:
    columns = ["NIC", "ring", "CPU", "rx-packets/s", "%rx", "tx-packets/s", "%tx", "rx-drops/s"]
    screen = Screen("Packets by ring", columns, labels=3)
    keys = _instances(view, "ring.rx_packets", "ring.tx_packets")
    for nic in _in_order(key.rpartition("/")[0] for key in keys):
        homes = view.ring_cpus(nic)
        ways = view.rings(nic, "rx"), view.rings(nic, "tx")
        for ring in sorted({*ways[0].index, *ways[1].index}):
            row = [nic, str(ring), ranges([homes[ring]]) if ring in homes else NOT_KNOWN]
            for way in ways:
                share = _ratio(way.get(ring), way.sum())
                row += [figure(way.get(ring)), figure(share, 100, 1)]
            screen.rows.append([*row, figure(view.rate("ring.rx_drops", f"{nic}/{ring}"))])
            screen.row_weights.append(sum(way.get(ring, 0.0) for way in ways))
    return screen


def _recent(view: View, seconds: float) -> Diagnosis:
    """Of the view's window, taken back until it is this long."""
    window, span = view.window, view.run.span
    if window and span:
        window = Window(max(min(window.start, window.end - seconds), span.start), window.end)
    return diagnose(view.run, window, advise_each_host=False)


def hops(view: View) -> Screen:
    diagnosis = _recent(view, _HOP_SECONDS)
    columns = ["from", "to", "address", "calls/s", "mean-ms", "p99-ms", "in-flight", "queued"]
    screen = Screen("Calls between programs", columns, labels=3, notes=why_untimed(diagnosis))
    for hop in diagnosis.hops:
        times = (figure(hop.latency.get(name), 1000, 2) for name in ("mean", "p99"))
        counts = (figure(count, 1, 1) for count in (hop.in_flight, hop.queued))
        screen.rows.append([*ends(diagnosis, hop), hop.address, figure(hop.rate), *times, *counts])
    return screen


def overview(view: View) -> Screen:
    diagnosis = _recent(view, VERDICT_SECONDS)
    screen = Screen(
        "Resources, fullest first", ["kind", "where", "used", "ceiling", "use"], labels=2
    )
    for one in diagnosis.resources:
        if one.utilization is not None:
            figures = [quantity(one.used, one.unit), quantity(one.ceiling, one.unit)]
            screen.rows.append([one.kind, one.where, *figures, percent(one.utilization)])
    verdict, throughput = diagnosis.verdict, diagnosis.throughput
    if (work := diagnosis.work).unit == "B/s":
        throughput = throughput._replace(value=work.rate, unit=work.unit)
    if throughput.value is not None:
        rate = quantity(throughput.value, throughput.unit)
        screen.notes.append(f"Throughput: {rate} ({throughput.source})")
    for hop in diagnosis.hops[:_MOST_HOPS]:
        screen.notes.append("{} to {}: {}".format(*ends(diagnosis, hop), time_and_queue(hop)))
    screen.notes.append(
        f"Verdict: {verdict.kind} ({verdict.confidence} confidence). {verdict.summary}"
    )
    return screen


@dataclass(frozen=True)
class Watchable:
    draw: Callable[[View], Screen]
    needs: tuple[str, ...]  # any one of these metrics will do; the first found sets the pace
    subject: str  # for "no ... were measured"
    topic: str  # a pattern for the run's notes on what was not measured
    wants: tuple[str, ...] = ()  # without these the view is drawn, with a note


_TRAFFIC = ("nic.rx_bytes", "disk.read_bytes")
VIEWS: dict[str | None, Watchable] = {
    None: Watchable(overview, ("cpu.idle", *_TRAFFIC, ""), "series", "^$"),
    "cpi": Watchable(
        cpi,
        ("core.cycles", "core.cpi", "cpu.idle"),
        "cycles or instructions",
        r"CPI|cycle|hardware count|PMU",
        ("core.cycles", "core.cpi"),
    ),
    "links": Watchable(links, ("link.",), "socket links", r"socket.link|hardware count|PMU"),
    "memory": Watchable(memory, _MEMORY, "memory channels", r"memory|hardware count|PMU"),
    "pcie": Watchable(pcie, (*_PCIE, *_TRAFFIC), "PCIe links", r"PCIe|hardware count|PMU"),
    "hops": Watchable(hops, ("hop.",), "calls between programs", "hops"),
    "waits": Watchable(waiting.waits, ("process.time",), "waits of a busy server", "wait for"),
    "connections": Watchable(waiting.connections, ("net.counter",), "TCP counters", "TCP|Listen"),
    "ram": Watchable(waiting.ram, ("pressure.memory", "ram."), "memory figures", "Reclaim"),
    "irq": Watchable(irq, ("irq.count",), "interrupts", r"interrupt"),
    "rings": Watchable(rings, ("ring.rx_packets", "ring.tx_packets"), "NIC rings", r"\bring"),
}
