"""Fit shell commands on a page, in such a way that they still run the same when pasted."""

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby

# Characters of the report's fixed-width font that fit in a command box on A4.
COLUMNS = 92
_INDENT = "  "
_HERE_DOCUMENT = re.compile(r"(?<!<)<<(?!<)")
_NUMBERED_WRITE = re.compile(r"echo ([\w,-]+) > (/[\w./-]*[/-])(\d+)(/\w+)")
# Fewer writes than this read better one to a line.
_FEWEST_FOR_A_LOOP = 9


def condense(commands: Sequence[str]) -> list[str]:
    """A write for each of hundreds of interrupts or rings becomes one loop."""

    def files(command: str) -> tuple[str, ...] | None:
        write = _NUMBERED_WRITE.fullmatch(command)
        return write.group(2, 4) if write else None

    condensed = []
    for ends, same in groupby(commands, files):
        group = list(same)
        if ends is None or len(group) < _FEWEST_FOR_A_LOOP:
            condensed += group
            continue
        pairs = " ".join(_NUMBERED_WRITE.sub(r"\3=\1", command) for command in group)
        write = f'echo "${{pair#*=}}" > "{ends[0]}${{pair%=*}}{ends[1]}"'
        condensed += [f"for pair in {pairs}", f"do {write}; done"]
    return condensed


def fold(command: str, columns: int = COLUMNS) -> str:
    """A PDF viewer copies each visual line with a newline after it, and may drop its indent."""
    if _HERE_DOCUMENT.search(command):
        return command  # a backslash there may be literal
    folded: list[str] = []
    quote = ""
    for line in command.split("\n"):
        quotes, comment, quote = _scan(line, quote)
        if len(line) <= columns:
            folded.append(line)
            continue
        # A comment cannot be continued, so it moves above its command.
        remark = line[comment:].lstrip("# ")
        folded += textwrap.wrap(remark, columns, initial_indent="# ", subsequent_indent="# ")
        if code := line[:comment].rstrip() if remark else line:
            folded += _fold_code(code, quotes, columns)
    return "\n".join(folded)


def _scan(line: str, quote: str) -> tuple[list[str], int, str]:
    """The quote or escape in force before each character, any comment's start, the open quote."""
    quotes: list[str] = []
    escaped = False
    for place, character in enumerate(line):
        quotes.append("\\" if escaped else quote)
        if escaped:
            escaped = False
        elif character == "\\" and quote != "'":
            escaped = True
        elif character == quote:
            quote = ""
        elif not quote and character in "'\"":
            quote = character
        elif not quote and character == "#" and (place == 0 or line[place - 1].isspace()):
            return quotes, place, quote
    return quotes, len(line), quote


def _fold_code(code: str, quotes: list[str], columns: int) -> list[str]:
    lines: list[str] = []
    start, prefix = 0, ""
    while len(prefix) + len(code) - start > columns:
        room = range(start + columns - len(prefix) - 2, start, -1)
        space = next((at for at in room if code[at] == " " and not quotes[at]), None)
        if space is not None and space - start > columns // 4:
            lines.append(f"{prefix}{code[start:space]} \\")
            start, prefix = space + 1, _INDENT
            continue
        cut = next((at for at in room if quotes[at] != "\\" and code[at] != " "), room[0])
        # Inside single quotes a backslash is literal, so they close and open again.
        reopen = "'" if quotes[cut] == "'" else ""
        lines.append(f"{prefix}{code[start:cut]}{reopen}\\")
        start, prefix = cut, reopen
    return [*lines, prefix + code[start:]]
