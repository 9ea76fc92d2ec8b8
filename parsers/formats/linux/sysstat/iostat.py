"""iostat, plain or with -x. Its first report covers the time since boot, unless -y is given."""

import re
from dataclasses import dataclass, field

from narrows.parsers.clock import Midnight, split_time
from narrows.parsers.document import Document
from narrows.parsers.formats.linux.common import linux_format, whole_lines
from narrows.parsers.formats.linux.sysstat.banner import Calendar
from narrows.parsers.formats.linux.sysstat.columns import record_reports
from narrows.parsers.formats.linux.sysstat.tables import WHOLE_LINE, Report
from narrows.parsers.reading import Reading

_COMMAND = "iostat -xty 2 5"
_DEVICES = r"Device:?[ \t]+(?:tps|r/s|rrqm/s)[ \t]|(?:tps|[rwdf]/s|rrqm/s)[ \t].*[ \t]Device:?$"
_HEADING = rf"avg-cpu:[ \t]+%user|{_DEVICES}"
# The date is left out: it may be either of two days, and the banner has it too.
_STAMP = re.compile(r"(?:Time:|\d[\d/.年月-]{5,9}[日T]?)\s*(.+)")


@dataclass
class _Round:
    """What iostat prints at one time: a table of CPU times, and one or more of devices."""

    first: bool
    end: float | None
    tables: list[Report] = field(default_factory=list)


def _parse(document: Document) -> Reading:
    reading = Reading()
    asked = asked_interval(document.command)
    previous, found = None, []
    for turn in _rounds(document, reading):
        seconds = (
            asked if turn.first or turn.end is None or previous is None else turn.end - previous
        )
        previous = turn.end
        for table in turn.tables:
            table.end, table.seconds = turn.end, seconds
            table.basis = (
                "since-boot" if turn.first and not skips_boot(document.command) else "timed"
            )
            found.append(table)
    record_reports(reading, found, document.name)
    return reading


def asked_interval(command: tuple[str, ...]) -> float | None:
    numbers = [word for word in command[1:] if re.fullmatch("[1-9][0-9]{0,5}", word)]
    return float(numbers[0]) if numbers and command[0] in ("iostat", "mpstat") else None


def skips_boot(command: tuple[str, ...]) -> bool:
    return any(re.fullmatch(r"-[A-Za-z]*y[A-Za-z]*", word) for word in command)


def _rounds(document: Document, reading: Reading) -> list[_Round]:
    calendar, midnight = Calendar(reading), Midnight()
    rounds: list[_Round] = []
    # A part copied from further down has no banner, and its first report is like any other.
    first, end, table = False, None, None
    for line in map(str.strip, whole_lines(document, reading, WHOLE_LINE)):
        stamp = _STAMP.fullmatch(line)
        if calendar.read(line):
            first, midnight, table = True, Midnight(), None
        elif stamp and (timed := split_time(stamp[1])):
            end, table = calendar.midnight + midnight.unwrap(timed[0]), None
        elif re.match(_HEADING, line):
            table = Report(tuple(line.removeprefix("avg-cpu:").split()), None, None)
            repeated = rounds and any(old.columns == table.columns for old in rounds[-1].tables)
            if first or repeated or not rounds or rounds[-1].end != end:
                rounds.append(_Round(first, end))
            rounds[-1].tables.append(table)
            first = False
        elif table and table.rows and len(table.rows[-1]) == 1:
            table.rows[-1] = [*table.rows[-1], *line.split()]  # a long name has a line to itself
        elif table:
            table.rows.append(line.split())
    # With no banner and no second report, nothing shows that the one report is not since boot.
    if len(rounds) == 1:
        rounds[0].first = True
    return rounds


FORMAT = linux_format("iostat", _COMMAND, _HEADING, _parse)
