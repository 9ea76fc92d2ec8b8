"""Join again the lines that mail or a terminal wrapped."""

import re
from itertools import pairwise

from narrows.parsers.formats.signs import CLOCK
from narrows.parsers.transcript.openings import ANY_START, HEADING

_NARROWEST, _WIDEST = 68, 100  # columns; mail wraps at 72 to 80, less what its quoting took
_RULER = re.compile(r"[-=_]{4}")
_LABELLED = re.compile(r"[A-Z][a-z]+[ :]")
# A heading of columns is the one whose words are all names.
_HEADING = re.compile(rf"^ *(?={HEADING}|CPU0 +CPU1 )(?!.*(?:--|,)).*\n(?P<rest>.*)", re.MULTILINE)
_MORE_COLUMNS = re.compile(r"(?: *(?:%?[A-Za-z][\w/%+-]*))+ *")
_NEW_ROW = re.compile(rf" *(?:{CLOCK}|\w+:)(?: |$)")
_TERMINAL = 80
_FOLD = re.compile(rf"^(.{{{_TERMINAL}}})\n(?!{_NEW_ROW.pattern}|$)", re.MULTILINE)
_NAMED_LAST = ("Command", "COMMAND")


def by_heading(text: str) -> str:
    """A heading that goes on in the next line shows that its rows do too."""
    if not any(map(_is_wrapped, _HEADING.finditer(text[: 2**18]))):
        return text
    lines: list[str] = []
    columns: list[str] = []
    in_heading = False
    for line in _mended_words(text).split("\n"):
        words, held = line.split(), len(lines[-1].split()) if lines else 0
        if _HEADING.match(line + "\n"):
            columns, in_heading = words, True
        elif in_heading and _MORE_COLUMNS.fullmatch(line):
            columns += words
            lines[-1] = f"{lines[-1].rstrip()} {line}"
            continue
        elif words and held and not in_heading and _fills_row(line, held, columns):
            lines[-1] = f"{lines[-1].rstrip()} {line}"
            continue
        else:
            columns, in_heading = columns if words and not re.search(r"[#$] ", line) else [], False
        lines.append(line)
    return "\n".join(lines)


def _mended_words(text: str) -> str:
    """A terminal breaks a line at its last column, even inside a word."""
    folded = any(map(_is_folded, _HEADING.finditer(text[: 2**18])))
    return _FOLD.sub(r"\1", text) if folded else text


def _is_folded(heading: re.Match[str]) -> bool:
    """A heading may also just fit, as vmstat's does. Then a row of figures follows it."""
    figures = sum(word[0].isdigit() for word in heading["rest"].split())
    return heading.start("rest") - heading.start() == _TERMINAL + 1 and figures < 2


def _is_wrapped(heading: re.Match[str]) -> bool:
    width = heading.start("rest") - heading.start()
    goes_on = width <= _WIDEST and bool(_MORE_COLUMNS.fullmatch(heading["rest"]))
    return goes_on or _is_folded(heading)


def _fills_row(line: str, held: int, columns: list[str]) -> bool:
    if not columns or _NEW_ROW.match(line) or re.search(r"[#$] ", line):
        return False
    if columns[0] == "CPU0":  # an interrupt's name follows its counts, in any number of words
        return not re.match(r"\w{3} \w{3} +\d", line)
    return held < len(columns) and (
        held + len(line.split()) <= len(columns) or columns[-1] in _NAMED_LAST
    )


def by_width(text: str) -> list[str]:
    """What the text may have been. A row can also just fit, so these are only worth a try."""
    lines = text.split("\n")
    widest = max([_NARROWEST, *(len(line) for line in lines if len(line) <= _WIDEST)])
    joined = (_joined(lines, width) for width in (widest, _NARROWEST))
    return [one for one in dict.fromkeys(joined) if one != text]


def _joined(lines: list[str], width: int) -> str:
    whole = lines[:1]
    for above, line in pairwise(lines):
        word = re.split(r"\s", line, maxsplit=1)[0]  # empty if it is indented, as no tail is
        is_full = width - len(word) <= len(above) <= _WIDEST
        # The blanks before a last column are lost with the break, so its row may look short.
        is_last_column = line.strip("()").isalpha() and bool(re.search(r"\d", above))
        if word and (is_full or is_last_column) and _goes_on(whole[-1], line):
            whole[-1] += f" {line}"
        else:
            whole.append(line)
    return "\n".join(whole)


def _goes_on(row: str, line: str) -> bool:
    if ANY_START.match(line) or _LABELLED.match(line) or _RULER.match(line) or _RULER.match(row):
        return False
    first, second = (re.sub(r"\d+(?:\.\d+)?", "9", one).split() for one in (row, line))
    return first[:1] != second[:1] or (first[:1] == ["9"] and len(first) != len(second))
