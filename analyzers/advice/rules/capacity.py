"""When the resource is doing real work: use less of it, or get more."""

import math

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import kernel_share
from narrows.analyzers.advice.knobs import knobs_for, own_words
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.rules.hot_code import NOTABLE_TIME, hottest
from narrows.analyzers.graph.clocks import slow_clock
from narrows.analyzers.graph.disk_signs import odd_disk
from narrows.analyzers.graph.experiments import gains_nothing_from_cpus
from narrows.analyzers.graph.profile import place_of
from narrows.analyzers.graph.stalls import stall_evidence
from narrows.analyzers.graph.tiers import Tier
from narrows.analyzers.programs.costs import CODE_CHANGE
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.solve.headroom import UNKNOWN, Span
from narrows.analyzers.thresholds import HIGH_CPI, MOST
from narrows.model.units import duration, number, percent

SUBJECT, PLACE = "More of the resource", 160

# Workers share caches and locks, and flows never divide quite evenly between ports.
_TWICE_THE_CPUS, _TWICE_THE_PORTS = Span(1.6, 2.0), Span(1.8, 2.0)
_SHALLOW_QUEUE, _DEEP_QUEUE = 4, 16
_STANDS_OUT = 0.25  # of the busy time
_COSTLY_LOOKUP = 2e-3  # seconds of CPU time
_COST = "It costs money, and perhaps downtime."


@rule(
    "profile-application",
    "Make the application do less for the same result",
    limits=("cpu", "thread"),
    trigger="Most of the limit's time is in user code.",
    why="No setting of the host shortens the application's own work.",
    risk=CODE_CHANGE,
    watch="User time for each unit of work.",
    system=None,
)
def profile_application(case: Case) -> Fix | None:
    if (user := 1 - kernel_share(case)) <= MOST:
        return None
    known = (one for one in case.system.waste if one.insides is case.insides)
    if any(one.share >= MOST and one.cost.saves[1] == 1 for one in known):
        return None  # the finding for that cost says it better
    row, tier = hottest(case), case.system.tier_of(case.insides.program if case.insides else None)
    step = "First see which code that is. `narrows record`, run as root, takes a profile."
    if row and row.share >= NOTABLE_TIME:
        place = place_of(row, case.diagnosis.stacks)
        step = f"Start with {place}, which took {percent(row.share)} of the busy time."
    elif row:
        step = "No one function stands out, so look for the widest callers in the flame graph."
    elif case.view.run.collector_cpu is not None:
        step = "First see which code that is, with `perf record -g` or the runtime's profiler."
    if row is None or row.hint:
        how = own_words(case.insides, Lever.SEE_CODE) or ([row.hint] if row else [])
        step = how[0] if how and case.diagnosis.hotspots and not row else " ".join([step, *how])
    # Code that was not seen may hold any waste, and one function that stands out is worth a look.
    first = row is None or row.share >= _STANDS_OUT
    steps = [*(_costly_lookups(case, tier) if tier else ()), step]
    return Fix(f"User code took {percent(user)} of the time.", steps=steps, avoids_work=first)


def _costly_lookups(case: Case, tier: Tier) -> list[str]:
    """The last program that an application calls usually keeps its data."""
    each = tier.program.cpu / tier.rate if tier.program and tier.rate else 0.0
    runs_code = knobs_for(case.system.insides_of(tier.busiest.caller), Lever.SEE_CODE)
    is_last = not tier.outbound and tier.busiest not in case.system.first_hops
    if not (runs_code and is_last) or each < _COSTLY_LOOKUP:
        return []
    return [
        f"If the calls to {tier.name} are queries or searches, check that each has an index: they "
        f"take {duration(each)} of CPU time each, and an indexed one takes far under 1 ms."
    ]


@rule(
    "more-cpus",
    "Add CPUs, or hosts",
    limits=("cpu",),
    trigger=f"Every CPU is busy at a normal clock, and CPI is not known to be over {HIGH_CPI:g}.",
    threshold="A gain is given only where user code has most of the time; the kernel's share may "
    "not scale.",
    why="Throughput is the CPU time available over the time that each unit of work takes.",
    risk=_COST,
    watch="Throughput for each busy CPU, which should hold.",
    system=None,
)
def more_cpus(case: Case) -> Fix | None:
    count = case.view.cpu_count
    if case.subject.variant == "affinity" or (case.diagnosis.efficiency.cpi or 0) > HIGH_CPI:
        return None
    if slow_clock(case.system) or gains_nothing_from_cpus(case.view.run.probe):
        return None
    # The kernel's share may not scale, and stalled CPUs wait for something that they would share.
    scales = kernel_share(case) < MOST and not stall_evidence(case.system)
    step = "Double the CPUs, and the workers with them. `narrows sweep` shows how it scales."
    if kernel_share(case) >= MOST and not case.view.run.profile:
        step = f"First see with `perf top` what the kernel spends its time on. {step}"
    return Fix(
        f"All {count} CPUs were busy." if count else "The CPUs were busy.",
        steps=[step],
        relief=_TWICE_THE_CPUS if scales else UNKNOWN,
        assumes="Twice the CPUs, for work that can be divided.",
        buys=True,
    )


