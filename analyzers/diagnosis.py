"""The result of an analysis. Values are in base units, and None means not known."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

import pandas as pd

from narrows.analyzers.advice.settings import Change
from narrows.analyzers.evidence import Evidence
from narrows.model.hops import Turns
from narrows.model.latency_bound import STATISTICS
from narrows.model.profile import Hotspot
from narrows.model.run import NotMeasured, Run
from narrows.model.software import Monitor, Statement
from narrows.model.table import Window
from narrows.model.units import quantity

Kind = str  # each is declared by a module of analyzers/stations
UNNAMED_KINDS = ("none", "unknown")  # the two answers that name no station
JOB = "job/s"
Role = Literal["server", "generator", "other"]
# named: by --under-test. load: the recorded command or a descendant. traced: reached by the load's
# connections, or known not to be. assumed: by its sockets or its name. unplaced: nothing is known.
RoleBasis = Literal["named", "load", "traced", "busy", "assumed", "unplaced"]
Confidence = Literal["high", "medium", "low"]
Direction = Literal["rx", "tx"]
Objective = Literal["rate", "elapsed", "latency"]  # what the verdict explains


class Saturation(IntEnum):
    """How much of the work queues for a station. The solver prefers the lowest."""

    FULL = 1
    PARTLY = 2  # some of the work, or for some of the time
    WAITED_FOR = 3  # nothing queues, but the work's time goes there
    NEAR = 4  # close to its ceiling, or thinly measured


@dataclass(frozen=True)
class Subject:
    """Which parts of the host are meant, by their keys in the inventory."""

    cpus: tuple[int, ...] = ()
    threads: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()  # threads that take the CPU from `threads`
    nics: tuple[str, ...] = ()
    direction: Direction | None = None
    rings: tuple[int, ...] = ()
    pci: str | None = None  # the device at the lower end of the link
    link: str | None = None
    socket: int | None = None
    disk: str | None = None
    cgroup: str | None = None
    qdisc: str | None = None
    flows: tuple[str, ...] = ()
    hop: str | None = None
    device: str | None = None  # a GPU or a mount
    variant: str | None = None  # which form of its kind; each kind's module names its own


@dataclass
class Station:
    """Anything that work can queue for."""

    kind: Kind
    where: str
    used: float | None
    ceiling: float | None
    unit: str
    ceiling_basis: str
    subject: Subject = Subject()
    signs: list[str] = field(default_factory=list)  # of saturation: drops, waits, throttling
    modelled: bool = False  # derived, not counted
    scales: bool = True  # its use grows in step with throughput
    history: "pd.Series[float] | None" = None  # utilization by time, over the whole run
    host: str | None = None  # set when the run has several
    id: str = ""  # the same in every run of one host
    programs: tuple[str, ...] = ()  # the ids of those that use it; none stands for the whole work
    foreign: float = 0.0  # of `used`, what other programs take however the work grows
    role: Role | None = None  # where its programs all have the same
    ceiling_range: tuple[float, float] | None = None  # it fills somewhere in here
    ceiling_source: Literal["measured", "modelled"] | None = None  # where it can be either
    share: float = 1.0  # of the work, the part that passes through it
    points_away: bool = False  # this is also how a limit at the other end looks from here
    is_polled: bool = False  # threads spin while they wait for it, and so look full
    tempting: tuple["WrongFix", ...] = ()  # in place of its kind's
    saturation: Saturation | None = None  # None while it has room
    summary: str = ""  # if it is saturated, the sentence that it would have as the verdict
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def place(self) -> str:
        return f"{self.host}: {self.where}" if self.host else self.where

    @property
    def utilization(self) -> float | None:
        if self.used is None or not self.ceiling:
            return None
        return float(self.used / self.ceiling)


@dataclass
class Verdict:
    kind: Kind
    where: str
    confidence: Confidence
    summary: str
    measurements: list[Evidence] = field(default_factory=list)
    subject: Subject = Subject()
    resource: Station | None = None
    host: str | None = None
    program: str | None = None  # the name of the one that the limit holds, or that fills it
    objective: Objective = "rate"
    invalidates: bool = False  # the run measured something other than the server

    @property
    def evidence(self) -> list[str]:
        return list(dict.fromkeys(one.sentence for one in self.measurements if one.sentence))

    @property
    def role(self) -> Role | None:
        return self.resource.role if self.resource else None

    @property
    def valid(self) -> bool:
        return not self.invalidates


@dataclass
class Program:
    """Processes taken together, their short-lived children included."""

    id: str
    name: str
    role: Role
    basis: RoleBasis
    cpu: float  # CPUs
    children_cpu: float = 0.0  # the part of it in short-lived children
    disk_bytes: float | None = None  # a second
    # Its threads on average: running, or waiting for a cpu, lock, disk, commit, memory, network,
    # timer, child or the reader of its output, on a futex (a lock or new work), idle, or unseen.
    # Empty if not measured.
    waits: dict[str, float] = field(default_factory=dict)
    processes: tuple[str, ...] = ()
    threads: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()  # the programs that answer its connections
    calls_out: bool = False
    in_load: bool = False
    process_name: str = ""  # without the port that tells it from a namesake which calls it


@dataclass
class Hop:
    """One program's calls to another."""

    id: str  # the key in the inventory of its busiest part
    caller: str | None  # a program's id; None for callers that were not recorded
    callee: str | None  # the same
    address: str
    connections: float | None = None
    opened: float | None = None  # connections a second
    untimed: str | None = None  # why calls cannot be told apart. The figures below are then None
    rate: float | None = None
    per_operation: float | None = None  # calls for each unit of work
    in_flight: float | None = None
    unread: float | None = None  # of those, the ones that the callee has not yet accepted or read
    queued: float | None = None  # those that wait for their turn in the callee, read or not
    cap: int | None = None  # the most in flight, where calls queue in the caller for a place
    latency: dict[str, float] = field(default_factory=dict)  # mean, p50 and p99
    network_seconds: float | None = None  # the part of each call that is the network's
    host: str | None = None
    parts: tuple[str, ...] = ()  # its keys in the inventory: one for each listener that is called
    implied: float | None = None  # untimed calls in flight, as far as the two programs show them
    looks_up: bool = False  # its calls are lookups of names in DNS

    @property
    def under_way(self) -> float | None:
        return self.implied if self.in_flight is None else self.in_flight

    @property
    def source(self) -> str:
        return self.caller or "clients"

    @property
    def target(self) -> str:
        return self.callee or self.address


