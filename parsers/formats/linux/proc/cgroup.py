"""A cgroup's cpu.stat and its quota, in version 1 or 2, by `cat` or by `grep .`."""

import re

from narrows.model.inventory import Cgroup
from narrows.parsers.document import Document
from narrows.parsers.formats.linux.common import COUNT, LineStart, Snapshots, linux_format
from narrows.parsers.reading import Reading

_COMMAND = "grep . /sys/fs/cgroup/GROUP/cpu.stat /sys/fs/cgroup/GROUP/cpu.max"
_FILE = r"cpu\.(?:stat|max|cfs_quota_us|cfs_period_us)|cpuacct\.usage"
_PATH = re.compile(rf"(?:(\S*)/)?({_FILE})")
_LINE = re.compile(rf"\s*(?:(\S*(?:{_FILE})):)?(.*)")
_SIGN = LineStart(rf"(?:nr_throttled|usage_usec) \d|(?:\S*/)?(?:{_FILE}):")
_PLACE = re.compile(r"sys/fs/cgroup(?:/(?:cpu,cpuacct|cpuacct|cpu|unified))?(/.*)?$")
_UNNAMED = "cgroup"
_MICROSECOND, _NANOSECOND = 1e-6, 1e-9
# The metric, its scale, and the version that the name proves.
_COUNTERS = {
    "usage_usec": ("cgroup.cpu", _MICROSECOND, 2),
    "nr_periods": ("cgroup.periods", 1, None),
    "nr_throttled": ("cgroup.throttled_periods", 1, None),
    "throttled_usec": ("cgroup.throttled_time", _MICROSECOND, 2),
    "throttled_time": ("cgroup.throttled_time", _NANOSECOND, 1),
}


def _named_files(document: Document) -> list[str]:
    paths = [word for word in document.command if _PATH.fullmatch(word)]
    return paths or [name for name in [document.name] if _PATH.fullmatch(name)]


def _recognises(document: Document) -> bool:
    bare = re.fullmatch(r"\s*(?:(?:max|-?\d+)\s+){0,2}(?:max|-?\d+)\s*", document.text[:200])
    named = any(
        word in document.text for word in ("nr_throttled", "usage_usec", "cpu.", "cpuacct.")
    )
    return bool((named and _SIGN.search(document.text)) or (bare and _named_files(document)))


def _parse(document: Document) -> Reading:
    snapshots = Snapshots(document)
    named = _named_files(document)
    # `cat` of several files prints their lone numbers in the order asked for.
    unread = [path for path in named if not path.endswith((".stat", ".max"))]
    for match in filter(None, map(_LINE.fullmatch, snapshots.lines())):
        words = match[2].split()
        lone = len(words) == 1 and re.fullmatch(rf"-?{COUNT}", words[0])
        path = match[1] or (unread.pop(0) if lone and unread else "".join(named[:1]))
        if lone:
            _read_lone(path.rpartition("/")[2], float(words[0]), _key(path, snapshots), snapshots)
        elif len(words) == 2 and re.fullmatch(COUNT, words[1]):
            _read_pair(words[0], float(words[1]), _key(path, snapshots), snapshots)
    snapshots.flush()
    return snapshots.reading


def _key(path: str, snapshots: Snapshots) -> str:
    """The group's path in its hierarchy, whose entry in the inventory is made here."""
    place = _PLACE.search(path.rpartition("/")[0])
    key = (place[1] or "/") if place else _UNNAMED
    group = Cgroup(directory=f"/{place[0]}" if place else None)
    snapshots.reading.inventory.cgroups.setdefault(key, group)
    return key


def _read_pair(first: str, value: float, key: str, snapshots: Snapshots) -> None:
    group = snapshots.reading.inventory.cgroups[key]
    if first in _COUNTERS:
        metric, scale, version = _COUNTERS[first]
        group.version = version or group.version
        snapshots.add(metric, {key: value * scale})
    elif value and re.fullmatch(f"max|{COUNT}", first):
        group.version, group.period = 2, value * _MICROSECOND
        group.quota = None if first == "max" else float(first) * _MICROSECOND


def _read_lone(file: str, value: float, key: str, snapshots: Snapshots) -> None:
    group = snapshots.reading.inventory.cgroups[key]
    if file == "cpuacct.usage":
        snapshots.add("cgroup.cpu", {key: value * _NANOSECOND})
    elif file == "cpu.cfs_period_us" and value > 0:
        group.version, group.period = 1, value * _MICROSECOND
    elif file == "cpu.cfs_quota_us":
        group.version, group.quota = 1, value * _MICROSECOND if value > 0 else None


FORMAT = linux_format("cgroup cpu.stat", _COMMAND, _recognises, _parse)
