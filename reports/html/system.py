"""The system and the load, as rows of text. What is not known gets no row."""

from collections import Counter
from datetime import UTC, datetime

from narrows.analyzers.diagnosis import Diagnosis, Efficiency
from narrows.analyzers.graph.view import View
from narrows.analyzers.phrases import counted, listed
from narrows.model.credentials import shown_command
from narrows.model.inventory import Inventory, Nic
from narrows.model.run import InputFile, Run
from narrows.model.units import duration, number, percent, quantity, ranges
from narrows.reports.bearing import Bearing
from narrows.reports.html.diagram.devices import pcie_name, ports_of_interest
from narrows.reports.html.wording import shorten
from narrows.reports.work_text import operation

Rows = list[tuple[str, str]]

MAX_PORTS = 24
_LEAST_COST = 0.001
MAX_FILES = 8
_LATEST_TIME = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_OS_NAMES = {"linux": "Linux", "aix": "AIX", "solaris": "Solaris", None: None}
_NETWORK_SETTINGS = (
    "irqbalance",
    "iommu",
    "net.core.rmem_max",
    "net.core.wmem_max",
    "net.core.netdev_max_backlog",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_wmem",
    "net.ipv4.tcp_congestion_control",
)
_OFFLOADS = {
    "tcp-segmentation-offload": "TSO",
    "generic-segmentation-offload": "GSO",
    "generic-receive-offload": "GRO",
}


def _known(*rows: tuple[str, object]) -> Rows:
    return [(name, str(value)) for name, value in rows if value and value != "unknown"]


def _joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def started(run: Run) -> str | None:
    if run.started is None or not 0 < run.started < _LATEST_TIME:
        return None
    return f"{datetime.fromtimestamp(run.started, UTC):%Y-%m-%d %H:%M} UTC"


def hardware_line(diagnosis: Diagnosis, view: View) -> str:
    """As "2 CPUs (AMD EPYC), 24 GiB of memory and the port eth0"."""
    host, ports = view.inventory, ports_of_interest(diagnosis, view)
    ports = [name for name in ports if view.stack.kind(name) != "loopback"]
    model = f" ({host.cpu_model})" if host.cpu_model else ""
    parts = (
        view.cpu_count and counted(view.cpu_count, "CPU") + model,
        host.memory_bytes and f"{quantity(host.memory_bytes, 'B')} of memory",
        ports and f"the network port{'s' * (len(ports) > 1)} {listed(ports)}",
    )
    return listed([str(part) for part in parts if part])


def host_rows(view: View, network: bool) -> Rows:
    host = view.inventory
    places = [cpu for cpu in host.cpus.values() if cpu.socket is not None]
    sockets = {cpu.socket for cpu in places}
    cores = {(cpu.socket, cpu.core) for cpu in places if cpu.core is not None}
    nodes = {cpu.node for cpu in host.cpus.values()} - {None}
    capped = {True: "capped", False: "uncapped", None: ""}[host.capped]
    return _known(
        ("Host", host.hostname),
        (
            "System",
            _joined(
                " ".join(filter(None, [_OS_NAMES[host.os], host.kernel])),
                host.architecture not in (host.kernel or "").split(".") and host.architecture,
            ),
        ),
        ("Processor", _joined(host.cpu_model, host.cpu_hz and quantity(host.cpu_hz, "Hz"))),
        (
            "CPUs",
            _joined(
                view.cpu_count and counted(view.cpu_count, "CPU"),
                cores and counted(len(cores), "core"),
                sockets and counted(len(sockets), "socket"),
                len(nodes) > 1 and counted(len(nodes), "NUMA node"),
            ),
        ),
        ("GPUs", _gpus(host)),
        ("Hypervisor", host.hypervisor),
        ("Entitlement", host.entitlement and _joined(f"{host.entitlement:g} processors", capped)),
        ("Memory", _joined(host.memory_bytes and quantity(host.memory_bytes, "B"), _dimms(host))),
        *(
            (name.rpartition(".")[2], " ".join(host.settings.get(name, "").split()))
            for name in ("governor", *(_NETWORK_SETTINGS if network else ()))
        ),
    )