@dataclass
class HotCode:
    """The time that one program spent in one function itself, not in those that it called."""

    symbol: str  # the module's name in brackets, for all of its code that has no symbols
    module: str
    program: str
    share: float  # of the busy time of all CPUs
    program_share: float  # of that program's time
    kernel: bool = False
    hint: str = ""  # how to get symbols, where there are none


@dataclass
class Inside:
    """What one program is, how it is set, and what its runtime or server counted."""

    program: str
    runs: list[str]  # as "Gunicorn" and "CPython 3.11.7"; the runtime is last
    settings: dict[str, str]
    figures: dict[str, dict[str, float]]  # by metric and by part; one with no parts has only ""
    costs: dict[str, float]  # the avoidable work, as shares of its time
    statements: list[Statement]
    monitors: list[Monitor]


@dataclass
class Work:
    """What the load got done."""

    rate: float | None = None  # that succeeded
    unit: str = "bit/s"  # or B/s, packets/s, request/s, transaction/s, IO/s, event/s, op/s, job/s
    source: str = "not measured"
    failed: float | None = None  # the share
    offered: float | None = None
    in_flight: float | None = None
    seconds: float | None = None  # for a job, its elapsed time
    cpu_seconds_per_unit: float | None = None
    latency: dict[str, float] = field(default_factory=dict)  # mean, p50, p90 and p99
    history: "pd.Series[float] | None" = None  # by time over the whole run, in the same unit
    in_bits: "Work | None" = None  # the same work in bit/s, where that is not its own unit
    on_interfaces: bool = False  # it is the interfaces' count, not a tool's or a disk's

    @property
    def bits_per_second(self) -> float | None:
        counted = self.in_bits or self
        return counted.rate if counted.unit == "bit/s" else None

    @property
    def attempted(self) -> float:
        """The rate with the failures."""
        succeeded = 1 - (self.failed or 0)
        return (self.rate or 0) / succeeded if succeeded else 0.0

    @property
    def is_job(self) -> bool:
        return self.unit == JOB

    @property
    def counts_operations(self) -> bool:
        return self.unit not in ("bit/s", "B/s", "packets/s", JOB)

    def spoken(self, rate: float, unit: str) -> str:
        """Any rate, in bytes if this work is."""
        in_bytes = (unit, self.unit) == ("bit/s", "B/s")
        return quantity(rate / 8, "B/s") if in_bytes else quantity(rate, unit)


