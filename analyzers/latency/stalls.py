"""The servers' stalls, from the recorder's quick looks, or else from the ordinary samples."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from narrows.analyzers.diagnosis import Program, Subject
from narrows.analyzers.graph.hosts import Host
from narrows.analyzers.graph.view import View
from narrows.analyzers.latency.moments import Moments
from narrows.analyzers.latency.suspect import Suspect
from narrows.analyzers.programs.costs import COLLECTION
from narrows.analyzers.thresholds import MOST
from narrows.model.stalls import Stall

# In order of precedence: a stopped program also waits for a CPU, and one that forks also runs.
_SIGNS = (
    *("gc", "throttle", "fork", "commit", "memory", "disk", "cpu"),
    *("start", "run", "call", "lock", "retry", "steal"),
)
_DOUBTS = {
    "lock": "A thread that waits for work can look like one that waits for a lock.",
    "retry": "No lock was seen. Threads that back off from a failing call sleep so too.",
}
_EXEC_TIMES = 3  # an exec takes up to this many times as long as its fork
# A thread that runs or sleeps stops the other calls only if they depend on that one thread.
OF_ONE_THREAD = ("run", "call", "start", "retry")
_COMPILER_THREADS = ("C1 Compiler", "C2 Compiler")
_COLLECTOR_THREADS = ("GC Thread", "VM Thread")


def stalls_of(host: Host) -> list[Suspect]:
    view = host.system.view
    servers = [one for one in host.system.path if one.role == "server"]
    marked = list(_marked(host, servers)) if view.run.stalls else []
    seen = {one.sign for one in marked}
    found = marked + [one for one in _sampled(host, servers) if one.sign not in seen]
    return sorted(found, key=lambda one: _SIGNS.index(one.sign))


def instances_of(view: View, metric: str) -> list[str]:
    table = view.run.tables.get(metric)
    return [str(key) for key in table.values.columns.tolist()] if table else []


def by_sample(view: View, metric: str, instances: list[str], each: float = 1.0) -> Moments:
    """A rate's samples, where each unit that it counts takes `each` seconds."""
    rates = view.history(metric, instances)
    if rates is None or not view.run.tables[metric].aligned:
        return Moments.of([])
    table = view.run.tables[metric]
    seconds = rates.to_numpy() * table.seconds * each
    rows = np.c_[table.ends - table.seconds, table.ends, seconds]
    return Moments.of(rows[seconds > 0])


def _marked(host: Host, servers: list[Program]) -> Iterator[Suspect]:
    view = host.system.view
    owners = {key: one for one in servers for key in one.processes}
    groups: dict[tuple[str, str], list[Stall]] = defaultdict(list)
    every = view.run.stalls.marks if view.run.stalls else []
    forks = sorted((mark for mark in every if mark.sign == "fork"), key=lambda one: one.start)
    callees = {pid for hop in view.inventory.hops.values() for pid in hop.callees}
    masters = {one.parent for key, one in view.inventory.processes.items() if int(key) in callees}

    @cache  # a long run has hundreds of marks for each thread
    def group(sign: str, pid: int, tid: int | None) -> tuple[str, str] | None:
        # No call waits for a master's sleep, or for the work of a helper or a compiler.
        serving = masters if sign == "start" else callees or {pid}
        is_aside = pid not in serving or _is_on(view, tid, _COMPILER_THREADS)
        counts = sign in _SIGNS and not (is_aside and sign in OF_ONE_THREAD)
        program = owners.get(str(pid))
        return (_sign_of(view, sign, pid, tid), program.id) if counts and program else None

    for mark in every:
        if own := group(mark.sign, mark.pid, mark.tid):
            groups[("fork", own[1]) if forks and _ends_a_fork(mark, forks) else own].append(mark)
    for (sign, name), marks in groups.items():
        longest = max(marks, key=lambda mark: mark.seconds)
        cgroup = _short_of_memory(view, longest.pid) if sign == "memory" else longest.cgroup
        threads = (str(longest.tid),) if longest.tid else ()
        variant = "cgroup" if cgroup else "process" if sign == "cpu" else None
        subject = Subject(threads=threads, cgroup=cgroup, variant=variant)
        moments = Moments.of((mark.start, mark.end, mark.seconds) for mark in marks)
        suspect = Suspect(sign, host, owners[str(longest.pid)], "stalls", moments, subject)
        suspect.doubt = _DOUBTS.get(sign, "")
        if sign == "run" and ("gc", name) not in groups and _was_collecting(suspect):
            suspect.sign = "gc"
        elif sign == "run" and longest.tid != longest.pid:
            suspect.doubt = "It is not the main thread, so the calls may have waited for its lock."
        yield suspect


