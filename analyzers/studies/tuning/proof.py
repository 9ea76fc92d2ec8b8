"""Whether the runs so far decide a step.

The runs go without, with, without, and so on. Each look comes after a run without the step, so
that both sides have the same mean time and a steady drift cancels.
"""

import re
from dataclasses import dataclass
from statistics import median

from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.studies.statistics import CONFIDENCE, Ratio, failed_share, fails_more
from narrows.analyzers.studies.tuning.result import Outcome
from narrows.analyzers.studies.yardstick import Yardstick
from narrows.model.errors import UsageError
from narrows.model.quantities import SECONDS_IN
from narrows.model.units import duration, percent

MOST_LOOKS = 5
# Each look is another chance to be fooled, so they share the chance that one look would have.
# The first get least of it: they rest on an assumed noise, and a large gain passes them anyway.
_SHARES = [look**2 for look in range(1, MOST_LOOKS + 1)]
# A gain that looks smaller than this after two looks would not be proved by the rest.
_WORTH_PROVING = 1.04
_WORK = Yardstick()


@dataclass(frozen=True)
class TailBound:
    """How bad a step may make the 99th percentile: a time, or a rise over the state before."""

    seconds: float | None = None
    # The tail of a short run moves by tens of percent by itself.
    rise: float = 0.5

    @classmethod
    def parse(cls, text: str) -> "TailBound":
        match = re.fullmatch(r"\+?(\d{1,9}(?:\.\d+)?) *(%|[uµm]?s)", text.strip())
        if not match:
            cure = "Write a time, as 20ms, or a rise over the state before, as 10%."
            raise UsageError(f"--max-p99 {text!r}", "this is not a bound", cure)
        value = float(match[1])
        return cls(rise=value / 100) if match[2] == "%" else cls(value * SECONDS_IN[match[2]])

    def allows(self, before: float) -> float:
        return before * (1 + self.rise) if self.seconds is None else max(self.seconds, before)


def harm(
    before: list[Diagnosis], after: list[Diagnosis], bound: TailBound
) -> tuple[Outcome, str] | None:
    if fails_more(before, after):
        was, now = (percent(failed_share(side)) for side in (before, after))
        return "failures", f"The share of the work that failed rose from {was} to {now}."
    old, new = _tail(before), _tail(after)
    if old and new and new > bound.allows(old):
        return "latency", (
            f"The 99th percentile rose from {duration(old)} to {duration(new)}, past the bound "
            f"of {duration(bound.allows(old))}."
        )
    return None


def gain_so_far(
    before: list[Diagnosis], after: list[Diagnosis], yardstick: Yardstick = _WORK
) -> Ratio | None:
    doubt = (1 - CONFIDENCE) * _SHARES[len(after) - 1] / sum(_SHARES)
    return yardstick.gain(before, after, 1 - doubt)


def decide(
    before: list[Diagnosis], after: list[Diagnosis], bound: TailBound, yardstick: Yardstick = _WORK
) -> tuple[Outcome, str] | None:
    """None while more runs could change the answer."""
    gain, work = gain_so_far(before, after, yardstick), gain_so_far(before, after)
    if fails_more(before, after):
        return harm(before, after, bound)
    if gain is None or work is None:
        return "slower", "With it, the load showed no work that could be compared."
    if work.high < 1:
        return "slower", "The work fell."
    improve, improved = ("fall", "fell") if yardstick.statistic else ("rise", "rose")
    if gain.low > 1:
        kept = f"The {yardstick.name} {improved} beyond the noise."
        return harm(before, after, bound) or ("kept", kept)
    hope = gain.value if len(after) > 1 else gain.high
    if hope < _WORTH_PROVING or len(after) >= MOST_LOOKS:
        return "no-gain", f"The {yardstick.name} did not {improve} beyond the noise."
    return None


def _tail(runs: list[Diagnosis]) -> float | None:
    tails = [run.work.latency["p99"] for run in runs if "p99" in run.work.latency]
    return median(tails) if tails else None
