"""What every rule is given, and what it gives back."""

from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cached_property

import pandas as pd

from narrows.analyzers.diagnosis import (
    Confidence,
    Efficiency,
    Kind,
    Resource,
    RuledOut,
    Throughput,
    Verdict,
)
from narrows.analyzers.phrases import listed
from narrows.analyzers.thresholds import BACKGROUND_PACKETS, FULL, ROOMY
from narrows.analyzers.traffic import Traffic
from narrows.analyzers.view import View
from narrows.analyzers.workers import Worker
from narrows.model.units import percent


class Rank(IntEnum):
    """Causes come before the symptoms that they bring about."""

    # A fixed ceiling that is reached holds whatever else is busy.
    SHAPER = auto()
    PORT = auto()
    PCIE = auto()
    QUOTA = auto()
    # These make CPUs look busy.
    FABRIC = auto()
    LOCK = auto()
    CONTENTION = auto()
    # A full CPU overflows rings and buffers, and that looks like loss.
    INTERRUPTS = auto()
    THREAD = auto()
    CPU = auto()
    PAUSE = auto()
    DISK = auto()
    OVERFLOW = auto()
    BUFFER = auto()
    LOSS = auto()
    # Close to a ceiling, or not tied to the load: only when nothing above explains the run.
    WEAK = auto()


@dataclass
class Suspect:
    rank: Rank
    verdict: Verdict


@dataclass
class Case:
    view: View
    ports: list[Traffic]
    workers: list[Worker]
    throughput: Throughput
    efficiency: Efficiency
    cpu_time: dict[str, float]
    resources: list[Resource] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    ruled_out: list[RuledOut] = field(default_factory=list)
    pointers: list[str] = field(default_factory=list)  # signs of a limit outside this host
    doubts: list[str] = field(default_factory=list)  # signs of trouble that name no resource
    lacking: str | None = None  # what a rule needed in order to decide
    warnings: list[str] = field(default_factory=list)

    def add(self, resource: Resource) -> Resource:
        self.resources.append(resource)
        return resource

    def suspect(
        self,
        rank: Rank,
        resource: Resource,
        confidence: Confidence,
        summary: str,
        evidence: list[str],
    ) -> None:
        verdict = Verdict(
            resource.kind, resource.where, confidence, summary, evidence, resource.subject, resource
        )
        self.suspects.append(Suspect(rank, verdict))

    def clear(self, kind: Kind, why: str) -> None:
        self.ruled_out.append(RuledOut(kind, why))

    @cached_property
    def load_seen(self) -> bool:
        """Whether anything shows that the host was under a load, and not just switched on."""
        if self.view.run.load is not None:
            return True
        packets = sum(port.frames for port in self.ports)
        from_ports = any(self.throughput.source.endswith(way) for way in (" rx", " tx"))
        if self.ports and from_ports:
            return packets >= BACKGROUND_PACKETS
        return bool(self.throughput.value)

    @cached_property
    def occupied(self) -> "pd.Series[float]":
        """Each CPU's share that was not free: busy, or taken by the hypervisor."""
        return (self.view.cpus["busy"] + self.view.cpus["steal"]).clip(upper=1.0)

    @cached_property
    def full_cpus(self) -> list[int]:
        return [int(cpu) for cpu in self.occupied.index[self.occupied >= FULL]]

    @cached_property
    def bystanders(self) -> list[Worker]:
        """Other programs' threads. None can be told apart unless the load's own are known."""
        known = any(worker.role == "load" for worker in self.workers)
        return [worker for worker in self.workers if known and worker.role == "bystander"]

    def filled_by_others(self, cpus: int, busy: float) -> str | None:
        """A sentence, if this many CPUs are this busy on average only because of bystanders."""
        foreign = sum(worker.cpu for worker in self.bystanders) / max(cpus, 1)
        if cpus < 1 or busy < FULL or busy - foreign >= ROOMY:
            return None
        names = listed(list(dict.fromkeys(worker.thread.name for worker in self.bystanders)))
        share = percent(min(foreign / busy, 1.0))
        return f"Of that time, {share} went to {names}, which may not be part of the load."

    @cached_property
    def cpu_bound(self) -> bool | None:
        """Whether any CPU or thread was full. None when only an average, or nothing, is known."""
        times = self.view.host_times
        if times is None:
            return None
        full_thread = any(worker.cpu >= FULL and worker.may_be_load for worker in self.workers)
        if self.full_cpus or full_thread or times["busy"] >= FULL:
            return True
        return False if len(self.view.cpus) or self.workers or self.view.cpu_count == 1 else None


def scaled(history: "pd.Series[float] | None", factor: float) -> "pd.Series[float] | None":
    return None if history is None else history * factor
