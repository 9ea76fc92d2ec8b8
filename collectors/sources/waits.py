"""What the threads on the work's path wait for.

The scheduler says exactly how long each thread was asleep. Looks at random moments, within a
fixed budget, only say how to divide that time between causes.
"""

from __future__ import annotations

import contextlib
import random
import threading
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, repeat

from narrows.collectors.budget import Allowance, Budget
from narrows.collectors.host import Host
from narrows.collectors.journal import Journal
from narrows.collectors.kernel.blocking import CAUSES_SEEN, Blocking, Wait
from narrows.collectors.kernel.tasks import thread_count
from narrows.collectors.series import Reading, Series, pack_cells, parsed
from narrows.collectors.source import Source
from narrows.collectors.sources.processes import Processes

# Of a larger program, a random sample of this many threads stands for all.
_MOST_THREADS = 96
# Seconds between rounds, and looks in each. A short run needs its looks at once, and a long one
# adds fewer up.
_EAGER, _EAGER_ROUNDS, _LATER = (0.1, 16), 30, (0.25, 6)
_MEMORY = 0.7  # how much of a thread's earlier looks is kept at each sample
# A thread that wakes less often than this keeps house, and carries none of the work.
_LEAST_WAKES_A_SECOND, _LEAST_CPU = 3.0, 0.02
_LOCKS, _SLOW = ("mutex", "file-lock", "semaphore"), ("disk", "commit", "memory")
_AT_WORK = ("timer", *_SLOW)  # a holder that sleeps in another way may be waiting for work
_STARVED = 0.5  # of its time, spent waiting for a CPU
# held: asleep on a lock for the whole interval. unseen: sleeps too short for any look to have met.
FIELDS = ("running", "runnable", *CAUSES_SEEN, "unseen", "idle", "held")


@dataclass
class _Thread:
    pid: int
    weight: float  # how many threads it stands for
    read_at: float = 0.0
    times: tuple[int, ...] | None = None  # nanoseconds run and waited, and times scheduled
    looks: dict[str, float] = field(default_factory=dict)
    active: bool = True


@dataclass
class _Holder:
    """Of the mutex with most waiters. Looks at a crowd seldom meet it, so it has its own."""

    pid: int
    mutex: int
    before: Counter[str]  # its process's totals, at `since`
    since: float
    rounds: int = 0
    looks: Counter[str] = field(default_factory=Counter)

    def correct(self, total: Counter[str], now: float) -> None:
        """The process has spent at least as long on each cause as the holder has."""
        for cause, count in self.looks.items():
            spent = int((now - self.since) * 1e9 * count / self.rounds)
            queued = max(("mutex", "held"), key=lambda name: total[name] - self.before[name])
            missed = spent - (total[cause] - self.before[cause])
            missed = min(missed, total[queued] - self.before[queued])
            if missed > 0 and cause in _AT_WORK:
                total[cause] += missed
                total[queued] -= missed


