"""Most of ethtool's answers are a title that names the interface, then `name: value` lines."""

import re
from collections.abc import Callable

from narrows.model.inventory import Nic
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import fields, integer, linux_format, whole_lines
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.formats.signs import Opening, Signs

ANY_TITLE = re.compile(
    r"\s*(?:(?:Settings|Features|\w+ parameters|RX flow hash indirection table) for \S+.*:"
    r"|NIC statistics:)"
)


def section_format(
    name: str, command: str, title: str, read: Callable[[list[str], Nic], None]
) -> Format:
    """A format that gives `read` each `TITLE for INTERFACE:` and the lines under it."""
    heading = rf"(?:{title}) for ([^\s:@]+)(?:@\S+)?(?: with \d+ RX ring\(s\))?:[ \t]*$"

    def parse(document: Document) -> Reading:
        reading = Reading()
        sections: list[tuple[str, list[str]]] = []
        body: list[str] = []
        for line in whole_lines(document, reading):
            if match := re.match(heading, line.lstrip()):
                body = [line]
                sections.append((match[1], body))
            elif ANY_TITLE.fullmatch(line):
                body = []
            else:
                body.append(line)
        for device, lines in sections:
            nic = reading.inventory.nics.get(device, Nic())
            read(lines, nic)
            if nic == Nic():
                reading.warnings.append(f"{document.name}: {name} gave no values for {device}.")
            else:
                reading.inventory.nics[device] = nic
        return reading

    return linux_format(name, command, heading, parse)


def query(options: str, title: str, read: Callable[[list[str], Nic], None]) -> tuple[Format, Signs]:
    """`options` is a pattern for those that ask for the section, with the short one first."""
    name = f"ethtool {options[:2]}"
    opening = Opening(rf"(?:{title}) for ", "snapshot", rf"ethtool .*({options}) ")
    return section_format(name, f"{name} INTERFACE", title, read), Signs(openings=(opening,))


def maximum_and_current(
    lines: list[str], wanted: tuple[str, ...]
) -> tuple[dict[str, int], dict[str, int]]:
    """The two halves of `-l` and `-g`. What the driver does not support reads n/a."""
    halves: dict[str, dict[str, int]] = {"Pre-set maximums": {}, "Current hardware settings": {}}
    half: dict[str, int] = {}
    for name, value in fields(lines):
        half = halves.get(name, half)
        if name.lower() in wanted and (count := integer(value)) is not None:
            half.setdefault(name.lower(), count)
    return halves["Pre-set maximums"], halves["Current hardware settings"]
