"""turbostat: each CPU's busy time, clock, idle states and throttling."""

import re

import numpy as np

from narrows.model.inventory import Inventory
from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.command_line import command_of
from narrows.parsers.formats.counters.sheet import At, Sheet, positive, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import latest, turns

_HEADER = re.compile(
    r"\b(?:Busy%|%Busy|Avg_MHz|CPU)\s+Bzy_MHz\b|\bAvg_MHz\s+(?:Busy%|%Busy)|%c0\s+GHz\s+TSC\b"
)
_OLD_NAMES = {"%Busy": "Busy%", "%c0": "Busy%", "cor": "Core", "pk": "Package", "pkg": "Package"}
_PLACES = ("Package", "Die", "Node", "Core", "CPU")
_ELAPSED = re.compile(r"^(?P<seconds>\d+\.\d+) sec$")
_ASKED_STATE, _REACHED_STATE = re.compile(r"(POLL|C\d\w*)%"), re.compile(r"(?:CPU)?%(c[1-9]\d?)")
_CLOCKS = {"cpu_min_hz": "max efficiency", "cpu_hz": "(?:base|TSC)", "cpu_max_hz": "max turbo 1 "}
_BANNER = 60_000  # characters
_PLACE, _NEEDED = r"-|[0-9]{1,5}", ("Busy%", "Bzy_MHz", "GHz")


def _sheet_of(document: Document) -> Sheet:
    sheet = Sheet(document)
    given = re.search(r"-(?:i|-interval)[ =]*(\d+(?:\.\d+)?)", command_of(document, "turbostat"))
    _read_banner(document.text[:_BANNER], sheet.inventory)
    limit = re.search(r"TEMPERATURE_TARGET: \w+ \((\d+) C\)", document.text[:_BANNER])
    cells = document.cells()
    elapsed = sheet.matched(cells, _ELAPSED)
    for grid in filter(len, map(_whole_rows, sheet.grids(cells, _columns))):
        cpus = grid.instances("CPU").renamed(lambda cpu: str(int(cpu)) if cpu.isdecimal() else ALL)
        starts, ends = (
            turns(cpus.of_row),
            grid.figures("Time_Of_Day_Seconds"),
        )
        asked = float(given[1]) if given else np.nan
        seconds = latest(elapsed.lines, elapsed.figures("seconds"), grid.lines, asked)
        sheet.reading.clock = "wall" if ends[0] > 0 else "relative"
        at = At(sheet.begin(starts, ends, np.where(ends > 0, np.nan, seconds)), cpus)
        _add_cpus(sheet, at, grid)
        _add_host(
            sheet,
            At(at.intervals[starts]),
            grid.where(starts),
            float(limit[1]) if limit else np.nan,
        )
    return sheet


def _read_banner(text: str, inventory: Inventory) -> None:
    for field, words in _CLOCKS.items():
        if found := re.search(rf"= (\d+(?:\.\d+)?) MHz {words}", text):
            setattr(inventory, field, float(found[1]) * 1e6)
    if governor := re.search(r"cpufreq governor: (\w+)", text):
        inventory.settings["governor"] = governor[1]
    if driver := re.search(r"cpufreq driver: ([\w-]+)", text):
        inventory.settings["cpufreq_driver"] = driver[1]
    if active := re.search(r"CORE_PERF_LIMIT_REASONS, \w+ \(Active: ([\w ,-]*?)[, ]*\)", text):
        inventory.settings["clock_limits"] = active[1]


def _columns(words: list[str]) -> list[str] | None:
    """A core's second thread has fewer cells, but those that it has come first."""
    names = [_OLD_NAMES.get(word, word) for word in words]
    return [*names, ANY_MORE] if _HEADER.search(" ".join(words)) else None


def _whole_rows(grid: Grid) -> Grid:
    places = [name for name in grid.columns if name in _PLACES]
    if "Avg_MHz" not in grid.columns and grid.columns[0] in places:  # an old summary has no place
        grid.skips = -len(places) * grid.cells.match(grid.codes(places[0]), r"\.")
    whole = ~(grid.figures("Busy%") > 110)
    for name in grid.columns:
        if name in places:
            whole &= grid.cells.match(grid.codes(name), f"^({_PLACE})?$")
        elif name in _NEEDED:
            whole &= grid.figures(name) >= 0
    figures = grid.cells.figure_counts[grid.cells.shapes[grid.lines]]
    grid.reject(~whole & (2 * figures > grid.cells.counts[grid.lines]))
    return grid.where(whole)


def _add_cpus(sheet: Sheet, at: At, grid: Grid) -> None:
    ipc, cycles = grid.figures("IPC"), grid.figures("Avg_MHz", 1e6)
    sheet.busy(at, grid.figures("Busy%", 0.01))
    sheet.add(
        "cpu.hz", at, positive(np.fmax(grid.figures("Bzy_MHz", 1e6), grid.figures("GHz", 1e9)))
    )
    sheet.add("core.cpi", at, 1 / positive(ipc))
    rated = np.fmax(grid.figures("TSC_MHz", 1e6), grid.figures("TSC", 1e9))
    sheet.inventory.cpu_hz = sheet.inventory.cpu_hz or next(map(float, rated[rated > 0]), None)
    # The kernel's own states have known exit latencies. The hardware's stand in for them.
    asked = list(filter(None, map(_ASKED_STATE.fullmatch, grid.columns)))
    for state in asked or filter(None, map(_REACHED_STATE.fullmatch, grid.columns)):
        name = state[1] if asked else state[1].upper()
        sheet.add("idle.time", at.renamed(f"{name}/".__add__), grid.figures(state[0], 0.01))
    host, cpus = at.only(ALL.__eq__), at.only(str.isdecimal)
    sheet.add("event.count", host.renamed("package joules/".__add__), grid.figures("PkgWatt"))
    sheet.add("core.cycles", cpus, cycles)
    sheet.add("core.instructions", cpus, cycles * ipc)
    sockets, cores = (grid.figures(name)[at.of.last_rows()] for name in ("Package", "Core"))
    for cpu, socket, core in zip(at.of.names, np.nan_to_num(sockets), cores, strict=True):
        if cpu != ALL:
            sheet.place(int(cpu), int(socket))
            sheet.inventory.cpus[int(cpu)].core = int(core) if core >= 0 else None


def _add_host(sheet: Sheet, at: At, grid: Grid, hottest_allowed: float) -> None:
    """From each interval's first row, which is the summary where there is one."""
    heat = positive(np.fmax(grid.figures("CoreTmp"), grid.figures("PkgTmp")))
    sheet.add("cpu.temperature", at, heat)
    sheet.add("cpu.thermal_headroom", at, np.maximum(hottest_allowed - heat, 0))
    sheet.add("cpu.throttled", at.named(f"power/{ALL}"), np.minimum(grid.figures("PKG_%", 0.01), 1))
    # A count needs the interval's length, so one that never moved is not worth asking for it.
    for name, metric in (("CoreThr", "cpu.throttle_events"), ("SMI", "cpu.firmware_interrupts")):
        if (grid.figures(name) > 0).any():
            sheet.total(metric, at, grid.figures(name))


FORMAT = sheet_format(
    "turbostat",
    "turbostat -i 1",
    showing(_HEADER, "_MHz", "%c0", within=200_000),
    _sheet_of,
    passed_over=r"-\s",
)
SIGNS = Signs("turbostat")
