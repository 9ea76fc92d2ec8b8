"""Interrupts by vector and CPU.

/proc/interrupts is megabytes on a large host. /proc/stat gives each vector's total, so only the
vectors that moved are read, each from its own file.
"""

from __future__ import annotations

from itertools import compress
from operator import ne

from narrows.collectors.host import Host
from narrows.collectors.journal import Journal
from narrows.collectors.series import Reading, pack_cells

_FOLDER = "/sys/kernel/irq"
# A vector that irqbalance has moved leaves its old cell behind. It is dropped after this long.
_SAMPLES_BETWEEN_PRUNINGS = 60


class _Vector:
    """One vector's counts, "0,0,17,0", and the place of the one that moved last."""

    def __init__(self, counts: bytes) -> None:
        self.counts = counts
        self._cpu = -1
        self._before = self._after = b""

    def moves(self, counts: bytes) -> list[tuple[int, int, int]]:
        """CPU, old count and new count, for each that changed."""
        old, self.counts = self.counts, counts
        if self._cpu >= 0 and counts.startswith(self._before) and counts.endswith(self._after):
            start, tail = len(self._before), len(self._after)
            if (count := counts[start : len(counts) - tail]).isdigit():
                return [(self._cpu, int(old[start : len(old) - tail]), int(count))]
        new_words = counts.split(b",")
        old_words = old.split(b",") if old else [b"0"] * len(new_words)
        cpus = list(compress(range(len(new_words)), map(ne, old_words, new_words)))
        self._cpu = cpus[0] if len(cpus) == 1 else -1
        if self._cpu >= 0:
            self._before = b",".join([*new_words[: self._cpu], b""])
            self._after = b",".join([b"", *new_words[self._cpu + 1 :]])
        return [(cpu, int(old_words[cpu]), int(new_words[cpu])) for cpu in cpus]


class InterruptCells:
    def __init__(self, host: Host, journal: Journal) -> None:
        self._host = host
        self._journal = journal
        self._own_files = host.exists(_FOLDER)
        self._totals: list[bytes] | None = None
        self._new_totals: list[bytes] = []
        self._vectors: dict[int, _Vector] = {}
        self._cells: dict[str, int] = {}
        self._earlier: dict[str, tuple[int]] = {}
        self._at_last_pruning: dict[str, int] = {}
        self._samples = 0

    def read(self, totals: bytes) -> Reading:
        """`totals` is the intr line of /proc/stat. May be repeated until `settle` is called."""
        # Most of the line is a tail of vectors that were never used.
        end = totals.find(b" ", len(totals.rstrip(b" 0")))
        new = self._new_totals = (totals[:end] if end >= 0 else totals).split()
        old = self._totals or []
        old += [b"0"] * (len(new) - len(old))
        moved = list(compress(range(len(new)), map(ne, old, new)))
        for irq, counts in self._counts(moved):
            if self._totals is None:
                self._vectors[irq] = _Vector(counts)
                continue
            vector = self._vectors.get(irq) or self._vectors.setdefault(irq, _Vector(b""))
            for cpu, before, count in vector.moves(counts):
                key = f"{irq}/{cpu}"
                if key not in self._cells:
                    self._earlier[key] = (before,)
                self._cells[key] = count
        cells = pack_cells(list(self._cells.values()))
        return Reading(list(self._cells), ("count",), cells, self._earlier)

    def settle(self) -> None:
        self._totals, self._earlier = self._new_totals, {}
        self._samples += 1
        if self._samples % _SAMPLES_BETWEEN_PRUNINGS == 0:
            then = self._at_last_pruning
            self._cells = {key: now for key, now in self._cells.items() if then.get(key) != now}
            self._at_last_pruning = dict(self._cells)

    def _counts(self, irqs: list[int]) -> list[tuple[int, bytes]]:
        if not self._own_files:
            return self._counts_from_table(irqs)
        read = self._host.read if self._totals is None else self._host.reread
        found = []
        for irq in irqs:
            try:
                found.append((irq, read(f"{_FOLDER}/{irq}/per_cpu_count").rstrip()))
            except OSError:  # freed since /proc/stat was read
                self._vectors.pop(irq, None)
        return found

    def _counts_from_table(self, irqs: list[int]) -> list[tuple[int, bytes]]:
        try:
            head, *lines = self._host.reread("/proc/interrupts").splitlines()
            cpus = [int(name[len("CPU") :]) for name in head.split()]
        except (OSError, ValueError):
            why = f"neither {_FOLDER} nor /proc/interrupts can be read"
            self._journal.not_measured("Interrupts by CPU", why, "Run narrows on the host itself.")
            return []
        wanted, found = {b"%d" % irq for irq in irqs}, []
        for line in lines:
            number, _, rest = line.lstrip().partition(b":")
            if number in wanted:
                counts = dict(zip(cpus, rest.split()))  # offline CPUs have no column
                row = (counts.get(cpu, b"0") for cpu in range(cpus[-1] + 1))
                found.append((int(number), b",".join(row)))
        return found
