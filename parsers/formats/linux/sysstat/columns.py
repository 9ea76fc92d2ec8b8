"""What sysstat's columns mean. sar, sadf, mpstat and iostat use the same names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from narrows.model.metrics import ALL, METRICS
from narrows.model.table import Basis
from narrows.parsers import limits
from narrows.parsers.formats.linux.common import named_nic
from narrows.parsers.formats.linux.sysstat.tables import Report
from narrows.parsers.numbers import decimal
from narrows.parsers.reading import Reading

Row = Mapping[str, str]
Figure = tuple[str, str, float]  # metric, instance, value

_KIB, _MIB, _SECTOR, _PERCENT = 1024, 1024**2, 512, 0.01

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
        ("kB", "bytes", _KIB),
        ("byt", "bytes", 1.0),
        ("err", "errors", 1.0),
        ("drop", "drops", 1.0),
    )
}
_BY_DISK = {
    "r/s": ("disk.reads", 1.0),
    "w/s": ("disk.writes", 1.0),
    **dict.fromkeys(("rkB/s", "kB_read/s"), ("disk.read_bytes", _KIB)),
    **dict.fromkeys(("wkB/s", "kB_wrtn/s"), ("disk.write_bytes", _KIB)),
    **dict.fromkeys(("rMB/s", "MB_read/s"), ("disk.read_bytes", _MIB)),
    **dict.fromkeys(("wMB/s", "MB_wrtn/s"), ("disk.write_bytes", _MIB)),
    **dict.fromkeys(("rsec/s", "rd_sec/s", "Blk_read/s"), ("disk.read_bytes", _SECTOR)),
    **dict.fromkeys(("wsec/s", "wr_sec/s", "Blk_wrtn/s"), ("disk.write_bytes", _SECTOR)),
    **dict.fromkeys(("aqu-sz", "avgqu-sz"), ("disk.queue", 1.0)),
    "await": ("disk.latency", 1e-3),
    "%util": ("disk.busy", _PERCENT),
}
_BY_HOST = {
    "cswch/s": ("cpu.context_switches", ALL, 1.0),
    "runq-sz": ("cpu.runnable", ALL, 1.0),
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
_SUFFIXES = "BkMGTP"
_LINK_SPEEDS = tuple(
    1e9 * gbit for gbit in (0.01, 0.1, 1, 2.5, 5, 10, 20, 25, 40, 50, 100, 200, 400)
)
# From this %ifutil up, two decimals give the link's speed to better than the tolerance.
_LEAST_TELLING_USE, _SPEED_TOLERANCE = 1.0, 0.02


@lru_cache(maxsize=2**15)  # there are only 10,001 percentages
def figure(text: str | None, scale: float = 1.0) -> float | None:
    """A cell in base units. With --human, sizes carry their own unit and shares a % sign."""
    if not text:
        return None
    if text[-1] in _SUFFIXES:
        text, scale = text[:-1], 1024 ** _SUFFIXES.index(text[-1])
    value = decimal(text.removesuffix("%"))
    return None if value is None or value < 0 else value * scale


def record_reports(reading: Reading, reports: list[Report], name: str) -> None:
    """With -z an idle device is not listed. As a gap, one burst would pass for constant use."""
    devices: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for report in reports:
        if key := _device_column(report):
            place, count = report.columns.index(key), len(report.columns)
            devices[report.columns] |= {
                row[place]: None for row in report.rows if len(row) == count
            }
    absent = (len(devices.get(report.columns, ())) - len(report.rows) for report in reports)
    if sum(max(count, 0) for count in absent) > limits.IDLE_ROWS:
        raise limits.too_many(name, "rows of idle or departed devices", limits.IDLE_ROWS)
    for report in reports:
        # The last report may be cut short instead.
        if (key := _device_column(report)) and report is not reports[-1]:
            listed = {cell for row in report.rows for cell in (*row[:1], *row[-1:])}
            report.rows += [
                [
                    device if column == key else "0" * ("await" not in column)
                    for column in report.columns
                ]
                for device in devices[report.columns]
                if device not in listed
            ]
        record(reading, report)
    if not reading.samples and any(report.basis != "timed" for report in reports):
        reading.warnings.append(
            f"{name} has only means since boot. Give the tool an interval, and run it under load."
        )


def _device_column(report: Report) -> str | None:
    return next((key for key in (*_DISK_KEYS, "IFACE") if key in report.columns), None)


def record(reading: Reading, report: Report) -> None:
    """Add a report's figures. A row with the wrong number of cells is left out."""
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for cells in report.rows:
        if len(cells) == len(report.columns):
            row = dict(zip(report.columns, cells, strict=True))
            for metric, instance, value in _figures(row, reading):
                found[metric][instance] = value
    for metric, values in found.items():
        # A mean rate since boot is not the total that this basis promises. Shares do hold.
        if report.basis == "timed" or METRICS[metric].unit == "share":
            reading.sample(metric, values, report.end, report.seconds, report.basis)


