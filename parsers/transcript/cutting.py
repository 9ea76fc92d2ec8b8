"""Cut text that holds several outputs, where no prompt stands between them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, cycle

from narrows.parsers.clock import time_of_day, timestamp
from narrows.parsers.merge.source import TIME_OF_DAY, WALL, Instant
from narrows.parsers.naming import interface_in
from narrows.parsers.transcript.commands import (
    ANY_TELLING_LINE,
    SILENT,
    TELLING,
    opening_of,
    seconds_taken,
)
from narrows.parsers.transcript.shell import Command, CommandLine

_DATE = Command(("date",))
_FIGURE = re.compile(r"(?<![\w\[.#-])\d+(?![\w:\]])")
_DECORATION = re.compile(r"^(?:[\s=#*\[-]|zzz|(?i:date|time(?:stamp)?):)+|[\s=#*\]-]+$")


@dataclass
class Step:
    """One command and what it printed."""

    command: Command
    text: str
    seconds: float | None  # how long it ran
    host: str | None = None
    typed: bool = False  # it began a command line, so a person may have paused before it
    device: str | None = None  # from a title


def instant_in(line: str) -> Instant | None:
    """The time, if the line holds nothing else."""
    if len(line) > 100:
        return None
    line = _DECORATION.sub("", line)
    if (seconds := timestamp(line)) is not None:
        return Instant(WALL, seconds)
    if line.count(":") == 2 and (seconds := time_of_day(line)) is not None:
        return Instant(TIME_OF_DAY, seconds)
    return None


def _prints(command: Command) -> bool:
    return command.name not in SILENT and not command.redirected


def _shape(line: str) -> list[str]:
    return _FIGURE.sub("", line).split()


class _Cutter:
    """Walks the output of `a; b; c`, looking for where each command's part begins."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.position = 0  # no later command's output starts before this
        self.settled = True  # whether the last output is known to end at `position`
        self.shapes: dict[Command, list[str]] = {}
        self.absent: set[Command] = set()

    def find(self, command: Command) -> int | None:
        start = None if command in self.absent else self._search(command)
        if start is None:
            self.absent.add(command)
            self.settled = self.settled and not self._is_unknown(command)
            return None
        self.shapes.setdefault(command, _shape(self.lines[start]))
        self.position = start + 1
        self.settled = command.name in ("date", "echo", "hostname", "uname", "uptime", "nproc")
        return start

    @staticmethod
    def _is_unknown(command: Command) -> bool:
        return command.name != "date" and (command.filtered or opening_of(command) is None)

    def _search(self, command: Command) -> int | None:
        rest = range(self.position, len(self.lines))
        if command.name == "date":
            return next((index for index in rest if instant_in(self.lines[index])), None)
        opening = opening_of(command)
        if opening and not command.filtered:
            starts = (index for index in rest if opening.match(self.lines[index]))
            if (start := next(starts, None)) is not None:
                return start
        if self.settled:
            return next((index for index in rest if self.lines[index].strip()), None)
        shape = self.shapes.get(command)
        if command.name == "echo":
            shape = _shape(" ".join(command.words[1:]))
        return next((index for index in rest if shape and _shape(self.lines[index]) == shape), None)


def cut_by_commands(line: CommandLine, text: str) -> list[Step]:
    printing = [command for command in line.commands if _prints(command)]
    if len(printing) < 2 and line.repeats_from is None:
        return [
            Step(one, text if _prints(one) else "", seconds_taken(one)) for one in line.commands
        ]
    if line.repeats_from is None and (steps := _cut_evenly(line.commands, printing, text)):
        return steps
    cutter = _Cutter(text)
    loop = [] if line.repeats_from is None else line.commands[line.repeats_from :]
    starts: list[tuple[Command, int | None]] = []
    misses = 0
    for index, command in enumerate(chain(line.commands, cycle(loop))):
        start = cutter.find(command) if _prints(command) else None
        misses = misses + 1 if start is None else 0
        if index >= len(line.commands) and misses > len(loop):
            break
        starts.append((command, start))
    steps, end = [], len(cutter.lines)
    for command, start in reversed(starts):
        part = "" if start is None else _joined(cutter.lines, start, end)
        steps.append(Step(command, part, seconds_taken(command)))
        end = end if start is None else start
    steps.append(Step(Command(()), _joined(cutter.lines, 0, end), 0.0))
    return steps[::-1]


def _joined(lines: list[str], start: int, end: int) -> str:
    return "\n".join(lines[start:end]) + ("\n" if start < end < len(lines) else "")


def _cut_evenly(commands: list[Command], printing: list[Command], text: str) -> list[Step]:
    """One command run again prints as many lines again, even where no line marks its start."""
    lines = [line for line in text.split("\n") if line.strip()]
    size, extra = divmod(len(lines), len(printing))
    if len(set(printing)) > 1 or extra or not size:
        return []
    if len({re.sub(r"[\da-f\s]+", "", line) for line in lines[::size]}) > 1:
        return []
    parts = ("\n".join(lines[start : start + size]) + "\n" for start in range(0, len(lines), size))
    return [Step(one, next(parts) if _prints(one) else "", seconds_taken(one)) for one in commands]


def cut_by_content(text: str) -> Iterator[Step]:
    """For pasted text without prompts: cut at the lines that only ever start a tool's output."""
    start, current = 0, None
    device = None
    seen: Counter[object] = Counter()
    for found in ANY_TELLING_LINE.finditer(text):
        opening = TELLING[(found.lastindex or 1) - 1]
        if opening is current and not opening.snapshot and not _dated(text, found.start()):
            continue
        seen[opening] += 1
        before, date, title = _heading(text[start : found.start()])
        yield Step(
            Command(()), before, 0.0 if current and current.snapshot else None, device=device
        )
        if date:
            yield Step(_DATE, date, 0.0)
        start, current, device = found.start(), opening, interface_in(title)
    yield Step(
        Command(()), text[start:], 0.0 if current and current.snapshot else None, device=device
    )


def _dated(text: str, position: int) -> bool:
    return bool(instant_in(text[max(position - 100, 0) : position].rstrip().rpartition("\n")[2]))


def _heading(text: str) -> tuple[str, str, str]:
    """Split off the date and title that stand just above an output."""
    *rest, last = text.rstrip().rsplit("\n", 2)
    if instant_in(last):
        return "\n".join([*rest, ""]), last, rest[-1] if rest and _is_title(rest[-1]) else ""
    title = last if _is_title(last) else ""
    if rest and instant_in(rest[-1]):
        return "\n".join([*rest[:-1], ""]), rest[-1], title
    return text, "", title


def _is_title(line: str) -> bool:
    """A row of counters may name an interface too, but it holds figures."""
    return len(line) < 100 and len(_FIGURE.findall(line)) < 2 and not re.search(r": +\S", line)
