"""nstat, and /proc/net/snmp6, which has the same names and no rate."""

import re
from dataclasses import replace

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.linux.protocols import GROUPS, add_counters
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds, starting
from narrows.parsers.formats.signs import Opening, Signs

_COMMAND = "nstat -asz"
_ROW = rf"({GROUPS})([A-Z]\w+)[ \t]+({COUNT})(?:[ \t]+\d+[.,]\d)?[ \t]*$"


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, whole=r"[.,]\d\s*$")
    for layout in read_rounds(document, reading, cells, starting(f"(?=(\\S+)){_ROW}")):
        names = (re.sub(f"^({GROUPS})", r"\1.", words[0]) for words in layout.words)
        add_counters(layout, layout.named(names, 1))
    if "nstat" in document.command[:1] and not (
        document.has_flag("a") or "--ignore" in document.command
    ):
        # Pairing these would subtract one difference from another.
        reading.samples = [replace(one, basis="since-boot") for one in reading.snapshots]
        reading.snapshots = []
        reading.warnings.append(
            f"{document.name}: without -a, nstat counts from boot or from its own last run, and "
            f"does not say which. Run `{_COMMAND}` before and after."
        )
    return reading


FORMAT = linux_format("nstat", _COMMAND, _ROW, _parse, unfolds=True)
SIGNS = Signs("nstat", "instant", openings=(Opening(r"#(?:kernel|\d+\.\d+ sampling)", "snapshot"),))
