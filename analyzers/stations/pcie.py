"""pcie: a card's link, or an uplink that it shares."""

from narrows.analyzers.diagnosis import Direction, Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Basis, Evidence, Lines, Shows, doubt
from narrows.analyzers.graph.pcie_load import LinkLoad, counted_payload, link_loads, link_of
from narrows.analyzers.graph.pcie_model import Link, LinkBytes
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.traffic import carrying
from narrows.analyzers.phrases import listed
from narrows.analyzers.stations.kind import LINK_TUNING, StationKind, Trait
from narrows.analyzers.stations.survey import Survey, scaled
from narrows.analyzers.thresholds import (
    DROPS_SUSPECT,
    FULL,
    IMPOSSIBLE,
    LINE_RATE,
    MINOR_TRAFFIC,
    ROOMY,
    SOURCES_AGREE,
)
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "pcie",
        "PCIe link",
        "PCIe link",
        "Everything that a card sends or receives crosses its PCIe link to the processor, "
        "however fast its ports are.",
        (Trait.PACKET_PATH, Trait.LINK, Trait.DEVICE, Trait.SET_RATE, Trait.FIRM),
        (
            WrongFix("A faster port or cable", "The port has room; its path to the host does not."),
            LINK_TUNING,
        ),
        seen_in=("nic", "pcie"),
        set_by="pci",
    ),
)
_PORT_SPEEDS = [1e9 * gigabits for gigabits in (1, 2.5, 5, 10, 25, 40, 50, 100, 200, 400)]


def examine(system: System, survey: Survey) -> None:
    loads = link_loads(system.view, system.ports)
    loads += _counted_only(
        system, {key for load in loads for key in (load.root_port, load.address)}
    )
    most = max((load.payload.busier for load in loads), default=0.0)
    loads = [load for load in loads if load.payload.busier >= MINOR_TRAFFIC * most > 0]
    judged = [(load, use) for load in loads if (use := _station(system, survey, load))]
    # Of two links with the same load, the shared one is the harder to escape.
    judged.sort(key=lambda pair: (-round(pair[1].utilization or 0, 3), not pair[0].is_uplink))
    for load, station in judged:
        _judge(
            system, survey, load, station, [other for _, other in judged if other is not station]
        )
    if survey.saturated("pcie"):
        return
    if judged:
        fullest = judged[0][1]
        share = percent(fullest.utilization or 0)
        survey.clear(
            "pcie", f"The fullest link, {fullest.where}, ran at {share} of what it can carry."
        )
    else:
        _counted_without_a_link(system, survey)
        _by_the_loads_rate(system, survey)
    _stalls_without_a_link(system, survey, {nic for load, _ in judged for nic in load.nics})


def _counted_only(system: System, modelled: set[str | None]) -> list[LinkLoad]:
    """Root ports with counters and no NIC or disk that narrows knows, such as a GPU's."""
    found = []
    for address, device in system.view.inventory.pci.items():
        payload = counted_payload(system.view, address)
        if payload and address not in modelled and (link := link_of(device)):
            size = link.max_payload
            cost = link.write(size) * (payload.to_host / size)
            cost += link.read(size) * (payload.to_device / size)
            below = (key for key, low in system.view.inventory.pci.items() if low.parent == address)
            found.append(
                LinkLoad(next(below, address), link, False, address, [], [], payload, cost, cost)
            )
    return found


