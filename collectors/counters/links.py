"""Where each socket link leads."""

from __future__ import annotations

import re
import struct
from typing import Union

from narrows.collectors.counters import sysfs
from narrows.collectors.counters.host import Host
from narrows.collectors.counters.plan import Plan

FarEnd = Union[int, str]  # a socket, or "I/O"

# Family 10h: node N is PCI device 0x18 + N, and these are registers of its function 0.
_FIRST_NODE, _ROUTES, _LINK_TYPES, _LINK_STRIDE = 0x18, 0x40, 0x98, 0x20
_CONNECTED, _NOT_COHERENT = 1, 4
_HT_LINKS = 4


def far_ends(host: Host, plan: Plan) -> dict[str, FarEnd]:
    """By link, for those that the host tells of."""
    pmus = {pmu.name: pmu for pmu in host.uncore}
    ends: dict[str, FarEnd] = {}
    for counter in plan.counters:
        if counter.event.role == "upi_data":
            pmu = pmus[counter.pmu]
            for cpu, wiring in zip(pmu.cpus, pmu.dies):
                die = re.fullmatch(r"upi_\d+,die_(\d+)", wiring)
                if die and int(die[1]) < len(pmu.cpus):
                    ends[counter.instances[cpu]] = host.sockets.get(pmu.cpus[int(die[1])], 0)
    sockets = [host.sockets.get(cpu, 0) for cpu in host.node_cpus]
    if plan.generation.hypertransport and len(set(sockets)) == len(sockets):
        for (node, link), end in _hypertransport(len(sockets)).items():
            ends[f"{sockets[node]}/{link}"] = sockets[end] if isinstance(end, int) else end
    return ends


def _hypertransport(nodes: int) -> dict[tuple[int, int], FarEnd]:
    spaces = [
        sysfs.read_bytes("bus/pci/devices", f"0000:00:{_FIRST_NODE + node:02x}.0", "config")
        for node in range(nodes)
    ]
    if any(len(space) < 256 for space in spaces):  # all but root see only the first 64 bytes
        return {}

    def register(node: int, offset: int) -> int:
        return int(struct.unpack_from("<I", spaces[node], offset)[0])

    def route(node: int, to: int) -> int:
        """A bit for each link that requests may leave by."""
        return register(node, _ROUTES + 4 * to) >> 1 & 0xF

    ends: dict[tuple[int, int], FarEnd] = {}
    for node in range(nodes):
        listed = sysfs.read(f"devices/system/node/node{node}/distance").split()
        distances = dict(enumerate(map(int, listed)))
        for link in range(_HT_LINKS):
            kind = register(node, _LINK_TYPES + _LINK_STRIDE * link)
            beyond = [to for to in range(nodes) if route(node, to) >> link & 1]
            # A link also carries what its neighbour passes on to nodes further away.
            least = min((distances.get(to, 0) for to in beyond), default=0)
            nearest = [to for to in beyond if distances.get(to, 0) == least]
            if kind & _CONNECTED and kind & _NOT_COHERENT:
                ends[node, link] = "I/O"
            elif len(nearest) == 1:
                ends[node, link] = nearest[0]
    return ends