class Waits(Source):
    what = "What the programs on the work's path wait for"
    cure = "Record as root. The server's own user will do if kernel.yama.ptrace_scope is 0."

    def __init__(self, host: Host, journal: Journal, processes: Processes, budget: Budget) -> None:
        super().__init__(host, journal)
        self.starved: dict[int, int] = {}  # thread to process, in the last interval
        self._processes = processes
        self._budget = budget
        self._blocking = Blocking(host)
        self._holder: _Holder | None = None
        self._threads: dict[int, _Thread] = {}
        self._counts: dict[int, int] = {}
        self._listing = Allowance(share=0.002, burst_seconds=0.1)
        self._totals: dict[int, Counter[str]] = {}
        self._locks: dict[int, Counter[Wait]] = {}
        self._named: dict[int, str] = {}
        self._pipe_writers: set[int] = set()
        self._dice = random.Random(0)
        self._turn = threading.Lock()
        self._stop = threading.Event()
        self._looker: threading.Thread | None = None
        self.series = [Series("waits", parsed)]

    def sample(self, tick: float) -> None:
        if not self._processes.watched:
            self.starved = {}
            return
        if not self._totals:
            self.host.read("/proc/self/schedstat")  # raises, on a kernel without it
        with self._turn:
            if self._listing.allows(tick):
                with self._listing:
                    self._list()
            read_at = self.journal.now()
            ending = self._account(read_at)
            self._follow_holder(read_at)
            self._name_locks()
            self._note_lacks()
        pids = [pid for pid in self._totals if pid not in ending]
        cells = [self._totals[pid][name] for pid in pids for name in FIELDS]
        self.series[0].add(tick, read_at, Reading(pids, FIELDS, pack_cells(cells)))
        if self._looker is None:
            self._looker = threading.Thread(target=self._look_on, name="narrows-waits", daemon=True)
            self._looker.start()

    def close(self) -> None:
        self._stop.set()

    def _note_lacks(self) -> None:
        if self._blocking.was_refused:
            why = "their system calls may not be read, so a lock cannot be told from an idle wait"
            self.journal.not_measured(self.what, why, self.cure)
        if self._blocking.names_no_places:
            what = "Waits for a commit or for memory inside a read or a write"
            why = "this kernel does not say where a thread sleeps"
            self.journal.not_measured(what, why, "Use Linux 5.16 or later.")

    def _list(self) -> None:
        """List a process's threads again when their number has changed."""
        counts = {pid: thread_count(self.host, pid) for pid in self._processes.watched}
        share = min(_MOST_THREADS / max(sum(counts.values()), 1), 1.0)
        for pid in self._totals.keys() - counts.keys():
            del self._totals[pid]
        for pid, count in counts.items():
            before = self._counts.get(pid, 0)
            if abs(count - before) <= before // _MOST_THREADS * 10:
                continue
            tids = self.host.numbered(f"/proc/{pid}/task")
            kept = [tid for tid in tids if tid in self._threads]
            fresh = [tid for tid in tids if tid not in self._threads]
            wanted = min(max(round(len(tids) * share) - len(kept), 0 if kept else 1), len(fresh))
            chosen = kept + self._dice.sample(fresh, wanted)
            for tid in chosen:
                self._threads.setdefault(tid, _Thread(pid, 1.0)).weight = len(tids) / len(chosen)
            self._totals.setdefault(pid, Counter())
        self._counts = counts

    def _account(self, now: float) -> set[int]:
        """Gives the processes that lost most of their working threads, and so their account."""
        lost: Counter[int] = Counter()
        starved = {}
        for tid, thread in list(self._threads.items()):
            path = f"/proc/{thread.pid}/task/{tid}/schedstat"
            try:
                total = self._totals[thread.pid]
                times = tuple(map(int, self.host.reread(path).split()))
            except (OSError, KeyError):
                self.host.forget(path)
                lost[thread.pid] += thread.active
                del self._threads[tid]
                self._counts.pop(thread.pid, None)
                continue
            if thread.times:
                spent = [after - before for after, before in zip(times, thread.times)]
                for name, nanoseconds in _divide(thread, spent, now - thread.read_at).items():
                    total[name] += int(nanoseconds * thread.weight)
                if spent[1] >= _STARVED * (now - thread.read_at) * 1e9:
                    starved[tid] = thread.pid
            thread.times, thread.read_at = times, now
            lost[thread.pid] -= thread.active
        self.starved = starved
        return {pid for pid, count in lost.items() if count > 0}

    def _look_on(self) -> None:
        # At random moments, so that the looks cannot fall in step with the load.
        for mean, looks in chain(repeat(_EAGER, _EAGER_ROUNDS), repeat(_LATER)):
            if self._stop.wait(self._dice.uniform(0.2, 1.8) * mean / self._budget.pace):
                return
            with self._turn:
                due = [tid for tid, one in self._threads.items() if one.active or not one.looks]
                for tid in self._dice.sample(due, min(len(due), looks)):
                    self._look(tid, self._threads[tid])
                if holder := self._holder:
                    holder.rounds += 1
                    with contextlib.suppress(OSError, ValueError):
                        if wait := self._blocking.look_at_holder(holder.pid, holder.mutex):
                            holder.looks[wait.cause] += 1

    def _look(self, tid: int, thread: _Thread) -> None:
        try:
            wait = self._blocking.look(thread.pid, tid)
        except (OSError, ValueError):
            return
        if wait:
            thread.looks[wait.cause] = thread.looks.get(wait.cause, 0.0) + 1
            if wait.cause in _LOCKS and wait.on is not None:
                self._locks.setdefault(thread.pid, Counter())[wait] += 1
            elif wait.cause == "output" and wait.on is not None:
                self._note_full_pipe(thread.pid, wait.on)

    def _note_full_pipe(self, pid: int, descriptor: int) -> None:
        member = self._processes.path.members.get(pid)
        # The load's own pipelines are on the path already.
        if not member or member.in_load or pid in self._pipe_writers:
            return
        if link := self.host.link(f"/proc/{pid}/fd/{descriptor}"):
            self._pipe_writers.add(pid)
            self._processes.path.full_pipes[pid] = link

    def _follow_holder(self, now: float) -> None:
        holder, self._holder = self._holder, None
        waiters = {
            (pid, wait.on): count
            for pid, seen in self._locks.items()
            for wait, count in seen.items()
            if wait.cause == "mutex" and wait.on and pid in self._totals
        }
        if holder and holder.pid in self._totals:
            holder.correct(self._totals[holder.pid], now)
            waiters.setdefault((holder.pid, holder.mutex), 0)
        if waiters:
            pid, mutex = max(waiters, key=waiters.__getitem__)
            self._holder = _Holder(pid, mutex, self._totals[pid].copy(), now)

    def _name_locks(self) -> None:
        for pid, seen in self._locks.items():
            cause, on = seen.most_common(1)[0][0]
            file = self.host.link(f"/proc/{pid}/fd/{on}") if cause == "file-lock" else None
            name = {"mutex": f"{on:#x}", "semaphore": f"semaphore set {on}"}.get(cause, file)
            if name and pid not in self._named:
                self._named[pid] = name
                self.journal.fact("locks", {pid: name})
        self._locks = {}
        self._blocking.forget()


def _divide(thread: _Thread, spent: list[int], seconds: float) -> dict[str, float]:
    """One thread's nanoseconds in one interval, by cause."""
    running, runnable, wakes = spent
    asleep = max(seconds * 1e9 - running - runnable, 0.0)
    looks, seen = thread.looks, sum(thread.looks.values())
    thread.active = (
        wakes >= _LEAST_WAKES_A_SECOND * seconds or running >= _LEAST_CPU * seconds * 1e9
    )
    parts: dict[str, float] = {"running": running, "runnable": runnable}
    if not thread.active:
        # One that starves for a lock, or waits long for a disk, seldom wakes and is not idle.
        for cause, count in looks.items():
            name = "held" if cause in (*_LOCKS, "peer") else cause if cause in _SLOW else "idle"
            parts[name] = parts.get(name, 0.0) + asleep * count / seen
        if wakes:
            thread.looks = {}
        return parts if looks else {**parts, "idle": asleep}
    parts.update(
        {cause: asleep * count / seen for cause, count in looks.items()} or {"unseen": asleep}
    )
    thread.looks = {cause: count * _MEMORY for cause, count in looks.items()}
    return parts
