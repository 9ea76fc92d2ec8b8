"""The calls between programs: how many, how long, and how many at once."""

from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from narrows.analyzers.diagnosis import Hop, Program
from narrows.analyzers.graph.view import View
from narrows.model.hops import Hop as Recorded
from narrows.model.hops import Turns

# A number in flight that is seen for less of the time than this is a stray: a health check, or a
# call whose reply was missed.
_STRAY = 0.02
_FEWEST_CALLS = 0.5  # a second; slower than this is a heartbeat or a long poll


class Occupancy(NamedTuple):
    """How many calls were under way at once."""

    mean: float
    most: int
    at_most: float  # the share of the time


def find_hops(view: View, programs: list[Program]) -> list[Hop]:
    """Those that carry the work, from the load inwards."""
    path = {key: one.id for one in programs if one.role != "other" for key in one.processes}
    everyone = {key: one for one in programs for key in one.processes}
    pairs: dict[tuple[str | None, ...], list[Hop]] = {}
    for key, facts in view.inventory.hops.items():
        if any(str(pid) in path for pid in facts.callers or facts.callees):
            part = _measured(view, key, facts, everyone)
            pairs.setdefault((part.caller or key, part.target, part.untimed), []).append(part)
    hops = [_joined(view, parts) for parts in pairs.values()]
    hops = [hop for hop in hops if hop.caller != hop.callee and _in_use(hop)]
    called = {hop.callee for hop in hops} - {None}
    generators = {one.id for one in programs if one.role == "generator"}
    ordered = [hop for hop in hops if hop.caller not in called]
    ordered.sort(key=lambda hop: hop.caller not in generators)
    for hop in ordered:
        onward = (one for one in hops if one.caller and one.caller == hop.callee)
        ordered += [one for one in onward if one not in ordered]
    return ordered + [hop for hop in hops if hop not in ordered]


def first_hops(hops: list[Hop], programs: list[Program]) -> list[Hop]:
    """The timed ones by which work enters: from a generator, or from callers on other hosts."""
    generators = {one.id for one in programs if one.role == "generator"}
    return [hop for hop in hops if hop.rate and (hop.caller is None or hop.caller in generators)]


def occupancy(view: View, hop: Hop, metric: str = "hop.in_flight_time") -> Occupancy | None:
    parts = [one for key in hop.parts if (one := _occupancy(view, key, metric))]
    if not parts:
        return None
    mean, most, at_most = map(sum, zip(*parts, strict=True))
    return Occupancy(mean, most, at_most / len(parts))


def _occupancy(view: View, key: str, metric: str) -> Occupancy | None:
    shares = view.histogram(metric, key)
    if not (total := sum(shares.values())):
        return None
    most = percentile(sorted(shares.items()), 1 - _STRAY)
    mean = sum(count * share for count, share in shares.items())
    at_most = sum(share for count, share in shares.items() if count >= most)
    return Occupancy(mean / total, int(most), at_most / total)


def turns_of(view: View, hop: Hop) -> Turns | None:
    parts = [view.run.turns[key] for key in hop.parts if key in view.run.turns]
    if not parts:
        return None
    calls = np.hstack([(one.starts, one.seconds, one.weights) for one in parts])
    return Turns(*calls[:, calls[0].argsort(kind="stable")])


def calls_by_latency(view: View, hop: Hop) -> list[tuple[float, float]]:
    """One hop's part of hop.calls_within: each class's upper bound and rate, quickest first."""
    own: Counter[float] = Counter()
    for key in hop.parts:
        own.update(view.histogram("hop.calls_within", key))
    return sorted((+own).items())


def percentile(calls: list[tuple[float, float]], share: float) -> float:
    """To within one class of the histogram."""
    reached = list(accumulate(rate for _, rate in calls))
    return calls[bisect_left(reached, share * reached[-1])][0]


def _holder(pids: list[int], programs: dict[str, Program]) -> str | None:
    """A master shares its workers' sockets, and may have another name."""
    holders = [programs[str(pid)] for pid in pids if str(pid) in programs]
    return max(holders, key=lambda one: one.cpu).id if holders else None


def _measured(view: View, key: str, facts: Recorded, programs: dict[str, Program]) -> Hop:
    caller, callee = _holder(facts.callers, programs), _holder(facts.callees, programs)
    hop = Hop(key, caller, callee, facts.address, untimed=facts.untimed)
    hop.connections, hop.opened = _connections(view, key), view.rate("hop.opened", key)
    hop.network_seconds, hop.looks_up = facts.network_seconds, facts.transport == "udp"
    if facts.untimed:
        return hop
    hop.rate, hop.in_flight = view.rate("hop.calls", key), view.rate("hop.in_flight", key)
    hop.unread = view.rate("hop.unread", key)
    if hop.rate and (mean := _mean_latency(view, key)) is not None:
        hop.latency["mean"] = mean
    return hop


def _connections(view: View, key: str) -> float | None:
    """A busy host's sockets are seldom listed, so a short window takes the count before it."""
    within, counts = view.rate("hop.connections", key), view.history("hop.connections", [key])
    if within is not None or counts is None or view.window is None:
        return within
    earlier = counts[counts.index <= view.window.end].dropna()
    return float(earlier.iloc[-1]) if len(earlier) else None


def _joined(view: View, parts: list[Hop]) -> Hop:
    """A proxy calls each of an application's processes at a listener of its own."""
    hop = replace(max(parts, key=lambda one: one.rate or 0), parts=tuple(one.id for one in parts))
    for name in ("connections", "opened", "rate", "in_flight", "unread"):
        figures = [getattr(one, name) for one in parts if getattr(one, name) is not None]
        setattr(hop, name, sum(figures) if figures else None)
    if timed := [(one.latency["mean"], one.rate) for one in parts if one.latency]:
        means, rates = np.array(timed).T
        hop.latency = {"mean": float(np.average(means, weights=rates)), **_percentiles(view, hop)}
    return hop


def _percentiles(view: View, hop: Hop) -> dict[str, float]:
    turns, (start, end) = turns_of(view, hop), view.window or (-np.inf, np.inf)
    if turns is None or not (inside := (turns.starts >= start) & (turns.starts < end)).any():
        return {}
    seconds, weights = turns.seconds[inside], turns.weights[inside]
    p50, p99 = np.quantile(seconds, (0.5, 0.99), weights=weights, method="inverted_cdf")
    return {"p50": float(p50), "p99": float(p99)}


def _mean_latency(view: View, key: str) -> float | None:
    """Over calls, and not over seconds: a second with a stall has few calls, all of them slow."""
    latency, calls = (view.history(f"hop.{name}", [key]) for name in ("latency", "calls"))
    if latency is None or calls is None:
        return None
    counts = calls.to_numpy() * view.run.tables["hop.calls"].weights(view.window)
    if not calls.index.equals(latency.index):
        latency = latency.reindex(calls.index)
    seconds = latency.to_numpy() * counts
    timed = counts[~np.isnan(seconds)].sum()
    return float(np.nansum(seconds) / timed) if timed else None


def _in_use(hop: Hop) -> bool:
    return (hop.connections or 0) > 0 if hop.rate is None else hop.rate >= _FEWEST_CALLS
