"""A cgroup's cpu.stat and its quota, in version 1 or 2, by `cat` or by `grep .`."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, LineStart, linux_format
from narrows.parsers.formats.linux.proc.cgroup_files import (
    FILE_NAME,
    Entry,
    group_key,
    named_files,
    read_entries,
)
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals

_COMMAND = "grep . /sys/fs/cgroup/GROUP/cpu.stat /sys/fs/cgroup/GROUP/cpu.max"
_FILE = r"cpu\.(?:stat|max|cfs_quota_us|cfs_period_us)|cpuacct\.usage"
_SIGN = LineStart(rf"(?:nr_throttled|usage_usec) \d|(?:==> )?(?:\S*/)?(?:{_FILE})(?::| <==)")
# `head` prints it above each of several files.
_TITLE = rf"==> \S*/{FILE_NAME} <=="
_MICROSECOND, _NANOSECOND = 1e-6, 1e-9
# The metric, its scale, and the version that the name proves.
_COUNTERS = {
    "usage_usec": ("cgroup.cpu", _MICROSECOND, 2),
    "nr_periods": ("cgroup.periods", 1, None),
    "nr_throttled": ("cgroup.throttled_periods", 1, None),
    "throttled_usec": ("cgroup.throttled_time", _MICROSECOND, 2),
    "throttled_time": ("cgroup.throttled_time", _NANOSECOND, 1),
}


def _recognises(document: Document) -> bool:
    bare = re.fullmatch(r"\s*(?:(?:max|-?\d+)\s+){0,5}(?:max|-?\d+)\s*", document.text[:200])
    named = any(re.search(f"(?:{_FILE})$", path) for path in named_files(document))
    return bool((bare and named) or _SIGN.search(document.text))


def _parse(document: Document) -> Reading:
    totals, entries = read_entries(document)
    for entry in entries:
        # memory.events has a line "max N" too, after "high N".
        if not (entry.after_high or (entry.name == "max" and entry.path.endswith("memory.events"))):
            read = _read_pair if entry.name else _read_lone
            read(entry, group_key(entry.path, totals.reading), totals)
    return totals.recorded()


def _read_pair(entry: Entry, key: str, totals: Totals) -> None:
    group, first, value = totals.reading.inventory.cgroups[key], entry.name, float(entry.values[-1])
    if first in _COUNTERS:
        metric, scale, version = _COUNTERS[first]
        group.version = version or group.version
        totals.add(metric, key, entry.lines, entry.values * scale)
    elif value and re.fullmatch(f"max|{COUNT}", first):
        group.version, group.period = 2, value * _MICROSECOND
        group.quota = None if first == "max" else float(first) * _MICROSECOND


def _read_lone(entry: Entry, key: str, totals: Totals) -> None:
    group = totals.reading.inventory.cgroups[key]
    file, value = entry.path.rpartition("/")[2], float(entry.values[-1])
    if file == "cpuacct.usage":
        totals.add("cgroup.cpu", key, entry.lines, entry.values * _NANOSECOND)
    elif file == "cpu.cfs_period_us" and value > 0:
        group.version, group.period = 1, value * _MICROSECOND
    elif file == "cpu.cfs_quota_us":
        group.version, group.quota = 1, value * _MICROSECOND if value > 0 else None


FORMAT = linux_format("cgroup cpu.stat", _COMMAND, _recognises, _parse, unfolds=True)
SIGNS = Signs(
    openings=(Opening(rf"(?:{_TITLE}\n)?(?:usage_usec|nr_periods) \d+", "marker", r"cpu\.stat"),),
    own_words=rf"(?:nr_\w+|\S+_usec|throttled_time) \d+$|{_TITLE}",
)
