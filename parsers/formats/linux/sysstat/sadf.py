"""`sadf -d`: sar's figures with semicolons, or as a spreadsheet saved them again."""

import re

from narrows.parsers.clock import timestamp
from narrows.parsers.delimited import cells
from narrows.parsers.document import Document
from narrows.parsers.formats.linux.common import (
    LineStart,
    linux_format,
    unusable,
    whole_lines,
)
from narrows.parsers.formats.linux.sysstat.columns import figure, record
from narrows.parsers.formats.linux.sysstat.tables import WHOLE_LINE, Report
from narrows.parsers.numbers import whole
from narrows.parsers.reading import Reading

_COMMAND = "sadf -d FILE -- -A"
_HEADING = r"\"?(?:# ?)?hostname\"?([;,\t]) ?\"?interval\"?\1 ?\"?timestamp"
_HEADING_LINE = LineStart(_HEADING)
_FIXED_COLUMNS = 3


def _parse(document: Document) -> Reading:
    reading = Reading()
    reading.clock = "wall"
    delimiter, columns = ";", tuple[str, ...]()
    report, stamp, hosts, damaged = None, "", set(), 0
    for line in whole_lines(document, reading, WHOLE_LINE):
        # A spreadsheet that expected commas keeps the line as one cell, and may pad it.
        line = re.sub(r'^"([^"]*;[^"]*)"[,;]*$', r"\1", line).rstrip(",")
        if heading := _HEADING_LINE.line.match(line):
            delimiter = heading[1]
            columns, stamp = tuple(cells(line, delimiter)[_FIXED_COLUMNS:]), ""
            _refuse_horizontal(document, columns)
            continue
        row = cells(line, delimiter)
        # A restart or a comment has an interval of -1.
        seconds = whole(row[1]) if columns and len(row) > _FIXED_COLUMNS else None
        if not seconds or seconds < 0:
            continue
        hosts.add(row[0])
        values = row[_FIXED_COLUMNS:]
        names = _spelled_out(columns, len(values))
        if not report or row[2] != stamp or report.columns != names:
            if report:
                record(reading, report)
            stamp, report = row[2], Report(names, sadf_time(row[2], document), seconds)
        report.rows.append(values)
        damaged += len(values) != len(names) or ("%idle" in names and figure(values[-1]) is None)
    if report:
        record(reading, report)
    if damaged:
        reading.warnings.append(
            f"{document.name}: rows that do not match their heading were left out ({damaged})."
        )
    name_host(reading, hosts, document)
    return reading


def name_host(reading: Reading, hosts: set[str], document: Document) -> None:
    if len(hosts) > 1:
        cause = f"it holds the rows of several hosts ({', '.join(sorted(hosts)[:3])})"
        raise unusable(document, cause, _COMMAND)
    if not reading.samples:
        raise unusable(document, "it has no whole row of CPU, network or disk figures", _COMMAND)
    reading.inventory.hostname = hosts.pop()


def _spelled_out(columns: tuple[str, ...], count: int) -> tuple[str, ...]:
    """CPU* stands for the sum, and then a column for each CPU."""
    if columns[-1] != "CPU*":
        return columns
    return (*columns[:-1], "all", *(f"CPU{cpu}" for cpu in range(count - len(columns))))


def sadf_time(text: str, document: Document) -> float:
    if (end := timestamp(text)) is None:
        cause = f"the time {text[:40]!r} has no seconds, or could be either of two days"
        raise unusable(document, cause, _COMMAND)
    return end


def _refuse_horizontal(document: Document, columns: tuple[str, ...]) -> None:
    if any(re.search(r"\[\.\.\.\]", column) for column in columns):
        raise unusable(document, "with -h, sadf does not say how many rows it joined", _COMMAND)


FORMAT = linux_format("sadf -d", _COMMAND, _HEADING, _parse)
