"""A diagnosis on one screen."""

import re
import sys
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from narrows.analyzers import phrases
from narrows.analyzers.diagnosis import UNNAMED_KINDS, Capacity, Diagnosis, Finding, Station, Work
from narrows.analyzers.phrases import counted, listed
from narrows.analyzers.stations import KIND_NAMES
from narrows.analyzers.studies.probing.choice import would_settle
from narrows.model.units import number, percent, quantity
from narrows.reports import experiments
from narrows.reports.bearing import Bearing, also_stands_out, telling_first
from narrows.reports.work_text import estimate, work_range, work_sentence

_Item = TypeVar("_Item")

_BAR_WIDTH = 20
_LEAST_GAIN = 1.02  # no measurement would show less
# How many evidence lines, resources, fixes, commands of a fix and warnings fit on the screen.
_EVIDENCE, _RESOURCES, _FIXES, _COMMANDS, _WARNINGS, _PHASES = 4, 5, 2, 2, 3, 4
_STEPS = 3  # of the first fix
_STANDOUTS = 3
_GROUPS, _DIFFERING = 6, 8  # groups of like hosts, and the names of those that differ
_EVIDENCE_IN_DOUBT = 6  # with no firm verdict, what was read is the answer
# A figure stays on one line with its unit. rich would break at a no-break space too.
_BEFORE_UNIT, _TIE = re.compile(r"(?<=\d) (?=[µm]?s\b|\w+/s\b)"), "\ue000"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with 1, which is the status of a regression."""
        raise BrokenPipeError


def make_console() -> Console:
    """Text from an input is never read as markup."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    width = None if sys.stdout.isatty() else 100
    return _Console(markup=False, highlight=False, emoji=False, width=width)


def safe(text: str, style: str = "") -> Text:
    """Without the control characters that a terminal would obey."""
    return Text(_CONTROL.sub("?", text), style=style)


class _Screen:
    def __init__(self, console: Console, everything: bool) -> None:
        self.console = console
        self.everything = everything
        self.cut = False

    def first(self, items: list[_Item], most: int) -> list[_Item]:
        if self.everything:
            return items
        self.cut |= len(items) > most
        return items[:most]

    def line(self, text: str, style: str = "", lead: str = "") -> None:
        """Wrapped under its own first word."""
        width = max(self.console.width - len(lead), 20)
        tied = Text(_BEFORE_UNIT.sub(_TIE, safe(text).plain))
        for index, wrapped in enumerate(tied.wrap(self.console, width)):
            part = Text(wrapped.plain.replace(_TIE, " ").rstrip(), style=style)
            self.console.print(Text(" " * len(lead) if index else lead) + part, soft_wrap=True)

    def command(self, text: str) -> None:
        """Never wrapped, so that it pastes as one line."""
        self.console.print(Text("     ") + safe(text, "cyan"), soft_wrap=True)


def print_diagnosis(diagnosis: Diagnosis, console: Console, everything: bool = False) -> None:
    """In the order of the report's first page: the work, the limit, and what to do."""
    screen, bearing = _Screen(console, everything), Bearing(diagnosis)
    verdict = diagnosis.verdict
    parts = (_print_verdict, _print_work) if verdict.invalidates else (_print_work, _print_verdict)
    for print_part in parts:
        print_part(screen, diagnosis)
    _print_groups(screen, diagnosis)
    _print_experiments(screen, diagnosis)
    _print_fixes(screen, diagnosis)
    resources = diagnosis.resources if everything else bearing.resources(diagnosis.resources)
    _print_bars(console, screen.first(resources, _RESOURCES), verdict.resource)
    # After failed work, what fills next is what the failures filled.
    if (limit := diagnosis.next) and verdict.kind != "errors":
        kind = "" if limit.kind == "none" else f"{limit.kind} at "
        reach = work_range(diagnosis.work, limit.gain)
        screen.line(f"{kind}{limit.where}{f', at {reach}' if reach else ''}", lead="Next limit: ")
    if diagnosis.capacity:
        _print_capacity(screen, diagnosis.capacity, diagnosis.work)
    if resources or diagnosis.capacity:
        console.print()
    _print_caveats(screen, diagnosis, bearing)