def _station(system: System, survey: Survey, load: LinkLoad) -> Station | None:
    to_host = load.batched.to_host >= load.batched.to_device
    direction: Direction = "rx" if to_host else "tx"
    payload = _way(load.payload, to_host)
    if not payload:
        return None
    ceiling = payload * load.link.usable_rate / load.batched.busier
    names = listed([*load.nics, *load.disks])
    where = f"{'uplink ' if load.is_uplink else ''}{load.address}" + (
        f" ({names})" if names else ""
    )
    counted = counted_payload(system.view, load.root_port, load.address)
    used = payload
    if counted is not None:
        used = _way(counted, to_host)
        # The counters include descriptors, which the ceiling has already allowed for.
        if abs(used / payload - 1) <= 2 * SOURCES_AGREE:
            used = payload
        else:
            survey.warnings.append(
                f"PCIe {where}: the counters show {quantity(used, 'B/s')} where its packets and "
                f"disk transfers account for {quantity(payload, 'B/s')}. The larger was used."
            )
            used = max(used, payload)
    if used > IMPOSSIBLE * ceiling and used > FULL * load.link.encoded_rate:
        survey.warnings.append(
            f"PCIe {where} carried {quantity(used, 'B/s')}, more than a {load.link.name} link can. "
            "The link is virtual, or was read while idle, so it was not judged."
        )
        return None
    history = system.view.history(f"nic.{direction}_bytes", load.nics)
    return survey.add(
        load.address,
        Station(
            "pcie",
            where,
            used,
            max(ceiling, used),
            "B/s",
            f"{load.link.name}: {quantity(load.link.encoded_rate, 'B/s')} encoded, less headers, "
            f"descriptors and acknowledgements at a payload size of {load.link.max_payload} bytes",
            Subject(nics=tuple(load.nics), direction=direction, pci=load.address),
            signs=_back_pressure(system, load.nics),
            modelled=counted is None,
            history=None if load.disks else scaled(history, 1 / max(ceiling, used)),
        ),
    )


def _way(sizes: LinkBytes, to_host: bool) -> float:
    return sizes.to_host if to_host else sizes.to_device


def _back_pressure(system: System, nics: list[str]) -> list[str]:
    signs = []
    for nic in nics:
        dropped = system.view.rate("nic.rx_buffer_drops", nic) or 0.0
        if dropped > DROPS_SUSPECT * (system.view.rate("nic.rx_packets", nic) or 0.0):
            signs.append(f"{quantity(dropped, 'packets/s')} dropped inside {nic}")
        if system.view.rate("nic.pcie_stalls", nic):
            signs.append(f"{nic} reported PCIe stalls")
    return signs


def _judge(
    system: System, survey: Survey, load: LinkLoad, station: Station, others: list[Station]
) -> None:
    share = station.utilization or 0.0
    # Devices differ in how well they batch, so the true ceiling lies between the two models.
    at_worst = share * load.unbatched.busier / load.batched.busier
    spare_cpus = not system.cpu_bound
    if share >= FULL or (at_worst >= FULL and station.signs and spare_cpus):
        saturation = Saturation.FULL
    elif at_worst >= FULL:
        saturation = Saturation.NEAR
    else:
        return
    link = load.link
    way = "to the host" if station.subject.direction == "rx" else "from the host"
    said = (
        f"The {link.name} link carried {quantity((station.used or 0) * 8, 'bit/s')} {way}: "
        f"{percent(share)} of the {quantity((station.ceiling or 0) * 8, 'bit/s')} that it can at "
        f"this transfer size, and {percent((station.used or 0) / link.encoded_rate)} of its "
        f"encoded rate ({'modelled from the traffic' if station.modelled else 'counted'})."
    )
    basis: Basis = "modelled" if station.modelled else "counted"
    shows: Shows = "set ceiling" if share >= FULL else "ceiling"
    evidence: Lines = [
        Evidence(shows, said, "pcie.to_host_bytes", station.used, station.ceiling, basis)
    ]
    if share < FULL:
        said = f"A device that batches poorly would be at {percent(min(at_worst, 1))}."
        evidence.append(doubt(said))
    likely = at_worst >= LINE_RATE and share >= ROOMY and spare_cpus
    if likely:
        evidence.append(Evidence("contrast", "", "cpu.idle"))
    evidence += _context(system, load)
    evidence += [Evidence("queue", f"{sign}.", "nic.pcie_stalls") for sign in station.signs]
    twins = [other.where for other in others if (other.utilization or 0) >= FULL]
    if twins:
        evidence.append(f"The link of {listed(twins)} is just as full.")
    devices = [*load.nics, *load.disks]
    state = "is full" if likely or saturation is Saturation.FULL else "may be full"
    if len(devices) > 1:
        shared = "switch uplink" if load.is_uplink else "link"
        summary = f"{listed(devices)} share one {link.name} PCIe {shared}, and it {state}."
    else:
        summary = f"The {link.name} PCIe link of {listed(devices) or load.address} {state}."
    if twins and share >= FULL:
        summary += " So is a second link." if len(twins) == 1 else f" So are {len(twins)} others."
    if saturation is Saturation.FULL and _ports_all_full(system, load):
        saturation = Saturation.PARTLY  # a wider link would carry no more
    survey.report(saturation, station, summary, evidence)


