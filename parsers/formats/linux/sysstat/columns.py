"""What sysstat's columns mean. sar, sadf, mpstat and iostat use the same names."""

import re
from collections.abc import Iterable

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.grid import Grid, Instances
from narrows.parsers.formats.linux.common import named_nic
from narrows.parsers.formats.linux.cpu_times import add_cpu_times
from narrows.parsers.formats.linux.memory.capacity import KIB, PAGE_BYTES
from narrows.parsers.formats.reading import Reading
from narrows.parsers.kernel import SECTOR_BYTES

_PERCENT = 0.01

# Columns that share a metric are added. Where there is no %irq or %soft, %system includes them.
_CPU_TIMES = {
    **dict.fromkeys(("%usr", "%user", "%nice", "%guest", "%gnice"), "cpu.user"),
    **dict.fromkeys(("%sys", "%system"), "cpu.system"),
    "%irq": "cpu.irq",
    "%soft": "cpu.softirq",
    "%iowait": "cpu.iowait",
    "%steal": "cpu.steal",
    "%idle": "cpu.idle",
}
_BY_CPU = {
    "intr/s": ("cpu.interrupts", 1.0),
    "total/s": ("softnet.processed", 1.0),
    "dropd/s": ("softnet.dropped", 1.0),
    "squeezd/s": ("softnet.squeezed", 1.0),
    "MHz": ("cpu.hz", 1e6),
}
_BY_NIC = {
    f"{way}{column}/s": (f"nic.{way}_{metric}", scale)
    for way in ("rx", "tx")
    for column, metric, scale in (
        ("pck", "packets", 1.0),
        ("kB", "bytes", KIB),
        ("byt", "bytes", 1.0),
        ("err", "errors", 1.0),
        ("drop", "drops", 1.0),
    )
}
_BY_DISK = {
    "r/s": ("disk.reads", 1.0),
    "w/s": ("disk.writes", 1.0),
    **dict.fromkeys(("rkB/s", "kB_read/s"), ("disk.read_bytes", KIB)),
    **dict.fromkeys(("wkB/s", "kB_wrtn/s"), ("disk.write_bytes", KIB)),
    **dict.fromkeys(("rMB/s", "MB_read/s"), ("disk.read_bytes", KIB**2)),
    **dict.fromkeys(("wMB/s", "MB_wrtn/s"), ("disk.write_bytes", KIB**2)),
    **dict.fromkeys(("rsec/s", "rd_sec/s", "Blk_read/s"), ("disk.read_bytes", SECTOR_BYTES)),
    **dict.fromkeys(("wsec/s", "wr_sec/s", "Blk_wrtn/s"), ("disk.write_bytes", SECTOR_BYTES)),
    **dict.fromkeys(("aqu-sz", "avgqu-sz"), ("disk.queue", 1.0)),
    "%util": ("disk.busy", _PERCENT),
}
_BY_HOST = {
    "cswch/s": ("cpu.context_switches", ALL, 1.0),
    "runq-sz": ("cpu.runnable", ALL, 1.0),
    "ldavg-1": ("cpu.load_average", ALL, 1.0),
    "blocked": ("cpu.blocked", ALL, 1.0),
    "kbavail": ("ram.available", ALL, KIB),
    "kbswpused": ("ram.swap_used", ALL, KIB),
    "pswpin/s": ("ram.swap_in", ALL, PAGE_BYTES),
    "pswpout/s": ("ram.swap_out", ALL, PAGE_BYTES),
    "tcp-tw": ("sockets.count", "time-wait", 1.0),
    "%scpu": ("pressure.cpu", "some", _PERCENT),
    "%sio": ("pressure.io", "some", _PERCENT),
    "%fio": ("pressure.io", "full", _PERCENT),
    "%smem": ("pressure.memory", "some", _PERCENT),
    "%fmem": ("pressure.memory", "full", _PERCENT),
    **{
        column: ("net.counter", name, 1.0)
        for column, name in {
            "irec/s": "Ip.InReceives",
            "fwddgm/s": "Ip.ForwDatagrams",
            "idisc/s": "Ip.InDiscards",
            "odisc/s": "Ip.OutDiscards",
            "active/s": "Tcp.ActiveOpens",
            "passive/s": "Tcp.PassiveOpens",
            "iseg/s": "Tcp.InSegs",
            "oseg/s": "Tcp.OutSegs",
            "retrans/s": "Tcp.RetransSegs",
            "retrseg/s": "Tcp.RetransSegs",
            "isegerr/s": "Tcp.InErrs",
            "orsts/s": "Tcp.OutRsts",
            "idgm/s": "Udp.InDatagrams",
            "odgm/s": "Udp.OutDatagrams",
            "noport/s": "Udp.NoPorts",
            "idgmerr/s": "Udp.InErrors",
        }.items()
    },
}
_DISK_KEYS = ("DEV", "Device", "Device:")
_SOFTIRQ = re.compile(r"(HI|TIMER|NET_[RT]X|BLOCK\w*|IRQ_POLL|TASKLET|SCHED|HRTIMER|RCU)/s")
_IRQ = re.compile(r"i?([0-9]{1,6})/s|([A-Z]{3})/s")
_LINK_SPEEDS = tuple(
    1e9 * gbit for gbit in (0.01, 0.1, 1, 2.5, 5, 10, 20, 25, 40, 50, 100, 200, 400)
)
# From this %ifutil up, two decimals give the link's speed to better than the tolerance.
_LEAST_TELLING_USE, _SPEED_TOLERANCE = 1.0, 0.02


