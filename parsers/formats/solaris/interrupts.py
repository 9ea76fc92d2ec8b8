"""mdb's ::interrupts on x86: the CPU of each vector. With -d it names the device."""

import re

from narrows.model.inventory import Irq
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.formats.solaris.devices import interface_of

_HEADING = re.compile(r"^[ \t]*(?:IRQ\s+Vect(?:or)?|CPU/Vect\s+IRQ)\s+IPL\s+Bus\s", re.M)
_TYPE = r"(?:Fixed|MSI-X|MSI|IPI)"
_TAIL = r"\s+\d+\s+(?:-|0x\w+/0x\w+)\s+(?P<name>\S.*)"
_ROWS = (
    re.compile(rf"(?P<key>\d+)\s+0x\w+\s.*?{_TYPE}\s+(?P<cpu>\d{{1,5}}|all|ALL){_TAIL}"),
    re.compile(rf"(?P<key>(?P<cpu>\d{{1,5}}|-)/0x\w+)\s.*?{_TYPE}{_TAIL}"),
)
_WRAPPED_AT = 72  # a line at least this long may have been cut at the terminal's edge


def parse(document: Document) -> Reading:
    reading = Reading()
    irqs = reading.inventory.irqs
    cut: Irq | None = None
    for line in map(str.strip, document.text.splitlines()):
        if row := next(filter(None, (pattern.fullmatch(line) for pattern in _ROWS)), None):
            cpus = [int(row["cpu"])] if row["cpu"].isdecimal() else []
            irq = irqs[row["key"].replace("/", ":")] = Irq(row["name"], effective=cpus)
            cut = irq if len(line) >= _WRAPPED_AT or line.endswith(",") else None
        elif cut and re.fullmatch(r"[\w#]+(?:, ?[\w#]*)*", line):
            cut.name, cut = cut.name + line, None
    for irq in irqs.values():
        devices = (interface_of(name.strip()) for name in irq.name.split(","))
        irq.device = next(filter(None, devices), None)
    return reading


FORMAT = system_format(
    "Solaris", "::interrupts", "echo ::interrupts -d | mdb -k", showing(_HEADING, " IPL"), parse
)
SIGNS = Signs("mdb", "instant")
