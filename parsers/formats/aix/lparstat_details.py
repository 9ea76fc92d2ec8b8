"""lparstat -i: how the partition is configured."""

import re

from narrows.parsers.formats.aix.partition import Partition
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import fields, integer
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.text.numbers import decimal, whole

_SIGN = re.compile(r"^[ \t]*Online Virtual CPUs\s*:", re.M)


def parse(document: Document) -> Reading:
    values = dict(fields(document.text.splitlines()))
    kind = values.get("Type", "")
    smt = re.search(r"SMT(?:-(\d))?", kind)
    threads = int(smt[1] or 2) if smt else 1
    memory = whole(values.get("Online Memory", "").removesuffix("MB"))
    reading, entitled = Reading(), decimal(values.get("Entitled Capacity", ""))
    Partition(
        logical_cpus=(integer(values.get("Online Virtual CPUs")) or 0) * threads or None,
        entitlement=entitled if kind.startswith("Shared") else None,
        mode=values.get("Mode", ""),
        memory_bytes=int(memory) * 2**20 if memory else None,
    ).describe(reading.inventory)
    reading.inventory.hostname = values.get("Node Name") or None
    reading.inventory.hypervisor = "PowerVM"
    return reading


FORMAT = Format("lparstat -i", "AIX", "lparstat -i", showing(_SIGN, "Entitled Capacity"), parse)
