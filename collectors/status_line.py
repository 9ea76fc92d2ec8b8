"""Progress on a terminal, and messages that survive a closed one."""

from __future__ import annotations

import contextlib
import os

_STDERR = 2
_SECONDS_BETWEEN_UPDATES = 0.9


def say(message: str) -> None:
    _write(message + "\n")


class StatusLine:
    """It sits at the right edge and leaves the cursor alone, so the load's output can pass."""

    def __init__(self, wanted: bool, duration: float | None) -> None:
        self._shown = wanted and os.isatty(_STDERR) and os.environ.get("TERM") != "dumb"
        self._total = f" of {_clock(duration)}" if duration else ""
        self._update_at = 0.0
        self._width = 0

    def update(self, seconds: float, size: int) -> None:
        if self._shown and seconds >= self._update_at:
            self._update_at = seconds + _SECONDS_BETWEEN_UPDATES
            self._place(f"recording {_clock(seconds)}{self._total}, {size / 1e6:.1f} MB")

    def clear(self) -> None:
        if self._width:
            self._place(" " * self._width)
            self._width = 0

    def _place(self, text: str) -> None:
        self._width = len(text)
        # Save the cursor, go to the right edge and back by the text's width, write, restore.
        _write(f"\x1b7\x1b[999C\x1b[{len(text)}D{text}\x1b8")


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02d}"


def _write(text: str) -> None:
    with contextlib.suppress(OSError):
        os.write(_STDERR, os.fsencode(text))
