"""Tie the parts of an Intel I/O stack to the PCIe root ports that they count."""

from __future__ import annotations

from narrows.collectors.counters.host import Host, Pmu
from narrows.collectors.counters.tables.shapes import Stacks


def port_masks(
    pmu: Pmu, host: Host, stacks: Stacks, unmapped: dict[int, str]
) -> dict[int, dict[int, str]]:
    """Each ch_mask to count with, and the root port that it stands for on each reading CPU."""
    whole_stack = (1 << stacks.parts) - 1
    if not pmu.dies:
        return {whole_stack: unmapped}
    by_part: dict[int, dict[int, str]] = {}
    alone = True
    for cpu, bus in zip(pmu.cpus, pmu.dies):
        ports = [port for port in host.ports if bus and port.startswith(bus + ":")]
        for port in ports:
            part = int(port[-4:-2], 16) - stacks.first_device
            if host.ports[port] and 0 <= part < stacks.parts:
                by_part.setdefault(1 << part, {})[cpu] = port
                alone = alone and len(ports) == 1
    if alone and len(by_part) > 1:
        # One mask applies on every socket. Lone cards in different parts can share the widest.
        return {
            whole_stack: {cpu: port for found in by_part.values() for cpu, port in found.items()}
        }
    return by_part
