"""pool: a cap on how many calls a program serves at once, with more queued behind it."""

from narrows.analyzers.diagnosis import Hop, Program, Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.hops import occupancy
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.tiers import Cap, Tier
from narrows.analyzers.phrases import counted
from narrows.analyzers.stations.kind import INFERRED_CALLS, Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import ROOMY
from narrows.model.units import duration, number, percent

KINDS = (
    StationKind(
        "pool",
        "Pool",
        "a full pool",
        "The program works on only so many requests at once. The rest wait for a place, however "
        "idle the machine is.",
        (Trait.SOFTWARE, Trait.MOVES_WITH_LOAD, Trait.BACKS_UP),
        (
            WrongFix(
                "More or faster CPUs", "The calls in the pool are waiting, and not computing."
            ),
            WrongFix("More clients", "They join the queue, and lengthen the wait."),
        ),
        "waits for",
        explains=(Trait.DROPS, "connections"),
        # Whatever slows the calls that have a place also fills the places.
        explained_by=(
            Trait.OF_A_PROGRAM,
            Trait.FULL_CPU,
            Trait.FABRIC,
            Trait.DEVICE,
            Trait.SET_RATE,
            "lock",
        ),
    ),
)
HOLDUPS = (
    Holdup(
        "call",
        "pool",
        "blocked event loop",
        "the main thread of {program} slept outside its event loop",
    ),
    Holdup("start", "pool", "worker's start", "{program} was starting a new worker"),
    Holdup(
        "places", "pool", "queueing for a pool", "they queued for the {other} places of {program}"
    ),
)
_SUMMARIES = {
    "workers": "{name} serves only {calls} at a time, and the rest queue for its workers.",
    "connections": "{name} makes only {calls} at a time to {callee}, and the rest queue for a "
    "connection.",
    "helpers": "{name} hands only {calls} at a time to its helper {caller}, and the rest queue.",
    "blocked": "{name} is blocked during each {wait}, and serves nothing else meanwhile.",
    "serial": "{name} serves one call at a time, as under a lock or with a pool of one.",
    "inside": "{name} serves only about {calls} at a time, and the rest queue inside it.",
}
# Of its queue. A thread that is blocked in a call also leaves new requests unread.
_LEFT_UNREAD = 0.2
# An event loop also sleeps on the network, and a runtime may have two.
_FEWEST_TOLD_FROM_POLLERS = 3


def examine(system: System, survey: Survey) -> None:
    for tier in system.tiers:
        if tier.cap:
            _report(system, survey, tier, tier.cap)
    for hop in system.hops:
        _consumer(system, survey, hop)
    if system.tiers:
        survey.clear("pool", "No program kept calls queued for a pool of workers or connections.")


def _consumer(system: System, survey: Survey, hop: Hop) -> None:
    """A program that no one calls takes its work from a queue, which cannot be seen."""
    program = next((one for one in system.path if one.id == hop.caller), None)
    if program is None or program.in_load or program.role != "server" or len(program.calls) < 2:
        return
    seen = occupancy(system.view, hop)
    if any(one.callee == program.id for one in system.hops) or seen is None:
        return
    if not seen.most or seen.mean < ROOMY * seen.most or (hop.rate or 0) < seen.most:
        return
    hop.cap, callee, calls = seen.most, system.name_of(hop.target), counted(seen.most, "call")
    station = _station(program.name, program, seen.most, Subject(hop=hop.id, variant="consumers"))
    said = f"For {percent(seen.at_most)} of the time it had just {calls} in flight to {callee}."
    evidence = [
        Evidence("ceiling", said, "hop.in_flight_time", seen.most, seen.most),
        doubt("The queue that it takes its work from was not counted."),
    ]
    jobs = counted(seen.most, "job")
    summary = f"{program.name} works on only {jobs} at a time, and each waits for {callee}."
    survey.report(Saturation.FULL, survey.add(program.name, station), summary, evidence)


def _station(name: str, program: Program | None, size: int, subject: Subject) -> Station:
    where, basis = f"{name}, {size} at a time", "the most calls that were under way at once"
    station = Station("pool", where, size, size, "calls", basis, subject, scales=False)
    station.programs, station.points_away = (program.id,) if program else (), program is None
    return station


def _variant(tier: Tier, cap: Cap) -> str:
    if cap.hop in tier.outbound and tier.program and cap.hop.caller != tier.program.id:
        return "helpers"
    unread = tier.unread >= _LEFT_UNREAD * tier.queued
    if cap.size == 1 and cap.seen_in != "reading":
        return "blocked" if unread and cap.seen_in != "first calls" else "serial"
    if (unread and not _workers_wait_too(tier, cap)) or _has_a_thread_for_each(tier, cap):
        return "workers"
    spare_connections = (cap.hop.connections or 0) > 2 * cap.size
    return "connections" if cap.hop in tier.outbound and not spare_connections else "inside"


