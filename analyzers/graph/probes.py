"""The command that gives each metric, for an input that lacks it."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from narrows.analyzers.graph.view import View
from narrows.model.inventory import UNNAMED_NIC, Inventory


@dataclass(frozen=True)
class Probe:
    what: str
    metrics: tuple[str, ...]  # any one of them fills it
    commands: dict[str, str]  # by system; one that has no such tool is left out
    is_known: Callable[[Inventory], object] | None = None  # for facts, which are no series


def _twice(command: str) -> dict[str, str]:
    return {"linux": f"for i in 1 2; do date; {command}; sleep 10; done"}


def _fact(what: str, name: str, command: str, is_known: Callable[[Inventory], object]) -> Probe:
    return Probe(what, (f"facts.{name}",), {"linux": command}, is_known)


def _of_a_nic(field: str) -> Callable[[Inventory], object]:
    return lambda host: any(getattr(nic, field) for nic in host.nics.values())


PROBES = (
    _fact("Ring sizes", "rings", "ethtool -g {nic}", _of_a_nic("ring_sizes")),
    _fact("Ring counts", "channels", "ethtool -l {nic}", _of_a_nic("channels")),
    _fact("The port's speed", "port", "ethtool {nic}", _of_a_nic("speed")),
    _fact("The port's driver", "driver", "ethtool -i {nic}", _of_a_nic("driver")),
    _fact("PCIe links", "pci", "sudo lspci -vv", lambda h: any(d.width for d in h.pci.values())),
    _fact("NUMA nodes", "nodes", "numactl -H", lambda host: host.node_memory),
    _fact("DIMMs", "dimms", "sudo dmidecode -t memory", lambda host: host.dimms),
    _fact("Clock policy", "clock", "cpupower frequency-info", lambda host: host.cpu_allowed_hz),
    _fact(
        "The GPUs' links and limits",
        "gpu",
        "nvidia-smi -q",
        lambda host: any(gpu.max_link_width for gpu in host.gpus.values()),
    ),
    Probe(
        "The driver's counters",
        ("nic.counter", "nic.rx_missed", "nic.rx_ring_drops", "nic.rx_buffer_drops"),
        _twice("ethtool -S {nic}"),
    ),
    Probe("Backlog drops", ("softnet.dropped",), _twice("cat /proc/net/softnet_stat")),
    Probe("Qdisc drops", ("qdisc.drops",), _twice("tc -s qdisc")),
    Probe("Clock and idle states", ("cpu.hz", "idle.time"), {"linux": "sudo turbostat -i 2 -n 5"}),
    Probe("GPU use", ("gpu.busy", "gpu.hz"), {"linux": "nvidia-smi dmon -s pucvmet -c 30"}),
    Probe(
        "Use of the GPU's multiprocessors",
        ("gpu.sm_active",),
        {"linux": "dcgmi dmon -e 1001,1002,1005,1009,1010 -c 30"},
    ),
    Probe("Pages from other nodes", ("numa.miss",), _twice("numastat")),
    Probe("Where the cycles go", ("core.topdown",), {"linux": "perf stat -a --topdown sleep 10"}),
    Probe("NFS calls", ("mount.total_time",), {"linux": "nfsiostat 2 5"}),
    Probe(
        "Time on each CPU",
        ("cpu.idle", "cpu.iowait", "cpu.steal", "cpu.softirq"),
        {"linux": "mpstat -P ALL 2 5", "solaris": "mpstat 2 5", "aix": "mpstat 2 5"},
    ),
    Probe(
        "Network traffic",
        ("nic.rx_bytes", "nic.tx_bytes", "ring.rx_packets"),
        {"linux": "sar -n DEV 2 5", "solaris": "nicstat 2 5", "aix": "nmon -f -s 2 -c 5"},
    ),
    Probe("Threads", ("thread.cpu", "thread.user", "process.time"), {"linux": "pidstat -t 2 5"}),
    Probe("TCP windows and retransmits", ("flow.rtt",), {"linux": "ss -tinm"}),
    Probe("Protocol counters", ("net.counter",), _twice("nstat -asz")),
    Probe("Listen queues", ("listener.queue",), {"linux": "ss -lnt"}),
    Probe("Interrupts by CPU", ("irq.count",), _twice("cat /proc/interrupts")),
    Probe("Disk queues", ("disk.queue", "disk.busy"), {"linux": "iostat -xty 2 5"}),
    Probe("Reclaim and swapping", ("ram.scanned", "ram.swap_in"), {"linux": "sar -B -W -r 2 5"}),
    Probe(
        "CPU throttling", ("cgroup.periods",), _twice("grep . {cgroup}/cpu.stat {cgroup}/cpu.max")
    ),
    Probe(
        "Cycles per instruction",
        ("core.cycles", "core.kernel_cycles", "core.cpi"),
        {
            "linux": "perf stat -a -e cycles,instructions sleep 10",
            "solaris": "cpustat -c PAPI_tot_cyc,PAPI_tot_ins,sys 2 5",
        },
    ),
    Probe(
        "Memory bandwidth",
        ("memory.read_bytes", "memory.total_bytes"),
        {
            "linux": "pcm-memory 2 -i=5",
            "solaris": "busstat -w dram0,pic0=mem_reads,pic1=mem_writes 2 5",
        },
    ),
    Probe(
        "Socket links",
        ("link.total_bytes", "link.data_bytes", "link.utilization"),
        {"linux": "pcm 2 -i=5", "solaris": "amd64htcpu 2"},
    ),
)


def probes_for(metrics: list[str]) -> list[Probe]:
    found = {one.what: one for metric in metrics for one in PROBES if metric in one.metrics}
    return list(found.values())


def shortfall(view: View, probe: Probe) -> str | None:
    """Why the input does not give what this would. None if it does."""
    if probe.is_known:
        return None if probe.is_known(view.inventory) else "not in the input"
    tables = [view.run.tables[name] for name in probe.metrics if name in view.run.tables]
    if view.one_socket and "link.utilization" in probe.metrics:
        return None
    if not tables:
        return "not in the input"
    if all(table.basis == "since-boot" for table in tables):
        levels = "listener.queue" in probe.metrics or "flow.rtt" in probe.metrics
        return None if levels else "only totals since boot"
    if "cpu.idle" in probe.metrics and view.cpus.empty and view.cpu_count != 1:
        return "only the mean of all CPUs"
    if "cpu.idle" in probe.metrics and "cpus" in view.run.seen_in_part:
        return "only some of the CPUs"
    if "nic.rx_bytes" in probe.metrics and "traffic" in view.run.seen_in_part:
        return "only a part of it"
    if "thread.cpu" in probe.metrics and "process.cpu" in view.run.tables:
        return "only whole processes"
    if "cpu.hz" in probe.metrics:
        return None
    return "only one sample" if all(table.is_one_glance for table in tables) else None


def command_of(view: View, probe: Probe) -> str | None:
    # Inside a container, the root of the tree is the container's own group.
    places = (group.directory for group in view.inventory.cgroups.values())
    cgroup = shlex.quote(next(filter(None, places), "/sys/fs/cgroup"))
    command = probe.commands.get(view.inventory.os or "linux")
    host = view.inventory
    if command and command.startswith("pcm") and "AMD" in f"{host.cpu_model}":
        return "sudo narrows record -d 30"  # PCM runs only on Intel's CPUs
    if command and "{nic}" in command:
        command = command.replace("{nic}", _nic(view) or "eth0")
    return command and command.replace("{cgroup}", cgroup)


def _nic(view: View) -> str | None:
    moved = view.any_basis("nic.rx_packets").add(view.any_basis("nic.tx_packets"), fill_value=0)
    names = [*map(str, moved.sort_values(ascending=False).index), *view.inventory.nics]
    usable = (n for n in names if n not in ("lo", UNNAMED_NIC) and shlex.quote(n) == n)
    return next(usable, None)


def network_survey(view: View) -> list[str]:
    """All that a network benchmark needs. Pasted with their prompts, they read as a transcript."""
    nic = _nic(view)
    if view.inventory.os == "solaris":
        snapshot = ["date", "kstat -p -c net"]
        return [*snapshot, "mpstat 2 5", "intrstat 2 2", *snapshot]
    if view.inventory.os == "aix":
        snapshot = ["date", f"entstat -d {nic or 'ent0'}"]
        return [*snapshot, "mpstat 2 5", "lparstat 2 2", *snapshot]
    counts = ["nic.counter", "nic.rx_bytes", "net.counter", "irq.count"]
    lacking = {one.metrics[0] for one in probes_for(counts) if shortfall(view, one)}
    files = {"nic.rx_bytes": "net/dev", "net.counter": "net/snmp", "irq.count": "interrupts"}
    paths = [f"/proc/{file}" for metric, file in files.items() if metric in lacking]
    snapshot = [f"ethtool -S {nic or 'eth0'}"] * ("nic.counter" in lacking)
    snapshot += [f"cat {' '.join(paths)}"] * bool(paths)
    snapshot = ["date", *snapshot] if snapshot else []
    facts = ["facts.port", "facts.driver", "facts.pci"]
    facts += ["facts.dimms"] * any(name.startswith("memory.") for name in view.run.tables)
    wait = open_commands(view, ["cpu.idle"]) or ["sleep 10"] * bool(snapshot)
    return [*open_commands(view, facts), *snapshot, *wait, *snapshot]


def open_commands(view: View, metrics: list[str]) -> list[str]:
    """Those that would give what the input lacks of these."""
    commands = (command_of(view, one) for one in probes_for(metrics) if shortfall(view, one))
    return list(dict.fromkeys(filter(None, commands)))
