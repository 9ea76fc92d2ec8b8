"""Deal a long loop of several tools out: each gets its own lines of every round, and the dates.

The first round is cut as any text is. The others are cut at lines like those that it was cut at.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import pairwise

from narrows.parsers.formats.document import Document
from narrows.parsers.transcript.commands import KNOWN, Command
from narrows.parsers.transcript.cutting import Step, cut_by_commands
from narrows.parsers.transcript.dated import find_loop, rounds_of
from narrows.parsers.transcript.openings import ANY_HINT
from narrows.parsers.transcript.pastes import cut_by_content
from narrows.parsers.transcript.prompts import find_prompts
from narrows.parsers.transcript.shell import CommandLine, parse_line
from narrows.parsers.transcript.subjects import tell_apart
from narrows.parsers.transcript.titles import closing_lines

_TELLING_WORDS = 3
_FIGURE = re.compile(r"(?:^|(?<=[=:(]))\d.*")


def by_tool(document: Document, commands: Sequence[Command]) -> list[tuple[Step, BytesIO]]:
    """Nothing, unless it is a loop of several. `commands` are those of a round, if known."""
    if not (loop := find_loop(document.text, document.aside)):
        return []
    steps = _cut(loop.first_round, commands)
    tools = [step.command for step in steps if step.command.name not in ("echo", "printf")]
    named_by_title = not commands and any(one.words for one in tools)
    if len(tools) < 2 and not named_by_title:
        return []
    stamp = Step(Command(("date",)), "", 0.0)
    tell_apart([stamp, *steps, stamp, *map(replace, steps)])
    _, before = next(rounds := rounds_of(document.pieces(), loop.date))
    outputs = _dealt(rounds, [re.compile(f"\n{start_like(step.text)}".encode()) for step in steps])
    head = Step(Command(document.command), before.decode(), None, device=document.device)
    return [(head, BytesIO(before[1:] + b"\n")), *zip(steps, outputs, strict=True)]


def _cut(text: str, commands: Sequence[Command]) -> list[Step]:
    if titles := [one for one in find_prompts(text) if one.is_title]:
        starts = [0, *(one.start for one in titles), len(text)]
        named = [Command(()), *(parse_line(one.line, {}).commands[0] for one in titles)]
        whole = [
            Step(one, text[a:b], None) for one, (a, b) in zip(named, pairwise(starts), strict=True)
        ]
    elif commands:
        whole = cut_by_commands(CommandLine(list(commands)), text, {})
    else:
        whole = [Step(Command(()), text, None)]
    found: list[Step] = []
    for step in whole:
        if step.command.name in KNOWN:
            found.append(step)
            continue
        inner = (one for one in cut_by_content(step.text, {}) if not one.command.words)
        found += (replace(part, command=step.command) for one in inner for part in _at_hints(one))
    return [step for step in found if step.text.strip()]


def _at_hints(step: Step) -> Iterator[Step]:
    """No person's words stand in a loop, so a line that only hints at a tool starts it too."""
    starts: dict[int | None, int] = {}
    for hint in ANY_HINT.finditer(step.text):
        titles = [at for at, line in closing_lines(step.text, hint.start())[-1:] if line.isalpha()]
        starts.setdefault(hint.lastindex, min([*titles, hint.start()]))
    for start, end in pairwise([0, *starts.values(), len(step.text)]):
        yield replace(step, text=step.text[start:end])


def start_like(text: str) -> str:
    """A pattern for a line that starts as the text does, but for its figures."""

    def like(word: str) -> str:
        if re.fullmatch(r"[\da-f]{8}", word):
            return r"[\da-f]+"
        kept, count = _FIGURE.subn("", word)
        return re.escape(kept) + r"\d\S*" * count

    words = text.lstrip().partition("\n")[0].split()[:_TELLING_WORDS]
    return r"[ \t]*" + r"[ \t]+".join(map(like, words)) + r"(?:\s|$)"


def _dealt(rounds: Iterable[tuple[bytes, bytes]], starts: list[re.Pattern[bytes]]) -> list[BytesIO]:
    """The lines of a tool whose start is not found stay with the tool before it."""
    outputs = [own := BytesIO(), *(BytesIO() for _ in starts[1:])]
    later = list(zip(starts, outputs, strict=True))[1:]
    for stamp, body in rounds:
        at, own = 0, outputs[0]
        for start, following in later:
            if found := start.search(body, at + 1):
                own.write(b"%b%b\n" % (stamp, body[at : found.start()]))
                at, own = found.start(), following
        own.write(b"%b%b\n" % (stamp, body[at:]))
    own.truncate(own.tell() - 1)  # the last line keeps its own end, or lack of one
    return outputs
