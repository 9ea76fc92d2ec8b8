"""The processes on the work's path: their CPU time, their children's, and their disk traffic."""

from __future__ import annotations

import math
from dataclasses import asdict
from operator import sub
from typing import Any

from narrows.collectors.budget import Allowance, Budget
from narrows.collectors.host import Host
from narrows.collectors.journal import Journal
from narrows.collectors.kernel import tasks
from narrows.collectors.options import Options
from narrows.collectors.series import Reading, Series, pack_cells, parsed
from narrows.collectors.source import Source
from narrows.collectors.sources.busy_servers import Stir
from narrows.collectors.sources.proc_files import Interfaces
from narrows.collectors.sources.work_path import WorkPath

_MOST_WATCHED = 256
# The wait between searches grows. It stays short while a load may yet connect.
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS, _LONGEST_WAIT_FOR_A_HOP_SECONDS = 0.4, 30.0, 1.9
_NANOSECONDS_PER_TICK = 1_000_000_000 // tasks.TICKS_PER_SECOND
_TIME_FIELDS = ("run_ns", "children_ns")
_DISK_FIELDS = ("read_bytes", "write_bytes", "syscr", "rchar", "syscw", "wchar")
_NOTHING_MOVED = (0,) * len(_DISK_FIELDS)


class Processes(Source):
    what = "The programs that the load's work passes through"

    def __init__(
        self, host: Host, journal: Journal, options: Options, interfaces: Interfaces, budget: Budget
    ) -> None:
        super().__init__(host, journal)
        self.load_pid: int | None = None
        self.path = WorkPath(host, options.under_test)
        self.watched: list[int] = []
        self.shares: dict[int, float] = {}  # of a CPU, that each of those used lately
        self._budget = budget
        self._allowance = Allowance(share=0.001, burst_seconds=0.05)
        self._stir = None if options.under_test or options.load else Stir(host, interfaces)
        self._trace_at, self._wait = 0.0, _FIRST_WAIT_SECONDS
        self._described: dict[int, dict[str, Any]] = {}
        self._times: dict[int, tuple[int, ...]] = {}
        self._disk: dict[int, tuple[int, ...]] = {}
        # Time of watched children that have ended, which their parent's total now repeats.
        self._counted: dict[int, int] = {}
        self._counted_disk: dict[int, tuple[int, ...]] = {}
        self._last_tick: float | None = None
        self._traced_tick: float | None = None
        self._traced_load = False
        self.series = [Series("processes", parsed), Series("process_disks", parsed)]

    def sample(self, tick: float) -> None:
        born: list[int] = []
        if self._described or not self._stir:  # an idle host has nothing to share out
            self._budget.settle()
        read_at, watched = self.journal.now(), len(self.watched)
        running = self.host.process_times(self.watched)
        if self._last_tick is None:
            self.path.begin()
            if self._stir:
                self._stir.since_last_asked(tick)
            self._take_members()
            self._traced_tick, self._trace_at = tick, tick + self._wait
        elif self._is_due(tick, running) and self._is_worth_a_search(tick):
            with self._allowance:
                born = self._trace(tick, running)
        last_tick, self._last_tick = self._last_tick, tick
        if self._stir and not self._described:
            return
        if len(self.watched) > watched:
            read_at, running = self.journal.now(), self.host.process_times(self.watched)
        self._read(running, max(tick - (last_tick or 0), 1e-3))
        for series, fields, totals in zip(
            self.series, (_TIME_FIELDS, _DISK_FIELDS), (self._times, self._disk)
        ):
            cells = pack_cells([value for pair in totals.values() for value in pair])
            earlier = dict.fromkeys(born, (0,) * len(fields))
            series.add(tick, read_at, Reading(list(totals), fields, cells, earlier))

    def _is_due(self, tick: float, running: dict[int, int]) -> bool:
        # A short job ends before the first search is due, and this is its only sample.
        load_is_unseen = self.load_pid is not None and not self._traced_load
        # A worker that has ended has a successor.
        ended = set(self.watched).difference(running)
        lost_a_callee = any(one.calls & ended for one in self.path.members.values())
        has_news = load_is_unseen or lost_a_callee or bool(self.path.full_pipes)
        return tick >= self._trace_at or has_news

    def _is_worth_a_search(self, tick: float) -> bool:
        """An idle host is not searched."""
        if self._stir and not self._stir.since_last_asked(tick):
            self._wait = _FIRST_WAIT_SECONDS
            return False
        return self._allowance.allows(tick)

    def _trace(self, tick: float, running: dict[int, int]) -> list[int]:
        """Gives the processes that are known to have started since the last sample."""
        existed, hops = self.path.living, len(self.path.hop_map.hops)
        self.path.trace(self.load_pid, running)
        self._traced_load = self.load_pid is not None
        new = self._take_members()
        # One that is new since an earlier look counts too, if one interval can hold all its time.
        span = math.inf if self._traced_tick == self._last_tick else tick - (self._last_tick or 0)
        times = self.host.process_times([pid for pid in new if pid not in existed])
        has_hop = any(hop.is_active for hop in self.path.hop_map.hops)
        longest = _LONGEST_WAIT_SECONDS if has_hop else _LONGEST_WAIT_FOR_A_HOP_SECONDS
        has_news = new or len(self.path.hop_map.hops) > hops
        growth = 2 if has_news else 4 / self._budget.pace
        self._wait = min(growth * self._wait, longest)
        self._traced_tick, self._trace_at = tick, tick + self._wait
        return [pid for pid, used in times.items() if used <= span * 1e9]

    def _take_members(self) -> list[int]:
        members = self.path.members
        facts = {pid: {**asdict(one), "calls": sorted(one.calls)} for pid, one in members.items()}
        if changed := {p: fact for p, fact in facts.items() if fact != self._described.get(p)}:
            self.journal.fact("programs", changed)
        self._described = facts
        new = [pid for pid in members if pid not in self.watched]
        new = new[: _MOST_WATCHED - len(self.watched)]
        self.watched = [*self.watched, *new]
        return new

    def _read(self, running: dict[int, int], seconds: float) -> None:
        self.shares = {
            pid: (own - self._times[pid][0]) / 1e9 / seconds
            if pid in self._times
            else self.path.shares.get(pid, 0.0)
            for pid, own in running.items()
        }
        for pid in self.watched:
            if pid not in running:
                self._let_go(pid)
        for pid, own in running.items():
            before = self._times.get(pid, (-1, 0))
            if own == before[0]:  # it has not run, so it has reaped no child and read nothing
                continue
            try:
                stat = self.host.reread(f"/proc/{pid}/task/{pid}/stat")
                children = tasks.children_ticks(stat) * _NANOSECONDS_PER_TICK
                self._times[pid] = (own, max(children - self._counted.get(pid, 0), before[1]))
                moved = tasks.io_totals(self.host.reread(f"/proc/{pid}/io"), _DISK_FIELDS)
            except OSError:  # another user's disk traffic may not be read
                continue
            counted, last = (
                one.get(pid, _NOTHING_MOVED) for one in (self._counted_disk, self._disk)
            )
            self._disk[pid] = tuple(map(max, map(sub, moved, counted), last))

    def _let_go(self, pid: int) -> None:
        members = self.path.members
        member = members.pop(pid)
        parent = member.parent
        heir = parent if parent in members or not member.in_load else self.load_pid or parent
        spent = sum(self._times.pop(pid, ())) + self._counted.pop(pid, 0)
        moved = [one.pop(pid, _NOTHING_MOVED) for one in (self._disk, self._counted_disk)]
        if heir in members:
            self._counted[heir] = self._counted.get(heir, 0) + spent
            moved.append(self._counted_disk.get(heir, _NOTHING_MOVED))
            self._counted_disk[heir] = tuple(map(sum, zip(*moved)))
        self.watched = [other for other in self.watched if other != pid]
        for path in (f"/proc/{pid}/task/{pid}/stat", f"/proc/{pid}/io"):
            self.host.forget(path)
