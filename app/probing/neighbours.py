"""Neighbours that press on memory, the cache or a disk. As threads, they cannot outlive narrows."""

import mmap
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from narrows.analyzers.studies.probing.choice import Plan
from narrows.collectors.calibration.bench import Bench, Step, together
from narrows.collectors.calibration.layout import Layout, cache_sizes, read_layout
from narrows.collectors.host import Host

LEAST_DOSE = 0.2  # a few runs could not show a smaller loss
NOT_FELT = {
    "memory": "the spare CPUs cannot draw enough bandwidth for the others to feel it",
    "cache": "the CPUs share no cache with it, or other guests have emptied that",
}
_GLANCE_SECONDS, _GLANCES = 0.06, 3
# A witness with this share of the cache outgrows the inner ones, and fits beside other tenants.
_OF_THE_CACHE = 8
_BLOCK_BYTES, _BLOCKS, _WRITERS = 2**20, 64, 4


class Neighbours:
    """On the plan's spare CPUs, and in its pauses. Raises UsageError where they cannot run."""

    def __init__(self, plan: Plan) -> None:
        self._plan, cpus, witness = plan, plan.neighbours, plan.witness
        both = [*cpus, witness]
        there = ThreadPoolExecutor(1, initializer=os.sched_setaffinity, initargs=(0, both))
        with there, closing(Host()) as host:
            layout = there.submit(read_layout, host).result()
        node = next(node for node, own in layout.nodes.items() if witness in own)
        local = [(node, node) for node in layout.nodes]

        def of_witness(size: int) -> Bench:
            return Bench(Layout({node: [witness]}, size, size, []))

        # First, so that its buffer is free again before the others are taken.
        chased = together({witness: of_witness(layout.chase_bytes).chase(node)}, _GLANCE_SECONDS)
        self.loads_a_second = chased[witness].rate
        caches = cache_sizes(cpus or both) or [layout.chase_bytes // _OF_THE_CACHE]
        small = 1 << (max(caches) // _OF_THE_CACHE).bit_length() - 1
        near = of_witness(small)
        self._witnesses = {"cache": near.chase(node)}
        self._steps: dict[str, dict[int, Step]] = {"computing": dict.fromkeys(cpus, near.spin)}
        self._in_pauses: dict[str, Step] = {"computing": near.spin}
        if cpus:
            far = Bench(layout._replace(bytes_each=layout.bytes_each // 2))
            self._steps["memory"] = far.streams(True, local)
            self._witnesses["memory"] = self._steps["memory"].pop(witness)
        if plan.refilled_from:
            # One buffer for all: CPUs that share a cache then keep it there, and evict the rest.
            fill = of_witness(max(caches)).streams(False, [(node, node)])[witness]
            self._in_pauses["cache"] = fill
        elif cpus:
            each = sum(size for size in caches if size == max(caches)) // len(cpus)
            spare = {at: [cpu for cpu in own if cpu in cpus] for at, own in layout.nodes.items()}
            self._steps["cache"] = Bench(Layout(spare, each, 0, [])).streams(False, local)

    def press(self, kind: str, seconds: float) -> float:
        """Their rate. For any other kind they only compute, and so are its control."""
        steps = self._steps.get(kind) or self._steps["computing"]
        return sum(done.rate for done in together(steps, seconds).values()) if steps else 0.0

    def fill_pause(self, kind: str) -> None:
        """From the work's own CPUs, which share its cache wherever a hypervisor puts them.

        The control computes, since a guest's idle CPU loses its caches too.
        """
        step = self._in_pauses.get(kind) or self._in_pauses["computing"]
        together(dict.fromkeys(self._plan.refilled_from, step), self._plan.pause_seconds)

    def dose(self, kind: str) -> float:
        """What a loop loses that needs nothing else. A guest's CPUs may share less than claimed."""
        step, is_paused = self._witnesses[kind], kind in self._in_pauses
        rate = self._between_pauses if is_paused else self._beside
        pairs = [(rate("computing", step), rate(kind, step)) for _ in range(_GLANCES)]
        alone, pressed = map(max, zip(*pairs, strict=True))
        return 1 - float(pressed / alone)

    def _beside(self, kind: str, step: Step) -> float:
        witness = self._plan.witness
        return together({**self._steps[kind], witness: step}, _GLANCE_SECONDS)[witness].rate

    def _between_pauses(self, kind: str, step: Step) -> float:
        witness, seconds = self._plan.witness, self._plan.pause_seconds
        together({witness: step}, _GLANCE_SECONDS / 2)
        self.fill_pause(kind)
        return together({witness: step}, seconds)[witness].rate


class DiskNeighbour:
    """Writes and reads a file that has no name, and so goes when narrows does."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def on(cls, disks: set[str]) -> "DiskNeighbour | None":
        """None unless a folder on one of these disks takes direct writes from us."""
        mounts = (
            line.split()[1]
            for line in Path("/proc/self/mounts").read_text().splitlines()
            if line[0] == "/"
        )
        for folder in (".", tempfile.gettempdir(), "/var/tmp", *mounts):
            with suppress(OSError):
                device = os.stat(folder).st_dev
                block = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve()
                room = os.statvfs(folder)
                # It never takes the last of a disk's space.
                if (
                    disks & set(block.parts)
                    and room.f_bavail * room.f_frsize > 4 * _BLOCKS * _BLOCK_BYTES
                ):
                    flags = os.O_TMPFILE | os.O_RDWR | os.O_DIRECT | os.O_DSYNC
                    return cls(os.open(folder, flags, 0o600))
        return None

    def press(self, seconds: float) -> None:
        with ThreadPoolExecutor(_WRITERS) as writers:
            list(writers.map(self._write_until, [time.monotonic() + seconds] * _WRITERS))

    def close(self) -> None:
        os.close(self._descriptor)

    def _write_until(self, end: float) -> None:
        with mmap.mmap(-1, _BLOCK_BYTES) as block:  # direct I/O needs aligned memory
            block.write(random.randbytes(_BLOCK_BYTES))  # zeros may never reach the disk
            while time.monotonic() < end:
                place = random.randrange(_BLOCKS) * _BLOCK_BYTES
                os.pwritev(self._descriptor, [block], place)
                os.preadv(self._descriptor, [block], place)
