"""Tell a person's words from a tool's: titles, and the prose between outputs."""

import re

from narrows.parsers.files.naming import NAMES_A_RUN
from narrows.parsers.merge.source import TIME_OF_DAY, WALL, Instant
from narrows.parsers.text.clock import time_of_day, timestamp
from narrows.parsers.text.folding import is_folded
from narrows.parsers.text.stamps import undecorated
from narrows.parsers.transcript.openings import ANY_START, OWN_WORDS

_DECORATION = re.compile(r"^[\s=#*_>-]+|[\s=#*_<:-]+$")
RUN_TITLE = re.compile(
    rf"^(?:[=#*_-]{{1,20}} ?)?{NAMES_A_RUN.pattern}.{{0,150}}$", re.IGNORECASE | re.MULTILINE
)
_COLUMNS = re.compile(r"\S(?:\t| {3,})\S|\S  \S.*\S  \S|^[\w -]{1,30} ?[:=] +\S+$|[|=]\S*\d|^\[")
_LOOK_BACK, _MOST_LINES = 3000, 16


def instant_in(line: str) -> Instant | None:
    """The time, if the line holds nothing else."""
    if len(line) > 100:
        return None
    line = undecorated(line)
    if (seconds := timestamp(line)) is not None:
        return Instant(WALL, seconds)
    if line.count(":") == 2 and (seconds := time_of_day(line)) is not None:
        return Instant(TIME_OF_DAY, seconds)
    return None


def is_prose(line: str) -> bool:
    if is_folded(line):
        return False
    if line[:2].isspace() or line[:1] == "\t" or OWN_WORDS.match(line) or ANY_START.match(line):
        return False
    words = _DECORATION.sub("", line).split()
    if names_a_run(line) and len(words) < 4:
        return True
    if len(re.findall(r"(?<![\w.])\d+\.\d+(?![\w.])", line)) > 2:
        return False
    wordy = sum(bool(re.search(r"[^\W\d]{2}|^[AIa]$", word)) for word in words)
    return wordy > 0 and wordy * 2 >= len(words) and not _COLUMNS.search(line)


def only_prose(text: str) -> bool:
    lines = text.split("\n") if len(text) < _LOOK_BACK else ["0"]
    return all(is_prose(line) or not _DECORATION.sub("", line) for line in lines)


def names_a_run(line: str) -> bool:
    return bool(NAMES_A_RUN.match(_DECORATION.sub("", line)))


def closing_lines(text: str, end: int) -> list[tuple[int, str]]:
    """The prose and dates that stand last before `end`, in order, each with where it starts."""
    found: list[tuple[int, str]] = []
    start = max(end - _LOOK_BACK, 0)
    position = end + 1
    for line in text[start:end].split("\n")[bool(start) :][::-1][:_MOST_LINES]:
        position -= len(line) + 1
        if instant_in(line) or is_prose(line):
            found.append((position, line))
        elif _DECORATION.sub("", line):
            break
    return found[::-1]


def title_before(text: str, end: int) -> str:
    """What a person called the output that starts at `end`, or nothing."""
    lines = [line for _, line in closing_lines(text, end) if not instant_in(line)]
    named = [line for line in lines if names_a_run(line)]
    return _DECORATION.sub("", (named or lines or [""])[-1])
