"""Pair sockets into connections, each with its caller and callee, in whatever namespaces."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from narrows.collectors.kernel.namespaces import Namespace
from narrows.collectors.kernel.socket_lists import End, Socket, UnixSocket


class Connection(NamedTuple):
    """An end is None if it is on another host, or has closed."""

    caller: Socket | None
    callee: Socket | None
    listeners: Sequence[Socket]

    @property
    def is_tcp(self) -> bool:
        return any(one.is_tcp for one in (self.caller, self.callee) if one)

    @property
    def idle_seconds(self) -> float:
        return min(one.idle_seconds for one in (self.caller, self.callee) if one)


class UnixConnection(NamedTuple):
    namespace: Namespace
    path: str
    caller: int  # an inode
    serving: Sequence[int]  # those of the accepted socket and the listener


def connections(sockets: Sequence[Socket]) -> Iterator[Connection]:
    index = _Index(sockets)
    accepted: list[Socket] = []
    made: list[Socket] = []
    for one in sockets:
        if not one.remote.is_any:
            (accepted if index.was_accepted(one) else made).append(one)
    by_peer: dict[object, Socket] = {}
    for one in accepted:
        peer = _scoped(one, one.remote)
        by_peer[peer, one.local] = one
        if one.inode:
            # Where a rule rewrote the address that was called, or the caller's too.
            by_peer[peer] = by_peer[one.is_tcp, one.remote.port] = one
    paired = set()
    for one in made:
        own = _scoped(one, one.local)
        callee = by_peer.get((own, one.remote))
        listeners = index.listeners_for(one, one.remote)
        if not callee and not listeners and one.inode:
            callee = by_peer.get(own) or index.if_masqueraded(
                one, by_peer.get((one.is_tcp, one.local.port))
            )
        if callee:
            paired.add(callee)
            listeners = index.listeners_for(callee, callee.local)
        yield Connection(one, callee, listeners)
    for one in accepted:
        if one not in paired:
            yield Connection(None, one, index.listeners_for(one, one.local))


def unix_connections(namespace: Namespace, sockets: list[UnixSocket]) -> Iterator[UnixConnection]:
    names = {one.inode: one.name for one in sockets if one.name}
    listeners = {one.name: one.inode for one in sockets if one.listens}
    for one in sockets:
        if not one.name and (path := names.get(one.peer)):
            yield UnixConnection(namespace, path, one.inode, (one.peer, listeners.get(path, 0)))


def _scoped(holder: Socket, end: End) -> tuple[bool, End, str]:
    """A loopback address means something else in each namespace."""
    return holder.is_tcp, end, holder.namespace.name if end.is_loopback else ""


class _Index:
    def __init__(self, sockets: Iterable[Socket]) -> None:
        self._listeners: dict[tuple[bool, int], list[Socket]] = {}
        self._homes: dict[bytes, set[Namespace]] = {}
        self._pairs: set[tuple[object, End]] = set()
        for one in sockets:
            self._homes.setdefault(one.local.address, set()).add(one.namespace)
            if one.remote.is_any:
                self._listeners.setdefault((one.is_tcp, one.local.port), []).append(one)
            else:
                self._pairs.add((_scoped(one, one.local), one.remote))

    def was_accepted(self, one: Socket) -> bool:
        if self.listeners_for(one, one.local):
            return True
        # A server may close its listener. Of two ends, the caller's has the higher, passing port.
        has_other_end = (_scoped(one, one.remote), one.local) in self._pairs
        return (
            has_other_end
            and one.local.port < one.remote.port
            and not self.listeners_for(one, one.remote)
        )

    def listeners_for(self, holder: Socket, end: End) -> list[Socket]:
        listeners = self._listeners.get((holder.is_tcp, end.port))
        if not listeners:
            return []
        is_own = end.is_loopback or end == holder.local
        homes = {holder.namespace} if is_own else self._homes.get(end.address, set())
        return [
            one
            for one in listeners
            if one.namespace in homes and (one.local.is_any or one.local == end)
        ]

    def if_masqueraded(self, caller: Socket, callee: Socket | None) -> Socket | None:
        """NAT keeps the caller's port where it can, and gives it a gateway's address."""
        if callee is None or callee.namespace == caller.namespace:
            return None
        return None if callee.remote.is_loopback else callee
