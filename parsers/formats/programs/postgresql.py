"""pg_stat_activity as psql prints it, whole or grouped, and PostgreSQL's answers to --login."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import takewhile

from narrows.model.statements import without_literals
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import Look, Session, program_format, reading_of
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Signs

_SETTINGS = ("work_mem", "shared_buffers", "synchronous_commit", "max_connections")
_PAGE_BYTES = 8192
_MARK = r'"?[ \t]*(?:[|,;\t]|$)'
_HEADING = rf'(?i:(?:\|?[ \t]*"?\w+{_MARK}){{0,30}}?[ \t]*"?wait_event(?:_type)?{_MARK})'
_IS_HEADING = re.compile(rf"[ \t]*{_HEADING}")
_RECORD = re.compile(r"-\[ RECORD (\d+) \][-+]*")
_END = re.compile(r"\s*(\(\d+ \w+\))?\s*")
_COUNTS = ("count", "cnt", "n", "sessions", "total")
_WAIT = re.compile(r"\w{0,40}:\w{0,60}")
_STATES = {
    "standby": re.compile(r".*:SyncRep(Lock)?$"),
    "commit": re.compile(r".*:(WALWrite|WALSync|WalSync|WalWrite)(Lock)?$"),
    "lock": re.compile(r"Lock:|:(transactionid|tuple|relation|advisory)$"),
    "latch": re.compile(r"LWLock|BufferPin"),
    "io": re.compile(r"IO:|:(DataFile|Buffile|BufFile)"),
    "idle": re.compile(r"Client:|:Client"),
}
_HOUSEKEEPING = re.compile(r"Activity:|.*Main$|.*Hibernate$")
# A loop lists the same few statements with other figures.
_COUNT = re.compile(r" \d++(?![\w.])")
_statement = lru_cache(1024)(partial(without_literals, quotes_names=True))


def look(figures: Mapping[str, str], sessions: Sequence[Session] = ()) -> Look:
    found, get = Look(version=figures.get("server_version")), figures.get
    found.settings = {name: figures[name] for name in _SETTINGS if name in figures}
    found.total("db.commits", get("xact_commit"))
    found.total("db.touched_bytes", get("blks_hit"), get("blks_read"), scale=_PAGE_BYTES)
    found.total("db.missed_bytes", get("blks_read"), scale=_PAGE_BYTES)
    found.total("db.temp_bytes", get("temp_bytes"))
    found.total("db.temp_files", get("temp_files"))
    # Returned are the rows of scans and the entries of indexes. Fetched are the latter's rows.
    if (returned := get("tup_returned")) and (fetched := get("tup_fetched")):
        found.total("db.scanned_rows", returned, f"-{fetched}")
        found.total("db.indexed_rows", fetched)
    for state, wait, statement in sessions:
        _add_session(found, state, wait, statement, 1)
    return found


def _add_session(found: Look, state: str, wait: str, statement: str, count: float) -> None:
    if state.startswith("idle"):
        found.session("idle" if state == "idle" else "idle-in-transaction", count=count)
    elif state in ("active", "") and not _HOUSEKEEPING.match(wait):
        word = next((word for word, sign in _STATES.items() if sign.match(wait)), "running")
        busy = word != "idle"
        found.session(word, wait.strip(":") * busy, statement * busy, count)


def _parse(document: Document) -> Reading:
    looks = []
    for rows in _records(document.text) if "-[ RECORD" in document.text else _tables(document.text):
        looks.append(found := Look())
        for row in filter(_is_a_client, rows):
            wait = f"{row.get('wait_event_type', '')}:{row.get('wait_event', '')}"
            count = next((row[name] for name in _COUNTS if name in row), "1")
            if _WAIT.fullmatch(wait) and count.isdecimal():
                statement = _statement(_COUNT.sub(" 0", row.get("query", "")))
                _add_session(found, row.get("state", ""), wait, statement, float(count))
    return reading_of("postgresql", looks)


def _is_a_client(row: dict[str, str]) -> bool:
    """Other than the one that asked."""
    client = row.get("backend_type", "client backend") == "client backend"
    return client and any(row.values()) and "pg_stat_activity" not in row.get("query", "")


def _tables(text: str) -> Iterator[list[dict[str, str]]]:
    lines = iter(text.split("\n"))
    for line in lines:
        if (
            "wait_event" in (line := line.lower())
            and _IS_HEADING.match(line)
            and "select" not in line
        ):
            mark = next((mark for mark in "|\t;" if mark in line), ",")
            names = [name.strip(' "') for name in line.split(mark)]
            body = takewhile(lambda one: not _END.fullmatch(one), lines)
            if mark == "|":
                yield _rows(body, names)
            else:
                rows = csv.reader(
                    (f"{one}\n" for one in body), delimiter=mark, skipinitialspace=True
                )
                yield [dict(zip(names, map(str.strip, row), strict=False)) for row in rows]


def _rows(lines: Iterable[str], names: list[str]) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = []
    for line in lines:
        cells = line.split("|")
        if (extra := len(cells) - len(names)) > 0 and "query" in names:  # the query holds a bar
            at = names.index("query")
            cells[at : at + extra + 1] = ["|".join(cells[at : at + extra + 1])]
        row = dict(zip(names, (cell.strip() for cell in cells), strict=False))
        if rows and rows[-1].get("query", "").endswith("+"):  # psql's sign that a value goes on
            rows[-1]["query"] = f"{rows[-1]['query'][:-1]}\n{row.get('query', '')}"
        elif len(cells) == len(names):
            rows.append(row)
    return rows


def _records(text: str) -> Iterator[list[dict[str, str]]]:
    rows: list[dict[str, str]] = []
    _, *pieces = _RECORD.split(text)
    for number, body in zip(pieces[::2], pieces[1::2], strict=True):
        if number == "1" and rows:
            yield rows
            rows = []
        fields = re.findall(r"^[ \t]*(\w+) *\| ?(.*)", re.sub(r" *\+\n +\| ", "\r", body), re.M)
        rows.append({name: value.strip().replace("\r", "\n") for name, value in fields})
    yield rows


FORMAT = program_format(
    "pg_stat_activity",
    "psql -c 'SELECT * FROM pg_stat_activity'",
    _HEADING,
    _parse,
    passed_over=r'"?\d+"? *[|,;\t]',
)
SIGNS = Signs("psql", "instant")