def _ports_all_full(system: System, load: LinkLoad) -> bool:
    """One full port among several does not explain the others, which the link is starving."""
    speeds = {port: system.view.nic(port.nic).speed for port in load.ports}
    full = {
        port.nic for port, speed in speeds.items() if speed and port.wire_bits >= LINE_RATE * speed
    }
    return bool(full) and full >= {port.nic for port in carrying(system.ports) if port in speeds}


def _context(system: System, load: LinkLoad) -> list[str]:
    device = system.view.inventory.pci[load.address]
    lines = []
    capable = Link.of(device.max_speed, device.max_width)
    if capable and capable.encoded_rate > load.link.encoded_rate:
        lines.append(f"The device can run at {capable.name}, but trained at {load.link.name}.")
    offered = sum(system.view.nic(nic).speed or 0 for nic in load.nics)
    if offered > load.link.usable_rate * 8:
        lines.append(
            f"{'Its port is' if len(load.nics) == 1 else 'Its ports add up to'} "
            f"{quantity(offered, 'bit/s')}, which this link could never carry."
        )
    return lines


def _counted_without_a_link(system: System, survey: Survey) -> None:
    ways = [system.view.rates(f"pcie.to_{end}_bytes") for end in ("host", "device")]
    used, where = max(((way.max(), way.idxmax()) for way in ways if len(way)), default=(0, ""))
    if used:
        basis = "the link behind these counters is not known; add `lspci -vv`"
        survey.add(str(where), Station("pcie", str(where), float(used), None, "B/s", basis))


def _by_the_loads_rate(system: System, survey: Survey) -> None:
    """With no port's counters, a rate that just fills the only card's link is still a lead."""
    load, pci = system.view.run.load, system.view.inventory.pci
    cards = {key: one for key, one in pci.items() if one.is_network or one.class_code is None}
    links = {link_of(one) for one in cards.values()}
    if system.ports or not load or load.protocol not in ("tcp", "udp", "rdma") or len(links) != 1:
        return
    link, bits = links.pop(), system.work.bits_per_second or 0.0
    fills_a_port = any(FULL * speed <= bits <= speed for speed in _PORT_SPEEDS)
    if link and not fills_a_port and ROOMY * link.bulk_rate <= bits / 8 <= link.encoded_rate:
        address, most = min(cards), max(link.bulk_rate, bits / 8)
        basis = f"long transfers on a {link.name} link"
        station = Station("pcie", address, bits / 8, most, "B/s", basis, Subject(pci=address))
        said = (
            f"The load moved {quantity(bits, 'bit/s')}, and a {link.name} link carries about "
            f"{quantity(8 * most, 'bit/s')} at most."
        )
        summary = f"The {link.name} PCIe link of {address} seems to be full."
        evidence = [Evidence("ceiling", said, basis="inferred")]
        survey.report(Saturation.NEAR, survey.add(address, station), summary, evidence)


def _stalls_without_a_link(system: System, survey: Survey, judged: set[str]) -> None:
    """A card that reports stalls and drops inside itself says so more directly than any model."""
    for key, stalls in system.view.rates("nic.pcie_stalls").items():
        nic = str(key)
        signs = _back_pressure(system, [nic])
        if not stalls or len(signs) < 2 or system.cpu_bound:
            continue
        subject = Subject(nics=(nic,), direction="rx", pci=system.view.nic(nic).pci)
        station = Station("pcie", nic, None, None, "B/s", "the card's own counters", subject, signs)
        evidence: Lines = [Evidence("queue", f"{sign}.", "nic.pcie_stalls") for sign in signs]
        if nic in judged:
            evidence.append("The link has bandwidth to spare, so the host is slow to answer it.")
        survey.add(nic, station)
        summary = f"{nic} cannot pass its packets over PCIe as fast as they arrive."
        survey.report(Saturation.PARTLY, station, summary, evidence)
