"""Neighbours that press on memory, the cache or a disk. As threads, they cannot outlive narrows."""

import mmap
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from narrows.collectors.calibration.bench import Bench, Step, together
from narrows.collectors.calibration.layout import Layout, cache_sizes, read_layout
from narrows.collectors.host import Host

_GLANCE_SECONDS, _GLANCES = 0.06, 3
# A witness with this share of the cache outgrows the inner ones, and fits beside other tenants.
_OF_THE_CACHE = 8
_BLOCK_BYTES, _BLOCKS, _WRITERS = 2**20, 64, 4


class Neighbours:
    """On spare CPUs. Raises UsageError where calibrate's kernels cannot run."""

    def __init__(self, cpus: list[int], witness: int) -> None:
        both = [*cpus, witness]
        there = ThreadPoolExecutor(1, initializer=os.sched_setaffinity, initargs=(0, both))
        with there, closing(Host()) as host:
            layout = there.submit(read_layout, host).result()
        caches = cache_sizes(cpus) or [layout.chase_bytes // _OF_THE_CACHE]
        filling = sum(size for size in caches if size == max(caches)) // len(cpus)
        local = [(node, node) for node in layout.nodes]
        spare = {node: [cpu for cpu in own if cpu in cpus] for node, own in layout.nodes.items()}
        far, filler = Bench(layout), Bench(Layout(spare, filling, 0, []))
        streams = far.streams(True, local)
        self._steps: dict[str, dict[int, Step]] = {
            "computing": dict.fromkeys(cpus, far.spin),
            "memory": {cpu: streams[cpu] for cpu in cpus},
            "cache": filler.streams(False, local),
        }
        self._witness = witness
        node = next(node for node, own in layout.nodes.items() if witness in own)
        small = 1 << (max(caches) // _OF_THE_CACHE).bit_length() - 1
        near = Bench(Layout({node: [witness]}, small, small, []))
        self._witnesses = {"memory": streams[witness], "cache": near.chase(node)}
        self.loads_a_second = self._beside("computing", far.chase(node))

    def press(self, kind: str, seconds: float) -> float:
        """Their rate. For any other kind they only compute, and so are its control."""
        steps = self._steps.get(kind) or self._steps["computing"]
        return sum(done.rate for done in together(steps, seconds).values())

    def dose(self, kind: str) -> float:
        """What a loop loses that needs nothing else. A guest's CPUs may share less than claimed."""
        step = self._witnesses[kind]
        pairs = [
            (self._beside("computing", step), self._beside(kind, step)) for _ in range(_GLANCES)
        ]
        alone, pressed = map(max, zip(*pairs, strict=True))
        return 1 - float(pressed / alone)

    def _beside(self, kind: str, step: Step) -> float:
        done = together({**self._steps[kind], self._witness: step}, _GLANCE_SECONDS)
        return done[self._witness].rate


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
