"""Make runs of a published table's rows, and add what came with the table."""

import copy
import re
from collections import Counter

import numpy as np
import pandas as pd

from narrows.model.metrics import ALL
from narrows.model.run import Run
from narrows.model.sweep import Point, Sweep
from narrows.model.sweep_plan import point_name
from narrows.model.table import Table
from narrows.model.workload import Load
from narrows.parsers.merge.inventory import fill
from narrows.parsers.sweep.table import PublishedTable, Row

_TABLE = "test"
_SOURCE = "sweep table"
_TOOL = re.compile(r"\b(uperf|iperf3?|netperf|sockperf|ttcp)\b", re.IGNORECASE)


def published_sweep(name: str, tables: list[PublishedTable]) -> Sweep:
    """Several tables become one more parameter. Rows with equal parameters are repeats."""
    columns = list(dict.fromkeys(key for table in tables for key in table.rows[0].parameters))
    several = len(tables) > 1
    sweep = Sweep(name, [_TABLE] * several + columns, [])
    for table, label in zip(tables, _labels(tables), strict=True):
        points: dict[tuple[str, ...], Point] = {}
        for row in table.rows:
            settings = {_TABLE: label} if several else {}
            settings |= {key: row.parameters.get(key, "-") for key in columns}
            point = points.setdefault(tuple(settings.values()), Point(settings))
            point.runs.append(_run(table, row))
        sweep.points += points.values()
        sweep.warnings += table.warnings
    sweep.tied = [column for column in columns[1:] if _follows(column, columns[0], sweep)]
    return sweep


def _labels(tables: list[PublishedTable]) -> list[str]:
    seen: Counter[str] = Counter()
    labels = []
    sizes = {table.message_bytes for table in tables}
    for table in tables:
        way = {"send": "TX", "receive": "RX"}.get(table.direction or "")
        size = f"{table.message_bytes:.0f} B" if table.message_bytes and len(sizes) > 1 else None
        label = " ".join(filter(None, ((table.protocol or "").upper(), way, size))) or "table"
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return labels


def _follows(column: str, leader: str, sweep: Sweep) -> bool:
    rows = [
        (p.parameters.get(_TABLE), p.parameters[leader], p.parameters[column]) for p in sweep.points
    ]
    return len(set(rows)) == len({row[:2] for row in rows})


def _run(table: PublishedTable, row: Row) -> Run:
    tool = _TOOL.search(table.title)
    run = Run(
        load=Load(
            tool=tool[1].lower() if tool else "the table",
            bits_per_second=row.bits_per_second,
            streams=int(next(iter(row.parameters.values()))),
            message_bytes=table.message_bytes,
            protocol=table.protocol,
            direction=table.direction,
        )
    )
    shares = {}
    if row.busy is not None:
        shares = {"cpu.scheduled": row.busy, "cpu.idle": 1 - row.busy}
        if row.user is not None:
            shares |= {"cpu.user": row.user, "cpu.system": row.busy - row.user}
    for metric, share in shares.items():
        frame = pd.DataFrame({ALL: [share]}, index=[1.0])
        run.tables[metric] = Table(frame, np.array([np.nan]), _SOURCE, aligned=False)
    return run


def add_measurements(sweep: Sweep, extra: Run, settings: dict[str, str] | None) -> None:
    """`settings` come from the files' names. Without them, only the inventory surely applies."""
    for point in sweep.points:
        for run in point.runs:
            fill(run.inventory, copy.deepcopy(extra.inventory), lambda *_: None)
    if not extra.tables and not extra.profile:
        return
    names = ", ".join(
        dict.fromkeys(e.name for e in extra.inputs if e.format not in (None, "facts"))
    )
    example = f"{sweep.parameters[-1 - len(sweep.tied)]}=N"
    if settings is None:
        _add_unplaced(sweep, extra, names, example)
        return
    matching = [point for point in sweep.points if settings.items() <= point.parameters.items()]
    if len(matching) != 1:
        sweep.warnings.append(
            f"{names}: {point_name(settings)} names {len(matching)} rows of the table, "
            "not one, so it was left out."
        )
        return
    for run in matching[0].runs:
        measured_cpu = any(metric.startswith("cpu.idle") for metric in extra.tables)
        run.tables = {**({} if measured_cpu else run.tables), **extra.tables}
        run.profile, run.started = extra.profile, extra.started
        run.inputs, run.warnings = list(extra.inputs), list(extra.warnings)


def _add_unplaced(sweep: Sweep, extra: Run, names: str, example: str) -> None:
    """A lock that is contended at some point is contended at the one with most connections."""
    text = f"{names}: nothing says which point this was measured at."
    loaded = [
        (run.load.streams or 0, point) for point in sweep.points for run in point.runs if run.load
    ]
    if extra.profile and extra.profile.locks and loaded and _TABLE not in sweep.parameters:
        busiest = max(loaded, key=lambda pair: pair[0])[1]
        for run in busiest.runs:
            run.profile = run.profile or extra.profile
        text += f" Its locks were taken to be those of {point_name(busiest.parameters)}."
    else:
        text += " Its counters were left out."
    sweep.warnings.append(f"{text} Put {example} in a file's name to place it.")
