"""Divide the slow calls' excess among the suspects."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from narrows.analyzers.diagnosis import Station
from narrows.analyzers.graph.hosts import Host
from narrows.analyzers.latency import losses, queues
from narrows.analyzers.latency.forecast import CATCHING_UP, LOOK
from narrows.analyzers.latency.moments import Moments
from narrows.analyzers.latency.rivals import name_rival
from narrows.analyzers.latency.stalls import OF_ONE_THREAD, stalls_of
from narrows.analyzers.latency.suspect import Suspect
from narrows.analyzers.latency.tail import Tail
from narrows.analyzers.phrases import counted
from narrows.analyzers.thresholds import MOST
from narrows.model.units import duration

Rated = list[tuple[Host, list[Station]]]

# A thread with nothing to do sleeps in these ways too, and for far longer than any call lasts.
_MAY_BE_IDLE, _IDLE_TIMES = ("call", "lock", "retry"), 3
_BY_LENGTH = "The slow requests were not timed one by one, so only the length fits, not the time."


def by_time(hosts: Rated, tail: Tail) -> list[Suspect]:
    """Each call's excess goes to the suspects in order of precedence."""
    left, found = tail.delays, list(_suspects(hosts, tail))
    for suspect in found:
        suspect.held = np.minimum(suspect.held, left)
        left = left - suspect.held
    for suspect in found:
        if suspect.metric == "stalls":
            # A stall begins and ends between two looks, and the server then has to catch up.
            edges = np.minimum(LOOK + CATCHING_UP * suspect.held, suspect.held)
            more = np.minimum(edges, left)
            suspect.held, left = suspect.held + more, left - more
        suspect.share = tail.share(suspect.held)
    return found


def by_length(hosts: Rated, excess: float, rank: float | None) -> list[Suspect]:
    """With only a percentile to go by: causes that are long enough, and frequent enough."""
    left, found = 1.0, []
    for host, stations in hosts if rank else ():
        slow = 1 - (rank or 0.0)
        lost = losses.by_length(host, excess, slow * (host.system.work.rate or 0.0))
        for suspect in (*_long_stalls(host, stations, excess, slow), *lost):
            suspect.share, suspect.doubt = min(suspect.share, left), _BY_LENGTH
            left -= suspect.share
            found.append(suspect)
    return found


def _long_stalls(
    host: Host, stations: list[Station], excess: float, slow: float
) -> Iterator[Suspect]:
    """`slow` is the share of the calls that were at least as slow as the percentile."""
    window, own_load = host.system.view.window, queues.own_load(host.system, stations)
    for suspect in stalls_of(host):
        if suspect.sign == "steal":  # a sample's total says nothing of the length of each theft
            continue
        long = _awake(suspect, excess)
        long = long.where(long.seconds >= MOST * excess)
        # A busy server runs without rest to serve its queue.
        is_unsure = suspect.doubt or (suspect.sign == "run" and own_load >= MOST)
        if not window or is_unsure or long.seconds.sum() < slow * window.seconds:
            continue
        suspect.moments, suspect.figure = long, _stalled(suspect, long)
        suspect.share = float(np.median(long.seconds)) / excess
        if suspect.sign != "cpu" or name_rival(suspect, long.joined, own_load) >= MOST:
            yield suspect


def of_every_call(hosts: Rated) -> list[Suspect]:
    """Where even a quick call is too slow: the callees' own time, and the first server's CPU."""
    host, found = hosts[0][0], []
    system, whole = host.system, sum(part.seconds for part in host.system.time_per_operation)
    for tier in system.tiers if whole else ():
        own = [part for part in system.time_per_operation if part.program == tier.name]
        if tier.busiest in system.first_hops:
            suspect = Suspect("costly", host, tier.program, "thread.cpu")
            own = [part for part in own if part.cause == "running"]
        else:
            suspect = queues.callee_of(host, tier.busiest)
        suspect.share = sum(part.seconds for part in own) / whole
        suspect.figure = "".join(system.time_in(f"spent in {tier.name}", program=tier.name))
        found.append(suspect)
    return found


def _suspects(hosts: Rated, tail: Tail) -> Iterator[Suspect]:
    standing = [q for host, own in hosts if (q := queues.queue_for_station(host, own, tail))]
    costly = []
    for suspect, stations in ((one, own) for host, own in hosts for one in stalls_of(host)):
        suspect.moments = _awake(suspect, float(tail.calls.seconds[-1]))
        suspect.held = tail.held_by(suspect.moments)
        suspect.figure = _stalled(suspect, tail.telling(suspect.moments))
        if suspect.sign == "cpu":
            own_load = queues.load_in_episodes(suspect.host.system, stations, tail)
            suspect.held = suspect.held * name_rival(suspect, tail.episodes, own_load)
        if suspect.sign == "run" and any(one.program is suspect.program for one in standing):
            continue  # it ran to serve the queue
        if suspect.sign not in OF_ONE_THREAD or tail.holds_all:
            yield suspect
        elif suspect.sign == "run":
            costly.append(replace(suspect, sign="costly"))
    for host, _ in hosts:
        yield from losses.by_time(host, tail)
        yield from queues.calls_under_a_lock(host, tail)
    yield from standing
    yield from costly
    for host, _ in reversed(hosts):
        yield from queues.slow_callees(host, tail)
    for host, _ in hosts:
        yield from queues.full_pools(host, tail)


def _awake(suspect: Suspect, slowest: float) -> Moments:
    """Its moments, less the sleeps of an idle thread."""
    moments, stretches = suspect.moments, suspect.moments.joined
    idle = stretches.where(stretches.seconds > _IDLE_TIMES * slowest)
    return moments.where(~idle.touch(moments)) if suspect.sign in _MAY_BE_IDLE else moments


def _stalled(suspect: Suspect, moments: Moments) -> str:
    stretches = moments.joined
    if not len(stretches):
        return ""
    longest = float(moments.within(stretches.starts, stretches.ends).max())
    if suspect.by_samples:
        return f"That took up to {duration(float(moments.seconds.max()))} of one sample."
    return f"That happened {counted(len(stretches), 'time')}, for up to {duration(longest)}."
