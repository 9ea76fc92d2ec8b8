"""Turn the rows of `perf stat`, in any of its layouts, into series."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np

from narrows.model.counter_roles import ROLES
from narrows.model.inventory import Thread
from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.metric_names import add_stated, stated_name
from narrows.parsers.formats.counters.perf_events import EventName, series_name, understand
from narrows.parsers.formats.counters.sheet import At, Sheet, positive
from narrows.parsers.formats.grid import Grid, Instances
from narrows.parsers.formats.matching import Matched
from narrows.parsers.formats.rounds import alike
from narrows.parsers.text.cells import Figures, Mask, Places, changes, latest

SCOPE = r"CPU\d{1,5}"
_ONE_CPU = re.compile(SCOPE)
GROUP = r"[SN]\d{1,6}(?:-(?:D|C|L|ID|CLS)\d{1,5})*"  # followed by the number of CPUs in it
# In a row of text or CSV: a CPU, a group with the number of its CPUs, or a thread.
PLACE = (
    rf"(?:(?P<scope>{SCOPE}|(?P<group>{GROUP})|\S[^\t]{{0,30}}?-\d+)\s"
    r"(?(group)(?P<cpus>\d{1,5})(?:[.,]0+)?\s))?"
)
_BYTES = {"MiB": 2**20, "GiB": 2**30, "KiB": 2**10, "MB": 1e6, "Bytes": 1, "B": 1}
UNITS = (*_BYTES, "msec", "ns", "us", "Joules", "M", "C", "mJ")
_SECONDS = {"msec": 1e-3, "us": 1e-6, "ns": 1e-9, "": 1e-9}
# perf prints CPUs utilized to three decimals; below this that is too coarse to time a run.
_LEAST_CPUS_UTILIZED = 0.1
_NEARLY_ONE_CPU = 0.9
# perf's table for Skylake scales UPI's payload to megabytes, and calls them bytes.
_REALLY = {("upi_data", "Bytes"): "MB"}
_CLOCKS = ("task-clock", "cpu-clock")
_CORE_TYPES = ("cpu_core", "cpu_atom")  # of a hybrid CPU


@dataclass
class Row:
    """One line of perf's, with its figures in each of the intervals that have the same lines."""

    event: str
    unit: str
    scope: str  # CPU3, S0, S0-D0-C1, N0, a thread, or nothing
    is_label: bool  # it only names a group of metrics
    values: Figures  # NaN for <not counted> and <not supported>
    running: Figures  # share of the time that it had a counter
    cpus_utilized: Figures
    is_counted: bool
    coverage: float  # the least of `running`, where it counted
    timing: Callable[[], Figures]  # the seconds that each of the counters merged in this row ran


class Runs(NamedTuple):
    """By row, for output without intervals."""

    starts: Mask
    seconds: Figures
    subjects: Instances  # the command, "system wide", or nothing


