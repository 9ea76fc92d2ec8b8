"""Heat maps: instances down, time across, and one path for each level of colour."""

import math
from itertools import groupby

import numpy as np

from narrows.model.units import quantity
from narrows.reports.html.charts.axes import Buckets, TimeAxis
from narrows.reports.html.charts.shapes import HEAT_LEVELS, PATH_WIDTH, HeatMap, Tick

# Cells smaller than this grid gives cannot be seen on paper.
MAX_COLUMNS = 60
MAX_ROWS = 64
_MAX_HEIGHT = 192
_MAX_ROW_HEIGHT = 16
_LABEL_HEIGHT = 12


def rows_merged(count: int) -> int:
    """How many instances share a row. It shows the highest, so one hot CPU is never lost."""
    return math.ceil(count / MAX_ROWS)


def heat_map(
    steps: Buckets, names: list[str], unit: str, axis: TimeAxis, top: float | None = None
) -> HeatMap:
    firsts = range(0, len(names), rows_merged(len(names)))
    cells = np.fmax.reduceat(steps.mean, list(firsts), axis=1).T
    top = top or float(np.nanmax(cells, initial=0)) or 1.0
    shares = np.where(np.isnan(cells), -1, np.clip(cells / top, 0, None))
    levels = np.floor(shares * HEAT_LEVELS).clip(-1, HEAT_LEVELS - 1).astype(int)
    pitch = min(_MAX_ROW_HEIGHT, _MAX_HEIGHT // len(cells))
    thickness = pitch - (pitch >= 8)
    lefts, rights = (
        [round(axis.x(time) * PATH_WIDTH / 100) for time in times]
        for times in (steps.starts, steps.ends)
    )
    # Cells are never joined across a gap in time.
    stretch = np.cumsum(np.array(lefts) > np.array([lefts[0], *rights[:-1]]))
    layers: dict[int, str] = {}
    for row, row_levels in enumerate(levels):
        column = 0
        for (level, _), same in groupby(zip(row_levels.tolist(), stretch.tolist(), strict=True)):
            left, column = lefts[column], column + len(list(same))
            if level >= 0:
                box = f"M{left} {row * pitch}H{rights[column - 1]}v{thickness}H{left}Z"
                layers[level] = layers.get(level, "") + box
    every = 2 ** math.ceil(math.log2(max(_LABEL_HEIGHT / pitch, 1)))
    labels = [Tick((row + 0.5) * pitch, names[first]) for row, first in enumerate(firsts)]
    lasts = [names[min(first + firsts.step, len(names)) - 1] for first in firsts]
    readout = {
        "x": [axis.x(time) for time in (steps.starts + steps.ends) / 2],
        "text": [axis.label(time) for time in steps.ends],
        "rows": [
            first.label if first.label == last else f"Highest of {first.label} to {last}"
            for first, last in zip(labels, lasts, strict=True)
        ],
        "cells": [[quantity(value, unit) for value in row] for row in cells.tolist()],
    }
    return HeatMap(
        axis.ticks(),
        labels[::every],
        dict(sorted(layers.items())),
        pitch * len(cells),
        quantity(top, unit),
        readout,
        has_gaps=bool((levels < 0).any() or stretch[-1]),
        window=axis.shaded(),
    )
