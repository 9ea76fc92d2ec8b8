"""What the formats of runtimes and databases share."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from narrows.model.software import Software, Statement
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import LineStart
from narrows.parsers.formats.reading import Format, Reading, Samples

Figures = dict[str, dict[str, float]]  # by metric, and by the part of the instance after the slash
Session = Sequence[str]  # its state, what it waits for, and its statement without literals

_HEAD = 2**18
_MOST_STATEMENTS = 10
_LISTED_WHOLE = ("db.sessions", "db.waits")


def program_format(
    name: str,
    command: str,
    line_start: str,
    parse: Callable[[Document], Reading],
    unfolds: bool = False,
    passed_over: str = "",
) -> Format:
    sign = LineStart(line_start)
    return Format(
        name,
        "Programs",
        command,
        lambda one: bool(sign.search(one.text[:_HEAD])),
        parse,
        unfolds,
        passed_over=passed_over,
    )


def instances(key: str, parts: dict[str, float]) -> dict[str, float]:
    return {f"{key}/{part}" if part else key: value for part, value in parts.items()}


@dataclass
class Look:
    """A database at one moment, whether it was pasted or asked through --login."""

    totals: Figures = field(default_factory=lambda: defaultdict(dict))
    levels: Figures = field(default_factory=lambda: defaultdict(dict))
    settings: dict[str, str] = field(default_factory=dict)
    version: str | None = None
    statements: Counter[str] = field(default_factory=Counter)

    def total(self, metric: str, *terms: str | None, scale: float = 1.0, part: str = "") -> None:
        """The sum of some counters, if any of them was printed. Each may be a column of them."""
        if known := [np.float64(term) for term in terms if term is not None]:
            self.totals[metric][part] = sum(known) * scale

    def session(self, state: str, wait: str = "", statement: str = "", count: float = 1) -> None:
        for metric, part in (("db.sessions", state), ("db.waits", wait.replace("/", " "))):
            if part:
                self.levels[metric][part] = self.levels[metric].get(part, 0) + count
        if statement:
            self.statements[statement] += round(count)


def software_of(kind: str, looks: Sequence[Look]) -> Software:
    software, statements = Software([kind]), Counter[str]()
    for look in looks:
        software.settings.update(look.settings)
        software.versions.update({kind: look.version} if look.version else {})
        statements.update(look.statements)
    busiest = statements.most_common(_MOST_STATEMENTS)
    software.statements = [Statement(text, count / len(looks)) for text, count in busiest]
    return software


def filled(rows: Sequence[Figures]) -> list[Figures]:
    """A state or a command that one look does not list had a count of 0 then."""
    names = {(metric, part) for row in rows for metric, parts in row.items() for part in parts}
    whole = [{metric: dict(parts) for metric, parts in row.items()} for row in rows]
    for row in whole:
        for metric, part in sorted(names):
            if part and (metric in row or metric in _LISTED_WHOLE):
                row.setdefault(metric, {}).setdefault(part, 0.0)
    return whole


def _series(kind: str, rows: Sequence[Figures], ends: NDArray[np.float64]) -> Iterator[Samples]:
    """Looks that follow each other and have the same metrics share a table for each."""
    rows, start = filled(rows), 0
    for metrics, alike in groupby(rows, lambda row: [(one, *row[one]) for one in row]):
        own = list(alike)
        at, start = ends[start : start + len(own)], start + len(own)
        for metric, *_ in metrics:
            values = np.array([[*row[metric].values()] for row in own], float)
            yield Samples(metric, list(instances(kind, own[0][metric])), values, at, at * np.nan)


def reading_of(kind: str, looks: Sequence[Look], times: Sequence[float | None] = ()) -> Reading:
    """`times` are seconds on the server's own clock."""
    reading = Reading(clock="uptime")
    ends = np.array([*times, *[None] * (len(looks) - len(times))], float)
    reading.snapshots += _series(kind, [look.totals for look in looks], ends)
    reading.samples += _series(kind, [look.levels for look in looks], ends * np.nan)
    if reading.snapshots or reading.samples or any(look.settings for look in looks):
        reading.inventory.software[kind] = software_of(kind, looks)
    return reading
