"""Read a running load from outside: the calls that it makes, and the memory that it reaches."""

import re
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import fmean, linear_regression
from typing import NamedTuple

from narrows.collectors.hops import socket_state
from narrows.collectors.kernel import socket_diagnosis, socket_lists
from narrows.collectors.kernel.socket_diagnosis import SocketDiagnosis

_STAYED = 0.5  # of the connections. With fewer, the load was starting or ending
# Shorter, and the pages that a program always uses would look like a stream of new ones.
_REACH_SECONDS = 0.002
# The kernel walks all of a process's pages for this, and holds up its page faults meanwhile.
_MOST_RESIDENT_KILOBYTES, _MOST_PROCESSES = 4 * 2**20, 32
_ALL_PAGES = "1"


class Requests:
    """The bytes that clients send to some listeners, from this moment on."""

    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses
        self._last = self._sent()
        self._moments, self._totals = [time.monotonic()], [0.0]
        self._steady = True

    def look(self) -> None:
        before, now = self._last, self._sent()
        stayed, self._last = before.keys() & now.keys(), now
        self._steady &= len(stayed) > _STAYED * max(len(before), len(now))
        if self._steady:
            each = fmean(now[one] - before[one] for one in stayed)
            self._moments.append(time.monotonic())
            self._totals.append(self._totals[-1] + each * len(now))

    def rate(self) -> float | None:
        """A line through all the looks, since calls move through an event loop in convoys."""
        return linear_regression(self._moments, self._totals).slope if self._steady else None

    def _sent(self) -> dict[int, int]:
        ports = {int(address.rpartition(":")[2]) for address in self._addresses}
        with closing(SocketDiagnosis()) as kernel:
            sockets = list(kernel.tcp_at((), ports))
        return {
            socket_diagnosis.cookie(one): socket_state.statistics(
                socket_diagnosis.tcp_info(one)
            ).sent_bytes
            for one in sockets
            if str(socket_lists.ends(one)[1]) in self._addresses
        }


class Reach(NamedTuple):
    """The bytes a second, in whole pages, that are touched for the first time."""

    at_first: float
    later: float  # lower if it comes back to the same pages


def reach(pids: list[int]) -> Reach | None:
    """Of these processes together. None if it cannot be told."""
    each = [_reach(pid) for pid in pids] if len(pids) <= _MOST_PROCESSES else []
    known = list(filter(None, each))
    return Reach(*map(sum, zip(*known, strict=True))) if known and known == each else None


def _reach(pid: int) -> Reach | None:
    with suppress(OSError, KeyError):
        sizes = _kilobytes(pid)
        # A huge page counts whole for one byte of it.
        huge = sizes["AnonHugePages"] + sizes["Private_Hugetlb"] + sizes["Shared_Hugetlb"]
        if sizes["Rss"] > _MOST_RESIDENT_KILOBYTES or 2 * huge > sizes["Rss"]:
            return None
        began = time.monotonic()
        Path(f"/proc/{pid}/clear_refs").write_text(_ALL_PAGES)
        cleared = (began + time.monotonic()) / 2
        first, early = _touched(pid, cleared + _REACH_SECONDS)
        last, late = _touched(pid, early + (early - cleared))
        return Reach(first / (early - cleared), max(last - first, 0) / (late - early))
    return None


def _touched(pid: int, moment: float) -> tuple[int, float]:
    """The bytes, and when they were counted. The count itself takes milliseconds."""
    time.sleep(max(moment - time.monotonic(), 0))
    began = time.monotonic()
    return 1024 * _kilobytes(pid)["Referenced"], (began + time.monotonic()) / 2


def _kilobytes(pid: int) -> dict[str, int]:
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return {name: int(size) for name, size in re.findall(r"(\w+): +(\d+) kB", text)}
