"""A sweep's analysis for the terminal and as JSON."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from rich.console import Console

from narrows.analyzers.diagnosis import JOB
from narrows.analyzers.studies.sweep.result import Curve, PointResult, SweepDiagnosis
from narrows.model.latency_bound import STATISTICS
from narrows.model.units import duration, number, quantity
from narrows.reports.json_output import diagnosis_json, plain
from narrows.reports.study_text import print_grid, print_lines

_MISSING = "–"


def sweep_table(result: SweepDiagnosis) -> tuple[list[str], list[list[str]]]:
    """Headings and rows. A column that no point has a figure for is left out."""
    unit = result.work_unit
    scale, rate_heading = 1.0, "elapsed" if unit == JOB else quantity(0, unit).partition(" ")[2]
    if unit in ("bit/s", "B/s"):
        fastest = max((point.work or 0 for point in result.points), default=0)
        scale, rate_heading = (1e9, f"G{unit[0]}/s") if fastest >= 1e9 else (1e6, f"M{unit[0]}/s")

    def rate(value: float | None) -> str | None:
        if unit == JOB:
            return duration(1 / value) if value else None
        return None if value is None else _figure(value / scale)

    def spread(point: PointResult) -> str | None:
        ends = sorted(point.work_spread or (), reverse=unit == JOB)
        return "–".join(rate(end) or _MISSING for end in ends)

    def latency(name: str) -> Callable[[PointResult], str | None]:
        return lambda point: _optional(point.latencies.get(name), "s")

    columns: dict[str, Callable[[PointResult], str | None]] = {
        rate_heading: lambda p: rate(p.work),
        "range": spread,
        "failed": lambda p: _optional(p.failed or None, "share"),
    }
    printed = {name for point in result.points for name in point.latencies}
    tail = next((name for name in STATISTICS if name in printed), "p99")
    asked = result.goal.statistic if result.goal else None
    if unit in ("bit/s", "B/s", "packets/s"):
        columns["op/s"] = lambda p: _optional(p.operations_per_second, "")
    columns.setdefault("packets/s", lambda p: _optional(p.packets_per_second, ""))
    columns["latency"] = latency("mean")
    for name in reversed(STATISTICS):
        if name != "mean" and name in ("p50", tail, asked):
            columns[name] = latency(name)
    columns |= {"CPU % (usr/sys)": _cpu, "cycles/B": _cycles}
    cells = {heading: [cell(point) for point in result.points] for heading, cell in columns.items()}
    shown = {heading: column for heading, column in cells.items() if any(column)}
    rows = [
        [
            *(point.parameters[name] for name in result.sweep.parameters),
            *(column[index] or _MISSING for column in shown.values()),
            _limit(point),
        ]
        for index, point in enumerate(result.points)
    ]
    return [*result.sweep.parameters, *shown, "limit"], rows


def _figure(value: float) -> str:
    """Three significant digits with their zeros, so that a column lines up."""
    return number(value) if value >= 99.95 or value == 0 else f"{value:#.3g}"


def _optional(value: float | None, unit: str) -> str | None:
    return None if value is None else quantity(value, unit).strip()


def _cpu(point: PointResult) -> str | None:
    if point.user_share is None or point.system_share is None:
        return None
    user, system = 100 * point.user_share, 100 * point.system_share
    return f"{user + system:.0f} ({user:.0f}/{system:.0f})"


def _cycles(point: PointResult) -> str | None:
    if point.cycles_per_byte is None:
        return None
    return "~" * point.cycles_estimated + _figure(point.cycles_per_byte)


def _limit(point: PointResult) -> str:
    if point.diagnosis is None:
        return "failed" if point.failures else "not run"
    text = str(point.limit)
    if point.where and point.limit not in ("none", "unknown"):
        text += f" ({point.where})"
    if point.agreeing < len(point.repeats):
        text += f", in {point.agreeing} of {len(point.repeats)} runs"
    elif point.diagnosis.verdict.confidence == "low" and point.limit != "unknown":
        text += ", low confidence"
    return text


def print_sweep(result: SweepDiagnosis, console: Console) -> None:
    sweep = result.sweep
    print_lines(console, [result.summary], style="bold")
    if sweep.provenance != "recorded":
        print_lines(console, [f"{sweep.provenance.capitalize()}. {sweep.provenance_note or ''}"])
    headings, rows = sweep_table(result)
    print_grid(console, headings, rows, text_columns=(len(headings) - 1,))
    if any(point.cycles_estimated and point.cycles_per_byte for point in result.points):
        print_lines(console, ["~ estimated from busy time and the clock"], style="dim")
    for curve in result.curves:
        print_lines(console, curve.notes, heading=f"Along {curve.name}")
    print_lines(console, _advice(result), heading="What to change")
    unsettled = [p.diagnosis for p in result.points if p.diagnosis and p.limit == "unknown"]
    commands = dict.fromkeys(line for diagnosis in unsettled for line in diagnosis.ask_for)
    print_lines(
        console,
        list(commands),
        heading="To settle the unknown points, run during each",
        verbatim=True,
    )
    print_lines(console, result.warnings, heading="Warnings")
    skipped = [f"{file.name}: {file.skipped}" for file in sweep.inputs if file.skipped]
    print_lines(console, skipped, heading="Skipped")


def _advice(result: SweepDiagnosis) -> list[str]:
    """Each point's best finding, once, with the points that it helps."""
    helped: dict[str, list[str]] = {}
    for point in result.points:
        run = point.diagnosis
        sure = run and run.verdict.kind != "unknown" and run.verdict.confidence != "low"
        findings = run.findings if run and sure else []
        if best := next((finding for finding in findings if finding.helps_now), None):
            helped.setdefault(best.title.rstrip("."), []).append(point.name)
    return [f"{title} (at {'; '.join(names)})." for title, names in helped.items()]


