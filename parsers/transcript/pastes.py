"""Cut pasted text that has no prompts: where a tool's output starts, or a person's title stands."""

import re
from collections import Counter
from collections.abc import Iterator
from heapq import merge

from narrows.parsers.files.naming import interface_in
from narrows.parsers.formats.signs import Opening
from narrows.parsers.text.folding import Aside, is_folded
from narrows.parsers.transcript.commands import Command
from narrows.parsers.transcript.cutting import Step
from narrows.parsers.transcript.dated import MOST_BY_HAND, uncut_loop
from narrows.parsers.transcript.openings import ANY_START, OF_LOADS, STARTS
from narrows.parsers.transcript.titles import RUN_TITLE, closing_lines, instant_in, is_prose

_LONGEST_PASTE = 2**22  # nobody writes titles into more text than this
_TELLING = ("snapshot", "banner", "marker")
_LEAD_IN = re.compile(r"\n\n([^\n]{3,200}:)[* ]*\n")
_AT = re.compile(r"(?i:\bat|@) (\d\d:\d\d:\d\d)\b")
_LATER = re.compile(r"(?i)(?:after (\d+) ?(s|m)[a-z]*\b|\b(\d+) ?(s|m)[a-z]* later)")


def cut_by_content(text: str, aside: Aside) -> Iterator[Step]:
    start, device = 0, None
    seconds: float | None = None
    for position, opening in _starts(text, aside):
        above = [(at, line) for at, line in closing_lines(text, position) if at >= start]
        dates = [at for at, line in above if instant_in(line)]
        # Those words stay with the output before too, in case they are its own last line.
        yield Step(Command(()), text[start : min([*dates, position])], seconds, device=device)
        for _, line in above:
            yield from _line_above(line)
        titles = (interface_in(line) for _, line in reversed(above) if not line.endswith("?"))
        start, device = position, next(filter(None, titles), None)
        seconds = 0.0 if opening and opening.kind == "snapshot" else None
    yield Step(Command(()), text[start:], seconds, device=device)


def _line_above(line: str) -> Iterator[Step]:
    if instant_in(line):
        yield Step(Command(("date",)), line, 0.0)
        return
    if stated := _AT.search(line):
        yield Step(Command(("date",)), stated[1], 0.0)
    elif later := _LATER.search(line):
        count, unit = filter(None, later.groups())
        yield Step(Command(("sleep", count)), "", int(count) * (60.0 if unit in "mM" else 1.0))
    yield Step(Command(("echo",)), line, 0.0)


def end_of_output(text: str) -> int:
    """Where a person takes over from a command, to paste something else under a title."""
    for position, opening in _candidates(text) if len(text) < _LONGEST_PASTE else ():
        above = closing_lines(text, position)
        if not above or not text[: above[0][0]].strip():
            continue
        titled = _stands_apart(text, position) and _is_titled(text, position, repeated=False)
        if opening is None or titled:
            return above[0][0]
    return len(text)


def _starts(text: str, aside: Aside) -> Iterator[tuple[int, Opening | None]]:
    current: Opening | None = None
    seen: list[Opening] = []
    latest, candidates = -1, _outside_loops(text, aside)
    looped = is_folded(text)  # so long a loop is one output, even without dates
    starts = Counter(_tool_at(text, at) for at, one in candidates if one and one.kind == "banner")
    for position, opening in candidates:
        goes_on = opening is current and opening and opening.kind == "marker"
        if looped and opening and (opening.kind == "snapshot" or goes_on):
            continue
        if opening is None or opening.kind == "snapshot":
            cut = True
        elif opening.kind in _TELLING:
            cut = opening is not current or bool(closing_lines(text, position))
            by_hand = opening in OF_LOADS or starts[_tool_at(text, position)] <= MOST_BY_HAND
            cut = cut or (opening.kind == "banner" and by_hand)
        else:
            again = opening in seen
            apart = opening.kind == "heading" or _stands_apart(text, position, latest)
            cut = again and opening.kind == "result" and seen[-1].command != opening.command
            cut = cut or (apart and _is_titled(text, position, again))
        latest = position if opening else latest
        if cut:
            yield position, opening
            current, seen = opening, []
        if opening and opening not in seen[-1:]:
            seen = [*(one for one in seen if one is not opening), opening]


def _tool_at(text: str, banner: int) -> str:
    """Tools that share a banner differ in the heading under it."""
    return re.sub(r"[\d\s]+|[AP]M", "", "".join(text[banner : banner + 500].split("\n")[:3]))


def _outside_loops(text: str, aside: Aside) -> list[tuple[int, Opening | None]]:
    """The candidates, less those that a loop prints. A sampler's few restarts are still its own."""
    candidates = list(_candidates(text))
    if not (loop := uncut_loop(text, aside)):
        return candidates
    first = {one for _, one in _candidates(loop.first_round)}
    counts = Counter(one for _, one in candidates if one)
    often = {one for one in counts if counts[one] > MOST_BY_HAND}
    printed = {one for one in often if one in first or one.kind == "snapshot"}  # dated apart
    printed |= {one for one in first if one and one.kind in ("snapshot", "marker")}
    return [pair for pair in candidates if pair[0] < loop.start or pair[1] not in printed]


def _candidates(text: str) -> Iterator[tuple[int, Opening | None]]:
    """Each line that may start an output. None stands for whatever follows a title."""
    found = ((one.start(), STARTS[(one.lastindex or 1) - 1]) for one in ANY_START.finditer(text))
    if len(text) >= _LONGEST_PASTE:
        yield from (pair for pair in found if pair[1].kind in _TELLING)
        return
    titles = ((one.end() + 1, "title") for one in RUN_TITLE.finditer(text) if is_prose(one[0]))
    lead_ins = ((one.end(), "lead-in") for one in _LEAD_IN.finditer(text) if is_prose(one[1]))
    in_table = False
    for position, mark in merge(titles, lead_ins, found, key=lambda pair: pair[0]):
        if isinstance(mark, Opening):
            in_table = mark.kind == "heading"
            yield position, mark
        elif mark == "title" or in_table:  # other tools print lead-ins themselves
            in_table = False
            yield min(position, len(text)), None


def _stands_apart(text: str, position: int, after: int = -1) -> bool:
    """Whether the words above follow a blank line, and no output began among them."""
    starts = (at for at, _ in closing_lines(text, position) if at > after)
    return any(not at or text[max(at - 2, 0) : at] in ("\n", "\n\n") for at in starts)


def _is_titled(text: str, position: int, repeated: bool) -> bool:
    """A tool's own first lines may be in words too, so a first sight needs a clearer title."""
    above = [line for _, line in closing_lines(text, position) if not instant_in(line)]
    last = above[-1].rstrip("* ") if above else ""
    return bool(last) and (repeated or last.endswith(":") or last.startswith(("#", "=")))
