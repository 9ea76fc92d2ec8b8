"""Performance Co-Pilot's metrics, as `pmrep -o csv` prints them: rates, in each one's own unit."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid, read_grids
from narrows.parsers.formats.linux.common import linux_format, named_nic, unusable, whole_cells
from narrows.parsers.formats.linux.cpu_times import add_cpu_times
from narrows.parsers.formats.linux.memory.capacity import KIB, PAGE_BYTES
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.clock import timestamp
from narrows.parsers.text.delimited import delimiter_of

_COMMAND = "pmrep -a ARCHIVE -o csv -I kernel.percpu.cpu network.interface.{in,out} disk.dev"
_TIMES = {
    **dict.fromkeys(("user", "nice"), "cpu.user"),
    "sys": "cpu.system",
    "idle": "cpu.idle",
    "wait.total": "cpu.iowait",
    "irq.hard": "cpu.irq",
    "irq.soft": "cpu.softirq",
    "steal": "cpu.steal",
}
_CPU_PREFIXES = ("kernel.percpu.cpu.", "kernel.all.cpu.")
_MILLISECOND = 1e-3
# The metric, its scale, and its instance where PCP's has none.
_METRICS = {
    **{
        f"network.interface.{way}.{what}": (f"nic.{ours}_{what}", 1.0, "")
        for way, ours in (("in", "rx"), ("out", "tx"))
        for what in ("bytes", "packets", "drops", "errors")
    },
    **{f"disk.dev.{way}": (f"disk.{way}s", 1.0, "") for way in ("read", "write")},
    **{f"disk.dev.{way}_bytes": (f"disk.{way}_bytes", KIB, "") for way in ("read", "write")},
    "disk.dev.avactive": ("disk.busy", _MILLISECOND, ""),
    "disk.dev.aveq": ("disk.queue", _MILLISECOND, ""),
    "kernel.all.pswitch": ("cpu.context_switches", 1.0, ALL),
    "kernel.all.intr": ("cpu.interrupts", 1.0, ALL),
    "kernel.all.runnable": ("cpu.runnable", 1.0, ALL),
    "kernel.all.blocked": ("cpu.blocked", 1.0, ALL),
    "mem.util.available": ("ram.available", KIB, ALL),
    "swap.pagesin": ("ram.swap_in", PAGE_BYTES, ALL),
    "swap.pagesout": ("ram.swap_out", PAGE_BYTES, ALL),
    "network.tcp.outsegs": ("net.counter", 1.0, "Tcp.OutSegs"),
    "network.tcp.retranssegs": ("net.counter", 1.0, "Tcp.RetransSegs"),
    "network.tcp.passiveopens": ("net.counter", 1.0, "Tcp.PassiveOpens"),
    "network.tcp.listenoverflows": ("net.counter", 1.0, "TcpExt.ListenOverflows"),
    "network.udp.indatagrams": ("net.counter", 1.0, "Udp.InDatagrams"),
    "network.udp.recvbuferrors": ("net.counter", 1.0, "Udp.RcvbufErrors"),
}
_MEMORY = "mem.physmem"
WANTED = (*(prefix + state for prefix in _CPU_PREFIXES for state in _TIMES), *_METRICS, _MEMORY)
_HEADING = (
    r'(?i:(?=.*\btime\b)(?:.*?[,;\t] ?)?"?(?:kernel|network|disk|mem)\.[a-z]+\.[a-z].*?[,;\t])'
)


def _parse(document: Document) -> Reading:
    reading = Reading(clock="wall")
    cells = whole_cells(document, reading, r"\.\d{3}$|\D$", delimiter_of(document.text))
    cells.convert_all()
    # A figure that is missing leaves its cell empty, even at the end of a row.
    for grid in read_grids(document, reading, cells, _columns, lead=lambda _: 0):
        grid.stamps = grid.times("time", timestamp)
        grid = grid.where(~np.isnan(grid.stamps))
        seconds = np.diff(grid.stamps, prepend=np.nan)
        grid.set_samples(np.arange(len(grid)), grid.stamps, seconds)
        _read(grid.whole_samples(seconds > 0), reading)  # the first row has no rates
    if not reading.samples:
        raise unusable(document, "it has no two rows whose Time is a date and a time", _COMMAND)
    return reading


def _columns(words: list[str]) -> list[str] | None:
    return [*map(_column, words), ANY_MORE] if "time" in map(str.lower, words) else None


def _column(cell: str) -> str:
    """A device's name keeps its case."""
    name, *instance = re.split("[ -]", cell, maxsplit=1)
    of_cpu = name.lower().startswith(_CPU_PREFIXES)
    return "-".join([name.lower(), *(part.lower() if of_cpu else part for part in instance)])


def _read(grid: Grid, reading: Reading) -> None:
    for column in grid.columns:
        name, dash, instance = column.partition("-")
        if name in _METRICS:
            metric, scale, fixed = _METRICS[name]
            grid.add(metric, fixed or instance, grid.figures(column, scale))
            if metric.startswith("nic."):
                named_nic(reading.inventory, instance)
        elif name.startswith(_CPU_PREFIXES) and name.endswith(".idle"):
            prefix, suffix = name.removesuffix("idle"), dash + instance
            states = {prefix + state + suffix: metric for state, metric in _TIMES.items()}
            # Idle time alone would be all of the time.
            if {f"{prefix}user{suffix}", f"{prefix}sys{suffix}"} <= set(grid.columns):
                add_cpu_times(grid, instance.removeprefix("cpu") or ALL, states, in_ticks=True)
    if sizes := [size for size in grid.figures(_MEMORY, KIB).tolist() if size > 0]:
        reading.inventory.memory_bytes = int(sizes[-1])


FORMAT = linux_format("PCP", _COMMAND, _HEADING, _parse, unfolds=True)
SIGNS = Signs("pmrep")
