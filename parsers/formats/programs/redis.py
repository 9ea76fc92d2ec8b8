"""INFO of Redis and Valkey."""

import re
from collections.abc import Mapping, Sequence

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.programs.common import Look, Session, program_format, reading_of
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Signs

_FIGURE = re.compile(
    r"\n[ \t]*+(?:(cmdstat_[\w|.-]{1,60}):calls=(\d{1,20}),usec=(\d{1,20})"
    r"|((?:redis|uptime|server_time|total_commands|evicted|used_cpu|maxmemory)\w*+)"
    r":(\d[\d.]{0,30})[ \t]*$)",
    re.MULTILINE,
)
_OF_COMMANDS = {"calls": ("db.command_calls", 1), "usec": ("db.command_time", 1e-6)}


def look(figures: Mapping[str, str], sessions: Sequence[Session] = ()) -> Look:
    found, get = Look(version=figures.get("redis_version")), figures.get
    found.settings = {name: figures[name] for name in ("maxmemory",) if name in figures}
    found.total("db.statements", get("total_commands_processed"))
    found.total("db.evictions", get("evicted_keys"))
    thread = "_main_thread" * ("used_cpu_user_main_thread" in figures)
    found.total("db.main_thread", get(f"used_cpu_user{thread}"), get(f"used_cpu_sys{thread}"))
    for name, value in figures.items():
        command, _, what = name.removeprefix("cmdstat_").rpartition(":")
        if what in _OF_COMMANDS:
            metric, scale = _OF_COMMANDS[what]
            found.totals[metric][command.upper().replace("|", " ")] = float(value) * scale
    return found


def _parse(document: Document) -> Reading:
    pairs: list[tuple[str, str]] = []
    for command, calls, microseconds, name, value in _FIGURE.findall("\n" + document.text):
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
