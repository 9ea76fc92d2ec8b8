"""How far a CPU's ceiling rises when its work is spread, batched or removed."""

import math

import numpy as np

from narrows.analyzers.advice.case import Case
from narrows.analyzers.diagnosis import Direction
from narrows.analyzers.graph.traffic import USUAL_MTU
from narrows.analyzers.solve.headroom import EXACT, Span
from narrows.analyzers.thresholds import MOST

# One trip through the stack costs as much as copying this many bytes. A Linux core takes about
# 0.8 µs for a packet, and moves 2.5 to 5 GB/s through a socket when packets cost next to nothing.
STACK_PACKET = Span(2000, 4000)
# What is left for each frame once offloads batch the stack: the driver's own work. Published
# single-stream rates with offloads on are 1.3 to 1.7 times higher at MTU 9000 than at 1500.
DRIVER_PACKET = Span(500, 1500)
# Solaris and AIX: one published thread went 1.3 (receiving) to 1.7 times faster with jumbo frames.
UNIX_PACKET = Span(600, 1600)
# Far beyond 1 µs for each packet, something else (a firewall, a tunnel) is paid by the packet.
_DEAR_PACKET_SECONDS = 20e-6
# Measured in the lab, where spreading cut the wake-ups for each packet by three to twelve times.
_BATCHED = Span(1.1, 1.3)
LARGEST_BATCH = 65536
JUMBO_MTU = 9000
# Where the number of flows is not known, the hash is taken to use this much of the CPUs.
_ROUGH_SPREAD = 0.6


def kernel_share(case: Case) -> float:
    """Of the limit's CPU time, the part that larger packets or fewer copies could shrink."""
    user, total = (case.view.rates(f"thread.{name}") for name in ("user", "cpu"))
    threads = [key for key in case.subject.threads if key in user and key in total]
    if threads and total[threads].sum() > 0:
        return max(1 - float(user[threads].sum() / total[threads].sum()), 0.0)
    frame = case.view.cpus
    chosen = np.isin(frame.index, case.subject.cpus or frame.index)
    in_user, in_all = (np.nansum(frame[state].to_numpy()[chosen]) for state in ("user", "busy"))
    if in_all > 0:
        return 1 - float(in_user / in_all)
    whole = case.diagnosis.efficiency
    busy = (whole.user_share or 0) + (whole.system_share or 0)
    return (whole.system_share or 0) / busy if busy else 1.0


def full_frames(case: Case, nic: str, direction: Direction) -> float | None:
    """The mean packet size, if data goes this way in packets that the MTU cuts short."""
    size = case.packet_bytes(nic, direction)
    mtu = case.view.nic(nic).mtu
    # A virtual link passes whole batches, and then there is nothing left to merge.
    cut = size and (mtu or USUAL_MTU) / 2 <= size <= 1.1 * (mtu or JUMBO_MTU)
    # A request or a reply is sent alone, so one that fits a packet or two has nothing to merge.
    work, moved = case.system.work, case.view.rate(f"nic.{direction}_bytes", nic)
    each = moved / work.rate if moved and work.rate and work.counts_operations else math.inf
    small = case.load is not None and case.load.operation != "op" and each < 2 * (mtu or USUAL_MTU)
    return size if cut and not small and case.carries(nic, direction) else None


def stack_packet(case: Case, nic: str) -> Span:
    """What sending one packet costs. Over a veth, the sender's CPU also does the receiving."""
    trips = 2 if case.view.stack.kind(nic) == "veth" else 1
    return STACK_PACKET.times(Span(trips, trips))


def saving(share: Span) -> Span:
    """The relief from removing this share of the time."""
    return Span(*(1 / (1 - part) if part < 1 else math.inf for part in share))


def packets_are_dear(case: Case) -> bool:
    whole = case.diagnosis.efficiency
    seconds = (whole.busy_cpus or 0) * kernel_share(case)
    return seconds > _DEAR_PACKET_SECONDS * (whole.packets_per_second or math.inf)


def larger_packets(case: Case, now: float, then: Span, weight: Span) -> Span:
    """The relief when `now` bytes for each trip through the stack become `then`."""
    kernel = kernel_share(case)
    per_packet = [cost / (cost + now) for cost in weight]
    if packets_are_dear(case):
        per_packet[1] = 1.0
    pairs = zip(per_packet, then, strict=True)
    return saving(Span(*(kernel * part * max(1 - now / size, 0) for part, size in pairs)))


def batching(case: Case) -> Span:
    """How much cheaper each byte gets once a full receive CPU no longer trickles packets out.

    It hands them on one at a time, so each wakes the reader on an idle CPU and every second one is
    acknowledged. With no CPU idle, the reader takes several at once and the card merges more.
    """
    switches = case.view.rate("cpu.context_switches")
    delivered = case.view.rate("net.counter", "Ip.InDelivers")
    trickles = switches and delivered and switches >= MOST * delivered
    return _BATCHED if trickles and not case.udp else EXACT


def spreading(flows: int | None, now: float, then: int) -> Span:
    """The relief when a hash spreads flows over `then` CPUs in place of `now`.

    At best every CPU fills. At worst the fullest sets the pace, and holds the expected
    maximum of `flows` balls thrown into `then` bins.
    """
    best = min(then, flows or then)
    worst = _ROUGH_SPREAD * then
    if flows:
        mean = flows / then
        worst = flows / min(max(mean + math.sqrt(2 * mean * math.log(then)), 1), flows)
    return Span(max(worst / now, 1.0), max(best / now, 1.0))
