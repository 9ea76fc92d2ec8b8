"""A JVM's thread dumps: who waits for which lock or pool, and what its holder is doing."""

import re

from narrows.model.software import Monitor
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import program_format
from narrows.parsers.formats.programs.dumps import Dump, reading_of
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Signs

_THREAD = re.compile(r'\n[ \t]*"([^\n]{0,200}?)"(?=[^\n]*(?:tid=|prio=|Id=|#\d))')
_FRAME = re.compile(r"at (?<!\wat )(?:[\w.@-]*+/)*+([\w$.<>]++)\(")
_OBJECT = r" +<(?:0x)?([0-9a-f]+)> \(a ([\w$.]+)"
_WANTED = re.compile(
    rf"- (?:waiting to (?:re-)?lock(?: in wait\(\))?|parking to wait for){_OBJECT}"
)
_HELD = re.compile(rf"-(?: locked)?{_OBJECT}")
_LET_GO = re.compile(rf"- waiting on{_OBJECT}")
# A parked thread is more often idle in a queue or a condition, which are no contention.
_LOCKS = re.compile(r"Reentrant\w*Lock\$\w*Sync|StampedLock")
_POOL = re.compile(
    r"(?i:pool|datasource)[\w$]*\.(?:\w*Connection\w*|borrow\w*|lease\w*|getPoolEntry\w*|takeLast|getResource)$"
)
_LIBRARY = ("java.", "jdk.", "sun.", "javax.")
_IN_IO = re.compile(
    r"socketRead|socketWrite|\.poll$|Dispatcher\w*\.(?:read|write|force)|epollWait|EPoll\.|accept|writeBytes"
)


def _parse(document: Document) -> Reading:
    texts = document.text.split("Full thread dump")
    return reading_of("jvm", [_dump("\n" + text) for text in texts])


def _dump(text: str) -> Dump:
    dump, holders = Dump(), {}
    _, *pieces = _THREAD.split(text.partition("Java-level deadlock")[0])
    for name, body in zip(pieces[::2], pieces[1::2], strict=True):
        if not (frames := _FRAME.findall(body)):
            continue
        own = next((frame for frame in frames if not frame.startswith(_LIBRARY)), frames[0])
        asleep = "State: RUNNABLE" not in body
        running = not asleep and not _IN_IO.search(frames[0])
        released = {address for address, _ in _LET_GO.findall(body)}
        for address, _ in _HELD.findall(body):
            if address not in released:
                holders[address] = (name, own, not running)
        wanted = _WANTED.search(body)
        if wanted and (not wanted[0].startswith("- parking") or _LOCKS.search(wanted[2])):
            dump.waits(wanted[1], Monitor(wanted[2], 1, own))
        elif asleep and (pool := next(filter(_POOL.search, frames), None)):
            dump.waits(pool, Monitor(pool.rpartition(".")[0], 1, pool, pool=True))
        else:
            dump.states["running" if running else "waiting"] += 1
    for address, monitor in dump.monitors.items():
        monitor.holder, monitor.holder_in, monitor.holder_waits = holders.get(
            address, ("", "", False)
        )
    return dump


FORMAT = program_format(
    "JVM thread dump", "jstack -l PID", r"java\.lang\.Thread\.State: [A-Z]", _parse
)
SIGNS = Signs("jstack jcmd", "instant", own_words=r'\s*(?:"|at |- |java\.lang\.Thread\.State)')
