"""What sources write to: the capture, the run's clock and the list of what is not measured."""

from __future__ import annotations

import contextlib
import itertools
import time
from collections import deque
from typing import NamedTuple

from narrows.model.capture.records import ROWS, TEXT, Record, json_record
from narrows.model.capture.writer import CaptureWriter


class Lack(NamedTuple):
    what: str
    why: str
    how: str


class Journal:
    """Any thread may write. After a failed write the rest is dropped, and `failure` says why."""

    def __init__(self, writer: CaptureWriter | None) -> None:
        self._writer = writer
        self._origin = time.monotonic()
        self._to_repeat: deque[Record] = deque()
        self.lacks: list[Lack] = []
        self.layout_ids = itertools.count(1)
        self.flushes = 0

    @property
    def failure(self) -> OSError | None:
        return self._writer.failure if self._writer else None

    def now(self) -> float:
        return time.monotonic() - self._origin

    def restart_clock(self) -> None:
        self._origin = time.monotonic()

    def write(self, stream: str, data: bytes) -> None:
        self._append(Record(TEXT, stream, self.now(), data))

    def rows(self, stream: str, at: float, data: bytes) -> None:
        self._append(Record(ROWS, stream, at, data))

    def note(self, stream: str, value: object) -> None:
        self._append(json_record(stream, self.now(), value))

    def fact(self, stream: str, value: object) -> None:
        """A note that other blocks depend on. The next block repeats it, in case of damage."""
        record = json_record(stream, self.now(), value)
        self._append(record)
        self._to_repeat.append(record)

    def not_measured(self, what: str, why: str, how: str) -> None:
        if (lack := Lack(what, why, how)) not in self.lacks:
            self.lacks.append(lack)
            self.fact("not_measured", lack._asdict())

    def flush(self) -> None:
        repeats = [self._to_repeat.popleft() for _ in range(len(self._to_repeat))]
        self.flushes += 1
        if self._writer:
            with contextlib.suppress(OSError):
                self._writer.flush()
        for record in repeats:
            self._append(record)

    def _append(self, record: Record) -> None:
        if self._writer:
            with contextlib.suppress(OSError):
                self._writer.append(record)
