"""Fold shell commands for paper, so that what is pasted from the PDF still runs the same.

A PDF viewer copies every visual line with a newline after it, and may drop its indentation.
"""

import re
import textwrap

# Characters of the report's fixed-width font that fit in a command box on A4.
COLUMNS = 92
_INDENT = "  "
_HERE_DOCUMENT = re.compile(r"(?<!<)<<(?!<)")


def fold(command: str, columns: int = COLUMNS) -> str:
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
