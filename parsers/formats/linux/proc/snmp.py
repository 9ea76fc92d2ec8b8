"""/proc/net/snmp and /proc/net/netstat: a line of names, then a line of values."""

import re
from collections.abc import Hashable

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells, without_last_word
from narrows.parsers.formats.linux.protocols import GROUPS, add_counters
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds
from narrows.parsers.formats.signs import Opening, Signs

_COMMAND = "cat /proc/net/snmp /proc/net/netstat"
_VALUE = re.compile(rf"-?{COUNT}")


def _parse(document: Document) -> Reading:
    reading = Reading()
    cut = bool(re.search(r": .* -?\d+$", document.text.rpartition("\n")[2]))
    cells = whole_cells(without_last_word(document) if cut else document, reading)
    names: dict[str, list[str]] = {}
    for layout in read_rounds(document, reading, cells, _key):
        counters = {}
        for line, (group, *words) in enumerate(layout.words):
            if not all(map(_VALUE.fullmatch, words)):
                names[group] = words
            elif group in names and (cut or len(words) == len(names[group])):
                columns = layout.figures(line, range(1, len(words) + 1)).T[:, :, None]
                for name, column in zip(names[group], columns, strict=False):
                    counters[f"{group[:-1]}.{name}"] = column
        add_counters(layout, counters)
    return reading


def _key(words: list[str]) -> Hashable | None:
    """IcmpMsg may take several pairs of lines."""
    if len(words) < 2 or not re.fullmatch(f"(?:{GROUPS}):", words[0]):
        return None
    return words[0], len(words) if _VALUE.fullmatch(words[1]) else words[1]


FORMAT = linux_format(
    "/proc/net/snmp",
    _COMMAND,
    rf"({GROUPS}): [A-Za-z]\w+ [A-Za-z].*\n\s*\1: -?\d",
    _parse,
    unfolds=True,
)
SIGNS = Signs(
    openings=(
        Opening(r"Ip: Forwarding ", "snapshot", r"/proc/net/snmp"),
        Opening(r"TcpExt: Syncookies", "snapshot", r"/proc/net/netstat"),
    )
)
