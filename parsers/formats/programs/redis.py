"""INFO of Redis and Valkey."""

import re
from collections.abc import Mapping, Sequence

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import Look, Session, program_format, reading_of
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Signs

_FIGURE = re.compile(
    r"^[ \t]*(?:(cmdstat_[\w|.-]{1,60}):calls=(\d{1,20}),usec=(\d{1,20})"
    r"|((?:redis|uptime|server_time|total_commands|evicted|used_cpu|maxmemory)\w*):(\d[\d.]{0,30})\s*$)",
    re.MULTILINE,
)


def look(figures: Mapping[str, str], sessions: Sequence[Session] = ()) -> Look:
    found, get = Look(version=figures.get("redis_version")), figures.get
    found.settings = {name: figures[name] for name in ("maxmemory",) if name in figures}
    found.total("db.statements", get("total_commands_processed"))
    found.total("db.evictions", get("evicted_keys"))
    thread = "_main_thread" * ("used_cpu_user_main_thread" in figures)
    found.total("db.main_thread", get(f"used_cpu_user{thread}"), get(f"used_cpu_sys{thread}"))
    for name, value in figures.items():
        if command := re.fullmatch(r"cmdstat_(.+):(calls|usec)", name):
            metric, scale = ("calls", 1) if command[2] == "calls" else ("time", 1e-6)
            part = command[1].upper().replace("|", " ")
            found.total(f"db.command_{metric}", value, scale=scale, part=part)
    return found


def _parse(document: Document) -> Reading:
    pairs: list[tuple[str, str]] = []
    for command, calls, microseconds, name, value in _FIGURE.findall(document.text):
        own = [(f"{command}:calls", calls), (f"{command}:usec", microseconds)]
        pairs += own if command else [(name, value)]
    groups = list(in_turn(pairs))
    return reading_of("redis", [look(group) for group in groups], [*map(_time, groups)])


def _time(figures: Mapping[str, str]) -> float | None:
    if "server_time_usec" in figures:
        return float(figures["server_time_usec"]) / 1e6
    return float(figures["uptime_in_seconds"]) if "uptime_in_seconds" in figures else None


FORMAT = program_format(
    "Redis INFO",
    "redis-cli INFO all",
    r"(?:redis_version|total_commands_processed|used_cpu_sys):\d|cmdstat_\S+:calls=\d",
    _parse,
)
SIGNS = Signs("redis-cli valkey-cli", "instant")
