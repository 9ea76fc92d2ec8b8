"""One ssh connection: start the collector there, measure its clock, and relay its records."""

from __future__ import annotations

import contextlib
import json
import math
import os
import select
import subprocess
import tempfile
import threading
import time

from narrows.collectors.bundle import python_bundle
from narrows.collectors.remote.agent import GREETING, TIME_QUESTION
from narrows.model.capture.reader import CaptureReader
from narrows.model.capture.records import ROWS, host_record
from narrows.model.capture.writer import CaptureWriter
from narrows.model.errors import NarrowsError

# Long enough to type a passphrase or touch a key, and for TCP to give up on a dead address.
CONNECT_SECONDS = 150.0
# A large host takes some seconds over its inventory, at the start and again at the end.
ANSWER_SECONDS = 30.0
# The quickest of this many exchanges gives the offset: it is the one that queued least.
_CLOCK_EXCHANGES = 8
# Half the round trip bounds the offset's error. Past this, it shows against one-second samples.
_DOUBTFUL_OFFSET = 0.1
_CHUNK = 1 << 16
_LONGEST_BANNER = 1 << 20


class HostError(NarrowsError):
    """A host that could not be recorded."""


class Session:
    def __init__(self, host: str, command: list[str]) -> None:
        self.host = host
        self.clock_offset = 0.0  # its wall clock plus this is ours
        self.warning: str | None = None
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed in close)
        self._process = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        os.set_blocking(self._requests.fileno(), False)
        self._unread = b""
        self._reader = CaptureReader(host)
        self._sampling = threading.Event()
        self._relay: threading.Thread | None = None
        self._heard = self._began = time.monotonic()

    def connect(self, patience: float) -> None:
        deadline = time.monotonic() + patience
        bundle = python_bundle()
        self._send(b"%d\n" % len(bundle) + bundle, deadline)
        while self._line(deadline) != GREETING:
            pass
        exchanges = [self._ask_time() for _ in range(_CLOCK_EXCHANGES)]
        round_trip, self.clock_offset = min(exchanges)
        if round_trip / 2 > _DOUBTFUL_OFFSET:
            self.warning = f"The clock of {self.host} is known only to ±{round_trip / 2:.1f} s."

    def start(self, words: list[str], writer: CaptureWriter, number: int) -> None:
        self._send(json.dumps(words).encode() + b"\n", time.monotonic() + ANSWER_SECONDS)
        writer.append(host_record(number, self.host, self.clock_offset, self.warning))
        self._heard = self._began = time.monotonic()
        self._relay = threading.Thread(target=self._copy, args=(writer, number), daemon=True)
        self._relay.start()

    def await_first_sample(self) -> None:
        if not self._sampling.wait(ANSWER_SECONDS) or not self._reader.blocks:
            raise self._failure("its collector did not start")

    def ask_to_stop(self) -> None:
        with contextlib.suppress(OSError):
            self._requests.close()

    def finish(self, interval: float) -> str | None:
        """Wait for the last records. Returns what went wrong, if they did not come."""
        if self._relay:
            # A host that has long been silent is not waited for all over again.
            deadline = min(self._heard + interval, time.monotonic()) + ANSWER_SECONDS
            self._relay.join(max(deadline - time.monotonic(), 0))
        self._end_ssh()
        if self._reader.whole:
            return None
        reason = self._last_complaint() or "the connection was lost"
        return (
            f"{self.host} dropped out after {self._heard - self._began:.0f} s ({reason}). "
            "Its samples up to then are kept."
        )

    def close(self) -> None:
        self.ask_to_stop()
        self._end_ssh()
        self._answers.close()
        self._errors.close()

    def _end_ssh(self) -> None:
        for end in (self._process.terminate, self._process.kill):
            try:
                self._process.wait(1)
            except subprocess.TimeoutExpired:
                end()
        self._process.wait()
        if self._relay:
            self._relay.join(1)

    def _copy(self, writer: CaptureWriter, number: int) -> None:
        # A damaged stream counts as a drop-out.
        with contextlib.suppress(OSError, ValueError, NarrowsError):
            while data := self._answers.read(_CHUNK):
                self._heard = time.monotonic()
                for record in self._reader.feed(data):
                    if record.stream != "host":
                        with contextlib.suppress(OSError):  # the local recorder's to report
                            writer.append(record._replace(host=number))
                    if record.kind == ROWS:
                        self._sampling.set()
        self._sampling.set()

    def _ask_time(self) -> tuple[float, float]:
        asked, deadline = time.time(), time.monotonic() + ANSWER_SECONDS
        self._send(TIME_QUESTION, deadline)
        answer = self._line(deadline)
        answered = time.time()
        with contextlib.suppress(ValueError):
            if math.isfinite(theirs := float(answer)):
                return answered - asked, (asked + answered) / 2 - theirs
        raise self._failure("something else there writes to the connection")

    def _send(self, data: bytes, deadline: float) -> None:
        rest = memoryview(data)
        while rest:
            if not select.select([], [self._requests], [], max(deadline - time.monotonic(), 0))[1]:
                raise self._failure("it did not answer in time")
            try:
                rest = rest[self._requests.write(rest[:_CHUNK]) or 0 :]
            except OSError:
                raise self._failure("ssh ended") from None

    def _line(self, deadline: float) -> bytes:
        while b"\n" not in self._unread:
            ready = select.select([self._answers], [], [], max(deadline - time.monotonic(), 0))[0]
            if not ready or len(self._unread) > _LONGEST_BANNER:
                raise self._failure("it did not answer in time")
            if not (data := self._answers.read(_CHUNK)):
                raise self._failure("ssh ended")
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def _failure(self, fallback: str) -> HostError:
        self.ask_to_stop()
        self._end_ssh()
        return HostError(
            f"--host {self.host}",
            f"cannot record there: {self._last_complaint() or fallback}",
            f"Check that `ssh {self.host} python3 -V` works and prints 3.9 or newer, on Linux; "
            "--remote-python names another interpreter.",
        )

    def _last_complaint(self) -> str:
        end = os.fstat(self._errors.fileno()).st_size
        text = os.pread(self._errors.fileno(), 4096, max(end - 4096, 0)).decode(errors="replace")
        last = " ".join(line.strip() for line in text.strip().splitlines()[-2:])
        return "".join(letter if letter.isprintable() else "?" for letter in last).rstrip(".")
