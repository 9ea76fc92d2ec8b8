"""`atop -P`: a line for each thing and interval, with the counts of that interval."""

import numpy as np

from narrows.model.inventory import Thread
from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, labelled_grid
from narrows.parsers.formats.linux.common import linux_format, named_nic, whole_cells
from narrows.parsers.formats.linux.cpu_times import add_cpu_times
from narrows.parsers.formats.linux.threads import is_kernel_thread
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Figures, changes, latest

_COMMAND = "atop -r FILE -P CPU,cpu,CPL,MEM,SWP,PAG,PSI,DSK,NET,PRC"
_TICKS = "system user nice idle iowait irq softirq steal"
# The fields that follow, as far as they are used. Newer versions add theirs at the end.
_FIELDS = {
    "CPU": f"hz cpus {_TICKS}",
    "cpu": f"hz cpu {_TICKS}",
    "CPL": "cpus - - - switches interrupts",
    "MEM": "page memory free cache buffers",
    "SWP": "page swap swap_free",
    "PAG": "page scans - - swap_in swap_out",
    "PSI": "present" + "".join(f" - - - {name}" for name in ("cpu", "ms", "mf", "is", "if")),
    "DSK": "disk busy reads read_sectors writes write_sectors - - - queue",
    "NET": "nic rx_packets rx_bytes tx_packets tx_bytes speed",
    "PRC": "task name - hz user_ticks system_ticks - - - - last_cpu - process is_process",
}
_LINE = rf"(?:{'|'.join(_FIELDS)}) +\S+ +1\d{{9}} +\d{{4}}/\d\d/\d\d +[\d:]{{8}} +\d+ "
_TIMES = {name: f"cpu.{name}" for name in _TICKS.split()} | {"nice": "cpu.user"}
# The metric, its instance or the column that names that, and the scale of a count.
_COUNTS = {
    "switches": ("cpu.context_switches", ALL, 1.0),
    "interrupts": ("cpu.interrupts", ALL, 1.0),
    "scans": ("ram.scanned", ALL, 1.0),
    "busy": ("disk.busy", "disk", 1e-3),
    **{way: (f"disk.{way}", "disk", 1.0) for way in ("reads", "writes")},
    **{f"{way}_sectors": (f"disk.{way}_bytes", "disk", 512.0) for way in ("read", "write")},
    **{name: (f"nic.{name}", "nic", 1.0) for name in _FIELDS["NET"].split()[1:5]},
}
_STALLS = {"cpu": "cpu some", "ms": "memory some", "mf": "memory full", "is": "io some"}
_STALLS["if"] = "io full"
# Brackets hold a name, which may have blanks.
_BLANK_IN_NAME = r"(\([^()\n ]*) (?=[^()\n]*\))"


def _parse(document: Document) -> Reading:
    reading = Reading(clock="wall")
    while (edited := document.edited(_BLANK_IN_NAME, r"\1_")) is not document:
        document = edited
    cells = whole_cells(document, reading)
    labels, label_of = cells.sorted_by(lambda words: None if words[6:7] == ["upper"] else words[0])
    resets, ends = cells.where(["RESET"].__eq__), cells.where(["SEP"].__eq__)
    for label in filter(_FIELDS.__contains__, labels):
        lines = np.flatnonzero(label_of == labels.index(label))
        lines = lines[latest(resets, resets, lines, -1) <= latest(ends, ends, lines, -1)]
        columns = ("label", "host", "end", "date", "time", "seconds", *_FIELDS[label].split())
        grid = labelled_grid(document, reading, cells, columns, lines)
        idle = grid.figures("user_ticks") + grid.figures("system_ticks") == 0
        grid = grid.where((grid.figures("end") > 0) & (grid.figures("seconds") > 0) & ~idle)
        if len(grid):
            starts = changes(times := grid.figures("end"))
            grid.set_samples(starts.cumsum() - 1, times[starts], grid.figures("seconds")[starts])
            reading.inventory.hostname = grid.instances("host").names[-1]
            _read(grid, reading)
    return reading


def _read(grid: Grid, reading: Reading) -> None:
    seconds, page = grid.figures("seconds"), grid.figures("page")
    if "idle" in grid.columns:
        add_cpu_times(grid, grid.instances("cpu") if "cpu" in grid.columns else ALL, _TIMES, True)
    for column in grid.columns:
        if column in _COUNTS:
            metric, of, scale = _COUNTS[column]
            rate = grid.figures(column, scale) / seconds
            grid.add(metric, of if of == ALL else grid.instances(of), rate)
            if column == "busy":  # its queue is of the busy time only
                grid.add("disk.queue", grid.instances(of), rate * grid.figures("queue"))
        elif column in ("swap_in", "swap_out"):
            grid.add(f"ram.{column}", ALL, grid.figures(column) * page / seconds)
        elif column in _STALLS and "present" in grid.columns:
            resource, instance = _STALLS[column].split()
            share = grid.figures(column, 1e-6) / seconds
            share[grid.instances("present").named("n")] = np.nan
            grid.add(f"pressure.{resource}", instance, share)
    spare = grid.figures("free") + grid.figures("cache") + grid.figures("buffers")
    grid.add("ram.available", ALL, spare * page)
    grid.add("ram.swap_used", ALL, (grid.figures("swap") - grid.figures("swap_free")) * page)
    if memory := _largest(grid.figures("memory") * page):
        reading.inventory.memory_bytes = memory
    if count := _largest(grid.figures("cpus")):
        reading.inventory.cpu_count = count
    if "speed" in grid.columns:
        nics, speeds = grid.instances("nic"), grid.figures("speed", 1e6)
        for name in nics.names:
            named_nic(reading.inventory, name).speed = _largest(speeds[nics.named(name)])
    if "is_process" in grid.columns:
        _add_threads(grid, reading, seconds)


def _largest(values: Figures) -> int | None:
    return int(np.nan_to_num(values).max(initial=0)) or None


def _add_threads(grid: Grid, reading: Reading, seconds: Figures) -> None:
    """A process with several threads has a line for their sum, which is followed by theirs."""
    tasks, names, process = grid.instances("task"), grid.instances("name"), grid.figures("process")
    whole = grid.instances("is_process").named("y")
    ticks = grid.figures("hz") * seconds
    ticks[(whole & np.isin(process, process[~whole])) | (ticks == 0)] = np.nan
    user, system = (grid.figures(f"{state}_ticks") / ticks for state in ("user", "system"))
    for metric, share in (("cpu", user + system), ("user", user), ("system", system)):
        grid.add(f"thread.{metric}", tasks, share, unlisted=0.0)
    for number, row in zip(*np.unique(tasks.of_row, return_index=True), strict=True):
        name = names.names[names.of_row[row]].strip("()")
        thread = Thread(name, _largest(process[row : row + 1]), kernel=is_kernel_thread(name))
        reading.inventory.threads[tasks.names[number]] = thread


FORMAT = linux_format(
    "atop", _COMMAND, _LINE, _parse, unfolds=True, passed_over=r"[A-Za-z]{3} \S+ \d{10} "
)
SIGNS = Signs("atop")
