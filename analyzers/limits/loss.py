"""loss: packets that left one host and never reached the other."""

from narrows.analyzers.case import Case, Rank
from narrows.analyzers.diagnosis import Confidence, Direction, Resource, Subject
from narrows.analyzers.flows import busy_flows
from narrows.analyzers.thresholds import (
    BACKGROUND_PACKETS,
    DROPS_CERTAIN,
    DROPS_SUSPECT,
    MINOR_TRAFFIC,
    OFFERED_MET,
    OUT_OF_ORDER,
)
from narrows.model.units import duration, percent, quantity, size

_USUAL_SEGMENT = 1448


def examine(case: Case) -> None:
    if not (_retransmits(case) or _holes(case)):
        _load_tool(case)


def _counter(case: Case, name: str) -> float:
    return case.view.amount("net.counter", name) or 0.0


def _tcp_matters(case: Case, segments: float) -> bool:
    if case.view.basis("net.counter") != "timed":
        return segments >= BACKGROUND_PACKETS
    udp = _counter(case, "Udp.InDatagrams") + _counter(case, "Udp.OutDatagrams")
    return segments >= max(BACKGROUND_PACKETS / 2, MINOR_TRAFFIC * udp)


def _retransmits(case: Case) -> bool:
    flows = busy_flows(case, "sent")
    sent, again = _counter(case, "Tcp.OutSegs"), _counter(case, "Tcp.RetransSegs")
    if len(flows) and flows["sent_segments"].sum() > 0:
        sent, again = float(flows["sent_segments"].sum()), float(flows["retransmits"].sum())
    elif not _tcp_matters(case, sent):
        return False
    # The receiver reports segments that it got twice: those were late, not lost.
    needless = min(
        _counter(case, "TcpExt.TCPDSACKRecvSegs") / (_counter(case, "Tcp.RetransSegs") or 1), 1
    )
    share = again * (1 - needless) / sent
    if share < DROPS_SUSPECT or again < 1:
        if case.ports[:1] and (len(flows) or case.ports[0].direction == "tx"):
            case.clear("loss", f"Only {share:.2%} of TCP segments were lost.")
        return False
    evidence = [f"{percent(again / sent)} of TCP segments had to be sent again."]
    if len(flows) and flows["cwnd"].notna().any() and flows["rtt"].notna().any():
        evidence.append(
            f"That held the congestion window to {size(flows['cwnd'].mean())} for each round trip "
            f"of {duration(flows['rtt'].mean())}."
        )
    certain = share >= DROPS_CERTAIN and case.cpu_bound is not None
    _accuse(case, share, "tx", "high" if certain else "medium", evidence, list(flows.index))
    return True


def _holes(case: Case) -> bool:
    """A receiver sees loss only as the segments that arrive after a hole."""
    flows = busy_flows(case, "received")
    arrived, early = _counter(case, "Tcp.InSegs"), _counter(case, "TcpExt.TCPOFOQueue")
    if len(flows) and flows["received_segments"].sum() > 0 and flows["out_of_order"].notna().any():
        arrived, early = float(flows["received_segments"].sum()), float(flows["out_of_order"].sum())
    elif not _tcp_matters(case, arrived):
        return False
    if early < OUT_OF_ORDER * arrived:
        return False
    evidence = [f"{percent(early / arrived)} of TCP segments arrived after a missing one."]
    load = case.view.run.load
    if load and load.retransmits:
        evidence.append(f"The sender reports {quantity(load.retransmits, 'retransmissions')}.")
    else:
        evidence.append(
            "Reordering looks the same from this end; the sender's counters would tell."
        )
    _accuse(case, early / arrived, "rx", "medium", evidence, list(flows.index))
    return True


def _load_tool(case: Case) -> None:
    load = case.view.run.load
    if load is None:
        return
    direction: Direction = "rx" if load.direction == "receive" else "tx"
    watched = case.cpu_bound is not None
    if load.protocol == "udp" and (load.loss or 0) > 1 - OFFERED_MET:
        evidence = [
            f"{load.tool} reports that {percent(load.loss or 0)} of its datagrams never arrived.",
            "They may have been dropped on the path, or inside the other host.",
        ]
        _accuse(case, load.loss or 0, direction, "medium" if watched else "low", evidence, [])
    elif load.retransmits and load.bits_per_second and load.seconds and not watched:
        share = load.retransmits * _USUAL_SEGMENT * 8 / (load.bits_per_second * load.seconds)
        if share >= DROPS_CERTAIN:
            evidence = [f"{load.tool} reports that about {percent(share)} of segments were resent."]
            _accuse(case, share, direction, "low", evidence, [])


def _accuse(
    case: Case,
    share: float,
    direction: Direction,
    confidence: Confidence,
    evidence: list[str],
    flows: list[str],
) -> None:
    nics = [port.nic for port in case.ports[:1]]
    way = "from" if direction == "tx" else "to"
    resource = case.add(
        Resource(
            "loss",
            f"the path {way} {nics[0] if nics else 'this host'}",
            share,
            None,
            "share",
            "loss slows a sender at any rate, so it has no fixed ceiling",
            Subject(nics=tuple(nics), direction=direction, flows=tuple(flows)),
            signs=[f"{percent(share)} of packets affected"],
            scales=False,
        )
    )
    if errors := sum(case.view.rate("nic.rx_errors", nic) or 0.0 for nic in nics):
        evidence.append(f"{nics[0]} received {quantity(errors, 'damaged packets a second')}.")
    own = float(case.view.rates("qdisc.drops").sum()) if direction == "tx" else 0.0
    if own >= 1:
        evidence.append(f"This host's own qdisc dropped {quantity(own, 'packets a second')}.")
    else:
        evidence.append("A faulty link, a full one or a policer further along would all do this.")
    summary = "Packets are being lost between this host and its peer."
    case.suspect(Rank.LOSS, resource, confidence, summary, evidence)