def sweep_json(result: SweepDiagnosis) -> dict[str, Any]:
    """Curves refer to points by their place in `points`."""
    places = {id(point): index for index, point in enumerate(result.points)}

    def place(point: PointResult | None) -> int | None:
        return None if point is None else places[id(point)]

    points = [_point_json(point, result) for point in result.points]
    best, goal = place(result.best), result.goal
    fields = {
        "schema": 1,
        "type": "sweep",
        "summary": result.summary,
        "provenance": result.sweep.provenance,
        "provenance_note": result.sweep.provenance_note,
        "parameters": result.sweep.parameters,
        "best": best,
        "latency_goal": goal
        and {
            "statistic": goal.statistic,
            "seconds": goal.seconds,
            "point": place(goal.point),
            "rate": goal.point and goal.point.work,
        },
        "points": points,
        "curves": [_curve_json(curve, place) for curve in result.curves],
        "warnings": result.warnings,
    }
    return dict(plain(fields))


def _point_json(point: PointResult, result: SweepDiagnosis) -> dict[str, Any]:
    analysis = diagnosis_json(point.diagnosis) if point.diagnosis else None
    return {
        "parameters": point.parameters,
        "throughput": {
            "value": point.throughput,
            "unit": result.unit,
            "range": point.spread and list(point.spread),
        },
        "work": {
            "rate": point.work,
            "unit": result.work_unit,
            "range": point.work_spread and list(point.work_spread),
            "failed": point.failed,
            "latency": point.latencies,
        },
        "verdict": analysis and analysis["verdict"],
        "runs": len(point.repeats),
        "failures": point.failures,
        "operations_per_second": point.operations_per_second,
        "packets_per_second": point.packets_per_second,
        "latency": point.latency,
        "latency_p99": point.latency_p99,
        "cpu_user": point.user_share,
        "cpu_system": point.system_share,
        "cycles_per_byte": point.cycles_per_byte,
        "cycles_estimated": point.cycles_estimated,
        "analysis": analysis,
    }


def _curve_json(curve: Curve, place: Callable[[PointResult | None], int | None]) -> dict[str, Any]:
    fall, fit = curve.negative, curve.fit
    costs = [
        {
            "what": cost.what,
            "ratio": cost.ratio,
            "from": place(cost.before),
            "to": place(cost.after),
        }
        for cost in (fall.costs if fall else [])
    ]
    return {
        "axis": curve.axis,
        "fixed": curve.fixed,
        "points": [place(point) for point in curve.points],
        "peak": place(curve.peak),
        "knee": place(curve.knee),
        "limit_moves": [{"from": place(m.before), "to": place(m.after)} for m in curve.moves],
        "negative_scaling": fall
        and {"worst": place(fall.worst), "ratio": fall.ratio, "costs": costs},
        "usl": fit and {**asdict(fit), "peak": fit.peak},
        "notes": curve.notes,
    }
