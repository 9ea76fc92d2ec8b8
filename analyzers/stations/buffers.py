"""socket-buffer: a TCP window or send buffer under one round trip's data, or a full UDP buffer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from narrows.analyzers.diagnosis import Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines, doubt, objection
from narrows.analyzers.graph.busy_flows import Flows, mean_of, share_of_traffic
from narrows.analyzers.graph.system import System
from narrows.analyzers.phrases import counted
from narrows.analyzers.stations.kind import FEW_DROPS, IDLE_HARDWARE, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import DROPS_CERTAIN, DROPS_SUSPECT, FULL, MOST, ROOMY
from narrows.model.units import duration, percent, quantity, size

KINDS = (
    StationKind(
        "socket-buffer",
        "Socket buffer",
        "a socket buffer",
        "A connection can have no more data on its way than its buffers hold.",
        (Trait.DROPS, Trait.PACKET_PATH, Trait.SOFTWARE, Trait.MOVES_WITH_LOAD),
        (IDLE_HARDWARE,),
        "waits for",
        explains=("loss",),
        seen_in=("flow",),
    ),
)
_SUMMARIES = {
    "peer-window": "The peer's receive window is too small for the round-trip time.",
    "send-buffer": "The TCP send buffer is too small for the round-trip time.",
    "peer-buffer": "The sender keeps little in flight, as if its send buffer were too small.",
    "receive-window": "This host's TCP receive buffer is too small for the round-trip time.",
}
# Rate times round trip reaches only part of a buffer, since its size includes bookkeeping.
WINDOW_FILLED = 0.5
# A round trip this many times its shortest is time in a queue, which more window only lengthens.
QUEUEING_DELAY = 10.0
_FAR, _LEAST_BUFFER = 2e-3, 16384  # seconds, and bytes
_PEER_UNSEEN = objection("The sender's socket was not seen. It may also be slow, or pace itself.")
_SAME_SIZE = 1.05  # autotuning grows a buffer by more than this at each step


def examine(system: System, survey: Survey) -> None:
    sending, receiving = system.sending, system.receiving
    if len(sending):
        _sender(system, survey, sending)
    if len(receiving):
        _receiver(system, survey, receiving)
    _udp(system, survey)
    if len(sending) or len(receiving):
        survey.clear(
            "socket-buffer", "The busiest connections were not held by a window or buffer."
        )


def _sender(system: System, survey: Survey, flows: Flows) -> None:
    in_flight = flows["rate"] * flows["rtt"]
    held = flows["window_limited"] >= MOST
    filled = in_flight >= WINDOW_FILLED * flows["largest_peer_window"]
    load = system.view.run.load
    peer_is_full = load is not None and (load.peer_cpu or 0) >= FULL
    small_window = held & filled & _stays_open(flows, "peer_window") & (not peer_is_full)
    if share_of_traffic(flows, small_window) >= MOST:
        limited = float(flows["window_limited"][small_window].mean())
        said = f"The sender was waiting for that window to open {percent(limited)} of the time."
        evidence = [Evidence("queue", said, "flow.window_limited", limited)]
        if _delay_is_queueing(flows[small_window]).all():
            evidence.append(doubt("Most of that round trip is a queue, which a window lengthens."))
        _accuse(system, survey, flows[small_window], "peer-window", "peer_window", evidence)
        return
    if share_of_traffic(flows, held) >= MOST:
        survey.pointers.append(
            f"The peer's window was shut for {percent(flows['window_limited'][held].mean())} of "
            "the time, and not for want of buffer: the receiving program reads too slowly."
        )
        return
    # When the network is the limit, the buffer fills with data that has not been sent yet.
    all_in_flight = in_flight >= WINDOW_FILLED * flows["send_buffer"]
    little_unsent = np.nan_to_num(flows["unsent"]) <= MOST * flows["send_queue"]
    window_has_room = ~(in_flight > FULL * flows["cwnd"]) | (flows["cwnd"] >= flows["send_buffer"])
    small_buffer = all_in_flight & little_unsent & window_has_room
    small_buffer |= flows["buffer_limited"] >= MOST
    if share_of_traffic(flows, small_buffer) >= MOST:
        said = "The buffer held data that awaited acknowledgement, not data waiting to be sent."
        evidence = [Evidence("contrast", said, "flow.unsent")]
        _accuse(system, survey, flows[small_buffer], "send-buffer", "send_buffer", evidence)


def _stays_open(flows: Flows, window: str) -> NDArray[np.bool_]:
    """A slow reader's window keeps closing. One that is merely small stays at its full size."""
    least = flows[f"least_{window}"]
    return np.asarray((least > 0) & (least >= MOST * flows[f"largest_{window}"]))


def _delay_is_queueing(flows: Flows) -> NDArray[np.bool_]:
    return np.asarray(flows["rtt"] > QUEUEING_DELAY * flows["min_rtt"])


