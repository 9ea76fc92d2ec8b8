"""What the GPU formats share: one name for each figure, and rows that become samples."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.model.errors import InputError
from narrows.model.inventory import Gpu
from narrows.model.metrics.gpus import THROTTLE_BITS
from narrows.model.quantities import GIGATRANSFERS
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Columns, Grid, Instances, labelled_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text import stamps
from narrows.parsers.text.cells import Cells, Figures, turns

MIB = 2**20
# A figure is a metric's name, and after a slash the rest of its instance. These run from a reset:
_TOTALS = ("link_replays", "memory_errors")
# and these are the inventory's.
_FACTS = {"memory_bytes": int, "max_link_width": int, "partitioned": bool}
_FACTS |= dict.fromkeys(("max_hz", "max_temperature", "max_link_speed", "card_link_speed"), float)
_FACTS |= dict.fromkeys(("power_limit", "default_power_limit", "max_power_limit"), float)
_FIGURE = re.compile(r"0x[0-9a-fA-F]{1,16}|\d{1,20}(?:\.\d+)?")
_WORDS = {"Active": 1.0, "Not Active": 0.0, "Enabled": 1.0, "Disabled": 0.0}
# DCGM marks a missing value with one of the sixteen from each of these.
_BLANKS = (0x7FFFFFF0, 2**47, 0x7FFFFFFFFFFFFFF0)


class Row(NamedTuple):
    gpu: str
    cells: Mapping[str, str]
    at: float | None = None


def _value_of(cell: str) -> float | None:
    """The number that starts a cell, as in "629.45 W" or "16x". None for N/A and the like."""
    if found := _FIGURE.match(cell):
        return float(int(found[0], 16)) if found[0].startswith("0x") else float(found[0])
    return _WORDS.get(cell)


def _values(grid: Grid, column: str) -> Figures:
    values = grid.figures(column)
    if len(others := np.flatnonzero(np.isnan(values))):
        spelled = grid.at(others).instances(column)
        values[others] = np.array(list(map(_value_of, spelled.names)), float)[spelled.of_row]
    for blank in _BLANKS:
        values[(values >= float(blank)) & (values <= float(blank + 15))] = np.nan
    return values


def _figures(grid: Grid, names: Columns) -> dict[str, Figures]:
    """`names` gives each of a tool's labels its figure and factor. Several may give one figure."""
    found: dict[str, Figures] = {}
    for label in filter(names.__contains__, grid.columns):
        (name, factor), values = names[label], _values(grid, label)
        if name == "throttle_mask":
            mask = np.nan_to_num(values).astype(np.uint64)
            found |= {
                f"throttled/{why}": (mask & bits > 0) + 0 * values
                for why, bits in THROTTLE_BITS.items()
            }
        elif name.endswith("link_speed"):
            found[name] = np.asarray(pd.Series(values).map(GIGATRANSFERS), float)
        elif name.startswith(_TOTALS) and name in found:
            found[name] = np.where(
                np.isnan(values), found[name], np.nan_to_num(found[name]) + values
            )
        else:
            found[name] = np.fmax(found.get(name, np.nan), values * factor)
    return found


def pci_address(bus_id: str) -> str | None:
    """NVIDIA's tools print a domain of eight digits."""
    found = re.fullmatch(r"[0-9a-f]*?([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.\d)", bus_id.lower())
    return found[1] if found else None


def grid_of(document: Document, reading: Reading, rows: Sequence[Row]) -> Grid:
    """For the layouts that are no tables."""
    columns = list(dict.fromkeys(chain.from_iterable(row.cells for row in rows)))
    cells = Cells.of_rows([row.gpu, *map(row.cells.get, columns, repeat(""))] for row in rows)
    grid = labelled_grid(document, reading, cells, ["gpu", *columns], np.arange(len(rows)))
    grid.stamps = np.array([row.at for row in rows], float)
    return grid


def add_gpus(
    grid: Grid,
    gpus: Instances,
    names: Columns,
    seconds: float | None = None,
    times: Callable[[Grid], Figures] = lambda rows: rows.stamps,
) -> None:
    """A GPU that is listed again starts the next sample."""
    starts = turns(gpus.of_row)
    ends = stamps.past_midnight(times(grid.where(starts)))
    steps = np.diff(ends)
    seconds = float(np.median(steps[steps > 0])) if (steps > 0).any() else seconds
    grid.set_samples(starts.cumsum() - 1, ends if (steps > 0).all() else ends * np.nan, seconds)
    known = [grid.reading.inventory.gpus.setdefault(name, Gpu()) for name in gpus.names]
    figures = _figures(grid, names)
    for name in list(figures):
        values = figures.pop(name)
        metric, slash, part = f"gpu.{name}".partition("/")
        of = Instances([gpu + slash + part for gpu in gpus.names], gpus.of_row)
        if name in _FACTS:
            for number, value in pd.Series(values).groupby(gpus.of_row).last().dropna().items():
                setattr(known[int(str(number))], name, _FACTS[name](value))
        elif not name.startswith(_TOTALS):
            grid.add(metric, of, values)
        elif (values > 0).any():
            totals = grid.samples(metric, of, values)
            for row in sorted({0, len(ends) - 1}):
                pairs = zip(totals.instances, totals.values[row], strict=True)
                grid.reading.totals(metric, {k: v for k, v in pairs if v >= 0}, grid.ends[row])


def checked(document: Document, reading: Reading) -> Reading:
    if not reading.samples and all(gpu == Gpu() for gpu in reading.inventory.gpus.values()):
        cure = "Send the output of `nvidia-smi dmon -s pucvmet -c 30`, taken during the load."
        raise InputError(document.name, "it is about GPUs, but has no figure to use", cure)
    return reading
