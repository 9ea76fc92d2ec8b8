"""Say what was guessed about whose work is whose."""

from collections import Counter
from dataclasses import replace

from narrows.analyzers.graph.roles import WORKING, members
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View
from narrows.analyzers.phrases import listed
from narrows.model.run import Run

_REASONS = {
    "named": "as --under-test says",
    "load": "because the recorded command ran {them}",
    "traced": "as the load's connections lead there",
    "busy": "for being busy while the load only waited",
    "assumed": "by its sockets or its name",
    "unplaced": "for want of anything that says otherwise",
}


def assumptions(system: System) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    namesakes = Counter(program.name for program in system.path)
    for program in system.path:
        if program.cpu >= WORKING or program.basis in ("named", "traced", "busy") or program.calls:
            which = f" (process {program.processes[0]})" * (namesakes[program.name] > 1)
            groups.setdefault((program.role, program.basis), []).append(program.name + which)
    said = [
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} taken to be "
        f"{'under test' if role == 'server' else 'the load generator'}, "
        f"{_REASONS[basis].format(them='it' if len(names) == 1 else 'them')}."
        for (role, basis), names in groups.items()
    ]
    guessed = any(basis in ("busy", "assumed", "unplaced") for _, basis in groups)
    return said + ["If that is wrong, name the server with --under-test."] * guessed


def unmatched(run: Run) -> tuple[Run, list[str]]:
    """The run without the names that match nothing, which would make the real server a rival.

    A name or a cgroup may be on any of the hosts. A process id is the first host's.
    """
    if not run.under_test:
        return run, []
    hosts: list[Run] = []
    seen: dict[str, None] = {}
    for host in (run, *run.peers):
        everyone = list(members(View(host, None)).values())
        seen |= dict.fromkeys(member.facts.name for member in everyone)
        wanted = [one for one in run.under_test if host is run or not one.isdecimal()]
        found = [one for one in wanted if any(member.is_named(one) for member in everyone)]
        hosts.append(replace(host, under_test=found))
    names = listed(list(seen), 8) or "none"
    warnings = [
        f"--under-test {one} names no program that ran, and was ignored. Those seen: {names}."
        for one in run.under_test
        if not any(one in host.under_test for host in hosts)
    ]
    return replace(hosts[0], peers=hosts[1:]), warnings
