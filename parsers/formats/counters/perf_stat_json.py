"""`perf stat -j`. Several releases, and all locales with a decimal comma, print invalid JSON."""

import re

from narrows.parsers.formats.counters.metric_names import STATED, stated_name
from narrows.parsers.formats.counters.perf_rows import read_counts
from narrows.parsers.formats.counters.sheet import Sheet, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.matching import Matched
from narrows.parsers.formats.reading import showing
from narrows.parsers.text.cells import replacing

# Each object becomes a line of names and values, as `cpu : 3 counter-value : 5.0`.
_AS_WORDS = replacing({', "': "   ", ',"': "  ", '":': " : ", "{": "\n"}, '"}')
_ROW = re.compile(
    r"^(?=.*counter-value : (?P<value><not \w+>|\S+))"
    r"(?=.*\bevent : (?P<event>\S+(?: \[\w+\])?))"
    r"(?=(?:.*interval : (?P<time>\S+))?)"
    r"(?=(?:.*\b(?:cpu|socket|die|core|node|cache|cluster|thread) : (?P<scope>\S+))?)"
    r"(?=(?:.*(?:aggregate-number|counters) : (?P<cpus>\S+))?)"
    r"(?=(?:.*(?<!-)unit : (?P<unit>\S+)(?= (?!:)|$))?)"
    r"(?=(?:.*event-runtime : (?P<ran>\S+))?)"
    r"(?=(?:.*pcnt-running : (?P<running>\S+))?)"
    r"(?=(?:.*metric-value : (?P<utilized>\S+) metric-unit : CPUs utilized)?)"
)
_STATED = re.compile(STATED)


def _stated_in(line: str) -> list[re.Match[str]]:
    """Blanks take the place of the name between the figure and its unit."""
    before, sign, _ = line.partition("metric-value : ")
    line = re.sub(r"metric-unit :|metric-threshold.*", lambda name: " " * len(name[0]), line)
    found = sign and _STATED.match(line, len(before + sign))
    return [found] if found and stated_name(found) else []


def rows_of(sheet: Sheet) -> Matched:
    return sheet.matched(sheet.document.cells(edit=_AS_WORDS), _ROW)


def _sheet_of(document: Document) -> Sheet:
    rows = rows_of(sheet := Sheet(document))
    return read_counts(sheet, rows, sheet.matched(rows.cells, _STATED, _stated_in))


FORMAT = sheet_format(
    "perf stat JSON",
    "perf stat -j -a [-I 1000]",
    showing('"counter-value"', within=20_000),
    _sheet_of,
)