def _workers_wait_too(tier: Tier, cap: Cap) -> bool:
    """Workers may all be taken only because most of them wait for a smaller pool."""
    return tier.owed - tier.unread > 2 * cap.size


def _has_a_thread_for_each(tier: Tier, cap: Cap) -> bool:
    """A thread sleeps in each onward call, and none is left to wait for a connection."""
    waits = tier.program.waits if tier.program else {}
    if not waits or cap.seen_in != "onward" or cap.size < _FEWEST_TOLD_FROM_POLLERS:
        return False
    waiting = waits["futex"] + waits["lock"]
    return waits["network"] >= ROOMY * cap.size and waiting < _LEFT_UNREAD * tier.queued


def _report(system: System, survey: Survey, tier: Tier, cap: Cap) -> None:
    variant = _variant(tier, cap)
    caller, callee = system.name_of(cap.hop.source), system.name_of(cap.hop.target)
    station = _station(tier.name, tier.program, cap.size, Subject(hop=cap.hop.id, variant=variant))
    station.signs = [f"{number(tier.queued)} calls queued"]
    station.modelled = cap.seen_in == "first calls"
    queue = f"On average {tier.name} had {number(tier.owed)} calls to answer"
    evidence: Lines = [
        *system.time_in(f"the queue in {tier.name}", "queue", program=tier.name),
        _cap_evidence(tier, cap, caller, callee),
        Evidence(
            "queue",
            f"{queue}, of which {number(tier.queued)} were queued.",
            "hop.in_flight",
            tier.queued,
        ),
    ]
    if cap.seen_in == "first calls":
        evidence.append(doubt("The queue is inside the program, where it cannot be counted."))
        if tier.set_rate:
            rate = number(tier.set_rate)
            evidence.append(f"It kept to just {rate} calls a second, so look for a rate limit too.")
    elif cap.seen_in == "connections" or tier.busiest.implied:
        evidence.append(INFERRED_CALLS)
    elif cap.hop.callee is None:
        evidence.append(doubt(f"{callee} was not recorded, and may have no room for more calls."))
    elif cap.seen_in == "reading" and tier.calls_untimed:
        evidence.append(doubt("Its own calls could not be timed, and may be what is slow."))
    wait = f"call to {callee}" if cap.hop in tier.outbound else "sleep"
    calls = counted(cap.size, "call")
    names = {"name": tier.name, "caller": caller, "callee": callee}
    summary = _SUMMARIES[variant].format(calls=calls, wait=wait, **names)
    survey.report(Saturation.FULL, survey.add(tier.name, station), summary, evidence)
    _add_clients(system, survey, tier)


def _cap_evidence(tier: Tier, cap: Cap, caller: str, callee: str) -> Evidence:
    if cap.seen_in == "sleepers":
        said = f"All that could read a request, {counted(cap.size, 'thread')}, slept on a timer."
        return Evidence("ceiling", said, "process.time", cap.size, cap.size, "sampled")
    if cap.seen_in == "connections":
        said = f"It kept {counted(cap.size, 'connection')} to {callee}, and they seem to be in use."
        return Evidence("ceiling", said, "hop.connections", cap.size, cap.size, "sampled")
    if cap.at_size is None:
        first, usual = tier.unqueued_seconds or 0, cap.hop.latency["mean"]
        said = (
            f"The first calls took {duration(first)}, and those after a queue had formed "
            f"{duration(usual)}. At this rate, that is {cap.size} being served at once."
        )
        return Evidence("ceiling", said, "hop.calls_within", cap.size, cap.size, "modelled")
    onward = cap.seen_in == "onward"
    what = f"in flight to {callee}" if onward else "read and not yet answered"
    said = f"For {percent(cap.at_size)} of the time {caller if onward else tier.name} had just "
    said += f"{counted(cap.size, 'call')} {what}"
    metric = "hop.in_flight_time" if onward else "hop.serving_time"
    return Evidence("ceiling", f"{said}, and hardly ever more.", metric, cap.size, cap.size)


def _add_clients(system: System, survey: Survey, tier: Tier) -> None:
    """With no queue left, the load would be held by how many it keeps in flight."""
    whole, work = sum(one.held for one in system.tiers), system.work
    if work.rate and whole > tier.queued:
        where = f"{work.in_flight or whole:,.0f} in flight"
        basis = "the rate that the load's clients would reach if no call queued"
        ceiling = work.rate * whole / (whole - tier.queued)
        station = Station("round-trip", where, work.rate, ceiling, work.unit, basis, modelled=True)
        survey.add("unqueued", station)
