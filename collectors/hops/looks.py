"""Look at the hops' sockets: how many calls are in flight, how many unread, and what has moved."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from narrows.collectors.hops import socket_state
from narrows.collectors.hops.hop_map import LookPlace, Sorter
from narrows.collectors.hops.socket_state import Statistics
from narrows.collectors.kernel import socket_diagnosis as diagnosis
from narrows.collectors.kernel import socket_lists
from narrows.collectors.kernel.namespaces import Namespace
from narrows.collectors.kernel.netlink import SOCKET_DIAGNOSIS, Netlink
from narrows.collectors.kernel.socket_lists import End

_NO_ROUND_TRIP = 0xFFFFFFFF
_COUNTERS = ("requests", "replies", "request_bytes", "reply_bytes")


class _Seen(NamedTuple):
    """One connection at one look."""

    identity: int
    is_unread: bool
    is_served: bool
    counters: tuple[int, ...] = ()
    is_stacked: bool = False


@dataclass
class Tally:
    """One hop's looks in one interval."""

    looks: int = 0
    connections: int = 0  # this and the next two are summed over the looks
    unread: int = 0
    stacked: int = 0  # connections with several requests unread
    in_flight: Counter[int] = field(default_factory=Counter)  # looks, by the number seen
    serving: Counter[int] = field(default_factory=Counter)
    new: int = 0  # connections that the look before had not seen
    connection_seconds: float = 0.0  # between looks, of the connections that both saw
    moved: Counter[str] = field(default_factory=Counter)  # in those seconds
    round_trip_us: int | None = None
    most_requests: int = 0  # that any connection has carried

    def facts(self) -> dict[str, Any]:
        facts = {
            **vars(self),
            **self.moved,
            "connection_seconds": round(self.connection_seconds, 5),
        }
        del facts["moved"]
        return facts


class Looks:
    """At the sockets of one namespace."""

    def __init__(self, namespace: Namespace) -> None:
        self.places: Mapping[LookPlace, Sorter] = {}
        self.tallies: dict[str, Tally] = {}
        self._internet = diagnosis.SocketDiagnosis(namespace)
        self._unix = Netlink(SOCKET_DIAGNOSIS, namespace)
        self._last: dict[str, dict[int, _Seen]] = {}
        self._last_at = 0.0
        self._hops: dict[bytes, tuple[str, bool] | None] = {}  # by a socket's addresses

    def measure(self, places: Mapping[LookPlace, Sorter]) -> None:
        self.places, self._hops = places, {}

    def look(self, now: float) -> None:
        """Raises OSError."""
        seen: dict[str, dict[int, _Seen]] = {
            key: {} for sorter in self.places.values() for key in sorter.keys
        }
        for key in seen:
            self.tallies.setdefault(key, Tally())
        for key, one in (*self._tcp_connections(), *self._unix_connections(), *self._lookups()):
            seen[key][one.identity] = one
        for key, connections in seen.items():
            _add(self.tallies[key], connections, self._last.get(key), now - self._last_at)
        self._last, self._last_at = seen, now

    def close(self) -> None:
        self._internet.close()
        self._unix.close()

    def _tcp_connections(self) -> Iterator[tuple[str, _Seen]]:
        ends = [
            (place.server, place.at_callee)
            for place in self.places
            if place.transport == "tcp" and isinstance(place.server, End)
        ]
        ports = [{end.port for end, at_callee in ends if at_callee == side} for side in (1, 0)]
        # All are fetched before any is read, so that they are of nearly one moment.
        messages = list(self._internet.tcp_at(*ports)) if ends else []
        known, self._hops = self._hops, {}
        for message in messages:
            addresses = message[4:40]
            hop = known[addresses] if addresses in known else self._hop_of(message)
            self._hops[addresses] = hop
            if hop:
                statistics = socket_state.statistics(diagnosis.tcp_info(message))
                self._note(self.tallies[hop[0]], statistics)
                yield hop[0], _tcp_state(message, statistics, at_callee=hop[1])

    def _hop_of(self, message: bytes) -> tuple[str, bool] | None:
        local, remote = socket_lists.ends(message)
        for place, sorter in self.places.items():
            server, caller = (local, remote) if place.at_callee else (remote, local)
            if (place.server, place.transport) == (server, "tcp"):
                return sorter.key_of(caller.port), place.at_callee
        return None

    @staticmethod
    def _note(tally: Tally, statistics: Statistics) -> None:
        if statistics.shortest_round_trip_us < (tally.round_trip_us or _NO_ROUND_TRIP):
            tally.round_trip_us = statistics.shortest_round_trip_us or 1
        turns = min(statistics.received_data_segments, statistics.sent_data_segments)
        if turns > tally.most_requests:
            tally.most_requests = turns

    def _unix_connections(self) -> Iterator[tuple[str, _Seen]]:
        """Each counts as served, which holds only where a connection lasts for one call."""
        paths = self._sorters("unix")
        with contextlib.suppress(OSError):  # a kernel without unix_diag
            for one in socket_lists.unix_sockets(self._unix) if paths else ():
                if sorter := paths.get(one.name):
                    key = sorter.key_of(one.peer)
                    if one.listens:
                        yield from ((key, _Seen(-n, True, False)) for n in range(1, one.unread + 1))
                    else:
                        yield key, _Seen(one.inode, one.unread > 0, not one.unread)

    def _lookups(self) -> Iterator[tuple[str, _Seen]]:
        """A resolver opens a UDP socket for each lookup, and closes it at the answer."""
        servers = self._sorters("udp")
        families = {one.family for one in servers if isinstance(one, End)}
        with contextlib.suppress(OSError):  # a kernel without udp_diag
            for message in [one for family in families for one in self._internet.all_udp(family)]:
                local, remote = socket_lists.ends(message)
                if sorter := servers.get(remote):
                    yield sorter.key_of(local.port), _Seen(diagnosis.cookie(message), False, True)

    def _sorters(self, transport: str) -> dict[End | str, Sorter]:
        return {p.server: one for p, one in self.places.items() if p.transport == transport}


def _tcp_state(message: bytes, one: Statistics, at_callee: bool) -> _Seen:
    identity, (unread, inode) = diagnosis.cookie(message), diagnosis.unread_and_inode(message)
    received, sent = one.received_data_segments, one.sent_data_segments
    if at_callee:
        waits = bool(unread or not inode)
        counters = (received, sent, one.received_bytes, one.sent_bytes)
        is_served = not waits and socket_state.callee_owes_reply(one)
        is_stacked = socket_state.holds_several_requests(one, unread)
        return _Seen(identity, waits, is_served, counters, is_stacked)
    counters = (sent, received, one.sent_bytes, one.received_bytes)
    return _Seen(identity, False, not unread and socket_state.caller_awaits_reply(one), counters)


def _add(
    tally: Tally, now: dict[int, _Seen], before: dict[int, _Seen] | None, seconds: float
) -> None:
    unread = sum(one.is_unread for one in now.values())
    served = sum(one.is_served for one in now.values())
    tally.looks += 1
    tally.connections += len(now)
    tally.unread += unread
    tally.stacked += sum(one.is_stacked for one in now.values())
    tally.in_flight[unread + served] += 1
    tally.serving[served] += 1
    if before is None:
        return
    stayed = now.keys() & before.keys()
    tally.new += len(now) - len(stayed)
    tally.connection_seconds += len(stayed) * seconds
    totals = [map(sum, zip(*(look[key].counters for key in stayed))) for look in (now, before)]
    for name, after, earlier in zip(_COUNTERS, *totals):
        tally.moved[name] += max(after - earlier, 0)
