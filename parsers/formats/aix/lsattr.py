"""lsattr -El for an adapter (entN) or its interface (enN), and -Rl for the most queues."""

import re
from collections import Counter

from narrows.model.inventory import Inventory, Nic
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

_ROW = re.compile(r"^[ \t]*([a-z]\w*[ \t]+\S.*?)[ \t]+(?:True|False)\+?[ \t]*$", re.M)
_RANGE = re.compile(r"^[ \t]*\d+\.\.\.(\d{1,6}) \(\+\d+\)", re.M)
_QUEUES = {"queues_rx": "rx", "queues_tx": "tx", "rx_que_num": "rx", "tx_que_num": "tx"}
_RING_SIZES = {
    "rx_max_pkts": "rx",
    "tx_max_pkts": "tx",
    "rxdesc_que_sz": "rx",
    "txdesc_que_sz": "tx",
}
_FEATURES = {
    "large_send": "tcp-segmentation-offload",
    "large_receive": "large-receive-offload",
    "chksum_offload": "rx-checksumming",
}
_NETWORK = {*_QUEUES, *_FEATURES, "mtu", "jumbo_frames", "adapter_names", "alt_addr", "netaddr"}


def recognises(document: Document) -> bool:
    if "lsattr" in document.command and "..." in document.text:
        return bool(_RANGE.search(document.text) and _QUEUES.keys() & set(document.option("a")))
    if "True" not in document.text and "False" not in document.text:
        return False
    return any(row.split()[0] in _NETWORK for row in _ROW.findall(document.text))


def parse(document: Document) -> Reading:
    reading = Reading()
    names = re.findall(
        r"(?<![a-z])(?:-\w*l)?ent?(\d+)\b", " ".join((*document.command, document.name))
    )
    nic = reading.inventory.nic(f"ent{names[0]}" if names else document.nic)
    if most := _RANGE.search(document.text):
        for name in _QUEUES.keys() & set(document.option("a")):
            nic.max_channels[_QUEUES[name]] = int(most[1])
    nic.attributes = _attributes(_ROW.findall(document.text))
    _interpret(nic, reading.inventory)
    return reading


def _attributes(rows: list[str]) -> dict[str, str]:
    """A value can be empty, so the description's column is found first."""
    starts = Counter(word.start() for row in rows for word in list(re.finditer(r"\S+", row))[1:3])
    lined_up = [start for start, count in starts.items() if count == len(rows) > 2]
    described_at = max(lined_up, default=None)
    attributes = {}
    for row in rows:
        name, value = row.split()[:2]
        if described_at is not None and row[len(name) : described_at].isspace():
            # Either the value is empty, or only the values line up.
            value = "" if re.match(r"[A-Z]\S* \S", row[described_at:]) else value
        attributes[name] = value
    return attributes


def _interpret(nic: Nic, inventory: Inventory) -> None:
    attributes = nic.attributes
    for table, target in ((_QUEUES, nic.channels), (_RING_SIZES, nic.ring_sizes)):
        for name, direction in table.items():
            if count := decimal(attributes.get(name, "")):
                target[direction] = int(count)
    nic.features = {
        feature: attributes[name] == "yes"
        for name, feature in _FEATURES.items()
        if attributes.get(name) in ("yes", "no")
    }
    if attributes.get("flow_ctrl") in ("yes", "no"):
        nic.pause = dict.fromkeys(("rx", "tx"), attributes["flow_ctrl"] == "yes")
    nic.mtu = int(decimal(attributes.get("mtu", "")) or 0) or None
    nic.addresses = [attributes["netaddr"]] if attributes.get("netaddr") else []
    if members := attributes.get("adapter_names"):
        nic.lower = members.split(",")
        nic.bond_mode, nic.bond_hash = attributes.get("mode"), attributes.get("hash_mode")
        for member in nic.lower:
            inventory.nic(member)


FORMAT = system_format("AIX", "lsattr", "lsattr -El ent0", recognises, parse)
SIGNS = Signs("lsattr", "instant")
