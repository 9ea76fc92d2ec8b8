"""entstat -d and netstat -v: totals for each adapter and each of its queues."""

import re
from collections import defaultdict
from collections.abc import Iterator

from narrows.model.inventory import Inventory
from narrows.parsers.formats.aix.entstat_adapter import describe, field
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.numbers import whole

_TITLE = re.compile(r"ETHERNET STATISTICS \(ent?(\d+)\)")
_OTHER_TITLE = re.compile(r"(?:FIBRE CHANNEL|FC) STATISTICS REPORT")
_COUNT = r"[ \t]*(\d[\d,.]{0,26})"
# The two columns of the first table: transmit on the left, receive on the right.
_PAIRS = (
    ("Packets", "Packets", "packets"),
    ("Bytes", "Bytes", "bytes"),
    ("Transmit Errors", "Receive Errors", "errors"),
    ("Packets Dropped", "Packets Dropped", "drops"),
)
# Each metric is the sum of those of its labels that the block has.
_SINGLES = {
    "nic.rx_ring_drops": ("No Resource Errors", "Hypervisor Receive Failures"),
    "nic.rx_buffer_drops": ("DMA Overrun",),
    "nic.tx_stops": ("S/W Transmit Queue Overflow",),
    "nic.rx_pause": ("Number of XOFF packets received",),
    "nic.tx_pause": ("Number of XOFF packets transmitted",),
}
_OTHERS = ("Hypervisor Send Failures", "Packets Discarded by Adapter", "No mbuf Errors")
_QUEUE = re.compile(
    r"(Receive|Transmit) (?:Q(\d{1,4}) Statistics:|statistics for [RT]XQ number: (\d{1,4}))"
)
_QUEUE_LABELS = {
    "packets": r"(?:Q Packets|Number of (?:receive|transmit) packets)",
    "bytes": r"(?:Q Bytes|Number of (?:receive|transmit) bytes)",
    "drops": r"(?:Receive Q Dropped Packets|Number of receive packet drops)",
}
_ELAPSED = re.compile(r"Elapsed Time: (\d{1,6}) days (\d\d?) hours (\d\d?) minutes (\d\d?) seconds")
# Queue 0 takes what the hash does not, such as broadcasts: far less than an even share.
_CONTROL_SHARE = 0.02

Totals = dict[str, dict[str, float]]


def parse(document: Document) -> Reading:
    reading = Reading(clock="uptime")
    for sample in _samples(document.text):
        totals: Totals = defaultdict(dict)
        for name, block in sample.items():
            describe(name, block, reading.inventory)
            _count_adapter(name, block, totals)
            _count_queues(name, block, totals, reading.inventory)
        _join_aggregates(sample, reading.inventory)
        at = _elapsed(next(iter(sample.values())))
        for metric, values in totals.items():
            reading.totals(metric, values, at)
    return reading if reading.snapshots else Reading()


def _samples(text: str) -> Iterator[dict[str, str]]:
    """Blocks by adapter. The interface enN is the adapter entN."""
    pieces = _TITLE.split(text)[1:]
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return in_turn((f"ent{number}", _OTHER_TITLE.split(block)[0]) for number, block in pairs)


def _count(label: str, text: str) -> float | None:
    match = re.search(f"{label}:{_COUNT}", text)
    return whole(match[1]) if match else None


def _count_adapter(name: str, block: str, totals: Totals) -> None:
    for left, right, series in _PAIRS:
        if row := re.search(rf"^[ \t]*{left}:{_COUNT}[ \t]+{right}:{_COUNT}", block, re.M):
            for direction, text in zip(("tx", "rx"), row.groups(), strict=True):
                if (value := whole(text)) is not None:
                    totals[f"nic.{direction}_{series}"][name] = value
    for metric, labels in _SINGLES.items():
        if values := [value for label in labels if (value := _count(label, block)) is not None]:
            totals[metric][name] = sum(values)
    for label in _OTHERS:
        if (value := _count(label, block)) is not None:
            totals["nic.counter"][f"{name}/{label}"] = value


def _count_queues(name: str, block: str, totals: Totals, inventory: Inventory) -> None:
    nic = inventory.nic(name)
    packets: Totals = {"rx": {}, "tx": {}}
    pieces = _QUEUE.split(block)[1:]
    for word, short, long, body in zip(*(pieces[at::4] for at in range(4)), strict=True):
        direction, ring = "rx" if word == "Receive" else "tx", int(short or long)
        for series, label in _QUEUE_LABELS.items():
            value = _count(label, body)
            if value is not None and (direction, series) != ("tx", "drops"):
                totals[f"ring.{direction}_{series}"][f"{name}/{ring}"] = value
                packets[direction].setdefault(str(ring), value)
    nic.channels = {direction: len(rings) for direction, rings in packets.items() if rings}
    received = packets["rx"]
    if len(received) > 1 and received.get("0", 1e30) < _CONTROL_SHARE * sum(received.values()):
        nic.control_rings = [0]


def _join_aggregates(sample: dict[str, str], inventory: Inventory) -> None:
    """An EtherChannel's members are the blocks that follow it."""
    names = list(sample)
    for position, (name, block) in enumerate(sample.items(), start=1):
        if "Statistics for every adapter" in block:
            count = int(whole(field(block, "Number of adapters")) or 0)
            inventory.nic(name).lower = names[position : position + count]


def _elapsed(block: str) -> float | None:
    """Seconds since the counters were cleared, which times two snapshots of one adapter."""
    match = _ELAPSED.search(block)
    if not match:
        return None
    days, hours, minutes, seconds = map(int, match.groups())
    return float(((days * 24 + hours) * 60 + minutes) * 60 + seconds) or None


FORMAT = system_format(
    "AIX",
    "entstat",
    "entstat -d ent0, before and after",
    showing(_TITLE, "ETHERNET STATISTICS"),
    parse,
    passed_over=r"\d|[A-Z][\w ()]*[: ] +\d|VLAN",
)
SIGNS = Signs("entstat", "instant", openings=(Opening(r"ETHERNET STATISTICS \(", "hint"),))
