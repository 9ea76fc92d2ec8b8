"""AIX mpstat: the default table, and those of -a, -d, -i and -v."""

import re
from collections.abc import Iterator

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.aix.partition import Partition, partition_of
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, Instances, read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.text.cells import numbered

_HEADING = re.compile(
    r"^[ \t]*(?:cpu\s+(?:min\s+maj|cs\s+ics|mpcs\s+mpcr)|vcpu\s+lcpu\s+us)\s", re.M
)
_TIMES = {"cpu.user": "us", "cpu.system": "sy", "cpu.iowait": "wa"}
_COUNTS = {
    "cpu.interrupts": ("int", "dev", "soft", "dec", "ph", "mpcr"),
    "cpu.context_switches": ("cs",),
    "cpu.migrations": ("mig",),
    "cpu.cross_calls": ("mpc", "mpcr"),
}
_MOST_THREADS = 8


def parse(document: Document) -> Reading:
    reading = Reading()
    partition, seconds = partition_of(document.text), document.interval
    partition.describe(reading.inventory)
    for grid in grids_of(document, reading):
        # Given an interval, AIX prints no table for the time since boot.
        grid.since_boot[:] = not seconds and len(grid.ends) == 1
        cpus = grid.instances("cpu")
        _add_shares(grid, cpus, partition)
        if partition.cedes:
            grid.add("partition.cpus", ALL, grid.figures("pc"), summed=True)
        for metric, names in _COUNTS.items():
            if seconds:
                grid.add(metric, cpus, grid.total(*names) / seconds)
            elif grid.since_boot.all() and not np.isnan(totals := grid.total(*names)).all():
                reading.snapshots.append(grid.samples(metric, cpus, totals))
    return reading if reading.samples or reading.snapshots else Reading()


def grids_of(document: Document, reading: Reading) -> Iterator[Grid]:
    """Rows by CPU. `U` is unused capacity and `ALL` the total: neither is a CPU."""
    # Under -v a thread's row has no cell for its processor, and the processor's none for a thread.
    cells = document.edited(r"\[[^\]\n]*\]", "").edited(r"vcpu\s+lcpu", "cpu").cells()
    for grid in read_grids(document, reading, cells, lambda w: w if w[0] == "cpu" else None):
        grid = grid.where((grid.figures("cpu") >= 0) & np.isnan(grid.figures("VTB(ms)")))
        grid.pace(("cpu",), document.interval)
        if len(grid):
            yield grid.where(grid.uncut())


def _add_shares(grid: Grid, cpus: Instances, partition: Partition) -> None:
    """The percentages are of the time that the processor was dispatched, which `pc` gives."""
    total = grid.total(*_TIMES.values(), "id")
    scale = 1 / np.where(total > 0, total, np.nan)
    if partition.cedes and "pc" in grid.columns:
        # The threads of one processor are neighbours, so this is the most that it can have run.
        group = numbered(grid.sample_of * 2.0**20 + grid.figures("cpu") // _MOST_THREADS)[0]
        scale *= np.minimum(np.bincount(group, np.nan_to_num(grid.figures("pc"))), 1)[group]
    shares = {metric: np.nan_to_num(grid.figures(name)) * scale for metric, name in _TIMES.items()}
    shares["cpu.idle"] = np.maximum(1 - np.sum(list(shares.values()), axis=0), 0.0)
    for metric, values in shares.items():
        grid.add(metric, cpus, values)


FORMAT = system_format(
    "AIX",
    "AIX mpstat",
    "mpstat -w 1 10",
    showing(_HEADING, "cpu"),
    parse,
    unfolds=True,
    passed_over=r"(?:U|ALL) |.*%\]",
)
