"""A format that is a few figures, each in a line that one pattern finds."""

import re
from collections.abc import Callable, Iterable

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import LineStart
from narrows.parsers.formats.reading import Format, Reading

NUMBER = r"\d{1,12}(?:\.\d{1,9})?"
Figure = tuple[str, str, float]  # its metric, instance and value

_HEAD = 2**15


def summary_format(
    name: str, command: str, row: str, figures: Callable[..., Iterable[Figure]], sign: str = ""
) -> Format:
    """`figures` takes the groups of each line that starts with `row`. `sign` may start another."""
    start, rows = LineStart(sign or row), re.compile(rf"^[ \t]*+(?:{row})", re.M)

    def parse(document: Document) -> Reading:
        reading = Reading()
        found: dict[str, dict[str, float]] = {}
        for match in rows.finditer(document.text):
            for metric, instance, value in figures(*match.groups()):
                own = found.setdefault(metric, {})
                own[instance] = max(value, own.get(instance, 0.0))  # of several runs, the worst
        for metric, values in found.items():
            reading.totals(metric, values)
        return reading

    return Format(name, "Linux", command, lambda one: bool(start.search(one.text[:_HEAD])), parse)