def read_counts(sheet: Sheet, rows: Matched, stated: Matched, runs: Runs | None = None) -> Sheet:
    """`rows` has the columns time, scope, cpus, value, unit, event, ran, running and utilized."""
    times = rows.figures("time")
    if timed := not np.isnan(times).all():
        kept = whole_intervals(times)
        intervals = sheet.begin_at_times(times[kept])
    else:
        kept = np.ones(len(times), bool)
        intervals = sheet.begin(
            *((runs.starts, None, runs.seconds) if runs else (~kept, None, None))
        )
    subjects = (
        runs.subjects.at(kept) if runs else Instances([""], np.broadcast_to(0, len(intervals)))
    )
    owners = latest(rows.lines, np.where(kept, kept.cumsum() - 1, -1), stated.lines, -1)
    grid, command = rows.where(kept), sheet.document.command
    asked_for_host = any(re.fullmatch(r"-[dv]*a[AdvIx]*\S*|--all-cpus", word) for word in command)
    counted: set[str] = set()
    every: list[Row] = []
    for places, own in layouts_of(grid, intervals, subjects.of_row):
        at, subject = At(intervals[places[:, 0]]), subjects.names[subjects.of_row[places[0, 0]]]
        scoped = any(re.fullmatch(f"{SCOPE}|{GROUP}", row.scope) for row in own)
        whole_host = scoped or asked_for_host or subject == "system wide"
        if np.isnan(lengths := sheet.seconds[at.intervals]).any():
            sheet.seconds[at.intervals] = np.where(np.isnan(lengths), _lengths(own), lengths)
        counted |= _add_rows(sheet, at, own, whole_host)
        every += own
        # Without a title, less than one CPU's time still cannot be the whole host's.
        one_task = not timed and any((row.cpus_utilized < _NEARLY_ONE_CPU).all() for row in own)
        named = subject or "program" * one_task
        if named and not whole_host and _add_command(sheet, at, own, named):
            continue
        if subject and not whole_host and counted & {"cycles", "user_cycles"}:
            sheet.warn("perf counted part of the host's work, not all of it. Add -a for that.")
    names = _add_stated(sheet, grid, intervals, stated.where(owners >= 0), owners[owners >= 0])
    if "user_cycles" in counted and not counted & {"cycles", "kernel_cycles"}:
        sheet.warn("perf counted user mode only, so the kernel's work is missing from CPI.")
    # Several runs for several groups of metrics describe one load.
    if not timed and (count := len(sheet.ends)) > 1 and sorted(names) != list(range(count)):
        sheet.warn(f"it holds {count} separate runs of perf stat, which are read as one series.")
    if silent := _never_counted([row for row in every if not row.is_label]):
        sheet.warn(f"it has no count of {', '.join(silent[:8])} on some or all CPUs.")
    return sheet


def _add_command(sheet: Sheet, at: At, rows: list[Row], command: str) -> bool:
    """The CPUs that the counted command used, if perf says."""
    clock = next((row for row in rows if row.event.startswith("task-clock")), None)
    if clock is None or not (clock.cpus_utilized > 0).all():
        return False
    name = command.split()[0].rpartition("/")[2]
    sheet.inventory.threads[name] = Thread(name)
    sheet.add("process.cpu", at.named(name), clock.cpus_utilized, "sum")
    return True


def whole_intervals(times: Figures) -> Mask:
    """Beside intervals, untimed rows are only their summary. The last may be cut short."""
    kept = ~np.isnan(times)
    numbers = changes(times[kept]).cumsum()
    sizes = np.bincount(numbers, minlength=2)
    kept[kept] = numbers < len(sizes) - (sizes[-1] < sizes[-2])
    return kept


def layouts_of(
    grid: Grid, intervals: Places, subjects: Places | int = 0
) -> Iterator[tuple[Places, list[Row]]]:
    """For the intervals that list the same counters: their rows' places, and the counters."""
    values, running = grid.signed("value"), np.fmin(grid.figures("running", 0.01), 1.0)
    # Only scaled figures and old clocks have a fraction, and perf never prints three decimals.
    small = grid.at(short := np.flatnonzero(values < 1000))
    grouped = grid.cells.match(small.codes("value"), r"^\d{1,3}[.,]\d{3}$")
    grouped &= grid.cells.match(small.codes("unit"), "^(|ns|us|B|Bytes)$")
    values[short[grouped]] = (values[short[grouped]] * 1000).round()
    utilized = grid.figures("utilized")
    ran, cpus = cache(partial(grid.figures, "ran", 1e-9)), cache(partial(grid.figures, "cpus"))

    def timing(own: Places, scope: str) -> Figures:
        return ran()[own] / (1 if _ONE_CPU.fullmatch(scope) else positive(cpus()[own]))

    keys = grid.keys("event", "unit", "scope")[0].astype(np.int64)
    for places in alike(keys + subjects * (keys.max(initial=0) + 1), changes(intervals)):
        rows = []
        words = (grid.words(name, places[0]) for name in ("event", "unit", "scope", "value"))
        amounts, shares, used = (one[places.T] for one in (values, running, utilized))
        counted, least = np.any(~np.isnan(amounts), axis=1), _least(shares, amounts)
        for n, (own, event, unit, scope, value) in enumerate(zip(places.T, *words, strict=True)):
            scope = f"CPU{scope}" if scope.isdecimal() else scope
            name = _as_printed(event)
            if not unit and name.startswith(_CLOCKS) and _is_old_clock(amounts[n], ran()[own]):
                unit = "msec"
            is_label = not value and "ran" not in grid.columns
            figures = amounts[n], shares[n], used[n], bool(counted[n]), float(least[n])
            rows.append(Row(name, unit, scope, is_label, *figures, partial(timing, own, scope)))
        yield places, rows


