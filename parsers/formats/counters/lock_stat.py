"""/proc/lock_stat: totals since boot, or since the file was last cleared."""

import re
from dataclasses import replace

from narrows.model.profile import LockWait, Profile
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.text.numbers import decimal

_CLASS = re.compile(r" *(\S.{0,80}?):((?: +[\d.]+){8,12}) *")
_SITE = re.compile(r" *\S.{0,80}? +(\d{1,18}) +\[<\w+>\] ([\w.]+)")
# The file does not give a lock's type, but these names do.
_SLEEPING = re.compile(r"mutex|sem\b|mmap_lock|sk_lock")


def _parse(document: Document) -> Reading:
    tables = [_table(part) for part in document.text.split("class name")[1:]]
    if not tables or not tables[-1]:
        return Reading()
    locks = list(tables[-1].values())
    if len(tables) > 1:
        locks = [_since(tables[0].get(lock.name), lock) for lock in locks]
    return Reading(profile=Profile("lock_stat", locks=locks))


def _table(text: str) -> dict[str, LockWait]:
    header, *lines = text.split("\n")
    locks: dict[str, LockWait] = {}
    latest: list[LockWait] = []  # a class's read and write rows share its call sites
    most, rules = 0, 0
    for line in lines:
        if row := _CLASS.fullmatch(line):
            cells = dict(zip(header.split(), map(decimal, row[2].split()), strict=False))
            waited = cells.get("waittime-total")
            lock = LockWait(row[1], waits=cells.get("contentions"), since_boot=True)
            lock.wait_seconds = None if waited is None else waited / 1e6
            lock.spinning = False if _SLEEPING.search(lock.name) else None
            locks[lock.name] = lock
            latest, most, rules = [*(latest if rules == 0 else []), lock][-2:], 0, 0
        elif line.strip().startswith("---"):
            rules += 1
        # The first list holds the waiters, and the second those that they waited for.
        elif rules == 1 and (site := _SITE.match(line)) and int(site[1]) > most:
            most = int(site[1])
            for lock in latest:
                if re.sub("-[RW]$", "", lock.name) in line:
                    lock.caller = site[2]
    return locks


def _since(before: LockWait | None, after: LockWait) -> LockWait:
    if before is None:
        return replace(after, since_boot=False)
    waits = (after.waits or 0) - (before.waits or 0)
    waited = (after.wait_seconds or 0) - (before.wait_seconds or 0)
    if waits < 0 or waited < 0:  # cleared in between
        return after
    return replace(after, waits=waits, wait_seconds=waited, since_boot=False)


FORMAT = Format(
    "lock_stat",
    "Counters",
    "cat /proc/lock_stat",
    showing("con-bounces", "waittime-total", within=100_000),
    _parse,
)
