"""One recording from start to end: the schedule of samples, and the load's life within it."""

from __future__ import annotations

import math
import os
import re
import signal
import time
from collections.abc import Callable
from typing import Any

from narrows.collectors.access import note_restrictions
from narrows.collectors.backend import Backend
from narrows.collectors.hangs import HANG_SECONDS, past_hangs
from narrows.collectors.host import Host
from narrows.collectors.inventory.survey import survey
from narrows.collectors.journal import Journal
from narrows.collectors.load import Load
from narrows.collectors.load_start import false_start
from narrows.collectors.options import GRACE_SECONDS, STDOUT, Options, Outcome
from narrows.collectors.sampler import Sampler
from narrows.collectors.sources.processes import Processes
from narrows.collectors.sources.threads import Threads
from narrows.collectors.status_line import StatusLine, say
from narrows.collectors.stopping import Stopping, terminal_signals_us
from narrows.model.capture.writer import CaptureWriter
from narrows.model.credentials import mask_command, mask_value
from narrows.model.version import VERSION

_LATE_SHARE = 0.5  # of an interval: by then a sample is nearer to the next one's time
_SECONDS_FOR_SLOW_SOURCES = HANG_SECONDS  # for each, at the first and last samples
_MOST_SECONDS_BEFORE_FLUSH = 0.5  # for each source of the sample that has just begun
_SECONDS_BETWEEN_COSTS = 30.0


