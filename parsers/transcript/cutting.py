"""Cut what one command line printed into the output of each of its commands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, cycle
from operator import eq

from narrows.parsers.files.naming import device_of
from narrows.parsers.text.folding import Aside, NeedsWholeText, is_folded
from narrows.parsers.transcript.commands import SILENT, Command, change_made, seconds_taken
from narrows.parsers.transcript.dated import prints_totals, uncut_loop
from narrows.parsers.transcript.openings import opening_of
from narrows.parsers.transcript.shell import CommandLine
from narrows.parsers.transcript.titles import instant_in

_FIGURE = re.compile(r"(?<![\w\[.#-])\d+(?![\w:\]])")


@dataclass
class Step:
    """One command and what it printed."""

    command: Command
    text: str
    seconds: float | None  # how long it ran
    host: str | None = None
    typed: bool = False  # it began a command line, so a person may have paused before it
    device: str | None = None  # from a title
    terminal: str | None = None  # the host in the prompt
    doubt: str | None = None  # what was guessed about it
    loop: Sequence[Command] = ()  # the commands of a round, if the text is all of a loop's
    pace: float = 0.0  # seconds between its rounds, if they have no dates


def _prints(command: Command) -> bool:
    quiet = change_made(command) and command.name not in ("sysctl", "tee")
    return command.name not in SILENT and not command.redirected and not quiet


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
        return command.name != "date" and (bool(command.cut) or opening_of(command) is None)

    def _search(self, command: Command) -> int | None:
        rest = range(self.position, len(self.lines))
        if command.name == "date":
            return next((index for index in rest if instant_in(self.lines[index])), None)
        opening = opening_of(command)
        if opening and not command.cut:
            starts = (index for index in rest if opening.match(self.lines[index]))
            if (start := next(starts, None)) is not None:
                return start
        if self.settled:
            return next((index for index in rest if self.lines[index].strip()), None)
        shape = self.shapes.get(command)
        if command.name == "echo":
            shape = _shape(" ".join(command.words[1:]))
        return next((index for index in rest if shape and _shape(self.lines[index]) == shape), None)


def cut_by_commands(line: CommandLine, text: str, aside: Aside) -> list[Step]:
    printing = [command for command in line.commands if _prints(command)]
    if len(printing) < 2 and line.repeats_from is None:
        return [
            Step(one, text if _prints(one) else "", seconds_taken(one)) for one in line.commands
        ]
    if steps := _uncut(line, text, aside) or _paced(line, text):
        return steps
    if is_folded(text) and (line.repeats_from is not None or len(set(printing)) < len(printing)):
        raise NeedsWholeText
    if line.repeats_from is None and (steps := _cut_evenly(line.commands, printing, text)):
        return steps
    cutter = _Cutter(text)
    starts: list[tuple[Command, int | None]] = []
    misses = 0
    for index, command in enumerate(chain(line.commands, cycle(line.repeated))):
        start = cutter.find(command) if _prints(command) else None
        misses = misses + 1 if start is None else 0
        # With no date left, a line like a tool's first is only more of the last round.
        is_past_last_date = start is None and command.name == "date" and command in cutter.shapes
        if index >= len(line.commands) and (misses > len(line.repeated) or is_past_last_date):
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


def _paced(line: CommandLine, text: str) -> list[Step]:
    """A loop of `sleep` and one tool that prints running totals, as one step."""
    tools = [one for one in line.commands if one.name != "sleep"]
    pauses = [seconds_taken(one) or 0.0 for one in line.repeated if one.name == "sleep"]
    if line.repeats_from != 0 or len(tools) != 1 or seconds_taken(tools[0]) != 0 or not sum(pauses):
        return []
    if not _prints(tool := tools[0]) or not prints_totals(text, tool.words):
        return []
    ended = Step(Command(("sleep",)), "", sum(pauses)), Step(Command(("wait",)), "", None)
    return [Step(tool, text, 0.0, pace=sum(pauses)), *ended]


def _goes_round(line: CommandLine) -> bool:
    """Whether the same commands follow each date, and none of them alters the host."""
    commands = [*line.commands, *line.repeated]
    dates = [at for at, one in enumerate(commands) if one.name == "date"]
    own = commands[dates[0] :]
    repeats = all(map(eq, own, commands[dates[1] :]))
    return repeats and not any(map(change_made, own))


def _uncut(line: CommandLine, text: str, aside: Aside) -> list[Step]:
    """A loop as one step, after those of the commands before its first date."""
    commands = list(filter(_prints, [*line.commands, *line.repeated]))
    dates = [at for at, one in enumerate(commands) if one.name == "date"]
    if len(dates) < 2 or not (is_folded(text) or _goes_round(line)):
        return []
    tools = [one for one in commands[dates[0] :] if one.name not in ("date", "echo", "printf")]
    own = commands[dates[0] + 1 : dates[1]]
    subjects = {one for one in tools if one.host or device_of(one.words)}
    if not tools or (len(subjects) > 1 and not subjects.issubset(own)):
        return []
    named = max(tools, key=subjects.__contains__)
    if not (loop := uncut_loop(text, aside, named.words)):
        return []
    before = CommandLine(line.commands[: line.commands.index(commands[dates[0]])])
    steps = cut_by_commands(before, text[: loop.start], aside) if dates[0] else []
    return [*steps, Step(named, text[loop.start if steps else 0 :], None, loop=own)]
