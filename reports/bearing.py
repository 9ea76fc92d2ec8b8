"""What bears on a run. Every kind of output leaves out the rest, so they agree."""

from collections.abc import Iterable

from narrows.analyzers.diagnosis import (
    UNNAMED_KINDS,
    Diagnosis,
    HostGroup,
    Kind,
    RuledOut,
    Standout,
    Station,
)
from narrows.analyzers.stations import KINDS, has_trait
from narrows.analyzers.stations.kind import Selector, Trait
from narrows.analyzers.thresholds import MOST, ROOMY
from narrows.model.run import NotMeasured

# A load that waits for its answers fills its round trips, whatever makes them slow.
_ALWAYS_FULL = "round-trip"
# A resource this full would fill before the work doubled.
_NEAR = 0.5
# Under this share of its ceiling, a resource tells the reader nothing.
_IDLE = 0.1


def verdict_is_a_wait(diagnosis: Diagnosis) -> bool:
    """Whether the limit holds the work by making it wait, so that its time says more than a bar."""
    limit = diagnosis.verdict.resource
    if not (limit and diagnosis.time_per_operation):
        return False
    is_timed = any(hop.latency for hop in diagnosis.hops) and has_trait(limit.kind, Trait.BACKS_UP)
    return is_timed or (limit.utilization or 0) < ROOMY


def main_waste(diagnosis: Diagnosis) -> str | None:
    """The avoidable work, as "Scanning tables", that fills the CPUs and is the first to mend."""
    verdict = diagnosis.verdict
    comes_first = any(first.id.startswith("hot-") for first in diagnosis.findings[:1])
    if verdict.kind not in ("cpu", "thread") or not comes_first:
        return None
    own = (one for one in diagnosis.insides if one.program == verdict.program)
    return next((what for one in own for what, share in one.costs.items() if share > MOST), None)


def also_stands_out(diagnosis: Diagnosis) -> list[Standout]:
    """Beside what the verdict's summary already says."""
    return [one for one in diagnosis.stands_out if one.figure not in diagnosis.verdict.summary]


def telling_first(groups: list[HostGroup]) -> list[HostGroup]:
    """Those with a limit come first, and then the largest."""
    return sorted(groups, key=lambda one: (one.verdict.kind in UNNAMED_KINDS, -len(one.hosts)))


class Bearing:
    def __init__(self, diagnosis: Diagnosis) -> None:
        self._diagnosis = diagnosis
        verdicts = (diagnosis.verdict, *(phase.verdict for phase in diagnosis.phases))
        self.named = {verdict.kind for verdict in verdicts}
        self._suspects = self.named | {
            resource.kind
            for resource in diagnosis.resources
            if resource.kind != _ALWAYS_FULL
            and (resource.signs or (resource.utilization or 0) >= _NEAR)
        }

    def has_named(self, *selectors: Selector) -> bool:
        """Whether the verdict, or that of a phase, is of these kinds."""
        return any(KINDS[kind].matches(*selectors) for kind in self.named)

    @property
    def moves_packets(self) -> bool:
        """Whether the run is a test of the network, or was held by the handling of packets."""
        work, load = self._diagnosis.work, self._diagnosis.run.load
        limit = self._diagnosis.verdict.resource
        limits_calls = limit and limit.kind == "rate-limit" and limit.programs
        if self.has_named(Trait.PACKET_PATH, Trait.DROPS, Trait.LINK) and not limits_calls:
            return True
        if work.counts_operations or work.is_job:
            return bool(load and load.protocol == "udp")
        return self._crosses_network or work.rate is None

    @property
    def _crosses_network(self) -> bool:
        diagnosis, load = self._diagnosis, self._diagnosis.run.load
        if any(one.calls or one.calls_out for one in diagnosis.programs if one.role != "other"):
            return True
        return diagnosis.work.on_interfaces or bool(load and load.protocol in ("tcp", "udp"))

    def on(self, *kinds: Kind) -> bool:
        """Whether a reader of this run would ask about any of these kinds of limit."""
        return any(kind in self._suspects or self._is_plausible(kind) for kind in kinds)

    def _is_plausible(self, kind: Kind) -> bool:
        if has_trait(kind, Trait.PACKET_PATH):
            return self.moves_packets
        if kind == _ALWAYS_FULL:
            return self._diagnosis.verdict.kind in UNNAMED_KINDS
        if has_trait(kind, Trait.NETWORK):
            return self.moves_packets or self._crosses_network
        if has_trait(kind, Trait.FABRIC):
            # Full CPUs may be stalled ones. One full thread cannot fill a socket's channels.
            packets = self.moves_packets and self.has_named(Trait.FULL_CPU)
            unexplained = self.has_named("cpu") and not main_waste(self._diagnosis)
            return packets or unexplained or self.has_named("unknown", Trait.FABRIC)
        return True

    @property
    def standouts(self) -> list[Standout]:
        return also_stands_out(self._diagnosis)

    @property
    def ruled_out(self) -> list[RuledOut]:
        """A pool of one may be a lock on which no thread sleeps, as in Go."""
        verdict = self._diagnosis.verdict
        still_open = "app-lock" if verdict.subject.variant == "serial" else None
        cleared = (entry for entry in self._diagnosis.ruled_out if entry.kind != still_open)
        return [entry for entry in cleared if self.on(entry.kind)]

    @property
    def gaps(self) -> list[NotMeasured]:
        return [gap for gap in self._diagnosis.not_measured if self._could_mislead(gap)]

    @property
    def other_gaps(self) -> list[NotMeasured]:
        return [gap for gap in self._diagnosis.not_measured if not self._could_mislead(gap)]

    def _could_mislead(self, gap: NotMeasured) -> bool:
        hidden = [kind for kind, one in KINDS.items() if gap.family in one.seen_in]
        return not hidden or self.on(*hidden)

    def resources(self, resources: Iterable[Station]) -> list[Station]:
        """The limit, the next, and what else had a part in the run."""
        verdict, following = self._diagnosis.verdict, self._diagnosis.next
        kept = {verdict.resource and verdict.resource.id, following and following.resource}
        shown: list[Station] = []
        for one in resources:
            repeats = any(_repeats(one, earlier) for earlier in shown)
            if one.id in kept or (self.on(one.kind) and self._tells(one) and not repeats):
                shown.append(one)
        return shown

    def _tells(self, resource: Station) -> bool:
        """That the generator had room is worth saying, and so is any room where none ran out."""
        idle = resource.utilization is not None and resource.utilization < _IDLE
        unnamed = self._diagnosis.verdict.kind in UNNAMED_KINDS
        if resource.utilization is None:  # it has no bar, and its queue is among what was ruled out
            return all(entry.kind != resource.kind for entry in self._diagnosis.ruled_out)
        if resource.role == "generator":
            return has_trait(resource.kind, Trait.FULL_CPU) or resource.utilization >= _NEAR
        return not idle or unnamed or self.moves_packets


def _repeats(resource: Station, earlier: Station) -> bool:
    """A program's second busiest thread, or a second account of a queue that has no ceiling."""
    same = (resource.kind, resource.host) == (earlier.kind, earlier.host)
    same &= bool(resource.programs) and resource.programs == earlier.programs
    return same and (resource.kind == "thread" or resource.utilization is None)
