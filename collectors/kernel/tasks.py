"""What /proc says about one process or thread. No command line or environment is ever read."""

from __future__ import annotations

import os
from itertools import islice
from typing import NamedTuple

from narrows.collectors.host import Host

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
# Places in /proc/PID/stat, counted from the field after the name.
_STATE, _PARENT, _FLAGS, _USER, _SYSTEM, _LAST_CPU = 0, 1, 6, 11, 12, 36
_KERNEL_THREAD = 0x00200000
_MOST_DESCRIPTORS = 256  # a server with more has a socket among the first of them


class Task(NamedTuple):
    name: str
    parent: int
    kernel: bool
    exited: bool


def read_task(host: Host, pid: int, tid: int | None = None) -> Task | None:
    try:
        head, _, rest = host.read(f"/proc/{pid}/task/{tid or pid}/stat").rpartition(b") ")
        words = rest.split()
        name = head.partition(b"(")[2].decode(errors="replace")
        kernel = bool(int(words[_FLAGS]) & _KERNEL_THREAD)
        return Task(name, int(words[_PARENT]), kernel, words[_STATE] in (b"Z", b"X"))
    except (OSError, ValueError, IndexError):
        return None


def times_and_cpu(stat: bytes) -> tuple[int, int, int]:
    """User ticks, system ticks, and the CPU on which it last ran."""
    words = stat.rpartition(b") ")[2].split(None, _LAST_CPU + 1)
    return int(words[_USER]), int(words[_SYSTEM]), int(words[_LAST_CPU])


def family(host: Host, pid: int) -> list[int]:
    """The process and its living descendants."""
    children: dict[int, list[int]] = {}
    for other in host.numbered("/proc"):
        if task := read_task(host, other):
            children.setdefault(task.parent, []).append(other)
    pids = [pid]
    for parent in pids:
        pids += children.pop(parent, [])
    return pids


def network_sockets(host: Host, pid: int) -> list[int] | None:
    """Inodes of its TCP and UDP sockets in our network namespace. None if we may not look."""
    namespace = host.link(f"/proc/{pid}/ns/net")
    if namespace is None:
        return None
    if namespace != host.link("/proc/self/ns/net"):
        return []
    try:
        with os.scandir(f"{host.root}/proc/{pid}/fd") as entries:
            paths = [entry.path for entry in islice(entries, _MOST_DESCRIPTORS)]
    except OSError:
        return None
    return [inode for inode in map(_network_socket, paths) if inode]


def _network_socket(path: str) -> int | None:
    try:
        kind, _, inode = os.readlink(path).partition(":")
        if kind == "socket":
            protocol = os.getxattr(path, "system.sockprotoname")
            if protocol.startswith((b"TCP", b"UDP", b"MPTCP")):
                return int(inode.strip("[]"))
    except OSError:
        pass
    return None