def _receiver(system: System, survey: Survey, flows: Flows) -> None:
    flows, window = flows.copy(), flows["own_window"]
    flows["rtt"] = np.where(flows["receive_rtt"] > 0, flows["receive_rtt"], flows["rtt"])
    flows["own_window"] = window = np.where(np.isnan(window), flows["receive_buffer"] / 2, window)
    filled = flows["rate"] * flows["rtt"] >= (1 + WINDOW_FILLED) / 2 * window
    drained = np.nan_to_num(flows["receive_queue"]) <= MOST * flows["receive_buffer"]
    prompt = (drained | _stays_open(flows, "own_window")) & ~_delay_is_queueing(flows)
    # The kernel grows a buffer that is too small, until it reaches its cap.
    stuck = flows["largest_receive_buffer"] <= _SAME_SIZE * flows["receive_buffer"]
    small = filled & prompt & stuck
    if share_of_traffic(flows, small) >= MOST:
        said = "The program read its data promptly, and the buffer did not grow."
        _accuse(system, survey, flows[small], "receive-window", "own_window", [said])
        return
    # Far away, with no queue, no loss and a window to spare, only the sender holds data back.
    flows["send_buffer"] = sent = flows["rate"] * flows["rtt"]
    far = (flows["min_rtt"] >= _FAR) & (ROOMY * flows["rtt"] <= flows["min_rtt"])
    held = (
        far & drained & (flows["out_of_order"] == 0) & (sent >= _LEAST_BUFFER) & (2 * sent < window)
    )
    bulk = not (system.work.counts_operations or system.work.offered)
    if bulk and share_of_traffic(flows, held) >= MOST:
        _accuse(system, survey, flows[held], "peer-buffer", "send_buffer", [_PEER_UNSEEN])


def _accuse(
    system: System,
    survey: Survey,
    flows: Flows,
    variant: str,
    column: str,
    more: Sequence[Evidence | str],
) -> None:
    rate, rtt, window = (mean_of(flows[name]) for name in ("rate", "rtt", column))
    if not rtt > 0 or not window > 0:
        return
    inferred = variant == "peer-buffer"
    what = variant.replace("-", " ").replace("peer", "peer's")
    used, names = float(flows["rate"].sum()) * 8, tuple(flows["name"])
    station = survey.add(
        variant,
        Station(
            "socket-buffer",
            f"{what} of {names[0] if len(flows) == 1 else counted(len(flows), 'connection')}",
            used,
            max(window / rtt * len(flows) * 8, used),
            "bit/s",
            f"{size(window)} for each round trip of {duration(rtt)}",
            Subject(
                flows=names,
                nics=tuple(port.nic for port in system.ports[:1]),
                direction="rx" if inferred or variant == "receive-window" else "tx",
                variant=variant,
            ),
            modelled=inferred,
            points_away=variant.startswith("peer"),
        ),
    )
    # Whatever else is full lengthens the round trip with its queue, and so lowers this ceiling.
    if (shortest := mean_of(flows["min_rtt"])) > 0 and station.ceiling and shortest < MOST * rtt:
        station.ceiling_range = (station.ceiling, station.ceiling * rtt / shortest)
    said = (
        f"The {'data in flight' if inferred else what} is {size(window)} and a round trip takes "
        f"{duration(rtt)}, which allows a connection about {quantity(window / rtt * 8, 'bit/s')}; "
        f"it reached {quantity(rate * 8, 'bit/s')}."
    )
    filled = Evidence("ceiling", said, "flow.rtt", rate, window / rtt)
    survey.report(Saturation.FULL, station, _SUMMARIES[variant], [filled, *more])


def _udp(system: System, survey: Survey) -> None:
    view = system.view
    dropped, delivered = (
        sum(view.amount("net.counter", f"{family}.{name}") or 0.0 for family in ("Udp", "Udp6"))
        for name in ("RcvbufErrors", "InDatagrams")
    )
    comparable = view.basis("nic.rx_packets") == view.basis("net.counter")
    arrived = float(view.amounts("nic.rx_packets").sum()) if comparable else 0.0
    if not dropped or dropped < DROPS_SUSPECT * max(dropped + delivered, arrived):
        return
    share = dropped / (dropped + delivered)
    overflowing = view.amounts("flow.drops")
    udp = [key for key, flow in view.inventory.flows.items() if flow.protocol == "udp"]
    flows = [key for key in udp if overflowing.get(key, 0) > 0]
    station = survey.add(
        "udp-receive",
        Station(
            "socket-buffer",
            "UDP receive buffer",
            share,
            None,
            "share",
            "bursts overflow a buffer at any mean rate, so it has no fixed ceiling",
            Subject(flows=tuple(flows), direction="rx", variant="udp-receive"),
            signs=[f"{percent(share)} of datagrams dropped"],
            scales=False,
        ),
    )
    said = f"{percent(share)} of arriving datagrams were dropped at a full socket buffer."
    evidence: Lines = [Evidence("queue", said, "net.counter", share)]
    if flows and (held := view.rate("flow.receive_buffer", flows[0])):
        evidence.append(f"The buffer of {flows[0]} holds {size(held)}.")
    if system.cpu_bound is None:
        evidence.append(
            objection("CPU use was not measured, so the reader may simply be too slow.")
        )
    else:
        said = "The reader was not short of CPU, so the packets arrive in bursts."
        evidence.append(Evidence("contrast", said, "cpu.idle"))
    if share < DROPS_CERTAIN or dropped < DROPS_CERTAIN * arrived:
        evidence.append(FEW_DROPS)
    summary = "Datagrams reach this host, but overflow the socket's receive buffer."
    survey.report(Saturation.FULL, station, summary, evidence)
