"""Group the work's connections into hops, and choose where each is measured."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from narrows.collectors.hops.turns import Call
from narrows.collectors.kernel.connections import Connection, UnixConnection
from narrows.collectors.kernel.namespaces import Namespace
from narrows.collectors.kernel.routes import LOOPBACK, device_towards
from narrows.collectors.kernel.socket_lists import End

_MOST_HOPS, _MOST_ADDRESSES, _MOST_PIDS, _MOST_ROUTES = 32, 16, 256, 256
_ACTIVE_SECONDS = 2.0


class TapPlace(NamedTuple):
    namespace: Namespace
    device: int
    server: End  # as the packets there spell it


class LookPlace(NamedTuple):
    namespace: Namespace
    server: End | str  # a path, for a Unix socket
    at_callee: bool
    transport: str = "tcp"


class Link(NamedTuple):
    """A connection, with the processes that are known to hold its ends."""

    connection: Connection | UnixConnection
    callers: Sequence[int]
    callees: Sequence[int]


@dataclass
class Hop:
    key: str
    look: LookPlace
    tap: TapPlace | None
    program: Hashable  # the callers'; None until one is known
    callers: set[int] = field(default_factory=set)
    callees: set[int] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)  # the callers' addresses
    ports: frozenset[int] = frozenset()  # the callers' at the last search, or Unix sockets' inodes
    new_ports: int = 0  # how many of those the search before had not seen
    is_active: bool = False

    def facts(self) -> dict[str, Any]:
        return {
            "address": str(self.look.server),
            "transport": self.look.transport,
            "callers": sorted(self.callers)[-_MOST_PIDS:],
            "callees": sorted(self.callees)[-_MOST_PIDS:],
            "caller_addresses": [] if self.callers else sorted(self.sources)[:_MOST_ADDRESSES],
        }


class Sorter:
    """Which of the hops that share a listener a connection belongs to."""

    def __init__(self, hops: Sequence[Hop]) -> None:
        self.keys = [hop.key for hop in hops]
        self._keys = {port: hop.key for hop in hops for port in hop.ports}
        # One that no search has seen is taken to be of the caller that opens most.
        self._usual = max(hops, key=lambda hop: (hop.new_ports, len(hop.ports))).key

    def key_of(self, port: int) -> str:
        return self._keys.get(port, self._usual)

    def split(self, calls: list[Call]) -> Mapping[str, list[Call]]:
        if len(self.keys) == 1:
            return {self._usual: calls}
        return {key: [call for call in calls if self.key_of(call.port) == key] for key in self.keys}


class HopMap:
    def __init__(self) -> None:
        self.hops: list[Hop] = []
        self.updates = 0
        self._devices: dict[tuple[str, bytes], int | None] = {}

    def update(self, links: Iterable[Link], program_of: Callable[[int], Hashable]) -> None:
        ports: dict[str, set[int]] = {}
        # Those with a known caller first, since the others may be more of the same.
        for link in sorted(links, key=lambda link: (not link.callers, _idle_seconds(link))):
            program = program_of(link.callers[0]) if link.callers else None
            look, source, port = _seen_from(link.connection)
            hop = self._known(link, look, program, source) or self._new(link, look, program)
            if hop is None:
                continue
            hop.program = hop.program or program
            hop.callers.update(link.callers)
            hop.callees.update(link.callees)
            if source and len(hop.sources) < _MOST_ROUTES:
                hop.sources.add(source)
            hop.is_active |= _idle_seconds(link) < _ACTIVE_SECONDS
            ports.setdefault(hop.key, set()).add(port)
        for hop in self.hops:
            found = frozenset(ports.get(hop.key, ()))
            hop.new_ports, hop.ports = len(found - hop.ports), found
        self.updates += 1

    def _known(self, link: Link, look: LookPlace, program: Hashable, source: str) -> Hop | None:
        hops = [hop for hop in self.hops if _same(hop.look, look)]
        for hop in hops:
            if program and hop.program == program:
                return hop
        for hop in hops:
            if source in hop.sources and not (program and hop.program):
                return hop
        unowned = [hop for hop in hops if not program and not hop.program]
        tap = self._tap_place(link) if unowned else None
        return next((hop for hop in unowned if not tap or hop.tap == tap), None)

    def _new(self, link: Link, look: LookPlace, program: Hashable) -> Hop | None:
        if len(self.hops) >= _MOST_HOPS:
            return None
        self.hops.append(Hop(str(len(self.hops) + 1), look, self._tap_place(link), program))
        return self.hops[-1]

    def _tap_place(self, link: Link) -> TapPlace | None:
        """At the caller, so that the network's time counts; but behind NAT, at the callee."""
        if isinstance(link.connection, UnixConnection) or not link.connection.is_tcp:
            return None
        caller, callee, _ = link.connection
        if caller and (not callee or callee.local == caller.remote):
            namespace, server, towards = caller.namespace, caller.remote, caller.remote
        elif callee:
            namespace, server, towards = callee.namespace, callee.local, callee.remote
        route = (namespace.name, towards.address)
        if route not in self._devices and len(self._devices) < _MOST_ROUTES:
            is_local = towards.is_loopback
            self._devices[route] = LOOPBACK if is_local else device_towards(namespace, route[1])
        device = self._devices.get(route)
        return TapPlace(namespace, device, server) if device else None


def _idle_seconds(link: Link) -> float:
    return link.connection.idle_seconds if isinstance(link.connection, Connection) else 0.0


def _seen_from(connection: Connection | UnixConnection) -> tuple[LookPlace, str, int]:
    """Where its sockets are looked at, with the caller's address and port there."""
    if isinstance(connection, UnixConnection):
        return LookPlace(connection.namespace, connection.path, True, "unix"), "", connection.caller
    caller, callee, listeners = connection
    if caller and not connection.is_tcp:
        place = LookPlace(caller.namespace, caller.remote, False, "udp")
        return place, caller.local.host, caller.local.port
    if callee:
        return (
            LookPlace(callee.namespace, callee.local, True),
            callee.remote.host,
            callee.remote.port,
        )
    assert caller
    namespace = (listeners[0] if listeners else caller).namespace
    return (
        LookPlace(namespace, caller.remote, bool(listeners)),
        caller.local.host,
        caller.local.port,
    )


def _same(one: LookPlace, other: LookPlace) -> bool:
    return one._replace(at_callee=other.at_callee) == other
