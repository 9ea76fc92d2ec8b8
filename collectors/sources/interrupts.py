"""Interrupts by vector and CPU.

/proc/interrupts is megabytes on a large host. /proc/stat gives each vector's total, so only the
vectors that moved are read, each from its own file.
"""

from __future__ import annotations

from functools import cache
from itertools import compress
from operator import ne

from narrows.collectors.host import Host
from narrows.collectors.journal import Journal
from narrows.collectors.series import Reading, pack_cells

_FOLDER = "/sys/kernel/irq"
# A vector that irqbalance has moved leaves its old cell behind. It is dropped after this long.
_SAMPLES_BETWEEN_PRUNINGS = 60


@cache
def _counts_path(irq: int) -> str:
    return f"{_FOLDER}/{irq}/per_cpu_count"


class _Vector:
    """One vector's counts, "0,0,17,0", and the place of the one that moved last."""

    def __init__(self, irq: int, counts: bytes = b"") -> None:
        self._irq = irq
        self._counts = counts
        self._key = ""
        self._before = self._after = b""
        self._count = 0

    def moves(self, counts: bytes) -> list[tuple[str, int, int]]:
        """Key, old count and new count, for each CPU's that changed."""
        old, self._counts = self._counts, counts
        if self._key and counts.startswith(self._before) and counts.endswith(self._after):
            count = counts[len(self._before) : len(counts) - len(self._after)]
            if count.isdigit():
                before, self._count = self._count, int(count)
                return [(self._key, before, self._count)]
        new_words = counts.split(b",")
        old_words = old.split(b",") if old else [b"0"] * len(new_words)
        cpus = list(compress(range(len(new_words)), map(ne, old_words, new_words)))
        moves = [(f"{self._irq}/{cpu}", int(old_words[cpu]), int(new_words[cpu])) for cpu in cpus]
        self._key = ""
        if len(cpus) == 1:
            self._key, _, self._count = moves[0]
            self._before = b",".join([*new_words[: cpus[0]], b""])
            self._after = b",".join([b"", *new_words[cpus[0] + 1 :]])
        return moves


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
                self._vectors[irq] = _Vector(irq, counts)
                continue
            vector = self._vectors.get(irq) or self._vectors.setdefault(irq, _Vector(irq))
            for key, before, count in vector.moves(counts):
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
                found.append((irq, read(_counts_path(irq)).rstrip()))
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