def _print_verdict(screen: _Screen, diagnosis: Diagnosis) -> None:
    verdict = diagnosis.verdict
    named = verdict.kind not in UNNAMED_KINDS
    where = f" at {verdict.where}" if named and verdict.where not in ("", verdict.kind) else ""
    confidence = "" if verdict.kind == "unknown" else f" ({verdict.confidence} confidence)"
    lead = "Limit on latency" if verdict.objective == "latency" else "Limit"
    screen.line(f"{lead}: {verdict.kind}{where}{confidence}", "bold red" if named else "bold")
    screen.line(verdict.summary, "bold")
    most = _EVIDENCE_IN_DOUBT if verdict.confidence == "low" else _EVIDENCE
    for evidence in screen.first(verdict.evidence, most):
        screen.line(evidence, lead="  - ")
    standouts = also_stands_out(diagnosis)
    in_doubt = not named or diagnosis.run.collector_cpu is None
    if standouts:
        screen.line("Also stands out", "bold")
    for one in screen.first(standouts, _STANDOUTS):
        host = f"On {one.host}: " if one.host else ""
        suggests = f" {one.suggests}" if screen.everything or in_doubt else ""
        screen.line(f"{host}{one.figure}{suggests}", lead="  - ")
    screen.console.print()


def _print_groups(screen: _Screen, diagnosis: Diagnosis) -> None:
    if not diagnosis.groups:
        return
    screen.line(f"{counted(len(diagnosis.hosts), 'host')}, by verdict", "bold")
    for group in screen.first(telling_first(diagnosis.groups), _GROUPS):
        most = len(group.hosts) if screen.everything else _DIFFERING if group.differs else 2
        lead = f"{len(group.hosts):>6,} {group.verdict.kind}{', unlike the rest' * group.differs}: "
        screen.line(listed(group.hosts, most), lead=lead)
    screen.console.print()


def _print_experiments(screen: _Screen, diagnosis: Diagnosis) -> None:
    if not (rows := experiments.rows(diagnosis)):
        return
    screen.line("Experiments (the work with each, over the work without)", "bold")
    for row in rows:
        result = ", ".join(filter(None, (row.effect, row.result)))
        screen.line(f"{row.experiment}: {result}", lead="  - ")
    if said := experiments.predictions(diagnosis):
        screen.line(" ".join(said))
    screen.console.print()


def _print_work(screen: _Screen, diagnosis: Diagnosis) -> None:
    figures = _figures(diagnosis)
    for text in figures:
        screen.line(text)
    for phase in screen.first(diagnosis.phases, _PHASES):
        known = phase.rate is not None and not diagnosis.work.is_job
        rate = f"{quantity(phase.rate, diagnosis.work.unit)}, " if known else ""
        place = "" if phase.verdict.kind in UNNAMED_KINDS else f" at {phase.verdict.where}"
        span = f"  {phase.start:.0f} to {phase.end:.0f} s: "
        screen.line(f"{rate}{phase.verdict.kind}{place}", lead=span)
    if diagnosis.phases:
        screen.line("--window START:END explains another phase.", "dim", "  ")
    if figures or diagnosis.phases:
        screen.console.print()


