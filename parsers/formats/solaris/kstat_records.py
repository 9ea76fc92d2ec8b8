"""kstat's two layouts, as samples of records."""

import re
from typing import NamedTuple

PARSEABLE = re.compile(r"^[ \t]*([A-Za-z][\w.-]*):(\d{1,9}):([^:\n]+):([A-Za-z_][^\n]*)$", re.M)
MODULE = re.compile(r"^[ \t]*module:\s+(\S+)\s+instance:\s+(\d{1,9})", re.M)
_RESAVED = re.compile(
    r'^"?([A-Za-z][\w.-]*:\d+:[\w .-]+:\w+(?: \[ ?\d+\])?)(?:"?[,;]|"\t)"?([^"\n]*)"?$', re.M
)
_NAME = re.compile(r"\s*name:\s+(.*\S)\s+class:")
_GAP = re.compile(r"\t|\s{2,}")
_INDEXED = re.compile(r"(.*[\])])\s+(\S+)")


class Key(NamedTuple):
    module: str
    instance: int
    name: str


Record = dict[str, str]
Sample = dict[Key, Record]


def with_tabs(text: str) -> str:
    """-p output again, from a copy that a spreadsheet has saved."""
    return _RESAVED.sub(r"\1\t\2", text)


def samples_of(text: str) -> list[Sample]:
    """A new sample starts when a statistic comes round again."""
    samples: list[Sample] = [{}]
    module: re.Match[str] | None = None
    current: Key | None = None
    for line in with_tabs(text).splitlines():
        if match := PARSEABLE.match(line):
            key, pair, current = Key(match[1], int(match[2]), match[3]), match[4], None
        elif match := MODULE.match(line):
            module, current = match, None
            continue
        elif module and (name := _NAME.match(line)):
            current = Key(module[1], int(module[2]), name[1])
            if current in samples[-1]:
                samples.append({})
            continue
        elif current:
            key, pair = current, line
        else:
            continue
        statistic, value = _split(pair.strip())
        if value:
            if statistic in samples[-1].get(key, ()):
                samples.append({})
            samples[-1].setdefault(key, {})[statistic] = value
    return [sample for sample in samples if sample]


def _split(pair: str) -> tuple[str, str]:
    """Names and values can both hold blanks, and a pasted copy has lost its tabs."""
    if "\t" not in pair and (indexed := _INDEXED.fullmatch(pair)) and indexed[2].isdecimal():
        return indexed[1], indexed[2]
    pieces = pair.split("\t", 1) if "\t" in pair else _GAP.split(pair, maxsplit=1)
    if len(pieces) == 1:
        last = pair.rpartition(" ")
        pieces = [last[0], last[2]] if last[2].isdecimal() else [*pair.split(" ", 1), ""]
    return pieces[0].strip(), pieces[1].strip()
