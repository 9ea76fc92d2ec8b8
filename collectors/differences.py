"""Subtract each reading from the next, with a whole row of cells as one long number."""

from __future__ import annotations

from collections.abc import Sequence

from narrows.model.capture.rows import CELL_BYTES

_COUNTER, _LEVEL = b"\xff" * CELL_BYTES, bytes(CELL_BYTES)
_TOP_BIT = (1 << 63).to_bytes(CELL_BYTES, "little")


class Differences:
    def __init__(self, is_counter: Sequence[bool], keys: int) -> None:
        """`is_counter` describes one key's fields."""
        lanes = b"".join([_COUNTER if counter else _LEVEL for counter in is_counter])
        self._counters = int.from_bytes(lanes * keys, "little")
        self._tops = int.from_bytes(_TOP_BIT * (len(is_counter) * keys), "little")
        self._old = 0

    def since_last(self, cells: bytes) -> bytes:
        """How far each counter moved, modulo 2**64, and where each level stands."""
        new, old, tops = int.from_bytes(cells, "little"), self._old, self._tops
        self._old = new & self._counters
        # Setting each cell's top bit first keeps a borrow from reaching the next cell.
        moved = ((new | tops) - ((old | tops) ^ tops)) ^ ((new ^ old ^ tops) & tops)
        return moved.to_bytes(len(cells), "little")
