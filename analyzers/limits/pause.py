"""flow-control: the link partner pauses this host's sending."""

from narrows.analyzers.case import Case, Rank
from narrows.analyzers.diagnosis import Resource, Subject
from narrows.analyzers.thresholds import PAUSE_FRAMES, PAUSED
from narrows.analyzers.traffic import Traffic, carrying
from narrows.model.units import percent, quantity

_LONGEST_PAUSE_BITS = 65535 * 512


def examine(case: Case) -> None:
    senders = [port for port in carrying(case.ports) if port.direction == "tx"]
    counted = [port for port in senders if case.view.rate("nic.rx_pause", port.nic) is not None]
    paused = [port for port in senders if _is_paused(case, port)]
    if counted and not paused:
        case.clear("flow-control", "Too few pause frames arrived during the run to matter.")


def _is_paused(case: Case, port: Traffic) -> bool:
    frames = case.view.rate("nic.rx_pause", port.nic) or 0.0
    time = case.view.rate("nic.rx_paused_time", port.nic)
    speed = case.view.nic(port.nic).speed
    at_most = min(frames * _LONGEST_PAUSE_BITS / speed, 1.0) if speed else None
    share = time if time is not None else at_most
    if (frames < PAUSE_FRAMES) if share is None else (share < PAUSED):
        return False
    evidence = [f"{port.nic} received {quantity(frames, 'pause frames a second')} during the run."]
    if time is not None:
        evidence.append(f"They held the port still for {percent(time)} of the time.")
    elif share is not None:
        evidence.append(f"That is enough to stop it for up to {percent(share)} of the time.")
    # The pauses explain the run only if the port was sending for the rest of the time.
    sending = port.wire_bits / speed if speed else None
    explains = sending is not None and share is not None and sending + share >= 1 - 2 * PAUSED
    if sending is not None:
        evidence.append(f"It was sending for {percent(sending)} of the time.")
    resource = case.add(
        Resource(
            "flow-control",
            port.nic,
            None if time is None or sending is None else port.bytes * 8,
            None if time is None or sending is None else port.bytes * 8 * (1 - time) / sending,
            "bit/s",
            "the line rate over the time that the port was not paused",
            Subject(nics=(port.nic,), direction="tx"),
            signs=[quantity(frames, "pause frames/s")],
            scales=False,
        )
    )
    case.suspect(
        Rank.PAUSE if explains or sending is None else Rank.WEAK,
        resource,
        "high" if explains and time is not None else "medium" if explains else "low",
        f"The switch or peer is holding {port.nic} back with pause frames.",
        evidence,
    )
    return True
