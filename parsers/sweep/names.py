"""File and folder names that say which point they belong to, as conns=8,size=64.run2."""

import re
from pathlib import PurePath
from typing import NamedTuple

_SETTING = r"[A-Za-z_]\w*=\d+(?:\.\d+)?[A-Za-z]{0,3}"
_TAG = re.compile(rf"(?<![\w=])({_SETTING}(?:,{_SETTING})*)(?:\.run(\d{{1,6}}))?(?![\w=])")
# These name a moment or a part of one run, not a setting of the load.
_NOT_PARAMETERS = frozenset(
    {"host", "t", "time", "date", "day", "hour", "sample", "cpu", "node", "socket", "port", "pid"}
)


class Tag(NamedTuple):
    settings: tuple[tuple[str, str], ...]
    repeat: int


def tag_of(name: str, given: str) -> Tag | None:
    """Folders above the input that was `given` say nothing about it."""
    inside = PurePath(given).name + name.removeprefix(given.rstrip("/"))
    settings: dict[str, str] = {}
    repeat = 1
    for match in _TAG.finditer(inside):
        settings.update(re.findall(r"(\w+)=([^,]+)", match[1]))
        repeat = int(match[2] or repeat)
    kept = tuple(item for item in settings.items() if item[0].lower() not in _NOT_PARAMETERS)
    return Tag(kept, repeat) if kept else None
