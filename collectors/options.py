"""What a recording is asked to do, and how it went."""

from __future__ import annotations

import argparse
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from narrows.collectors.journal import Lack

STDOUT = "-"
GRACE_SECONDS = 5.0  # for a load to print its result before the next, harder signal


@dataclass
class Options:
    output: str | os.PathLike[str] = STDOUT
    load: Sequence[str] = ()
    interval: float = 1.0
    duration: float | None = None  # with a load, the longest that it may run
    grace_seconds: float = GRACE_SECONDS  # between the signals that end it after `duration`
    labels: Mapping[str, str] = field(default_factory=dict)
    under_test: Sequence[str] = ()
    metric: str | None = None  # a pattern for the rate in the load's output
    profile: Literal["none", "light", "full"] = "light"
    logins: Sequence[str] = ()  # command lines of databases' clients
    force: bool = False
    pass_output: bool = True
    progress: bool = False
    stop: threading.Event | None = None
    stop_on_stdin_close: bool = False
    flush_seconds: float = 4.0  # with the time to sample and write, a crash costs under 5
    counters: argparse.Namespace | None = None  # the flags of narrows.collectors.counters
    on_start: Callable[[], None] | None = None  # after the first sample, before the load
    on_load: Callable[[int], None] | None = None  # given its process id, once it has started
    on_flush: Callable[[float], None] | None = None  # given the seconds since the first sample


@dataclass
class Outcome:
    path: str
    exit_status: int | None  # the load's, as a shell gives it
    seconds: float
    samples: int
    interrupted: int | None  # the signal that ended it
    timed_out: bool  # the load was ended because `duration` had passed
    late_samples: int
    failure: OSError | None  # why the capture stops early
    not_measured: list[Lack]
    never_started: str | None = None  # why the load seems not to have run at all
    mishap: str | None = None  # why the capture did not simply end up at `path`
    rescued_to: str | None = None  # where it is after a mishap, if anywhere
