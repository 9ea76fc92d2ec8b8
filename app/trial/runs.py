"""Record and diagnose the load under a set of changes, and without and with a fix in turn."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from narrows.analyzers.diagnosis import Diagnosis
from narrows.api import diagnose
from narrows.collectors.recorder import Options, Outcome, record
from narrows.model.capture.reader import CaptureReader
from narrows.model.errors import InputError, UsageError
from narrows.model.units import duration
from narrows.trial.applying import Held, Layer
from narrows.trial.dialogue import say

# A run that takes this much longer than the baseline has hung.
_TIMES_THE_BASELINE, _MORE_SECONDS = 3.0, 5.0
_USUAL_SPREAD = 1.25  # a deadline does not cut a run that is merely this much slower
_AT_ONCE = 0.001  # a duration of zero means none
_LINES_SHOWN, _LETTERS_SHOWN = 10, 300


class StoppedError(Exception):
    """A signal ended the trial."""

    def __init__(self, signal: int) -> None:
        self.signal = signal


class CutOffError(Exception):
    """The run was ended at the cutoff, and says nothing."""


@dataclass
class Bench:
    recording: Options
    folder: Path
    held: Held
    signals: list[int]  # they are only noted, so none can land between a change and its journal
    runs: list[Diagnosis] = field(default_factory=list)
    captures: list[str] = field(default_factory=list)
    deadline: float = math.inf  # on the monotonic clock
    cutoff: float = math.inf  # likewise. It ends any run, and no run is ended before it
    baseline_seconds: float | None = None
    max_latency: str | None = None

    def check_signals(self) -> None:
        if self.signals:
            raise StoppedError(self.signals[0])

    def measure(self, layers: list[Layer], label: str) -> Diagnosis:
        self.check_signals()
        self.held.hold(layers)
        self.check_signals()
        name = f"{len(self.runs) + 1:02}-{re.sub('[^a-z0-9+]+', '-', label)}.narrows"
        outcome = record(replace(self.recording, output=self.folder / name, duration=self._bound()))
        self.signals += [outcome.interrupted] if outcome.interrupted else []
        self.check_signals()
        if outcome.failure:
            cause = f"it could not be written: {outcome.failure.strerror}"
            raise UsageError(outcome.path, cause, "Free some space, or choose another folder.")
        if outcome.timed_out and time.monotonic() >= self.cutoff:
            raise CutOffError
        if outcome.exit_status or outcome.timed_out:
            raise self._failure(outcome, label, changed=bool(layers))
        self.baseline_seconds = self.baseline_seconds or outcome.seconds
        diagnosis = diagnose(self.folder / name, max_latency=self.max_latency)
        self.check_signals()
        if not self.runs and not diagnosis.work.rate:
            cure = "Use a load that works for a few seconds, or name its rate with --metric."
            raise InputError(self.recording.load[0], f'the run "{label}" showed no work', cure)
        self.runs.append(diagnosis)
        self.captures.append(name)
        return diagnosis

    def alternate(
        self,
        beneath: list[Layer],
        fix: Layer,
        name: str,
        before: list[Diagnosis],
        after: list[Diagnosis],
    ) -> Iterator[tuple[str, Diagnosis]]:
        """Add a run to each side in turn, so that a drift in the host falls on both alike."""
        while True:
            for word, side, layers in (
                ("with", after, [*beneath, fix]),
                ("without", before, beneath),
            ):
                side.append(self.measure(layers, f"{word} {name}"))
                yield f"{word} {name}", side[-1]

    def _bound(self) -> float | None:
        if self.cutoff < math.inf:
            return max(self.cutoff - time.monotonic(), _AT_ONCE)
        left = max(self.deadline - time.monotonic(), 1.0)
        if (usual := self.baseline_seconds) is None:
            return left if left < math.inf else None
        return min(_TIMES_THE_BASELINE * usual + _MORE_SECONDS, max(left, _USUAL_SPREAD * usual))

    def _failure(self, outcome: Outcome, label: str, changed: bool) -> InputError:
        if lines := last_words(Path(outcome.path)):
            say("The load's last output:")
        for line in lines:
            say(f"  {line}")
        cause = f'the load ended with status {outcome.exit_status} in the run "{label}"'
        cure = "Run the load by itself to see why."
        if outcome.timed_out:
            cause = f'the load was stopped after {duration(outcome.seconds)} in the run "{label}"'
            cure = "Use a load that ends by itself, or allow more time."
        if self.baseline_seconds:
            usual = f"it ended well, in {duration(self.baseline_seconds)}"
            cause += f"; without any change {usual}" if changed else f"; the first time {usual}"
            cure = "It failed only under the change, so do not keep it." if changed else cure
        return InputError(self.recording.load[0], cause, cure)


def last_words(capture: Path) -> list[str]:
    """The end of what the load wrote to standard error, or else to standard output."""
    said = {"load.stderr": b"", "load.stdout": b""}
    with suppress(OSError, InputError):
        for one in CaptureReader(capture.name).read(capture):
            if one.stream in said:
                said[one.stream] += one.data
    text = next(filter(bytes.strip, said.values()), b"").decode(errors="replace")
    return [line[:_LETTERS_SHOWN] for line in text.strip().splitlines()[-_LINES_SHOWN:]]
