"""What a load tool's own figures suggest, before any counter of the host is read."""

from collections.abc import Iterator

from narrows.analyzers.diagnosis import Standout
from narrows.analyzers.graph.flows import resent_share
from narrows.analyzers.graph.view import View
from narrows.analyzers.thresholds import (
    DROPS_SUSPECT,
    ETHERNET_SPEEDS,
    FULL,
    MOST,
    ROOMY,
    SLOW_DISK,
)
from narrows.model.metrics import ALL
from narrows.model.units import duration, number, percent, quantity
from narrows.model.workload import Load

# When Linux sends a lost SYN again, and the least that it waits for a lost segment. In seconds.
_SYN_RETRIES, _LEAST_RTO, _DELAYED_ACK = (1.0, 3.0, 7.0, 15.0), 0.2, 0.04
_JUST_OVER = 1.12
_LONG_TAIL = 10  # times the median
_NOTABLE_FAILURES = 0.01
_LARGE_BLOCK = 128 * 1024  # bytes; from here on a transfer takes longer than the wait for it
_STALLED = 0.05  # of the rate in the other intervals
# What headers leave of a link for the payload, at an MTU of 1500 and of 9000.
_PAYLOAD_SHARES = ((0.925, 0.96), (0.985, 0.995))
_FAST_STREAM = 5e9  # bit/s; from about here one stream can fill a CPU


def load_signs(view: View, load: Load) -> list[Standout]:
    """The most telling first."""
    stalls = [*_stalls(view, load)][:1]
    if load.protocol == "disk":
        return [*stalls, *[*_storage(load)][:1]]
    if load.operation == "op":
        signs = [*_transfer(load)]
        return stalls or signs[:1] + [one for one in signs[1:] if one.id == "resent"]
    signs = [*_failures(load), *stalls, *[*_tail(load)][:1], *_clients(load)]
    return signs or [*_closed_loop(load)]


def _stalls(view: View, load: Load) -> Iterator[Standout]:
    """Intervals without progress, once the work has begun."""
    for metric in () if load.by_server else ("load.operations", "load.bytes"):
        if (history := view.history(metric, [ALL])) is None or not history.max() > 0:
            continue
        rates = history[history.cummax() > 0].dropna()
        stalled = rates <= _STALLED * rates[rates > 0].median()
        # A run's last interval may be only its winding down.
        if not stalled.iloc[:-1].any() or (metric == "load.operations" and rates.max() < 10):
            continue
        at_once = load.operation == "op" and load.protocol == "tcp" and stalled.iloc[1:].all()
        yield Standout(
            "stalls",
            f"Next to nothing was done in {stalled.sum():,} of {len(rates):,} intervals.",
            "A connection that opens and then carries nothing suggests that large packets are lost "
            "on the path. Check the MTU with `ping -M do -s SIZE`."
            if at_once
            else "Something stopped the work for a while, such as a flush to disk, a pause, a lock "
            "or lost packets. Look at what the hosts did at those times.",
        )


def _failures(load: Load) -> Iterator[Standout]:
    if (load.loss or 0) >= _NOTABLE_FAILURES and not load.loss_doubt:
        yield Standout(
            "some-failed",
            f"{percent(load.loss or 0)} of the {load.operation}s failed.",
            "The server turns work away or drops it at this load, and its log should say why.",
            kinds=("errors",),
        )
    if (late := load.details.get("late_share", 0.0)) >= _NOTABLE_FAILURES:
        yield Standout(
            "some-late",
            f"{percent(late)} of the answers came after the tool's timeout.",
            "Some requests wait far longer than the rest, as they do at a full pool or backlog.",
        )
    rate, offered = load.operations_per_second, load.offered_operations_per_second
    if rate and offered and rate < FULL * offered:
        yield Standout(
            "behind",
            f"Only {percent(rate / offered)} of the offered rate was answered.",
            "The server or the load tool cannot keep up, so the latencies are mostly queueing. "
            "Lower the rate until they level off.",
        )


