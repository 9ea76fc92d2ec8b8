"""The throughput at which each resource fills, as a multiple of the measured one."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from narrows.analyzers.diagnosis import Diagnosis, Kind, Resource, Subject, Verdict
from narrows.analyzers.kinds import CPU_KINDS, KIND_NAMES
from narrows.analyzers.next_limit import goes_with


class Span(NamedTuple):
    low: float
    high: float

    def times(self, other: "Span") -> "Span":
        return Span(self.low * other.low, self.high * other.high)

    @property
    def middle(self) -> float:
        return math.sqrt(self.low * self.high)

    @property
    def useful(self) -> bool:
        """A range whose top is more than twice its bottom decides nothing."""
        return math.isfinite(self.high) and self.high <= 2 * self.low


EXACT = Span(1.0, 1.0)
UNKNOWN = Span(1.0, math.inf)
REMOVED = Span(math.inf, math.inf)

# A paced load falls a little short as its limit nears; two measurements of it differ by 2%.
_OFFERED = Span(0.9, 1.02)
# A link or a device may deliver a little less than its ceiling; more so if that is modelled.
_DEVICE = Span(0.9, 1.0)
_MODELLED = Span(0.85, 1.0)
# CPU cost is not linear: batches grow with load, and so do cache misses. The doubt grows with
# the distance, so the headroom is raised to these powers.
_CPU_POWERS = Span(0.8, 1.25)
# Timers and wake-ups cost the same at any rate: up to this much of a CPU, or of a light load's use.
_FIXED_CPU, _FIXED_OF_USE = 0.1, 2 / 3
_LINK_KINDS: tuple[Kind, ...] = ("pcie", "line-rate")


@dataclass(frozen=True)
class Limit:
    kind: Kind  # "none" is the offered load
    where: str
    headroom: Span
    subject: Subject = field(default_factory=Subject)
    resource: Resource | None = None
    share: float = 1.0  # of the throughput, the part that grows when this resource's use does

    @property
    def gain(self) -> Span:
        return Span(*(1 + self.share * (times - 1) for times in self.headroom))

    @property
    def name(self) -> str:
        if self.kind == "none":
            return "the offered load"
        label = KIND_NAMES[self.kind]
        label = label if label[1].isupper() else label[0].lower() + label[1:]
        return f"{label} ({self.where})" if self.where else label


def headroom(resource: Resource, foreign_cpus: float) -> Span | None:
    """None for a resource whose use says nothing about another rate."""
    used = resource.utilization
    if not resource.scales or not used or not 0 < used < math.inf:
        return None
    if resource.kind == "cpu" and resource.subject.cpus and not resource.subject.variant:
        taken = min(foreign_cpus / len(resource.subject.cpus), 0.99 * min(used, 1.0))
        used = (used - taken) / (1 - taken)
    times = max(1 / used, 1.0)
    if resource.kind in (*CPU_KINDS, "cpu-contention", "cpu-quota"):
        fixed = min(_FIXED_CPU, _FIXED_OF_USE * used)
        best = max(times**_CPU_POWERS.high, (1 - fixed) / (used - fixed))
        return Span(times**_CPU_POWERS.low, best)
    doubt = _MODELLED if resource.modelled else _DEVICE
    return Span(max(times * doubt.low, 1.0), times * doubt.high)


@dataclass(frozen=True)
class Forecast:
    limits: tuple[Limit, ...]

    @classmethod
    def of(cls, diagnosis: Diagnosis) -> "Forecast":
        verdict, rate = diagnosis.verdict, diagnosis.throughput
        limits = []
        # Threads that are no part of the load take no more CPU when it grows.
        foreign = sum(
            each.used or 0.0
            for each in diagnosis.resources
            if each.kind == "thread" and not each.scales
        )
        if verdict.kind not in ("none", "unknown"):
            limits.append(
                Limit(verdict.kind, verdict.where, EXACT, verdict.subject, verdict.resource)
            )
        for resource in diagnosis.resources:
            if resource is not verdict.resource and (room := headroom(resource, foreign)):
                limits.append(
                    Limit(resource.kind, resource.where, room, resource.subject, resource)
                )
        if rate.offered and rate.value:
            times = max(rate.offered / rate.value, 1.0)
            room = Span(max(times * _OFFERED.low, 1.0), times * _OFFERED.high)
            limits.append(Limit("none", "", room))
        return cls(tuple(limits))

    def on_the_limited_ports(self) -> "Forecast":
        """A link's fix speeds up only the ports behind it, so the other ports bound nothing."""
        first = self.limits[0]
        limited = {
            nic for other in self.limits if _same_cause(first, other) for nic in other.subject.nics
        }
        ports = [
            (limit.resource.used or 0.0, limited.issuperset(limit.subject.nics))
            for limit in self.limits
            if limit.kind == "line-rate" and limit.resource
        ]
        behind = sum(used for used, inside in ports if inside)
        if first.kind not in _LINK_KINDS or not behind or first.subject.variant == "bond-member":
            return self
        share = behind / sum(used for used, _ in ports)
        return Forecast(
            tuple(
                replace(limit, share=share) if limit.kind in _LINK_KINDS else limit
                for limit in self.limits
                if limit.kind not in _LINK_KINDS
                or limited.intersection(limit.subject.nics)
                or limit is first
            )
        )

    @property
    def gain(self) -> Span:
        return Span(
            min((limit.gain.low for limit in self.limits), default=math.inf),
            min((limit.gain.high for limit in self.limits), default=math.inf),
        )

    @property
    def tightest(self) -> Limit | None:
        """The limit met first. None when nothing that was measured would ever fill."""
        finite = [limit for limit in self.limits if math.isfinite(limit.headroom.high)]
        return min(finite, key=lambda limit: limit.gain.middle, default=None)

    def reach(self, limit: Limit) -> float | None:
        """By how much `limit` must rise to be sure that something else fills first."""
        high = self.relieved(limit, REMOVED).gain.high
        return high / limit.headroom.low if math.isfinite(high) else None

    def delivering(self, limit: Limit, relief: Span) -> "Forecast":
        """After a fix that ends the drops at `limit`: what already arrives is then the bound."""
        arriving = Limit("none", "", limit.headroom.times(relief))
        return Forecast((*self.relieved(limit, REMOVED).limits, arriving))

    def relieved(self, limit: Limit, relief: Span, also: tuple[Kind, ...] = ()) -> "Forecast":
        """After a fix that multiplies the ceiling of `limit`, and of the kinds in `also`."""
        return Forecast(
            tuple(
                replace(other, headroom=other.headroom.times(relief))
                if other.kind in also or _same_cause(limit, other)
                else other
                for other in self.limits
            )
        )


def _same_cause(limit: Limit, other: Limit) -> bool:
    verdict = Verdict(limit.kind, limit.where, "high", "", [], limit.subject, limit.resource)
    return other is limit or (other.resource is not None and goes_with(verdict, other.resource))
