"""A profile's samples, by program and by what the CPUs were doing."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from narrows.analyzers.diagnosis import HotCode, Program, Station
from narrows.analyzers.graph.kernel_code import belongs_to, category_of, is_idle, is_interrupt
from narrows.analyzers.graph.signs import is_interpreter, is_locking
from narrows.analyzers.graph.view import View
from narrows.analyzers.phrases import listed
from narrows.analyzers.thresholds import MOST
from narrows.model.profile import ALL_USER_CODE, JIT, KERNEL, UNNAMED, Hotspot
from narrows.model.table import Window
from narrows.model.units import percent

# A longer table, or a smaller row, tells nothing that the flame graph does not.
_ROWS_OF_A_PROGRAM, _ROWS, _LEAST_SHARE = 10, 25, 0.005
_WORTH_NAMING = 0.05  # of a program's time; below it a few samples decide the order
_ROUNDING = 0.05  # a report rounds its rows, and leaves out the smallest
_LONGEST_NAME = 48  # in a sentence
# What a long name does without, in turn: template arguments, an import path or a Java package,
# and outer scopes.
_DISPENSABLE = r"(?<=\w)<[^<>]*>", r"^\S+/|^([a-z]\w*\.)+(?=[A-Z]\w*[.$])", r"^\w+::(?=.+::)"
_ENTRY = re.compile(r"start|main|entry|call_helper|call_stub", re.IGNORECASE)  # of every stack
_SHARE = attrgetter("share")
_STRIPPED = (
    "{module} has no symbols for this code. Install its debug symbols (a -dbgsym or -debuginfo "
    "package) or run a build that is not stripped, and record again."
)
_HINTS = {
    KERNEL: "The kernel's symbols were hidden. Record as root, with kernel.kptr_restrict below 2.",
    JIT: "The runtime wrote no perf map, which would name the code that it compiles as it runs.",
    "": "perf did not find the file that holds this code. Profile on the host itself, as root.",
}


def busy_stacks(view: View, programs: list[Program]) -> list[Hotspot]:
    """Those of the window, as shares of its busy time, each under its program's name."""
    spots = view.run.profile.hotspots if view.run.profile else []
    shares = [_share_in(spot, view.window) for spot in spots]
    # A report cut to its top rows leaves the rest busy, not absent.
    whole = view.run.profile is not None and view.run.profile.complete
    unlisted = 0.0 if whole else max(1 - sum(shares), 0.0)
    pairs = [pair for pair in zip(spots, shares, strict=True) if pair[1] and not is_idle(pair[0])]
    busy = unlisted + sum(share for _, share in pairs)
    busy = 1.0 if math.isclose(busy, 1) else busy  # the stacks then need no copies
    names = {key: program.name for program in programs for key in program.processes}
    # Most of a program's short-lived children come and go between two samples of the processes.
    parents = {program.name for program in programs if program.children_cpu}
    seen = ((spot.program, names.get(str(spot.pid))) for spot in spots if parents)
    namesakes = {own: name for own, name in seen if name in parents}
    owners = {
        (own, pid): names.get(str(pid)) or namesakes.get(own) or own
        for own, pid in {(spot.program, spot.pid) for spot in spots}
    }
    return [spot.counted_as(share / busy, owners[spot.program, spot.pid]) for spot, share in pairs]


def _share_in(spot: Hotspot, window: Window | None) -> float:
    if window is None or not spot.by_second:
        return spot.share
    return sum(
        share * max(min(second + 1, window.end) - max(second, window.start), 0.0)
        for second, share in spot.by_second.items()
    )


def sort_cpu_time(stacks: list[Hotspot]) -> dict[str, float]:
    """Each category's share of busy time, largest first."""
    return summed((category_of(spot), spot.share) for spot in stacks)