def _is_just_over(seconds: float, timer: float) -> bool:
    return timer <= seconds <= _JUST_OVER * timer


def _tail(load: Load) -> Iterator[Standout]:
    """Times that cluster just above one of TCP's timers are that timer's."""
    usual = load.latency_p50 or load.latency
    if usual is None:
        return
    rank, tail = (99, load.latency_p99) if load.latency_p99 else (95, load.latency_p95)
    tails = {f"The {rank}th percentile": tail, "The slowest answer": load.latency_max}
    most = "most took about" if load.latency_p50 else "the mean was"
    for name, took in tails.items():
        if not took or took < _LONG_TAIL * usual:
            continue
        said = f"{name} took {duration(took)}, where {most} {duration(usual)}."
        if timer := next((one for one in _SYN_RETRIES if _is_just_over(took, one)), None):
            suggests = (
                f"Just over {duration(timer)} is the mark of a connection attempt that was dropped "
                "and sent again, usually at a full listen backlog."
            )
            yield Standout("syn-retry", said, suggests, ("listener.queue", "net.counter"))
        elif took == tail and _is_just_over(took, _LEAST_RTO):
            suggests = "Just over 200 ms is how long TCP waits before it resends a lost packet."
            yield Standout("resend-timer", said, suggests, ("net.counter",))
        elif took == tail:
            suggests = "A few wait far longer than the rest: for a pause, a quota or a full pool."
            yield Standout("long-tail", said, suggests)
    slow = load.latency_p90 or tail
    if _is_just_over(usual, _DELAYED_ACK) and (slow or usual) <= 1.25 * _DELAYED_ACK:
        is_steady = (slow or load.latency_max or 1.0) <= 1.25 * _DELAYED_ACK
        if not is_steady and round(_under_way(load) or 0) != 1:
            return
        which = "Nearly every" if is_steady else "The average"
        yield Standout(
            "delayed-ack",
            f"{which} answer took about {duration(usual)}.",
            "A steady 40 ms is the mark of Nagle's algorithm waiting for a delayed ACK. Set "
            "TCP_NODELAY, or send each message in one write.",
            ("flow.rtt",),
            kinds=("round-trip",),
        )


def _under_way(load: Load) -> float | None:
    """As the tool says, or else by Little's law."""
    rate, took = load.operations_per_second, load.latency
    return load.in_flight or (rate * took if rate and took else None)


def _clients(load: Load) -> Iterator[Standout]:
    """Little's law, for clients that each wait for an answer before they ask again."""
    rate, clients = load.operations_per_second, load.in_flight
    if not (rate and clients) or load.offered_operations_per_second or load.by_server:
        return
    each = duration(clients / rate)
    if (branches := load.details.get("branches", clients)) < clients:
        yield Standout(
            "few-rows",
            f"{clients:,.0f} clients ran at a scale factor of {branches:,.0f}.",
            "Each transaction updates one of that many branch rows and holds it until its commit, "
            "so the clients queue for row locks. Use a scale of at least the number of clients.",
        )
    elif clients == 1:
        yield Standout(
            "one-at-a-time",
            f"One {load.operation} was in flight at a time, and each took {each}.",
            "That round trip sets the rate, which says nothing of capacity. Use more clients.",
            kinds=("round-trip",),
        )
    elif load.latency and rate * load.latency < MOST * clients:
        yield Standout(
            "idle-clients",
            f"On average only {rate * load.latency:,.1f} of {clients:,.0f} clients were waiting "
            "for an answer.",
            "The others were pausing, connecting or stuck, or the load tool itself is the limit.",
        )


def _closed_loop(load: Load) -> Iterator[Standout]:
    clients, rate = _under_way(load), load.operations_per_second
    took = load.latency or (clients / rate if clients and rate else None)
    if not (clients and took) or load.offered_operations_per_second or load.by_server:
        return
    if not load.in_flight:
        said = f"At that rate and {duration(took)} each, the mean in flight was {number(clients)}."
    elif load.latency:
        said = (
            f"{clients:,.0f} clients that each wait {duration(took)} for an answer set this rate."
        )
    else:
        said = f"At that rate, each of {clients:,.0f} clients got an answer every {duration(took)}."
    yield Standout(
        "closed-loop",
        said,
        "Run it with half as many. If the rate holds, the server is saturated and the rest of "
        "that time is queueing; if it halves, the time is each answer's own."
        if round(clients) > 1
        else "With so few, the rate says nothing of capacity. Use more clients.",
    )


