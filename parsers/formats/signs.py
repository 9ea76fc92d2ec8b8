"""How a tool shows in a transcript. A format's module declares that as SIGNS."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# snapshot: the tool prints at once, so each sight of the line is another output.
# banner:   each start of the tool prints it once, and no other tool does.
# marker:   no other tool prints it, but one output may repeat it.
# heading:  a table's, which the tool repeats. Under a person's title it starts another output.
# result:   as a heading, but a run prints it once, among sentences of the tool's own.
# hint:     it starts the output only where the command is known.
Kind = Literal["snapshot", "banner", "marker", "heading", "result", "hint"]
CLOCK = r"(?:\d\d:\d\d:\d\d(?: [AP]M)?(?: +(?!CPU|DEV|UID|PID)[A-Z]{3,5})?|Average:)"
# Under a heading, the table reader reports what it rejects. The rest is of tables not in use.
SYSSTAT_ROW = r"\d\d[:.时時]\d\d|[^\W\d][\w.]*:"
DECIMAL = r" +\d+[.,]\d+"


class Opening(NamedTuple):
    line: str  # a pattern without groups, for the line's start
    kind: Kind
    command: str = ""  # a pattern for the command's words, where the program's name is not enough


@dataclass(frozen=True)
class Signs:
    programs: str = ""  # their names, as they are typed
    # "interval" is a sampler that takes INTERVAL COUNT, and without them prints once.
    pace: Literal["instant", "interval"] | None = None
    openings: tuple[Opening, ...] = ()
    own_words: str = ""  # a pattern for its lines that read like a person's
    redrawn: str = ""  # a pattern for its progress lines, which it writes over each other
    # Gives rows that were pasted alone their heading back. It takes the text and the command.
    headless: Callable[[str, tuple[str, ...]], str | None] | None = None
    tool: str = ""  # a load tool's name, where it is not the program's
    preparing: str = ""  # arguments with which a load tool only prepares its data


def rows_like(pattern: str, text: str) -> list[str]:
    return re.findall(rf"^{pattern} *$", text, re.MULTILINE)


def under_heading(*layouts: Sequence[str]) -> Callable[[str, tuple[str, ...]], str | None]:
    """Each layout is a row's pattern and its heading. Only rows that no other tool prints."""

    def restore(text: str, _: tuple[str, ...]) -> str | None:
        for row, heading in layouts:
            if (rows := rows_like(row, text)) and not _has_other_heading(text, rows[0], heading):
                return "\n".join([heading, *rows, ""])
        return None

    return restore


def _has_other_heading(text: str, row: str, heading: str) -> bool:
    """As in AIX's vmstat, whose rows are as long as Linux's. A translated one keeps most names."""
    above, names = text[: text.find(row)].rstrip().rpartition("\n")[2].split(), heading.split()
    is_heading = len(above) == len(names) and not any(word[0].isdigit() for word in above[1:])
    return is_heading and 2 * len(set(above) & set(names)) < len(names)
