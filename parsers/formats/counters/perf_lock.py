"""`perf lock contention`, by caller, lock or task, and `perf lock report`."""

import re

from narrows.model.profile import LockWait, Profile
from narrows.model.quantities import SECONDS_IN
from narrows.parsers.formats.counters.command_line import command_of
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.text.numbers import decimal

_TIME = r"([\d.,]+)(?: +(ns|us|ms|s|m|h))?"
_CONTENTION_HEADER = re.compile(r"contended[ ,;]+total wait[ ,;]+max wait[ ,;]+avg wait[ ,;]+(\w+)")
_CONTENTION = re.compile(rf" *(\d+)[ ,;]+{_TIME}(?:[ ,;]+{_TIME}){{2}}[ ,;]+(\S.*)")
_REPORT_HEADER = re.compile(r"Name +acquired +contended +(avg wait.*)?total wait")
_REPORT = re.compile(rf" *(\S.{{0,60}}?) +\d+ +(\d+) +{_TIME} +{_TIME} +\d")
_SPINNING = ("spinlock", "rwlock")
_SLEEPING = ("mutex", "rwsem", "semaphore", "rt-mutex", "rtmutex", "rwlock-rt", "pcpu-sem")


def _parse(document: Document) -> Reading:
    slept = re.search(r"sleep +(\d+(?:\.\d+)?)\b", command_of(document, "perf"))
    locks: list[LockWait] = []
    grouping, has_mean = "", False
    for line in document.text.split("\n"):
        if len(line) > 1000:
            continue
        if header := _CONTENTION_HEADER.search(line) or _REPORT_HEADER.search(line):
            if locks:  # another view of the same waits
                break
            is_report = header.re is _REPORT_HEADER
            grouping, has_mean = "report" if is_report else header[1], bool(header[1])
        elif grouping == "report" and (row := _REPORT.match(line)):
            total = _seconds(row[5], row[6]) if has_mean else _seconds(row[3], row[4])
            locks.append(LockWait(row[1], waits=float(row[2]), wait_seconds=total))
        elif grouping and (row := _CONTENTION.match(line.replace(", ", "  "))):
            lock = _named(grouping, row[6])
            lock.waits, lock.wait_seconds = float(row[1]), _seconds(row[2], row[3])
            locks.append(lock)
    for lock in locks:
        lock.seconds = float(slept[1]) or None if slept else None
    return Reading(profile=Profile("perf lock", locks=locks) if locks else None)


def _seconds(figure: str, unit: str | None) -> float | None:
    value = decimal(figure)
    return None if value is None else value * SECONDS_IN[unit or "ns"]


def _named(grouping: str, text: str) -> LockWait:
    first, _, rest = text.strip().partition(" ")
    rest = rest.strip()
    if grouping == "type":
        caller = rest.partition("+")[0] or first
        return LockWait(caller, caller, _spins(first))
    if grouping == "address":
        name, _, kind = rest.partition("(")
        return LockWait(name.strip() or first, spinning=_spins(kind.rstrip(") ")))
    return LockWait(f"locks taken by {rest or first}")


def _spins(kind: str) -> bool | None:
    kind = kind.partition(":")[0]
    return True if kind in _SPINNING else False if kind in _SLEEPING else None


FORMAT = Format(
    "perf lock",
    "Counters",
    "perf lock contention -ab sleep 10",
    showing(f"{_CONTENTION_HEADER.pattern}|{_REPORT_HEADER.pattern}", "contended", within=100_000),
    _parse,
)
