"""The rows of the recorder's `perf stat`, read through the plan that was stored beside them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.model.counter_roles import worth
from narrows.model.inventory import SocketLink
from narrows.model.metrics import ALL
from narrows.model.run import NotMeasured, Run
from narrows.model.table import Table
from narrows.parsers.capture.launch import Launch, Records, text_of
from narrows.parsers.formats.counters import perf_stat_csv
from narrows.parsers.formats.counters.consistency import (
    FINER_TOP_DOWN,
    TOP_DOWN,
    WORKING_PMU,
    Frames,
)
from narrows.parsers.formats.counters.link_kinds import link_of
from narrows.parsers.formats.counters.perf_events import series_name
from narrows.parsers.formats.counters.perf_rows import layouts_of, whole_intervals
from narrows.parsers.formats.counters.sheet import At, Sheet, coverage_of
from narrows.parsers.formats.counters.soundness import sound
from narrows.parsers.formats.document import Document

Array = NDArray[np.float64]

_COLUMNS = ("time", "cpu", "value", "unit", "event", "ran", "running", "metric", "remark", "spare")
_BATCH_BYTES = 2**24  # of text at a time, so that an hour of a large host is never held twice
_TIME = re.compile(rb"^ *(\d{1,9}\.\d{9});", re.MULTILINE)
_START_UP = 0.05  # seconds that perf usually takes before it counts
# perf reads its counters one by one, which blurs a last interval that is very short.
_SHORTEST_SHARE = 0.1
# Even an idle host counts some of these.
_NEVER_ZERO = {"cycles", "slots_retiring", "queued_reads", "dram_reads", "dram_read_beats"}
_NEVER_ZERO |= {"dram_accesses", "qpi_data", "upi_data", "xgmi_beats", "xgmi_lines", "ht_data"}
_LEVEL_1 = {f"slots_{part}" for part in ("total", "issued", "retiring", "front_end", "back_end")}
_LEVEL_1 |= {"slots_bad_speculation", "slots_alone", "slots_reference"}
_WAITS = {f"slots_{part}_waits" for part in ("memory", "all", "store")}


@dataclass
class _Counts:
    ends: Array  # on perf's own clock
    seconds: Array
    rates: dict[tuple[str, str], Array]  # by event and CPU
    running: dict[str, float]  # each event's mean share of the time


def read_perf_stat(launch: Launch, run: Run) -> None:
    if not launch.records:
        planned = (event["topic"] for event in launch.plan.get("events", {}).values())
        note_no_sample(", ".join(dict.fromkeys(planned)) or "the events asked for", "perf", run)
        return
    if "titles" in launch.plan:
        _read_asked(launch, run)
        return
    counts = _counts(launch)
    events: dict[str, dict[str, Any]] = launch.plan["events"]
    alive = {label for (label, _), values in counts.rates.items() if not np.isnan(values).all()}
    moved = {label for (label, _), values in counts.rates.items() if (values > 0).any()}
    unsound = _unsound_slots(events, moved)
    counted = {event["role"] for label, event in events.items() if label in alive}
    gaps: list[NotMeasured] = []
    sums: dict[str, dict[str, Array]] = {}
    coverage: dict[str, float] = {}
    for (label, cpu), values in counts.rates.items():
        instance = _instance(events[label], cpu, launch.plan) if label in events else None
        # A hybrid CPU prints every CPU under the events of both types of core.
        if instance is None or (not events[label]["instances"] and np.isnan(values).all()):
            continue
        if events[label]["role"] in unsound:
            continue
        weight = events[label].get("weight", 1)
        for metric, factor in worth(events[label]["role"], counted).items():
            series = sums.setdefault(metric, {})
            series[instance] = series.get(instance, 0.0) + values * factor * weight
            coverage[metric] = min(coverage.get(metric, 1.0), counts.running.get(label, 1.0))
    frames = {metric: pd.DataFrame(series) for metric, series in sums.items()}
    known = {
        str(key): _link(str(key), counted, launch.plan) for key in frames.get("link.data_bytes", ())
    }
    run.inventory.links.update(known)
    frames = sound(frames, run.inventory, lambda text: run.warn(f"perf stat: {text}"), gaps.append)
    _keep_parts_within_wholes(frames)
    for key in known.keys() - set(frames.get("link.data_bytes", ())):
        del run.inventory.links[key]
    _store(frames, counts.ends, counts.seconds, launch, coverage, run)
    topics = {event["topic"] for event in events.values()}
    topics -= {event["topic"] for label, event in events.items() if label in alive}
    if topics and len(counts.ends):
        _note_uncounted(", ".join(sorted(topics)), run)
    _note_zeros({label: event for label, event in events.items() if label in alive}, moved, run)
    if any(role.startswith("slots_") for role in counted) and len(counts.ends):
        why = "an event that it needs was refused, or read zero throughout"
        if "core.topdown" not in frames:
            gaps.append(NotMeasured(TOP_DOWN, why, WORKING_PMU))
        elif unsound:
            gaps.append(NotMeasured(FINER_TOP_DOWN, why, WORKING_PMU))
    for gap in gaps:
        if not any(gap.what in known.what for known in run.not_measured):
            run.not_measured.append(gap)


def _unsound_slots(events: dict[str, dict[str, Any]], moved: set[str]) -> set[str]:
    """The roles of the top-down split that an event which never moved would falsify."""
    roles = {event["role"] for event in events.values() if event["role"].startswith("slots_")}
    silent = roles & {event["role"] for label, event in events.items() if label not in moved}
    if silent & _LEVEL_1:
        return roles
    return silent | _WAITS if silent & _WAITS else silent


def _note_zeros(events: dict[str, dict[str, Any]], moved: set[str], run: Run) -> None:
    """Some hypervisors open any counter, and answer every read with zero."""
    working = {event["topic"] for label, event in events.items() if label in moved}
    expected = (event["topic"] for event in events.values() if event["role"] in _NEVER_ZERO)
    if silent := [topic for topic in dict.fromkeys(expected) if topic not in working]:
        how = "In a virtual machine, ask for a working PMU or record on bare metal."
        run.not_measured.append(NotMeasured(", ".join(silent), "the counters read zero", how))


def note_no_sample(what: str, tool: str, run: Run) -> None:
    if not any(gap.what == what for gap in run.not_measured):
        why = f"the run ended before {tool} gave a sample"
        run.not_measured.append(NotMeasured(what, why, "Record a longer run."))


def _counts(launch: Launch) -> _Counts:
    amounts, spans, shares = [], [], []
    for batch in _batches(launch.records):
        rows = _rows(batch, bool(launch.plan.get("summed")))
        amounts.append(_spread(rows, rows["value"]))
        # A counter that ran throughout gives its own time, free of the delay in reading it.
        spans.append(_spread(rows, rows["ran"].where((rows["running"] >= 100) & (rows["ran"] > 0))))
        running = rows["running"].where(rows["value"].notna(), 0.0)
        by_counter = running.groupby([rows["event"], rows["cpu"]], observed=True)
        shares.append(by_counter.agg(["sum", "size"]))
    # An interval can be split between two batches.
    amount, span = (pd.concat(parts).groupby(level=0).first() for parts in (amounts, spans))
    ends = amount.index.to_numpy(dtype=float)
    seconds = _lengths(ends, launch)
    own = span.to_numpy() / 1e9
    rates = amount.to_numpy() / np.where(np.isnan(own), seconds[:, None], own)
    keys = (str(key).partition(";") for key in amount.columns)
    labelled = [(_label(event), cpu.removeprefix("CPU")) for event, _, cpu in keys]
    totals = pd.concat(shares).groupby(level=[0, 1], observed=True).sum()
    means = (totals["sum"] / totals["size"] / 100)[totals["sum"] > 0]
    by_event = means.groupby(level=0, observed=True).mean().clip(upper=1.0)
    covered = {_label(str(event)): float(share) for event, share in by_event.items()}
    return _Counts(ends, seconds, dict(zip(labelled, rates.T, strict=True)), covered)


def _rows(text: bytes, summed: bool) -> pd.DataFrame:
    rows = pd.read_csv(
        io.BytesIO(text),
        sep=";",
        names=[name for name in _COLUMNS if not (summed and name == "cpu")],
        dtype={"cpu": "category", "event": "category", "unit": "category", "remark": "category"},
        na_values=["<not counted>", "<not supported>"],
        quoting=csv.QUOTE_NONE,
        on_bad_lines="skip",
        encoding_errors="replace",
        low_memory=False,
        index_col=False,
    )
    if summed:  # the time that a counter ran is then a sum too, and times nothing
        rows = rows.assign(cpu=pd.Categorical([ALL] * len(rows)), ran=np.nan)
    for name in ("time", "value", "ran", "running"):
        rows[name] = pd.to_numeric(rows[name], errors="coerce")
    return rows.dropna(subset=["time", "cpu", "event"])


def _label(printed: str) -> str:
    """Some releases add the modifiers or the PMU to the name that an event was given."""
    return re.split(r"[: ]", printed)[0]


def _batches(records: Records) -> Iterator[bytes]:
    batch = bytearray()
    for _, data in records:
        if len(batch) > _BATCH_BYTES:
            yield bytes(batch)
            batch.clear()
        batch += data
    yield bytes(batch)


def _spread(rows: pd.DataFrame, cells: "pd.Series[float]") -> pd.DataFrame:
    """A row for each time, and a column named EVENT;CPU for each counter."""
    events, cpus = rows["event"].cat, rows["cpu"].cat
    width = len(cpus.categories)
    column, pairs = pd.factorize(events.codes.to_numpy(np.int64) * width + cpus.codes.to_numpy())
    row, times = pd.factorize(rows["time"].to_numpy())
    values = np.full((len(times), len(pairs)), np.nan)
    values[row, column] = cells.to_numpy()
    event_names, cpu_names = list(events.categories), list(cpus.categories)
    names = [f"{event_names[pair // width]};{cpu_names[pair % width]}" for pair in pairs]
    return pd.DataFrame(values, times, pd.Index(names, dtype=str))


def _lengths(ends: Array, launch: Launch) -> Array:
    """NaN for an interval whose start is not known, or that is too short to trust."""
    interval = float(launch.plan["interval"])
    seconds = np.diff(ends, prepend=0.0)
    # After a lost block, the step covers several intervals and the count only one. After a pause
    # the count covers it all. Neither can be told from the other.
    usual = max(interval, float(np.median(seconds))) if len(seconds) > 2 else interval
    trusted = (seconds < 1.9 * usual) & ((seconds > _SHORTEST_SHARE * interval) | (len(ends) == 1))
    return np.where(trusted & (seconds > 0), seconds, np.nan)


def _instance(event: dict[str, Any], cpu: str, plan: dict[str, Any]) -> str | None:
    instances: dict[str, str] = event["instances"]
    if not instances:
        return cpu if cpu.isdecimal() or cpu == ALL else None
    if cpu in instances:
        return str(instances[cpu])
    # Recent releases read a unit from a CPU near it, which may not be the one that sysfs names.
    sockets = plan["sockets"]
    near = (name for reader, name in instances.items() if sockets.get(reader) == sockets.get(cpu))
    return next(near, None)


def _keep_parts_within_wholes(frames: Frames) -> None:
    """A multiplexed part is an estimate, and can come out above its exactly counted whole."""
    for part, whole in (
        ("core.kernel_cycles", "core.cycles"),
        ("core.stall_cycles", "core.cycles"),
        ("core.dram_stall_cycles", "core.cycles"),
        ("core.kernel_instructions", "core.instructions"),
    ):
        if part in frames and whole in frames:
            limit = frames[whole].reindex(columns=frames[part].columns)
            frames[part] = frames[part].mask(frames[part] > limit, limit)


def _link(key: str, counted: set[str], plan: dict[str, Any]) -> SocketLink:
    link, end = link_of(counted), plan["far_ends"].get(key)
    if isinstance(end, int):
        link.far_socket = end
    else:
        link.far_end = end
    return link


def _origin(launch: Launch, ends: Array) -> float:
    """The run second at which perf's clock began.

    Rows wait for a poll, so each gives only an upper bound. The last, printed on being stopped,
    is stored at once.
    """
    stamped = [(at, _TIME.findall(data[-4096:])) for at, data in launch.records[-50:]]
    latest = min((at - float(times[-1]) for at, times in stamped if times), default=launch.at)
    last_step = ends[-1] - (ends[-2] if len(ends) > 1 else 0.0)
    stopped = last_step < 0.98 * float(launch.plan["interval"])
    return max(launch.at, latest if stopped else min(latest, launch.at + _START_UP))


def _store(
    frames: Frames,
    ends: Array,
    seconds: Array,
    launch: Launch,
    coverage: dict[str, float],
    run: Run,
) -> None:
    kept = ~np.isnan(seconds)
    if not kept.any():
        return
    index = pd.Index(ends[kept] + _origin(launch, ends))
    for metric, frame in frames.items():
        values = (frame if kept.all() else frame[kept]).set_axis(index)
        run.tables[metric] = Table(
            values, seconds[kept], "perf stat", coverage=coverage_of(metric, coverage)
        )


def _note_uncounted(what: str, run: Run) -> None:
    run.not_measured.append(
        NotMeasured(
            what,
            "perf opened no counter for it, or none was ever free",
            "Stop other profilers. In a virtual machine, ask for a PMU or record on bare metal.",
        )
    )


def _read_asked(launch: Launch, run: Run) -> None:
    """The user's own events, for each socket."""
    sheet = Sheet(Document("perf stat", text_of(launch.records)))
    grid = perf_stat_csv.rows_of(sheet)
    grid = grid.where(whole_intervals(grid.figures("time")))
    intervals = sheet.begin_at_times(grid.figures("time"))
    seconds = _lengths(sheet.ends, launch)
    sheet.seconds = np.nan_to_num(seconds, nan=1.0)
    shares: dict[str, list[float]] = {}
    for places, rows in layouts_of(grid, intervals):
        for row in rows:
            title = launch.plan["titles"].get(_label(row.event), row.event)
            shares.setdefault(title, []).extend(row.running[~np.isnan(row.values)])
            at = At(intervals[places[:, 0]]).named(f"{series_name(title)}/socket{row.scope[1:]}")
            sheet.total("event.count", at, row.values)
    coverage = min((float(np.mean(found)) for found in shares.values() if found), default=1.0)
    _store(sheet.frames()[0], sheet.ends, seconds, launch, {"event.count": coverage}, run)
    for title, found in shares.items():
        if not found:
            _note_uncounted(title, run)
