"""INFO of Redis and Valkey."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Instances
from narrows.parsers.formats.programs.common import (
    Look,
    Session,
    instances,
    program_format,
    software_of,
)
from narrows.parsers.formats.reading import Reading, Samples
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Cells, matching, replacing, turns

_FIGURE = (
    r"^[ \t]*(?:cmdstat_[\w|.-]{1,60}:calls=\d+,usec=\d|(?:redis_version|maxmemory|evicted_keys"
    r"|(?:uptime_in_s|server_time|total_commands|used_cpu)\w*):\d[\d.]*\s*$)"
)
_APART = replacing({}, ":=,")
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
            found.total(metric, value, scale=scale, part=command.upper().replace("|", " "))
    return found


def _parse(document: Document) -> Reading:
    """One look holds all rounds: each of its figures is a column."""
    columns = dict(_columns(document))
    found, reading = look(columns), Reading(clock="uptime")
    unknown = np.nan * np.asarray(
        next((one for own in found.totals.values() for one in own.values()), 0)
    )
    ends = np.fmax(
        columns.get("server_time_usec", unknown) / 1e6, columns.get("uptime_in_seconds", unknown)
    )
    for metric, parts in found.totals.items():
        totals = np.column_stack(list(parts.values()))
        reading.snapshots.append(
            Samples(metric, [*instances("redis", parts)], totals, ends, unknown)
        )
    if reading.snapshots or found.settings:
        reading.inventory.software["redis"] = software_of("redis", [found])
    return reading


def _columns(document: Document) -> Iterator[tuple[str, Any]]:
    kept = (lines.filter(matching(lines, _FIGURE)).to_pylist() for lines in document.lines())
    cells = Cells(_APART("\n".join(lines).encode()) for lines in kept)
    names = Instances(*cells.sorted_by(lambda words: words[0]))
    rounds = turns(names.of_row).cumsum() - 1
    # A round that lists commands leaves out those that have not been called yet.
    uncalled = np.full(rounds.max(initial=0) + 1, np.nan)
    uncalled[rounds[names.where(lambda name: name.startswith("cmdstat_"))]] = 0
    for name, lines in names.groups():
        if name in ("redis_version", "maxmemory"):
            yield name, cells.words(cells.at(lines[-1:], 1))[0]
            continue
        for part, place in {":calls": 2, ":usec": 4}.items() if "cmdstat_" in name else [("", 1)]:
            column = uncalled * (1 if part else np.nan)
            column[rounds[lines]] = cells.figures(cells.at(lines, place))
            yield name + part, column


FORMAT = program_format(
    "Redis INFO",
    "redis-cli INFO all",
    r"(?:redis_version|total_commands_processed|used_cpu_sys):\d|cmdstat_\S+:calls=\d",
    _parse,
)
SIGNS = Signs("redis-cli valkey-cli", "instant")
