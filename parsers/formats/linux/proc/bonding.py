"""/proc/net/bonding/BOND: the mode, the hash and the members."""

import re
from pathlib import PurePosixPath

from narrows.model.inventory import Inventory, Nic
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import fields, integer, linux_format, whole_lines
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs

# To the names that sysfs and `ip link` use.
_MODES = {
    "round-robin": "balance-rr",
    "active-backup": "active-backup",
    "xor": "balance-xor",
    "broadcast": "broadcast",
    "802.3ad": "802.3ad",
    "transmit load": "balance-tlb",
    "adaptive load": "balance-alb",
}


def _parse(document: Document) -> Reading:
    reading = Reading()
    parts = re.split(r"(?m)^(?=[ \t]*Bonding Mode:)", "\n".join(whole_lines(document, reading)))
    for number, part in enumerate(parts[1:]):
        name = _name(document) if len(parts) == 2 else None
        _read_bond(name or f"bond{number}", part, reading.inventory)
    return reading


def _name(document: Document) -> str | None:
    """The file does not hold the bond's name: its path does."""
    for word in (*document.command, document.name):
        path = PurePosixPath(word)
        if path.parent.name == "bonding" and re.fullmatch(r"[\w.-]{1,15}", path.name):
            return path.name
    named = re.search(r"bond\d+", PurePosixPath(document.name).name)
    return document.device or (named[0] if named else None)


def _read_bond(name: str, text: str, inventory: Inventory) -> None:
    own, *members = (
        dict(fields(part.split("\n"))) for part in re.split(r"(?=Slave Interface:)", text)
    )
    bond = inventory.nic(name)
    bond.driver = "bonding"
    mode = own.get("Bonding Mode", "")
    bond.bond_mode = next((short for key, short in _MODES.items() if key in mode), mode or None)
    bond.bond_hash = own.get("Transmit Hash Policy", "").partition(" ")[0] or None
    if active := own.get("Currently Active Slave"):
        bond.attributes["active member"] = active
    for values in members:
        if member := values.get("Slave Interface"):
            bond.lower.append(member)
            _read_member(inventory.nic(member), values, own.get("Aggregator ID"))


def _read_member(nic: Nic, values: dict[str, str], aggregator: str | None) -> None:
    if speed := integer(values.get("Speed")):
        nic.speed = speed * 1e6
    nic.mac = values.get("Permanent HW addr")
    for label in ("MII Status", "Link Failure Count"):
        if label in values:
            nic.attributes[label.lower()] = values[label]
    # Under 802.3ad, a member outside the active aggregator is up and carries nothing.
    if aggregator and "Aggregator ID" in values:
        nic.attributes["aggregated"] = "yes" if values["Aggregator ID"] == aggregator else "no"


FORMAT = linux_format("/proc/net/bonding", "cat /proc/net/bonding/BOND", "Bonding Mode: ", _parse)
SIGNS = Signs(
    openings=(Opening(r"Ethernet Channel Bonding Driver", "snapshot", r"/proc/net/bonding"),)
)
