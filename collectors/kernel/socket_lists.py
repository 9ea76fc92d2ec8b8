"""The sockets of one network namespace, with their addresses and inodes."""

from __future__ import annotations

import contextlib
import re
import socket
import struct
import sys
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from narrows.collectors.host import Host
from narrows.collectors.kernel import socket_diagnosis as diagnosis
from narrows.collectors.kernel.namespaces import Namespace
from narrows.collectors.kernel.netlink import SOCKET_DIAGNOSIS, Netlink, attributes, integer

# Listeners come first, and a load has several connections among the rest.
_MOST_SOCKETS, _MOST_CLOSED = 7000, 1000
_PROC_LINE_BYTES = 180
_IN_USE = re.compile(r"^((?:TCP|UDP)6?): inuse [1-9]", re.M)
_MAPPED_IPV4 = bytes(10) + b"\xff\xff"
_IPV6_LOOPBACK = bytes(15) + b"\1"
_TIME_WAIT_SECONDS = 60.0
_BY_FAMILY, _UNIX_HEAD_BYTES = 20, 16
_UNIX_QUESTION = struct.pack("BxxxIIIii", socket.AF_UNIX, 0xFFFFFFFF, 0, 0x15, -1, -1)
_NAME, _PEER, _QUEUES = 0, 2, 4
_LISTENING = 10


class End(NamedTuple):
    address: bytes  # 4 bytes or 16
    port: int

    @property
    def is_loopback(self) -> bool:
        return self.address == _IPV6_LOOPBACK or (len(self.address), self.address[0]) == (4, 127)

    @property
    def is_any(self) -> bool:
        return not self.address.strip(b"\0")

    @property
    def family(self) -> int:
        return socket.AF_INET if len(self.address) == 4 else socket.AF_INET6

    @property
    def host(self) -> str:
        return socket.inet_ntop(self.family, self.address)

    def __str__(self) -> str:
        return (
            f"{self.host}:{self.port}" if len(self.address) == 4 else f"[{self.host}]:{self.port}"
        )


class Socket(NamedTuple):
    namespace: Namespace
    is_tcp: bool
    local: End
    remote: End  # any address, for a listener
    inode: int  # 0 if it is closed, or not accepted yet
    idle_seconds: float  # since it last received data; 0 where that is not known


class UnixSocket(NamedTuple):
    inode: int
    name: str  # of a listener, and of the sockets that it accepted
    peer: int
    listens: bool
    unread: int  # bytes, or for a listener the connections that it has not accepted


def end(address: bytes, port: int) -> End:
    """IPv4 on an IPv6 socket is IPv4."""
    return End(address[12:] if address.startswith(_MAPPED_IPV4) else address, port)


def ends(message: bytes) -> tuple[End, End]:
    """The local and remote ones, of a sock_diag message."""
    size = 4 if message[0] == socket.AF_INET else 16
    local, remote = struct.unpack_from("!HH", message, 4)
    return end(message[8 : 8 + size], local), end(message[24 : 24 + size], remote)


def internet_sockets(host: Host, namespace: Namespace) -> list[Socket]:
    # The kernel walks its whole hash table for each listing, however few the sockets.
    counts = (host.text(f"{namespace.folder}/net/{name}") for name in ("sockstat", "sockstat6"))
    tables = _IN_USE.findall("\n".join(filter(None, counts)))
    try:
        with contextlib.closing(diagnosis.SocketDiagnosis(namespace)) as kernel:
            return list(_from_netlink(kernel, namespace, tables))
    except OSError:  # without root, /proc still shows another namespace
        return [one for table in tables for one in _from_proc(host, namespace, table.lower())]


def _from_netlink(
    kernel: diagnosis.SocketDiagnosis, namespace: Namespace, tables: list[str]
) -> Iterator[Socket]:
    if "TCP" in tables or "TCP6" in tables:
        for message in islice(kernel.all_tcp(diagnosis.OPEN_STATES), _MOST_SOCKETS):
            idle = diagnosis.idle_seconds(message)
            yield Socket(namespace, True, *ends(message), diagnosis.inode(message), idle)
        # A short connection is seldom caught open, but it leaves this trace.
        for message in islice(kernel.all_tcp(diagnosis.TIME_WAIT), _MOST_CLOSED):
            idle = _TIME_WAIT_SECONDS - diagnosis.timer_seconds(message)
            yield Socket(namespace, True, *ends(message), 0, idle)
    for table, family in (("UDP", socket.AF_INET), ("UDP6", socket.AF_INET6)):
        for message in islice(kernel.all_udp(family), _MOST_SOCKETS) if table in tables else ():
            yield Socket(namespace, False, *ends(message), diagnosis.inode(message), 0.0)


def _from_proc(host: Host, namespace: Namespace, table: str) -> Iterator[Socket]:
    def read_end(text: bytes) -> End:
        address, _, port = text.decode().partition(":")
        words = (int(address[start : start + 8], 16) for start in range(0, len(address), 8))
        return end(b"".join(word.to_bytes(4, sys.byteorder) for word in words), int(port, 16))

    with contextlib.suppress(OSError), host.opened(f"{namespace.folder}/net/{table}") as file:
        for line in file.read(_MOST_SOCKETS * _PROC_LINE_BYTES).split(b"\n")[1:-1]:
            words = line.split()
            if inode := int(words[9]):
                local, remote = map(read_end, words[1:3])
                yield Socket(namespace, table.startswith("tcp"), local, remote, inode, 0.0)


def unix_sockets(kernel: Netlink) -> list[UnixSocket]:
    """Raises OSError."""
    found = []
    for message in islice(kernel.dump(_BY_FAMILY, _UNIX_QUESTION), _MOST_SOCKETS):
        parts = attributes(message, _UNIX_HEAD_BYTES)
        path = parts.get(_NAME, b"").rstrip(b"\0").replace(b"\0", b"@").decode(errors="replace")
        peer, unread = integer(parts.get(_PEER, b"")), integer(parts.get(_QUEUES, b"")[:4])
        found.append(
            UnixSocket(integer(message[4:8]), path, peer, message[2] == _LISTENING, unread)
        )
    return found


def unix_sockets_in(namespace: Namespace) -> list[UnixSocket]:
    kernel = Netlink(SOCKET_DIAGNOSIS, namespace)
    with contextlib.suppress(OSError), contextlib.closing(kernel):
        return unix_sockets(kernel)
    return []
