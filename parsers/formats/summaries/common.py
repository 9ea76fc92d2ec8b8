"""Formats that are a few figures, each in a line that one pattern finds."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Instances
from narrows.parsers.formats.linux.common import LineStart
from narrows.parsers.formats.reading import Format, Reading, Samples
from narrows.parsers.text.cells import Figures

NUMBER = r"\d{1,12}(?:\.\d{1,9})?"
Figure = tuple[str, str, float]  # its metric, instance and value

HEAD, _CLOSING = 2**15, 2**10


def add_worst(grid: Grid, metric: str, figures: Mapping[str, Figures], of: Instances) -> None:
    """Of each dated round, or of all rows without a date. An instance stands at `{}` in a key."""
    grid.by_date()
    table = np.full((len(figures), len(grid.ends), len(of.names)), np.nan)
    for own, values in zip(table, figures.values(), strict=True):
        np.fmax.at(own.ravel(), grid.sample_of * len(of.names) + of.of_row, values)
    names = [key.format(name) for name in of.names for key in figures]
    if names:
        rows = table.transpose(1, 2, 0).reshape(-1, len(names))
        grid.reading.snapshots.append(Samples(metric, names, rows, grid.ends, grid.seconds))


def summary_format(
    name: str, command: str, row: str, figures: Callable[..., Iterable[Figure]], sign: str = ""
) -> Format:
    """`figures` takes the groups of each line that starts with `row`. `sign` may start another."""
    start, rows = LineStart(sign or row), re.compile(rf"^[ \t]*+(?:{row})", re.M)

    def parse(document: Document) -> Reading:
        reading = Reading()
        found: dict[str, dict[str, float]] = {}
        for match in rows.finditer(document.text):
            for metric, instance, value in figures(*match.groups()):
                own = found.setdefault(metric, {})
                own[instance] = max(value, own.get(instance, 0.0))  # of several runs, the worst
        for metric, values in found.items():
            reading.totals(metric, values)
        return reading

    def recognises(document: Document) -> bool:
        return any(map(start.search, {document.text[:HEAD], document.text[-_CLOSING:]}))

    return Format(name, "Linux", command, recognises, parse)