def _storage(load: Load) -> Iterator[Standout]:
    rate, depth = load.operations_per_second, load.in_flight
    if not rate or load.offered_operations_per_second or load.offered_bits_per_second:
        return
    # Little's law gives the depth where the output does not.
    depth = depth or max(round(rate * (load.latency or 0)), 0)
    moved, block = quantity((load.bits_per_second or 0) / 8, "B/s"), load.message_bytes or 0
    if (load.local_cpu or 0) >= FULL * (load.streams or 1) or not depth:
        return
    each = f"of {quantity(block, 'B')} " * bool(block) + f"took {duration(depth / rate)}"
    if depth > 1:
        yield Standout(
            "deep-queue",
            f"With {depth:,.0f} in flight, each operation {each}, for {moved}.",
            "If a deeper queue adds only latency, this is the ceiling of the device, or of a cap "
            "on its operations or bytes, as cloud volumes have.",
            kinds=("disk",),
        )
    elif block < _LARGE_BLOCK:
        yield Standout(
            "one-at-a-time",
            f"One operation was in flight at a time, and each {each}.",
            f"That latency, with any flush, sets the {moved}, and the disk's bandwidth does not. "
            + (
                "It is as quick as flash should be, so the low rate is no fault of the disk."
                if 1 / rate < SLOW_DISK
                else "Larger blocks, more in flight or fewer flushes would raise it."
            ),
        )


def _transfer(load: Load) -> Iterator[Standout]:
    rate = load.bits_per_second
    if not rate or load.protocol not in ("tcp", "udp") or load.offered_bits_per_second:
        return
    moved = quantity(rate, "bit/s")
    for speed in ETHERNET_SPEEDS:
        if any(low <= rate / speed <= high for low, high in _PAYLOAD_SHARES):
            yield Standout(
                "usual-line-rate",
                f"{moved} is all that a link of {quantity(speed, 'bit/s')} carries after headers.",
                "Some link on the path probably runs at that speed, and is full.",
                ("facts.port",),
                kinds=("line-rate",),
            )
    if (resent := resent_share(load)) >= DROPS_SUSPECT:
        yield Standout(
            "resent",
            f"{load.tool} resent {load.retransmits:,} segments, about {percent(resent)} of all.",
            "Look for drops at the receiver's ring, at a switch with small buffers or a slower "
            "port, or at a policer. Unless a link is full anyway, each loss slows TCP down.",
            ("nic.counter", "flow.rtt"),
            kinds=("loss",),
        )
    if (load.peer_cpu or 0) >= ROOMY:
        said = f"{load.tool} reports {percent(load.peer_cpu or 0)} of a CPU at the far end."
        yield Standout("busy-peer", said, "Its one thread there is probably the limit.")
    if load.tool == "iperf3" and (load.streams or 1) > 1 and rate >= _FAST_STREAM:
        yield Standout(
            "one-thread",
            f"iperf3's {load.streams} streams carried {moved}.",
            "Before version 3.16 one thread runs them all, so one CPU at either end may be the "
            "limit, and not the network. Several iperf3 processes at once would tell.",
        )
    if load.protocol == "tcp" and load.streams == 1:
        cause = (
            "one CPU at either end, which copies the data or takes the interrupts"
            if rate >= _FAST_STREAM
            else "its window over the round trip, a slow CPU or a shaper"
        )
        lossless = ", with no retransmits" * (load.retransmits == 0)
        yield Standout(
            "one-stream",
            f"One TCP stream carried {moved}{lossless}.",
            f"Unless a link is full, a single stream is held by {cause}. Several streams, from "
            "separate processes, would tell.",
        )
