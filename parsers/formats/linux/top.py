"""top, in batch mode or copied from the screen: CPU time, memory, and the busiest tasks."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from narrows.model.inventory import Thread
from narrows.model.metrics import ALL
from narrows.model.quantities import scaled
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid, read_grids
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.linux.cpu_times import add_cpu_times
from narrows.parsers.formats.linux.memory.capacity import KIB, memory_levels
from narrows.parsers.formats.linux.threads import busiest, is_kernel_thread
from narrows.parsers.formats.linux.uptime import add_load_average
from narrows.parsers.formats.matching import Matched, matched_grid
from narrows.parsers.formats.reading import Reading, Samples
from narrows.parsers.formats.signs import DECIMAL, Opening, Signs, under_heading
from narrows.parsers.text import stamps
from narrows.parsers.text.cells import Cells, flagged, turns

G = TypeVar("G", bound=Grid)

_COMMAND = "top -H -b -d 2 -n 6"
_TITLE = r"top - .{0,20}?\d[:.]\d\d[:.]\d\d.{0,15}? up"
_CPU = re.compile(
    r"%?Cpu(?:\(s\)|(?P<cpu>[0-9]{1,5})) ?:"
    + "".join(
        rf" ?(?P<{state}>\d{{1,3}}[.,]\d) {state},?"
        for state in ["us", "sy", "ni", "id", "wa", "hi", "si", "st"]
    )
)
_HEADING = r"PID[ \t]+(?=.*%CPU)(?=.*TIME\+?[ \t]).*COMMAND"
_USUAL_HEADING = "PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND"
_USUAL_ROW = (
    r"\d+ +\S+ +(?:-?\d+|rt|RT) +-?\d+(?: +[\d.,]+[kmgt]?){3} +[RSDIZT]"
    r"(?: +[\d.,]+){2} +\d+[:,][\d.]+ +\S"
)
_STATES = {
    "us": "cpu.user",
    "ni": "cpu.user",
    "sy": "cpu.system",
    "id": "cpu.idle",
    "wa": "cpu.iowait",
    "hi": "cpu.irq",
    "si": "cpu.softirq",
    "st": "cpu.steal",
}
_MEMORY = re.compile(r"(?:([KMGT])iB )?(Mem|Swap) ?:(.*)")
_SIZE = re.compile(r"(?P<size>\d[\d.,]*[kMG]?) (total|free|avail|cached)")
_SIZE_NAMES = {"avail": "available", "cached": "cache"}
_USUAL_DELAY, _LONGEST_DELAY = 3.0, 90.0
_SWAP_NAMES = {"total": "swap", "free": "swap_free"}


def _parse(document: Document) -> Reading:
    reading = Reading(clock="time-of-day")
    document = document.edited(r"%(?<=\d%)(?=[a-z]{2}\b)", " ")  # old versions print 5.0%us
    if not _is_headed(document) and (row := re.search(rf"^ *{_USUAL_ROW}", document.text, re.M)):
        above, rows = document.text[: row.start()], document.text[row.start() :]
        document = replace(document, text=f"{above}{_USUAL_HEADING}\n{rows}")
    cells = whole_cells(document, reading, whole=r":\d\d\S* +\S|\D$")
    screens = _Screens(cells, document.has_flag("d"))
    if len(screens.ends) == 1 and screens.first <= 0 and document.has_flag("b"):
        reading.warnings.append(
            f"{document.name}: top's first screen measures a moment at most. Run `{_COMMAND}`."
        )
    cpus = screens.paced(matched_grid(document, reading, cells, _CPU))
    if not len(screens.titles) and (count := turns(cpus.keys("cpu")[0]).sum()) > 1:
        reading.warnings.append(
            f"{document.name}: only one of top's {count:,} screens was used, since they have no "
            f"title with a time. Send the whole output of `{_COMMAND}`."
        )
    add_cpu_times(cpus, cpus.instances("cpu").renamed(lambda cpu: cpu or ALL), _STATES)
    _add_memory(matched_grid(document, reading, cells, _SIZE, _sizes_in), screens)
    for grid in read_grids(document, reading, cells, _columns, lead=lambda _: 0):
        _add_tasks(screens.paced(grid))
    if len(screens.ends) == 1:
        add_load_average(document.text, reading)
    return reading


def _is_headed(document: Document) -> bool:
    """htop's rows look the same, and its heading has CPU%."""
    return "%CPU" in document.text or "CPU%" in document.text


def _clock_cells(words: list[str]) -> int:
    """How many cells of a screen's title are its time. 0 for any other line."""
    return stamps.leading_cells(words[2:]) if re.match(_TITLE, " ".join(words)) else 0


