"""round-trip: too little is in flight for the time that each operation takes."""

from collections.abc import Iterator

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Shows, doubt, objection
from narrows.analyzers.graph.abnormal import distress
from narrows.analyzers.graph.flows import network_time, tcp_counter
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.tiers import Tier
from narrows.analyzers.graph.waits import holding
from narrows.analyzers.graph.work import offered_is_met
from narrows.analyzers.phrases import listed
from narrows.analyzers.stations.kind import StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import FEW_IN_FLIGHT, FULL, MOST, ROOMY, USUALLY_ONE
from narrows.model.units import duration, number, percent, quantity

KINDS = (
    StationKind(
        "round-trip",
        "Round trips",
        "waiting for each reply",
        "The load sends more only when an answer has come back, so the rate is what is in "
        "flight divided by the time that an answer takes.",
        (Trait.SOFTWARE, Trait.MOVES_WITH_LOAD),
        (WrongFix("A faster link, or more CPUs", "Both stand idle while each answer is awaited."),),
        "waits for",
        settled_by=("flow.rtt", "process.time"),
    ),
)
# Linux holds an acknowledgement back for at least 40 ms, and other systems for up to 200.
_DELAYED_ACK = 0.035
# Waking a thread on an idle CPU takes up to this long, and a round trip wakes one at each end.
_WAKE_UP = 50e-6


def examine(system: System, survey: Survey) -> None:
    work = system.work
    driven = any(program.role == "generator" for program in system.path)
    driven = driven or bool(system.first_hops)
    if not (work.counts_operations and work.rate and work.in_flight and driven):
        return
    cycle = work.in_flight / work.rate
    # Otherwise it is the residue of something else: a stage that is nearly full, or a fault.
    stages = (worker.demand for worker in system.workers if worker.on_path)
    busy = max([system.mean_occupied or 0, *stages])
    if busy >= FULL or distress(system.view):
        return
    if cycle >= _DELAYED_ACK and (sign := _held_by_nagle(system, work.rate)):
        summary = "Each request stalls: a small write waits for an acknowledgement that is delayed."
        _report(system, survey, "nagle", summary, [Evidence("queue", sign, "flow.unsent")])
        return
    paced = offered_is_met(work) or (work.offered and work.latency.get("mean", 0) < MOST * cycle)
    network, serving = network_time(system), _serving(system) / work.rate
    seen = network + 2 * _WAKE_UP + serving
    if paced or seen < MOST * cycle or (busy >= ROOMY and work.in_flight > 1):
        return
    if system.first_hops and not system.clients_wait:
        return
    if work.in_flight >= FEW_IN_FLIGHT and survey.saturated("dependency"):
        return  # the clients are many, and it is the callee that is slow
    parts = [f"{duration(min(network, cycle))} is the network"] * bool(network)
    parts += [f"{duration(min(serving, cycle))} goes on serving it"] * bool(serving)
    said = f"Of that, about {listed(parts) or 'all goes on waking threads'}."
    shows: Shows = "contrast" if seen >= ROOMY * cycle and busy < ROOMY else "context"
    summary = (
        f"With {work.in_flight:,.0f} in flight, the load mostly waits for answers: nothing is full."
    )
    evidence = [Evidence(shows, said, "hop.latency", seen, cycle), *_unseen(system, work.rate)]
    _report(system, survey, "in-flight", summary, evidence)


def _unseen(system: System, rate: float) -> Iterator[Evidence]:
    """Calls that were not timed, and may hide a queue or a slow callee."""
    generators = {one.id for one in system.path if one.role == "generator"}
    untimed = [hop for hop in system.hops if hop.caller in generators and hop.rate is None]
    in_flight = system.work.in_flight or 1
    load = system.view.run.load
    shared = untimed and sum(hop.connections or 0 for hop in untimed) < ROOMY * in_flight
    if shared and not (load and load.in_flight):
        yield objection(
            "The load's calls share connections, so more may be queued in the server. If the load "
            f"keeps more than {in_flight:,.0f} in flight, the limit is a pool of that size."
        )
    for program in system.path:
        if program.role == "server" and program.waits.get("lock", 0) >= ROOMY * in_flight:
            yield doubt(f"For most of that time, {program.name} waited for a lock of its own.")
    datagrams = (system.view.rate("net.counter", "Udp.OutDatagrams") or 0) / rate
    if system.first_hops and datagrams >= ROOMY and not any(hop.looks_up for hop in system.hops):
        yield doubt(
            f"The host sent {number(datagrams)} UDP datagrams for each request, which were not "
            "timed. If they are DNS lookups, cache the address."
        )


