"""bindintcpu -q: the CPUs that an interrupt level is bound to."""

import re

from narrows.model.inventory import Irq
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs

_LINE = re.compile(r"Interrupt level (\d+) is (?:unbound|bound to cpu\(s\):([\d, \t]*))")


def parse(document: Document) -> Reading:
    reading = Reading()
    for level, cpus in _LINE.findall(document.text):
        bound = [int(cpu) for cpu in re.findall(r"\d{1,5}", cpus)]
        reading.inventory.irqs[level] = Irq(affinity=bound)
    return reading


FORMAT = system_format(
    "AIX", "bindintcpu", "bindintcpu -q LEVEL", showing(_LINE, "Interrupt level "), parse
)
SIGNS = Signs("bindintcpu", "instant")