def _least(shares: Figures, values: Figures) -> Figures:
    return np.asarray(shares.min(axis=-1, initial=1.0, where=~np.isnan(values)))


@lru_cache(maxsize=4096)
def _as_printed(event: str) -> str:
    return re.sub(r"(\w+) \( (\w+)\)", r"\2/\1/", event).replace("[ ", "[")


def _is_old_clock(values: Figures, ran: Figures) -> bool:
    """Old versions give milliseconds no unit, and new ones nanoseconds, which have no fraction."""
    return bool((values % 1 > 0).any() and not (values > 1e6 * ran).any())


def _add_stated(
    sheet: Sheet, grid: Grid, intervals: Places, stated: Matched, owners: Places
) -> list[int]:
    """Gives the intervals that state figures, if no figure is stated in more than one."""
    if not len(owners):
        return []
    events = grid.instances("event").at(owners)
    small, large = (events.where(re.compile(pmu).search) for pmu in ("cpu_atom", "cpu_core"))
    at = At(
        intervals[owners], grid.instances("scope").renamed(lambda s: _socket(s) or ALL).at(owners)
    )
    values, seen = stated.signed("value"), []
    # The small cores' shares are of other slots, and cannot be averaged with the large ones'.
    values[small & large.any()] = np.nan
    for name, rows in stated.described(stated_name).groups():
        add_stated(sheet, at.rows(rows), name, values[rows])
        seen.append(np.unique(at.intervals[rows]).tolist())
    return list({one[0] for one in seen}) if all(len(one) == 1 for one in seen) else []


def _never_counted(rows: list[Row]) -> list[str]:
    counted = {(row.event, row.scope) for row in rows if row.is_counted}
    silent = {event for event, _ in {(row.event, row.scope) for row in rows} - counted}
    return sorted(event for event in silent if understand(event).pmu not in _CORE_TYPES)


