"""Limits on how many of a program's calls are under way at once, with more queued behind."""

import math

import numpy as np

from narrows.analyzers.graph.hops import calls_by_latency, occupancy, percentile
from narrows.analyzers.graph.programs import thread_times
from narrows.analyzers.graph.tiers import UNQUEUED, Cap, Tier
from narrows.analyzers.graph.view import View
from narrows.analyzers.programs import known
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.thresholds import MOST, ROOMY, USUALLY_ONE

# Of the calls that a program owes, this many waiting for a place are a standing queue.
_QUEUED = 0.2
# Places that are taken for less of the time than this leave room for whatever is queued.
_PLACES_TAKEN = 0.7
_EXACT = 1e-3  # of a set rate
_TIMER_SLACK = 50e-6  # seconds by which Linux lets any sleep overrun


def find_cap(view: View, tier: Tier) -> None:
    """The smallest that was counted, or else the one that the first calls imply."""
    tier.unqueued_seconds = _unqueued_seconds(view, tier)
    counted = [*_on_calls(view, tier), *_on_reading(view, tier), *_on_sleepers(tier)]
    caps = counted or [*_on_connections(tier), *_by_first_calls(view, tier)]
    tier.cap = min(caps, key=lambda cap: cap.size, default=None)
    if tier.cap and tier.cap.seen_in == "first calls":
        tier.set_rate = _set_rate(view, tier, tier.cap.size)
        # A pool's rate can be round by chance, so the rate alone decides nothing.
        tier.cap = None if tier.set_rate and _has_a_limiter(tier) else tier.cap
    if tier.cap:
        tier.cap.hop.cap = tier.cap.size
    for hop in tier.inbound:
        is_known = tier.cap or tier.set_rate or hop.unread is not None
        if tier.owed and hop.in_flight is not None and is_known:
            hop.queued = tier.queued * min(hop.in_flight / tier.owed, 1)


def _running(tier: Tier) -> float:
    program = tier.program
    return program.cpu + program.waits.get("cpu", 0.0) if program else 0.0


def _has_queue(tier: Tier, size: int) -> bool:
    return size > 0 and min(tier.owed - size, tier.held) >= max(_QUEUED * tier.owed, ROOMY)


def _fills(tier: Tier, in_flight: float, size: int) -> bool:
    """A place is taken while its call is in flight, and while its worker runs between calls."""
    taken = in_flight + _running(tier) >= _PLACES_TAKEN * size
    return taken and in_flight >= _running(tier) and _has_queue(tier, size)


def _on_calls(view: View, tier: Tier) -> list[Cap]:
    return [
        Cap(seen.most, "onward", hop, seen.at_most)
        for hop in tier.outbound
        if (seen := occupancy(view, hop)) and _fills(tier, seen.mean, seen.most)
    ]


def _on_connections(tier: Tier) -> list[Cap]:
    return [
        Cap(size, "connections", hop)
        for hop in tier.outbound
        if hop.implied and _fills(tier, hop.implied, size := round(hop.connections or 0))
    ]


def _on_reading(view: View, tier: Tier) -> list[Cap]:
    """Workers that mostly run are short of CPU time, and not of places."""
    seen = occupancy(view, tier.busiest, "hop.serving_time")
    if seen is None or not _has_queue(tier, seen.most) or tier.unread < _QUEUED * tier.owed:
        return []
    asleep = seen.mean >= _PLACES_TAKEN * seen.most and _running(tier) < MOST * seen.mean
    return [Cap(seen.most, "reading", tier.busiest, seen.at_most)] * asleep


def _on_sleepers(tier: Tier) -> list[Cap]:
    """Requests lie unread because every thread that could read them is in a timed sleep."""
    waits = tier.program.waits if tier.program else {}
    if not waits or waits["network"] >= USUALLY_ONE or tier.unread < _QUEUED * tier.owed:
        return []
    size = round(waits["timer"] + _running(tier))
    asleep = waits["timer"] >= max(_PLACES_TAKEN * size, waits["futex"] + waits["lock"])
    return [Cap(size, "sleepers", tier.busiest)] * (asleep and _has_queue(tier, size))


def _by_first_calls(view: View, tier: Tier) -> list[Cap]:
    """By Little's law, the rate times the time without a queue is the number being served."""
    if not tier.unqueued_seconds or tier.shows_no_queue or tier.held < MOST * tier.owed:
        return []
    # Stalls lengthen the mean and leave most calls quick. A full thread has a queue of its own.
    busiest = thread_times(view).filter(tier.program.threads).max() if tier.program else 0.0
    usual = percentile(calls_by_latency(view, tier.busiest), MOST)
    if tier.rate * usual < MOST * tier.owed or busiest >= ROOMY:
        return []
    size = max(round(tier.rate * tier.unqueued_seconds), 1)
    asleep = _running(tier) < MOST * size
    return [Cap(size, "first calls", tier.busiest)] * (asleep and _has_queue(tier, size))


def _set_rate(view: View, tier: Tier, places: int) -> float | None:
    """People set round rates, and a limiter keeps to the clock. A pool's turns always overrun."""
    rates = view.history("hop.calls", list(tier.busiest.parts))
    if rates is None:
        return None
    calls, seconds = rates.to_numpy(), view.run.tables["hop.calls"].weights(view.window)
    steady = np.flatnonzero((seconds > 0) & (calls > 0))[1:-1]  # the load starts and ends in those
    if not len(steady):
        return None
    rate = float(np.average(calls[steady], weights=seconds[steady]))
    step = 10.0 ** math.floor(math.log10(rate)) / 2
    nearest = round(rate / step) * step
    miss, one_call = abs(rate / nearest - 1), 1 / (rate * seconds[steady].sum())
    overrun = (miss + one_call) * places / rate
    return nearest if miss < _EXACT + one_call and overrun < _TIMER_SLACK else None


def _has_a_limiter(tier: Tier) -> bool:
    program = known(tier.program.process_name) if tier.program else None
    return program is not None and Lever.CALL_RATE in program.knobs


def _unqueued_seconds(view: View, tier: Tier) -> float | None:
    """The time of the first calls, which meet no queue. None unless all later ones are alike.

    When many clients start together behind a few places, their first calls take one turn, two
    turns and so on, up to the time that every later call takes. Logins make no such staircase.
    """
    table, hop = view.run.tables.get("hop.calls_within"), tier.busiest
    steady = calls_by_latency(view, hop)
    if table is None or not steady or view.run.load_window is None:
        return None
    usual = percentile(steady, MOST)
    if (quickest := percentile(steady, _QUEUED / 2)) < UNQUEUED * usual:
        return None
    # One turn cannot be shorter than with a single place.
    shortest, longest = _PLACES_TAKEN * usual / max(tier.owed, 1), UNQUEUED * usual
    seconds, every = table.weights().sum(), calls_by_latency(view.whole, hop)
    early = {bound: rate * seconds for bound, rate in every if shortest <= bound <= longest}
    upper = sum(calls for bound, calls in early.items() if bound >= longest / 2)
    stairs = upper >= _QUEUED / 2 * tier.owed and sum(early.values()) >= _QUEUED * tier.owed
    return min(early, default=quickest) if stairs else quickest
