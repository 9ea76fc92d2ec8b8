"""What one block of entstat -d says about an adapter itself: link, slot and interrupts."""

import re
from typing import Literal

from narrows.model.inventory import Inventory, Irq, Nic, PciDevice
from narrows.model.quantities import scaled
from narrows.parsers.formats.linux.common import integer
from narrows.parsers.text.numbers import decimal

_SPEED = re.compile(r"(?:Physical Port Speed|Media Speed Running):\s*([\d.,]+)\s*([GM])bps")
_SOURCE = re.compile(r"^[ \t]*(\d+)[ \t]+NIC (TX,RX|TX|RX)[ \t]*$", re.M)
_DIRECTIONS: dict[str, Literal["rx", "tx", "both"]] = {"TX,RX": "both", "TX": "tx", "RX": "rx"}
_FEATURES = {
    "Transmit TCP Segmentation Offload": "tcp-segmentation-offload",
    "Receive TCP Segment Aggregation": "large-receive-offload",
}
# As lsattr's hash_mode spells them.
_HASHES = (
    ("source and destination", "src_dst_port"),
    ("source", "src_port"),
    ("destination ip", "default"),
    ("destination", "dst_port"),
)
_STANDARD_MTU = 1500


def field(block: str, name: str) -> str:
    match = re.search(rf"^[ \t]*{name}:(.*)", block, re.M | re.I)
    return match[1].strip() if match else ""


def describe(name: str, block: str, inventory: Inventory) -> None:
    nic = inventory.nic(name)
    kind = re.search(r"Device Type:\s*(?!Hardware Address)(\S.*)", block)
    description = kind[1].strip() if kind else ""
    nic.virtual = "Virtual" in description or "Shared Ethernet" in description
    nic.mac = field(block, "Hardware Address") or None
    nic.attributes |= {"device_type": description} if description else {}
    # Adapter Data Rate adds both directions, so it is no use as the speed.
    if speed := _SPEED.search(block):
        nic.speed = scaled(decimal(speed[1]) or 0, speed[2]) or None
    for label, feature in _FEATURES.items():
        if (state := field(block, label)) in ("Enabled", "Disabled"):
            nic.features[feature] = state == "Enabled"
    if state := field(block, "Transmit and receive flow control status"):
        nic.pause = dict.fromkeys(("rx", "tx"), state == "Enabled")
    # With jumbo frames allowed, the interface may still use less.
    if field(block, "Jumbo Frames") == "Disabled":
        nic.mtu = _STANDARD_MTU
    _describe_aggregate(nic, block)
    _describe_slot(name, description, block, inventory)
    _describe_interrupts(name, block, inventory)


def _describe_aggregate(nic: Nic, block: str) -> None:
    if "Statistics for every adapter" in block:
        mode, hashed = field(block, "Operating mode"), field(block, "Hash mode").lower()
        nic.bond_mode = "8023ad" if "802.3ad" in mode else mode.lower().removesuffix(" mode")
        nic.bond_hash = next((short for words, short in _HASHES if words in hashed), None)
    elif real := field(block, "Real Adapter"):
        nic.lower = [real]


def _describe_slot(name: str, description: str, block: str, inventory: Inventory) -> None:
    width = re.search(r"PCI-Express X(\d{1,2})\b", block)
    if not width:
        return
    # AIX prints no bus address here, so ports that share a card are not known to.
    inventory.nic(name).pci = key = f"{name} adapter"
    inventory.pci[key] = PciDevice(
        description=description or None,
        class_code=0x0200,
        speed=decimal(field(block, "PCIe Link Speed").partition(" ")[0]),
        width=int(width[1]),
        max_payload=integer(field(block, "TLP Size")) or None,
        max_read_request=integer(field(block, "MRR Size")) or None,
    )


def _describe_interrupts(name: str, block: str, inventory: Inventory) -> None:
    """Sources are listed in the order of the queues that they serve."""
    queues = {"RX": 0, "TX": 0}
    for level, role in _SOURCE.findall(block):
        ring = queues[role[-2:]]
        inventory.irqs[level] = Irq(device=name, ring=ring, direction=_DIRECTIONS[role])
        for direction in role.split(","):
            queues[direction] += 1
