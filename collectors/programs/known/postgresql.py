"""PostgreSQL: each session's state, from its title, and its use of buffers, from its memory."""

from __future__ import annotations

import contextlib
import re
import struct

from narrows.collectors.programs.figures import Figures
from narrows.collectors.programs.process import Process, version_in
from narrows.collectors.programs.program import END_OF_ANSWER, Client, Program, Reader

_PAGE_BYTES = 8192
# BufferUsage: shared pages hit and read, six others, and temporary pages read and written.
_USAGE = struct.Struct("=qq48xqq")
# A session's title is its user, its database, its client, and then its state.
_STATE = re.compile(rb"(?:\[local\]|\(\d+\)) (idle in transaction|idle|COMMIT|END|[A-Z])")
_AWAITS_STANDBY = re.compile(rb" waiting for [0-9A-F]+/[0-9A-F]+$")  # a place in the log
_STATES = {
    b"idle": "idle",
    b"idle in transaction": "idle-in-transaction",
    b"COMMIT": "commit",
    b"END": "commit",
}
_COUNTERS = "xact_commit blks_hit blks_read temp_bytes temp_files tup_returned tup_fetched"
# No SET is sent: behind a pooler it would reach other sessions.
_PSQL = Client(
    "psql",
    ("-X", "-w", "-q", "-A", "-t", "-F", "\t"),
    "SELECT name, split_part(current_setting(name), ' ', 1) FROM pg_settings WHERE name IN "
    "('server_version', 'work_mem', 'shared_buffers', 'synchronous_commit', 'max_connections');\n",
    f"SELECT unnest(string_to_array('{_COUNTERS}', ' ')), "
    f"unnest(ARRAY[{', '.join(f'sum({name})' for name in _COUNTERS.split())}]) "
    "FROM pg_stat_database;\n"
    "SELECT state, wait_event_type || ':' || wait_event, encode(convert_to("
    "CASE WHEN state = 'active' THEN left(query, 1000) ELSE '' END, 'UTF8'), 'hex') "
    "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid() "
    "ORDER BY state;\n"
    f"SELECT '{END_OF_ANSWER}';\n",
    quotes_names=True,
)


def _settings(process: Process) -> dict[str, object]:
    work, buffers, commit = map(process.integer, ("work_mem", "NBuffers", "synchronous_commit"))
    return {
        "work_mem": work and (f"{work}kB" if work % 1024 else f"{work // 1024}MB"),
        "shared_buffers": buffers and f"{buffers * _PAGE_BYTES // 1024}kB",
        "synchronous_commit": None if commit is None else commit > 0,
        "max_connections": process.integer("MaxConnections"),
    }


def _reader(process: Process) -> Reader:
    usage = process.leader.symbol("pgBufferUsage")  # a forked process has its master's addresses

    def read(figures: Figures) -> None:
        title = process.host.read(f"{process.folder}/cmdline").rstrip(b"\0 ")
        if not (state := _STATE.search(title)):
            return
        word = "lock" if title.endswith(b" waiting") else _STATES.get(state[1], "running")
        figures.level("db.sessions", 1, "standby" if _AWAITS_STANDBY.search(title) else word)
        with contextlib.suppress(PermissionError, struct.error):
            if usage:
                hit, missed, _, spilled = _USAGE.unpack(process.memory(usage.address, _USAGE.size))
                figures.count("db.touched_bytes", (hit + missed) * _PAGE_BYTES)
                figures.count("db.missed_bytes", missed * _PAGE_BYTES)
                figures.count("db.temp_bytes", spilled * _PAGE_BYTES)

    return read


PROGRAMS = [
    Program(
        "postgresql",
        lambda one: one.exports("PostmasterMain"),
        _settings,
        lambda one: version_in(one.elf().section(".rodata"), rb"\(PostgreSQL\) "),
        _reader,
        forks=True,
        client=_PSQL,
    )
]
