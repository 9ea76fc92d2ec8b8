"""What to change, what it is worth, and whether the host can reach a given rate."""

from narrows.analyzers.advice.capacity import assess
from narrows.analyzers.advice.findings import Proposal, faults, outlook, remedies, word
from narrows.analyzers.advice.forecast import Forecast
from narrows.analyzers.advice.ladder import climb
from narrows.analyzers.advice.rules import RULES
from narrows.analyzers.advice.settings import Change
from narrows.analyzers.advice.target import Target, parse_target
from narrows.analyzers.advice.wrong_fixes import wrong_fixes
from narrows.analyzers.diagnosis import Diagnosis, Finding, Rung
from narrows.analyzers.view import View

__all__ = ["RULES", "Target", "advise", "changes_for", "parse_target"]


def advise(view: View, diagnosis: Diagnosis, target: Target | None = None) -> None:
    """Fill in the findings, the wrong fixes, the ladder and the answer to `target`."""
    worded, diagnosis.ladder = _findings(view, diagnosis)
    diagnosis.findings = [finding for finding, _ in worded]
    diagnosis.wrong_fixes = wrong_fixes(view, diagnosis)
    diagnosis.capacity = assess(view, diagnosis, target) if target else None


def changes_for(diagnosis: Diagnosis, finding_id: str) -> list[Change]:
    """The settings behind a finding's commands."""
    worded, _ = _findings(View(diagnosis.run, diagnosis.window), diagnosis)
    return next((one.changes for finding, one in worded if finding.id == finding_id), [])


def _findings(
    view: View, diagnosis: Diagnosis
) -> tuple[list[tuple[Finding, Proposal]], list[Rung]]:
    kind = diagnosis.verdict.kind
    entries: list[tuple[Proposal, str, bool]] = []
    rungs: list[Rung] = []
    if kind not in ("none", "unknown"):
        forecast = Forecast.of(diagnosis).on_the_limited_ports()
        limit = forecast.limits[0]
        best = remedies(view, diagnosis, forecast, limit)
        entries += [(one, outlook(one), True) for one in best]
        if best:
            rungs, later = climb(view, diagnosis, limit, best[0])
            entries += [
                (one, f"It helps once the limit is {then.name}.", False) for one, then in later
            ]
    standing = [(one, *_standing(one, diagnosis)) for one in faults(view, diagnosis)]
    entries += sorted(standing, key=lambda entry: not entry[2])
    worded: dict[str, tuple[Finding, Proposal]] = {}
    for proposal, said, helps in entries:
        worded.setdefault(proposal.rule.id, (word(proposal, said, helps), proposal))
    return list(worded.values()), rungs


def _standing(proposal: Proposal, diagnosis: Diagnosis) -> tuple[str, bool]:
    """What to expect of a fault that no verdict points to, and whether it may help."""
    kind = diagnosis.verdict.kind
    if kind == "unknown":
        return "The limit is not known, so this may or may not help.", True
    if kind != "none":
        return "It does not relieve the limit of this run.", False
    if "none" in proposal.rule.limits and not diagnosis.throughput.offered:
        return "Nothing here is full, so the load may be waiting on each round trip.", True
    return "Nothing here limited this run.", False
