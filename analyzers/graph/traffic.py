"""Which ports carried the load, and what their traffic costs on the wire."""

from dataclasses import dataclass, replace

import pandas as pd

from narrows.analyzers.diagnosis import Direction
from narrows.analyzers.graph.drops import all_drops
from narrows.analyzers.graph.stack import EDGES, ENDS, SPREADERS
from narrows.analyzers.graph.view import View, summed, under
from narrows.analyzers.thresholds import MINOR_TRAFFIC, SOURCES_AGREE

ETHERNET_HEADER = 14
# Checksum, preamble and gap: on the wire, but not in a driver's byte count.
WIRE_OVERHEAD = 24
SHORTEST_FRAME = 60
USUAL_MTU = 1500
_HEADERS = {"tcp": 52, "udp": 28}  # with IPv4, and TCP's timestamps
_ACK_BYTES = 66
_CHECKSUM = 4  # in a port's physical count of bytes, and not in the kernel's


@dataclass(frozen=True)
class Traffic:
    """One direction of one port."""

    nic: str
    direction: Direction
    bytes: float  # a second, Ethernet headers included
    packets: float | None  # as counted; with offloads, several frames can count as one
    mtu: int | None
    inferred: bool = False  # from the load tool's payload, shared evenly between the ports
    bypassing: float = 0.0  # of `bytes`, what the kernel never saw: RDMA, DPDK or a guest's VF

    @property
    def frames(self) -> float:
        largest = (self.mtu or USUAL_MTU) + ETHERNET_HEADER
        if self.packets and self.mtu is None and self.bytes / self.packets <= 9216:
            return self.packets  # may be jumbo frames
        return max(self.packets or 0.0, self.bytes / largest)

    @property
    def frame_bytes(self) -> float:
        return self.bytes / self.frames if self.frames else 0.0

    @property
    def wire_bits(self) -> float:
        return self.frames * (max(self.frame_bytes, SHORTEST_FRAME) + WIRE_OVERHEAD) * 8


def port_traffic(view: View) -> list[Traffic]:
    """Every port's traffic, busiest first. A bond, VLAN or bridge is left to what is under it."""
    found = []
    for way in ("rx", "tx"):
        counted = {traffic.nic: traffic for traffic in _counted(view, way)}
        own = filter(None, (_own_part(view, traffic, counted) for traffic in counted.values()))
        found += [_with_bypass(view, traffic, counted) for traffic in own]
    return sorted(found or _inferred(view), key=lambda traffic: -traffic.bytes)


def carrying(ports: list[Traffic]) -> list[Traffic]:
    """Those that matter to the load. Beside a real port, virtual ones only repeat its traffic."""
    return [port for port in ports if port.bytes >= MINOR_TRAFFIC * ports[0].bytes > 0]


def distinct(view: View, ports: list[Traffic]) -> list[Traffic]:
    """Each packet once: at the outermost layer of devices that carries the load."""
    ports = [
        one for one in ports if (view.stack.kind(one.nic), one.direction) != ("loopback", "rx")
    ]
    loaded = carrying(ports) or ports
    outermost = min((_depth(view, port.nic) for port in loaded), default=0)
    return [port for port in ports if _depth(view, port.nic) <= outermost]


def history(view: View, ports: list[Traffic]) -> "pd.Series[float] | None":
    """Their bytes a second at each sample, from the counters that their means came from."""
    parts: list[pd.Series[float] | None] = []
    for port in ports:
        own, physical, rdma = (
            view.history(f"{group}.{port.direction}_bytes", [port.nic])
            for group in ("nic", "port", "rdma")
        )
        parts += [own] if not port.bypassing else [own, rdma] if physical is None else [physical]
    return summed(parts)


def on_the_wire(view: View, ports: list[Traffic]) -> list[Traffic]:
    """The same, with each VF's traffic added to that of the port whose wire it shares."""
    wires: dict[tuple[str, Direction], Traffic] = {}
    for port in ports:
        name = view.nic(port.nic).function_of or port.nic
        if other := wires.get((name, port.direction)):
            port = _joined(other, port.bytes, port.frames, port.bypassing)
        wires[name, port.direction] = replace(port, nic=name)
    return sorted(wires.values(), key=lambda traffic: -traffic.bytes)


def _depth(view: View, name: str) -> int:
    """A layer's traffic is repeated in those further in, where the stack is not known."""
    kind, nic = view.stack.kind(name), view.nic(name)
    if kind in EDGES or (kind in SPREADERS and nic.lower):
        return 0
    layers = (SPREADERS, ("vlan", "macvlan"), () if nic.peer else ENDS, ("veth",), ("bridge",))
    return next((at for at, kinds in enumerate(layers, 1) if kind in kinds), len(layers) + 1)


