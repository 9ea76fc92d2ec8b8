"""Everything that the templates show, gathered from one result."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from narrows.analyzers.comparison.result import Comparison
from narrows.analyzers.diagnosis import Diagnosis, Finding, Resource
from narrows.analyzers.sweep.result import PointResult, SweepDiagnosis
from narrows.analyzers.view import View
from narrows.model.units import quantity
from narrows.reports.html import system
from narrows.reports.html.charts.network import network_figures
from narrows.reports.html.charts.shapes import Figure
from narrows.reports.html.charts.spread import spread_figures
from narrows.reports.html.charts.studies import comparison_figures, sweep_figures
from narrows.reports.html.charts.timeline import timeline_figures
from narrows.reports.html.diagram.layout import Diagram, lay_out
from narrows.reports.html.diagram.parts import is_limit
from narrows.reports.html.diagram.topology import find_topology
from narrows.reports.html.system import Rows
from narrows.reports.html.wording import gain, limit_name, span

Result = Diagnosis | SweepDiagnosis | Comparison

# Page one has room for this many bars. No kind takes more than its share of them.
PAGE_ONE_BARS = 6
_BARS_OF_A_KIND = 2
# The table of resources stops here; `analyze --json` has them all.
_TABLE_ROWS = 18
_ROWS_OF_A_KIND = 4


class Reach(NamedTuple):
    """What the run could reach."""

    label: str
    text: str
    note: str
    bounds: tuple[float, float]


class Host:
    """One host's diagnosis. A part is worked out only if a template asks for it."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self.diagnosis = diagnosis
        self.name = diagnosis.verdict.host or diagnosis.run.host or diagnosis.run.inventory.hostname
        self._view = View(diagnosis.run, diagnosis.window)

    @cached_property
    def diagram(self) -> Diagram | None:
        topology = find_topology(self.diagnosis)
        return lay_out(topology) if topology else None

    @cached_property
    def figures(self) -> list[Figure]:
        sources = (timeline_figures, spread_figures, network_figures)
        return [figure for source in sources for figure in source(self.diagnosis, self._view)]

    @cached_property
    def system(self) -> Rows:
        return system.host_rows(self._view)

    @cached_property
    def ports(self) -> list[dict[str, str]]:
        return system.port_table(self.diagnosis, self._view)

    @cached_property
    def sources(self) -> Rows:
        return system.source_rows(self.diagnosis.run)


@dataclass
class Report:
    diagnosis: Diagnosis | None  # for a sweep, its best point; for a comparison, the run after
    provenance: list[tuple[str, str | None]]  # each kind, with its note
    warnings: list[str]
    hosts: list[Host] = field(default_factory=list)  # the one that holds the limit comes first
    subject: str = ""  # which run `diagnosis` is, when there are several
    sweep: SweepDiagnosis | None = None
    comparison: Comparison | None = None
    study_figures: list[Figure] = field(default_factory=list)

    def is_limit(self, resource: Resource) -> bool:
        return self.diagnosis is not None and is_limit(resource, self.diagnosis.verdict)

    @property
    def started(self) -> str | None:
        return system.started(self.diagnosis.run) if self.diagnosis else None

    @property
    def load(self) -> Rows:
        return system.load_rows(self.diagnosis) if self.diagnosis else []

    @property
    def bars(self) -> list[Resource]:
        rated = [resource for resource in self.resources if resource.utilization is not None]
        return _varied(rated, _BARS_OF_A_KIND)[:PAGE_ONE_BARS]

    @cached_property
    def resources(self) -> list[Resource]:
        every = self.diagnosis.resources if self.diagnosis else []
        limit = [resource for resource in every if self.is_limit(resource)]
        others = [resource for resource in every if not self.is_limit(resource)]
        return _varied(limit + others, _ROWS_OF_A_KIND)[:_TABLE_ROWS]

    @property
    def actions(self) -> list[Finding]:
        """The findings that raise throughput now."""
        return [f for f in self.diagnosis.findings if f.helps_now] if self.diagnosis else []

    @property
    def reach(self) -> Reach | None:
        if self.diagnosis is None or not (now := self.diagnosis.throughput.value):
            return None
        unit, following = self.diagnosis.throughput.unit, self.diagnosis.next
        for place, finding in enumerate(self.actions, 1):
            if finding.gain:
                bounds = (now * finding.gain[0], now * finding.gain[1])
                note = f"{gain(finding.gain)}, expected after action {place}"
                return Reach("Reachable", span(bounds, unit), note, bounds)
        if following and following.at and following.at > now:
            lifted = self.diagnosis.verdict.kind not in ("none", "unknown")
            label = "If the limit were lifted" if lifted else "Room to grow"
            note = f"next limit: {limit_name(following)}"
            text = f"up to {quantity(following.at, unit)}"
            return Reach(label, text, note, (now, following.at))
        return None


def _varied(resources: list[Resource], most_of_a_kind: int) -> list[Resource]:
    kept: list[Resource] = []
    for resource in resources:
        if sum(other.kind == resource.kind for other in kept) < most_of_a_kind:
            kept.append(resource)
    return kept


def gather(result: Result) -> Report:
    sides = [result.before, result.after] if isinstance(result, Comparison) else [result]
    last = sides[-1]
    featured = last if isinstance(last, Diagnosis) else last.best
    diagnosis = featured.diagnosis if isinstance(featured, PointResult) else featured
    origins = [side.run if isinstance(side, Diagnosis) else side.sweep for side in sides]
    provenance = dict.fromkeys((str(o.provenance), o.provenance_note) for o in origins)
    warnings = dict.fromkeys([*result.warnings, *(diagnosis.warnings if diagnosis else ())])
    report = Report(diagnosis, list(provenance), list(warnings))
    if diagnosis:
        report.hosts = _hosts(diagnosis)
    if isinstance(last, SweepDiagnosis) and last.best:
        report.subject = f"the fastest point, {last.best.name}"
    if isinstance(result, Comparison):
        report.comparison, report.study_figures = result, list(comparison_figures(result))
        report.subject = f"{report.subject or 'the run'} after the change"
    elif isinstance(result, SweepDiagnosis):
        report.sweep, report.study_figures = result, list(sweep_figures(result))
    return report


def _hosts(diagnosis: Diagnosis) -> list[Host]:
    hosts = [Host(own) for own in diagnosis.hosts] or [Host(diagnosis)]
    return sorted(hosts, key=lambda host: host.name != diagnosis.verdict.host)
