"""Split a file into the outputs that it holds, with each one's command, host and time."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from os import SEEK_END

from narrows.parsers.files.decoding import BLOCK_BREAK, clean, unindented
from narrows.parsers.files.naming import Hint, device_of
from narrows.parsers.formats.document import Document
from narrows.parsers.merge.source import WALL, Instant, Setting
from narrows.parsers.text.folding import Aside, fold
from narrows.parsers.transcript.commands import SILENT, Command, change_made, shown
from narrows.parsers.transcript.cutting import Step
from narrows.parsers.transcript.dated import MOST_BY_HAND
from narrows.parsers.transcript.loops import by_tool
from narrows.parsers.transcript.openings import ANY_START, STARTS
from narrows.parsers.transcript.prompts import find_prompts
from narrows.parsers.transcript.steps import TITLES_IN_SIGHT, find_steps
from narrows.parsers.transcript.timing import start_times
from narrows.parsers.transcript.titles import RUN_TITLE, is_prose, title_before

_NO_DATA = SILENT | {"date", "echo", "printf", "hostname"}
_SUDO_ASKS = re.compile(r"\A(?:\[sudo\] [^\n]*|Password: *)\n")
_ELISION = re.compile(r"\n[ \t]*[\[<(]?(?:\.\.\.+|…|-* ?snip(?:ped)? ?-*)[^\n:]{0,40}(?=\n|$)")
_SERVING = re.compile(r"Server listening|[Aa]ccepted.connection")
_LONGEST_LABEL, _LONGEST_JUDGED = 60, 1000
_SHORTEST_FOLDED = 2**15  # bytes; recognising so little is quick, and its rows are accounted for
_SETTLING = 5.0  # seconds of sleep between background commands that are meant to run together


@dataclass
class Part:
    document: Document
    file: str
    began: Instant | None
    host: str | None
    prompted: bool  # False for prose and titles, which need no mention if they hold no data
    setting: Setting
    doubt: str | None = None  # what was guessed about it
    loop: Sequence[Command] = ()


def split_outputs(name: str, text: str, hint: Hint, aside: Aside) -> list[Part]:
    """`text` is already decoded and cleaned."""
    steps = find_steps(_without_padding(unindented(text)), aside)
    named_time = None if hint.taken_at is None else Instant(WALL, hint.taken_at)
    parts = []
    for step, began, setting in zip(steps, start_times(steps, name), _settings(steps), strict=True):
        if not _holds_data(step):
            continue
        words = step.command.words
        began = began or named_time
        document = Document(
            _labelled(name, step.command),
            unindented(_SUDO_ASKS.sub("", step.text)),
            words or hint.command,
            device_of(words) or step.device or hint.device,
            began.seconds if began and began.clock == WALL else None,
        )
        host = step.host or hint.host
        parts.append(Part(document, name, began, host, bool(words), setting, step.doubt, step.loop))
    return parts


def dealt_out(part: Part) -> list[Part]:
    """A long loop of several tools as a part for each, and anything else as it is."""
    parts: list[Part] = []
    for step, output in by_tool(part.document, part.loop):
        if not _holds_data(step):
            continue
        words, (text, aside) = step.command.words, _folded(output)
        document = replace(
            part.document,
            name=_labelled(part.file, step.command) if words else part.document.name,
            text=text.decode(),
            command=words or part.document.command,
            device=device_of(words) or step.device or (None if words else part.document.device),
            aside=aside,
        )
        setting = replace(
            Setting(batch=part.setting.batch) if parts else part.setting,
            command=words,
            cut=step.command.cut if words else part.setting.cut,
        )
        host = step.host or step.command.host or part.host
        parts.append(replace(part, document=document, host=host, setting=setting, doubt=step.doubt))
    return parts or [part]


def _folded(output: BytesIO) -> tuple[bytes, Aside]:
    with output:
        size = output.seek(0, SEEK_END)
        output.seek(0)
        return fold(output, size, sightings) if size > _SHORTEST_FOLDED else (output.read(), {})


def _labelled(name: str, command: Command) -> str:
    return f"{name} ({shown(command)[:_LONGEST_LABEL]})" if command.words else name


def _without_padding(text: str) -> str:
    return "\n".join(line.rstrip(" ") for line in text.split("\n")) if " \n" in text else text


def _holds_data(step: Step) -> bool:
    return step.command.name not in _NO_DATA and bool(step.text.strip())


def _settings(steps: list[Step]) -> Iterator[Setting]:
    pending, batch, dated = Setting(), 0, False
    for step in steps:
        command, head = step.command, step.text[:2000]
        if change := change_made(command):
            pending = pending.then(Setting(changes=(change,)))
        serving = bool(_SERVING.search(head)) and "onnecting" not in head
        yield replace(
            pending,
            command=command.words,
            typed=step.typed,
            dated=dated,
            background=command.background and not serving,
            batch=batch,
            serving=serving,
            pace=step.pace,
            cut="position" if _ELISION.search(step.text) else command.cut,
        )
        pending = Setting() if _holds_data(step) else pending
        pending = pending.then(Setting(title=_closing_title(step)))
        if step.text.strip() or step.seconds != 0:
            dated = command.name == "date"
        batch += step.seconds is None or step.seconds > _SETTLING


def _closing_title(step: Step) -> str:
    """A tool's own last line may be in words too, so one that follows a command must stand out."""
    text = step.text.rstrip()
    title = title_before(text, len(text))
    if step.command.name in ("", "echo", "printf"):
        return title
    above, _, last = text[-1000:].rpartition("\n")
    return title if above.endswith("\n") or last.endswith(":") else ""


def sightings(line: str) -> float:
    """How often a line like this must be seen before a long output may hold more of them uncut."""
    if prompt := next(find_prompts(line), None):
        return TITLES_IN_SIGHT if prompt.is_title else math.inf
    if BLOCK_BREAK in clean(line[:_LONGEST_JUDGED], "") or (
        RUN_TITLE.match(line) and is_prose(line)
    ):
        return math.inf
    start = ANY_START.match(line)
    kind = STARTS[(start.lastindex or 1) - 1].kind if start else None
    return 2 * MOST_BY_HAND if kind in ("banner", "result") else 1
