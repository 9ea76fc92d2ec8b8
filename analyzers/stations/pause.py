"""flow-control: the link partner pauses this host's sending, or an RDMA fabric slows it."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Basis, Evidence, Lines
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.traffic import Traffic, carrying
from narrows.analyzers.graph.view import under
from narrows.analyzers.phrases import listed
from narrows.analyzers.stations.kind import StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import DROPS_SUSPECT, FULL
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "flow-control",
        "Flow control",
        "flow control",
        "One end of the link is short of room, and keeps telling the other to pause.",
        (Trait.PACKET_PATH, Trait.DEVICE),
        (
            WrongFix(
                "Tuning the sender", "No drops does not mean no limit: the port is told to wait."
            ),
        ),
    ),
)
_LONGEST_PAUSE_BITS = 65535 * 512
# Time paused by the link partner that would show in a benchmark.
PAUSED = 0.05
# Pause frames a second that matter when the port's speed, and so their length, is unknown.
PAUSE_FRAMES = 100.0


def examine(system: System, survey: Survey) -> None:
    senders = [port for port in carrying(system.ports) if port.direction == "tx"]
    counted = [port for port in senders if system.view.rate("nic.rx_pause", port.nic) is not None]
    paused = [port for port in senders if _is_paused(system, survey, port)]
    slowed = [port for port in senders if _is_slowed(system, survey, port)]
    if counted and not paused and not slowed:
        survey.clear("flow-control", "Too few pause frames arrived during the run to matter.")


def _is_paused(system: System, survey: Survey, port: Traffic) -> bool:
    frames = system.view.rate("nic.rx_pause", port.nic) or 0.0
    time = system.view.rate("nic.rx_paused_time", port.nic)
    speed = system.view.nic(port.nic).speed
    at_most = min(frames * _LONGEST_PAUSE_BITS / speed, 1.0) if speed else None
    share = time if time is not None else at_most
    if (frames < PAUSE_FRAMES) if share is None else (share < PAUSED):
        return False
    said = f"{port.nic} received {quantity(frames, 'pause frames a second')} during the run."
    basis: Basis = "inferred" if speed is None else "counted"
    evidence: Lines = [Evidence("queue", said, "nic.rx_pause", frames, basis=basis)]
    if time is not None:
        evidence.append(f"They held the port still for {percent(time)} of the time.")
    elif share is not None:
        evidence.append(f"That is enough to stop it for up to {percent(share)} of the time.")
    priorities = under(system.view.rates("nic.rx_priority_pause"), port.nic)
    if priorities.any():
        evidence.append(f"They were for priority {listed(list(priorities.index[priorities > 0]))}.")
    # The pauses explain the run only if the port was sending for the rest of the time.
    sending = port.wire_bits / speed if speed else None
    explains = sending is not None and share is not None and sending + share >= 1 - 2 * PAUSED
    if sending is not None:
        said = f"It was sending for {percent(sending)} of the time."
        evidence.append(
            Evidence("ceiling" if explains else "context", said, "nic.tx_bytes", sending)
        )
    station = survey.add(
        port.nic,
        Station(
            "flow-control",
            port.nic,
            None if time is None or sending is None else port.bytes * 8,
            None if time is None or sending is None else port.bytes * 8 * (1 - time) / sending,
            "bit/s",
            "the line rate over the time that the port was not paused",
            Subject(nics=(port.nic,), direction="tx"),
            signs=[quantity(frames, "pause frames/s")],
            scales=False,
            points_away=True,
        ),
    )
    survey.report(
        Saturation.PARTLY if explains or sending is None else Saturation.NEAR,
        station,
        f"The switch or peer is holding {port.nic} back with pause frames.",
        evidence,
    )
    return True


def _is_slowed(system: System, survey: Survey, port: Traffic) -> bool:
    counts, speed = (
        under(system.view.rates("rdma.counter"), port.nic),
        system.view.nic(port.nic).speed,
    )
    if speed and port.wire_bits >= FULL * speed:
        return False  # at line rate, the sender is bound to be held back
    notices, waits = (float(counts.get(name, 0)) for name in ("rp_cnp_handled", "port_xmit_wait"))
    if notices >= max(DROPS_SUSPECT * port.frames, PAUSE_FRAMES):
        saturation, sign = Saturation.PARTLY, f"acted on {quantity(notices, 'congestion notices')}"
    elif waits >= port.frames > 0:
        # A tick's length differs between cards, so this says that it waited, and not how long.
        saturation, sign = Saturation.NEAR, f"waited for credits for {quantity(waits, 'ticks')}"
    else:
        return False
    subject = Subject(nics=(port.nic,), direction="tx", variant="congestion")
    basis = "the fabric sets the rate, and does not say what it is"
    station = Station("flow-control", port.nic, None, None, "bit/s", basis, subject, scales=False)
    station.points_away = True
    said = f"{port.nic} {sign} a second, while it sent {quantity(port.bytes * 8, 'bit/s')}."
    survey.report(
        saturation,
        survey.add(f"{port.nic}/congestion", station),
        f"Congestion in the RDMA fabric is holding {port.nic} back.",
        [Evidence("queue", said, "rdma.counter")],
    )
    return True
