"""What `narrows tune` measured, as the report shows it."""

from statistics import fmean
from typing import NamedTuple

from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.phrases import gain
from narrows.analyzers.studies.statistics import Ratio
from narrows.analyzers.studies.tuning.result import Step, Tuning
from narrows.model.units import duration, quantity
from narrows.reports.html.headline import Key
from narrows.reports.html.wording import capital, limit_name
from narrows.reports.work_text import LATENCY_NAMES


class Stair(NamedTuple):
    """One state that was measured and kept."""

    label: str
    step: int  # its place among all that were tried; 0 is the start
    work: float | None
    gain: Ratio | None
    limit: str


class Engagement:
    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning
        self.yardstick = tuning.yardstick
        self.unit = self.yardstick.unit(tuning.baseline)

    @property
    def ladder(self) -> list[Stair]:
        start = limit_name(self.tuning.baseline.verdict)
        stairs = [
            Stair("At the start", 0, self.yardstick.mean(self.tuning.first_runs), None, start)
        ]
        for number, step in enumerate(self.tuning.steps, 1):
            if step.kept:
                then = self._after(step).verdict
                work = self.yardstick.mean(step.after)
                stairs.append(Stair(step.title, number, work, step.gain, limit_name(then)))
        return stairs

    def _after(self, step: Step) -> Diagnosis:
        """The run whose verdict the tuning went on from."""
        later = self.tuning.steps[self.tuning.steps.index(step) + 1 :]
        return later[0].before[0] if later else self.tuning.final

    @property
    def key_figures(self) -> list[Key]:
        tuning = self.tuning
        before, after = (
            self.yardstick.mean(self.tuning.first_runs),
            self.yardstick.value(tuning.final),
        )
        name = f"{self.yardstick.name}, " if self.yardstick.statistic else ""
        if not tuning.kept:
            return [Key("Reached", quantity(before, self.unit), f"{name}before and after")]
        keys = [
            Key("Before", quantity(before, self.unit), f"{name}as the host was found"),
            Key(
                "After",
                quantity(after, self.unit),
                "in a fresh run at the end" if tuning.last else "in the last run",
            ),
        ]
        if total := tuning.total:
            note = f"very likely {gain((total.low, total.high))}"
            keys.append(Key("Gain", gain((total.value, total.value)), note))
        return keys if self.yardstick.statistic else keys + self._latency()

    def _latency(self) -> list[Key]:
        now = self.tuning.final.work.latency
        for name in reversed(LATENCY_NAMES):
            then = [
                run.work.latency[name] for run in self.tuning.first_runs if name in run.work.latency
            ]
            if then and name in now:
                note = f"it was {duration(fmean(then))}"
                return [Key(capital(LATENCY_NAMES[name]), duration(now[name]), note)]
        return []
