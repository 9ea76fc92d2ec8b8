"""Split a file into the outputs that it holds, with each one's command, host and time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from narrows.parsers.decoding import BLOCK_BREAK, unindented
from narrows.parsers.document import Document
from narrows.parsers.hosts import ran_here
from narrows.parsers.merge.source import WALL, Instant
from narrows.parsers.naming import Hint, device_of
from narrows.parsers.transcript.commands import KNOWN, SILENT
from narrows.parsers.transcript.cutting import Step, cut_by_commands, cut_by_content
from narrows.parsers.transcript.prompts import find_prompts
from narrows.parsers.transcript.shell import parse_line
from narrows.parsers.transcript.timing import start_times

_NO_DATA = SILENT | {"date", "echo", "printf", "hostname"}
_SUDO_ASKS = re.compile(r"\A(?:\[sudo\] [^\n]*|Password: *)\n")
_LONGEST_LABEL = 60


@dataclass
class Part:
    document: Document
    file: str
    began: Instant | None
    host: str | None
    prompted: bool  # False for prose and titles, which need no mention if they hold no data


def split_outputs(name: str, text: str, hint: Hint) -> list[Part]:
    """`text` is already decoded and cleaned."""
    steps = list(_steps(unindented(text)))
    _fill_hosts(steps)
    times = start_times(steps, name)
    named_time = None if hint.taken_at is None else Instant(WALL, hint.taken_at)
    parts = []
    for step, began in zip(steps, times, strict=True):
        if step.command.name in _NO_DATA or not step.text.strip():
            continue
        words = step.command.words
        label = " ".join(words)[:_LONGEST_LABEL]
        began = began or named_time
        document = Document(
            f"{name} ({label})" if words else name,
            unindented(_SUDO_ASKS.sub("", step.text)),
            words or hint.command,
            device_of(words) or step.device or hint.device,
            began.seconds if began and began.clock == WALL else None,
        )
        parts.append(Part(document, name, began, step.host or hint.host, bool(words)))
    return parts


def _steps(text: str) -> Iterator[Step]:
    prompts = list(find_prompts(text))
    yield from _unprompted(text[: prompts[0].start] if prompts else text)
    variables: dict[str, str] = {}
    ends = [prompt.start for prompt in prompts[1:]] + [len(text)]
    for prompt, end in zip(prompts, ends, strict=False):
        output = text[prompt.end : end]
        # A command may stand above its fenced output. After that, a fence ends the output.
        output, _, rest = re.sub(rf"\A\s*{BLOCK_BREAK}\n", "", output).partition(BLOCK_BREAK)
        line = parse_line(prompt.line, variables)
        steps = [part for step in cut_by_commands(line, output) for part in _opened(step)]
        if not any(step.text for step in steps):
            rest = output + rest
        for step in steps:
            step.host = step.command.host or prompt.host
        first = next((step for step in steps if step.command.words), None)
        if first:
            first.typed = True
        yield from steps
        yield from _unprompted(rest)


def _opened(step: Step) -> list[Step]:
    """A script, or a file that is shown, may hold several tools' output and its own dates."""
    command = step.command
    if not command.words or (command.name in KNOWN and ran_here(command.words)):
        return [step]
    inner = [one for one in cut_by_content(step.text) if one.text.strip()]
    if len(inner) < 2:
        return [step]
    for one in inner:
        one.device = one.device or device_of(command.words)
        one.command = replace(one.command, host=command.host)
    # When it ran says nothing certain about when its parts were printed.
    pause = Step(command, "", None)
    return [pause, *inner, replace(pause)]


def _unprompted(text: str) -> Iterator[Step]:
    for block in text.split(BLOCK_BREAK):
        if block.strip():
            yield from cut_by_content(block)


def _fill_hosts(steps: list[Step]) -> None:
    """Where the prompt is bare, `hostname` or `uname -a` may still say whose it is."""
    names = []
    for step in steps:
        words = step.text.split(None, 2)
        if step.command.words == ("hostname",) and len(words) == 1:
            names.append(words[0])
        elif step.command.words == ("uname", "-a") and len(words) == 3:
            names.append(words[1])
    if len(set(names)) == 1:
        for step in steps:
            step.host = step.host or names[0]