def _figures(diagnosis: Diagnosis) -> list[str]:
    work, cost, window = diagnosis.work, diagnosis.efficiency, diagnosis.window
    if work.counts_operations or work.is_job:
        cpi = f", at {number(cost.cpi)} cycles/instruction" if cost.cpi else ""
        return [f"Work: {work_sentence(work)}{cpi}"]
    rates, costs = [], []
    if work.rate is not None:
        rates.append(f"{quantity(work.rate, work.unit)} ({work.source})")
    if cost.packets_per_second and work.unit != "packets/s":
        rates.append(quantity(cost.packets_per_second, "packets/s"))
    if cost.packet_bytes:
        rates.append(f"{number(cost.packet_bytes)} B/packet")
    if rates and window:
        rates.append(f"from {window.start:.0f} to {window.end:.0f} s")
    for value, unit in (
        (cost.cpi or cost.kernel_cpi, "cycles/instruction"),
        (cost.cycles_per_byte, "cycles/byte"),
        (cost.cycles_per_packet, "cycles/packet"),
        (cost.gbps_per_ghz, "Gb/s per GHz"),
    ):
        if value:
            costs.append(f"{number(value)} {unit}")
    estimated = " (estimated)" if cost.estimated else ""
    lines = [f"Throughput: {', '.join(rates)}"] if rates else []
    return lines + ([f"CPU cost: {', '.join(costs)}{estimated}"] if costs else [])


def _print_bars(console: Console, resources: list[Station], limit: Station | None) -> None:
    filled, empty = ("#", ".") if console.options.ascii_only else ("█", "·")
    kind_width = max((len(resource.kind) for resource in resources), default=0)
    for resource in resources:
        share = resource.utilization
        line = Text(f"  {resource.kind:{kind_width}} ")
        if share is None:
            line.append(f"{'no fixed ceiling':{_BAR_WIDTH + 6}}", "dim")
        else:
            cells = round(min(share, 1) * _BAR_WIDTH)
            line.append(filled * cells, "red" if resource is limit else "blue")
            line.append(empty * (_BAR_WIDTH - cells), "dim")
            line.append(f" {percent(share):>4} ")
        notes = [*resource.signs[:1], *(["modelled"] if resource.modelled else [])]
        if share is None and resource.used is not None and not resource.signs:
            notes.append(quantity(resource.used, resource.unit))
        host = f"{resource.host}: " if resource.host else ""
        line.append(safe(host + resource.where + (f" ({', '.join(notes)})" if notes else "")))
        console.print(line, no_wrap=True, overflow="ellipsis")


def _print_capacity(screen: _Screen, capacity: Capacity, work: Work) -> None:
    screen.console.print()
    target = work.spoken(capacity.target, capacity.unit)
    screen.line(f"Can it do {target}? {capacity.answer.capitalize()}.", "bold")
    screen.line(capacity.summary)
    for demand in capacity.demands:
        share = "unknown" if demand.utilization is None else percent(demand.utilization)
        change = f": {demand.change}" if demand.change else ""
        screen.line(f"{demand.kind} at {demand.where}{change}", lead=f"  {share:>7}  ")


def _print_fixes(screen: _Screen, diagnosis: Diagnosis) -> None:
    helping = [finding for finding in diagnosis.findings if finding.helps_now]
    others = [finding for finding in diagnosis.findings if not finding.helps_now]
    if helping:
        screen.line("Fixes", "bold")
    for index, finding in enumerate(screen.first(helping, _FIXES), 1):
        _print_fix(screen, diagnosis, finding, f"  {index}. ", _STEPS if index == 1 else 1)
    if screen.everything:
        for wrong in diagnosis.wrong_fixes:
            screen.line(f"{wrong.title}. {wrong.why}", lead="Tempting, but wrong: ")
        for entry in diagnosis.ruled_out:
            screen.line(f"{KIND_NAMES[entry.kind]}. {entry.why}", lead="Ruled out: ")
    if others:
        undecided = diagnosis.verdict.kind == "unknown"
        titles = [f.title + (" (since boot)" if f.since_boot else "") for f in others]
        lead = "Also seen: " if undecided else "Will not help now: "
        screen.line("; ".join(screen.first(titles, _FIXES)), lead=lead)
    if diagnosis.findings:
        screen.console.print()