def _own_part(view: View, traffic: Traffic, counted: dict[str, Traffic]) -> Traffic | None:
    """What the devices under it do not show, as a synthetic device's when its VF is away."""
    under_it = view.stack.nearest_below(traffic.nic, counted)
    if not under_it:
        return traffic
    rest = 1 - sum(counted[name].bytes for name in under_it) / (traffic.bytes or 1)
    if not traffic.bytes or rest < MINOR_TRAFFIC:
        return None
    packets = traffic.packets and traffic.packets * rest
    return replace(traffic, bytes=traffic.bytes * rest, packets=packets)


def _with_bypass(view: View, traffic: Traffic, counted: dict[str, Traffic]) -> Traffic:
    """Add what crossed the port unseen by the kernel. Dropped packets are not traffic."""
    name, way = traffic.nic, traffic.direction
    size, packets = (view.rate(f"port.{way}_{unit}", name) for unit in ("bytes", "packets"))
    if size:
        seen = [
            traffic,
            *(one for one in counted.values() if view.nic(one.nic).function_of == name),
        ]
        dropped = all_drops(view, name, view.rates) if way == "rx" else 0.0
        frames = packets or size / (traffic.frame_bytes or USUAL_MTU)
        kept = max(1 - dropped / frames, 0.0)
        extra = (size - _CHECKSUM * frames) * kept - sum(one.bytes for one in seen)
        more = frames * kept - sum(one.frames for one in seen)
        # Padding swells the bytes alone, and a card that merges packets their number alone.
        if extra >= SOURCES_AGREE * size and more > SOURCES_AGREE**2 * frames:
            return _joined(traffic, extra, more, extra)
    elif rdma := view.rate(f"rdma.{way}_bytes", name):
        frames = view.rate(f"rdma.{way}_packets", name) or rdma / USUAL_MTU
        return _joined(traffic, rdma, frames, rdma)
    return traffic


def _joined(traffic: Traffic, size: float, frames: float, bypassing: float) -> Traffic:
    return replace(
        traffic,
        bytes=traffic.bytes + size,
        packets=traffic.frames + frames,
        mtu=None,
        bypassing=traffic.bypassing + bypassing,
    )


def _counted(view: View, direction: Direction) -> list[Traffic]:
    sizes = view.rates(f"nic.{direction}_bytes")
    rings = view.rates(f"ring.{direction}_bytes")
    names = {*map(str, sizes.index), *(str(key).rpartition("/")[0] for key in rings.index)}
    for metric in ("port", "rdma"):  # an InfiniBand port may have no interface
        names |= set(map(str, view.rates(f"{metric}.{direction}_bytes").index))
    return [
        Traffic(
            name,
            direction,
            float(sizes[name] if name in sizes.index else under(rings, name).sum()),
            packet_rate(view, name, direction),
            view.nic(name).mtu,
        )
        for name in sorted(names)
    ]


def packet_rate(view: View, nic: str, direction: Direction) -> float | None:
    total = view.rate(f"nic.{direction}_packets", nic)
    rings = under(view.rates(f"ring.{direction}_packets"), nic)
    return total if total is not None or rings.empty else float(rings.sum())


def _inferred(view: View) -> list[Traffic]:
    load = view.run.load
    ports = {
        name: nic
        for name, nic in view.inventory.nics.items()
        if nic.speed and not (nic.virtual or nic.lower or nic.function_of)
    }
    if not load or not load.bits_per_second or load.protocol in ("disk", "memory") or not ports:
        return []
    ways: dict[str | None, tuple[Direction, ...]] = {"receive": ("rx",), "both": ("rx", "tx")}
    directions = ways.get(load.direction, ("tx",))
    headers = _HEADERS.get(load.protocol or "tcp", 0)
    all_speed = sum(nic.speed or 0 for nic in ports.values())
    found = []
    for name, nic in ports.items():
        payload = load.bits_per_second / 8 * (nic.speed or 0) / all_speed / len(directions)
        each = (nic.mtu or USUAL_MTU) - headers
        if load.protocol == "udp" and load.message_bytes:
            each = min(each, int(load.message_bytes))
        packets = payload / max(each, 1)
        size = payload + packets * (headers + ETHERNET_HEADER)
        if len(directions) == 2 and load.protocol != "udp":
            size, packets = size + packets / 2 * _ACK_BYTES, packets * 1.5
        found += [Traffic(name, way, size, packets, nic.mtu, True) for way in directions]
    return found