def _lengths(rows: list[Row]) -> Figures | float:
    """The wall time, from whatever shows it. Run times are sums over an unstated number of PMUs."""
    for row in rows:
        if row.event.startswith("duration_time") and (row.values > 0).all():
            return row.values * _SECONDS.get(row.unit, 1e-9)
    lengths = []
    for row in rows:
        name = understand(row.event)
        one_pmu = name.pmu_number is not None or name.role in ("cycles", "instructions")
        if one_pmu and (row.timing() * row.running > 0).all():
            lengths.append(row.timing() / row.running)
    if lengths:
        return np.asarray(np.sort(lengths, axis=0)[len(lengths) // 2])
    for row in rows:
        if row.unit in _SECONDS and (row.cpus_utilized >= _LEAST_CPUS_UTILIZED).all():
            return positive(row.values * _SECONDS[row.unit] / row.cpus_utilized)
    return np.nan


def _add_rows(sheet: Sheet, at: At, rows: list[Row], whole_host: bool) -> set[str]:
    names = [understand(row.event) for row in rows]
    pairs = list(zip(rows, names, strict=True))
    counted = {name.role for row, name in pairs if name.role and row.is_counted}
    if not whole_host:
        counted -= {"context_switches", "migrations"}
    # With -A an uncore event is printed for one CPU of each socket.
    readers = {row.scope for row, name in pairs if name.role and not _is_core(name.role)}
    cpus = sorted(int(scope[3:]) for scope in readers if _ONE_CPU.fullmatch(scope))
    sockets = {f"CPU{cpu}": str(rank) for rank, cpu in enumerate(cpus)}
    hybrid = _hybrid_shares(pairs)
    sub_channels = any((name.piece or "").startswith("sch") for name in names)
    seen: set[tuple[object, ...]] = set()
    for row, name in sorted(pairs, key=lambda pair: not pair[0].is_counted):
        role = name.role if name.role in counted else None
        identity = (row.scope, _same_counter(name) if role else row.event)
        if identity in seen or row.is_label or (name.pmu in _CORE_TYPES and not row.is_counted):
            continue
        seen.add(identity)
        if role is None:
            instance = f"{series_name(row.event)}/{_scope(row)}"
            sheet.total("event.count", at.named(instance), row.values)
            continue
        values, share = row.values, row.coverage
        if row.unit in _BYTES:
            unit = _BYTES[_REALLY.get((role, row.unit), row.unit)]
            values = values * unit / next(iter(ROLES[role].values()))
        if role == "controller_clock" and sub_channels:  # Xeon 6, whose clock is halved again
            role = "controller_half_clock"
        if (both := hybrid.get((role, row.scope))) is not None:
            values = np.nan_to_num(values) * row.running / both
            share = float(_least(np.fmin(both, 1.0), values))
        sheet.count(role, at.named(_instance(role, name, row, sockets)), values, counted, share)
    return counted


def _same_counter(name: EventName) -> tuple[str | None, ...]:
    """Equal for an event listed twice, or under two of its names."""
    core_type = name.pmu if name.pmu.startswith(("cpu_", "armv8_cortex")) else None
    return name.role, core_type, name.pmu_number, name.unit, name.part, name.piece


def _hybrid_shares(pairs: list[tuple[Row, EventName]]) -> dict[tuple[str, str], Figures]:
    """A task runs on one type of core at a time, yet perf scales both counts to the whole run."""
    shares: dict[tuple[str, str], dict[str, Figures]] = {}
    for row, name in pairs:
        if name.role and row.is_counted and name.pmu in _CORE_TYPES:
            own = np.where(np.isnan(row.values), 0.0, row.running)
            shares.setdefault((name.role, row.scope), {})[name.pmu] = own
    totals = {key: np.add(*found.values()) for key, found in shares.items() if len(found) == 2}
    return {key: positive(total) for key, total in totals.items() if (total <= 1.01).all()}


@cache
def _is_core(role: str) -> bool:
    return next(iter(ROLES[role])).startswith(("core.", "cpu.", "slots."))


def _socket(scope: str) -> str | None:
    match = re.fullmatch(GROUP, scope) and re.match(r"S(\d+)", scope)
    return str(int(match[1])) if match else None


def _scope(row: Row) -> str:
    if _ONE_CPU.fullmatch(row.scope):
        return str(int(row.scope[3:]))
    return ALL if (socket := _socket(row.scope)) is None else f"socket{socket}"


def _instance(role: str, name: EventName, row: Row, sockets: dict[str, str]) -> str:
    metric = next(iter(ROLES[role]))
    if _is_core(role):
        scope = _scope(row)
        return ALL if metric.startswith("cpu.") and not scope.isdecimal() else scope
    socket, unit = _socket(row.scope) or sockets.get(row.scope, ALL), name.unit or name.pmu_number
    if name.pmu.startswith(("nvidia_", "arm_cmn")):  # one PMU for each socket
        socket, unit = name.pmu_number or socket, None
    if metric.startswith("ddio.") or metric.endswith(("local_bytes", "remote_bytes")):
        return socket
    if metric == "memory.tier_bytes":
        return f"{socket}/HBM"
    if metric.startswith("pcie."):
        where = ALL if socket == ALL else f"socket{socket}"
        return where if unit is None else f"{where}/stack{unit}/{name.part or ALL}"
    return f"{socket}/{unit or ALL}"
