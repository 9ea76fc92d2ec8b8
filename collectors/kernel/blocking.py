"""What a sleeping thread waits for, from its system call and its place in the kernel."""

from __future__ import annotations

import os
import re
import sys
from typing import NamedTuple

from narrows.collectors.host import Host
from narrows.collectors.kernel import tasks

_GENERIC = {
    "futex": (98, 449),
    "commit": (81, 82, 83, 84, 227, 267),
    "timer": (101, 115, 133, 137),
    "file-lock": (32,),
    "semaphore": (192, 193),
    "fcntl": (25,),
    "epoll": (22, 441),
    "poll": (72, 73),
    "network": (202, 203, 206, 207, 211, 212, 242, 243, 269),
    "child": (95, 260),
    "completion": (4, 292, 426),
    "write": (64, 66),
    "transfer": (63, 65, 67, 68, 69, 70, 286, 287),
}
_X86_64 = {
    "futex": (202, 449),
    "commit": (26, 74, 75, 162, 277, 306),
    "timer": (34, 35, 128, 130, 230),
    "file-lock": (73,),
    "semaphore": (65, 220),
    "fcntl": (72,),
    "epoll": (232, 281, 441),
    "poll": (7, 23, 270, 271),
    "network": (42, 43, 44, 45, 46, 47, 288, 299, 307),
    "child": (61, 247),
    "completion": (208, 333, 426),
    "write": (1, 20),
    "transfer": (0, 17, 18, 19, 295, 296, 327, 328),
}
_TABLES = {"x86_64": _X86_64, **dict.fromkeys(("aarch64", "riscv64", "loongarch64"), _GENERIC)}
_CALLS = {
    b"%d" % number: kind
    for kind, numbers in _TABLES.get(os.uname().machine, {}).items()
    for number in numbers
}
# By the kernel function that it sleeps in, where the call does not tell. The first match wins.
_PLACES = [
    (cause, re.compile(pattern))
    for cause, pattern in {
        "memory": rb"reclaim|shrink|over_high|swap|compact|too_many_isolated",
        "commit": rb"jbd2|xlog|xfs_log|log_wait|submit_bio_wait|_writeback|btrfs_(sync|commit)",
        "disk": rb"folio_wait|page_bit|lock_page|dio|io_schedule|blk_|rq_qos|wait_on_buffer|nfs"
        rb"|rpc_wait|dirty_pages|filemap",
        "completion": rb"read_events|io_cqring",
        "file-lock": rb"lock_inode_wait|setlk|flock",
        "semaphore": rb"semtimedop",
        "futex": rb"futex",
        "timer": rb"nanosleep|sigsuspend|sigtimedwait|pause",
        "output": rb"pipe_write",
        "child": rb"do_wait|pipe|tty",
        "network": rb"poll|select|sk_|sock|inet_|tcp_|unix_|skb|wait_woken",
    }.items()
]
# peer: a lone thread that polls no socket of its own. completion: asynchronous I/O of any kind.
# output: a write to a full pipe, or to a standard output that is a terminal or a journal's socket.
CAUSES_SEEN = (
    *("mutex", "file-lock", "semaphore", "peer", "futex", "timed-futex", "disk", "commit"),
    *("completion", "memory", "network", "timer", "child", "output", "other"),
)

_IN_NO_CALL, _NO_PLACE = b"-1", b"0"
_FUTEX_COMMAND, _PRIVATE, _PLAIN_WAITS, _PRIORITY_LOCKS = 0x7F, 0x80, (0, 9), (6, 13)
# What the C libraries' and Rust's mutexes hold while they are taken and have waiters.
_CONTENDED, _WAITERS_BIT = 2, 0x80000000
_MINUS_ONE = 0xFFFFFFFF
_WAITS_FOR_FILE_LOCK = (7, 38)  # F_SETLKW and F_OFD_SETLKW
_MOST_WORDS = 4096
_OWNER_AT, _OWNER_BYTES = 8, 4  # in glibc's mutex. Those of musl and Rust name no owner
_POLLED = re.compile(rb"tfd: +(\d+)")
_FEW_DESCRIPTORS = 4  # a set that only wakes its owner holds a signal or event descriptor or two
_FILES = (("socket:", "network"), ("pipe:", "child"), ("/dev/pts", "child"), ("/", "disk"))
_STANDARD_OUTPUTS = (1, 2)
_BLANKS_THAT_TELL = 10  # a thread that has just woken has no place either


class Wait(NamedTuple):
    cause: str
    on: int | None = None  # a futex's address, a file's or a pipe's descriptor, or a semaphore set


