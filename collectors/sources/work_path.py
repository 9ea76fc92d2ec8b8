"""Follow the load's connections to the processes that serve it, and theirs in turn."""

from __future__ import annotations

import heapq
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from narrows.collectors.hops.hop_map import HopMap, Link
from narrows.collectors.host import Host
from narrows.collectors.kernel import tasks
from narrows.collectors.kernel.connections import Connection
from narrows.collectors.sources.brief_calls import RECENT_SECONDS, brief_call
from narrows.collectors.sources.busy_servers import busy_servers, consumers
from narrows.collectors.sources.socket_holders import SocketHolders
from narrows.model.under_test import is_named, without_title

# A server has run since the last look, and the busiest processes are the likeliest.
_MOST_CANDIDATES = 256
_MOST_ANCESTORS = 64
_MOST_LISTINGS = 3  # in one search, to catch the caller of short connections
_IDLE_LOAD_SHARE = 0.05  # of a CPU
_DNS = 53


@dataclass
class Member:
    name: str
    parent: int
    in_load: bool
    cgroups: list[str]
    calls: set[int] = field(default_factory=set)
    calls_out: bool = False  # to another host, or to a process that we may not see
    connections: int = 0  # the most that it was seen to have made
    descriptors: int = 0
    descriptor_limit: int | None = None
    output_reader: int | None = None  # the process that reads a pipe which it had to wait for