@dataclass
class TailCause:
    """One thing that held the slow requests."""

    cause: Kind
    sign: str  # a key of stations.HOLDUPS
    name: str
    program: str | None
    share: float  # of their time beyond a quick request's
    after: tuple[float, float]  # the percentile without it
    moments: list[Window] = field(default_factory=list)
    other: str = ""  # the rival, the caller, or the size of the pool
    host: str | None = None
    remains: bool = False  # `after` is for twice the capacity, and not for the cause's end
    station: Station | None = None  # the one that stood for it before the solver


@dataclass
class Latency:
    figures: dict[str, float]  # by the keys of STATISTICS
    statistic: str  # the one that is explained
    bound: float | None = None
    source: str = ""  # of the single calls
    calls: Turns | None = None
    corrected: float | None = None  # the statistic, with the calls that the load tool held back
    of_single_calls: bool = False  # an operation has several, and the tool gives no percentile
    tail: list[TailCause] = field(default_factory=list)  # the largest first

    @property
    def value(self) -> float:
        return self.corrected or self.figures[self.statistic]

    @property
    def name(self) -> str:
        return STATISTICS[self.statistic] + " of a call" * self.of_single_calls

    @property
    def unexplained(self) -> float:
        return max(1 - sum(one.share for one in self.tail), 0.0)

    @property
    def is_within_bound(self) -> bool:
        return self.bound is not None and self.value <= self.bound


@dataclass
class TimePart:
    """A part of the time that one operation takes."""

    # As in Program.waits, or "queue": in front of the program's workers; "inside": elsewhere in the
    # program; "elsewhere": on the network, or in a pause of the client's.
    cause: str
    program: str | None
    seconds: float


@dataclass
class Phase:
    start: float
    end: float
    rate: float | None  # of the work
    verdict: Verdict


class Edge(NamedTuple):
    source: str
    relation: Literal["runs on", "feeds", "waits for", "stalls"]
    target: str


class Throughput(NamedTuple):
    """The documented form of the work in bytes, or in its own unit where it moves none."""

    value: float | None
    unit: str  # bit/s, op/s or packets/s
    source: str
    offered: float | None


@dataclass
class Efficiency:
    bits_per_second: float | None = None  # on the interfaces, both ways
    packets_per_second: float | None = None
    packet_bytes: float | None = None  # in the busier direction
    busy_cpus: float | None = None
    user_share: float | None = None  # of all CPUs
    system_share: float | None = None  # interrupts included
    cpi: float | None = None
    kernel_cpi: float | None = None
    user_cpi: float | None = None
    cycles_per_byte: float | None = None
    cycles_per_packet: float | None = None
    gbps_per_ghz: float | None = None
    estimated: bool = False  # cycles come from busy time and the clock


@dataclass
class TopDown:
    """Where the cores' issue slots went. Every figure is a share of all slots."""

    # retiring, bad_speculation, front_end, back_end and, on AMD, sibling: they add up to 1.
    level1: dict[str, float]
    # The parts of each, where counted: as {"back_end": {"core": 0.1, "memory": 0.5}}.
    level2: dict[str, dict[str, float]] = field(default_factory=dict)
    # The parts of "memory", where counted: caches, and dram or local_memory and remote_memory.
    memory: dict[str, float] = field(default_factory=dict)
    leading: str | None = None  # the finest part of the largest loss; None if little is lost
    summary: str = ""


@dataclass
class NextLimit:
    kind: Kind  # "none" is the offered load
    where: str
    at: float | None  # the throughput by which it has filled
    gain: tuple[float, float] | None = None  # where it fills, as a multiple of the present work
    resource: str | None = None
    host: str | None = None


@dataclass(frozen=True)
class Standout:
    """A figure or a fact that a healthy host does not show."""

    id: str
    figure: str
    suggests: str
    settled_by: tuple[str, ...] = ()
    since_boot: bool = False
    metric: str = ""
    kinds: tuple[Kind, ...] = ()  # the verdicts that would say the same
    is_distress: bool = False
    explains: bool = False  # it is the reason for the verdict, or its consequence
    host: str | None = None


@dataclass
class RuledOut:
    kind: Kind
    why: str


