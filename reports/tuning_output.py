"""The ladder that `narrows tune` climbed, for the terminal and as JSON."""

import json
import textwrap
from dataclasses import asdict
from typing import Any

from rich.console import Console

from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.phrases import counted, listed
from narrows.analyzers.studies.tuning.result import Step, Tuning
from narrows.reports.json_output import SCHEMA, diagnosis_json, plain
from narrows.reports.terminal import make_console, safe
from narrows.reports.trial_terminal import gain_text, range_text, rate_and_limit


def show_tuning(tuning: Tuning, as_json: bool) -> None:
    if as_json:
        print(json.dumps(tuning_json(tuning), indent=2), flush=True)
    else:
        _print_ladder(tuning, make_console())


def _print_ladder(tuning: Tuning, console: Console) -> None:
    def line(text: str, style: str = "", indent: int = 0) -> None:
        for part in textwrap.wrap(text, max(console.width - indent, 1), break_on_hyphens=False):
            console.print(safe(" " * indent + part, style))

    yardstick = tuning.yardstick
    start = f"{yardstick.name} " * bool(yardstick.statistic) + yardstick.text(tuning.first_runs)
    line(f"Start: {start}, limit {tuning.baseline.verdict.kind}", "bold")
    for number, step in enumerate(tuning.kept, 1):
        line(f"{number}. {step.title} [{step.name}]{' (policy)' * step.policy}", "bold")
        lowered = ". A smaller value then proved enough:" * (step.measured_with != step.commands)
        line(_measured(step) + lowered, indent=3)
        for command in step.commands:
            console.print(safe(f"   {command}", "cyan"), soft_wrap=True)
    for step in tuning.steps:
        if not step.kept:
            line(f"Undone: {step.title} [{step.name}]")
            line(f"{_measured(step)}. {step.why}" if step.after else step.why, indent=3)
    if tuning.kept:
        total = f"; {gain_text(tuning.total)} in all" if tuning.total else ""
        line(f"End: {rate_and_limit(tuning.final)}{total}", "bold")
    console.print()
    line(f"Stopped after {counted(len(tuning.runs), 'run')}. {tuning.stop.summary}")
    if tuning.stop.reason in ("person", "held-back"):
        line(tuning.final.verdict.summary)
    for advice in tuning.stop.next:
        line(f"Next: {advice}")
    if lifted := list(dict.fromkeys(step.name for step in tuning.kept if step.policy)):
        line(f"What looks like someone's policy was lifted by {listed(lifted, 9)}.", "yellow")
    if tuning.applied:
        line("The steps are in place until a restart. To undo them:")
        for command in (one for step in reversed(tuning.kept) for one in step.undo):
            console.print(safe(f"   {command}", "cyan"), soft_wrap=True)
    elif tuning.kept:
        line("To have the steps, run their commands, or add --keep.")
    else:
        line("No change was kept.")


def _measured(step: Step) -> str:
    first = step.before[0]
    was, now = map(step.yardstick.text, (step.before, step.after))
    name = f"{step.yardstick.name} " if step.statistic else ""
    return (
        f"{first.verdict.kind}: {name}{was} to {now}, {gain_text(step.gain)}; "
        f"predicted {range_text(step.predicted)}"
    )


def tuning_json(tuning: Tuning) -> dict[str, Any]:
    document = {
        "schema": SCHEMA,
        "unit": tuning.baseline.work.unit,
        "start": _state(tuning, tuning.baseline),
        "steps": [_step(tuning, step) for step in tuning.steps],
        "end": _state(tuning, tuning.final),
        "statistic": tuning.yardstick.statistic,
        "total": tuning.total and asdict(tuning.total),
        "stop": asdict(tuning.stop),
        "applied": tuning.applied,
        "runs": [_run(tuning, run) for run in tuning.runs],
        "warnings": tuning.warnings,
    }
    return {key: plain(value) for key, value in document.items()}


def _step(tuning: Tuning, step: Step) -> dict[str, Any]:
    names = "title kept outcome why policy commands undo measured_with predicted statistic"
    return {
        "findings": [one.id for one in step.findings],
        "limit": _state(tuning, step.before[0])["verdict"],
        **{name: getattr(step, name) for name in names.split()},
        "gain": step.gain and asdict(step.gain),
        "before": [_run(tuning, run) for run in step.before],
        "after": [_run(tuning, run) for run in step.after],
    }


def _state(tuning: Tuning, run: Diagnosis) -> dict[str, Any]:
    whole = diagnosis_json(run)
    return {"capture": tuning.capture_of(run), "work": whole["work"], "verdict": whole["verdict"]}


def _run(tuning: Tuning, run: Diagnosis) -> dict[str, Any]:
    return {
        "capture": tuning.capture_of(run),
        "rate": run.work.rate,
        "failed": run.work.failed,
        "p99": run.work.latency.get("p99"),
        "limit": run.verdict.kind,
    }
