"""The numbers of a ROWS record: how much each counter moved, and where each level stood.

Cells are signed 64-bit integers, stored one byte plane after another, lowest first. Differences
are small, so the upper planes are zero: they are cut off, or compress to nothing.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import NamedTuple

MISSING = -(2**63)  # a counter that had no earlier reading
CELL_BYTES = 8
_HEAD = struct.Struct("<III")
_TIMES = struct.Struct("<dd")


class Rows(NamedTuple):
    layout: int  # id of the "layout" record that names the columns
    columns: int
    times: list[tuple[float, float]]  # each row's end, and its measured length in seconds
    planes: bytes  # without its trailing zeros


def pack_rows(layout: int, times: Sequence[tuple[float, float]], cells: bytes) -> bytes:
    """`cells` holds little-endian 64-bit integers, row after row."""
    head = _HEAD.pack(layout, len(times), len(cells) // CELL_BYTES // len(times))
    planes = [cells[plane::CELL_BYTES] for plane in range(CELL_BYTES)]
    empty = bytes(len(planes[0]))
    while planes and planes[-1] == empty:
        planes.pop()
    return b"".join([head, *(_TIMES.pack(*pair) for pair in times), *planes])


def unpack_rows(data: bytes) -> Rows:
    """Raises ValueError if the sizes do not agree."""
    if len(data) < _HEAD.size:
        raise ValueError("rows without a head")
    layout, rows, columns = _HEAD.unpack_from(data)
    start = _HEAD.size + rows * _TIMES.size
    planes, cells = len(data) - start, rows * columns
    if not 0 <= planes <= cells * CELL_BYTES or (cells and planes % cells):
        raise ValueError("rows of the wrong size")
    return Rows(layout, columns, list(_TIMES.iter_unpack(data[_HEAD.size : start])), data[start:])
