"""rate-limit: a shaping qdisc, or a cloud allowance."""

from narrows.analyzers.case import Case, Rank, scaled
from narrows.analyzers.diagnosis import Resource, Subject
from narrows.analyzers.thresholds import (
    DROPS_CERTAIN,
    DROPS_SUSPECT,
    FULL,
    IMPOSSIBLE,
    MINOR_TRAFFIC,
)
from narrows.analyzers.traffic import packet_rate
from narrows.model.inventory import Qdisc
from narrows.model.units import percent, quantity

_ALLOWANCES = {
    "bw_in": "inbound bandwidth",
    "bw_out": "outbound bandwidth",
    "pps": "packet rate",
    "conntrack": "tracked connections",
    "linklocal": "link-local packet rate",
}


def examine(case: Case) -> None:
    before = len(case.suspects)
    qdiscs = case.view.inventory.qdiscs
    for key, qdisc in qdiscs.items():
        _qdisc(case, key, qdisc)
    for name, exceeded in case.view.rates("nic.allowance_exceeded").items():
        _allowance(case, str(name), exceeded)
    if len(case.suspects) == before and len(case.view.rates("qdisc.bytes")):
        case.clear("rate-limit", "No qdisc held the load's packets back.")


def _qdisc(case: Case, key: str, qdisc: Qdisc) -> None:
    view = case.view
    sent = view.rate("qdisc.bytes", key) or 0.0
    held = view.rate("qdisc.overlimits", key) or 0.0
    busiest = case.ports[0].bytes if case.ports else 0.0
    if not sent or sent < MINOR_TRAFFIC * busiest or not (qdisc.rate or held):
        return
    backlog = float(view.any_basis("qdisc.backlog").get(key, 0.0))
    drops = view.rate("qdisc.drops", key) or 0.0
    rate = qdisc.rate if qdisc.rate and sent * 8 <= IMPOSSIBLE * qdisc.rate else None
    resource = Resource(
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
    case.add(resource)
    if rate and sent * 8 < FULL * rate:
        return
    resource.signs.append(f"{quantity(held, 'overlimits/s')}")
    against = f", {percent(sent * 8 / rate)} of its {quantity(rate, 'bit/s')}" if rate else ""
    case.suspect(
        Rank.SHAPER,
        resource,
        "high" if rate and held else "medium",
        f"The {qdisc.kind} qdisc on {qdisc.nic} caps what this host may send"
        + (f" at {quantity(rate, 'bit/s')}." if rate else "."),
        [
            f"The qdisc passed {quantity(sent * 8, 'bit/s')}{against}.",
            f"It held packets back {quantity(held, 'times a second')}, with "
            f"{quantity(backlog, 'B')} queued and {quantity(drops, 'drops a second')}.",
        ],
    )


def _allowance(case: Case, key: str, exceeded: float) -> None:
    nic, _, name = key.partition("/")
    packets = sum(packet_rate(case.view, nic, way) or 0.0 for way in ("rx", "tx"))
    share = exceeded / packets if packets else None
    if not exceeded or (share is not None and share < DROPS_SUSPECT):
        return
    what = next((text for start, text in _ALLOWANCES.items() if name.startswith(start)), name)
    resource = case.add(
        Resource(
            "rate-limit",
            f"{what} allowance of {nic}",
            exceeded,
            None,
            "packets/s",
            "the cloud provider does not publish the allowance to the guest",
            Subject(nics=(nic,), variant="allowance"),
            signs=[f"{quantity(exceeded, 'packets/s')} over the allowance"],
            scales=False,
        )
    )
    # Bursts trip an allowance on a host that is really held by something else.
    certain = share is not None and share >= DROPS_CERTAIN
    case.suspect(
        Rank.SHAPER if certain else Rank.PAUSE,
        resource,
        "high" if certain else "medium" if share else "low",
        f"The cloud provider is holding {nic} to its allowance for {what}.",
        [
            f"{quantity(exceeded, 'packets a second')} were queued or dropped outside the guest"
            + (f", {percent(share)} of the traffic." if share else ".")
        ],
    )
