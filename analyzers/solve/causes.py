"""One graph of all hosts, and which station's state follows from another's."""

from narrows.analyzers.diagnosis import Edge, Saturation, Station
from narrows.analyzers.graph.devices import device_edges
from narrows.analyzers.graph.graph import WORK, program_edges
from narrows.analyzers.graph.hosts import Host, calls_between
from narrows.analyzers.graph.system import System
from narrows.analyzers.stations import KINDS, has_trait
from narrows.analyzers.stations.kind import Trait
from narrows.analyzers.thresholds import FULL

Node = tuple[str | None, str]  # a host's name, and a program's id


def edges_of(system: System, stations: list[Station]) -> list[Edge]:
    """From the work to one host's programs, devices and stations."""
    edges = program_edges(system.programs)
    for station in stations:
        use = KINDS[station.kind].use
        edges += [Edge(user, use, station.id) for user in station.programs or (WORK,)]
    return edges + device_edges(system.view, system.ports, stations)


class Causes:
    def __init__(self, hosts: list[Host]) -> None:
        self._calls: dict[Node, list[Node]] = {
            (host.name, program.id): [(host.name, callee) for callee in program.calls]
            for host in hosts
            for program in host.system.path
        }
        for caller, out, callee, into in calls_between(hosts):
            self._calls.setdefault((caller.name, out.source), []).append((callee.name, into.target))

    def explains(self, cause: Station, other: Station) -> bool:
        declared, theirs = KINDS[cause.kind], KINDS[other.kind]
        if polls(other, cause):
            return True
        if cause is other or not cause.saturation or cause.saturation > Saturation.PARTLY:
            return False
        if cause.host != other.host and other.points_away:
            return not cause.points_away
        listed = theirs.matches(*declared.explains, *declared.inflates)
        together = (
            cause.host == other.host and cause.kind != other.kind and not _apart(cause, other)
        )
        if cause.saturation is Saturation.PARTLY:
            return together and listed and theirs.matches(Trait.DROPS)
        if theirs.matches(Trait.BACKS_UP) and self._is_beyond(cause, other):
            return True
        by_kind = together and (listed or declared.matches(*theirs.explained_by))
        return by_kind and not (theirs.matches(Trait.BACKS_UP) and self._is_beyond(other, cause))

    def _is_beyond(self, station: Station, start: Station) -> bool:
        """Whether it belongs to a program, or to another host, that `start`'s programs call."""
        own = [(start.host, program) for program in start.programs]
        found = list(own)
        for node in found:
            found += [one for one in self._calls.get(node, []) if one not in found]
        onward = set(found) - set(own)
        if station.programs:
            return any((station.host, program) in onward for program in station.programs)
        return any(host == station.host != start.host for host, _ in onward)


def polls(other: Station, device: Station) -> bool:
    """Whether a thread's time is spent spinning until the device is done."""
    users, own = set(device.programs), set(other.programs)
    shared = other.host == device.host and (bool(users & own) or not (users and own))
    return device.is_polled and shared and other.kind in ("thread", "cpu")


def _apart(one: Station, other: Station) -> bool:
    mine, theirs = set(one.subject.cpus), set(other.subject.cpus)
    return bool(mine and theirs) and mine.isdisjoint(theirs)


def relieved_together(limit: Station, other: Station) -> bool:
    """Whether lifting one limit would relieve another station too."""
    if other.host != limit.host:
        return False
    if (
        other is limit
        or polls(other, limit)
        or (KINDS[other.kind].matches(*KINDS[limit.kind].inflates) and not other.modelled)
    ):
        return True
    twin = (other.kind, other.programs) == (limit.kind, limit.programs)
    if twin and (other.utilization or 0) >= FULL * (limit.utilization or 1):
        return True
    both_fill_cpus = all(has_trait(one.kind, Trait.FULL_CPU) for one in (limit, other))
    if not both_fill_cpus or _is_whole_host(other):
        return False
    # Two programs' threads that happened to share a CPU are still two limits.
    if limit.programs and other.programs and limit.kind == other.kind:
        return False
    inside = bool(other.subject.cpus) and set(other.subject.cpus) <= set(limit.subject.cpus)
    return inside or _is_whole_host(limit)


def _is_whole_host(station: Station) -> bool:
    return station.kind == "cpu" and station.subject.variant is None
