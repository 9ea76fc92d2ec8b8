"""How evenly a NIC's receive rings share its packets."""

import re
from dataclasses import dataclass

import pandas as pd

from narrows.analyzers.graph.view import View
from narrows.analyzers.thresholds import RING_SKEW


@dataclass(frozen=True)
class RingSpread:
    nic: str
    shares: "pd.Series[float]"  # by ring, for the rings in service
    packets: float

    @property
    def skew(self) -> float:
        """The hottest ring's packets over an even share."""
        return float(self.shares.max()) * len(self.shares)

    @property
    def hot(self) -> list[int]:
        return [
            int(ring) for ring in self.shares.index[self.shares * len(self.shares) >= RING_SKEW]
        ]


def ring_spreads(view: View) -> list[RingSpread]:
    """For each NIC whose rings were counted during the run, busiest first."""
    names = {str(key).rpartition("/")[0] for key in view.amounts("ring.rx_packets").index}
    spreads = []
    for name in sorted(names):
        packets = in_service(view, name, view.rings(name))
        if total := float(packets.sum()):
            spreads.append(RingSpread(name, packets / total, total))
    return sorted(spreads, key=lambda spread: -spread.packets)


def hashed_rings(view: View, name: str) -> int | None:
    """The most rings that the card's hash can reach, where it has more."""
    limits, card = view.stack.traits(name), view.inventory.pci.get(view.nic(name).pci or "")
    described = (card.description if card else None) or ""
    exempt = bool(limits.rss_rings_unless and re.search(limits.rss_rings_unless, described))
    beyond = max(view.nic(name).rss_table, default=0) >= (limits.rss_rings or 0)
    return None if exempt or beyond else limits.rss_rings


def in_service(view: View, name: str, packets: "pd.Series[float]") -> "pd.Series[float]":
    """Several drivers list every ring that they could have, and some keep one for control."""
    nic = view.nic(name)
    packets = packets.drop(nic.control_rings, errors="ignore") if nic.control_rings else packets
    if most := hashed_rings(view, name):
        packets = packets[(packets.index < most) | (packets > 0)]
    active = packets > 0
    if count := nic.channels.get("combined", 0) + nic.channels.get("rx", 0):
        return packets[(packets.index < count) | active]
    wired = {irq.ring for irq in view.inventory.irqs.values() if irq.device == name} - {None}
    if wired:
        return packets[packets.index.isin(wired) | active]
    used = int(active.sum())
    only_the_first_few = used > 1 and bool(active.iloc[:used].all())
    return packets[active] if only_the_first_few else packets
