"""What holds a call while its server runs on: a queue, or a slow callee."""

from collections.abc import Iterator

import numpy as np

from narrows.analyzers.diagnosis import Hop, Station, Subject
from narrows.analyzers.graph.hops import occupancy, turns_of
from narrows.analyzers.graph.hosts import Host
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.tiers import Tier
from narrows.analyzers.latency.calls import Calls
from narrows.analyzers.latency.moments import Moments
from narrows.analyzers.latency.suspect import Suspect
from narrows.analyzers.latency.tail import Tail
from narrows.analyzers.phrases import numbered
from narrows.analyzers.stations import has_trait
from narrows.analyzers.stations.kind import Trait
from narrows.analyzers.thresholds import MINOR_TRAFFIC, MOST, ROOMY
from narrows.model.units import duration, number, percent

# From about here, random arrivals make the 99th percentile ten times the service time.
_HIGH_USE = 0.7
# The usual call costs up to this many times the time of the quickest.
_USUAL_COST = 2
_AT_ONCE = 0.1  # of an episode


def own_use(system: System, station: Station) -> float:
    """Short-lived bystanders are in no thread's account, so the work's own time bounds it."""
    used = max((station.utilization or 0.0) - station.foreign, 0.0)
    own = sum(one.cpu for one in system.path)
    return min(used, own / max(len(station.subject.cpus), 1)) if own else used


def own_load(system: System, stations: list[Station]) -> float:
    """The work's use of the CPU, or the thread, that it fills most."""
    return max((own_use(system, one) for one in _processors(system, stations)), default=0.0)


def load_in_episodes(system: System, stations: list[Station], tail: Tail) -> float:
    """Its mean use, times how much faster calls came during the episodes.

    That use includes any long tasks. The quickest calls show what serving one really takes.
    """
    used = own_load(system, stations)
    serving = tail.calls.count / tail.seconds * _USUAL_COST * tail.calls.unqueued
    return (used if used >= _HIGH_USE else min(used, serving)) * tail.crowding


def _processors(system: System, stations: list[Station]) -> list[Station]:
    served = (one for one in stations if one.scales and one.role != "generator")
    rated = [one for one in served if has_trait(one.kind, Trait.FULL_CPU)]
    return rated + list(_allowed_cpus(system))


def _allowed_cpus(system: System) -> Iterator[Station]:
    """The CPUs of a confined server. For the rate, they are a station only once they are full."""
    for program in system.path:
        own = [one for one in system.workers if one.program is program and one.thread.affinity]
        cpus = tuple(sorted({cpu for one in own for cpu in one.thread.affinity}))
        if program.role == "server" and 0 < len(cpus) < (system.view.cpu_count or 0):
            subject = Subject(cpus, tuple(one.id for one in own), variant="affinity")
            basis = "all the time of the CPUs that its affinity allows"
            used, where = min(program.cpu / len(cpus), 1.0), numbered("CPU", cpus)
            yield Station("cpu", where, used, 1.0, "share", basis, subject, programs=(program.id,))


def queue_for_station(host: Host, stations: list[Station], tail: Tail) -> Suspect | None:
    system, used = host.system, own_load(host.system, stations)
    if (then := load_in_episodes(system, stations, tail)) < ROOMY * ROOMY:
        return None
    station = max(_processors(system, stations), key=lambda one: own_use(system, one))
    servers = [one for one in system.path if one.role == "server"]
    users = [one for one in servers if one.id in station.programs] or servers
    figure = f"On average {station.where} was {percent(used)} used"
    if used < _HIGH_USE:
        figure += f", but in the episodes calls came {number(tail.crowding)} times as fast as usual"
    return Suspect(
        "high use" if used >= _HIGH_USE else "burst",
        host,
        max(users, key=lambda program: program.cpu, default=None),
        "thread.cpu",
        subject=station.subject,
        other=station.where,
        figure=f"{figure}.",
        queue=station,
        held=tail.delays * min(then / ROOMY, 1.0),
    )