def _read(grid: Grid, reading: Reading) -> None:
    # With -z an idle device is not listed. As a gap, one burst would pass for constant use.
    if "IFACE" in grid.columns:
        nics = grid.instances("IFACE")
        _note_speeds(grid, nics, reading)
        grid.add_columns(_BY_NIC, nics, unlisted=0.0)
    elif key := next((key for key in _DISK_KEYS if key in grid.columns), None):
        disks = grid.instances(key)
        grid.add_columns(_BY_DISK, disks, unlisted=0.0)
        _latency(grid, disks)
    elif "INTR" in grid.columns:
        _interrupts(grid)
    elif "CPU" in grid.columns:
        _by_cpu(grid, grid.instances("CPU").renamed(_cpu))
    elif "%idle" in grid.columns:
        add_cpu_times(grid, ALL, _CPU_TIMES)
    elif "call/s" not in grid.columns:  # NFS has a retrans/s of its own
        _by_host(grid, reading)


def _cpu(text: str) -> str:
    """Anything but a number is "all": it is translated, and sadf prints -1."""
    text = text.removeprefix("cpu")
    return str(int(text)) if text.isdecimal() and len(text) < 6 else ALL


def _by_host(grid: Grid, reading: Reading) -> None:
    for column in grid.columns:
        if column in _BY_HOST:
            metric, instance, scale = _BY_HOST[column]
            grid.add(metric, instance, grid.figures(column, scale))
    grid.add("ram.scanned", ALL, grid.figures("pgscank/s") + grid.figures("pgscand/s"))
    use, used = grid.figures("%memused", _PERCENT), grid.figures("kbmemused", KIB)
    # sar prints the size of memory nowhere, but it does print the share that is used.
    if (telling := (use >= _LEAST_TELLING_USE * _PERCENT) & (used > 0)).any():
        reading.inventory.memory_bytes = int(np.median(used[telling] / use[telling]))


def _by_cpu(grid: Grid, cpus: Instances) -> None:
    add_cpu_times(grid, cpus, _CPU_TIMES)
    for column in grid.columns:
        softirq, irq = _SOFTIRQ.fullmatch(column), _IRQ.fullmatch(column)
        if column in _BY_CPU:
            (metric, scale), prefix = _BY_CPU[column], ""
        elif softirq:
            metric, scale, prefix = "softirq.count", 1.0, f"{softirq[1]}/"
        elif irq:
            metric, scale, prefix = "irq.count", 1.0, f"{irq[2] or int(irq[1])}/"
        else:
            continue
        values = grid.figures(column, scale)
        if metric == "cpu.hz":
            values[values == 0] = np.nan  # an offline CPU
        elif metric != "cpu.interrupts":
            values[cpus.named(ALL)] = np.nan
        grid.add(metric, cpus.renamed(prefix.__add__), values)


def _interrupts(grid: Grid) -> None:
    """sar -I: a row for each interrupt, and in newer versions a column for each CPU."""
    irqs = grid.instances("INTR")
    is_sum = irqs.named("sum")
    for column in grid.columns:
        if column == "INTR":
            continue
        cpu, values = _cpu(column.removeprefix("CPU")), grid.figures(column)
        summed = Instances([cpu, ""], np.where(is_sum, 0, 1))
        grid.add("cpu.interrupts", summed, np.where(is_sum, values, np.nan))
        if cpu != ALL:
            named = Instances([f"{irq}/{cpu}" for irq in irqs.names], irqs.of_row)
            grid.add("irq.count", named, np.where(is_sum, np.nan, values))


def _latency(grid: Grid, disks: Instances) -> None:
    for way in ("read", "write"):
        if (column := f"{way[0]}_await") in grid.columns:
            each = np.where(grid.figures(f"{way[0]}/s") > 0, grid.figures(column, 1e-3), np.nan)
            grid.add(f"disk.{way}_latency", disks, each)
    if "await" in grid.columns:
        grid.add("disk.latency", disks, grid.figures("await", 1e-3))
        return
    rates = np.array([grid.figures(f"{way}/s") for way in "rw"])
    waited = rates * [grid.figures(f"{way}_await", 1e-3) for way in "rw"]
    requests = np.where(np.isnan(waited), 0.0, rates).sum(axis=0)
    grid.add(
        "disk.latency", disks, np.nansum(waited, axis=0) / np.where(requests, requests, np.nan)
    )


def _note_speeds(grid: Grid, nics: Instances, reading: Reading) -> None:
    """%ifutil is the busier direction over the link's speed, which sar prints nowhere else."""
    known = [named_nic(reading.inventory, name) for name in nics.names]
    use = grid.figures("%ifutil", _PERCENT)
    for number in np.unique(nics.of_row[use > 1 + _SPEED_TOLERANCE]):
        known[number].virtual = True  # no wire carries more than its speed
    bits = 8 * np.fmax(grid.figures("rxkB/s", KIB), grid.figures("txkB/s", KIB))
    implied = bits / np.where(use >= _LEAST_TELLING_USE * _PERCENT, use, np.nan)
    for speed in _LINK_SPEEDS:
        for number in np.unique(nics.of_row[np.abs(implied / speed - 1) < _SPEED_TOLERANCE]):
            known[number].speed = speed


def add_grids(reading: Reading, grids: Iterable[Grid]) -> None:
    since_boot = None
    for grid in grids:
        _read(grid, reading)
        since_boot = grid.document.name if grid.since_boot.any() else since_boot
    if since_boot and not reading.samples:
        reading.warnings.append(
            f"{since_boot} has only means since boot. Give the tool an interval, and run it under "
            "load."
        )
