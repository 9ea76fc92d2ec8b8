"""Write a tool's simulated output, at any size.

A tool is a heading and a round, which is repeated. In a round, a field is replaced by:

    {r40}   a random figure below 40        {c900}  a counter that grows by up to 900
    {p40}   as r40, for a share of 100      {rest}  what the shares before it leave of 100
    {t}     the round's number              {unix}, {clock}, {start}, {day}  its time
    {gone}, {left}  the time since the start as k6 prints it, and to the end of 99 hours as fio does
"""

import string
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

_START = 1_772_500_000
_ROUNDS_AT_ONCE = 64


class Tool(NamedTuple):
    round: str
    heading: str = ""
    delimiter: str = r"\s+"
    joint: str = ""  # between two rounds
    ending: str = ""  # with the number of rounds at @


def each(line: str, names: Iterable[object] | int) -> str:
    """The line once for each name, which stands at @."""
    names = range(names) if isinstance(names, int) else names
    return "".join(line.replace("@", str(name)) for name in names)


def through_ts(tool: Tool) -> Tool:
    return Tool(
        each("Mar 03 {clock:s} @\n", tool.round.splitlines()),
        each("Mar 03 01:06:40 @\n", tool.heading.splitlines()),
    )


def _sexagesimal(seconds: int) -> tuple[int, int, int]:
    return seconds // 3600, seconds // 60 % 60, seconds % 60


def _times(number: int) -> dict[str, object]:
    now, before = (datetime.fromtimestamp(_START + number - back, UTC) for back in (0, 1))
    clocks = {"clock": f"{now:%T}", "start": f"{before:%T}", "day": f"{now:%F}"}
    numbers = {"t": number, "last": number - 1, "unix": _START + number}
    clocks["gone"] = "{}h{:02}m{:02}.0s".format(*_sexagesimal(number))
    clocks["left"] = "{:02}h:{:02}m:{:02}s".format(*_sexagesimal(max(99 * 3600 - number, 0)))
    return {"nmon_day": f"{now:%d-%b-%Y}".upper(), **numbers, **clocks}


def rounds_in(template: str) -> Iterator[str]:
    parts = list(string.Formatter().parse(template))
    layout = "".join(
        text.replace("%", "%%") + (f"%{spec or 'd'}" if name else "")
        for text, name, spec, _ in parts
    )
    names = [name for _, name, _, _ in parts if name]
    tops = np.array([int(name[1:]) if name[1:].isdecimal() else 0 for name in names])
    grows, shares = (np.array([name[0] == kind for name in names]) & (tops > 0) for kind in "cp")
    rests = np.flatnonzero([name == "rest" for name in names])
    timed = [
        (place, name) for place, name in enumerate(names) if not tops[place] and name != "rest"
    ]
    random, totals, number = np.random.default_rng(1), np.zeros(len(names)), 0
    while True:
        for row in random.random((_ROUNDS_AT_ONCE, len(names))) * tops:
            totals += row
            row[rests] = 100 - np.diff((row * shares).cumsum()[rests], prepend=0)
            values, number = np.where(grows, totals, row).tolist(), number + 1
            times = _times(number) if timed else {}
            for place, name in timed:
                values[place] = times[name]
            yield layout % tuple(values)


def write(tool: Tool, path: Path, size: int) -> None:
    with path.open("w") as file:
        size -= file.write(tool.heading)
        for number, text in enumerate(rounds_in(tool.round), 1):
            if (size := size - file.write(tool.joint * (number > 1) + text)) <= 0:
                file.write(tool.ending.replace("@", str(number)))
                return
