"""The experiments of `narrows probe` in words, for the terminal, the JSON and the report."""

from dataclasses import asdict
from typing import Any, NamedTuple

from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.graph import experiments
from narrows.analyzers.phrases import counted
from narrows.analyzers.studies.probing.choice import would_settle
from narrows.analyzers.studies.probing.effects import Speedup, crowded_speedups, speedups
from narrows.model.experiments import Experiment
from narrows.model.units import quantity


class Row(NamedTuple):
    experiment: str
    effect: str  # with its interval; empty if it was not made
    result: str


def rows(diagnosis: Diagnosis) -> list[Row]:
    probe = diagnosis.run.probe
    return [_row(one, probe.sliced) for one in probe.experiments] if probe else []


def predictions(diagnosis: Diagnosis) -> list[str]:
    found = speedups(diagnosis)
    said = [_prediction(one, diagnosis) for one in found]
    if stopped := next((one for one in reversed(found) if one.meets_a_limit), None):
        after = experiments.busiest([p for p in diagnosis.programs if p.name != stopped.program])
        busiest = f", where {after.name} is the busiest program," if after else ""
        said.append(f"So the rest of the path{busiest} stops the gain at {stopped.gain.value:.2f}.")
    said += ["This holds where the other tiers compute, or wait only briefly."] * bool(found)
    return said + [
        f"The gain if {one.program} were {one.times:.1f} times as fast cannot be predicted, "
        "since the tiers would share CPUs."
        for one in crowded_speedups(diagnosis)
    ]


def experiments_json(diagnosis: Diagnosis) -> dict[str, Any]:
    probe = diagnosis.run.probe
    reading = experiments.read_experiments(probe, diagnosis.programs)
    return {
        "experiments": [asdict(one) for one in probe.experiments] if probe else [],
        "busy_with": reading and reading.busy_with,
        "speedups": [one._asdict() | {"gain": asdict(one.gain)} for one in speedups(diagnosis)],
        "probe_would_settle": would_settle(diagnosis),
    }


def _row(one: Experiment, sliced: bool) -> Row:
    name = f"With {experiments.described(one)}"
    if one.effect is None:
        return Row(name, "", f"not made: {one.skipped}")
    value, low, high = one.effect.value, one.effect.low, one.effect.high
    result = "slower" if high < 1 else "faster" if low > 1 else "no effect shown"
    repeats = counted(one.repeats, "slice" if sliced else "run")
    return Row(name, f"{value:.2f} ({low:.2f} to {high:.2f})", f"{result}, in {repeats}")


def _prediction(one: Speedup, diagnosis: Diagnosis) -> str:
    gain, work = one.gain, diagnosis.work
    rate = quantity(gain.value * (work.rate or 0), work.unit)
    return (
        f"If {one.program} were {one.times:.1f} times as fast, the work would be {gain.value:.2f} "
        f"times as fast ({gain.low:.2f} to {gain.high:.2f}): {rate}."
    )
