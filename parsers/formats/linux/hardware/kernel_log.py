"""dmesg: each card's PCIe link as its driver loads, and the messages that report trouble."""

import re

from narrows.model.inventory import PciDevice
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading

_NETWORK_CLASS = 0x0200
_LINK = r"(\d{1,3}(?:\.\d)?) GT/s (?:PCIe )?x(\d{1,2}) link"
_LINE = re.compile(
    r"(\w+) ([0-9a-f]{4,5}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7])[^:\n]*: "
    r"\S+ Gb/s available PCIe bandwidth"
    rf"(?:, limited by | \(){_LINK}(?: at \S+ \(capable of \S+ Gb/s with {_LINK})?"
)
_STAMPED = r"(?:\[ *\d+\.\d+\]|\[\w{3} \w{3} [ \d:]{16}\]|\S.{10,70} kernel:) "
_STAMP = re.compile(rf"^ *{_STAMPED}", re.MULTILINE)
_TROUBLES = {
    "pcie-errors": ["PCIe Bus Error: severity"],
    "cpu-heat": ["cpu clock throttled", "power limit notification"],
    "send-hang": ["NETDEV WATCHDOG", " Unit Hang", "TX timeout"],
    "link-down": ["NIC Link is Down"],
    "lost-interrupt": [": nobody cared"],
    "iommu-faults": ["IO_PAGE_FAULT", "DMAR: [DMA "],
    "no-free-pages": ["page allocation failure"],
    "out-of-memory": ["invoked oom-killer", "ut of memory: Kill"],
    "memory-errors": [" CE memory ", " UE memory "],
    "conntrack-full": ["table full, dropping packet"],
    "gpu-faults": ["NVRM: Xid"],
    "hung-task": [" blocked for more than "],
    "stuck-cpu": ["soft lockup - CPU", "detected stalls on CPU", "self-detected stall on CPU"],
    "unstable-tsc": ["Marking clocksource 'tsc' as unstable", "Marking TSC unstable"],
    "disk-errors": ["I/O error, dev ", "timeout, aborting", "timeout, reset", "exception Emask"],
    "syn-flood": ["ossible SYN flooding on port"],
    "tcp-memory": ["TCP: out of memory", "too many orphaned sockets"],
    "neighbours-full": ["neighbor table overflow", "Neighbour table overflow"],
}


def _troubles(text: str) -> dict[str, float]:
    counts = {name: sum(map(text.count, phrases)) for name, phrases in _TROUBLES.items()}
    return {name: count for name, count in counts.items() if count}


def recognises(document: Document) -> bool:
    if "available PCIe bandwidth" in document.text and _LINE.search(document.text):
        return True
    head = document.text[:400_000]
    return bool(_STAMP.search(head) or "dmesg" in document.command) and bool(_troubles(head))


def parse(document: Document) -> Reading:
    """The link given is the narrowest between the card and the CPU, so it stands for the card's."""
    reading = Reading()
    links = "\n".join(line for line in document.text.split("\n") if "PCIe bandwidth" in line)
    for driver, address, speed, width, best_speed, best_width in _LINE.findall(links):
        reading.inventory.pci[address] = PciDevice(
            speed=float(speed),
            width=int(width),
            max_speed=float(best_speed or speed),
            max_width=int(best_width or width),
            driver=None if driver == "pci" else driver,
            # Besides the PCI core, it is network drivers that ask for this line.
            class_code=None if driver == "pci" else _NETWORK_CLASS,
        )
    reading.totals("log.messages", _troubles(document.text))
    return reading


FORMAT = Format("dmesg", "Linux", "dmesg", recognises, parse)
