"""What nmon's sections mean."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.grid import left_out
from narrows.parsers.formats.linux.memory.capacity import KIB
from narrows.parsers.formats.nmon.configuration import is_shared, partition_facts
from narrows.parsers.formats.nmon.sections import Recording
from narrows.parsers.formats.nmon.times import Times
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import Figures, Mask
from narrows.parsers.text.numbers import whole

# Sys% includes interrupts and softirqs, for which there is no column.
_CPU_TIMES = {
    "User%": "cpu.user",
    "Sys%": "cpu.system",
    "Wait%": "cpu.iowait",
    "Steal%": "cpu.steal",
    "Idle%": "cpu.idle",
}
_CPU = re.compile(r"CPU(?:_ALL|([0-9]{2,5}))")
# An interface's name may hold a dash, so these are matched at the end of a column's name.
_BY_NIC = {
    "NET": {"-read-KB/s": ("nic.rx_bytes", KIB), "-write-KB/s": ("nic.tx_bytes", KIB)},
    "NETPACKET": {
        **dict.fromkeys(("-read/s", "-reads/s"), ("nic.rx_packets", 1)),
        **dict.fromkeys(("-write/s", "-writes/s"), ("nic.tx_packets", 1)),
    },
    "NETERROR": {"-ierrs": ("nic.rx_errors", 1), "-oerrs": ("nic.tx_errors", 1)},
}
# Past 150 disks a section continues as DISKBUSY1, DISKBUSY2 and so on.
_BY_DISK = {
    "DISKBUSY": ("disk.busy", 0.01),
    "DISKREAD": ("disk.read_bytes", KIB),
    "DISKWRITE": ("disk.write_bytes", KIB),
    "DISKRIO": ("disk.reads", 1),
    "DISKREADS": ("disk.reads", 1),
    "DISKWIO": ("disk.writes", 1),
    "DISKWRITES": ("disk.writes", 1),
    "DISKSERV": ("disk.latency", 1e-3),
}
_BY_HOST = {
    "PROC": {"Runnable": "cpu.runnable", "pswitch": "cpu.context_switches"},
    "LPAR": {"PhysicalCPU": "partition.cpus"},
}
Metrics = dict[str, dict[str, Figures]]  # by metric and instance, a figure for each snapshot


def _cells(
    recording: Recording, times: Times, name: str, columns: list[str], rows: Mask | bool = True
) -> dict[str, Figures]:
    """By position, for sections whose last columns may be blank. -1 means not measured."""
    cells, places = recording.cells, np.where(rows, times.places(recording.snapshots(name)), -1)
    table = np.full((len(times.ends) + 1, len(columns)), np.nan)
    table[places] = cells.figures(
        cells.at(recording.rows[name][:, None], np.arange(len(columns)) + 2)
    )
    table[table == -1] = np.nan
    return dict(zip(columns, table[:-1].T, strict=True))


def _section_figures(
    name: str, recording: Recording, times: Times, reading: Reading
) -> Iterator[tuple[str, str, Figures]]:
    disks, columns = _BY_DISK.get(name.rstrip("0123456789")), recording.columns.get(name, [])
    if cpu := _CPU.fullmatch(name):
        row = _cells(recording, times, name, columns)
        states = [column for column in _CPU_TIMES if column in row]
        # A CPU that is offline, or folded away, is all zeros.
        scale = np.where(sum(row[column] for column in states) > 50, 100, np.nan)
        instance = str(max(int(cpu[1]) - 1, 0)) if cpu[1] else ALL
        yield from ((_CPU_TIMES[column], instance, row[column] / scale) for column in states)
    elif name in _BY_HOST:
        row = _cells(recording, times, name, columns)
        yield from ((metric, ALL, row[one]) for one, metric in _BY_HOST[name].items() if one in row)
    elif disks or name in _BY_NIC:
        # Version 15h has an empty cell after each heading, and none in the rows.
        columns, lines = list(filter(None, columns)), recording.rows[name]
        # A device that comes or goes moves the cells, and the heading is not written again.
        fits = recording.cells.counts[lines] == len(columns) + 2
        left_out(reading, recording.cells, lines[~fits])
        for column, values in _cells(recording, times, name, columns, fits).items():
            if disks:
                yield disks[0], column, values * disks[1]
            for suffix, (metric, factor) in _BY_NIC.get(name, {}).items():
                if column.endswith(suffix):
                    yield metric, column.removesuffix(suffix), values * factor


def _count_ceded_time(recording: Recording, times: Times, found: Metrics) -> None:
    """On a shared partition a CPU's percentages are of the time that its processor was running."""
    threads = max(int(whole(partition_facts(recording).get("smt threads", "")) or 1), 1)
    running: dict[int, list[Figures]] = defaultdict(list)
    for name in recording.rows:
        if match := re.fullmatch(r"PCPU([0-9]{2,5})", name):
            row = _cells(recording, times, name, recording.columns.get(name, []))
            running[(int(match[1]) - 1) // threads] += row.values()
    at_most = np.nan_to_num(found["partition.cpus"].get(ALL, 1.0), nan=1.0)
    for cpu in found["cpu.idle"].keys() - {ALL}:
        parts = running.get(int(cpu) // threads)
        scale = np.minimum(np.nansum(parts, axis=0) if parts else at_most, 1.0)
        busy = [
            found[one] for one in _CPU_TIMES.values() if one != "cpu.idle" and cpu in found[one]
        ]
        for shares in busy:
            shares[cpu] = shares[cpu] * scale
        found["cpu.idle"][cpu] = np.maximum(1 - sum(shares[cpu] for shares in busy), 0.0)


def metrics_of(recording: Recording, times: Times, reading: Reading) -> Metrics:
    found: Metrics = defaultdict(dict)
    for name in recording.rows:
        for metric, instance, values in _section_figures(name, recording, times, reading):
            found[metric][instance] = values
    if is_shared(recording):
        _count_ceded_time(recording, times, found)
    return found
