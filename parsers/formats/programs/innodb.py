"""SHOW ENGINE INNODB STATUS: latches and rows that threads wait for, and InnoDB's own rates."""

import re

from narrows.model.statements import without_literals
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import Look, program_format, reading_of
from narrows.parsers.formats.reading import Reading

_START = "INNODB MONITOR OUTPUT"
_LATCH = re.compile(
    r"has waited at \S+ line \d+[^\n]*\n[^\n]*?created (?:in )?(?:file )?(?:\S*/)?(\w+)\."
)
_LATCHES = {
    "buf": "buffer pool",
    "btr0sea": "adaptive hash index",
    "dict": "index or dictionary",
    "log": "redo log",
    "lock": "lock table",
    "trx": "transaction list",
    "fil": "file list",
}
_TRANSACTION = re.compile(
    r"---TRANSACTION [^\n]*?, ACTIVE([^\n]*)((?:[^-]++|(?!---TRANSACTION|-{8}\s)-)*+)"
)
_STATEMENT = re.compile(
    r"thread id \d+[^\n]*\n(?!-|Trx read view|TABLE LOCK)(.*?)(?:\n-|\nTrx read|\Z)", re.S
)
_PAGE_BYTES = 16384
_RATES = {
    "db.flushes": (r" ([\d.]++) fsyncs/s", 1),
    "db.missed_bytes": (r"\n[ \t]*+([\d.]++) reads/s, [\d.]+ creates/s", _PAGE_BYTES),
}


def _parse(document: Document) -> Reading:
    # Without \G, the client prints the whole report as one line.
    whole = document.text.replace("\\n", "\n") if "OUTPUT\\n" in document.text else document.text
    texts = [text for text in whole.split(_START) if re.search(_SIGN, text)]
    reading = reading_of("mysql", [_look(text) for text in texts])
    for text in texts:
        seconds = re.search(r"averages calculated from the last (\d+) sec", text)
        span = float(seconds[1]) if seconds and int(seconds[1]) else None
        for metric, (pattern, scale) in _RATES.items():
            if found := re.search(pattern, text):
                rate = float(found[1]) * scale
                reading.sample(metric, {"mysql": rate}, seconds=span)
                hits = re.search(r"hit rate (\d+) / 1000", text)
                if metric == "db.missed_bytes" and hits and int(hits[1]) < 1000:
                    touched = rate * 1000 / (1000 - int(hits[1]))
                    reading.sample("db.touched_bytes", {"mysql": touched}, seconds=span)
    return reading


def _look(text: str) -> Look:
    look = Look()
    for file in _LATCH.findall(text):
        name = next((name for start, name in _LATCHES.items() if file.startswith(start)), "other")
        look.session("latch", f"{name} latch")
    for doing, body in _TRANSACTION.findall(text):
        found = _STATEMENT.search(body)
        statement = without_literals(found[1]) if found else ""
        if "LOCK WAIT" in body:
            look.session("lock", "row lock", statement)
        elif "PREPARED" in doing or "committing" in doing:
            look.session("commit", "", statement)
        else:
            look.session("running" if statement else "idle-in-transaction", "", statement)
    if pages := re.search(r"Buffer pool size +(\d+)", text):
        look.levels["db.cache_bytes"][""] = int(pages[1]) * _PAGE_BYTES
    return look


_SIGN = r"OS WAIT ARRAY INFO|--Thread \d+ has waited|---TRANSACTION \S+, |Buffer pool size +\d"
FORMAT = program_format(
    "InnoDB status",
    r"mysql -e 'SHOW ENGINE INNODB STATUS\G'",
    rf"{_SIGN}|InnoDB\t[^\n]{{0,200}}{_START}",
    _parse,
    passed_over=r"\d+: len ",
)
