"""How the DIMMs are populated, and how evenly they are used."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.graph.view import added
from narrows.analyzers.phrases import listed
from narrows.analyzers.solve.headroom import UNKNOWN, Span
from narrows.analyzers.thresholds import BANK_CONFLICTS
from narrows.model.units import number, percent, quantity, ranges, size

SUBJECT, PLACE = "Memory", 120

# Interleaving keeps channels within a few percent of each other.
_UNEVEN = 1.25
# Below this on every channel, the pattern is that of idle housekeeping.
_BUSY_CHANNEL = 1e9
_SLOW = 0.95
_FEW_BANKS = 4
_LINE_BYTES = 64
# One published pair of hosts: twice the banks gave 18% to 25% more in STREAM, and 44% in receive.
_MORE_BANKS = Span(1.15, 1.45)
_DOWNTIME = "The host must be powered off."
_WATCH = "Traffic by channel, in `narrows watch memory`."


def _in_step(times: float) -> Span:
    """Throughput follows bandwidth, or gets two thirds of the way as latency takes over."""
    return Span(1 + (times - 1) * 2 / 3, times)


def _traffic(case: Case) -> "pd.Series[float]":
    """By socket/channel."""
    both = added(case.view.rates(f"memory.{way}_bytes") for way in ("read", "write"))
    moved = both if len(both) else case.view.rates("memory.total_bytes")
    return moved[np.array([not str(key).endswith("all") for key in moved.index], bool)]


def _channel_sizes(case: Case) -> dict[int, Counter[str]]:
    """Bytes by socket and channel. A socket with no memory at all has no processor either."""
    sockets: dict[int, Counter[str]] = defaultdict(Counter)
    for dimm in case.inventory.dimms:
        if dimm.channel is not None:
            sockets[dimm.socket or 0][dimm.channel] += dimm.size
    return {socket: sizes for socket, sizes in sockets.items() if sizes.total()}


@rule(
    "empty-channels",
    "Put a DIMM in every memory channel",
    limits=("memory",),
    trigger="A socket has channels without a DIMM.",
    why="Bandwidth grows with the channels in use, not with the capacity.",
    risk=_DOWNTIME,
    watch=_WATCH,
    system=None,
    standing=True,
    stands_out=("memory.read_bytes",),
)
def empty_channels(case: Case) -> Fix | None:
    sockets = _channel_sizes(case)
    offered = case.inventory.memory_channels or 0
    counts = {key: (len(+sizes), max(len(sizes), offered)) for key, sizes in sockets.items()}
    if not counts and offered:
        traffic = _traffic(case)
        active = Counter(str(key).partition("/")[0] for key in traffic[traffic > 0].index)
        counts = {int(key): (used, offered) for key, used in active.items() if key.isdecimal()}
    short = {socket: pair for socket, pair in counts.items() if pair[0] < pair[1]}
    if not short or case.inventory.hypervisor:
        return None
    filled, total = short.get(case.subject.socket or 0) or next(iter(short.values()))
    empty = [
        dimm.locator
        for dimm in case.inventory.dimms
        if sockets.get(dimm.socket or 0, Counter()).get(dimm.channel or "") == 0
    ]
    are_named = empty and len(set(empty)) == len(empty)
    return Fix(
        " ".join(f"Socket {key} uses {a} of its {b} channels." for key, (a, b) in short.items()),
        steps=[
            "Fill the first slot of each empty channel with a DIMM like the others"
            + (f"; the empty channels hold {listed(empty, most=12)}." if are_named else ".")
        ],
        relief=_in_step(total / filled),
        assumes="Memory is interleaved over all the channels.",
    )


@rule(
    "uneven-channels",
    "Even out the memory channels",
    limits=("memory",),
    trigger="One channel carries more than its share, or a socket's channels differ in capacity.",
    threshold=f"{_UNEVEN} times the mean, at {quantity(_BUSY_CHANNEL, 'B/s')} or more: "
    "interleaving keeps busy channels within a few percent.",
    why="The busiest channel fills first, and holds back the rest.",
    risk="Spreading memory over sockets makes more accesses remote. Moving DIMMs needs downtime.",
    watch=_WATCH,
    system=None,
    standing=True,
    stands_out=("memory.read_bytes",),
)
def uneven_channels(case: Case) -> Fix | None:
    traffic = _traffic(case)
    traffic = traffic[traffic.to_numpy() > 0]
    alike = "Give every channel the same capacity and ranks, and turn on channel interleaving."
    if len(traffic) and traffic.max() >= max(_UNEVEN * traffic.mean(), _BUSY_CHANNEL):
        socket = str(traffic.idxmax()).partition("/")[0]
        own = traffic[[str(key).startswith(f"{socket}/") for key in traffic.index]]
        within = own.max() >= _UNEVEN * own.mean()
        times = float(traffic.max() / (own if within else traffic).mean())
        return Fix(
            f"Channel {traffic.idxmax()} carried {quantity(traffic.max(), 'B/s')}, "
            f"{number(times)} times the mean of {'its socket' if within else 'all sockets'}.",
            steps=[alike if within else "Spread the threads and their memory over the sockets."],
            relief=_in_step(times),
            assumes="The traffic then spreads evenly.",
        )
    for number_, sizes in _channel_sizes(case).items():
        if len(capacities := set((+sizes).values())) > 1:
            held = listed([size(each) for each in sorted(capacities)])
            return Fix(f"The channels of socket {number_} hold {held}.", steps=[alike])
    return None


@rule(
    "slow-dimms",
    "Run the DIMMs at their rated speed",
    limits=("memory",),
    trigger="DIMMs are configured below their rating.",
    threshold=f"Under {percent(_SLOW)} of it; the nearest speed grades are further apart.",
    why="A channel's bandwidth is its transfer rate times 8 bytes.",
    risk=f"{_DOWNTIME} The processor's own limit may be the cause, which nothing will change.",
    watch="Configured Memory Speed, in `dmidecode -t memory`.",
    system=None,
    standing=True,
    stands_out=("memory.read_bytes",),
)
def slow_dimms(case: Case) -> Fix | None:
    speeds = [
        (dimm.configured_speed, dimm.speed)
        for dimm in case.inventory.dimms
        if dimm.size and dimm.speed and dimm.configured_speed
    ]
    # The slowest DIMM sets the pace for all of them.
    running, rated = (min(side) for side in zip(*speeds, strict=True)) if speeds else (0, 0)
    if running >= _SLOW * rated:
        return None
    return Fix(
        f"DIMMs rated for {number(rated)} MT/s run at {number(running)}.",
        steps=["Check the firmware's memory speed and power profile, and use one DIMM a channel."],
        relief=Span(1.0, rated / running),
        assumes="The processor supports the rated speed.",
    )


@rule(
    "bank-conflicts",
    "Use DIMMs with more ranks or banks",
    limits=("memory",),
    trigger="Many accesses close one DRAM page to open another, or memory is the limit and the "
    f"DIMMs have one rank or no more than {_FEW_BANKS} banks. So few banks also count when a "
    "receiving load's limit is unknown.",
    threshold=f"{percent(BANK_CONFLICTS)} of accesses: a conflict takes about three times as long "
    "as a hit, so that nearly doubles the mean.",
    why="Streams that meet in one bank wait for each other while the channel's bus stands idle. "
    "Receiving suffers most, since it writes and then reads every byte.",
    risk=_DOWNTIME,
    watch="The bank conflict rate, in `narrows watch memory`.",
    system=None,
    standing=True,
)
def bank_conflicts(case: Case) -> Fix | None:
    if len(shares := case.view.rates("memory.conflicts")):
        traffic = _traffic(case)
        shares = shares * _LINE_BYTES / traffic[traffic >= _BUSY_CHANNEL]
    dimms = [dimm for dimm in case.inventory.dimms if dimm.size]
    few_banks = [dimm for dimm in dimms if dimm.banks and dimm.banks <= _FEW_BANKS]
    sparse = few_banks or [dimm for dimm in dimms if dimm.ranks == 1]
    seen = []
    if shares.max() >= BANK_CONFLICTS:
        seen.append(
            f"On channel {shares.idxmax()}, {percent(shares.max())} of accesses conflicted."
        )
    receiving = any(case.carries(nic, "rx") for nic in case.nics)
    undecided = case.diagnosis.verdict.kind == "unknown" and receiving
    # One rank is common and often harmless; so few banks is not.
    if sparse and (seen or case.limit or (undecided and few_banks)):
        have = f"{few_banks[0].banks} banks" if few_banks else "one rank"
        seen.append(f"{len(sparse)} of {len(dimms)} DIMMs have {have}.")
    if not seen and case.subject.variant != "banks":
        return None
    return Fix(
        " ".join(seen) or "The DRAM banks are the limit.",
        steps=["Fit dual-rank DIMMs, or a kind with more banks, alike in every channel."],
        relief=_MORE_BANKS if sparse else UNKNOWN,
        assumes="The range is that of one published comparison, not of this host's counters.",
    )


@rule(
    "empty-nodes",
    "Give every NUMA node memory of its own",
    limits=("memory", "interconnect", "cpu"),
    trigger="A NUMA node has CPUs and no memory.",
    why="All that their threads read comes from another node, through the few channels that are "
    "filled. Fill their channels.",
    risk="It costs DIMMs and downtime.",
    watch="Each node's size in `numactl -H`, and memory bandwidth under load.",
    system=None,
    standing=True,
    stands_out=("facts.dimms", "memory.read_bytes"),
)
def empty_nodes(case: Case) -> Fix | None:
    sizes = case.inventory.node_memory
    nodes = {cpu.node for cpu in case.inventory.cpus.values() if cpu.node is not None}
    empty = [node for node in nodes if sizes.get(node) == 0]
    if not empty or not any(sizes.values()):
        return None
    step = "Put a DIMM in each of their channels, in the order that the board's manual gives."
    return Fix(
        f"{len(empty)} of {len(nodes)} NUMA nodes {'have' if empty[1:] else 'has'} CPUs and no "
        f"memory: {ranges(empty)}.",
        steps=[
            "Size the guest so that each node gets memory." if case.inventory.hypervisor else step
        ],
    )