def _serving(system: System) -> float:
    """How many operations are known to be served, and not to queue."""
    in_flight, servers = system.work.in_flight or 1, system.tiers
    if servers and in_flight < FEW_IN_FLIGHT and not any(tier.cap for tier in servers):
        clients = sum(holding(one) for one in system.path if one.role == "generator")
        return clients + sum(_unqueued(tier, in_flight) for tier in servers)
    sleeping = sum(one.waits.get("timer", 0) for one in system.path if one.role == "server")
    # A server's sleep is part of the trip only if it has a thread for each operation.
    pausing = sleeping if sleeping >= ROOMY * in_flight else 0.0
    return sum(holding(one) for one in system.path) + pausing


def _unqueued(tier: Tier, in_flight: float) -> float:
    """Of several calls inside a program, those that no thread accounts for may await each other."""
    held, program = tier.held - tier.queued, tier.program
    if round(in_flight) == 1 or tier.shows_no_queue or program is None or not program.waits:
        return held
    return min(held, holding(program) + program.waits["timer"])


def _held_by_nagle(system: System, rate: float) -> str | None:
    view = system.view
    unsent, queued = view.rates("flow.unsent"), view.rates("flow.send_queue")
    sizes = [
        view.inventory.flows[key].mss or 0 for key in unsent.index if key in view.inventory.flows
    ]
    # Less than a segment lies unsent behind data that is not yet acknowledged.
    held = (unsent > 0) & (unsent < max(sizes, default=0)) & (queued.reindex(unsent.index) > unsent)
    table = view.run.tables.get("flow.unsent")
    if table is not None and held.any():
        often = (table.within(view.window)[held.index[held]] > 0).mean().max()
        if often >= MOST:
            return f"In {percent(often)} of the samples, a connection held back a small write."
    delayed = tcp_counter(view, "TcpExt.DelayedACKs")
    idle = sum(holding(one) for one in system.path) < (1 - ROOMY) * (system.work.in_flight or 1)
    # A slow server's acknowledgements are delayed too, but then the wait is longer than the timer.
    timer_sets_pace = (system.work.in_flight or 1) / rate < 2 * _DELAYED_ACK
    asleep = any(
        one.waits.get("timer", 0) >= USUALLY_ONE for one in system.path if one.role == "server"
    )
    if delayed >= MOST * rate and idle and timer_sets_pace and not asleep and not len(unsent):
        return f"The receiver's delayed-ACK timer ran out {quantity(delayed, 'times a second')}."
    return None


def _report(
    system: System, survey: Survey, variant: str, summary: str, evidence: list[Evidence]
) -> None:
    work = system.work
    cycle = duration((work.in_flight or 1) / (work.rate or 1))
    station = Station(
        "round-trip",
        f"{work.in_flight:,.0f} in flight",
        work.rate,
        work.rate,
        work.unit,
        f"the operations in flight, over the {cycle} that each takes",
        Subject(variant=variant),
        modelled=True,
        scales=False,  # whatever shortens an operation raises this ceiling too
    )
    survey.add(variant, station)
    opening = (
        f"{work.in_flight:,.0f} in flight, at {cycle} each, allow "
        f"{quantity(work.rate, work.unit)} and no more."
    )
    law = Evidence("ceiling", opening, "load.operations", work.rate, work.rate, "modelled")
    survey.report(Saturation.WAITED_FOR, station, summary, [law, *evidence])
