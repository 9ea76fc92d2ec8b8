"""`ip link` and `ip address`, with -s for counters and -d for details."""

import re
from itertools import pairwise

import numpy as np

from narrows.model.devices import device_kind, stated_kind
from narrows.model.inventory import UNNAMED_NIC, Inventory, Nic
from narrows.parsers.drivers import is_virtual
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, named_nic, whole_cells
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import Layout, read_repeats
from narrows.parsers.formats.signs import Opening, Signs

_HEADING = r"\d+: ([^\s:@]+)(?:@(\S+))?: <([\w,-]*)> mtu ([0-9]{1,6}) (.*)"
_COLUMNS = re.compile(r"([RT]X): +(bytes .*)")
_METRICS = {"bytes": "bytes", "packets": "packets", "errors": "errors", "dropped": "drops"}
_STACKED = ("vlan", "macvlan")
# With -d, a line that starts with one of these says what the device's master is.
_MEMBER_OF = {"bond_slave": "bond", "team_slave": "team", "bridge_slave": "bridge"}


def _parse(document: Document) -> Reading:
    reading = Reading()
    for layout in read_repeats(document, reading, whole_cells(document, reading), _HEADING):
        _read(layout, reading.inventory)
    return reading


def _read(layout: Layout, inventory: Inventory) -> None:
    name, under, columns = "", None, None
    masters: dict[str, tuple[str, bool]] = {}
    for number, line in enumerate(map(" ".join, layout.words)):
        if match := re.match(_HEADING, line):
            name, under = match[1], match[2]
            nic = named_nic(inventory, name)
            nic.mtu = int(match[4]) or None
            nic.virtual = nic.virtual or "LOOPBACK" in match[3]
            if master := re.search(r"\bmaster (\S+)", match[5]):
                masters[name] = (master[1], "SLAVE" in match[3].split(","))
            under = None if re.fullmatch(r"if\d+|NONE|", under or "") else under
            if under and device_kind(name, Nic()) in _STACKED:
                nic.lower = [under]
            elif under and device_kind(name, Nic()) == "veth":
                nic.peer = under
        elif line.startswith("vf "):
            name = ""  # what follows counts a virtual function's traffic
        elif name and columns:
            _add_counters(layout, number, name, columns)
        elif name:
            _read_details(inventory.nics[name], line, under)
            if name in masters and (kind := _MEMBER_OF.get(line.partition(" ")[0])):
                inventory.nic(masters[name][0]).kind = kind
        columns = _COLUMNS.match(line)
    _join_masters(inventory, masters)


def _add_counters(layout: Layout, line: int, nic: str, columns: re.Match[str]) -> None:
    way, names, words = columns[1].lower(), columns[2].split(), layout.words[line]
    # With -h the figures are rounded, as 1.2G, and their differences mean nothing.
    if len(words) != len(names) or not all(re.fullmatch(COUNT, word) for word in words):
        return
    counts = layout.cells.figures(layout.codes(line, range(len(names))), suffixed=np.nan)
    row = dict(zip(names, counts.T[:, :, None], strict=True))
    if "dropped" in row:
        row["dropped"] += row.get("missed", 0)  # as /proc/net/dev counts them
    if "missed" in row:
        layout.add("nic.rx_missed", [nic], row["missed"])
    for column, what in _METRICS.items():
        if column in row:
            layout.add(f"nic.{way}_{what}", [nic], row[column])


def _read_details(nic: Nic, line: str, under: str | None) -> None:
    words = line.split()
    after = dict(pairwise(words))
    kind = words[0]
    nic.mac = after.get("link/ether", nic.mac)
    if kind in ("inet", "inet6") and (address := after.get(kind, "").partition("/")[0]):
        nic.addresses = list(dict.fromkeys([*nic.addresses, address]))
    if re.fullmatch("[1-9][0-9]{0,5}", after.get("maxmtu", "")):
        nic.max_mtu = int(after["maxmtu"])
    if after.get("parentbus") == "pci":
        nic.pci = after.get("parentdev")
    if kind == "bond":
        nic.bond_mode, nic.bond_hash = after.get("mode"), after.get("xmit_hash_policy")
    if (known := stated_kind(Nic(kind=kind))) is not None:
        nic.kind = kind
        carrier = under or (after.get("dev") if known == "tunnel" else None)
        if carrier and known in (*_STACKED, "tunnel"):
            nic.lower = [carrier]
        nic.peer = under if known == "veth" else None
    nic.virtual = nic.virtual or is_virtual(kind)


def _join_masters(inventory: Inventory, masters: dict[str, tuple[str, bool]]) -> None:
    for member, (name, enslaved) in masters.items():
        master = inventory.nic(name)
        # Without -d, a master that enslaves nothing may be a VRF, which packets do not cross.
        if member not in master.lower and (enslaved or device_kind(name, master) != "port"):
            master.lower.append(member)


def _with_heading(text: str, _: tuple[str, ...]) -> str | None:
    """The MTU that a heading must have is read as none."""
    if len(re.findall(r"^ *RX: +bytes +packets", text, re.M)) != 1:
        return None
    return f"1: {UNNAMED_NIC}: <> mtu 0 state UNKNOWN\n{text}"


FORMAT = linux_format(
    "ip link", "ip -s -d link", _HEADING, _parse, unfolds=True, passed_over=r"link/|inet"
)
SIGNS = Signs(
    "ip",
    "instant",
    openings=(Opening(r"\d+: \S+: <", "hint", r"^ip .*link"),),
    headless=_with_heading,
)
