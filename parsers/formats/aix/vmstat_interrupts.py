"""AIX vmstat -i: interrupts by level. entstat -d says which adapter and queue a level is."""

import re

from narrows.model.inventory import Irq
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, showing, system_format

_HEADING = re.compile(r"^[ \t]*priority\s+level\s+type\s+count\s+module", re.M)
_ROW = re.compile(r"^[ \t]*\d+[ \t]+(\d+)[ \t]+[a-z]+[ \t]+(-?\d{1,20})[ \t]+([^\s(]+)\(", re.M)
_BITS = 32  # printed as signed


def parse(document: Document) -> Reading:
    reading = Reading()
    samples = []
    for table in _HEADING.split(document.text)[1:]:
        counts: dict[str, float] = {}
        for level, count, module in _ROW.findall(table):
            reading.inventory.irqs[level] = Irq(module.rpartition("/")[2])
            counts[f"{level}/all"] = counts.get(f"{level}/all", 0) + int(count) % 2**_BITS
        samples.append(counts)
    if seconds := document.interval:
        # After the totals since boot, each table counts one interval.
        for counts in samples[1:]:
            rates = {key: count / seconds for key, count in counts.items()}
            reading.sample("irq.count", rates, seconds=seconds)
    if not reading.samples:
        for counts in samples:
            reading.totals("irq.count", counts, wrap_bits=_BITS)
    return reading


FORMAT = system_format(
    "AIX", "vmstat -i", "vmstat -i, before and after", showing(_HEADING, "priority"), parse
)