def _was_collecting(suspect: Suspect) -> bool:
    """Most runtimes do not say when they collect. The collector's time may fill the long tasks."""
    system, program = suspect.host.system, suspect.program
    watched = system.view.run.stalls.watched if system.view.run.stalls else []
    own = (one for one in system.waste if one.cost is COLLECTION and one.insides.program is program)
    collecting = sum(one.share * one.insides.cpu for one in own) * sum(w.seconds for w in watched)
    return collecting >= MOST * float(suspect.moments.seconds.sum())


def _ends_a_fork(mark: Stall, forks: list[Stall]) -> bool:
    """The parent waits for its child's exec, which has to drop all that the fork copied."""
    if mark.sign != "call" or not (later := bisect(forks, mark.start, key=lambda one: one.start)):
        return False
    fork = forks[later - 1]
    follows = fork.pid == mark.pid and mark.start <= fork.end
    return follows and mark.seconds <= _EXEC_TIMES * fork.seconds


def _is_on(view: View, tid: int | None, names: tuple[str, ...]) -> bool:
    thread = view.inventory.threads.get(str(tid))
    return thread is not None and thread.name.startswith(names)


def _sign_of(view: View, sign: str, pid: int, tid: int | None) -> str:
    if sign == "run" and _is_on(view, tid, _COLLECTOR_THREADS):
        return "gc"
    return "memory" if sign == "disk" and _short_of_memory(view, pid) else sign


def _short_of_memory(view: View, pid: int) -> str | None:
    """The cgroup over a process that met its memory limit."""
    process = view.inventory.processes.get(str(pid))
    full = (str(key) for key, hits in view.rates("cgroup.memory_hits").items() if hits)
    return next((key for key in full if process and process.is_under(key)), None)


def _sampled(host: Host, servers: list[Program]) -> Iterator[Suspect]:
    view = host.system.view
    owners = {key: one for one in servers for key in one.processes}
    for key in view.inventory.software:
        if key in owners or not key.isdecimal():
            parts = [
                name for name in instances_of(view, "gc.stopped") if name.startswith(f"{key}/")
            ]
            pauses = np.reshape(view.run.pauses.get(key, []), (-1, 2))
            # A recording has only the last pause of each sample, and a log has them all.
            if len(pauses) and key not in owners:
                moments = Moments.of((start, start + took, took) for start, took in pauses)
                yield Suspect("gc", host, None, "gc.stopped", moments)
            elif len(moments := by_sample(view, "gc.stopped", parts)):
                program = owners.get(key)
                yield Suspect("gc", host, program, "gc.stopped", moments, by_samples=True)
    for cgroup in instances_of(view, "cgroup.throttled_time"):
        processes = view.inventory.processes
        inside = (
            program
            for key, program in owners.items()
            if key in processes and processes[key].is_under(cgroup)
        )
        moments, program = by_sample(view, "cgroup.throttled_time", [cgroup]), next(inside, None)
        if len(moments) and (program or not servers):
            subject, metric = Subject(cgroup=cgroup, variant="cgroup"), "cgroup.throttled_time"
            yield Suspect("throttle", host, program, metric, moments, subject, by_samples=True)
    cpus = instances_of(view, "cpu.steal")
    if cpus and len(moments := by_sample(view, "cpu.steal", cpus, 1 / len(cpus))):
        subject = Subject(variant="steal")
        yield Suspect("steal", host, None, "cpu.steal", moments, subject, by_samples=True)