def record_row(
    reading: Reading, row: Row, end: float | None, seconds: float | None, basis: Basis = "timed"
) -> None:
    record(reading, Report(tuple(row), end, seconds, basis, [tuple(row.values())]))


def _figures(row: Row, reading: Reading) -> Iterator[Figure]:
    if "IFACE" in row:
        _note_speed(row, reading)
        yield from _simple(row, _BY_NIC, row["IFACE"])
    elif disk := next((row[key] for key in _DISK_KEYS if key in row), None):
        yield from _simple(row, _BY_DISK, disk)
        yield from _mean_latency(row, disk)
    elif "INTR" in row:
        yield from _interrupts(row)
    elif "CPU" in row or "%idle" in row:
        yield from _by_cpu(row, _cpu(row.get("CPU", ALL)))
    elif "call/s" not in row:  # NFS has a retrans/s of its own
        for column, (metric, instance, scale) in _BY_HOST.items():
            if (value := figure(row.get(column), scale)) is not None:
                yield metric, instance, value


def _cpu(text: str) -> str:
    """Anything but a number is "all": it is translated, and sadf prints -1."""
    return str(int(text)) if text.isdecimal() and len(text) < 6 else ALL


def _simple(row: Row, table: Mapping[str, tuple[str, float]], instance: str) -> Iterator[Figure]:
    for column, text in row.items():
        if column in table and (value := figure(text, table[column][1])) is not None:
            yield table[column][0], instance, value


def _by_cpu(row: Row, cpu: str) -> Iterator[Figure]:
    if "%idle" in row:
        yield from _cpu_times(row, cpu)
    for found in _simple(row, _BY_CPU, cpu):
        # softnet has no "all", and an offline CPU shows 0 MHz.
        if not (found[0].startswith("softnet") and cpu == ALL) and found[::2] != ("cpu.hz", 0):
            yield found
    if "%idle" in row or cpu == ALL:
        return
    for column, text in row.items():
        softirq = _SOFTIRQ.fullmatch(column)
        irq = None if softirq else _IRQ.fullmatch(column)
        if (softirq or irq) and (value := figure(text)) is not None:
            if softirq:
                yield "softirq.count", f"{softirq[1]}/{cpu}", value
            elif irq:
                yield "irq.count", f"{irq[2] or int(irq[1])}/{cpu}", value


def _cpu_times(row: Row, cpu: str) -> Iterator[Figure]:
    shares: dict[str, float] = defaultdict(float)
    for column, metric in _CPU_TIMES.items():
        if column in row:
            if (share := figure(row[column], _PERCENT)) is None:
                return
            shares[metric] += share
    # An offline CPU is all zeros, and a damaged row does not add up.
    if 0.5 < sum(shares.values()) < 1.5:
        yield from ((metric, cpu, share) for metric, share in shares.items())


def _interrupts(row: Row) -> Iterator[Figure]:
    """sar -I: a row for each interrupt, and in newer versions a column for each CPU."""
    for column, text in row.items():
        cpu = _cpu(column.removeprefix("CPU"))
        if column != "INTR" and (value := figure(text)) is not None:
            if row["INTR"] == "sum":
                yield "cpu.interrupts", cpu, value
            elif cpu != ALL:
                yield "irq.count", f"{row['INTR']}/{cpu}", value


def _mean_latency(row: Row, disk: str) -> Iterator[Figure]:
    if "await" in row:
        return
    pairs = [(figure(row.get(f"{way}/s")), figure(row.get(f"{way}_await"))) for way in "rw"]
    known = [(rate, wait) for rate, wait in pairs if rate and wait is not None]
    if known:
        waited = sum(rate * wait for rate, wait in known)
        yield "disk.latency", disk, 1e-3 * waited / sum(rate for rate, _ in known)


def _note_speed(row: Row, reading: Reading) -> None:
    """%ifutil is the busier direction over the link's speed, which sar prints nowhere else."""
    nic = named_nic(reading.inventory, row["IFACE"])
    use = figure(row.get("%ifutil")) or 0.0
    if use > 100 * (1 + _SPEED_TOLERANCE):
        nic.virtual = True  # no wire carries more than its speed
    if use >= _LEAST_TELLING_USE:
        bits = 8 * max(figure(row.get(column), _KIB) or 0.0 for column in ("rxkB/s", "txkB/s"))
        for speed in _LINK_SPEEDS:
            if abs(bits / (use * _PERCENT) / speed - 1) < _SPEED_TOLERANCE:
                nic.speed = speed
