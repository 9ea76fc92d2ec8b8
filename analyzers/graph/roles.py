"""Decide once whose each process is: the server's, the generator's or someone else's."""

import re
from dataclasses import dataclass, field

from narrows.analyzers.diagnosis import Role, RoleBasis
from narrows.analyzers.graph.view import View
from narrows.analyzers.programs import is_launcher, known, runs_anything
from narrows.model.inventory import Process, Thread
from narrows.model.under_test import is_named

# A command that uses less of a CPU than this, as sleep or ssh does, only waits for the real load.
WORKING = 0.01
_JOB_CONNECTIONS = 2
INTERRUPT_THREAD = re.compile(r"(napi|irq|ksoftirqd)/|backlog_napi")


@dataclass
class Member:
    """A process, from all that the run says of it and of its threads."""

    facts: Process
    pid: int | None
    met: bool  # the recorder found it on the work's path
    threads: list[str] = field(default_factory=list)
    has_sockets: bool | None = None
    in_container: bool = False  # its sockets are in another network namespace
    role: Role = "other"
    basis: RoleBasis = "unplaced"

    def is_named(self, *wanted: str) -> bool:
        return any(is_named(one, self.pid, self.facts.name, self.facts.cgroups) for one in wanted)


def members(view: View) -> dict[str, Member]:
    """By process id. Where a source gives none, each thread stands for a process."""
    inventory = view.inventory
    found = {
        key: Member(process, int(key) if key.isdecimal() else None, met=True)
        for key, process in inventory.processes.items()
    }
    sampled = (view.run.frame(f"thread.{name}").columns for name in ("cpu", "user"))
    unnamed = {str(key): Thread() for keys in sampled for key in keys}
    for key, thread in (unnamed | inventory.threads).items():
        if thread.kernel or INTERRUPT_THREAD.match(thread.name):
            continue
        if thread.in_collector and not thread.in_load:
            continue
        facts = Process(thread.process or thread.name, in_load=thread.in_load)
        facts.cgroups = [thread.cgroup] if thread.cgroup else []
        pid = thread.pid if thread.pid is not None else int(key) if key.isdecimal() else None
        member = found.setdefault(key if pid is None else str(pid), Member(facts, pid, met=False))
        member.threads.append(key)
        member.has_sockets = member.has_sockets or thread.serves_network
        member.in_container |= thread.serves_container
    return found


def assign_roles(view: View, everyone: dict[str, Member], load_cpu: float) -> None:
    load = [member for member in everyone.values() if member.facts.in_load]
    named = [member for member in everyone.values() if member.is_named(*view.run.under_test)]
    called = {pid for member in everyone.values() for pid in member.facts.calls}
    calls_server = any(one.facts.calls and not is_launcher(one.facts.name) for one in load)
    works = load_cpu >= WORKING and any(member.met for member in load)
    drives = bool(named) or _drives_a_server(view, load, everyone)
    calls_out = any(member.facts.calls_out for member in load)
    # A load tool's connections can be too brief to follow, and its server is then still unknown.
    traced = bool(named) or calls_server or (works and (calls_out or not drives))
    hidden_server = not traced or calls_out
    # While a load only waits, the recorder follows whichever servers are busy.
    is_unreached = bool(load) and not named and not any(member.facts.calls for member in load)
    for member in everyone.values():
        tool = known(member.facts.name)
        if member in named:
            member.role, member.basis = "server", "named"
        elif member.facts.in_load:
            serves = member.pid in called or not drives
            member.role, member.basis = "server" if serves else "generator", "load"
        elif member.met and not load and member.facts.calls and _only_calls(view, member, called):
            member.role, member.basis = "generator", "assumed"
        elif member.met and is_unreached:
            member.role, member.basis = "other" if _needs_no_server(view) else "server", "busy"
        elif member.met:
            member.role, member.basis = "server", "traced"
        elif tool and tool.generator and (not traced or not load):
            member.role, member.basis = "generator", "assumed"
        elif member.has_sockets is None and hidden_server and not named:
            member.role, member.basis = "server", "unplaced"
        elif traced:
            member.basis = "traced"
        else:
            serves = member.has_sockets or member.in_container
            member.role, member.basis = "server" if serves else "other", "assumed"
    _join_namesakes(everyone)


def _needs_no_server(view: View) -> bool:
    return view.run.load is not None and view.run.load.protocol in ("disk", "memory")


def _drives_a_server(view: View, load: list[Member], everyone: dict[str, Member]) -> bool:
    """A bulk transfer, a disk benchmark or a build is itself what is being tested."""
    said = view.run.load
    if said is None or _needs_no_server(view):
        return False
    if said.operations_per_second is None:
        calls = any(member.facts.calls or member.facts.calls_out for member in load)
        is_tool = (said.tool is not None and calls) or _keeps_many_connections(view, load)
        return said.bits_per_second is None and is_tool
    if said.operation == "op" and said.bits_per_second is not None:
        return False
    if any(member.met for member in load) and not (said.tool and said.protocol == "tcp"):
        return any(member.facts.calls or member.facts.calls_out for member in load)
    return said.protocol is not None or any(member.has_sockets for member in everyone.values())


def _keeps_many_connections(view: View, load: list[Member]) -> bool:
    """An unknown load tool does so. A job works through its calls on one or two."""
    pids = {member.pid for member in load}
    own = [key for key, hop in view.inventory.hops.items() if pids.intersection(hop.callers)]
    busy = view.run.frame("hop.calls").filter(own).columns
    return bool(view.run.frame("hop.connections").filter(busy).median().max() > _JOB_CONNECTIONS)


def _only_calls(view: View, member: Member, called: set[int]) -> bool:
    """Whether no program, here or on another host, calls this one."""
    answers = any(member.pid in hop.callees for hop in view.inventory.hops.values())
    return bool(view.inventory.hops) and not answers and member.pid not in called


def _join_namesakes(everyone: dict[str, Member]) -> None:
    """A server's helpers share its name, though they hold none of its connections."""
    roles = {
        member.facts.name: member.role
        for member in sorted(everyone.values(), key=lambda member: member.role == "server")
        if member.role != "other" and member.basis != "unplaced"
    }
    for member in everyone.values():
        name = member.facts.name
        guessed = (member.role, member.basis) in (("other", "assumed"), ("server", "unplaced"))
        if guessed and name in roles and not runs_anything(name):
            member.role, member.basis = roles[name], "assumed"
