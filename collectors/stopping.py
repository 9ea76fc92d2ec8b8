"""Sleep between samples, and wake for whatever ends a recording."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import threading
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_SECONDS_BETWEEN_LOOKS_AT_EVENT = 0.05


class Stopping:
    def __init__(self, event: threading.Event | None, on_stdin_close: bool) -> None:
        self.signals: list[int] = []
        self._event = event
        self._stdin_closed = False
        self._reader, self._writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._poller = select.poll()
        self._poller.register(self._reader, select.POLLIN)
        if on_stdin_close:
            self._poller.register(0, select.POLLIN)
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Stopping:
        if threading.current_thread() is threading.main_thread():
            for number in _SIGNALS:
                # Under nohup, the user has asked for the run to outlive the terminal.
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                    self._handlers[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        os.close(self._reader)
        os.close(self._writer)

    @property
    def requested(self) -> bool:
        return bool(self.signals or self._stdin_closed or (self._event and self._event.is_set()))

    def wake(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._writer, b".")

    def sleep(self, seconds: float) -> None:
        """Returns early when something has happened."""
        if self._event:
            seconds = min(seconds, _SECONDS_BETWEEN_LOOKS_AT_EVENT)
        for descriptor, _ in self._poller.poll(max(seconds, 0.0) * 1000):
            data = b""
            with contextlib.suppress(OSError):
                data = os.read(descriptor, 4096)
            if descriptor != self._reader and not data:
                self._stdin_closed = True
                self._poller.unregister(descriptor)

    def _note(self, number: int, _: object) -> None:
        self.signals.append(number)
        self.wake()


def terminal_signals_us() -> bool:
    """Whether Ctrl-C goes to this process group, and so has reached the load as well."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        return False
    finally:
        os.close(terminal)
