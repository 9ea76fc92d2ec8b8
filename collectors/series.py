"""Turn a source's readings into ROWS records.

Readings wait, unparsed, until the next flush: Python runs two to three times faster over a batch
than when it is woken once a second with cold caches.
"""

from __future__ import annotations

import struct
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from narrows.collectors.differences import Differences
from narrows.collectors.journal import Journal
from narrows.model.capture.rows import CELL_BYTES, MISSING, pack_rows

Raw = TypeVar("Raw")
_MISSING_CELL = struct.pack("<q", MISSING)
# So that damage to both of a layout's first copies costs minutes, not the run.
_FLUSHES_BETWEEN_LAYOUTS = 128


class Reading(NamedTuple):
    keys: Sequence[Any]  # instances: bytes, text or numbers
    fields: Sequence[str]
    cells: bytes  # each key's fields in turn; see pack_cells
    # For keys that the last reading lacked: where their fields stood then, or None if unknown.
    earlier: Mapping[Any, Sequence[int | None]] | None = None
    keys_changed_hands: bool = False  # so the last reading is not comparable


def pack_cells(values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def parsed(reading: Reading) -> Reading:
    """The parser of a source that has to understand its readings at once."""
    return reading


class Series(Generic[Raw]):
    def __init__(
        self,
        stream: str,
        parse: Callable[[Raw], Reading],
        levels: Collection[str] = (),
        keep_totals: bool = False,
    ) -> None:
        """`levels` are the fields that are not counters. `keep_totals` stores a first reading."""
        self.stream = stream
        self._parse = parse
        self._levels = levels
        self._keep_totals = keep_totals
        self._waiting: deque[tuple[float, float, Raw]] = deque()
        self._raw: Raw | None = None
        self._last: Reading | None = None
        self._last_at = 0.0
        self._layout: dict[str, Any] = {}
        self._layout_flush: int | None = None
        self._differences = Differences((), 0)
        self._times: list[tuple[float, float]] = []
        self._rows: list[bytes] = []

    def add(self, tick: float, read_at: float, raw: Raw) -> None:
        self._waiting.append((tick, read_at, raw))

    def drain(self, journal: Journal) -> None:
        while self._waiting:
            tick, read_at, raw = self._waiting.popleft()
            try:
                reading = self._last if self._last and raw == self._raw else self._parse(raw)
                if len(reading.cells) != len(reading.keys) * len(reading.fields) * CELL_BYTES:
                    raise ValueError("the rows are ragged")
            except (ValueError, LookupError, struct.error):
                why = "the kernel wrote them in a form that narrows does not know"
                journal.not_measured(f"Some {self.stream} counters", why, "Upgrade narrows.")
                continue
            self._take(journal, tick, read_at, reading)
            self._raw, self._last, self._last_at = raw, reading, read_at
        self._store(journal)

    def _take(self, journal: Journal, tick: float, read_at: float, reading: Reading) -> None:
        last = self._last
        if last and reading.keys == last.keys and reading.fields == last.fields:
            row = self._differences.since_last(reading.cells)
        else:
            self._store(journal)
            self._lay_out(journal, reading)
            if not last:
                self._differences.since_last(reading.cells)
                return
            row = self._first_row(last, reading)
        if row:
            self._times.append((tick, read_at - self._last_at))
            self._rows.append(row)

    def _lay_out(self, journal: Journal, reading: Reading) -> None:
        self._layout_flush = None
        self._layout = {
            "id": next(journal.layout_ids),
            "stream": self.stream,
            "keys": [_text(key) for key in reading.keys],
            "fields": list(reading.fields),
            "levels": [field for field in reading.fields if field in self._levels],
        }
        if self._keep_totals:
            self._layout["totals"] = [cell for (cell,) in struct.iter_unpack("<Q", reading.cells)]
        is_counter = [field not in self._levels for field in reading.fields]
        self._differences = Differences(is_counter, len(reading.keys))

    def _first_row(self, last: Reading, reading: Reading) -> bytes:
        """Of a new layout. Counters that the last reading lacked are marked as missing."""
        width = len(reading.fields)
        size = width * CELL_BYTES
        places = {key: row * size for row, key in enumerate(last.keys)}
        if last.fields != reading.fields or reading.keys_changed_hands:
            places = {}
        unknown, before, missing = (None,) * width, [], []
        for row, key in enumerate(reading.keys):
            if (place := places.get(key)) is not None:
                before.append(last.cells[place : place + size])
                continue
            earlier = (reading.earlier or {}).get(key, unknown)
            before.append(pack_cells([value or 0 for value in earlier]))
            missing += [
                row * size + column * CELL_BYTES
                for column, field in enumerate(reading.fields)
                if earlier[column] is None and field not in self._levels
            ]
        self._differences.since_last(b"".join(before))
        cells = bytearray(self._differences.since_last(reading.cells))
        for place in missing:
            cells[place : place + CELL_BYTES] = _MISSING_CELL
        return bytes(cells)

    def _store(self, journal: Journal) -> None:
        if not self._times:
            return
        stored = self._layout_flush
        if stored is None or journal.flushes - stored >= _FLUSHES_BETWEEN_LAYOUTS:
            journal.fact("layout", self._layout)
            self._layout_flush = journal.flushes
        data = pack_rows(self._layout["id"], self._times, b"".join(self._rows))
        journal.rows(self.stream, self._times[-1][0], data)
        self._times, self._rows = [], []


def _text(key: object) -> str:
    return key.decode(errors="replace") if isinstance(key, bytes) else str(key)