def _gpus(host: Inventory) -> str:
    models = Counter(gpu.model or "GPU" for gpu in host.gpus.values())
    return ", ".join(f"{count} × {model}" for model, count in models.items())


def _dimms(host: Inventory) -> str:
    kinds = Counter(
        (dimm.size, dimm.type, dimm.configured_speed or dimm.speed)
        for dimm in host.dimms
        if dimm.size
    )
    return ", ".join(
        f"{count} × {quantity(size, 'B')} {kind or 'DIMM'}"
        + (f" at {speed:g} MT/s" if speed else "")
        for (size, kind, speed), count in kinds.items()
    )


def load_rows(diagnosis: Diagnosis) -> Rows:
    run, throughput, cost = diagnosis.run, diagnosis.throughput, diagnosis.efficiency
    network, work = Bearing(diagnosis).moves_packets, diagnosis.work
    rows = _known(("Started", started(run)), ("Length", run.span and duration(run.span.seconds)))
    if load := run.load:
        traffic = network and _joined(
            load.protocol in ("tcp", "udp") and str(load.protocol).upper(),
            load.streams and counted(load.streams, "stream"),
            load.message_bytes and f"{quantity(load.message_bytes, 'B')} messages",
            load.peer and f"peer {load.peer}",
        )
        p99 = load.latency_p99 and f"{duration(load.latency_p99)} at the 99th percentile"
        rows += _known(
            ("Command", shorten(shown_command(load.command), 400)),
            ("Tool", not load.command and load.tool),
            ("Exit status", load.exit_status),
            ("Traffic", traffic),
            ("In flight", work.counts_operations and work.in_flight and number(work.in_flight)),
            ("Latency", _joined(load.latency and f"{duration(load.latency)} mean", p99)),
            ("Lost or failed", load.loss and percent(load.loss)),
            ("Retransmits", load.retransmits and number(load.retransmits)),
        )
    each = work.counts_operations and work.cpu_seconds_per_unit
    moved, unit = throughput.value, throughput.unit
    if moved and (work.unit == "B/s" or (run.load and run.load.protocol in ("disk", "memory"))):
        moved, unit = moved / 8, "B/s"
    reached = moved and f"{quantity(moved, unit)} ({throughput.source})"
    return rows + _known(
        ("Offered", quantity(work.offered, work.unit)),
        ("Work", work.counts_operations and f"{quantity(work.rate, work.unit)} ({work.source})"),
        ("Throughput", throughput.unit != "op/s" and reached),
        (f"CPU time per {operation(work.unit)}", each and duration(each)),
        ("Busy CPUs", cost.busy_cpus and number(cost.busy_cpus)),
        ("CPI", cost.cpi and number(cost.cpi)),
        *(_packet_costs(cost) if network else ()),
        *((f"Label: {name}", value) for name, value in run.labels.items()),
    )


def _packet_costs(cost: Efficiency) -> Rows:
    estimated = " (estimated)" if cost.estimated else ""
    ratios = {
        "Cycles per byte": cost.cycles_per_byte,
        "Cycles per packet": cost.cycles_per_packet,
        "Gbit/s per GHz": cost.gbps_per_ghz,
    }
    return _known(
        ("Packet rate", quantity(cost.packets_per_second or None, "packets/s")),
        ("Mean packet", cost.packet_bytes and f"{number(cost.packet_bytes)} B"),
        *((name, ratio and number(ratio) + estimated) for name, ratio in ratios.items()),
    )


def port_table(diagnosis: Diagnosis, view: View) -> list[dict[str, str]]:
    """A row for each port, without the columns that are empty for all."""
    names = ports_of_interest(diagnosis, view)[:MAX_PORTS]
    rows = [_port_row(name, view.nic(name), view) for name in names]
    used = [column for column in (rows[0] if rows else ()) if any(row[column] for row in rows)]
    return [{column: row[column] for column in used} for row in rows] if len(used) > 1 else []


