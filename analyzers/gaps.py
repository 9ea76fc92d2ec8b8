"""What an input lacks, and the commands that would supply it."""

import shlex

from narrows.analyzers.view import View
from narrows.model.inventory import UNNAMED_NIC
from narrows.model.run import NotMeasured

_RECORD = "Record the run with `narrows record`"
# Any one of the metrics fills the gap.
_GAPS = (
    (("cpu.idle",), "Time on each CPU", "`mpstat` for every CPU during the load"),
    (("nic.rx_bytes", "nic.tx_bytes", "ring.rx_packets"), "Network traffic", "two snapshots"),
    (("thread.cpu", "thread.user"), "Threads", "`pidstat -t` or the like"),
    (("flow.rtt", "net.counter"), "TCP windows and retransmits", "`ss -tim` and `nstat`"),
    (("core.cycles", "core.kernel_cycles", "core.cpi"), "Cycles per instruction", "core counters"),
    (("memory.read_bytes", "memory.total_bytes"), "Memory bandwidth", "memory counters"),
    (("link.total_bytes", "link.data_bytes", "link.utilization"), "Socket links", "link counters"),
)


def not_measured(view: View) -> list[NotMeasured]:
    run = view.run
    found = list(run.not_measured)
    if run.collector_cpu is None:
        for metrics, what, cure in _GAPS:
            bases = {view.basis(metric) for metric in metrics}
            if bases & {"timed", "untimed"} or (what == "Socket links" and view.one_socket):
                continue
            why = "only totals since boot" if "since-boot" in bases else "not in the input"
            how = (
                f"{_RECORD}, or add {cure}."
                if view.inventory.os in (None, "linux")
                else f"Add {cure}."
            )
            found.append(NotMeasured(what, why, how))
    if "untimed" in {table.basis for table in run.tables.values()}:
        why = "the time between the snapshots is not known"
        found.append(NotMeasured("Rates", why, "Give it with --elapsed SECONDS."))
    return found + _ceilings(view)


def _ceilings(view: View) -> list[NotMeasured]:
    moved = view.rates("nic.rx_bytes").add(view.rates("nic.tx_bytes"), fill_value=0)
    if moved.empty or not moved.max():
        return []
    name = str(moved.idxmax())
    nic = view.nic(name)
    if nic.virtual or nic.lower:
        return []
    found = []
    if not nic.speed:
        how = "Add the output of `ethtool` for it, or give the speed with --facts."
        found.append(NotMeasured(f"Line rate of {name}", "its speed is not known", how))
    device = view.inventory.pci.get(nic.pci or "")
    if device is None or not device.width:
        how = "Add `ethtool -i` and `lspci -vv` run as root, or give the link with --facts."
        found.append(NotMeasured(f"PCIe link of {name}", "its speed and width are not known", how))
    return found


def commands_to_ask_for(view: View) -> list[str]:
    """To run during the load. Pasted with their prompts, the output reads as a transcript."""
    moved = view.any_basis("nic.rx_packets").add(view.any_basis("nic.tx_packets"), fill_value=0)
    names = [*map(str, moved.sort_values(ascending=False).index), *view.inventory.nics]
    usable = (
        name for name in names if name not in ("lo", UNNAMED_NIC) and shlex.quote(name) == name
    )
    nic = next(usable, None)
    if view.inventory.os == "solaris":
        snapshot = ["date", "kstat -p -c net"]
        return [*snapshot, "mpstat 2 5", "intrstat 2 2", *snapshot]
    if view.inventory.os == "aix":
        snapshot = ["date", f"entstat -d {nic or 'ent0'}"]
        return [*snapshot, "mpstat 2 5", "lparstat 2 2", *snapshot]
    if view.run.collector_cpu is not None:
        command = view.run.load.command if view.run.load else []
        return [
            f"narrows record --profile -- {shlex.join(command)}"
            if command
            else "narrows record --profile -d 30"
        ]
    nic = nic or "eth0"
    snapshot = ["date", f"ethtool -S {nic}", "cat /proc/net/dev /proc/net/snmp /proc/interrupts"]
    hardware = [f"ethtool {nic}", f"ethtool -i {nic}", "sudo lspci -vv"]
    if any(name.startswith("memory.") for name in view.run.tables):
        hardware.append("sudo dmidecode -t memory")
    return [*hardware, *snapshot, "mpstat -P ALL 2 5", *snapshot]
