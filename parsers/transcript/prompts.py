"""Find the lines of a transcript on which a command was typed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from narrows.parsers.transcript.commands import KNOWN, SILENT
from narrows.parsers.transcript.openings import OWN_WORDS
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
_TOOLS = "|".join(map(re.escape, sorted(KNOWN - SILENT - {"no", "date", "echo", "printf"})))
_BARE = (
    rf"(?:sudo |\./)?(?:(?:{_TOOLS}) --?[A-Za-z]|perf (?:stat|report|top)\b"
    r"|[a-z]+stat \d+(?: \d+)? *$)"
)
# The heading of `watch`: the command, and at the right the host and the time.
_WATCHED = re.compile(
    rf" *Every [\d.,]+ ?s: (?P<line>.+?) {{2,}}(?:{_HOST}: )?(?P<date>\S.{{10,40}}\d) *$"
)
_TITLE = re.compile(
    r" {0,8}[=*#-]{2,80}+>? *(?P<line>[^=*#<]{1,200}?) *<?[=*#-]{2,80} *$"
)  # == a ==
# These could be comments, titles or output, and count only before a command that is known.
_POSSIBLE = [
    re.compile(pattern)
    for pattern in (
        r" {0,8}(?:[~/][\w./~-]{0,200} ?)?(?:#{1,6}|[$%>]|\+{1,3}) ?`?(?P<line>[^`]+)`?:?$",
        rf" {{0,8}}\[?{_HOST}(?: [~/]\S{{0,200}})?\]? ?[#$%>] (?P<line>.+)$",  # host#
        _TITLE.pattern,
        r"[^`]{0,80}`(?:[$#] )?(?P<line>[^`]{1,200})`[^`]{0,80}$",  # Output of `command`:
        r"(?P<line>(?:sudo )?(?:ethtool -[A-Za-z] [\w.-]+|cat /proc/[\w/.]+)):? *$",
        rf"(?P<line>{_BARE}[^:]*(?::[^ :][^:]*)*(?:\"[^\"]*\".*)?):? *$",  # with no prompt at all
        r"\S.{0,300}?(?<![-=])[#$>❯λ»›→] (?P<line>.+)$",  # any other prompt
    )
]
# One quick pass finds the few lines worth trying all the patterns on.
_CANDIDATE = re.compile(
    r"^(?:[^\n#$>`%❯➜λ»›→]{0,300}+(?:[#$>`❯➜λ»›→]|%(?= [a-z./]))"
    rf"| {{0,8}}(?:\+|==|--|\*\*|Every )|sudo |ethtool |cat /|(?=[a-z.]){_BARE}).*",
    re.MULTILINE,
)
_LONGEST_PROMPT_LINE = 4096
_CONTINUATION = re.compile(r"^(?:for|while|pipe|cmdand)?>")
_LOOP = re.compile(r"(?:^|[;&(] *|\bdo +)(?:for|while|until) ")
_DONE = re.compile(r"[; ]done\b")


class Prompt(NamedTuple):
    start: int
    end: int  # where its output starts
    line: str  # what was typed
    host: str | None
    shown: str = ""  # the prompt itself
    date: str | None = None
    is_title: bool = False  # as a script prints above a command's output


def _typed(text: str) -> tuple[str, str | None] | None:
    for pattern in _CERTAIN:
        if found := pattern.match(text):
            return found["line"] or found["tight"] or "", found.groupdict().get("host")
    if text.startswith("==>") and OWN_WORDS.match(text):
        return None  # a title that the file's own format reads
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
        start, resume = candidate.start(), candidate.end() + 1
        if watched := _WATCHED.match(candidate[0]):
            yield Prompt(start, resume, watched["line"], watched["host"], date=watched["date"])
        elif typed := _typed(candidate[0].rstrip()):
            line, resume = _whole_line(typed[0], text, resume)
            shown, is_title = (
                candidate[0].partition(typed[0] or "\n")[0],
                _TITLE.match(candidate[0]),
            )
            yield Prompt(start, resume, line, typed[1], shown, is_title=bool(is_title))


def _whole_line(first: str, text: str, start: int) -> tuple[str, int]:
    """With the lines that continue it, and where they end."""
    line, resume = first, start
    while _is_unfinished(line):
        if resume >= len(text) or len(line) > _LONGEST_PROMPT_LINE:
            return first, start
        following = text[resume : resume + _LONGEST_PROMPT_LINE].partition("\n")[0]
        resume += len(following) + 1
        joint = " " if line.endswith(("\\", "|", "&&", " do", ";")) else "; "
        line = line.removesuffix("\\") + joint + _CONTINUATION.sub("", following).strip()
    return line, resume


def _is_unfinished(line: str) -> bool:
    return line.endswith(("\\", " |", "&&")) or len(_LOOP.findall(line)) > len(_DONE.findall(line))