@rule(
    "faster-port",
    "Add a port, or use a faster one",
    limits=("line-rate",),
    trigger="A port is at line rate.",
    why="Once the wire is full, framing included, no tuning of the host adds to it.",
    risk=_COST,
    watch="Each port's share of its line rate.",
    system=None,
)
def faster_port(case: Case) -> Fix | None:
    if case.subject.variant == "bond-member":
        return None
    return Fix(
        case.evidence,
        steps=[
            "Double the capacity, at the peer and the switch too. One flow cannot use two ports."
        ],
        relief=_TWICE_THE_PORTS,
        assumes="Twice the line rate.",
    )


@rule(
    "less-memory-traffic",
    "Move fewer bytes through memory, or add channels",
    limits=("memory",),
    trigger="Memory is the limit.",
    why="When CPUs wait for DRAM, only less traffic or more bandwidth helps.",
    risk=_COST,
    watch="Memory traffic for each byte delivered.",
    system=None,
)
def less_memory_traffic(case: Case) -> Fix | None:
    reading = case.system.reading
    if reading and (reading.busy_with, reading.experiment.kind) == ("bandwidth", "cache"):
        return Fix(
            case.evidence,
            steps=["Work on blocks that fit the cache, or divide the data among more cores."],
            title="Move fewer bytes on each core",
            why="One core cannot draw all the bandwidth that the memory has.",
            risk=CODE_CHANGE,
        )
    offload = ", and leave checksums and encryption to the card" * (not case.system.work.is_job)
    return Fix(
        case.evidence,
        steps=[
            f"Work on blocks that fit the cache{offload}.",
            "Otherwise use a platform with more or faster channels.",
        ],
    )


@rule(
    "disk-limit",
    "Raise the cgroup's I/O limit",
    limits=("disk",),
    variant="cgroup",
    trigger="A program waits for a disk, and runs at the limit that its cgroup sets on it.",
    why="The kernel holds back the group's requests, however idle the disk is.",
    risk="The group can then slow the disk for its neighbours.",
    watch="The program's disk traffic, in `pidstat -d`.",
    lasts="Put it in the service's unit or the container's definition.",
)
def disk_limit(case: Case) -> Fix | None:
    step = (
        f"Raise or remove it for {case.subject.cgroup}: `io.max`, or `blkio.throttle.*` in version "
        "1. In a unit it is IOReadBandwidthMax= and its like, and in Docker `--device-read-bps`."
    )
    return Fix(case.evidence, steps=[step])


@rule(
    "slow-twin",
    "Check the disk that is slower than its twin",
    limits=("disk",),
    trigger="A disk is far slower than its mirror, or than several others of its class.",
    why="An array goes at the pace of its slowest member.",
    risk="The array has less redundancy while a disk is replaced.",
    watch="Each member's latency, in `iostat -x`.",
    system=None,
    standing=True,
    stands_out=("disk.queue",),
    is_cause=True,
)
def slow_twin(case: Case) -> Fix | None:
    if (found := odd_disk(case.view)) is None:
        return None
    name, measured = found
    step = (
        f"If it is of their model and does the same work, compare them: `smartctl -a /dev/{name}`, "
        "the write cache, the firmware and the cable. Replace it if nothing explains the gap."
    )
    is_full = (case.view.amount("disk.busy", name) or 0.0) >= MOST
    return Fix(measured, steps=[step], relief=Span(2.0, math.inf) if is_full else UNKNOWN)


@rule(
    "disk-queue-depth",
    "Keep more requests in flight",
    limits=("disk",),
    trigger="A disk is the limit with few requests in flight, and is not known to be rotational.",
    threshold=f"Fewer than {_SHALLOW_QUEUE}: flash and network disks serve many at once.",
    why="With one request at a time, the rate is set by the disk's latency, not its bandwidth.",
    risk="Each request waits longer once the disk is truly full.",
    watch="Queue length and latency, in `iostat -x`.",
    lasts="Put it in the application's configuration.",
    system=None,
)
def queue_depth(case: Case) -> Fix | None:
    name = case.subject.disk or ""
    depth, disk = case.view.disk_queue(name), case.inventory.disks.get(name)
    # Virtual disks claim to rotate whatever lies behind them.
    spins = disk and disk.rotational and not case.inventory.hypervisor
    if depth is None or depth >= _SHALLOW_QUEUE or spins or case.subject.variant:
        return None
    return Fix(
        f"{name} had {number(depth)} requests in flight on average.",
        steps=own_words(case.insides, Lever.IN_FLIGHT, _DEEP_QUEUE)
        or ["Use asynchronous I/O, or more threads."],
    )


@rule(
    "faster-disk",
    "Cache the data, or use more or faster disks",
    limits=("disk",),
    trigger="A disk is the limit.",
    why="A load that waits for a disk goes no faster than the disk answers.",
    risk=_COST,
    watch="The disk's busy time and latency.",
    system=None,
)
def faster_disk(case: Case) -> Fix | None:
    if case.subject.variant:
        return None  # no cache of reads or stripe shortens a flush, or lifts a cgroup's limit
    return Fix(
        case.evidence,
        steps=[
            "If the data fits in memory, read it through the page cache and not with O_DIRECT.",
            "Otherwise stripe over more disks, or raise a cloud volume's provisioned rate.",
        ],
        buys=True,
    )
