"""A fix in the program's own words: which setting, to what, and what it is now."""

import math
from collections.abc import Iterable, Sequence

from narrows.analyzers.graph.insides import Insides
from narrows.analyzers.programs.costs import Cost
from narrows.analyzers.programs.knowledge import Knob, Known, Lever
from narrows.model.units import size

_GROWTH = 4  # where nothing measured gives a value
# A cap is measured, and a pool keeps a few of its threads for other duties.
_SAME_SIZE = 0.15
_MIB = 2**20


def knobs_for(insides: Insides | None, key: Lever | Cost, also: Iterable[Known] = ()) -> list[Knob]:
    """Those that suit its settings. A server's come before its runtime's."""
    if insides is None:
        return []
    knobs = (knob for known in (*insides.known, *also) for knob in known.knobs.get(key, ()))
    return [knob for knob in knobs if knob.when(insides.settings)]


def own_words(
    insides: Insides | None,
    key: Lever | Cost,
    value: float | None = None,
    callee: str = "",
    also: Iterable[Known] = (),
) -> list[str]:
    """One step, or none if narrows has no words for this program."""
    if insides is None:
        return []
    steps = (worded(knob, insides, value, callee) for knob in knobs_for(insides, key, also))
    return [step for step in steps if step][:1]


def is_in_effect(insides: Insides | None, lever: Lever, value: float) -> str | None:
    """The setting, with its value, if that is already as high as would be advised."""
    knob = next(iter(knobs_for(insides, lever)), None)
    if insides is None or knob is None or (text := insides.settings.get(knob.setting)) is None:
        return None
    enough = text in ("auto", "0") or min(knob.now(insides.settings), default=0) >= value
    return f"`{knob.setting}` is {text}" if enough else None


def worded(
    knob: Knob, insides: Insides, value: float | None = None, callee: str = ""
) -> str | None:
    """None if it needs a value, and nothing gives one."""
    now = max(knob.now(insides.settings), default=knob.usual)
    in_bytes = "{mib}" in knob.step
    if now and (value is None or (in_bytes and value <= now)):
        value = _GROWTH * now
    if value is None and (in_bytes or "{value}" in knob.step):
        return None
    value = value or 0
    step = knob.step.format(
        value=round(value),
        each=math.ceil(value / worker_count(insides)),
        mib=_round_size(max(value / _MIB, 1)),
        callee=callee,
    )
    if (text := insides.settings.get(knob.setting)) is None:
        return step
    what = "It" if " " in knob.setting else f"`{knob.setting}`"
    return f"{step} {what} is {size(now) if in_bytes and now else text} now."


def _round_size(value: float) -> int:
    """Up to the next of 512, 640, 768, 896, 1024 and so on."""
    step = max(2 ** (math.floor(math.log2(value)) - 2), 1)
    return int(step * math.ceil(value / step))


def worker_count(insides: Insides) -> int:
    """Its processes, less the master that started the others."""
    facts = insides.view.inventory.processes
    parents = {str(facts[key].parent) for key in insides.processes if key in facts}
    return max(len(set(insides.processes) - parents), 1)


def blocks_its_loops(insides: Insides | None, cap: int) -> bool:
    """An event loop that serves one call at a time is blocked during that call."""
    if insides is None or not any(known.event_loop(insides.settings) for known in insides.known):
        return False
    return cap <= worker_count(insides)


def holder_of(
    insides: Insides | None, cap: int, levers: Sequence[Lever], guess: bool
) -> Knob | None:
    """The setting that holds a cap is one whose value is the size that was measured.

    Failing that, it is one that ships with that size, or with `guess`, one of the first lever's
    that was not read.
    """
    if insides is None:
        return None

    def fits(knob: Knob, values: Iterable[float]) -> bool:
        times = worker_count(insides) if "{each}" in knob.step else 1
        return any(abs(value * times - cap) <= _SAME_SIZE * cap for value in values)

    knobs = [knob for lever in levers for knob in knobs_for(insides, lever)]
    read = [knob for knob in knobs if fits(knob, knob.now(insides.settings))]
    unread, cpus = [k for k in knobs if not k.now(insides.settings)], insides.view.cpu_count or 0
    usual = [k for k in unread if k.usual and fits(k, [k.usual + k.usual_by_cpu * cpus])]
    likely = knobs_for(insides, levers[0]) if guess else []
    any_size = [knob for knob in likely if knob in unread and (knob.setting or not knob.usual)]
    return next(iter([*read, *usual, *any_size]), None)
