"""The perf back end: one `perf stat` for the cores, one for the uncore, one for a user's events."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence

from narrows.collectors.backend import Sink
from narrows.collectors.counters.child import Child, environment
from narrows.collectors.counters.host import Host
from narrows.collectors.counters.links import far_ends
from narrows.collectors.counters.notices import PLAN_STREAM, perf_failed
from narrows.collectors.counters.plan import CORE, Plan
from narrows.collectors.counters.tables.amd import NORTHBRIDGE

_SHORTEST_INTERVAL_MS = 100  # older releases refuse less
# Each read interrupts a CPU and adds a row to the capture, so a large host is read less often.
_READS_PER_SECOND = 500


class PerfStat:
    def __init__(
        self, perf: str, job: str, what: str, options: Sequence[str], plan: Mapping[str, object]
    ) -> None:
        self.what = what
        self.stream = f"counters.perf.{job}"
        self.command = [perf, "stat", "-x;", "--log-fd", "1", *options]
        self.plan = {"stream": self.stream, "tool": "perf stat", **plan}
        self._child: Child | None = None

    def start(self, sink: Sink) -> None:
        sink.write(PLAN_STREAM, json.dumps(self.plan).encode() + b"\n")
        try:
            self._child = Child(self.command, environment())
        except OSError as error:
            sink.not_measured(*perf_failed(self.what, error.strerror or str(error)))

    def poll(self, sink: Sink) -> None:
        if self._child and not self._child.running:
            self.stop(sink)
        elif self._child and (rows := self._child.read()):
            sink.write(self.stream, rows)

    def stop(self, sink: Sink) -> None:
        child, self._child = self._child, None
        if child is None:
            return
        died = not child.running
        for rows in child.finish():
            sink.write(self.stream, rows)
        if died:
            sink.not_measured(*perf_failed(self.what, child.last_words()))

    def pids(self) -> list[int]:
        return [self._child.pid] if self._child else []


def every(interval: float, reads: int = 1) -> tuple[list[str], float]:
    """perf's option for an interval, and the seconds that it will really use."""
    interval *= math.ceil(max(reads, 1) / _READS_PER_SECOND / interval)
    milliseconds = max(round(interval * 1000), _SHORTEST_INTERVAL_MS)
    return ["-I", str(milliseconds)], milliseconds / 1000


def planned_jobs(perf: str, host: Host, plan: Plan, interval: float) -> list[PerfStat]:
    jobs = []
    for job in dict.fromkeys(counter.job for counter in plan.counters):
        counters = [counter for counter in plan.counters if counter.job == job]
        reads = sum(len(counter.instances or host.sockets) for counter in counters)
        timing, seconds = every(interval, reads)
        cpus = ["-C", ",".join(map(str, counters[0].instances))] if job == NORTHBRIDGE else ["-a"]
        labelled = {f"e{number}": counter for number, counter in enumerate(counters)}
        options = [*timing, *cpus, "-A"]
        for label, counter in labelled.items():
            options += ["-e", counter.spelled(label)]
        stored: dict[str, object] = {
            "interval": seconds,
            "generation": plan.generation.key,
            "sockets": host.sockets,
            "events": {
                label: {
                    "topic": counter.event.topic,
                    "role": counter.event.role,
                    "event": counter.spelled(),
                    "instances": counter.instances,
                }
                for label, counter in labelled.items()
            },
        }
        if job != CORE:
            stored["far_ends"] = far_ends(host, plan)
        what = ", ".join(dict.fromkeys(counter.event.topic for counter in counters))
        jobs.append(PerfStat(perf, job, what, options, stored))
    return jobs