def _print_fix(
    screen: _Screen, diagnosis: Diagnosis, finding: Finding, lead: str, steps: int = 1
) -> None:
    least = finding.least_gain
    gain = f"at least {phrases.gain([least])} the work" if least else "gain unknown"
    if finding.gain:
        gain = f"{phrases.gain(finding.gain)} the work"
        if reach := work_range(diagnosis.work, finding.gain):
            gain += f" ({reach})"
        gain += ", which only restates the offered rate" * finding.restates_offer
        if finding.gain[1] < _LEAST_GAIN:
            gain = "no gain until the next limit is lifted too"
    if finding.latency and diagnosis.latency:
        gain = f"{diagnosis.latency.name} of {estimate(finding.latency, 's')}"
    host = f"On {finding.host}: " if finding.host else ""
    screen.line(f"{host}{finding.title} [{finding.id}]: {gain}", lead=lead)
    # Without a firm verdict, nothing else on the screen says why this fix is offered.
    verdict = diagnosis.verdict
    in_doubt = verdict.confidence == "low" or verdict.kind in UNNAMED_KINDS
    said = [*verdict.evidence, *(one.figure for one in diagnosis.stands_out)]
    if in_doubt and not screen.everything and finding.measured not in said:
        screen.line(finding.measured, lead="     ")
    # Half a fix is worse than none, so a long one is shown whole or not at all.
    if len(screen.first(finding.commands, _COMMANDS)) == len(finding.commands):
        for command in finding.commands:
            screen.command(command)
    else:
        screen.line(f"{counted(len(finding.commands), 'command')}: see --all", "dim", "     ")
    for step in screen.first(finding.steps, 0 if finding.commands else steps):
        screen.line(step, lead="     ")
    if screen.everything:
        screen.line(f"{finding.measured} {finding.why}", lead="     Why: ")
        if finding.risk:
            screen.line(finding.risk, lead="     Risk: ")
        if finding.undo:
            screen.line("To undo:", lead="     ")
        for command in finding.undo:
            screen.command(command)


def _without_command(name: str) -> str:
    """A transcript's parts are named "FILE (COMMAND)"."""
    return name.partition(" (")[0] if name.endswith(")") else name


def _print_caveats(screen: _Screen, diagnosis: Diagnosis, bearing: Bearing) -> None:
    run = diagnosis.run
    if settled := would_settle(diagnosis):
        screen.line(settled)
    if diagnosis.ask_for:
        screen.line(
            "To settle it, run this during the load and analyze all that it prints:", "bold"
        )
        for command in diagnosis.ask_for:
            screen.command(command)
    if screen.everything:
        for gap in diagnosis.not_measured:
            screen.line(f"{gap.what}: {gap.why.rstrip('.')}. {gap.how}", lead="Not measured: ")
    elif diagnosis.not_measured:
        screen.cut = True
        if gaps := bearing.gaps:
            screen.line("; ".join(gap.what for gap in gaps), lead="Not measured: ")
    if diagnosis.assumed:
        screen.line(" ".join(diagnosis.assumed), lead="Assumed: ")
    for warning in screen.first(diagnosis.warnings, _WARNINGS):
        screen.line(warning, "yellow", "Warning: ")
    skipped = [
        f"{entry.name} ({entry.skipped})"
        for entry in run.inputs
        if entry.skipped and not any(f"Skipped {entry.name}:" in one for one in diagnosis.warnings)
    ]
    used = list(dict.fromkeys(entry.name for entry in run.inputs if not entry.skipped))
    for text in screen.first(skipped, _WARNINGS):
        screen.line(text, lead="Skipped: ")
    if not screen.everything:
        used = list(dict.fromkeys(map(_without_command, used)))
    source = f" from {listed(used, len(used) if screen.everything else 2)}" if used else ""
    more = " --all shows the rest." if screen.cut else ""
    pasted = run.provenance == "recorded" and run.collector_cpu is None and used
    origin = "Read" if pasted else f"{run.provenance.capitalize()} data"
    screen.line(f"{origin}{source}.{more}", "dim")
