"""The CPUs that each interrupt may use, by `grep .` or from a sosreport's own files."""

import re

from narrows.model.cpu_lists import cpus_from_list, list_from_mask
from narrows.model.inventory import Irq
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import LineStart, linux_format, whole_lines
from narrows.parsers.formats.reading import Reading

_FILE = r"proc/irq/([0-9]{1,6})/(smp|effective)_affinity(_list)?"
_LINE = LineStart(rf"/?{_FILE}:\s*([0-9a-f][0-9a-f,-]*)")


def _own_file(document: Document) -> str | None:
    paths = [word for word in (*document.command, document.name) if re.search(f"{_FILE}$", word)]
    lone = re.fullmatch(r"[0-9a-f,-]+\s*", document.text)
    return paths[0][paths[0].rindex("proc/irq/") :] if paths and lone else None


def _recognises(document: Document) -> bool:
    return bool(_LINE.search(document.text) or _own_file(document))


def _parse(document: Document) -> Reading:
    reading = Reading()
    own = _own_file(document)
    for line in whole_lines(document, reading, whole=r"^$"):
        if match := _LINE.line.fullmatch(f"{own}:{line}" if own else line):
            irq = reading.inventory.irqs.setdefault(match[1], Irq())
            listed = match[3] or "-" in match[4]
            cpus = cpus_from_list(match[4] if listed else list_from_mask(match[4]))
            if match[2] == "smp":
                irq.affinity = cpus
            else:
                irq.effective = cpus
    return reading


FORMAT = linux_format(
    "interrupt affinities", "grep . /proc/irq/*/smp_affinity_list", _recognises, _parse
)
