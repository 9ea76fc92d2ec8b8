"""Run the rules against a limit, and word what they propose."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from narrows.analyzers import phrases
from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.resets import reset_risk, with_resets
from narrows.analyzers.advice.rule import Fix, Rule
from narrows.analyzers.advice.rules import RULES
from narrows.analyzers.advice.settings import FORMS, Change
from narrows.analyzers.diagnosis import Diagnosis, Finding
from narrows.analyzers.graph.system import System
from narrows.analyzers.phrases import listed
from narrows.analyzers.solve.headroom import UNKNOWN, Headroom, Limit, Span
from narrows.analyzers.stations import CPU_KINDS
from narrows.model.inventory import UNNAMED_NIC

# A fix for the limit whose gain is unknown ranks as if it gave this: after any substantial
# predicted gain, and before the marginal ones.
UNKNOWN_RANKS_AS = 1.2
NOTHING_TO_KEEP = "Nothing more is needed on this host."


Systems = Mapping[str | None, System]  # by host; None is the limiting one


@dataclass
class Proposal:
    rule: Rule
    fix: Fix
    since_boot: bool
    reset_risk: str = ""
    host: str | None = None
    after: Headroom | None = None  # None for a fix that does not relieve the limit

    @property
    def title(self) -> str:
        return self.fix.title or self.rule.title

    @property
    def gain(self) -> Span | None:
        if self.after is None or self.since_boot or self.fix.relief == UNKNOWN:
            return None
        return self.after.forecast if self.after.gain.useful else None

    @property
    def least_gain(self) -> float | None:
        """The bottom of a range that is too wide to state, or the share of work that is avoided."""
        is_bounded = self.fix.avoids_work or self.fix.relief.high < math.inf
        if self.after is None or self.since_boot or self.gain or not is_bounded:
            return None
        low = self.after.gain.low
        return low if UNKNOWN_RANKS_AS <= low < math.inf else None

    @property
    def restates_offer(self) -> bool:
        then = self.after.tightest if self.after else None
        return then is not None and then.kind == "none"

    def rank(self, before: Span) -> float:
        """Its gain over what earlier fixes have already brought."""
        if self.after is None or self.since_boot:
            return 1.0
        if self.gain:
            return self.after.gain.middle / before.middle
        low, high = (end / before.middle for end in self.after.gain)
        open_ended = self.fix.relief.high == math.inf and self.fix.relief != UNKNOWN
        sure = low if (open_ended or self.fix.avoids_work) and math.isfinite(low) else 1.0
        # `sure` counts only named functions. Avoiding the work also ends the unnamed code that
        # they call, so such a fix is ranked as if it gained that much twice over.
        likely = sure**2 if open_ended and self.fix.avoids_work else sure
        return min(max(UNKNOWN_RANKS_AS, likely), high)

    @property
    def changes(self) -> list[Change]:
        """None at all if a name in the input could not safely go into a command."""
        changes = self.fix.changes
        usable = (one.wanted.valid and UNNAMED_NIC not in one.wanted.place for one in changes)
        return changes if all(usable) else []


def remedies(
    systems: Systems, diagnosis: Diagnosis, table: Headroom, limit: Limit
) -> list[Proposal]:
    """What would relieve `limit`, best first. Ties go to a fix that can be run."""
    case = Case(systems[limit.host], diagnosis, limit, table.reach(limit))
    # No setting of the server's host is the cure for a generator that cannot keep up.
    role = limit.resource.role if limit.resource else None
    rules = [rule for rule in RULES if limit.kind in rule.limits and not rule.holdups]
    found = proposals([rule for rule in rules if role != "generator" or rule.for_generator], case)
    for proposal in found:
        fix, proposal.host = proposal.fix, limit.host
        proposal.after = (
            table.delivering(limit, fix.relief)
            if fix.ends_drops
            else table.relieved(limit, fix.relief, fix.also).relieved(
                limit, fix.cheapens, CPU_KINDS
            )
        )
    avoidable = any(one.fix.avoids_work for one in found)
    return sorted(
        found,
        key=lambda one: (
            avoidable and one.fix.buys,
            -round(one.rank(table.gain), 2),
            not (one.changes or one.fix.shell),
        ),
    )


def faults(system: System, diagnosis: Diagnosis) -> list[Proposal]:
    """What is amiss anywhere on the host, whatever the limit."""
    return proposals([rule for rule in RULES if rule.standing], Case(system, diagnosis))


def proposals(rules: list[Rule], case: Case) -> list[Proposal]:
    found = []
    for rule in rules:
        case.read_since_boot = False
        suits = rule.system in (None, case.inventory.os or "linux")
        if suits and rule.variant in (None, case.subject.variant) and (fix := rule.check(case)):
            fix.changes = with_resets(case.view, fix.changes)
            risk = reset_risk(case.view, fix.changes)
            found.append(Proposal(rule, fix, case.read_since_boot, risk))
    return found


def word(proposal: Proposal, outlook: str, helps_now: bool) -> Finding:
    rule, fix, changes = proposal.rule, proposal.fix, proposal.changes
    steps = list(fix.steps)
    if fix.changes and not changes:
        steps.insert(0, _without_commands(fix.changes))
    commands = [line for one in changes for line in one.commands]
    undo = [line for one in reversed(changes) for line in one.undo_commands]
    unread = list(dict.fromkeys(one.wanted.read_command for one in changes if not one.undo))
    if unread:
        steps.insert(
            0,
            "The input does not hold the present value. To be able to undo this, first note "
            f"what {listed([f'`{command}`' for command in unread])} prints.",
        )
    forms = [FORMS[change.wanted.form] for change in changes if not change.keeps]
    stale = "Totals since boot may not reflect this run." * proposal.since_boot
    gain = proposal.gain if helps_now else None
    return Finding(
        id=rule.id,
        title=proposal.title,
        measured=_sentences(fix.measured, stale),
        why=fix.why or rule.why,
        commands=[*commands, *(line for line, _ in fix.shell)],
        undo=[] if unread else [*(line for _, line in reversed(fix.shell)), *undo],
        persist=rule.lasts
        or " ".join(dict.fromkeys(form.lasts for form in forms))
        or NOTHING_TO_KEEP,
        risk=_sentences(proposal.reset_risk, fix.risk or rule.risk),
        watch=rule.watch,
        steps=steps,
        gain=(gain.low, gain.high) if gain else None,
        least_gain=proposal.least_gain if helps_now else None,
        restates_offer=bool(gain) and proposal.restates_offer,
        assumptions=outlook,
        changes=changes,
        helps_now=helps_now,
        reversible=bool(forms)
        and all(form.live for form in forms)
        and not (unread or fix.supervised or fix.shell),
        nics=fix.nics,
        host=proposal.host,
        since_boot=proposal.since_boot,
    )


def _without_commands(changes: list[Change]) -> str:
    if not all(change.wanted.valid for change in changes):
        return "No command is given: a name in the input could not safely go into one."
    commands = [f"`{one.wanted.command.replace(UNNAMED_NIC, 'NIC')}`" for one in changes]
    return f"The input does not name the interface. With its name for NIC, run {listed(commands)}."


def outlook(proposal: Proposal, limit: Limit) -> str:
    """What the gain rests on, and what bounds it."""
    if proposal.after is None or proposal.since_boot:
        return "The gain is unknown."
    gain, then = proposal.after.gain, proposal.after.tightest
    if proposal.gain and proposal.restates_offer:
        bound = "This gain only restates the offered rate, which the load would then reach."
    elif proposal.gain and then and then.resource is limit.resource:
        bound = "The same resource is then still the limit, at its new ceiling."
    elif proposal.gain and then:
        bound = f"The limit is then {then.name}, provided that whatever was not measured keeps up."
    elif proposal.least_gain:
        bound = f"That gives {phrases.gain([proposal.least_gain])}, and it can be far more."
    elif then and gain.high < math.inf:
        bound = (
            f"The gain is not known, but {then.name} would stop it at {phrases.gain([gain.high])}."
        )
    else:
        bound = "The gain is unknown: nothing that was measured bounds it."
    return _sentences(proposal.fix.assumes, bound)


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