def slow_callees(host: Host, tail: Tail) -> Iterator[Suspect]:
    """The innermost first, since its callers are slow for its sake."""
    system = host.system
    for hop in reversed(system.hops):
        turns = None if hop in system.first_hops else turns_of(system.view, hop)
        if turns is None or not (calls := Calls.of(turns, system.view.window)).count:
            continue
        own = Tail(calls, rank_of_calls(tail.rank, hop.per_operation))
        suspect, callee = callee_of(host, hop), system.name_of(hop.target)
        suspect.moments = Moments(own.slow.starts, own.slow.ends, own.delays)
        suspect.figure = (
            f"A quick call to {callee} took {duration(own.quick)}, and the slow ones "
            f"{duration(own.value)}."
        )
        suspect.doubt = f"Why {callee} was slow at those moments could not be seen."
        # Its pauses, flushes and waits for a CPU were looked for, and take their share first.
        if suspect.program and system.view.run.stalls and _are_released_together(own):
            suspect.sign, suspect.subject = "released together", Subject(variant="peer")
            suspect.doubt = f"The lock was not seen, only that {callee} was asleep meanwhile."
        during = suspect.moments.within(tail.slow.starts, tail.slow.ends)
        suspect.held = np.minimum(during, tail.delays * own.excess / tail.excess)
        yield suspect


def _are_released_together(tail: Tail) -> bool:
    """Calls that came one by one and ended at once waited for one event."""
    episodes, slow = tail.episodes, tail.slow
    if not len(episodes):
        return False
    own = np.searchsorted(episodes.starts, slow.starts, "right") - 1
    edge = _AT_ONCE * episodes.seconds[own]
    joined_later = slow.starts > episodes.starts[own] + edge
    released = joined_later & (slow.ends > episodes.ends[own] - edge)
    return slow.where(released).count >= MOST * slow.count


def calls_under_a_lock(host: Host, tail: Tail) -> Iterator[Suspect]:
    """Few requests make such a call, and yet all wait for it."""
    system = host.system
    for tier in system.tiers if tail.holds_all else ():
        for hop in tier.outbound:
            turns = turns_of(system.view, hop)
            if turns is None or (hop.rate or 0) >= MINOR_TRAFFIC * tier.rate:
                continue
            moments = Moments(turns.starts, turns.starts + turns.seconds, turns.seconds)
            yield Suspect(
                "lock across a call",
                host,
                tier.program,
                "hop.calls_within",
                moments,
                Subject(hop=hop.id),
                other=system.name_of(hop.target),
                figure=f"Such a call took {duration(float(turns.seconds.mean()))}.",
                doubt="The lock itself was not seen. A cache's refill can hold its readers so too.",
                held=tail.held_by(moments),
            )


def callee_of(host: Host, hop: Hop) -> Suspect:
    system = host.system
    program = next((one for one in system.programs if one.id == hop.callee), None)
    subject = Subject(hop=hop.id, variant="recorded" if program else "unrecorded")
    caller = system.name_of(hop.source)
    return Suspect("callee", host, program, "hop.calls_within", subject=subject, other=caller)


def rank_of_calls(rank: float | None, per_operation: float | None) -> float | None:
    """An operation of many calls is slow if any one of them is."""
    return rank and 1 - (1 - rank) / max(per_operation or 1.0, 1.0)


def full_pools(host: Host, tail: Tail) -> Iterator[Suspect]:
    for tier in host.system.tiers:
        places = [(hop, "hop.in_flight_time") for hop in tier.outbound]
        for hop, metric in (*places, (tier.busiest, "hop.serving_time")):
            if suspect := _full_pool(host, tail, tier, hop, metric):
                yield suspect
                break


def _full_pool(host: Host, tail: Tail, tier: Tier, hop: Hop, metric: str) -> Suspect | None:
    """Its places must all be taken for about as long as more calls than that are owed."""
    view = host.system.view
    taken, owed = occupancy(view, hop, metric), occupancy(view, tier.busiest)
    if taken is None or owed is None or not 0 < 2 * taken.most <= owed.most:
        return None
    shares = view.histogram("hop.in_flight_time", tier.busiest.id)
    queued = sum(share for count, share in shares.items() if count > taken.most)
    running = tier.program.cpu if tier.program else 0.0
    if taken.at_most < ROOMY * queued or running >= MOST * taken.mean:
        return None
    # A server that stops also has its places taken. Ordinary calls must be what fills them.
    if tier.rate * tail.quick * tail.crowding < MOST * taken.most:
        return None
    unread = tier.unread >= MOST * tier.held
    variant = "workers" if unread or hop is tier.busiest else "connections"
    share = min(queued * tail.seconds / float(tail.episodes.seconds.sum()) / MOST, 1)
    return Suspect(
        "places",
        host,
        tier.program,
        metric,
        other=str(taken.most),
        subject=Subject(hop=hop.id, variant=variant),
        figure=f"{tier.name} owed up to {owed.most} replies, but worked on no more than "
        f"{taken.most} at once, for {percent(taken.at_most)} of the time.",
        held=tail.delays * share,
    )
