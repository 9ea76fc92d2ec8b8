"""The result of an analysis. Values are in base units, and None means not known."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from narrows.model.run import NotMeasured, Run
from narrows.model.table import Window

Kind = Literal[
    "cpu",
    "thread",
    "irq-cpu",
    "ring-imbalance",
    "ring-overflow",
    "lock",
    "interconnect",
    "memory",
    "pcie",
    "line-rate",
    "flow-control",
    "socket-buffer",
    "loss",
    "rate-limit",
    "cpu-quota",
    "cpu-contention",
    "disk",
    "none",
    "unknown",
]
Confidence = Literal["high", "medium", "low"]
Direction = Literal["rx", "tx"]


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
    # Which form of its kind. socket-buffer: peer-window, send-buffer, receive-window, udp-receive.
    # rate-limit: qdisc, allowance. cpu-contention: process, steal. line-rate: port, bond-member.
    # cpu-quota: cgroup, partition. interconnect: link, remote-memory. memory: bandwidth, banks.
    # ring-overflow: ring, backlog. lock: the lock's name.
    variant: str | None = None


@dataclass
class Resource:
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
    evidence: list[str] = field(default_factory=list)
    subject: Subject = Subject()
    resource: Resource | None = None
    host: str | None = None


@dataclass
class Throughput:
    value: float | None = None
    unit: str = "bit/s"  # or op/s, or packets/s
    source: str = "not measured"
    offered: float | None = None  # in the same unit
    history: "pd.Series[float] | None" = None  # by time, over the whole run
    history_unit: str = "bit/s"  # a load tool may give only its total, in another unit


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
class NextLimit:
    kind: Kind  # "none" is the offered load
    where: str
    at: float | None  # throughput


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
    assumptions: str = ""
    helps_now: bool = True
    reversible: bool = False  # `try` may apply it
    nics: tuple[str, ...] = ()  # whose traffic the commands may disturb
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
class Diagnosis:
    run: Run
    window: Window | None
    throughput: Throughput
    efficiency: Efficiency
    verdict: Verdict
    next: NextLimit | None = None
    resources: list[Resource] = field(default_factory=list)  # fullest first
    ruled_out: list[RuledOut] = field(default_factory=list)
    phases: list[Window] = field(default_factory=list)
    cpu_time: dict[str, float] = field(default_factory=dict)  # a profile's shares of busy time
    findings: list[Finding] = field(default_factory=list)  # best first
    wrong_fixes: list[WrongFix] = field(default_factory=list)
    ladder: list[Rung] = field(default_factory=list)
    capacity: Capacity | None = None
    not_measured: list[NotMeasured] = field(default_factory=list)
    ask_for: list[str] = field(default_factory=list)  # commands that would settle an unknown
    warnings: list[str] = field(default_factory=list)
    hosts: list["Diagnosis"] = field(default_factory=list)  # each host's own, when several
