"""What the forms of lspci share: function headings, and who is whose parent."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from narrows.model.inventory import PciDevice

Role = Literal["endpoint", "root-port", "upstream", "downstream", "other"]

# With -P the address is a path, as 00:1c.0/00.0, or with -PP as 00:1c.0/01:00.0.
HEADING = (
    r"(?:(?P<domain>[0-9a-f]{4,5}):)?(?:[0-9a-f:.]{4,7}/)*"
    r"(?P<address>[0-9a-f]{2}:[01][0-9a-f]\.[0-7]) "
    r"(?P<kind>[A-Za-z0-9][^:\n]{1,60}): (?P<name>.*)"
)
_CLASS_CODES = {
    "SCSI storage controller": 0x0100,
    "IDE interface": 0x0101,
    "RAID bus controller": 0x0104,
    "SATA controller": 0x0106,
    "Serial Attached SCSI controller": 0x0107,
    "Non-Volatile memory controller": 0x0108,
    "Ethernet controller": 0x0200,
    "Infiniband controller": 0x0207,
    "Network controller": 0x0280,
    "VGA compatible controller": 0x0300,
    "3D controller": 0x0302,
    "Host bridge": 0x0600,
    "ISA bridge": 0x0601,
    "PCI bridge": 0x0604,
    "USB controller": 0x0C03,
    "Fibre Channel": 0x0C04,
    "InfiniBand": 0x0C06,
    "Processing accelerators": 0x1200,
}
_BRIDGES = 0x06


class Function(NamedTuple):
    address: str
    device: PciDevice
    lines: list[str]


def functions(lines: list[str]) -> Iterator[Function]:
    """Each function, as far as its heading describes it, and the lines under that."""
    current = None
    for line in lines:
        if match := re.fullmatch(HEADING, line.strip()):
            if current:
                yield current
            current = Function(
                f"{match['domain'] or '0000'}:{match['address']}",
                _described(match["kind"], match["name"]),
                [],
            )
        elif current:
            current.lines.append(line.strip())
    if current:
        yield current


def _described(kind: str, name: str) -> PciDevice:
    numeric = re.search(r"(?:^|\[|Class )([0-9a-f]{4})\]?$", kind)
    code = int(numeric[1], 16) if numeric else _CLASS_CODES.get(kind)
    return PciDevice(
        role="other" if code is not None and code >> 8 == _BRIDGES else "endpoint",
        description=re.sub(r" \((?:rev|prog-if) .*", "", name) or None,
        class_code=code,
    )


def set_parents(devices: Mapping[str, PciDevice], secondary_buses: Mapping[str, int]) -> None:
    """A bridge is the parent of everything on its secondary bus, which lies beyond its own."""
    bridges = {
        f"{address.split(':')[0]}:{bus:02x}": address
        for address, bus in secondary_buses.items()
        if bus > int(address.split(":")[1], 16)
    }
    for address, device in devices.items():
        device.parent = bridges.get(address.rpartition(":")[0])