class WorkPath:
    def __init__(self, host: Host, under_test: Sequence[str]) -> None:
        self.members: dict[int, Member] = {}
        self.hop_map = HopMap()
        self.shares: dict[int, float] = {}  # of a CPU, for the busiest at the last search
        self.full_pipes: dict[int, str] = {}  # by writer, until a search has sought the reader
        self._host = host
        self._under_test = under_test
        self._times: dict[int, int] = {}
        self._timed_at = 0
        self._tasks: dict[int, tasks.Task | None] = {}

    def begin(self) -> None:
        """Before the load starts, so that the first look knows what has run since."""
        self._moved({})
        for pid in self._times if self._under_test else ():
            if self._is_under_test(pid):
                self._adopt(pid, None)

    @property
    def living(self) -> set[int]:
        """The processes that existed at the last look."""
        return set(self._times)

    def trace(self, load_pid: int | None, just_read: dict[int, int]) -> None:
        """`just_read` has some processes' times. With many threads, a second read is costly."""
        shares = self.shares = self._moved(just_read)
        self._tasks = {}
        moved = [pid for pid in shares if (task := self._task(pid)) and not task.kernel]
        for pid in filter(None, [load_pid, *moved]):
            if load_pid in self._lineage(pid) or self._is_under_test(pid):
                self._adopt(pid, load_pid)
        self._adopt_pipe_readers(moved, load_pid)
        holders, links = SocketHolders(self._host), []
        holders.learn(pid for pid in moved if pid in self.members)
        if any(map(holders.holds_sockets, self.members)):
            links = self._follow(holders, moved, load_pid)
        load = [pid for pid in moved if pid in self.members and self.members[pid].in_load]
        is_silent = load and not any(one.calls or one.calls_out for one in self.members.values())
        every_link = holders.links([], moved) if is_silent else []
        if brief := brief_call(self._host, every_link, load):
            self._adopt_callees(brief, moved, load_pid)
            links += brief
        if self._load_only_waits(shares):
            servers = (
                consumers(links, self._name) - self.members.keys()
                if any(one.in_load and one.calls for one in self.members.values())
                else busy_servers(every_link or holders.links([], moved), shares, self._name)
            )
            for pid in servers:
                self._adopt(pid, load_pid)
            links += self._follow(holders, moved, load_pid) if servers else []
        self.hop_map.update(filter(_is_hop, links), self._program)

    def _moved(self, just_read: dict[int, int]) -> dict[int, float]:
        """The busiest processes since the last call, in order, each with its share of a CPU."""
        before, then = self._times, self._timed_at
        others = [pid for pid in self._host.numbered("/proc") if pid not in just_read]
        self._times = {**self._host.process_times(others), **just_read}
        self._timed_at = time.monotonic_ns()
        used = {pid: now - before.get(pid, 0) for pid, now in self._times.items() - before.items()}
        used.pop(os.getpid(), None)
        busiest = heapq.nlargest(_MOST_CANDIDATES, used, key=used.__getitem__)
        return {pid: used[pid] / (self._timed_at - then) for pid in busiest}

    def _adopt_pipe_readers(self, moved: list[int], load_pid: int | None) -> None:
        pipes, self.full_pipes = self.full_pipes, {}
        for pid in pipes.keys() & self.members.keys():
            others = (one for one in moved if one != pid)
            reader = next((one for one in others if tasks.reads(self._host, one, pipes[pid])), None)
            if reader and self._adopt(reader, load_pid):
                self.members[pid].output_reader = reader
                self.members[pid].calls.add(reader)

    def _load_only_waits(self, shares: dict[int, float]) -> bool:
        """As `ssh` or `docker run` does, or a job that has filled a queue. Or there is no load."""
        load = (shares.get(pid, 0.0) for pid, one in self.members.items() if one.in_load)
        return not self._under_test and sum(load) < _IDLE_LOAD_SHARE

    def _follow(self, holders: SocketHolders, moved: list[int], load_pid: int | None) -> list[Link]:
        """Adopt all that the members call. Gives the connections that members hold."""
        for _ in range(_MOST_LISTINGS):
            links = holders.links([pid for pid in moved if pid in self.members], moved)
            self._adopt_callees(links, moved, load_pid)
            if not _has_unknown_callers(links):
                break
        return [
            link
            for link in links
            if not self.members.keys().isdisjoint((*link.callers, *link.callees))
        ]

    def _adopt_callees(self, links: list[Link], moved: list[int], load_pid: int | None) -> None:
        made: dict[int, list[Link]] = {}
        for link in links:
            for pid in link.callers:
                made.setdefault(pid, []).append(link)
        waiting = [pid for pid in moved if pid in self.members]
        for pid in waiting:
            member, calls = self.members[pid], made.get(pid, [])
            member.calls |= {other for link in calls for other in link.callees} - {pid}
            member.calls_out |= any(_is_tcp_or_udp(link) and not link.callees for link in calls)
            member.connections = max(member.connections, len(calls))
            if calls or any(pid in link.callees for link in links):
                opened, member.descriptor_limit = tasks.descriptors(self._host, pid)
                member.descriptors = max(member.descriptors, opened)
            for other in (*member.calls, *self._kin(pid, moved)):
                if other not in self.members and self._adopt(other, load_pid) and other in moved:
                    waiting.append(other)

    def _kin(self, pid: int, moved: list[int]) -> list[int]:
        """A server's master, and all that the master started: its log writer, its other workers."""
        if self.members[pid].in_load:
            return []
        master = self._master(pid)
        return [master, *(other for other in moved if master in self._lineage(other))]

    def _master(self, pid: int) -> int:
        name = self._name(pid)
        return list(takewhile(lambda other: self._name(other) == name, self._lineage(pid)))[-1]

    def _program(self, pid: int) -> tuple[str, int]:
        """What a caller's processes have in common."""
        in_load = pid in self.members and self.members[pid].in_load
        return self._name(pid), 0 if in_load else self._master(pid)

    def _name(self, pid: int) -> str:
        return without_title(task.name) if (task := self._task(pid)) else ""

    def _adopt(self, pid: int, load_pid: int | None) -> bool:
        task = self._task(pid)
        if task is None:
            return False
        in_load = load_pid in self._lineage(pid)
        if pid not in self.members:
            self.members[pid] = Member(task.name, task.parent, in_load, self._cgroups(pid))
        self.members[pid].name = task.name  # a wrapper may have become the program since
        return True

    def _is_under_test(self, pid: int) -> bool:
        task = self._task(pid) if self._under_test and pid != os.getpid() else None
        if task is None:
            return False
        cgroups = self._cgroups(pid)
        return any(is_named(wanted, pid, task.name, cgroups) for wanted in self._under_test)

    def _cgroups(self, pid: int) -> list[str]:
        lines = (self._host.text(f"/proc/{pid}/cgroup") or "").splitlines()
        return sorted({line.split(":", 2)[-1] for line in lines} - {"/"})

    def _task(self, pid: int) -> tasks.Task | None:
        if pid not in self._tasks:
            self._tasks[pid] = tasks.read_task(self._host, pid)
        return self._tasks[pid]

    def _lineage(self, pid: int) -> list[int]:
        pids = [pid]
        while len(pids) < _MOST_ANCESTORS and (task := self._task(pids[-1])) and task.parent:
            pids.append(task.parent)
        return pids


def _is_tcp_or_udp(link: Link) -> bool:
    return isinstance(link.connection, Connection)


def _is_hop(link: Link) -> bool:
    connection = link.connection
    if isinstance(connection, Connection):
        caller = connection.caller
        return connection.is_tcp or bool(caller and link.callers and caller.remote.port == _DNS)
    return bool(link.callees)


def _has_unknown_callers(links: list[Link]) -> bool:
    """Whether some listener is called from this host by a process that was not caught at it."""
    known: dict[int, bool] = {}
    for connection, callers, callees in links:
        if not (isinstance(connection, Connection) and callees and connection.listeners):
            continue
        if connection.caller and connection.idle_seconds < RECENT_SECONDS:
            inode = connection.listeners[0].inode
            known[inode] = known.get(inode, False) or bool(callers)
    return not all(known.values())
