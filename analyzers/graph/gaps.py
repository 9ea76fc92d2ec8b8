"""What an input lacks, and the commands that would supply it."""

from dataclasses import replace

from narrows.analyzers.diagnosis import Verdict
from narrows.analyzers.graph.probes import (
    Probe,
    command_of,
    network_survey,
    open_commands,
    probes_for,
    shortfall,
)
from narrows.analyzers.graph.stalls import stall_evidence
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View
from narrows.analyzers.phrases import capitalized
from narrows.analyzers.thresholds import BACKGROUND_PACKETS, ROOMY
from narrows.model.credentials import shown_command
from narrows.model.metrics import METRICS
from narrows.model.run import NotMeasured

_HARDWARE = ["core.cycles", "memory.read_bytes", "link.utilization"]
_NETWORK = ["cpu.idle", "nic.rx_bytes", "thread.cpu", "flow.rtt"]
_OF_NETWORKS = ("nic.", "ring.", "irq.", "softirq.", "softnet.", "qdisc.", "flow.", "net.")
# People send the tool that shows what they suspect. By the start of its metrics' names: what
# would bear that suspicion out.
_SUSPICIONS = {
    ("cgroup.periods", "cgroup.cpu"): ["cgroup.periods", "thread.cpu"],
    ("cgroup.memory", "pressure.memory"): ["ram.scanned"],
    ("listener.", "sockets."): ["listener.queue", "net.counter"],
    ("disk.busy",): ["cpu.idle", "thread.cpu", "disk.queue"],
}
_ANY_HOST = ["cpu.idle", "thread.cpu", "disk.queue"]
_FULL_FRAME = 1500  # bytes
_MOST_FOR_A_LEAD, _MOST_ASKED = 2, 3  # commands


