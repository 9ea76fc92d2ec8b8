"""The result of a comparison. Every ratio is after over before."""

from dataclasses import dataclass, field
from typing import Literal

from narrows.analyzers.diagnosis import JOB, Diagnosis, Kind
from narrows.analyzers.studies.statistics import Ratio
from narrows.analyzers.studies.sweep.result import PointResult, SweepDiagnosis

TRAFFIC_UNITS = ("bit/s", "packets/s")


@dataclass
class Change:
    name: str  # as "throughput", "latency" or "cycles per byte"
    unit: str
    before: float | None
    after: float | None
    ratio: Ratio | None  # None when a side is missing
    higher_is_better: bool | None = None  # None where neither way is better in itself
    of_traffic: bool = False  # about bytes and packets, which requests and jobs are not judged by
    by_failing: bool = False  # more of the work failed, which no rise makes up for

    @property
    def outcome(self) -> Literal["better", "worse", "changed", "noise", "unknown"]:
        if self.before is None or self.after is None:
            return "unknown"
        if self.by_failing:
            return "worse"
        # A rise from nothing has no ratio.
        if not (self.ratio.significant if self.ratio else self.before != self.after):
            return "noise"
        if self.higher_is_better is None:
            return "changed"
        return "better" if (self.after > self.before) == self.higher_is_better else "worse"


@dataclass(frozen=True)
class Difference:
    group: Literal["hardware", "setting", "load"]
    what: str
    before: str
    after: str
    about: str = ""  # the part of the inventory, as "qdiscs", or "labels"


@dataclass
class ResourcePair:
    kind: Kind
    where: str
    before: float | None  # utilization
    after: float | None
    id: str = ""  # in the second run, if that has it


@dataclass
class CeilingChange:
    kind: Kind
    where: str
    ratio: float
    followed: bool  # throughput moved the same way, beyond noise


@dataclass
class PointPair:
    before: PointResult
    after: PointResult
    throughput: Change
    work: Change


@dataclass
class Comparison:
    before: Diagnosis | SweepDiagnosis
    after: Diagnosis | SweepDiagnosis
    # For sweeps, these two are geometric means over the points that both have.
    throughput: Change
    work: Change  # what succeeded, in the load's own unit: this is what is judged
    failed: tuple[float, float] = (0.0, 0.0)  # shares of the work, before and after
    latency: Change | None = None  # where either run's verdict is about it
    summary: str = ""
    limits: tuple[str, str] = ("", "")  # before and after; for sweeps, at the best shared point
    limit_kinds: tuple[Kind, Kind] = ("", "")
    changes: list[Change] = field(default_factory=list)  # efficiency and latency
    differences: list[Difference] = field(default_factory=list)
    resources: list[ResourcePair] = field(default_factory=list)
    ceilings: list[CeilingChange] = field(default_factory=list)
    points: list[PointPair] = field(default_factory=list)  # only for sweeps
    warnings: list[str] = field(default_factory=list)  # why the two may not be comparable

    @property
    def throughput_ratio(self) -> float | None:
        return self.throughput.ratio.value if self.throughput.ratio else None

    @property
    def significant(self) -> bool:
        return self.work.outcome in ("better", "worse")

    @property
    def leading(self) -> Change:
        """What the summary opens with. A paced load's work says nothing until it changes."""
        return self.latency if self.latency and not self.significant else self.work

    @property
    def work_ratio(self) -> float | None:
        return self.work.ratio.value if self.work.ratio else None

    @property
    def other_changes(self) -> list[Change]:
        """What is worth showing beside the work: not the work again in another unit."""
        shown = [change for change in self.changes if change.unit != self.work.unit]
        if self.work.unit not in TRAFFIC_UNITS:
            shown = [one for one in shown if not one.of_traffic and one.unit != "op/s"]
            if (
                self.throughput.unit == "bit/s"
                and self.work.unit not in (JOB, "B/s")
                and not self.points
            ):
                shown.insert(0, self.throughput)
        return [change for change in shown if None not in (change.before, change.after)]
