"""ring-overflow: packets dropped on arrival, though the CPUs have time to spare."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt, objection
from narrows.analyzers.graph.drops import all_drops, card_drops, ring_drops
from narrows.analyzers.graph.pcie_load import link_loads
from narrows.analyzers.graph.rings import ring_spreads
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View, under
from narrows.analyzers.phrases import numbered
from narrows.analyzers.stations.kind import FEW_DROPS, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import DROPS_CERTAIN, DROPS_SUSPECT, MINOR_TRAFFIC, RING_SKEW
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "ring-overflow",
        "Ring overflow",
        "an overflowing packet queue",
        "Packets arrive faster than the host takes them from the port's queue, so the newest "
        "ones are dropped.",
        (Trait.DROPS, Trait.PACKET_PATH),
        (
            WrongFix(
                "More or faster CPUs", "They have time to spare; the ring fills between visits."
            ),
        ),
        explains=("socket-buffer", "loss"),
    ),
)
# With fewer of a counter's updates in it, much of a run is missing from the difference.
_REFRESHES = 2
_PLACES = {
    "ring": "found no free buffer in a receive ring",
    "card": "were dropped inside the card, which was waiting for the host",
    "backlog": "found the kernel's backlog queue full",
}


def examine(system: System, survey: Survey) -> None:
    view = system.view
    names = {str(key) for key in view.amounts("nic.rx_packets").index}
    names |= {spread.nic for spread in ring_spreads(view)}
    arrived = {nic: _arrived(view, nic) for nic in sorted(names)}
    everything = sum(arrived.values())
    counted, unclear = False, False
    for nic, packets in arrived.items():
        found = {"ring": ring_drops(view, nic, view.amounts), "card": card_drops(nic, view.amounts)}
        places = {place: drops.packets for place, drops in found.items() if drops}
        if places:
            place = max(places, key=places.__getitem__)
            _judge(system, survey, nic, place, places[place], packets, everything)
        counted |= "ring" in places or ("card" in places and view.stack.traits(nic).ring_backs_up)
        unplaced = all_drops(view, nic, view.amounts) - sum(places.values())
        unclear |= unplaced > DROPS_SUSPECT * everything
        if places and packets >= MINOR_TRAFFIC * everything and (stale := _stale(view, nic)):
            survey.warnings.append(stale)
            unclear = True
    if view.basis("softnet.dropped") == view.basis("nic.rx_packets") and arrived:
        busiest = max(arrived, key=lambda nic: arrived[nic])
        dropped = float(view.amounts("softnet.dropped").sum())
        _judge(system, survey, busiest, "backlog", dropped, everything, everything)
    if counted and not unclear:
        survey.clear("ring-overflow", "The receive rings dropped next to nothing during the run.")


def _stale(view: View, nic: str) -> str | None:
    refresh, span = view.stack.traits(nic).refresh, view.window or view.run.span
    if span is None or span.seconds >= _REFRESHES * refresh:
        return None
    return (
        f"The driver of {nic} updates its drop counters only every {refresh:g} s, so this run "
        f"cannot show that nothing was dropped. Run for {_REFRESHES * refresh:g} s or more."
    )


def _arrived(view: View, nic: str) -> float:
    total = view.amount("nic.rx_packets", nic)
    return float(under(view.amounts("ring.rx_packets"), nic).sum()) if total is None else total


def _judge(
    system: System,
    survey: Survey,
    nic: str,
    place: str,
    dropped: float,
    packets: float,
    everything: float,
) -> None:
    if not dropped or dropped < DROPS_SUSPECT * (dropped + everything):
        return
    view = system.view
    share = dropped / (dropped + packets)
    timed = "timed" in (view.basis("nic.rx_packets"), view.basis("ring.rx_packets"))
    rate = f" ({quantity(dropped, 'a second')})" if timed else ""
    said = f"{percent(share)} of the packets for {nic}{rate} {_PLACES[place]}."
    if system.cpu_bound is None:
        # Without CPU times, a burst cannot be told from a CPU that is simply full.
        survey.hints += [said, *_skew(view, nic)]
        return
    if place == "card" and not any(nic in link.nics for link in link_loads(view, system.ports)):
        survey.hints.append(said)
        survey.lacking = (
            "drops inside the card can come from its PCIe link, which could not be rated"
        )
        return
    station = survey.add(
        f"{nic}/{place}",
        Station(
            "ring-overflow",
            f"{nic} {'backlog' if place == 'backlog' else 'receive rings'}",
            share,
            None,
            "share",
            "bursts overflow a ring at any mean rate, so it has no fixed ceiling",
            Subject(
                nics=(nic,), direction="rx", variant="backlog" if place == "backlog" else "ring"
            ),
            signs=[f"{percent(share)} of packets dropped"],
            scales=False,
        ),
    )
    evidence: Lines = [Evidence("queue", said, "nic.rx_ring_drops", share, instance=nic)]
    if len(system.occupied):
        said = f"No CPU was more than {percent(system.occupied.max())} busy on average."
        evidence.append(Evidence("contrast", said, "cpu.idle", float(system.occupied.max())))
    size, most = view.nic(nic).ring_sizes.get("rx"), view.nic(nic).max_ring_sizes.get("rx")
    if size and most and place != "backlog":
        evidence.append(f"The rings hold {size} packets each, of a possible {most}.")
    if share < DROPS_CERTAIN:
        evidence.append(FEW_DROPS)
    if not timed:
        evidence.append(doubt("The drops and the CPU times may cover different moments."))
    if place == "card" and view.stack.traits(nic).ring_backs_up:
        evidence.append(
            doubt("On this card a full ring shows that way, though a sleeping CPU can too.")
        )
    elif place == "card":
        evidence.append(objection("A full ring can cause that, but so can PCIe or a sleeping CPU."))
    queue = "the backlog queue" if place == "backlog" else f"{nic}'s receive rings"
    summary = f"Bursts of packets overflow {queue}, though the CPUs have time to spare."
    survey.report(Saturation.FULL, station, summary, evidence)


def _skew(view: View, nic: str) -> list[str]:
    return [
        f"Of its {len(spread.shares)} rings, {numbered('ring', spread.hot)} took "
        f"{percent(spread.shares[spread.hot].sum())} of the packets."
        for spread in ring_spreads(view)
        if spread.nic == nic and spread.skew >= RING_SKEW
    ]
