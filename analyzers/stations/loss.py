"""loss: packets that left one host and never reached the other."""

import numpy as np

from narrows.analyzers.diagnosis import Direction, Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Basis, Evidence, Lines
from narrows.analyzers.graph.busy_flows import mean_of
from narrows.analyzers.graph.flows import resent_share
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.work import OFFERED_MET
from narrows.analyzers.stations.kind import FEW_DROPS, Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import (
    BACKGROUND_PACKETS,
    DROPS_CERTAIN,
    DROPS_SUSPECT,
    MINOR_TRAFFIC,
)
from narrows.model.units import duration, percent, quantity, size

KINDS = (
    StationKind(
        "loss",
        "Packet loss",
        "packet loss",
        "Lost packets have to be sent again, and TCP slows down each time that it loses one.",
        (Trait.DROPS, Trait.NETWORK),
        (WrongFix("Larger socket buffers", "Loss keeps the window far below the present ones."),),
        explains=(),
        seen_in=("nic", "flow"),
    ),
)
HOLDUPS = (
    Holdup(
        "resend", "loss", "retransmission", "lost packets waited to be sent again", stops_all=False
    ),
)
# One lost segment puts several out of order, so a receiver needs more before it infers loss.
OUT_OF_ORDER = 0.02


def examine(system: System, survey: Survey) -> None:
    if not (_retransmits(system, survey) or _holes(system, survey)):
        _load_tool(system, survey)


def _counter(system: System, name: str) -> float:
    return system.view.amount("net.counter", name) or 0.0


def _tcp_matters(system: System, segments: float) -> bool:
    if system.view.basis("net.counter") != "timed":
        return segments >= BACKGROUND_PACKETS
    udp = _counter(system, "Udp.InDatagrams") + _counter(system, "Udp.OutDatagrams")
    return segments >= max(BACKGROUND_PACKETS / 2, MINOR_TRAFFIC * udp)


def _retransmits(system: System, survey: Survey) -> bool:
    flows = system.sending
    sent, again = _counter(system, "Tcp.OutSegs"), _counter(system, "Tcp.RetransSegs")
    if np.nansum(flows["sent_segments"]) > 0:
        sent, again = (float(np.nansum(flows[name])) for name in ("sent_segments", "retransmits"))
    elif not _tcp_matters(system, sent):
        return False
    # The receiver reports segments that it got twice: those were late, not lost.
    needless = min(
        _counter(system, "TcpExt.TCPDSACKRecvSegs") / (_counter(system, "Tcp.RetransSegs") or 1), 1
    )
    share = again * (1 - needless) / sent
    if share < DROPS_SUSPECT or again < 1:
        if system.ports[:1] and (len(flows) or system.ports[0].direction == "tx"):
            lost = f"Only {share:.2%} of" if round(share, 4) else "Next to no" if share else "No"
            survey.clear("loss", f"{lost} TCP segments were lost.")
        return False
    said = f"{percent(again / sent)} of TCP segments had to be sent again."
    evidence: Lines = [Evidence("queue", said, "flow.retransmits", share)]
    if np.isfinite(flows["cwnd"]).any() and np.isfinite(flows["rtt"]).any():
        evidence.append(
            f"That held the congestion window to {size(mean_of(flows['cwnd']))} for each round "
            f"trip of {duration(mean_of(flows['rtt']))}."
        )
    if share < DROPS_CERTAIN:
        evidence.append(FEW_DROPS)
    _accuse(system, survey, share, "tx", [*evidence, *_cpus_seen(system)], list(flows["name"]))
    return True


def _cpus_seen(system: System) -> list[Evidence]:
    """A full CPU here would be named as the cause, so CPUs that were measured rule that out."""
    return [] if system.cpu_bound is None else [Evidence("contrast", "", "cpu.idle")]


def _holes(system: System, survey: Survey) -> bool:
    """A receiver sees loss only as the segments that arrive after a hole."""
    flows = system.receiving
    arrived, early = _counter(system, "Tcp.InSegs"), _counter(system, "TcpExt.TCPOFOQueue")
    if np.nansum(flows["received_segments"]) > 0 and np.isfinite(flows["out_of_order"]).any():
        arrived, early = (float(np.nansum(flows[n])) for n in ("received_segments", "out_of_order"))
    elif not _tcp_matters(system, arrived):
        return False
    if early < OUT_OF_ORDER * arrived:
        return False
    said = f"{percent(early / arrived)} of TCP segments arrived after a missing one."
    evidence: Lines = [Evidence("queue", said, "flow.out_of_order", early / arrived)]
    load = system.view.run.load
    if load and load.retransmits:
        evidence.append(f"The sender reports {quantity(load.retransmits, 'retransmissions')}.")
    else:
        evidence.append(
            "Reordering looks the same from this end; the sender's counters would tell."
        )
    _accuse(system, survey, early / arrived, "rx", evidence, list(flows["name"]))
    return True


def _load_tool(system: System, survey: Survey) -> None:
    load = system.view.run.load
    if load is None:
        return
    direction: Direction = "rx" if load.direction == "receive" else "tx"
    watched = system.cpu_bound is not None
    # Without the host's own counters, the tool's figure does not say where they were lost.
    basis: Basis = "counted" if watched else "inferred"
    if load.protocol == "udp" and (load.loss or 0) > 1 - OFFERED_MET:
        said = f"{load.tool} reports that {percent(load.loss or 0)} of its datagrams never arrived."
        evidence: Lines = [
            Evidence("queue", said, "load.bytes", load.loss, basis=basis),
            "Most often the receiver's one thread or its socket's buffer cannot keep up, which "
            "`nstat` there shows as UdpRcvbufErrors. Otherwise a link or a policer drops them.",
        ]
        _accuse(system, survey, load.loss or 0, direction, evidence, [])
    elif not watched and (share := resent_share(load)) >= DROPS_CERTAIN:
        said = f"{load.tool} reports that about {percent(share)} of segments were resent."
        evidence = [Evidence("queue", said, "load.bytes", share, basis=basis)]
        _accuse(system, survey, share, direction, evidence, [])


def _accuse(
    system: System,
    survey: Survey,
    share: float,
    direction: Direction,
    evidence: Lines,
    flows: list[str],
) -> None:
    nics = [port.nic for port in system.ports[:1]]
    way = "from" if direction == "tx" else "to"
    station = survey.add(
        direction,
        Station(
            "loss",
            f"the path {way} {nics[0] if nics else 'this host'}",
            share,
            None,
            "share",
            "loss slows a sender at any rate, so it has no fixed ceiling",
            Subject(nics=tuple(nics), direction=direction, flows=tuple(flows)),
            signs=[f"{percent(share)} of packets affected"],
            scales=False,
            points_away=True,
        ),
    )
    if errors := sum(system.view.rate("nic.rx_errors", nic) or 0.0 for nic in nics):
        evidence.append(f"{nics[0]} received {quantity(errors, 'damaged packets a second')}.")
    own = float(system.view.rates("qdisc.drops").sum()) if direction == "tx" else 0.0
    if own >= 1:
        evidence.append(f"This host's own qdisc dropped {quantity(own, 'packets a second')}.")
    elif system.view.run.load is None or system.view.run.load.protocol != "udp":
        evidence.append("A faulty link, a full one or a policer further along would all do this.")
    summary = "Packets are being lost between this host and its peer."
    survey.report(Saturation.FULL, station, summary, evidence)