def _port_row(name: str, nic: Nic, view: View) -> dict[str, str]:
    card = view.inventory.pci.get(nic.pci or "")
    rings = len(view.rings(name)) or nic.channels.get("combined") or nic.channels.get("rx")
    size = nic.ring_sizes.get("rx")
    offloads = [short for long, short in _OFFLOADS.items() if nic.features.get(long)]
    reported = any(long in nic.features for long in _OFFLOADS)
    node = card.node if card and nic.node is None else nic.node
    return {
        "Port": name,
        "Driver": nic.driver or (f"over {listed(nic.lower)}" if nic.lower else ""),
        "Speed": "virtual" if nic.virtual else quantity(nic.speed, "bit/s") if nic.speed else "",
        "MTU": str(nic.mtu or ""),
        "Link": pcie_name(card.speed, card.width)[5:] if card else "",
        "Node": "" if node is None else str(node),
        "RX rings": f"{rings} × {size}" if rings and size else str(rings or ""),
        "On CPUs": shorten(ranges(view.ring_cpus(name).values()), 24),
        "Offloads": " ".join(offloads) or ("none" if reported else ""),
    }


def method_rows(diagnosis: Diagnosis, inputs: list[InputFile]) -> Rows:
    run, window = diagnosis.run, diagnosis.window
    steady = window and _joined(
        f"{number(round(window.start, 1))} s to {number(round(window.end, 1))} s",
        run.span and f"in a run of {duration(run.span.seconds)}",
        len(diagnosis.phases) > 1 and f"which has {len(diagnosis.phases)} phases",
    )
    used = dict.fromkeys(_file_name(file) for file in inputs if not file.skipped)
    skipped = [f"{_file_name(file)} ({file.skipped})" for file in inputs if file.skipped]
    return _known(
        ("The part judged", steady),
        ("Cost of collecting", _cost_of_collecting(diagnosis)),
        ("Input", listed(list(used), MAX_FILES)),
        ("Not used", listed(skipped, MAX_FILES, ";")),
        ("Sources", "; ".join(_sources(run))),
    )


def _cost_of_collecting(diagnosis: Diagnosis) -> str:
    """The recorder takes more where CPUs are idle, so the figure needs the idle share beside it."""
    run, busy = diagnosis.run, diagnosis.efficiency.busy_cpus
    if run.collector_cpu is None:
        return ""
    count = len(run.inventory.cpus) or 1
    share = run.collector_cpu / count
    cost = f"{percent(share) if share >= _LEAST_COST else 'Under 0.1%'} of the host's CPU time"
    if run.collector_memory:
        cost += f", and {quantity(run.collector_memory, 'B')} of memory"
    if busy is not None and (idle := 1 - busy / count) > share:
        cost += f", while {percent(idle)} of the CPU time was idle"
    return cost


def _file_name(file: InputFile) -> str:
    """Without a transcript's command, or the folders that the author keeps their files in."""
    return file.name.partition(" (")[0].rstrip("/").rpartition("/")[2]


def _sources(run: Run) -> list[str]:
    """The sources of samples, grouped by how far they can be trusted."""
    found: dict[str, str] = {}
    for table in sorted(run.tables.values(), key=lambda table: table.coverage):
        if table.basis == "timed":
            detail = counted(len(table.values), "interval")
        else:
            detail = "one difference, untimed" if table.basis == "untimed" else "totals since boot"
        counted_for = table.coverage < 0.995 and f"counting {percent(table.coverage)} of the time"
        origin = table.provenance != run.provenance and table.provenance
        found.setdefault(table.source, _joined(detail, origin, counted_for))
    by_detail: dict[str, list[str]] = {}
    for source, detail in found.items():
        by_detail.setdefault(detail, []).append(source)
    return [f"{', '.join(sorted(sources))} ({detail})" for detail, sources in by_detail.items()]
