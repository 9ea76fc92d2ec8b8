"""How each tool's output begins, gathered from the formats."""

import re
from functools import cache
from types import ModuleType

from narrows.parsers.formats import loads
from narrows.parsers.formats.registry import all_signs
from narrows.parsers.formats.signs import Opening
from narrows.parsers.transcript.commands import Command

_INDENT = r"[ \t]*+"


def _openings(*package: ModuleType) -> list[Opening]:
    return [
        one._replace(command=one.command or rf"^(?:{'|'.join(signs.programs.split())})\b")
        for signs in all_signs(*package)
        for one in signs.openings
    ]


_OPENINGS, OF_LOADS = _openings(), _openings(loads)
STARTS = [one for one in _OPENINGS if one.kind != "hint"]
ANY_START = re.compile(rf"^{_INDENT}(?:{'|'.join(f'({one.line})' for one in STARTS)})", re.M)
_HINTS = (f"({one.line})" for one in _OPENINGS if one.kind == "hint")
ANY_HINT = re.compile(rf"^{_INDENT}(?:{'|'.join(_HINTS)})", re.M)
HEADING = "|".join(one.line for one in STARTS if one.kind == "heading")
OWN_WORDS = re.compile("|".join(signs.own_words for signs in all_signs() if signs.own_words))


@cache
def opening_of(command: Command) -> re.Pattern[str] | None:
    words = " ".join(command.words)
    lines = [one.line for one in _OPENINGS if re.search(one.command, words)]
    banners = [one.line for one in STARTS if one.kind == "banner" and one.line in lines]
    return re.compile(f"{_INDENT}(?:{'|'.join(banners or lines)})") if lines else None
