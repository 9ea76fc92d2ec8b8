"""A rule, and the fix that it proposes."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.settings import Change
from narrows.analyzers.diagnosis import Kind
from narrows.analyzers.solve.headroom import EXACT, UNKNOWN, Span


@dataclass
class Fix:
    measured: str
    changes: list[Change] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)  # what no command here can do
    relief: Span = UNKNOWN  # by how much the limit's ceiling rises
    ends_drops: bool = False  # `relief` is what now arrives, and no ceiling remains
    also: tuple[Kind, ...] = ()  # other resources that it relieves as much
    cheapens: Span = EXACT  # by how much, besides, all of the work's CPU time goes further
    saves: str | None = None  # the cost that it shrinks, where other fixes shrink the same one
    avoids_work: bool = False  # it comes before any fix that `buys`, whatever their gains
    buys: bool = False  # more hardware
    assumes: str = ""
    # In place of the rule's, where the case allows more exact words.
    title: str = ""
    why: str = ""
    risk: str = ""
    nics: tuple[str, ...] = ()  # whose traffic the changes may disturb
    supervised: bool = False  # needs more than the changes, so `try` leaves it to a person
    # Commands and their undo, for a change that is no single setting.
    shell: list[tuple[str, str]] = field(default_factory=list)


Check = Callable[[Case], Fix | None]


@dataclass(frozen=True)
class Rule:
    """It decorates the function that checks for it."""

    id: str
    title: str
    _: KW_ONLY
    limits: tuple[Kind, ...]  # the verdicts that it can help
    variant: str | None = None  # the one form of those that it is for
    trigger: str
    threshold: str = ""  # with its reason; empty for a trigger that is a plain fact
    why: str
    risk: str
    watch: str
    lasts: str = ""  # where the settings' own forms do not say
    system: str | None = "linux"  # None is any
    standing: bool = False  # a fault in itself, so reported whatever the limit
    for_generator: bool = False  # it also helps where the limit is the load generator's
    # For a trigger that is abnormal in itself: the metrics and facts that would bear on it.
    stands_out: tuple[str, ...] | None = None
    is_cause: bool = False  # where it helps, what it measured is why the limit is where it is
    holdups: tuple[str, ...] = ()  # the signs of those that it cures, if it is only for a tail
    check: Check = lambda _: None

    def __call__(self, check: Check) -> "Rule":
        return replace(self, check=check)


rule = Rule
