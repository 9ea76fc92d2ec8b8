"""line-rate: a full port, or one full member of a bond."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines, Shows, doubt
from narrows.analyzers.graph.stack import SPREADERS
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.traffic import WIRE_OVERHEAD, Traffic, carrying, history, on_the_wire
from narrows.analyzers.phrases import DIRECTIONS, listed
from narrows.analyzers.stations.kind import LINK_TUNING, StationKind, Trait
from narrows.analyzers.stations.survey import Survey, scaled
from narrows.analyzers.thresholds import FULL, IMPOSSIBLE, LINE_RATE, MOST, ROOMY
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "line-rate",
        "Port line rate",
        "the speed of the port",
        "The port carries all that its link can, so no setting on the host can add to it.",
        (Trait.NETWORK, Trait.LINK, Trait.DEVICE, Trait.SET_RATE, Trait.FIRM),
        (LINK_TUNING,),
        seen_in=("nic",),
    ),
)


def examine(system: System, survey: Survey) -> None:
    loaded = carrying(on_the_wire(system.view, system.ports))
    measured = [(port, use) for port in loaded if (use := _station(system, survey, port))]
    if not measured:
        return
    port, fullest = max(measured, key=lambda pair: pair[1].utilization or 0)
    share = fullest.utilization or 0
    if share < FULL:
        survey.clear("line-rate", f"The fullest port, {fullest.where}, ran at {percent(share)}.")
        return
    full = [each for each, use in measured if (use.utilization or 0) >= min(share, LINE_RATE)]
    names = sorted({each.nic for each in full})
    said = (
        f"{port.nic} {'received' if port.direction == 'rx' else 'sent'} "
        f"{quantity(port.bytes * 8, 'bit/s')} in frames of {port.frame_bytes:.0f} bytes. With "
        f"{WIRE_OVERHEAD} more bytes of framing each, that is {percent(share)} of its "
        f"{quantity(system.view.nic(port.nic).speed, 'bit/s')}."
    )
    shows: Shows = "set ceiling" if share >= LINE_RATE else "ceiling"
    metric = f"nic.{port.direction}_bytes"
    evidence: Lines = [Evidence(shows, said, metric, fullest.used, fullest.ceiling)]
    if port.inferred:
        evidence.append(
            doubt("The ports' own counters are missing: this comes from the load's payload.")
        )
    if port.bypassing:
        evidence.append(_bypass(system, port))
    summary = (
        f"The {'port' if len(names) == 1 else 'ports'} {listed(names)} ran at "
        f"{'' if share >= LINE_RATE else 'nearly '}line rate: the wire is full."
    )
    variant = "port"
    if spare := _idle_bond_members(system, port):
        bond, members = spare
        variant = "bond-member"
        summary = f"One member of {bond}, {port.nic}, ran at line rate while the others had room."
        evidence.append(f"The bond's hash left {listed(members)} below {percent(ROOMY)}.")
    others_have_room = any((use.utilization or 0) < ROOMY for _, use in measured)
    if others_have_room and variant == "port" and len({p.nic for p, _ in measured}) > len(names):
        evidence.append(
            doubt("Other ports that carried the load had room, so this limits only its part.")
        )
    fullest.subject = Subject(nics=tuple(names), direction=port.direction, variant=variant)
    fullest.where = listed(names)
    saturation = Saturation.FULL if share >= LINE_RATE else Saturation.NEAR
    survey.report(saturation, fullest, summary, evidence)


def _station(system: System, survey: Survey, port: Traffic) -> Station | None:
    nic = system.view.nic(port.nic)
    if not nic.speed or nic.virtual or not port.bytes:
        return None
    ceiling = nic.speed * port.bytes * 8 / port.wire_bits
    if port.bytes * 8 > IMPOSSIBLE * nic.speed:
        survey.warnings.append(
            f"{port.nic} carried {quantity(port.bytes * 8, 'bit/s')}, more than its stated "
            f"{quantity(nic.speed, 'bit/s')}. The speed or the elapsed time is wrong, so the port "
            "was not judged."
        )
        return None
    return survey.add(
        f"{port.nic}/{port.direction}",
        Station(
            "line-rate",
            f"{port.nic} {DIRECTIONS[port.direction]}",
            port.bytes * 8,
            ceiling,
            "bit/s",
            f"{quantity(nic.speed, 'bit/s')} less framing, in {port.frame_bytes:.0f}-byte frames",
            Subject(nics=(port.nic,), direction=port.direction, variant="port"),
            modelled=port.inferred,
            history=scaled(history(system.view, _sharing(system, port)), 8 / ceiling),
        ),
    )


def _sharing(system: System, wire: Traffic) -> list[Traffic]:
    """The port's own traffic, and its VFs'."""
    ports = (port for port in system.ports if port.direction == wire.direction)
    return [port for port in ports if wire.nic in (port.nic, system.view.nic(port.nic).function_of)]


def _bypass(system: System, port: Traffic) -> str:
    rdma = system.view.rate(f"rdma.{port.direction}_bytes", port.nic) or 0.0
    cause = "RDMA" if rdma >= MOST * port.bypassing else "RDMA, DPDK or a guest's VF"
    return (
        f"That is by the port's own counters: {percent(port.bypassing / port.bytes)} of it is "
        f"{cause}, which the kernel's do not show."
    )


def _idle_bond_members(system: System, full: Traffic) -> tuple[str, list[str]] | None:
    stack = system.view.stack
    name = stack.owner(full.nic)
    bond = system.view.nic(name)
    if stack.kind(name) not in SPREADERS or "backup" in (bond.bond_mode or ""):
        return None
    sent = {p.nic: p.bytes for p in system.ports if p.direction == full.direction}
    idle = [nic for nic in bond.lower if sent.get(nic, full.bytes) < ROOMY * full.bytes]
    return (name, idle) if idle else None
