"""A cgroup's memory files, in version 1 or 2, by `cat` or by `grep .`."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import LineStart, linux_format
from narrows.parsers.formats.linux.memory.capacity import PAGE_BYTES
from narrows.parsers.formats.linux.proc.cgroup_files import (
    Entry,
    group_key,
    named_files,
    read_entries,
)
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.totals import Totals

_COMMAND = "grep . /sys/fs/cgroup/GROUP/memory.{current,max,events,stat}"
_USAGE = ("memory.current", "memory.usage_in_bytes")
_LIMITS = {"memory.max": 2, "memory.high": 2, "memory.limit_in_bytes": 1}
# At version 1's limit on memory and swap together, only its own file counts the hits.
_SWAP_LIMIT, _HITS = "memory.memsw.limit_in_bytes", ("memory.failcnt", "memory.memsw.failcnt")
_FILES = (*_USAGE, *_LIMITS, _SWAP_LIMIT, *_HITS, "memory.events", "memory.stat")
_SIGN = LineStart(
    rf"(?:\S*/)?(?:{'|'.join(_FILES)})(?::|$)|==> \S*memory\.|low \d+\s+high \d+\s+max \d"
    r"|anon \d+\s+file \d|hierarchical_memory_limit \d"
)
_REFAULTS = re.compile(r"workingset_refault(?:_anon|_file)?")
# Version 1 says "no limit" with a number just under 2**63.
_UNLIMITED = 2**62


def is_cgroups(document: Document) -> bool:
    named = any(path.endswith(_FILES) for path in named_files(document))
    printed = named and re.match(r"\s*(?:\w+ )?(?:max|-?\d+)\s", document.text[:200] + "\n")
    return bool(printed or _SIGN.search(document.text))


def _parse(document: Document) -> Reading:
    totals, entries = read_entries(document)
    for entry in entries:
        path, name, after_high, lines, values = entry
        file = path.rpartition("/")[2]
        # In memory.events "max" follows "high". Anywhere else it is a CPU quota.
        is_hit = name == "high" or after_high or (name == "max" and file == "memory.events")
        if values.min() < 0:
            continue
        if not name and file in _FILES:
            _read_lone(path, entry, totals)
        elif is_hit and ".swap." not in file and not file.endswith(".local"):
            totals.add("cgroup.memory_hits", group_key(path, totals.reading), lines, values, name)
        elif _REFAULTS.fullmatch(name):
            key = group_key(path, totals.reading)
            totals.add("cgroup.refaults", key, lines, values * PAGE_BYTES, name)
        elif name == "hierarchical_memory_limit":
            _read_lone(path.replace("memory.stat", "memory.limit_in_bytes"), entry, totals)
        elif name == "hierarchical_memsw_limit":
            _read_lone(path.replace("memory.stat", _SWAP_LIMIT), entry, totals)
    return totals.recorded()


def _read_lone(path: str, entry: Entry, totals: Totals) -> None:
    key, file = group_key(path, totals.reading), path.rpartition("/")[2]
    group = totals.reading.inventory.cgroups[key]
    value = entry.values.min(where=entry.values > 0, initial=_UNLIMITED)
    if file in _USAGE:
        totals.add("cgroup.memory", key, entry.lines, entry.values)
    elif file in _HITS:
        totals.add("cgroup.memory_hits", key, entry.lines, entry.values, file)
    elif file == _SWAP_LIMIT and value < _UNLIMITED:
        group.memory_and_swap_limit = int(value)
    elif file in _LIMITS and value < (group.memory_limit or _UNLIMITED):
        group.version, group.memory_limit = _LIMITS[file], int(value)
        group.memory_file = path if path.startswith("/sys/") else None


FORMAT = linux_format("cgroup memory", _COMMAND, is_cgroups, _parse, unfolds=True)
