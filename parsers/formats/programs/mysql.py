"""MySQL's and MariaDB's SHOW GLOBAL STATUS and SHOW VARIABLES, in any of the client's layouts."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import Look, Session, program_format, reading_of
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Signs

_SETTINGS = (
    "innodb_buffer_pool_size",
    "innodb_flush_log_at_trx_commit",
    "sync_binlog",
    "log_bin",
    "max_connections",
    "tmp_table_size",
    "sort_buffer_size",
    "innodb_thread_concurrency",
)
_SIGNS = r"(?:Innodb|Handler|Threads|Created_tmp|Sort)_[a-z_]+|Questions|innodb_buffer_pool_size"
_BEFORE, _BETWEEN = r"(?:\| *|Variable_name: )?", r"(?:[ \t|,]+|\s+Value: )"
_NAMES = "|".join((_SIGNS, "Uptime", *_SETTINGS))
_ROW = re.compile(rf"\n[ \t]*{_BEFORE}({_NAMES}){_BETWEEN}(\d{{1,20}}|ON|OFF)[ \t|]*(?=\n|\Z)")
_PAGE_BYTES = 16384
_STATES = {
    "standby": re.compile(r"(?i)semi-sync ack"),
    "commit": re.compile(r"(?i)commit|query end|binlog"),
    "lock": re.compile(r"(?i)waiting for .*lock|^locked|user lock"),
}


def look(figures: Mapping[str, str], sessions: Sequence[Session] = ()) -> Look:
    found, get = Look(version=figures.get("version")), figures.get
    found.settings = {name: figures[name].lower() for name in _SETTINGS if name in figures}
    page = float(get("Innodb_page_size", _PAGE_BYTES))
    found.total("db.statements", get("Questions"))
    found.total("db.commits", get("Handler_commit"))
    found.total("db.flushes", get("Innodb_data_fsyncs"))
    found.total("db.touched_bytes", get("Innodb_buffer_pool_read_requests"), scale=page)
    found.total("db.missed_bytes", get("Innodb_buffer_pool_reads"), scale=page)
    found.total("db.scanned_rows", get("Handler_read_rnd_next"))
    found.total("db.indexed_rows", *(get(f"Handler_read_{way}") for way in ("key", "next", "prev")))
    found.total("db.temp_files", get("Created_tmp_disk_tables"), get("Sort_merge_passes"))
    found.total("db.row_waits", get("Innodb_row_lock_waits"))
    if pages := get("Innodb_buffer_pool_pages_total"):
        found.levels["db.cache_bytes"][""] = float(pages) * page
    for command, state, statement in sessions:
        if command == "Sleep":
            found.session("idle")
        elif command in ("Query", "Execute"):
            word = next((word for word, sign in _STATES.items() if sign.search(state)), "running")
            found.session(word, state, statement)
    return found


def _parse(document: Document) -> Reading:
    groups = list(in_turn(_ROW.findall("\n" + document.text)))
    if _holds_differences(groups):
        for before, group in pairwise(groups):
            for name in group.keys() & before.keys():
                if group[name].isdecimal():
                    group[name] = str(int(before[name]) + int(group[name]))
    times = [float(group["Uptime"]) if "Uptime" in group else None for group in groups]
    return reading_of("mysql", [look(group) for group in groups], times)


def _holds_differences(groups: list[dict[str, str]]) -> bool:
    """As `mysqladmin -r` prints after its first table. Even the page's size then becomes 0."""
    constants = ("Innodb_page_size", "Innodb_buffer_pool_pages_total")
    uptimes = [int(group["Uptime"]) for group in groups[:3] if group.get("Uptime", "").isdecimal()]
    steady = len(uptimes) == 3 and uptimes[0] > uptimes[1] and abs(uptimes[1] - uptimes[2]) <= 1
    return steady or any(group.get(name) == "0" for group in groups[1:2] for name in constants)


FORMAT = program_format(
    "MySQL status", "mysql -e 'SHOW GLOBAL STATUS'", rf"{_BEFORE}(?:{_SIGNS}){_BETWEEN}\d", _parse
)
SIGNS = Signs("mysql mariadb mysqladmin mariadb-admin", "instant")
