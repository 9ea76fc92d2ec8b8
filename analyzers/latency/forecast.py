"""The percentile once one cause is gone."""

from math import sqrt

import numpy as np

from narrows.analyzers.graph.system import System
from narrows.analyzers.latency.calls import Calls
from narrows.analyzers.latency.losses import DATA_TIMEOUT
from narrows.analyzers.latency.moments import Moments
from narrows.analyzers.latency.queues import own_use
from narrows.analyzers.latency.suspect import Suspect
from narrows.analyzers.latency.tail import Tail
from narrows.analyzers.thresholds import MOST
from narrows.model.hops import Turns

# With fewer than this share of the calls, those that a cause spared are no fair sample.
_ENOUGH_SPARED = 0.25
LOOK = 0.01  # seconds between two of the recorder's looks
CATCHING_UP = 0.25  # of a stall's length
# A tail is a handful of calls, and identical runs differ by about this factor.
_SPREAD = 1.7
# The spared calls are the best that a cure can bring. It moves work more often than it ends it.
_USUAL_CURE = 1.3


def around(seconds: float, now: float) -> tuple[float, float]:
    return min(seconds, now) / _SPREAD, min(seconds * _SPREAD, now)


def spared(tail: Tail, suspect: Suspect) -> Calls | None:
    """The calls that it did not touch, which are a run without it."""
    calls = tail.calls
    if suspect.timeout:
        chosen = calls.seconds < DATA_TIMEOUT
    elif suspect.holdup.stops_all:
        chosen = ~_aftermath(tail.episodes_of(suspect.held)).touch(calls.in_flight)
        if not suspect.by_samples:
            chosen &= ~_aftermath(suspect.moments).touch(calls.in_flight)
    else:
        chosen = calls.seconds < tail.slow.seconds[0]
        chosen[~chosen] = suspect.held < MOST * tail.delays
    others = calls.where(chosen)
    # A queue spares only the first calls of each burst.
    is_queue = suspect.queue is not None or suspect.sign in ("places", "syn")
    return others if others.count >= _ENOUGH_SPARED * calls.count and not is_queue else None


def _aftermath(moments: Moments) -> Moments:
    """With their unseen edges, and the time that the server then takes to catch up."""
    ends = moments.ends + LOOK + CATCHING_UP * moments.seconds
    return Moments(moments.starts - LOOK, ends, moments.seconds)


def without(tail: Tail, suspect: Suspect, overhead: float) -> float:
    """`overhead` is the part of an operation's time that its call does not show."""
    calls = tail.calls
    if suspect.queue:
        # Twice the capacity: a queue's wait goes as one over the room that is left. Chance alone
        # moves a run's load by the root of its calls, so less room than that makes no difference.
        room = max(1 - own_use(suspect.host.system, suspect.queue), 2 / sqrt(calls.count))
        waited = max(tail.value - calls.unqueued, 0.0)
        return overhead + tail.value - waited * suspect.share / (1 + room)
    if others := spared(tail, suspect):
        return (overhead + others.quantile(tail.rank)) * _USUAL_CURE
    slow = tail.slow
    shorter = Calls.of(Turns(slow.starts, slow.seconds - suspect.held, slow.weights))
    return overhead + max(shorter.mean, calls.unqueued + _wait_for_cpus(tail, suspect.host.system))


def _wait_for_cpus(tail: Tail, system: System) -> float:
    """However it is cured, the CPUs still have to do the work of a burst."""
    calls, order = tail.calls, tail.calls.starts.argsort()
    used = sum(one.cpu for one in system.path) / (system.view.cpu_count or 1)
    starts, weights = calls.starts[order], calls.weights[order]
    rate = sum(hop.rate or 0.0 for hop in system.first_hops) or calls.count / tail.seconds
    work = weights * used / rate
    ahead = np.cumsum(work) - starts
    replayed = Calls.of(Turns(starts, ahead - np.minimum.accumulate(ahead - work), weights))
    # A call that stands for many is replayed as a burst, so an episode's work bounds the wait.
    return min(replayed.quantile(tail.rank), tail.excess * min(used * tail.crowding, 1.0))
