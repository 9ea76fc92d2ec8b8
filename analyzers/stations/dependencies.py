"""dependency: a callee's own time for each call, with no queue and nothing full."""

from dataclasses import replace

from narrows.analyzers.diagnosis import Hop, Program, Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.tiers import Tier, on_the_network
from narrows.analyzers.stations.kind import INFERRED_CALLS, Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import FEW_IN_FLIGHT, MOST, ROOMY
from narrows.model.units import duration, number, quantity, size

KINDS = (
    StationKind(
        "dependency",
        "Dependency",
        "waiting for another service",
        "Each request waits for the answer of another program, whose own time sets the pace.",
        (Trait.SOFTWARE, Trait.MOVES_WITH_LOAD, Trait.BACKS_UP),
        (WrongFix("More CPUs or workers for the caller", "They would wait just as long."),),
        "waits for",
    ),
)
HOLDUPS = (
    Holdup(
        "callee",
        "dependency",
        "slow dependency",
        "{program} was slow to answer {other}",
        stops_all=False,
    ),
)
_BULKY = 64 * 1024  # bytes for each call; from here on a transfer outlasts a round trip


def examine(system: System, survey: Survey) -> None:
    tier = max(system.tiers, key=lambda one: one.held, default=None)
    if tier is None or not system.clients_wait:
        return
    if tier.program and tier.blocked_on_output:
        reader = _reader_of(system, tier.program)
        if not (reader and system.cpu_bound):  # or the reader's own limit is the cause
            _report_output(system, survey, tier.program, reader)
            return
    if tier.cap:
        return
    whole = sum(one.held + sum(map(on_the_network, one.inbound)) for one in system.tiers)
    is_first = tier.busiest in system.first_hops
    # A few clients of the server itself are too few: that is `round-trip`.
    if tier.held < MOST * whole or (is_first and tier.owed < FEW_IN_FLIGHT):
        return
    if tier.shows_no_queue or not _may_queue_for_cpus(system, tier):
        _report(system, survey, tier, is_first)


def _reader_of(system: System, writer: Program) -> Program | None:
    known = system.view.inventory.processes
    pids = {str(known[key].output_reader) for key in writer.processes if key in known}
    return next((one for one in system.path if pids.intersection(one.processes)), None)


def _report_output(system: System, survey: Survey, writer: Program, reader: Program | None) -> None:
    blocked = writer.waits["output"]
    name = reader.name if reader else "the program at its other end"
    station = Station(
        "dependency",
        f"the output of {writer.name}",
        round(blocked, 1),
        None,
        "threads",
        "a reader's own time has no ceiling",
        Subject(variant="output"),
        scales=False,
        programs=((reader or writer).id,),
    )
    said = f"On average {blocked:.1f} threads of {writer.name} were blocked writing its output."
    evidence: Lines = [
        Evidence("queue", said, "process.time", blocked, basis="sampled"),
        *system.time_in(f"spent in {writer.name}", program=writer.name),
    ]
    summary = f"{writer.name} waits to write its output, since {name} reads it too slowly."
    survey.report(Saturation.FULL, survey.add(f"{writer.name}/output", station), summary, evidence)


def _may_queue_for_cpus(system: System, tier: Tier) -> bool:
    """A runtime's own queue for a CPU cannot be seen, and forms before the CPU is quite full."""
    threads = (one.demand for one in system.workers if one.program is tier.program)
    busy = max([system.mean_occupied or 0, *threads]) if tier.program else 0
    return tier.unread >= MOST * tier.held or (busy >= ROOMY and tier.owed > 1)


def _bytes_over_the_network(system: System, hop: Hop) -> float:
    """In a second. None of the loopback's count."""
    view, flows = system.view, system.view.inventory.flows
    own = [key for key, flow in flows.items() if flow.remote == hop.address]
    if hop.address.startswith(("127.", "[::1]")):
        return 0.0
    return float(
        sum(view.rates(f"flow.{way}_bytes").filter(own).sum() for way in ("sent", "received"))
    )


def _report(system: System, survey: Survey, tier: Tier, is_first: bool) -> None:
    if is_first and tier.program and not tier.shows_no_queue:
        return  # its own time cannot be told from a queue inside it
    # Calls on a Unix socket are not counted, so there the time is each request's.
    if not (rate := tier.rate or sum(hop.rate or 0 for hop in system.first_hops)):
        return
    hop, each, call = tier.busiest, tier.held / rate, "call" if tier.rate else "request"
    if "mean" in hop.latency:  # another caller's calls may be far quicker
        each = hop.latency["mean"] * tier.held / sum(one.under_way or 0 for one in tier.inbound)
    station = Station(
        "dependency",
        tier.name,
        each,
        None,
        "s",
        "a callee's own time has no ceiling",
        Subject(hop=hop.id, variant="recorded" if tier.program else "unrecorded"),
        signs=[f"{duration(each)} for each {call}"],
        scales=False,
        programs=(tier.program.id,) if tier.program else (),
        points_away=tier.program is None,
    )
    said = f"{tier.name} took {duration(each)} for each {call}, with {number(tier.owed)} in flight."
    evidence: Lines = [
        *system.time_in(f"spent in {tier.name}", program=tier.name),
        Evidence("queue", said, "hop.in_flight", each),
    ]
    if tier.shows_no_queue:
        quickest = min(tier.unqueued_seconds or 0, hop.latency["mean"])
        said = f"Even the quickest took about {duration(quickest)}, so none queued."
        evidence.append(Evidence("contrast", said, "hop.calls_within", quickest))
    if tier.program is None:
        evidence.append(doubt("Its host was not recorded, so something there may be full."))
    elif hop.implied:
        evidence.append(INFERRED_CALLS)
    elif tier.calls_untimed:
        evidence.append(doubt("Its own calls could not be timed, and may be what is slow."))
    caller = system.name_of(hop.source)
    summary = f"Nothing is full: most of the time goes on {caller} waiting for {tier.name}."
    if hop.looks_up:
        summary = f"Nothing is full: most of the time goes on {caller} looking up names in DNS."
    elif (moved := _bytes_over_the_network(system, hop)) >= _BULKY * rate:
        station.subject = replace(station.subject, variant="bulky")
        summary += f" Each call moves {size(moved / rate)}, so the link between them may be full."
        evidence.append(doubt(f"The calls moved {quantity(8 * moved, 'bit/s')} over the network."))
    survey.report(Saturation.WAITED_FOR, survey.add(tier.name, station), summary, evidence)