def summed(shares: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The total under each name, largest first."""
    totals: defaultdict[str, float] = defaultdict(float)
    for name, share in shares:
        totals[name] += share
    return dict(sorted(totals.items(), key=lambda entry: -entry[1]))


def limiting_programs(programs: list[Program], limit: Station | None) -> list[str]:
    """The names of those that use the limit, and then of the others on the work's path."""
    users = limit.programs if limit else ()
    ranked = sorted(programs, key=lambda program: program.id not in users)
    return [one.name for one in ranked if one.id in users or one.role != "other"]


def hot_code(stacks: list[Hotspot], first: list[str]) -> list[HotCode]:
    """The hottest functions of each program, for the programs in `first` before the rest."""
    totals = summed((spot.program, spot.share) for spot in stacks)
    unlisted = unlisted_share(stacks)
    places: defaultdict[str, defaultdict[tuple[str, str], list[Hotspot]]]
    places = defaultdict(lambda: defaultdict(list))
    for spot in stacks:
        places[spot.program][spot.symbol, spot.module].append(spot)
    table = []
    for program in dict.fromkeys([*first, *totals]):
        shares = ((sum(map(_SHARE, own)), own[0]) for own in places[program].values())
        for share, spot in sorted(shares, key=lambda pair: -pair[0])[:_ROWS_OF_A_PROGRAM]:
            if share >= _LEAST_SHARE:
                table.append(_row(spot, share, share / (totals[program] + unlisted)))
    return table[:_ROWS]


def unlisted_share(stacks: list[Hotspot]) -> float:
    """The busy time that a report's missing rows had, which may be any program's."""
    return max(1 - sum(map(_SHARE, stacks)), 0.0)


def _row(spot: Hotspot, share: float, program_share: float) -> HotCode:
    module = spot.module or (KERNEL if spot.kernel else "")
    if spot.symbol != UNNAMED:
        return HotCode(spot.symbol, module, spot.program, share, program_share, spot.kernel)
    hint = _HINTS.get(module) or _STRIPPED.format(module=module)
    symbol = f"[{module}]" if module else UNNAMED
    return HotCode(symbol, module, spot.program, share, program_share, spot.kernel, hint)


def lock_owners(stacks: list[Hotspot]) -> list[tuple[str, float]]:
    """The functions that asked for the contended locks, by share of busy time."""
    owners = (
        (next((name for name in spot.callers if not belongs_to(name, "lock")), ""), spot.share)
        for spot in stacks
        if category_of(spot) == "lock"
    )
    return [(name, share) for name, share in summed(owners).items() if name]


def locking_share(stacks: list[Hotspot], program: str) -> float | None:
    """Of a program's samples, those in or under user-space locking and the kernel's futex code."""
    own = [spot for spot in stacks if spot.program == program]
    locking = [spot for spot in own if any(map(is_locking, (spot.symbol, *spot.callers)))]
    return sum(spot.share for spot in locking) / sum(spot.share for spot in own) if own else None


def describe_hot_code(
    stacks: list[Hotspot], first: list[str], interrupts: bool = False
) -> list[str]:
    """A sentence on the hottest functions of the first program that has any, or of interrupts."""
    if interrupts:
        kernel = [spot.counted_as(spot.share, "") for spot in stacks if spot.kernel]
        stacks = [spot for spot in kernel if is_interrupt(spot)] or kernel
    rows = [row for row in hot_code(stacks, first) if row.symbol != ALL_USER_CODE]
    own = [row for row in rows if row.program == rows[0].program]
    if not own:
        return []
    # An excerpt of a report does not give a program's whole time.
    whole = own[0].program and unlisted_share(stacks) < _ROUNDING
    whose = f"{own[0].program}'s CPU time" if whole else "the busy time"
    shares = [(row.program_share if whole else row.share, place_of(row, stacks)) for row in own[:3]]
    if parts := [f"{percent(share)} in {name}" for share, name in shares if share >= _WORTH_NAMING]:
        return [f"Of {whose}, the profile puts {listed(parts)}."]
    most, name = shares[0]
    return [f"No function stands out in {whose}: {name} has the most, {percent(most)}."]


def place_of(row: HotCode, stacks: Iterable[Hotspot] = ()) -> str:
    """A function with its module, for a sentence. Unnamed code is placed by its usual caller."""
    if row.hint:
        unnamed = {"": "unknown code", JIT: "unnamed code that was compiled at run time"}
        place = (row.program, UNNAMED, row.module)
        own = (one for one in stacks if (one.program, one.symbol, one.module) == place)
        callers = summed((one.callers[0], one.share) for one in own if one.callers)
        name = next((name for name in callers if callers[name] > MOST * row.share), UNNAMED)
        under = "" if name == UNNAMED or _ENTRY.search(name) else f" (under {_brief(name)})"
        return unnamed.get(row.module, f"unnamed code of {row.module}") + under
    if row.module == JIT:
        return "the interpreter" if is_interpreter(row.symbol) else _brief(row.symbol)
    return f"{_brief(row.symbol)} ({row.module})" if row.module else _brief(row.symbol)


def _brief(symbol: str) -> str:
    for pattern in _DISPENSABLE:
        while len(symbol) > _LONGEST_NAME and re.search(pattern, symbol):
            symbol = re.sub(pattern, "", symbol)
    return symbol if len(symbol) <= _LONGEST_NAME else f"…{symbol[1 - _LONGEST_NAME :]}"
