"""rate-limit: a shaping qdisc, or a cloud allowance."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Basis, Evidence
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.traffic import packet_rate
from narrows.analyzers.stations.kind import IDLE_HARDWARE, StationKind, Trait
from narrows.analyzers.stations.survey import Survey, scaled
from narrows.analyzers.thresholds import (
    DROPS_CERTAIN,
    DROPS_SUSPECT,
    FULL,
    IMPOSSIBLE,
    MINOR_TRAFFIC,
)
from narrows.model.inventory import Qdisc
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "rate-limit",
        "Rate limit",
        "a configured rate limit",
        "Traffic is held to a rate that somebody set, which is below what the hardware could "
        "carry.",
        (Trait.PACKET_PATH, Trait.SET_RATE, Trait.FIRM),
        (IDLE_HARDWARE, WrongFix("More connections", "They share the same allowance.")),
        set_by="qdiscs",
    ),
)
_ALLOWANCES = {
    "bw_in": "inbound bandwidth",
    "bw_out": "outbound bandwidth",
    "pps": "packet rate",
    "conntrack": "tracked connections",
    "linklocal": "link-local packet rate",
}


def examine(system: System, survey: Survey) -> None:
    qdiscs = system.view.inventory.qdiscs
    for key, qdisc in qdiscs.items():
        _qdisc(system, survey, key, qdisc)
    for name, exceeded in system.view.rates("nic.allowance_exceeded").items():
        _allowance(system, survey, str(name), exceeded)
    if len(system.view.rates("qdisc.bytes")):
        survey.clear("rate-limit", "No qdisc held the load's packets back.")


def _qdisc(system: System, survey: Survey, key: str, qdisc: Qdisc) -> None:
    view = system.view
    sent = view.rate("qdisc.bytes", key) or 0.0
    held = view.rate("qdisc.overlimits", key) or 0.0
    busiest = system.ports[0].bytes if system.ports else 0.0
    if not sent or sent < MINOR_TRAFFIC * busiest or not (qdisc.rate or held):
        return
    backlog = float(view.any_basis("qdisc.backlog").get(key, 0.0))
    drops = view.rate("qdisc.drops", key) or 0.0
    rate = qdisc.rate if qdisc.rate and sent * 8 <= IMPOSSIBLE * qdisc.rate else None
    station = Station(
        "rate-limit",
        f"{qdisc.kind} qdisc on {qdisc.nic}",
        sent * 8,
        rate,
        "bit/s",
        "the qdisc's configured rate" if rate else "the rate is set in the qdisc's classes",
        Subject(nics=(qdisc.nic,), direction="tx", qdisc=key, variant="qdisc"),
        history=scaled(view.history("qdisc.bytes", [key]), 8 / rate) if rate else None,
    )
    queueing = held > 0 and (backlog > 0 or drops > 0)
    if not rate and not queueing:
        return
    survey.add(key, station)
    if rate and sent * 8 < FULL * rate:
        return
    station.signs.append(f"{quantity(held, 'overlimits/s')}")
    against = f", {percent(sent * 8 / rate)} of its {quantity(rate, 'bit/s')}" if rate else ""
    passed = f"The qdisc passed {quantity(sent * 8, 'bit/s')}{against}."
    queued = (
        f"It held packets back {quantity(held, 'times a second')}, with "
        f"{quantity(backlog, 'B')} queued and {quantity(drops, 'drops a second')}."
    )
    survey.report(
        Saturation.FULL,
        station,
        f"The {qdisc.kind} qdisc on {qdisc.nic} caps what this host may send"
        + (f" at {quantity(rate, 'bit/s')}." if rate else "."),
        [
            Evidence("ceiling" if rate else "context", passed, "qdisc.bytes", sent * 8, rate),
            Evidence("queue" if held else "context", queued, "qdisc.overlimits", held),
        ],
    )


def _allowance(system: System, survey: Survey, key: str, exceeded: float) -> None:
    nic, _, name = key.partition("/")
    packets = sum(packet_rate(system.view, nic, way) or 0.0 for way in ("rx", "tx"))
    share = exceeded / packets if packets else None
    if not exceeded or (share is not None and share < DROPS_SUSPECT):
        return
    what = next((text for start, text in _ALLOWANCES.items() if name.startswith(start)), name)
    station = survey.add(
        key,
        Station(
            "rate-limit",
            f"{what} allowance of {nic}",
            exceeded,
            None,
            "packets/s",
            "the cloud provider does not publish the allowance to the guest",
            Subject(nics=(nic,), variant="allowance"),
            signs=[f"{quantity(exceeded, 'packets/s')} over the allowance"],
            scales=False,
        ),
    )
    # Bursts trip an allowance on a host that is really held by something else.
    certain = share is not None and share >= DROPS_CERTAIN
    said = f"{quantity(exceeded, 'packets a second')} were queued or dropped outside the guest"
    said += f", {percent(share)} of the traffic." if share else "."
    basis: Basis = "counted" if share else "inferred"
    survey.report(
        Saturation.FULL if certain else Saturation.PARTLY,
        station,
        f"The cloud provider is holding {nic} to its allowance for {what}.",
        [Evidence("set ceiling", said, "nic.allowance_exceeded", share, basis=basis)],
    )