@dataclass
class Finding:
    id: str
    title: str
    measured: str
    why: str
    commands: list[str] = field(default_factory=list)
    undo: list[str] = field(default_factory=list)
    persist: str = ""
    risk: str = ""
    watch: str = ""
    steps: list[str] = field(default_factory=list)  # what no command here can do
    gain: tuple[float, float] | None = None
    latency: tuple[float, float] | None = None  # the percentile after it, where that is judged
    least_gain: float | None = None  # where the gain has no useful upper bound
    restates_offer: bool = False  # the gain is only the distance to the rate that the load offers
    assumptions: str = ""
    helps_now: bool = True
    reversible: bool = False  # `try` may apply it
    nics: tuple[str, ...] = ()  # whose traffic the commands may disturb
    changes: list[Change] = field(default_factory=list)  # the settings behind the commands
    since_boot: bool = False
    host: str | None = None


@dataclass
class WrongFix:
    title: str
    why: str


@dataclass
class Rung:
    """One step of the ladder: now, or after a fix."""

    label: str
    throughput: tuple[float, float] | None
    limit: str
    finding: str | None = None
    work: tuple[float, float] | None = None


@dataclass
class Demand:
    """One resource at the target rate."""

    kind: Kind
    where: str
    utilization: float | None
    change: str | None = None


@dataclass
class Capacity:
    target: float
    unit: str
    answer: Literal["yes", "no", "cannot tell"]
    summary: str
    extrapolation: float | None = None  # the target over the measured rate
    demands: list[Demand] = field(default_factory=list)


@dataclass
class Contrast:
    """Two runs of one input that are known to differ in one thing."""

    before: str  # the runs' names
    after: str
    change: str
    ratio: float | None  # of the work: after over before
    summary: str


@dataclass
class HostGroup:
    """Like hosts whose verdicts are of one kind."""

    verdict: Verdict  # of the clearest case
    hosts: list[str]
    among: int  # how many like hosts there are, these included
    share: float | None  # of their work
    differs: bool  # a larger group of them has another verdict


@dataclass
class Diagnosis:
    run: Run
    window: Window | None
    work: Work
    efficiency: Efficiency
    verdict: Verdict
    programs: list[Program] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)  # from the load inwards
    latency: Latency | None = None
    # Between "work" and the ids of programs and resources.
    edges: list[Edge] = field(default_factory=list)
    time_per_operation: list[TimePart] = field(default_factory=list)  # the largest first
    assumed: list[str] = field(default_factory=list)  # what was guessed about the programs' roles
    next: NextLimit | None = None
    resources: list[Station] = field(default_factory=list)  # fullest first
    ruled_out: list[RuledOut] = field(default_factory=list)
    stands_out: list[Standout] = field(default_factory=list)  # the most telling first
    phases: list[Phase] = field(default_factory=list)
    cpu_time: dict[str, float] = field(default_factory=dict)  # a profile's shares of busy time
    hotspots: list[HotCode] = field(default_factory=list)  # the limiting program's first
    # The profile's busy stacks in the window, as shares of busy time and under programs' names.
    stacks: list[Hotspot] = field(default_factory=list)
    insides: list[Inside] = field(default_factory=list)
    top_down: TopDown | None = None
    findings: list[Finding] = field(default_factory=list)  # best first
    wrong_fixes: list[WrongFix] = field(default_factory=list)
    ladder: list[Rung] = field(default_factory=list)
    capacity: Capacity | None = None
    not_measured: list[NotMeasured] = field(default_factory=list)
    ask_for: list[str] = field(default_factory=list)  # commands that would settle an unknown
    warnings: list[str] = field(default_factory=list)
    hosts: list["Diagnosis"] = field(default_factory=list)  # each host's own, when several
    groups: list[HostGroup] = field(default_factory=list)  # when some of those are alike
    # Each run's own, when the input holds several. The fields above are then one of theirs.
    runs: list["Diagnosis"] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    carries: float = 1.0  # among several hosts, the share of the work that passes through this one

    @property
    def throughput(self) -> Throughput:
        work = self.work.in_bits or (Work() if self.work.is_job else self.work)
        unit = "op/s" if work.counts_operations else work.unit
        return Throughput(work.rate, unit, work.source, work.offered)

    @property
    def judged_latency(self) -> Latency | None:
        return self.latency if self.verdict.objective == "latency" else None

    @property
    def tail_cause(self) -> TailCause | None:
        """The one that the verdict names."""
        limit, tail = self.verdict.resource, self.latency.tail if self.latency else []
        return next((one for one in tail if limit and one.station is limit), None)

    @property
    def under_test(self) -> "Diagnosis":
        """The first host that carries all the work: the same one wherever the limit lies."""
        measured = [host for host in self.hosts if host.work.rate is not None] or self.hosts
        return max(measured, key=lambda host: host.carries, default=self)
