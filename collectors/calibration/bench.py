"""Run the inner loops on chosen CPUs, against chosen nodes' memory."""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from typing import NamedTuple

from narrows.collectors.calibration.kernels import (
    INSTRUCTIONS_IN_A_TURN,
    Kernel,
    Kernels,
    address_of,
)
from narrows.collectors.calibration.layout import Layout

Step = Callable[[], int]  # does a little work, and says how much

LINES_READ, LINES_WRITTEN = 3, 1  # by `mix`
# Each call lasts milliseconds: long enough that hundreds of threads seldom meet in Python.
_PIECE, _LOADS, _TURNS = 2**23, 20_000, 10_000_000
_STAGGER = 21 * 64  # so that the three arrays do not meet in the same cache sets
_MBIND = {"x86_64": 237, "aarch64": 235}
_PREFERRED = 1


class Done(NamedTuple):
    amount: int
    seconds: float
    cpu_seconds: float

    @property
    def rate(self) -> float:
        return self.amount / self.seconds


class _Memory:
    def __init__(self, size: int, node: int) -> None:
        self._map = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        self.address, self.size = address_of(self._map), size
        with contextlib.suppress(OSError):  # a kernel without them
            self._map.madvise(mmap.MADV_HUGEPAGE)
        # Or the kernel would move it to the CPUs that use it. Where this call is refused, the
        # first touch still places it.
        mask = (1 << node).to_bytes(node // 64 * 8 + 16, "little")
        numbers = map(ctypes.c_long, (_MBIND[os.uname().machine], self.address, size, _PREFERRED))
        ctypes.CDLL(None).syscall(*numbers, mask, ctypes.c_long(node + 2), ctypes.c_long(0))

    def fill(self) -> int:
        ctypes.memset(self.address, 1, self.size)
        return self.size


class Bench:
    def __init__(self, layout: Layout) -> None:
        self.layout, self._kernels = layout, Kernels()
        self._arrays = {
            cpu: _Memory(layout.bytes_each, node)
            for node, cpus in layout.nodes.items()
            for cpu in cpus
        }
        self._places = dict.fromkeys(self._arrays, 0)
        self._at = 0
        together({cpu: memory.fill for cpu, memory in self._arrays.items()}, 0)

    def streams(self, writes: bool, paths: Iterable[tuple[int, int]]) -> dict[int, Step]:
        """For each path, a step for every CPU of the first node in the second node's memory."""
        kernel = self._kernels.mix if writes else self._kernels.read
        lines = LINES_READ + LINES_WRITTEN * writes
        return {
            cpu: partial(self._stream, kernel, lines, owner)
            for source, target in paths
            for cpu, owner in zip(self.layout.nodes[source], self.layout.nodes[target])
        }

    def chase(self, node: int) -> Step:
        """Dependent loads from that node's memory.

        It takes the array of the node's first CPU, so it holds until that CPU next streams.
        """
        layout, fills = self.layout, {}
        for other, (cpu, *_) in layout.nodes.items():
            size = max(layout.bytes_each, layout.chase_bytes if other == node else 0)
            if other == node or self._arrays[cpu].size != size:
                self._arrays[cpu] = _Memory(size, other)
                fills[cpu] = self._arrays[cpu].fill
        together(fills, 0)
        return partial(self._chase, self._arrays[layout.nodes[node][0]])

    def spin(self) -> int:
        self._kernels.spin(0, 0, 0, _TURNS)
        return _TURNS * INSTRUCTIONS_IN_A_TURN

    def _stream(self, kernel: Kernel, lines: int, owner: int) -> int:
        memory, at = self._arrays[owner], self._places[owner]
        length = (self.layout.bytes_each // 3 - _STAGGER) // mmap.PAGESIZE * mmap.PAGESIZE
        piece, start, apart = min(_PIECE, length - at), memory.address + at, length + _STAGGER
        kernel(start, start + apart, start + 2 * apart, piece)
        self._places[owner] = (at + piece) % length
        return lines * piece

    def _chase(self, memory: _Memory) -> int:
        self._at = self._kernels.chase(
            memory.address, self._at, self.layout.chase_bytes - 1, _LOADS
        )
        return _LOADS


def together(steps: dict[int, Step], seconds: float) -> dict[int, Done]:
    """Repeat each CPU's step on it, all at once, at least one time and for about this long."""
    ends: list[float] = []
    start = threading.Barrier(len(steps), lambda: ends.append(time.monotonic() + seconds))

    def repeat(cpu: int) -> Done:
        os.sched_setaffinity(0, {cpu})
        start.wait()
        began, used = time.monotonic(), time.thread_time()
        amount = steps[cpu]()
        while time.monotonic() < ends[0]:
            amount += steps[cpu]()
        return Done(amount, time.monotonic() - began, time.thread_time() - used)

    with ThreadPoolExecutor(len(steps)) as pool:
        try:
            running = {cpu: pool.submit(repeat, cpu) for cpu in steps}
            done, _ = wait(running.values(), return_when=FIRST_EXCEPTION)
        finally:
            start.abort()  # if one could not start, the others must not wait for it
    for one in done:
        one.result()
    return {cpu: one.result() for cpu, one in running.items()}
