"""interconnect: a full socket link, or CPUs that wait on another node's memory."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines, Shows
from narrows.analyzers.graph.stalls import stall_evidence
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.top_down import dram_stall_share, remote_share, top_down
from narrows.analyzers.phrases import capitalized, listed
from narrows.analyzers.stations.kind import STALLED_CPUS, StationKind, Trait
from narrows.analyzers.stations.survey import Survey, scaled
from narrows.analyzers.thresholds import FULL, STALLED
from narrows.model.inventory import SocketLink
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "interconnect",
        "Socket link",
        "the link between processors",
        "Data that is held in another processor's memory has to cross this link, and the CPUs "
        "wait for it.",
        (Trait.FABRIC,),
        (STALLED_CPUS,),
        "waits for",
        inflates=(Trait.FULL_CPU,),
        seen_in=("core", "link"),
        set_by="links",
    ),
)
_METRICS = ("link.utilization", "link.total_bytes", "link.data_bytes")
# The published guidance for HyperTransport; queues on later links build at about the same use.
LINK_HURTS = 0.60
LINK_CERTAIN = 0.75
# The lowest use at which a published case lost throughput to a socket link.
LINK_SUSPECT = 0.40
# Random placement on two sockets sends half the misses away; near that, nothing is local by design.
REMOTE_HEAVY = 0.40
# Where only payload is counted, a link is full at these shares of its rate: requests, snoops and
# headers take the rest. xGMI's rate is its generation's fastest, which firmware often lowers.
_PAYLOAD_AT_FULL, _XGMI_PAYLOAD_AT_FULL = (0.6, 0.9), (0.45, 0.9)
# UPI's formula may read a fifth high from Sapphire Rapids on, so a full link can pass its rate.
_BEYOND_BELIEF = 1.35


def examine(system: System, survey: Survey) -> None:
    keys = {str(key) for metric in _METRICS for key in system.view.amounts(metric).index}
    links = [link for key in sorted(keys) if (link := _station(system, survey, key))]
    rated = sorted(
        (r for r in links if r.utilization is not None), key=lambda r: -(r.utilization or 0)
    )
    share = rated[0].utilization or 0.0 if rated else None
    if (share is not None and share >= LINK_HURTS) or (
        rated and _at_worst(rated[0]) >= FULL and system.cpu_bound is not False
    ):
        _accuse_link(system, survey, rated)
    elif _accuse_remote_memory(system, survey, share) or share is None:
        return
    elif _at_worst(rated[0]) >= LINK_HURTS:
        survey.hints.append(f"{capitalized(rated[0].where)} may be congested. {_payload(rated[0])}")
    else:
        survey.clear(
            "interconnect",
            f"The fullest, {rated[0].where}, ran at {percent(share)}; links hurt from about "
            f"{percent(LINK_HURTS)}.",
        )


def _at_worst(link: Station) -> float:
    """The most that its use can be."""
    return (link.used or 0) / link.ceiling_range[0] if link.ceiling_range else link.utilization or 0


def _payload(link: Station) -> str:
    return (
        f"Only payload was counted, so its real use is between {percent(link.utilization or 0)} "
        f"and {percent(min(_at_worst(link), 1.0))}."
    )


def _station(system: System, survey: Survey, key: str) -> Station | None:
    view = system.view
    socket, _, number = key.partition("/")
    link = view.inventory.links.get(key, SocketLink())
    metric = "link.total_bytes" if view.rate("link.total_bytes", key) is not None else _METRICS[2]
    sent, counted = view.rate(metric, key), view.amount("link.utilization", key)
    subject = Subject(link=key, socket=int(socket) if socket.isdecimal() else None, variant="link")
    station = Station(
        "interconnect", f"socket {socket} link {number}", sent, link.capacity, "B/s", "", subject
    )
    kind = f"the {link.type or 'socket'} link's"
    if counted is not None:
        if sent and counted:
            station.ceiling = sent / counted
        else:
            station.used, station.ceiling, station.unit = counted, 1.0, "share"
        station.ceiling_basis = f"{kind} own counters"
        station.history = view.history("link.utilization", [key])
    elif sent is None:
        return None
    elif link.capacity:
        payload = ", against payload only" if metric == "link.data_bytes" else ""
        station.ceiling_basis = f"{kind} rate each way{payload}"
        station.history = scaled(view.history(metric, [key]), 1 / link.capacity)
        if payload:
            low, high = _XGMI_PAYLOAD_AT_FULL if link.type == "xGMI" else _PAYLOAD_AT_FULL
            station.ceiling_range = low * link.capacity, max(high * link.capacity, sent)
    else:
        station.ceiling_basis = "the link's speed is not known"
    if (station.utilization or 0) > _BEYOND_BELIEF:
        survey.warnings.append(
            f"Socket {socket} link {number} reads above its capacity: not judged."
        )
        return None
    if station.ceiling and station.used:
        station.ceiling = max(station.ceiling, station.used)
    return survey.add(key, station)


def _accuse_link(system: System, survey: Survey, rated: list[Station]) -> None:
    fullest = rated[0]
    share = fullest.utilization or 0.0
    link = system.view.inventory.links.get(fullest.subject.link or "", SocketLink())
    far = f"socket {link.far_socket}" if link.far_socket is not None else link.far_end
    carried = (
        f"sent {quantity(fullest.used, 'B/s')}, {percent(share)} of its "
        f"{quantity(fullest.ceiling, 'B/s')}"
        if fullest.unit == "B/s"
        else f"was {percent(share)} used"
    )
    said = (
        f"{capitalized(fullest.where)}{f' (to {far})' if far else ''} {carried}. "
        f"Queues build on such a link from about {percent(LINK_HURTS)}."
    )
    metric = next(name for name in _METRICS if name in system.view.run.tables)
    shows: Shows = "set ceiling" if share >= LINK_CERTAIN else "ceiling"
    evidence: Lines = [Evidence(shows, said, metric, fullest.used, fullest.ceiling)]
    if fullest.ceiling_range:
        evidence.append(_payload(fullest))
    if also := [other.where for other in rated[1:] if (other.utilization or 0) >= LINK_HURTS]:
        evidence.append(f"Also past that point: {listed(also)}.")
    evidence += stall_evidence(system)
    # A link at 60% slows the CPUs down; it stops nothing if they have time to spare.
    hurts = share >= LINK_CERTAIN or system.cpu_bound is not False
    survey.report(
        Saturation.FULL if hurts else Saturation.NEAR,
        fullest,
        f"The {link.type + ' ' if link.type else ''}interconnect is congested at {fullest.where}: "
        + ("the CPUs spend their time waiting on it." if hurts else "this may slow the load."),
        evidence,
    )


def _accuse_remote_memory(system: System, survey: Survey, link_share: float | None) -> bool:
    remote = remote_share(system.view)
    stalled = dram_stall_share(system.view)
    if stalled is None and (split := top_down(system.view)):
        stalled = split.memory.get("remote_memory", 0) + split.memory.get("local_memory", 0)
    if remote is None or remote < REMOTE_HEAVY or not system.cpu_bound:
        return False
    if (stalled or 0) < STALLED and (link_share or 0) < LINK_SUSPECT:
        return False
    station = survey.add(
        "remote-memory",
        Station(
            "interconnect",
            "remote memory",
            remote,
            None,
            "share",
            "latency, not bandwidth, so it has no fixed ceiling",
            Subject(variant="remote-memory"),
            scales=False,
        ),
    )
    said = f"{percent(remote)} of DRAM accesses went to another node."
    evidence: Lines = [
        Evidence("ceiling", said, "core.remote_dram", remote),
        *stall_evidence(system),
    ]
    summary = "The CPUs are busy waiting for memory that belongs to another node."
    survey.report(Saturation.FULL, station, summary, evidence)
    return True
