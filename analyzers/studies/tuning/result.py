"""What `narrows tune` tried, and what it measured."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from narrows.analyzers.advice.settings import Change
from narrows.analyzers.diagnosis import Diagnosis, Finding
from narrows.analyzers.studies.statistics import Ratio
from narrows.analyzers.studies.yardstick import Yardstick

Outcome = Literal["kept", "no-gain", "slower", "failures", "latency", "refused", "unfinished"]
# person: no setting is left for the limit. held-back: one is, but it was not allowed.
Reason = Literal["offered", "target", "runs", "time", "person", "held-back", "stopped", "failed"]
Needs = Literal["hardware", "application", "peer"]

# Nobody has these by accident: they share out a host or a link.
_POLICY_FORMS = ("quota", "tbf", "htb", "memory")


def is_policy(finding: Finding) -> bool:
    return any(one.wanted.form.startswith(_POLICY_FORMS) for one in finding.changes)


def mean_work(runs: list[Diagnosis]) -> float | None:
    return fmean(run.work.rate or 0.0 for run in runs) if runs else None


@dataclass
class Step:
    """One fix, or two whose limits were equally close, measured against the state before it."""

    findings: list[Finding]  # with the commands as they were left, after any search for less
    before: list[Diagnosis]  # the first is the run whose limit it answers
    after: list[Diagnosis] = field(default_factory=list)
    predicted: tuple[float, float] | None = None
    gain: Ratio | None = None  # its interval allows for the repeated looks
    outcome: Outcome = "unfinished"
    why: str = "It was not measured to the end."
    # The commands that `after` ran under. They differ where smaller values then proved enough.
    measured_with: list[str] = field(default_factory=list)
    statistic: str | None = None  # of latency, where the gains are by that and not by the work

    @property
    def yardstick(self) -> Yardstick:
        return Yardstick(self.statistic)

    @property
    def kept(self) -> bool:
        return self.outcome == "kept"

    @property
    def title(self) -> str:
        return "; ".join(one.title for one in self.findings)

    @property
    def name(self) -> str:
        return "+".join(one.id for one in self.findings)

    @property
    def policy(self) -> bool:
        return any(map(is_policy, self.findings))

    @property
    def changes(self) -> list[Change]:
        return [change for one in self.findings for change in one.changes]

    @property
    def commands(self) -> list[str]:
        return [command for one in self.findings for command in one.commands]

    @property
    def undo(self) -> list[str]:
        return [command for one in reversed(self.findings) for command in one.undo]


@dataclass
class Stop:
    reason: Reason
    summary: str
    next: list[str] = field(default_factory=list)  # what to do now
    needs: Needs | None = None


@dataclass
class Tuning:
    runs: list[Diagnosis] = field(default_factory=list)  # every one, in order
    captures: list[str] = field(default_factory=list)  # their files' names
    steps: list[Step] = field(default_factory=list)  # in order, those that were undone too
    last: Diagnosis | None = None  # a fresh run with all the kept steps
    total: Ratio | None = None  # of `last` over the baseline
    stop: Stop = field(default_factory=lambda: Stop("stopped", "It did not run to its end."))
    applied: bool = False  # the kept steps were left in place
    warnings: list[str] = field(default_factory=list)

    @property
    def kept(self) -> list[Step]:
        return [step for step in self.steps if step.kept]

    @property
    def yardstick(self) -> Yardstick:
        """That of `total`."""
        return self.kept[0].yardstick if self.kept else Yardstick.of(self.baseline)

    @property
    def baseline(self) -> Diagnosis:
        return self.runs[0]

    @property
    def first_runs(self) -> list[Diagnosis]:
        """Those of the host as it was found, whose mean the gains start from."""
        return self.steps[0].before if self.steps else [self.baseline]

    @property
    def final(self) -> Diagnosis:
        """Where it ended, and what limits it now."""
        return self.last or (self.kept[-1].after[-1] if self.kept else self.baseline)

    def capture_of(self, run: Diagnosis) -> str:
        return next(name for name, one in zip(self.captures, self.runs, strict=True) if one is run)