class Recording:
    def __init__(
        self,
        options: Options,
        host: Host,
        writer: CaptureWriter,
        backends: list[Backend],
        stopping: Stopping,
    ) -> None:
        self._options = options
        self._host = host
        self._writer = writer
        self._backends = backends
        self._stopping = stopping
        self._journal = Journal(writer)
        self._sampler = past_hangs(
            host, self._journal, lambda: Sampler(host, self._journal, options)
        )
        self._status = StatusLine(options.progress, options.duration)
        self._load: Load | None = None
        self._samples = self._late = 0
        self._first_tick = self._last_tick = self._flushed_at = self._cost_at = 0.0
        self._cpu_at_start = 0.0
        self._child_cpu: dict[int, int] = {}
        self._harder_signals = [signal.SIGKILL, signal.SIGTERM]
        self._harder_at = math.inf
        self._timed_out = self._said_failure = False

    def run(self) -> Outcome:
        status = None
        try:
            self._begin()
            self._follow_schedule()
            self._sampler.wait(_SECONDS_FOR_SLOW_SOURCES)
            self._sample()
            self._sampler.wait(_SECONDS_FOR_SLOW_SOURCES)
            self._sampler.finish()
            self._flush(with_cost=True)
        finally:
            self._status.clear()
            self._each_backend(lambda backend: backend.stop)
            self._sampler.close()
            if self._load:  # even after a fault of ours, the load goes on to its end
                status = self._load.finish()
        self._journal.fact("end", {"at": self._last_tick, "exit_status": status})
        self._journal.flush()
        self._journal.note("final_inventory", self._survey())
        return Outcome(
            path=os.fspath(self._options.output),
            exit_status=status,
            seconds=self._last_tick - self._first_tick,
            samples=self._samples - 1,
            interrupted=next(iter(self._stopping.signals), None),
            timed_out=self._timed_out,
            late_samples=self._late,
            failure=self._writer.failure,
            not_measured=self._journal.lacks,
            never_started=self._never_started(status),
        )

    def _survey(self) -> dict[str, Any]:
        return past_hangs(self._host, self._journal, lambda: survey(self._host))

    def _never_started(self, status: int | None) -> str | None:
        if self._options.load and not self._load:
            return "The recording was ended before the load began."
        return false_start(self._options.load, status)

    def _begin(self) -> None:
        options, journal, threads = self._options, self._journal, self._sampler.source(Threads)
        inventory = self._survey()
        for nic in inventory["nics"].values():
            threads.always.update({int(n): int(n) for n in nic.get("ring_threads", {}).values()})
        threads.facts.collector_pids = self._children
        journal.restart_clock()
        start = {
            "narrows": VERSION,
            "started": time.time(),
            "interval": options.interval,
            "labels": {name: mask_value(name, text) for name, text in options.labels.items()},
            "under_test": list(options.under_test),
            "metric": options.metric,
            "ticks_per_second": os.sysconf("SC_CLK_TCK"),
        }
        journal.fact("start", start)
        journal.fact("inventory", inventory)
        past_hangs(self._host, journal, lambda: note_restrictions(self._host, journal))
        self._each_backend(lambda backend: backend.start)
        journal.flush()
        self._first_tick = self._flushed_at = self._sample()
        self._sampler.wait(_SECONDS_FOR_SLOW_SOURCES)
        if options.on_flush:
            options.on_flush(0.0)
        if options.on_start:
            options.on_start()
        if options.load and not self._stopping.requested:
            self._start_load()
        self._cpu_at_start = self._cpu_used()
        self._sampler.budget.begin()

    def _start_load(self) -> None:
        options, threads = self._options, self._sampler.source(Threads)
        stdout = 2 if options.output == STDOUT else 1
        outputs = (stdout, 2) if options.pass_output else (None, None)
        keep_stdin = not options.stop_on_stdin_close
        self._journal.fact(
            "load", {"command": mask_command(options.load), "at": self._journal.now()}
        )
        self._load = Load(options.load, self._journal, outputs, keep_stdin, self._stopping.wake)
        threads.facts.load_pid = threads.always[self._load.pid] = self._load.pid
        self._sampler.source(Processes).load_pid = self._load.pid
        if options.on_load:
            options.on_load(self._load.pid)

    def _follow_schedule(self) -> None:
        interval, slot = self._options.interval, 1
        end = self._first_tick + (self._options.duration or math.inf)
        while self._goes_on(now := self._journal.now(), end):
            due = self._first_tick + slot * interval
            if now < due:
                deadline = end if now < end else self._harder_at
                self._stopping.sleep(min(due, deadline, self._harder_at) - now)
                continue
            behind = int((now - due) / interval + 1 - _LATE_SHARE)
            self._late += behind
            slot += behind + 1
            if not self._writer.failure:
                self._sample()
                jitter = min(interval, 1.0) / 2
                if now + interval - self._flushed_at > self._options.flush_seconds + jitter:
                    self._sampler.wait(min(interval / 4, _MOST_SECONDS_BEFORE_FLUSH))
                    self._flush(with_cost=now >= self._cost_at)
                    if self._options.on_flush:
                        self._options.on_flush(now - self._first_tick)
                self._status.update(now - self._first_tick, self._writer.size)

    def _goes_on(self, now: float, end: float) -> bool:
        load, stopping = self._load, self._stopping
        if load is None:
            return now < end and not stopping.requested and not self._writer.failure
        if load.exited:
            return False
        if self._writer.failure and not self._said_failure:
            self._said_failure = True
            say(f"narrows: recording stopped ({self._writer.failure.strerror}); the load goes on.")
        if self._harder_at == math.inf and (stopping.requested or now >= end):
            number = next(iter(stopping.signals), signal.SIGINT)
            if not (stopping.signals and number == signal.SIGINT and terminal_signals_us()):
                load.signal(self._host, number)
            self._timed_out = not stopping.requested
        elif now >= self._harder_at:
            load.signal(self._host, (self._harder_signals or [signal.SIGKILL]).pop())
        else:
            return True
        self._harder_at = now + (self._options.grace_seconds if self._timed_out else GRACE_SECONDS)
        return True

    def _sample(self) -> float:
        tick = self._last_tick = self._journal.now()
        if self._sampler.sample(tick):
            self._samples += 1
        else:
            self._late += 1
        self._each_backend(lambda backend: backend.poll)
        return tick

    def _flush(self, with_cost: bool) -> None:
        self._flushed_at = self._last_tick
        self._sampler.drain()
        state: dict[str, object] = {"wall": time.time(), "late": self._late}
        if with_cost:
            self._cost_at = self._last_tick + _SECONDS_BETWEEN_COSTS
            peak = re.search(r"VmHWM:\s*(\d+)", self._host.text("/proc/self/status") or "")
            state["cpu_seconds"] = self._cpu_used() - self._cpu_at_start
            state["peak_bytes"] = int(peak[1]) * 1024 if peak else None
            state["missed"] = self._sampler.missed
        self._journal.note("collector", state)
        self._journal.flush()

    def _each_backend(self, step: Callable[[Backend], Callable[[Journal], None]]) -> None:
        for backend in self._backends:
            try:
                step(backend)(self._journal)
            except Exception as error:  # the rest of the run is worth more than one back end
                why = f"their back end failed ({type(error).__name__}: {error})"
                self._journal.not_measured("Some hardware counters", why, "Run `narrows doctor`.")

    def _children(self) -> list[int]:
        return [pid for backend in self._backends for pid in backend.pids()]

    def _cpu_used(self) -> float:
        self._child_cpu.update(self._host.process_times(self._children()))
        return time.process_time() + sum(self._child_cpu.values()) / 1e9
