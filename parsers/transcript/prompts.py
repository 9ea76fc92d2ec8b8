"""Find the lines of a transcript on which a command was typed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from narrows.parsers.transcript.commands import KNOWN
from narrows.parsers.transcript.shell import parse_line

_HOST = r"(?P<host>[A-Za-z0-9][\w.-]{0,80}+)"
# A virtual environment's name, or the time, in front of the prompt proper.
_LEAD = r" {0,8}(?:\([\w./ -]{1,40}\) ?|\[?\d\d:\d\d(?::\d\d)?\]? ?){0,2}"
_REST = r"(?: +(?P<line>.*)|(?P<tight>[a-z./].*)|)$"
# No tool's output looks like these, so whatever follows is a command.
_CERTAIN = [
    re.compile(_LEAD + pattern + _REST)
    for pattern in (
        rf"\[[\w.\\-]{{1,40}}@{_HOST}[^\]]{{0,200}}\] ?[#$%>]",  # [root@host ~]#
        rf"[\w.\\-]{{1,40}}@{_HOST}(?:[: ][^#$%>]{{0,200}})?[#$%]",  # root@host:~#
        rf"[\w.\\-]{{1,40}}@{_HOST}(?:[: ][~/][^#$%> ]{{0,200}})?>",  # user@host:~>
        rf"{_HOST}:[~/][^#$%> ]{{0,200}} ?[#$>]",  # host:~ #
        r"-?(?:ba|k|z)?sh-\d[\d.]{0,8}[#$]",
        r"(?:└─[#$]|❯|➜ +\S+(?: git:\(\S+\))?(?: ✗)?)",
        r"PS [A-Z/][^>]{0,200}>",
        r"\$(?= |$)",
    )
]
# These could be comments, titles or output, and count only before a command that is known.
_POSSIBLE = [
    re.compile(pattern)
    for pattern in (
        r" {0,8}(?:[~/][\w./~-]{0,200} ?)?(?:#{1,6}|[$%>]|\+{1,3}) ?`?(?P<line>[^`]+)`?:?$",
        rf" {{0,8}}\[?{_HOST}(?: [~/]\S{{0,200}})?\]? ?[#$%>] (?P<line>.+)$",  # host#
        r" {0,8}[=*#-]{2,80}+>? *(?P<line>[^=*#<]{1,200}?) *<?[=*#-]{2,80} *$",  # == heading ==
        r"[^`]{0,80}`(?:[$#] )?(?P<line>[^`]{1,200})`[^`]{0,80}$",  # Output of `command`:
        r"(?P<line>(?:sudo )?(?:ethtool -[A-Za-z] [\w.-]+|cat /proc/[\w/.]+)):? *$",
    )
]
# One quick pass finds the few lines worth trying all the patterns on.
_CANDIDATE = re.compile(
    r"^(?:[^\n#$>`%❯➜]{0,300}+(?:[#$>`❯➜]|%(?= [a-z./]))"
    r"| {0,8}(?:\+|==|--|\*\*)|sudo |ethtool |cat /).*",
    re.MULTILINE,
)
_LONGEST_PROMPT_LINE = 4096


class Prompt(NamedTuple):
    start: int
    end: int  # where its output starts
    line: str  # what was typed
    host: str | None


def _typed(text: str) -> tuple[str, str | None] | None:
    for pattern in _CERTAIN:
        if found := pattern.match(text):
            return found["line"] or found["tight"] or "", found.groupdict().get("host")
    for pattern in _POSSIBLE:
        if found := pattern.match(text):
            line = found["line"].strip()
            line = f"cat {line}" if re.fullmatch(r"/(?:proc|sys)/\S+", line) else line
            commands = parse_line(line, {}).commands
            # sadf's heading, "# hostname;interval;timestamp", starts like a command line.
            bare = [command for command in commands if len(command.words) == 1]
            if sum(command.name not in KNOWN for command in bare) > 1:
                continue
            if commands and commands[0].name in KNOWN and not _is_prose(commands[0].words):
                return line, found.groupdict().get("host")
    return None


def _is_prose(words: tuple[str, ...]) -> bool:
    """As "# dmidecode 3.3", "# hostname : db1" and "# no events", which tools print themselves."""
    if len(words) < 2:
        return False
    versioned = re.fullmatch(r"v?\d+\.\d[\d.]*|version:?|:", words[1]) and words[0] != "sleep"
    return bool(versioned) or (words[0] in ("no", "date", "set") and words[1][:1] not in "-+")


def find_prompts(text: str) -> Iterator[Prompt]:
    resume = 0
    for candidate in _CANDIDATE.finditer(text):
        if candidate.start() < resume or len(candidate[0]) > _LONGEST_PROMPT_LINE:
            continue
        if (typed := _typed(candidate[0].rstrip())) is None:
            continue
        line, host = typed
        resume = candidate.end() + 1
        while _is_unfinished(line) and resume < len(text) and len(line) < _LONGEST_PROMPT_LINE:
            following = text[resume : resume + _LONGEST_PROMPT_LINE].partition("\n")[0]
            resume += len(following) + 1
            joint = " " if line.endswith(("\\", "|", "&&", " do")) else "; "
            line = line.removesuffix("\\") + joint + following.removeprefix(">").strip()
        yield Prompt(candidate.start(), resume, line, host)


def _is_unfinished(line: str) -> bool:
    return line.endswith(("\\", " |", "&&"))
