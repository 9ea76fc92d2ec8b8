"""The size of receive queues, and how long a card waits before it interrupts."""

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.settings import change
from narrows.analyzers.advice.traffic import (
    PROMPT_RELIEF,
    PROMPT_TRADE,
    lost_share,
    recovering,
    waits_on_round_trips,
)
from narrows.analyzers.graph.drops import Drops, card_drops, ring_drops
from narrows.analyzers.phrases import nic_name
from narrows.analyzers.solve.headroom import UNKNOWN
from narrows.analyzers.stations import INTERRUPT_KINDS
from narrows.analyzers.thresholds import DROPS_SUSPECT, FEW_IN_FLIGHT
from narrows.model.units import number, percent

SUBJECT, PLACE = "Rings and coalescing", 70

# Four times the ring rides out four times the stall; more mostly costs cache.
_GROWTH = 4
_DDIO_MISSES = 0.3
_DDIO_TRAFFIC = 2e6  # cache lines a second, about 1 Gbit/s: fewer cannot load the memory
_SMALL_RING = 256
_FEW_PER_INTERRUPT = 4
_MANY_INTERRUPTS = 20_000
_BATCHING_USECS = 50
_PROMPT_USECS = 8


def _overflow(case: Case, nic: str) -> Drops:
    """The drops that a larger ring could prevent."""
    found = [ring_drops(case.view, nic, case.view.any_basis)]
    if case.view.stack.traits(nic).ring_backs_up:
        found.append(card_drops(nic, case.view.any_basis))
    elif not card_drops(nic, case.view.any_basis):
        found.append(Drops("nic.rx_missed", case.view.any_basis("nic.rx_missed").get(nic, 0.0)))
    drops = max(filter(None, found), key=lambda one: one.packets, default=Drops("nic.rx_drops", 0))
    if drops.packets:
        case.counts(drops.metric)
    return drops


def _is_adaptive(case: Case, nic: str) -> bool:
    present = case.view.nic(nic).coalescing
    modes = case.view.stack.traits(nic).adaptive_usecs
    return bool(present.get("adaptive-rx")) or present.get("rx-usecs") in modes


@rule(
    "larger-ring",
    "Enlarge the receive ring",
    limits=("ring-overflow",),
    trigger="A ring dropped packets for want of a buffer, and is not known to be at its largest.",
    threshold=f"{percent(DROPS_SUSPECT)} of the packets: that already slows a fast TCP flow.",
    why="A larger ring holds a burst until the CPU gets to it. It does nothing for a full CPU.",
    risk="Large rings add latency and push packets out of the cache.",
    watch="The ring's drop counter, in `ethtool -S`.",
    standing=True,
)
def larger_ring(case: Case) -> Fix | None:
    for name in case.nics if case.subject.variant != "backlog" else ():
        nic, (metric, drops) = case.view.nic(name), _overflow(case, name)
        lost = lost_share(case, metric, name, drops)
        now, most = nic.ring_sizes.get("rx"), nic.max_ring_sizes.get("rx")
        if not drops or (not case.limit and lost < DROPS_SUSPECT) or (now and now == most):
            continue
        fix = Fix(
            f"{nic_name(name, 'The')} dropped {case.amount(metric, drops, 'packets')}"
            + (f", {percent(lost)} of those that arrived." if lost else "."),
            # TCP backs off at each loss, so its gain is not the share that was lost.
            relief=recovering(lost) if case.udp and 0 < lost < 1 else UNKNOWN,
            ends_drops=True,
            assumes="The bursts fit the larger ring.",
            nics=(name,),
        )
        if now and most:
            fix.measured += f" Each ring holds {now} of a possible {most}."
            fix.changes = [change("ring-size", name, "rx", old=now, new=min(_GROWTH * now, most))]
        else:
            fix.steps = ["Read the sizes with `ethtool -g`, and raise rx with `ethtool -G`."]
        return fix
    return None


