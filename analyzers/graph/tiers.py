"""Where the calls in flight are. What a program owes, less what it awaits, is held inside it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from narrows.analyzers.diagnosis import Hop, Program, Work
from narrows.analyzers.graph.view import View
from narrows.analyzers.graph.waits import holding
from narrows.analyzers.thresholds import MOST, ROOMY, USUALLY_ONE

# A call that took less than this share of the usual time did not wait where the others do.
UNQUEUED = 0.6


class Cap(NamedTuple):
    """A limit on how many of a program's calls are under way at once."""

    size: int
    # onward: in its calls to another. reading: in the calls that it has read. sleepers: in its
    # threads. connections: in those of an untimed hop. first calls: in the time that calls took
    # before a queue had formed.
    seen_in: Literal["onward", "reading", "sleepers", "connections", "first calls"]
    hop: Hop
    at_size: float | None = None  # the share of the time with just that many


@dataclass
class Tier:
    """A program that answers calls, or a listener whose program was not recorded."""

    name: str
    program: Program | None
    inbound: list[Hop]
    outbound: list[Hop]
    cap: Cap | None = None
    unqueued_seconds: float | None = None  # a call's time when it meets no queue
    set_rate: float | None = None  # the round rate that its answers keep, as a limiter's do

    @property
    def busiest(self) -> Hop:
        return max(self.inbound, key=lambda hop: hop.under_way or 0)

    @property
    def rate(self) -> float:
        return sum(hop.rate or 0 for hop in self.inbound)

    @cached_property
    def owed(self) -> float:
        return sum(max((hop.under_way or 0) - on_the_network(hop), 0) for hop in self.inbound)

    @cached_property
    def awaited(self) -> float:
        return sum(hop.under_way or 0 for hop in self.outbound)

    @property
    def held(self) -> float:
        return max(self.owed - self.awaited, 0.0)

    @property
    def unread(self) -> float:
        return min(sum(hop.unread or 0 for hop in self.inbound), self.held)

    @property
    def queued(self) -> float:
        """Of those held, the calls that wait for a place, or for their turn at a limiter."""
        if not (self.cap or self.set_rate):
            # A thread that is at work has a call in hand, though it may not have read all of it.
            in_hand = holding(self.program) if self.program else 0.0
            return min(self.unread, max(self.held - in_hand, 0.0))
        served = self.cap.size if self.cap else self.rate * (self.unqueued_seconds or 0)
        return min(max(self.owed - served, 0), self.held)

    @property
    def blocked_on_output(self) -> bool:
        """One write waits for its reader, and all the calls that log queue behind it."""
        return self.program is not None and self.program.waits.get("output", 0) >= USUALLY_ONE

    @property
    def calls_untimed(self) -> bool:
        """Whether some of what it seems to hold may be with a callee whose calls were not timed."""
        return any(hop.in_flight is None for hop in self.outbound)

    @property
    def is_implied(self) -> bool:
        """Whether what it holds was worked out from threads and connections, and not counted."""
        return any(hop.implied for hop in (*self.inbound, *self.outbound))

    @property
    def shows_no_queue(self) -> bool:
        usual = self.busiest.latency.get("mean")
        return bool(usual and (self.unqueued_seconds or 0) >= UNQUEUED * usual)


def on_the_network(hop: Hop) -> float:
    """Calls in flight between two hosts. A callee's own host sees none of that time."""
    remote = hop.callee is None
    return (hop.rate or 0) * (hop.network_seconds or 0) if remote else 0.0


def find_tiers(view: View, hops: list[Hop], programs: list[Program], work: Work) -> list[Tier]:
    """`hops` go from the load inwards."""
    by_id = {one.id: one for one in programs}
    uncalled = [hop for hop in hops if hop.caller in by_id.keys() - {one.callee for one in hops}]

    def tier(target: str) -> Tier:
        program = by_id.get(target)
        inbound = [hop for hop in hops if hop.target == target and hop.under_way is not None]
        rate = sum(hop.rate or 0 for hop in inbound)
        # A helper is a child that no one calls, and that is handed each call through a pipe.
        helped = (hop for hop in uncalled if rate and (hop.rate or 0) >= MOST * rate)
        outbound = [hop for hop in hops if hop.caller == target]
        outbound += [hop for hop in helped if _is_child(view, by_id[hop.source], program)]
        return Tier(program.name if program else target, program, inbound, outbound)

    for hop in hops:
        if hop.untimed and hop.callee and view.inventory.hops[hop.id].transport == "unix":
            hop.implied = _implied(hop, tier(hop.source), tier(hop.callee))
        elif hop.untimed and hop in uncalled and by_id[hop.source].role == "generator":
            hop.implied = _shared(hop, tier(hop.target), work)
    targets = dict.fromkeys(hop.target for hop in hops if hop.under_way is not None)
    tiers = [tier(target) for target in targets]
    for one in tiers:
        if one.program:
            helpers = {hop.source for hop in one.outbound} - {one.program.id}
            one.program.calls = tuple(sorted(helpers.union(one.program.calls)))
    return tiers


def _is_child(view: View, program: Program, of: Program | None) -> bool:
    known = view.inventory.processes
    parents = {str(known[key].parent) for key in program.processes if key in known}
    return of is not None and not program.in_load and bool(parents.intersection(of.processes))


def _shared(hop: Hop, callee: Tier, work: Work) -> float | None:
    """Calls that share the load's connections, if there are more than the callee passes on."""
    flying = work.attempted * work.latency.get("mean", 0) if work.offered else work.in_flight or 0
    several = work.counts_operations and flying > (hop.connections or 0)
    return flying if several and 0 < callee.awaited < ROOMY * flying else None


def _implied(hop: Hop, caller: Tier, callee: Tier) -> float | None:
    """What the caller owes and is not seen to work on is on its Unix connections, one call each."""
    if not (caller.inbound and caller.program and callee.program and callee.program.waits):
        return None
    connections, waits = hop.connections or 0, callee.program.waits
    passed_on = min(caller.held - caller.unread - holding(caller.program), connections)
    seen = holding(callee.program) + waits["timer"] + callee.awaited + (hop.unread or 0)
    # A callee with a thread for each connection shows every call. A busy caller has its own queue.
    if seen + waits["network"] >= MOST * connections or caller.program.cpu >= ROOMY:
        passed_on = min(passed_on, seen)
    return max(passed_on, 0.0)