class _Screens:
    """In batch mode the first screen is since boot, or of a fraction of a second, by version.

    One that was copied from a terminal is of an interval, though it does not say how long.
    """

    def __init__(self, cells: Cells, delayed: bool) -> None:
        counts = cells.each(_clock_cells)
        self.titles = flagged(counts > 0)
        starts = np.full(len(self.titles), 2)
        times = stamps.stamps_in(cells, self.titles, starts, counts[self.titles], stamps.clock_in)
        times = stamps.past_midnight(times)
        # People also copy a screen without its title, which is then number -1.
        self.first = min(len(times) - 1, 1)
        self.seconds = np.diff(times) if self.first == 1 else np.array([np.nan])
        if not delayed and (self.seconds > _LONGEST_DELAY).all():  # each is from a top of its own
            self.first, self.seconds = 0, np.full(len(times), _USUAL_DELAY)
        self.ends = times[self.first :] if len(times) else np.array([np.nan])

    def paced(self, grid: G) -> G:
        screen_of = self.titles.searchsorted(grid.lines) - 1 - self.first
        grid.set_samples(screen_of, self.ends, self.seconds)
        return grid.where(screen_of >= 0)


def _sizes_in(line: str) -> Iterable[re.Match[str]]:
    return _SIZE.finditer(line) if _MEMORY.match(line) else ()


def _size_name(size: re.Match[str]) -> str:
    """After the prefix of its unit."""
    row = _MEMORY.match(size.string)
    names = _SIZE_NAMES | (_SWAP_NAMES if row and row[2] == "Swap" else {})
    return ((row and row[1]) or "K") + names.get(size[2], size[2])


def _add_memory(found: Matched, screens: _Screens) -> None:
    grid = screens.paced(found)
    names = grid.described(_size_name)
    sizes = {}
    for number, name in enumerate(names.names):
        rows = grid.where(names.of_row == number)
        sizes[name[1:]] = np.full(len(grid.ends), np.nan)
        sizes[name[1:]][rows.sample_of] = rows.figures("size", scaled(1, name[0], KIB))
    for metric, values in memory_levels(sizes, grid.reading.inventory).items():
        grid.reading.add(Samples(metric, [ALL], values[:, None], grid.ends, grid.seconds))


def _columns(words: list[str]) -> list[str] | None:
    return [*words, ANY_MORE] if "%CPU" in words and "PID" in words else None


def _add_tasks(grid: Grid) -> None:
    shares = grid.figures("%CPU", 0.01)
    ran = (shares > 0) & (grid.figures("PID") >= 0) & (grid.codes(grid.columns[-1]) > 0)
    grid = grid.where(busiest(grid, "PID", ran, 100 * shares))
    tasks, threads = grid.instances("PID"), grid.reading.inventory.threads
    rows = tasks.last_rows()
    names = grid.words("COMMAND", rows)
    names = grid.rest("COMMAND", rows) if grid.columns[-1] == "COMMAND" else names
    for pid, name, size in zip(tasks.names, names, grid.figures("VIRT")[rows], strict=True):
        # The kernel's threads have no address space, and each is listed as a process.
        kernel = is_kernel_thread(name) or bool(size == 0)
        threads[pid] = Thread(name.strip("[]") if kernel else name, kernel=kernel)
    # Old versions head the list "Tasks" even when it is of threads.
    by_thread = "Threads:" in grid.document.text or grid.document.has_flag("H")
    is_thread = tasks.where(lambda pid: by_thread or threads[pid].kernel)
    for metric, own in (("thread.cpu", is_thread), ("process.cpu", ~is_thread)):
        part = grid.where(own)
        part.add(metric, part.instances("PID"), part.figures("%CPU", 0.01), unlisted=0.0)
    grid.add("thread.last_cpu", tasks, np.where(is_thread, grid.figures("P"), np.nan))


_SIGN = rf"{_TITLE}|%?Cpu(?:\(s\)|\d+) *: *[\d.,]+[ %]us,|{_HEADING}|{_USUAL_ROW}"
FORMAT = linux_format(
    "top",
    _COMMAND,
    _SIGN,
    _parse,
    unfolds=True,
    passed_over=r"top - |Tasks:|Threads:|%?Cpu.*[a-z]$|(?:[KMG]iB )?(?:Mem|Swap) ?:"
    r"|\d+ .* \d+:\d\d(?:[.,]\d\d)? \S",
)
_DEFAULT_LAYOUT = (
    rf" *\d+ +\S+ +(?:-?\d+|rt|RT) +-?\d+(?: +\S+){{3}} +[RSDIZT]"
    rf"(?:{DECIMAL}){{2}} +\d+[:.,]\S+ +\S.*",
    _USUAL_HEADING,
)
SIGNS = Signs(
    "top",
    openings=(
        Opening(
            r"top - \d\d?:|(?:Tasks|Threads): +\d|%?Cpu(?:\(s\)|0) *:|PID +USER +PR ", "heading"
        ),
    ),
    headless=under_heading(_DEFAULT_LAYOUT),
)
