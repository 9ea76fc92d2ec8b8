"""Many like hosts: each is judged alone, and one of each sort stands for them in the graph.

Like hosts work side by side, so the limit of one is never the cause of another's.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from narrows.analyzers.advice.target import Target
from narrows.analyzers.diagnosis import UNNAMED_KINDS, Diagnosis, HostGroup, Work
from narrows.analyzers.graph.hosts import ALL_THE_WORK, Host, coverage, host_names, hosts_of
from narrows.analyzers.graph.system import System
from narrows.analyzers.phrases import listed
from narrows.analyzers.several_hosts import as_one_run
from narrows.analyzers.solve.confidence import LEVELS
from narrows.model.run import Run
from narrows.model.table import Window

# Fewer hosts of one name may well be a client, a proxy and a server.
_MANY = 4


def first_word(host: str) -> str:
    """Of web01 and of ann@WEB-2.example.com, it is web."""
    return re.split("[^a-z]", host.rpartition("@")[2].lower())[0]


def like_hosts(run: Run) -> list[list[Run]]:
    """By the first word of their names, and what they run. Empty if no two are alike."""
    everyone = [run, *run.peers]
    sorts: dict[object, list[Run]] = defaultdict(list)
    for host, name in zip(everyone, host_names(everyone), strict=True):
        programs = {kind for one in host.inventory.software.values() for kind in one.kinds}
        key = (first_word(name), frozenset(programs))
        sorts[key].append(replace(host, host=name, peers=[]))
    found: list[list[Run]] = []
    for hosts in sorts.values():
        alike = len(hosts) >= _MANY or all(host.load for host in hosts)
        found += [hosts] if alike else [[host] for host in hosts]
    return found if len(found) < len(everyone) else []


def diagnose_fleet(
    sorts: list[list[Run]],
    alone: Callable[[Run], Diagnosis],
    together: Callable[[list[Host]], Diagnosis],
    target: Target | None,
) -> Diagnosis:
    first = sorts[0][0]
    one_load = first.load is not None and sum(bool(h.load) for sort in sorts for h in sort) == 1
    if one_load:
        bounds = alone(first).window
        sorts = [[_under_one_load(h, bounds, len(sort)) for h in sort] for sort in sorts]
    each = [[_named(alone(host)) for host in sort] for sort in sorts]
    standing = [_representative(sort) for sort in each]
    if one_load and len(sorts[0]) > 1:
        standing[0] = _named(alone(_with_load(standing[0].run, first)))
    window = max(standing, key=_sureness).window
    hosts = hosts_of([System(own.run, window, whole_run=False) for own in standing])
    for number in range(one_load, len(sorts)):
        standing[number] = replace(standing[number], work=_sum(standing[number], each[number]))
    whole = as_one_run(hosts, standing, together(hosts), target)
    whole.hosts = [
        replace(own, carries=host.carries)
        for host, sort in zip(hosts, each, strict=True)
        for own in sort
    ]
    whole.groups = [group for sort in each for group in _groups(sort)]
    others = [own.run for own in whole.hosts if own.run.host != whole.run.host]
    whole.run = replace(whole.run, peers=others, inputs=first.inputs)
    _place_among_its_like(whole)
    return whole


def _under_one_load(host: Run, bounds: Window | None, alike: int) -> Run:
    """The count of the whole run's work is no more one host's than another's."""
    if host.load and alike == 1:
        return host
    tables = {name: table for name, table in host.tables.items() if not name.startswith("load.")}
    return replace(host, load=None, tables=tables, load_window=bounds)


def _with_load(host: Run, first: Run) -> Run:
    counts = {name: table for name, table in first.tables.items() if name.startswith("load.")}
    return replace(host, load=first.load, tables=host.tables | counts)


def _named(own: Diagnosis) -> Diagnosis:
    return replace(own, verdict=replace(own.verdict, host=own.run.host))


def _sureness(own: Diagnosis) -> int:
    return -1 if own.verdict.kind in UNNAMED_KINDS else LEVELS.index(own.verdict.confidence)


def _by_verdict(sort: list[Diagnosis]) -> list[list[Diagnosis]]:
    """The largest group first, and in each the clearest case first."""
    kinds: dict[str, list[Diagnosis]] = defaultdict(list)
    for own in sorted(sort, key=lambda own: (-_sureness(own), -(own.work.rate or 0))):
        kinds[own.verdict.kind].append(own)
    return sorted(kinds.values(), key=len, reverse=True)


def _representative(sort: list[Diagnosis]) -> Diagnosis:
    """Of the largest group that has a firm limit, or else a lead."""
    return max((group[0] for group in _by_verdict(sort)), key=lambda own: min(_sureness(own), 1))


def _rate(own: Diagnosis, like: Diagnosis) -> float:
    """In the other's unit and window. A host that came or went counts for the time that it ran."""
    work, window = own.work, like.window
    if work.unit != like.work.unit:
        return 0.0
    rate = work.rate or 0.0
    if window and work.history is not None and own.window != window:
        ends, rates = work.history.index.to_numpy(), work.history.to_numpy()
        inside = rates[(ends > window.start) & (ends <= window.end) & ~np.isnan(rates)]
        rate = float(inside.mean()) if len(inside) else rate
    return rate * coverage(own.run, window)


def _sum(like: Diagnosis, sort: list[Diagnosis]) -> Work:
    rates = [_rate(own, like) for own in sort]
    if len(sort) == 1 or not sum(rates):
        return like.work
    failed = like.work.failed
    if any(own.work.failed for own in sort):
        failed = float(np.average([own.work.failed or 0 for own in sort], weights=rates))
    source = f"{like.work.source}, summed over {len(sort):,} hosts"
    return replace(like.work, rate=sum(rates), source=source, failed=failed, history=None)


def _groups(sort: list[Diagnosis]) -> list[HostGroup]:
    like, groups = _representative(sort), _by_verdict(sort)
    rates = [sum(_rate(own, like) for own in group) for group in groups]
    return [
        HostGroup(
            group[0].verdict,
            sorted(own.run.host or "" for own in group),
            len(sort),
            rate / sum(rates) if sum(rates) else None,
            differs=group is not groups[0],
        )
        for group, rate in zip(groups, rates, strict=True)
    ]


def _place_among_its_like(whole: Diagnosis) -> None:
    verdict = whole.verdict
    group = next((one for one in whole.groups if verdict.host in one.hosts), None)
    if group is None or group.among == 1 or verdict.kind in UNNAMED_KINDS:
        return
    count, others = len(group.hosts), [name for name in group.hosts if name != verdict.host]
    if count == group.among:
        verdict.summary += f" All {count:,} like hosts have this limit."
    elif others:
        verdict.summary += f" Of {group.among:,} like hosts, it shares this with {listed(others)}."
    else:
        verdict.summary += f" It is the only one of {group.among:,} like hosts with this limit."
    if max(group.share or 0, count / group.among) < ALL_THE_WORK:
        # The whole gains nothing if a balancer avoids these hosts, and much if all wait for them.
        whole.ladder, whole.next = [], None
        for finding in whole.findings:
            finding.gain = None
