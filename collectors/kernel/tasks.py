"""What /proc says about one process or thread. No command line or environment is ever read."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from stat import S_IRUSR
from typing import NamedTuple

from narrows.collectors.host import Host

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
# Places in /proc/PID/stat, counted from the field after the name.
_STATE, _PARENT, _FLAGS, _USER, _SYSTEM, _LAST_CPU = 0, 1, 6, 11, 12, 36
_CHILDREN, _NICE, _BIRTH, _POLICY = slice(13, 15), 16, 19, 38
_KERNEL_THREAD, _IDLE_POLICY = 0x00200000, b"5"
# SCHED_IDLE has a fifth of the weight of nice 19, as this nice value would.
_IDLE_NICE = 26
NETWORK, UNIX = "network", "unix"
_MOST_DESCRIPTORS = 256  # a server with more has a socket among the first of them


class Task(NamedTuple):
    name: str
    parent: int
    kernel: bool
    exited: bool
    nice: int
    birth: int  # in clock ticks since boot


def read_task(host: Host, pid: int, tid: int | None = None) -> Task | None:
    try:
        head, _, rest = host.read(f"/proc/{pid}/task/{tid or pid}/stat").rpartition(b") ")
        words = rest.split()
        name = head.partition(b"(")[2].decode(errors="replace")
        kernel = bool(int(words[_FLAGS]) & _KERNEL_THREAD)
        nice = _IDLE_NICE if _IDLE_POLICY in words[_POLICY : _POLICY + 1] else int(words[_NICE])
        exited = words[_STATE] in (b"Z", b"X")
        return Task(name, int(words[_PARENT]), kernel, exited, nice, int(words[_BIRTH]))
    except (OSError, ValueError, IndexError):
        return None


def times_and_cpu(stat: bytes) -> tuple[int, int, int]:
    """User ticks, system ticks, and the CPU on which it last ran."""
    words = stat.rpartition(b") ")[2].split(None, _LAST_CPU + 1)
    return int(words[_USER]), int(words[_SYSTEM]), int(words[_LAST_CPU])


def thread_count(host: Host, pid: int) -> int:
    try:
        return os.stat(f"{host.root}/proc/{pid}/task").st_nlink - 2
    except OSError:
        return 0


def descriptors(host: Host, pid: int) -> tuple[int, int | None]:
    """How many files it has open, and how many it may."""
    limit = re.search(r"Max open files +(\d+)", host.text(f"/proc/{pid}/limits") or "")
    return len(host.names(f"/proc/{pid}/fd")), int(limit[1]) if limit else None


def children_ticks(stat: bytes) -> int:
    """The CPU time of the descendants that have ended and been waited for."""
    return sum(map(int, stat.rpartition(b") ")[2].split(None, _CHILDREN.stop)[_CHILDREN]))


def io_totals(io: bytes, names: Sequence[str]) -> list[int]:
    """Of the process and the descendants that ended."""
    words = io.decode().split()
    return [int(words[words.index(f"{name}:") + 1]) for name in names]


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


def _descriptor_paths(host: Host, pid: int) -> list[str]:
    with os.scandir(f"{host.root}/proc/{pid}/fd") as entries:
        return [entry.path for entry in islice(entries, _MOST_DESCRIPTORS)]


def reads(host: Host, pid: int, link: str) -> bool:
    """Whether it has a descriptor with this link open for reading."""
    with contextlib.suppress(OSError):
        for path in _descriptor_paths(host, pid):
            with contextlib.suppress(FileNotFoundError):
                if os.readlink(path) == link and os.lstat(path).st_mode & S_IRUSR:
                    return True
    return False


def sockets(host: Host, pid: int) -> dict[int, str] | None:
    """Its sockets' inodes, each as NETWORK or UNIX. None if we may not look."""
    try:
        paths = _descriptor_paths(host, pid)
    except OSError:
        return None
    found = {}
    for path in paths:
        try:
            kind, _, inode = os.readlink(path).partition(":")
            protocol = _protocol(path, inode) if kind == "socket" else b""
        except PermissionError:
            return None
        except OSError:
            continue
        if protocol.startswith((b"TCP", b"UDP", b"MPTCP")):
            found[int(inode.strip("[]"))] = NETWORK
        # Output that goes to a journal or a terminal's server is no part of the work.
        elif protocol.startswith(b"UNIX") and int(path.rpartition("/")[2]) > 2:
            found[int(inode.strip("[]"))] = UNIX
    return found


@lru_cache(maxsize=8 * _MOST_DESCRIPTORS)
def _protocol(path: str, inode: str) -> bytes:
    """`inode` tells a descriptor's socket from its earlier ones."""
    return os.getxattr(path, "system.sockprotoname")
