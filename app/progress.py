"""Say on standard error what is going on, once the work has taken two seconds."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

QUIET_SECONDS = 2.0
_TERMINAL_REFRESH = 0.25
_LOG_REFRESH = 5.0  # a log keeps every line, so it gets few
_CLEAR_LINE = "\r\x1b[K"


class _Display:
    def __init__(self, message: str, stream: TextIO) -> None:
        self.message = message
        self.stream = stream
        self.done = threading.Event()
        self.started = time.monotonic()

    def update(self, message: str) -> None:
        self.message = message

    def show(self, delay: float) -> None:
        terminal = self.stream.isatty()
        shown = None
        with suppress(OSError, ValueError):  # a closed stream must not end the work
            while not self.done.wait(delay):
                text = "".join(c if c.isprintable() else "?" for c in self.message)
                if terminal:
                    line = f"{time.monotonic() - self.started:.0f} s  {text}"
                    self.stream.write(_CLEAR_LINE + line[: shutil.get_terminal_size().columns - 1])
                elif text != shown:
                    self.stream.write(f"narrows: {text}\n")
                self.stream.flush()
                shown = text
                delay = _TERMINAL_REFRESH if terminal else _LOG_REFRESH
            if terminal and shown is not None:
                self.stream.write(_CLEAR_LINE)
                self.stream.flush()


@contextmanager
def progress(
    message: str, delay: float = QUIET_SECONDS, stream: TextIO | None = None
) -> Iterator[Callable[[str], None]]:
    """Yields a cheap function that replaces the message. A terminal's line is wiped at the end."""
    display = _Display(message, stream or sys.stderr)
    thread = threading.Thread(target=display.show, args=(delay,), daemon=True)
    thread.start()
    try:
        yield display.update
    finally:
        display.done.set()
        thread.join()
