"""/proc/interrupts: once, in a timed series, or only the rows that grep kept."""

import re
from itertools import takewhile

import numpy as np

from narrows.model.inventory import Cpu
from narrows.parsers.drivers import describe_irq
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.linux.proc.cpu_columns import SOFTIRQS, cpu_heading, cpu_table
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds
from narrows.parsers.formats.signs import Opening, Signs

_CHIP = r"(?:\S*(?:MSI|APIC|GIC|XICS|XIVE|xen-|XT-PIC)|[A-Za-z].{0,60}? \d+ (?:Edge|Level) )"
_DEVICE_ROW = rf"\d+:(?:[ \t]*\d+\b)+[ \t]+{_CHIP}"
_SIGN = rf"{_DEVICE_ROW}|CPU\d+(?:[ \t]+CPU\d+)*\s*\n[ \t]*(?!{SOFTIRQS})[\w/]+:[ \t]*\d"
_ROW = rf"(?!{SOFTIRQS}|(?:ERR|MIS|Err|BAD):)[\w/]{{1,12}}: \d"
# What stands between the chip and the handlers: the hardware's number and the trigger.
_WIRING = re.compile(r"(?:(?:\d+|0x[0-9a-f]+)?\s*(?:-[\w-]+|Level|Edge)(?:\s+|$)|\d+\s+)")
_WIDTH = 32


def _parse(document: Document) -> Reading:
    reading = Reading()
    document = document.edited(r":(?=\d{10} )", ": ")
    # A row's counts are whole once its description has begun.
    cells = whole_cells(document, reading, whole=r":[\s\d]+[^\s\d]|\D$")
    irqs, cpus = reading.inventory.irqs, list[str]()
    for layout in read_rounds(document, reading, cells, cpu_table(_ROW)):
        rows: dict[str, int] = {}
        for line, (label, *words) in enumerate(layout.words):
            if label.startswith("CPU") and (heading := cpu_heading(" ".join([label, *words]))):
                cpus = heading
                continue
            key, count = label[:-1], sum(1 for _ in takewhile(str.isdecimal, words))
            if not cpus and re.match(_DEVICE_ROW, " ".join([label, *words])):
                cpus = [str(cpu) for cpu in range(count)]
            if cpus and count == len(cpus) and ((rest := " ".join(words[count:])) or key.isupper()):
                key += ".2" * (key in rows)
                rows[key] = line
                if key not in irqs:
                    irqs[key] = describe_irq(*_name_and_chip(key, rest))
        lines = np.repeat(list(rows.values()), len(cpus))
        counts = layout.figures(lines, np.tile(np.arange(len(cpus)) + 1, len(rows)))
        layout.add("irq.count", [f"{key}/{cpu}" for key in rows for cpu in cpus], counts, _WIDTH)
    reading.inventory.cpus = {int(cpu): Cpu() for cpu in cpus} if irqs else {}
    return reading


def _name_and_chip(key: str, rest: str) -> tuple[str, str]:
    if not key.isdecimal():
        return rest or key, ""
    chip, _, handlers = rest.partition(" ")
    handlers = handlers.strip()
    # Some chips have a space in their name ("Hyper-V PCIe MSI"), so look past it for the wiring.
    wiring = re.search(rf"(?:^|\s){_WIRING.pattern}", handlers)
    return (handlers[wiring.end() :] if wiring else handlers), chip


FORMAT = linux_format("/proc/interrupts", "cat /proc/interrupts", _SIGN, _parse, unfolds=True)
SIGNS = Signs(
    openings=(Opening(r"CPU\d+(?:\s+CPU\d+)*\s*$", "snapshot", r"/proc/(interrupts|softirqs)"),)
)