@rule(
    "ddio-misses",
    "Shrink the receive rings so that packets stay in the cache",
    limits=("memory", "cpu", *INTERRUPT_KINDS),
    trigger="Devices' accesses often miss the last-level cache.",
    threshold=f"{percent(_DDIO_MISSES)} miss: a published sweep of ring counts stopped scaling "
    "there.",
    why="DDIO writes packets into a small part of the cache. Once the rings outgrow it, every "
    "packet goes through DRAM twice.",
    risk="Smaller rings drop sooner in a burst.",
    watch="DDIO misses, cycles per packet and the ring's drop counter.",
    standing=True,
    stands_out=(),
)
def smaller_ring(case: Case) -> Fix | None:
    if not case.view.basis("ddio.misses"):
        return None
    shares = case.view.amounts("ddio.misses") / case.view.amounts("ddio.requests")
    busy = case.view.rates("ddio.requests").reindex(shares.index) >= _DDIO_TRAFFIC
    shares = shares[busy & (shares >= _DDIO_MISSES) & (shares <= 1)]
    if shares.empty:
        return None
    sizes = {name: case.view.nic(name).ring_sizes.get("rx", 0) for name in case.nics}
    large = {name: size for name, size in sizes.items() if size > _SMALL_RING}
    return Fix(
        f"On socket {shares.idxmax()}, {percent(shares.max())} of devices' accesses missed.",
        [
            change("ring-size", name, "rx", old=size, new=max(size // _GROWTH, _SMALL_RING))
            for name, size in large.items()
        ],
        [] if large else ["Use fewer or smaller rings, served on the card's own socket."],
        nics=tuple(large),
    )


@rule(
    "backlog",
    "Lengthen the per-CPU backlog",
    limits=("ring-overflow",),
    trigger="The softnet backlog dropped packets.",
    threshold="Any drop. Squeezes without drops are harmless, and are ignored.",
    why="RPS and virtual devices queue packets there, and a burst beyond its length is lost.",
    risk="It applies to the whole host, and a full CPU then only queues for longer.",
    watch="The second column of /proc/net/softnet_stat.",
    standing=True,
)
def longer_backlog(case: Case) -> Fix | None:
    drops = float(case.counts("softnet.dropped").sum())
    if not drops:
        return None
    now = next(iter(case.sysctl("net.core.netdev_max_backlog")), None)
    wanted = _GROWTH * (now or 1000)
    return Fix(
        f"The backlog dropped {case.amount('softnet.dropped', drops, 'packets')}.",
        [change("sysctl", "net.core.netdev_max_backlog", old=now, new=wanted)],
    )


@rule(
    "more-coalescing",
    "Take fewer interrupts",
    limits=("cpu", *INTERRUPT_KINDS),
    trigger="A port interrupts often, for few packets each time, and its delay is short and fixed.",
    threshold=f"Over {_MANY_INTERRUPTS:,} a second, at under {_FEW_PER_INTERRUPT} packets each: "
    "an interrupt costs about as much as a packet or two.",
    why="A short wait lets one interrupt serve many packets, and lets GRO merge them.",
    risk=f"A trade: up to {_BATCHING_USECS} µs more latency, which slows request-reply loads.",
    watch="Interrupts a second, and the load's latency.",
)
def batch_interrupts(case: Case) -> Fix | None:
    for name in case.nics if case.view.basis("irq.count") == "timed" else ():
        present = case.view.nic(name).coalescing
        rate = float(case.view.nic_interrupts(name)["count"].sum())
        packets = case.view.rate("nic.rx_packets", name) or 0
        delay = present.get("rx-usecs")
        eager = delay is not None and delay < _BATCHING_USECS and not _is_adaptive(case, name)
        if eager and rate > _MANY_INTERRUPTS and 0 < packets < _FEW_PER_INTERRUPT * rate:
            return Fix(
                f"{name} raised {number(rate)} interrupts a second, for {number(packets / rate)} "
                f"packets each, with rx-usecs at {delay}.",
                [change("coalescing", name, "rx-usecs", old=delay, new=_BATCHING_USECS)],
                nics=(name,),
            )
    return None


@rule(
    "less-coalescing",
    "Shorten the interrupt delay",
    limits=("none", "socket-buffer"),
    trigger="Few connections, no full resource, and a port that holds its interrupts back.",
    threshold=f"{FEW_IN_FLIGHT} connections or fewer, where the gain was published, and a delay "
    f"over {2 * _PROMPT_USECS} µs, about a round trip on a quiet LAN.",
    why="A few connections wait on each round trip, and the delay is part of it.",
    risk=PROMPT_TRADE,
    watch="The load's latency, and cycles per byte.",
    standing=True,
)
def prompt_interrupts(case: Case) -> Fix | None:
    for name in case.nics if waits_on_round_trips(case) else ():
        present = case.view.nic(name).coalescing
        if (delay := present.get("rx-usecs", 0)) > 2 * _PROMPT_USECS:
            fixed = change("coalescing", name, "adaptive-rx", old="on", new="off")
            wanted = max(_PROMPT_USECS, case.view.stack.traits(name).least_usecs)
            return Fix(
                f"{name} has rx-usecs at {delay}. Connections: {case.flows}.",
                [fixed] * bool(present.get("adaptive-rx"))
                + [change("coalescing", name, "rx-usecs", old=delay, new=wanted)],
                relief=PROMPT_RELIEF,
                assumes="The delay is a good part of the round trip.",
                nics=(name,),
            )
    return None
