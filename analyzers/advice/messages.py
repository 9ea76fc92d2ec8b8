"""What share of the limit's time goes on one hop's calls, or on opening its connections."""

import math

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import saving
from narrows.analyzers.diagnosis import Hop
from narrows.analyzers.graph.flows import network_time
from narrows.analyzers.solve.headroom import Span
from narrows.analyzers.thresholds import MOST

# The CPU time at both ends, whatever is asked for. An interpreter with an ORM is at the top.
_CALL_SECONDS = Span(10e-6, 1e-3)
_CONNECTION_SECONDS = Span(20e-6, 200e-6)
# A connection takes about three times the packets and system calls of a small call.
_CALLS_FOR_A_CONNECTION = 3
# TLS and logins take turns of their own, and then a connection can cost milliseconds.
_TURNS_WITH_A_LOGIN = 1.5
_LEAST_WORTH_SAVING = 0.1
# A batch saves each call's system calls, wake-ups and parsing, but not the work that it asks for.
SAVED_BY_BATCHING = 0.5


def without_calls(case: Case, hop: Hop) -> Span | None:
    """The relief, or None if the calls can cost little."""
    return _relief(case, hop, hop.rate or 0, 1, _CALL_SECONDS)


def computing_share(case: Case, hop: Hop) -> float:
    """Of a call's time, what the callee computes beyond the most that the call itself can cost."""
    callee = next((one for one in case.system.path if one.id == hop.callee), None)
    calls = sum(one.rate or 0 for one in case.system.hops if one.callee == hop.callee)
    if callee is None or not calls or not (seconds := hop.latency.get("mean")):
        return 0.0
    return max(callee.cpu / calls - _CALL_SECONDS.high, 0.0) / seconds


def without_connections(case: Case, hop: Hop) -> Span | None:
    opened = hop.opened or 0
    logs_in = hop.rate is None or hop.rate >= _TURNS_WITH_A_LOGIN * opened
    seconds = Span(_CONNECTION_SECONDS.low, math.inf) if logs_in else _CONNECTION_SECONDS
    return _relief(case, hop, opened, _CALLS_FOR_A_CONNECTION, seconds)


def without_handshakes(case: Case) -> Span | None:
    """For a closed loop. A handshake costs from one round trip to, with TLS, three and the CPU."""
    work, trip = case.system.work, network_time(case.system)
    if not (work.rate and work.in_flight):
        return None
    least = trip + _CONNECTION_SECONDS.low
    most = _CALLS_FOR_A_CONNECTION * least + (work.cpu_seconds_per_unit or 0)
    shares = Span(*(min(seconds * work.rate / work.in_flight, 1.0) for seconds in (least, most)))
    if shares.high < _LEAST_WORTH_SAVING:
        return None
    return Span(saving(Span(min(shares.low, MOST), 1.0)).low, math.inf)


def _relief(case: Case, hop: Hop, rate: float, weight: int, seconds: Span) -> Span | None:
    """At most, each of the two programs spends on them their share of all its messages."""
    system = case.system
    limited = [one for one in system.path if one.id in case.users] or system.path
    cpu, most = sum(one.cpu for one in limited), 0.0
    for program in (one for one in limited if one.id in (hop.caller, hop.callee)):
        own = (one for one in system.hops if program.id in (one.caller, one.callee))
        messages = sum((one.rate or 0) + _CALLS_FOR_A_CONNECTION * (one.opened or 0) for one in own)
        most += program.cpu * rate * weight / messages
    if not most or min(most, rate * seconds.high) < _LEAST_WORTH_SAVING * cpu:
        return None
    # CPU time that the calls alone could account for is taken to be theirs.
    only_calls = most <= rate * seconds.high < math.inf
    least = min(math.inf if only_calls else rate * seconds.low, SAVED_BY_BATCHING * most) / cpu
    return Span(saving(Span(least, least)).low, math.inf)
