"""Go's goroutine dumps: pprof's two text layouts, and the one that SIGQUIT prints."""

import re

from narrows.model.software import Monitor
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import program_format
from narrows.parsers.formats.programs.dumps import Dump, reading_of
from narrows.parsers.formats.reading import Reading

_ONE = r"goroutine (\d+)(?: [a-z]+=\w+)* \[([^]\n]+)\]:"
_GROUP = r"(\d+) @(?: 0x[0-9a-f]+)+"
_START = re.compile(rf"\n[ \t]*(?:{_ONE}|{_GROUP})")
_FRAME = re.compile(r"\n[ \t]*+(?:#\s+0x\w+\s+(\S+)\+0x|(?!/)(\S+)\([^()\n]*+\)$)", re.MULTILINE)
_MUTEX = re.compile(r"sync\.\(\*((?:RW)?Mutex)\)\.R?Lock$")
_POOLS = ("database/sql.(*DB).conn", "puddle/v2.(*Pool[...]).acquire", "(*ConnPool).waitTurn")
_LIBRARY = ("runtime.", "sync.", "internal/")
_ASLEEP = re.compile(r"runtime_|gopark|time\.Sleep|syscall")


def _parse(document: Document) -> Reading:
    dumps: list[Dump] = []
    for text in document.text.split("goroutine profile: total"):
        seen: set[str] | None = None
        _, *pieces = _START.split("\n" + text)
        for number, state, count, body in zip(*(pieces[at::4] for at in range(4)), strict=True):
            if seen is None or number in seen:
                seen = set()
                dumps.append(Dump())
            seen.update([number] if number else [])
            _add(dumps[-1], state, int(count or 1), [a or b for a, b in _FRAME.findall(body)])
    return reading_of("go", dumps)


def _add(dump: Dump, state: str | None, count: int, frames: list[str]) -> None:
    if not frames:
        return
    own = next((frame for frame in frames if not frame.startswith(_LIBRARY)), frames[0])
    running = state.startswith("run") if state else not _ASLEEP.search(frames[0])
    mutexes = [found[1] for frame in frames if (found := _MUTEX.search(frame))]
    if mutexes and not running:
        dump.waits(own, Monitor(f"sync.{mutexes[-1]}", count, own))
    elif own.endswith(_POOLS) and not (state and running):
        dump.waits(own, Monitor(own.rpartition(".")[0], count, own, pool=True))
    else:
        dump.states["running" if running and state else "waiting"] += count


FORMAT = program_format(
    "Go goroutine dump",
    "curl 'http://HOST/debug/pprof/goroutine?debug=2'",
    rf"{_ONE}|goroutine profile: total \d",
    _parse,
)
