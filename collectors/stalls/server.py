"""Looks at one server process: which of its threads waited for a CPU, ran on, or slept, and why."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from narrows.collectors.host import Host
from narrows.collectors.kernel.blocking import Blocking
from narrows.collectors.programs.hsperfdata import Counters
from narrows.collectors.programs.process import Process
from narrows.collectors.stalls.marks import SHORTEST_SECONDS, Marks

_MOST_LISTED = 256  # threads of one process
_WITHOUT_REST = 0.6  # of the time between two looks. Run time is booked only at timer ticks
_SIGNS = {
    "commit": "commit",
    "disk": "disk",
    "memory": "memory",
    "mutex": "lock",
    "file-lock": "lock",
    "semaphore": "lock",
    "peer": "lock",
    "timer": "retry",
}
# Any thread may wait for a child, but a main thread is often the event loop.
_SIGNS_OF_MAIN_THREAD = {**_SIGNS, "timer": "call", "child": "call", "output": "call"}
_AT_WORK = ("disk", "memory")  # the sleeps of a process that is still loading
_RUNNING = b"0"
_MAJOR_FAULTS = 9  # its place in stat, after the name


@dataclass
class _Thread:
    folder: str
    times: bytes = b""
    place: bytes = _RUNNING  # the kernel function that it sleeps in
    sign: str | None = None  # of that sleep
    ran_for: float = 0.0  # without rest, up to the last look


def _stopped_time(host: Host, pid: int) -> Callable[[], int] | None:
    """Reads the nanoseconds for which a JVM has been stopped. No other runtime shares that."""
    try:
        return Counters(Process(host, pid, {})).follow("sun.rt.safepointTime")
    except (OSError, LookupError):
        return None


class Server:
    def __init__(self, host: Host, blocking: Blocking, pid: int) -> None:
        self.pid = pid
        self._host = host
        self._blocking = blocking
        self._threads: dict[int, _Thread] = {}
        self._run_times: dict[int, int] = {}
        self._children = self._read_children()
        self._starting: set[int] = set()  # children that have not rested yet
        self._cpu_time: int | None = None
        self._faults: int | None = None
        self._unsettled = True
        self._read_stopped = _stopped_time(host, pid)
        self._stopped = self._read_stopped() if self._read_stopped else 0

    def choose_threads(self, most: int) -> None:
        """Those that ran most since the last choice."""
        before, times = self._run_times, {}
        for tid in self._host.numbered(f"/proc/{self.pid}/task")[-_MOST_LISTED:]:
            with contextlib.suppress(OSError, IndexError):
                times[tid] = int(self._host.read(f"{self._folder(tid)}/schedstat").split()[0])
        ran = sorted(times, key=lambda tid: before.get(tid, 0) - times[tid])[:most]
        chosen = {tid for tid in ran if times[tid] != before.get(tid)}
        # One that is stuck has not run, and is the very one to keep.
        stuck = [tid for tid, thread in self._threads.items() if thread.sign]
        chosen |= {self.pid, *stuck[:most]}
        for tid in self._threads.keys() - chosen:
            self._drop(tid)
        for tid in chosen - self._threads.keys():
            self._threads[tid] = _Thread(self._folder(tid))
        self._run_times, self._unsettled = times, True

    def look(self, marks: Marks, cpu_time: int) -> float:
        """Gives the longest wait for a CPU that a thread has ended since the last look."""
        if cpu_time == self._cpu_time and not self._unsettled:
            return 0.0
        ran = (cpu_time - (self._cpu_time or cpu_time)) / 1e9
        self._cpu_time, self._unsettled = cpu_time, False
        self._look_for_faults(marks, ran)
        if self._read_stopped:
            before, self._stopped = self._stopped, self._read_stopped()
            marks.ended("gc", self.pid, (self._stopped - before) / 1e9)
        longest = 0.0
        for tid, thread in list(self._threads.items()):
            try:
                longest = max(longest, self._look_at(tid, thread, marks))
            except (OSError, IndexError, ValueError):
                self._drop(tid)
        marks.ended("cpu", self.pid, longest)
        self._starting = set(filter(self._is_at_work, self._starting))
        if self._starting:
            marks.lasting("start", self.pid, marks.now - marks.last_look)
            self._unsettled = True
        return longest

    def close(self) -> None:
        for tid in list(self._threads):
            self._drop(tid)
        self._host.forget(f"/proc/{self.pid}/stat")
        self._host.forget(f"{self._folder(self.pid)}/children")

    def _look_for_faults(self, marks: Marks, ran: float) -> None:
        """Pages are read back in many short waits, and by threads that may not be watched."""
        with contextlib.suppress(OSError, IndexError, ValueError):
            fields = self._host.reread(f"/proc/{self.pid}/stat").rpartition(b") ")[2].split()
            before, self._faults = self._faults, int(fields[_MAJOR_FAULTS])
            asleep = marks.now - marks.last_look - ran
            if before is not None and self._faults > before and asleep >= SHORTEST_SECONDS:
                marks.lasting("memory", self.pid, asleep)

    def _look_at(self, tid: int, thread: _Thread, marks: Marks) -> float:
        interval, ran, waited = marks.now - marks.last_look, 0.0, 0.0
        times = self._host.reread(f"{thread.folder}/schedstat")
        if times != thread.times:
            if thread.times:
                now, before = times.split(), thread.times.split()
                ran, waited = ((int(now[n]) - int(before[n])) / 1e9 for n in (0, 1))
            thread.times = times
            self._find_sleep(tid, thread)
            if tid == self.pid and self._has_new_child():
                marks.ended("fork", self.pid, thread.ran_for + ran)
        if ran >= _WITHOUT_REST * interval:
            marks.lasting("run", self.pid, min(ran, interval), tid=tid)
            thread.ran_for += interval
        else:
            thread.ran_for = 0.0
        # One thread that sleeps on a timer is a housekeeper.
        is_lone = thread.sign == "retry" and not any(
            one.sign == "retry" for one in self._threads.values() if one is not thread
        )
        sign = None if is_lone else thread.sign
        if sign and (asleep := interval - ran - waited) >= SHORTEST_SECONDS:
            marks.lasting(sign, self.pid, asleep)
        self._unsettled |= bool(sign or thread.ran_for)
        return waited

    def _find_sleep(self, tid: int, thread: _Thread) -> None:
        place = self._host.reread(f"{thread.folder}/wchan")
        # A thread that is back where it idled before needs no second, costlier look. A lone one
        # does: a database's session polls both for its client and for a row's lock.
        if place != thread.place or thread.sign or len(self._run_times) == 1:
            wait = None if place == _RUNNING else self._blocking.look(self.pid, tid)
            signs = _SIGNS_OF_MAIN_THREAD if tid == self.pid else _SIGNS
            thread.sign = signs.get(wait.cause) if wait else None
        thread.place = place

    def _has_new_child(self) -> bool:
        before, self._children = self._children, self._read_children()
        self._starting.update(map(int, self._children - before))
        return not self._children <= before

    def _read_children(self) -> set[bytes]:
        try:
            return set(self._host.reread(f"{self._folder(self.pid)}/children").split())
        except OSError:
            return set()

    def _is_at_work(self, child: int) -> bool:
        try:
            wait = self._blocking.look(child, child)
        except (OSError, ValueError):
            return False
        return wait is None or wait.cause in _AT_WORK

    def _folder(self, tid: int) -> str:
        return f"/proc/{self.pid}/task/{tid}"

    def _drop(self, tid: int) -> None:
        folder = self._threads.pop(tid).folder
        self._host.forget(f"{folder}/schedstat")
        self._host.forget(f"{folder}/wchan")
