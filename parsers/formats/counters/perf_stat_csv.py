"""`perf stat -x`. perf quotes nothing, so commas in an event or a number split into cells."""

import re

from narrows.parsers.formats.counters.metric_names import STATED, stated_name
from narrows.parsers.formats.counters.perf_events import understand
from narrows.parsers.formats.counters.perf_rows import PLACE, UNITS, read_counts
from narrows.parsers.formats.counters.sheet import Sheet, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.matching import Matched
from narrows.parsers.text import delimited

_FIGURE = r"\d(?:[\d.,]|[^\S\t]\d|[eE][-+]?\d)*"  # also as a spreadsheet spells it
# Cells are joined with a tab, and matched as one line.
_ROW = re.compile(
    rf"(?:(?P<time>\d+[.,]\d+|summary|\d+(?=\t(?:CPU|[SN])\d))\t)?{PLACE}"
    r"(?P<value>\d+\t\d\d(?:\d{4})?|[^\t]{0,40})\t"
    rf"(?:(?P<unit>|{'|'.join(UNITS)})\t)?"
    r"(?P<event>[A-Za-z_][\w.-]*/[^/]*/\w*|[A-Za-z_][\w.:=-]*(?: \[\w+\])?)"
    r"(?:\t[A-Za-z/][^\t]*)?(?:\t\d+[.,\t]\d+%)?"  # the cgroup, and the noise over repeats
    rf"(?:\t(?P<ran>{_FIGURE})\t(?P<running>\d{{1,3}}(?:[.,\t]\d\d?(?!\d))?)"
    r"(?:\t(?P<utilized>\d+[.,\t]?\d*)\tCPUs utilized|\t.*)?)?"
)
_METRIC = re.compile(r"\t\d+(?:[.,]\d+)?\t[%a-zA-Z][^\t]*$")
_STATED = re.compile(rf"\t{STATED}")
_LONGEST_ROW, _HEAD = 2000, 20_000


def _row_in(line: str) -> list[re.Match[str]]:
    """A row's further metrics stand on lines with no event."""
    row = _ROW.fullmatch(line) if len(line) < _LONGEST_ROW else None
    return [row] if row and (row["ran"] or not _METRIC.search(line[-200:])) else []


def _stated_in(line: str) -> list[re.Match[str]]:
    found = (metric := _METRIC.search(line)) and _STATED.match(line, metric.start())
    return [found] if found and stated_name(found) else []


def _is_full(row: re.Match[str]) -> bool:
    """Before run times were printed, a row was only a count and a name."""
    return bool(row["ran"]) and row["unit"] is not None


def _delimiter(text: str) -> str:
    return "|" if re.search(r"\|\d+\|\d+[.,]\d\d\|", text[:5000]) else delimited.delimiter_of(text)


def rows_of(sheet: Sheet) -> Matched:
    rows = sheet.matched(sheet.document.cells(_delimiter(sheet.document.text)), _ROW, _row_in)
    full = rows.passes(_is_full)
    return rows.where((full | ~full.any()) & rows.passes(lambda row: row["time"] != "summary"))


def _recognises(document: Document) -> bool:
    head = document.text[:_HEAD]
    lines = map("\t".join, delimited.rows(head, _delimiter(head)))
    return any(
        (row["value"][:1].isdecimal() or "<not " in head)
        if _is_full(row)
        else understand(row["event"]).role and row["value"].isdecimal()
        for line in lines
        for row in _row_in(line)
    )


def _sheet_of(document: Document) -> Sheet:
    rows = rows_of(sheet := Sheet(document))
    return read_counts(sheet, rows, sheet.matched(rows.cells, _STATED, _stated_in))


FORMAT = sheet_format("perf stat CSV", "perf stat -x, -a [-I 1000]", _recognises, _sheet_of)