class Gaps:
    def __init__(self, system: System, verdict: Verdict, settled_by: tuple[str, ...]) -> None:
        """`settled_by` is the metrics that the verdict's kind declares."""
        self._system, self._view, self._verdict = system, system.view, verdict
        self._settled_by = list(settled_by)
        self._recorded = system.view.run.collector_cpu is not None

    def not_measured(self) -> list[NotMeasured]:
        view, run = self._view, self._view.run
        found = [replace(gap, what=capitalized(gap.what)) for gap in run.not_measured]
        for probe, why in [] if self._recorded else self._open(self._bearing()):
            command = command_of(view, probe)
            how = f"Add the output of `{command}`, run during the load" if command else ""
            if view.inventory.os in (None, "linux"):
                how += ", or use `narrows record`"
            how = how or "narrows reads no tool that gives this on this system"
            found.append(
                NotMeasured(probe.what, why, f"{how}.", probe.metrics[0].partition(".")[0])
            )
        untimed = (name for name, table in run.tables.items() if table.basis == "untimed")
        if any(name not in METRICS or METRICS[name].kind == "count" for name in untimed):
            why = "the time between the snapshots is not known"
            found.append(NotMeasured("Rates", why, "Give it with --elapsed SECONDS."))
        return found + (_ceilings(view) if self._recorded or self._of_a_network() else [])

    def ask_for(self, leads: list[str]) -> list[str]:
        """Commands to run during the load, for a verdict that is undecided or only a lead.

        `leads` is what bears on the figures that stand out.
        """
        view, undecided = self._view, self._verdict.kind == "unknown"
        if not undecided and (self._recorded or self._verdict.confidence != "low"):
            return []
        load = view.run.load
        command = f"-- {shown_command(load.command)}" if load and load.command else "-d 30"
        recording = [f"narrows record {command}"]
        if self._recorded:
            return self._fuller_recording(command)
        if not undecided:
            return self._commands(self._settled_by or self._bearing())[:_MOST_FOR_A_LEAD]
        if view.inventory.os in (None, "linux") and (commands := self._commands(leads)):
            return commands[:_MOST_ASKED]
        if self._is_stalled() and (commands := self._commands(_HARDWARE)):
            return [*self._dimms(), *commands]
        is_unix = view.inventory.os in ("solaris", "aix")
        if is_unix or (self._of_a_network() and not self._suspicions()):
            return network_survey(view) or recording
        return [*self._dimms(), *self._commands(self._bearing())][:_MOST_ASKED] or recording

    def _fuller_recording(self, command: str) -> list[str]:
        """Never the very command that made this capture."""
        for insides in self._system.insides:
            client = next((known.client for known in insides.known if known.client), None)
            if client and not insides.answers:
                return [f"narrows record --login '{client}' {command}"]
        return [] if self._view.run.profile else [f"sudo narrows record {command}"]

    def _dimms(self) -> list[str]:
        """Memory traffic says little until its ceiling is known."""
        host = self._view.inventory
        counted = any(name.startswith("memory.") for name in self._view.run.tables)
        known = host.dimms or host.memory_speed or host.memory_ceiling
        return ["sudo dmidecode -t memory"] * (counted and not known and host.os in (None, "linux"))

    def _open(self, metrics: list[str]) -> list[tuple[Probe, str]]:
        return [(one, why) for one in probes_for(metrics) if (why := shortfall(self._view, one))]

    def _commands(self, metrics: list[str]) -> list[str]:
        return open_commands(self._view, metrics)

    def _bearing(self) -> list[str]:
        """The metrics that bear on this evidence, the most telling first."""
        view, load = self._view, self._view.run.load
        metrics = [*self._settled_by, *self._suspicions()]
        if view.run.profile:  # code is hot, but nothing says whether the CPUs are full or capped
            metrics += ["cpu.idle", "cgroup.periods"]
        if load and (load.operation in ("transaction", "IO") or load.protocol == "disk"):
            metrics += ["disk.queue", "cpu.idle", "thread.cpu"]
        elif load and load.operation == "request":
            metrics += ["cpu.idle", "thread.cpu", "nic.rx_bytes"]
        if self._of_a_network():
            metrics += _NETWORK
        counted = any(
            name.startswith(("core.", "memory.", "link.")) and table.source != "turbostat"
            for name, table in view.run.tables.items()
        )
        busy = (self._system.mean_occupied or 0) >= ROOMY and not view.cpus.empty
        if counted or busy or self._is_stalled() or (load and load.protocol == "memory"):
            metrics += ["cpu.idle", *_HARDWARE]
        return metrics or _ANY_HOST

    def _suspicions(self) -> list[str]:
        names = self._view.run.tables
        # A monitor that lists everything shows no suspicion.
        if "cpu.idle" in names and self._of_a_network():
            return []
        return [
            metric
            for starts, metrics in _SUSPICIONS.items()
            if any(name.startswith(starts) for name in names)
            for metric in metrics
        ]

    def _is_stalled(self) -> bool:
        return bool(self._system.cpu_bound is not False and stall_evidence(self._system))

    def _of_a_network(self) -> bool:
        view, load = self._view, self._view.run.load
        if load and load.operation == "op" and load.protocol in ("tcp", "udp", "rdma"):
            return True
        if view.basis("nic.rx_bytes") == "timed":
            moved = sum(sum(view.rates(f"nic.{way}_bytes")) for way in ("rx", "tx"))
            packets = sum(sum(view.rates(f"nic.{way}_packets")) for way in ("rx", "tx"))
            return bool(max(packets, moved / _FULL_FRAME) >= BACKGROUND_PACKETS)
        counted = any(name.startswith(_OF_NETWORKS) for name in view.run.tables)
        cards = any(one.is_network for one in view.inventory.pci.values())
        return counted or (not view.run.tables and bool(view.inventory.nics or cards))


def _ceilings(view: View) -> list[NotMeasured]:
    moved = view.rates("nic.rx_bytes").add(view.rates("nic.tx_bytes"), fill_value=0)
    if moved.empty or not moved.max():
        return []
    name = str(moved.idxmax())
    nic = view.nic(name)
    if nic.virtual or nic.lower:
        return []
    found = []
    linux = view.inventory.os in (None, "linux")
    if not nic.speed:
        how = "Give it with --facts" + (", or add the output of `ethtool`." if linux else ".")
        found.append(NotMeasured(f"Line rate of {name}", "its speed is not known", how, "nic"))
    device = view.inventory.pci.get(nic.pci or "")
    if device is None or not device.width:
        how = "Give it with --facts" + (
            ", or add `ethtool -i` and `sudo lspci -vv`." if linux else "."
        )
        found.append(
            NotMeasured(f"PCIe link of {name}", "its speed and width are not known", how, "pcie")
        )
    return found
