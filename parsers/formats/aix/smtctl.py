"""smtctl: which logical CPUs share a processor."""

import re

from narrows.model.inventory import Cpu
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs

_BOUND = re.compile(r"Bind processor (\d{1,5}) is bound with proc(\d{1,5})")
_THREADS = re.compile(r"proc(\d{1,5}) has (\d{1,2}) SMT threads")


def parse(document: Document) -> Reading:
    cores = {int(cpu): int(core) for cpu, core in _BOUND.findall(document.text)}
    # The heading's "supports up to" is the most that the machine offers, not the mode.
    threads = {int(core): int(count) for core, count in _THREADS.findall(document.text)}
    if not cores:
        cores = dict(enumerate(core for core, count in threads.items() for _ in range(count)))
    reading = Reading()
    reading.inventory.cpus = {cpu: Cpu(core=core) for cpu, core in cores.items()}
    return reading


FORMAT = system_format("AIX", "smtctl", "smtctl", showing(_THREADS, "SMT threads"), parse)
SIGNS = Signs("smtctl", "instant")
