"""CSV as a tool wrote it, or as a spreadsheet saved it again."""

import csv
import re
from collections import Counter

_DELIMITERS = (",", ";", "\t")
_QUOTED = re.compile(r'"[^"\n]*"')
_SNIFFED_LINES = 200


def delimiter_of(text: str) -> str:
    """A semicolon or tab on most lines wins, since the commas beside them are decimal marks."""
    lines = [_QUOTED.sub("", line) for line in text[:200_000].split("\n")[:_SNIFFED_LINES]]
    using = Counter(mark for line in lines for mark in _DELIMITERS if mark in line)
    other = max(";", "\t", key=lambda mark: using[mark])
    return other if using[other] and using[other] >= 0.8 * using[","] else ","


def cells(line: str, delimiter: str) -> list[str]:
    """One line's cells, unquoted and trimmed, without the empty ones that pad its end."""
    found = line.split(delimiter)
    if '"' in line:
        try:
            found = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            found = [cell.strip('"') for cell in found]
    found = [cell.strip() for cell in found]
    while found and not found[-1]:
        found.pop()
    return found


def spanned(titles: list[str], count: int) -> list[str]:
    """The title of each column, where one stands only above the first of its columns."""
    found = (titles + [""] * count)[:count]
    for place in range(1, count):
        found[place] = found[place] or found[place - 1]
    return found


def rows(text: str, delimiter: str | None = None) -> list[list[str]]:
    """Every row that is not blank. A stray quote spoils only its own line."""
    if hint := re.match(r"sep=(.)\n", text):  # Excel's own first line
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    delimiter = delimiter or delimiter_of(text)
    return [row for line in text.split("\n") if (row := cells(line, delimiter))]