class Blocking:
    def __init__(self, host: Host) -> None:
        self.was_refused = False  # some thread's system call may not be read
        self._host = host
        self._polled: dict[tuple[int, int], str] = {}
        self._waiters: dict[tuple[int, int], int | None] = {}  # by word: the one, or None if more
        self._blanks = self._places = 0

    @property
    def names_no_places(self) -> bool:
        """As on x86 with the ORC unwinder, before Linux 5.16."""
        return self._blanks >= _BLANKS_THAT_TELL and not self._places

    def look(self, pid: int, tid: int) -> Wait | None:
        """None if it is running. Raises OSError if it has gone."""
        folder = f"/proc/{pid}/task/{tid}"
        try:
            call, *words = self._host.read(f"{folder}/syscall").split()
        except (PermissionError, FileNotFoundError):  # reading it takes the right to trace
            state = self._host.read(f"{folder}/stat").rpartition(b") ")[2][:1]
            self.was_refused = True
            return None if state == b"R" else Wait(self._by_place(folder) or "other")
        if call == b"running":
            return None
        kind, arguments = _CALLS.get(call), [int(word, 16) for word in words[:6]]
        if kind and kind not in ("transfer", "write"):
            return self._in_call(pid, tid, kind, arguments)
        cause = self._by_place(folder)
        self._blanks += cause is None
        if call == _IN_NO_CALL and cause in ("disk", None):  # so in a page fault
            return Wait("memory") if cause or self._is_uninterruptible(folder) else None
        cause = cause or (self._by_file(pid, arguments[0]) if kind else "other")
        to_a_journal = cause == "network" and kind == "write" and arguments[0] in _STANDARD_OUTPUTS
        if to_a_journal or (kind == "write" and cause in ("output", "child")):
            return Wait("output", arguments[0])
        return Wait(cause)

    def look_at_holder(self, pid: int, mutex: int) -> Wait | None:
        """None if it is running. Raises OSError if the mutex names no thread of the process."""
        with self._host.opened(f"/proc/{pid}/mem", 0) as memory:
            owner = os.pread(memory.fileno(), _OWNER_BYTES, mutex + _OWNER_AT)
        tid = int.from_bytes(owner, sys.byteorder)
        os.stat(f"{self._host.root}/proc/{pid}/task/{tid}")
        return self.look(pid, tid)

    def forget(self) -> None:
        self._polled.clear()
        if len(self._waiters) > _MOST_WORDS:
            self._waiters.clear()

    def _by_place(self, folder: str) -> str | None:
        if (place := self._host.read(f"{folder}/wchan")) == _NO_PLACE:
            return None
        self._places += 1
        return next((cause for cause, pattern in _PLACES if pattern.search(place)), "other")

    def _is_uninterruptible(self, folder: str) -> bool:
        return self._host.read(f"{folder}/stat").rpartition(b") ")[2].startswith(b"D")

    def _by_file(self, pid: int, descriptor: int) -> str:
        # The link's text, since to stat a file on a mount that hangs would hang too.
        link = self._host.link(f"/proc/{pid}/fd/{descriptor}") or ""
        return next((cause for start, cause in _FILES if link.startswith(start)), "other")

    def _in_call(self, pid: int, tid: int, kind: str, arguments: list[int]) -> Wait:
        first, second, third, fourth = arguments[:4]
        if kind == "futex":
            is_lock = self._is_lock(pid, tid, first, second, third & _MINUS_ONE, bool(fourth))
            return Wait("mutex" if is_lock else "timed-futex" if fourth else "futex", first)
        if kind == "fcntl":
            return Wait("file-lock", first) if second in _WAITS_FOR_FILE_LOCK else Wait("other")
        if kind == "poll":
            # With no descriptors, poll and select are ways to sleep.
            return Wait("network" if first else "timer")
        if kind == "epoll":
            if (pid, first) not in self._polled:
                self._polled[pid, first] = self._what_is_polled(pid, first)
            cause = self._polled[pid, first]
            is_endless = fourth & _MINUS_ONE == _MINUS_ONE
            return Wait(cause if cause == "network" or is_endless else "timer")
        return Wait(kind, first if kind in ("file-lock", "semaphore") else None)

    def _is_lock(
        self, pid: int, tid: int, address: int, operation: int, value: int, timed: bool
    ) -> bool:
        """A parked thread can sleep on a mutex's value too, but on a word that is its own."""
        command = operation & _FUTEX_COMMAND
        if command in _PRIORITY_LOCKS:
            return True
        is_taken = value == _CONTENDED or (value & _WAITERS_BIT and value != _MINUS_ONE)
        if timed or command not in _PLAIN_WAITS or not is_taken:
            return False
        word = (pid if operation & _PRIVATE else 0, address)
        if self._waiters.setdefault(word, tid) != tid:
            self._waiters[word] = None
        return self._waiters[word] is None

    def _what_is_polled(self, pid: int, descriptor: int) -> str:
        with self._host.opened(f"/proc/{pid}/fdinfo/{descriptor}", 0) as file:
            polled = _POLLED.findall(file.read(1024))
        links = [self._host.link(f"/proc/{pid}/fd/{int(each)}") or "" for each in polled]
        if len(polled) > _FEW_DESCRIPTORS or any(link.startswith("socket") for link in links):
            return "network"
        # A process with no other thread to attend to its connection is in the middle of a call.
        is_alone = tasks.thread_count(self._host, pid) == 1
        if is_alone and tasks.sockets(self._host, pid):
            return "peer"
        return "child" if any(link.startswith("pipe") for link in links) else "other"
