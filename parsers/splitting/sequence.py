"""Cut one file into its runs: where a command is repeated, or a title says so."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np

from narrows.parsers.files.naming import NAMES_A_RUN, NUMBERED_RUN
from narrows.parsers.merge.series import SAME_RUN_GAP
from narrows.parsers.merge.source import TIME_OF_DAY, WALL, Source
from narrows.parsers.merge.timeline import is_log
from narrows.parsers.splitting.output import Output
from narrows.parsers.splitting.piece import Piece
from narrows.parsers.transcript.dated import MOST_BY_HAND

_NUMBERED = re.compile(NUMBERED_RUN, re.IGNORECASE)
# A loop starts its tool again within this many seconds.
_STRAIGHT_ON = 5.0
_LOOK_BACK = 50  # outputs; a long log repeats itself sooner


def at_pauses(source: Source) -> list[Source]:
    """A table that was pasted from a few times, far apart. A log is one series, even with gaps."""
    reading = source.reading
    if reading.loads or reading.snapshots or source.clock not in (WALL, TIME_OF_DAY):
        return [source]
    timed = [one for one in reading.samples if one.basis == "timed"]
    longest = max(timed, key=lambda one: len(one.ends), default=None)
    same = (one for one in timed if longest and one.metric == longest.metric)
    own = {(id(one.ends), id(one.seconds)): one for one in same}.values()  # columns share times
    ends, rows = np.unique(np.concatenate([[], *(one.ends for one in own)]), return_index=True)
    seconds = np.concatenate([[], *(one.seconds for one in own)])[rows]
    starts = ends - seconds
    cuts = starts[1:][starts[1:] - ends[:-1] > SAME_RUN_GAP]
    if not 0 < len(cuts) < MOST_BY_HAND or is_log(seconds):
        return [source]
    parts = [deepcopy(replace(reading, samples=[])) for _ in range(len(cuts) + 1)]
    for one in reading.samples:
        places = cuts.searchsorted(one.ends)
        for place in np.unique(places):
            parts[place].add(one.part(places == place, one.basis))
    return [replace(source, reading=part) for part in parts]


def cut_file(outputs: list[Output]) -> list[Piece]:
    cuts = _with_sittings(outputs, _at_repeats(outputs))
    cuts = sorted({_start_of_text(outputs, cut) for cut in cuts} - {0})
    cuts = [cut for cut in cuts if _is_certain(outputs[cut]) or not _parts_a_pair(outputs, cut)]
    pieces = []
    for start, end in pairwise([0, *cuts, len(outputs)]):
        own = outputs[start:end]
        lead = own[: next((n for n, one in enumerate(own) if one.measures), 0) + 1]
        titles = [one.source.setting.title for one in lead if one.source.setting.title]
        named = [title for title in titles if NAMES_A_RUN.match(title)]
        pieces.append(
            Piece(
                [*_still_true(outputs, start, end), *own, *_borrowed(outputs, cuts, start, end)],
                (named or titles or [""])[-1],
                tuple(change for one in lead for change in one.source.setting.changes),
                section=sum(map(_is_marked, outputs[: start + len(lead)])),
            )
        )
    return pieces


def _start_of_text(outputs: list[Output], at: int) -> int:
    """What several formats read from one text stays together, but for its several loads."""
    while at and outputs[at - 1].position == outputs[at].position:
        if outputs[at - 1].is_load and outputs[at].is_load:
            break
        at -= 1
    return at


def _is_marked(output: Output) -> bool:
    setting = output.source.setting
    return bool(setting.changes or NAMES_A_RUN.match(setting.title))


def _number(output: Output) -> str:
    found = _NUMBERED.match(output.source.setting.title)
    return found[0].lower() if found else ""


def _at_repeats(outputs: list[Output]) -> list[int]:
    cuts: list[int] = []
    current: list[int] = []
    number = ""
    loads = sum(one.is_load for one in outputs)
    for index, output in enumerate(outputs):
        if current and number and _number(output) not in ("", number):
            cuts.append(index)
            current = []
        number = _number(output) or number
        if not output.measures:
            continue
        rivals = (at for at in reversed(current[-_LOOK_BACK:]) if output.clashes(outputs[at]))
        rival = next(rivals, None)
        if rival is not None and _is_another_run(outputs, rival, index, loads):
            cuts.append(_boundary(outputs, cuts[-1] if cuts else 0, rival, index))
            current = [at for at in current if at >= cuts[-1]]
        current.append(index)
    return cuts


def _is_another_run(outputs: list[Output], first: int, second: int, loads: int) -> bool:
    """It is the same run only if a loop, the clock or the figures of one sitting show that."""
    earlier, later = outputs[first], outputs[second]
    setting = later.source.setting
    if later.is_load or any(map(_is_marked, outputs[first + 1 : second + 1])):
        return True
    if later.source.reading.profile:  # one recording may be shown in several ways
        commands = earlier.source.setting.command, setting.command
        return commands[0] == commands[1] or not all(commands) or "-i" in commands[1]
    if loads > 1 and loads == 1 + sum(later.repeats(one) for one in outputs):
        return True
    if not setting.title and _is_logged(later, outputs):
        return False
    gap = earlier.span.gap(later.span) if earlier.span and later.span else None
    if gap is not None and gap > SAME_RUN_GAP:
        return True
    if setting.command and not setting.typed:
        return False
    if setting.title or (gap is None and not setting.typed):
        return True
    return not ((gap is not None and gap <= _STRAIGHT_ON) or later.is_like(earlier))


def _is_logged(output: Output, outputs: list[Output]) -> bool:
    """A tool that a script starts again and again is one series, whose phases are found later."""
    same = (one for one in outputs if one.source.format == output.source.format)
    return (
        not output.source.setting.typed and next(islice(same, MOST_BY_HAND, None), None) is not None
    )


def _boundary(outputs: list[Output], start: int, rival: int, index: int) -> int:
    """At the title or the change between the two, or else after the first run's last snapshots."""
    marks = [at for at in range(rival + 1, index + 1) if _is_marked(outputs[at])]
    last = max(at for at in range(rival, marks[-1] if marks else index) if outputs[at].measures)
    opened = [one for one in outputs[start:last] if one.counts]
    cut = last + 1
    for at in range(last + 1, index):
        if outputs[at].source.setting.changes or _number(outputs[at]):
            break
        if closed := [one for one in opened if one.repeats(outputs[at])]:
            opened, cut = [one for one in opened if one not in closed], at + 1
    return next((mark for mark in marks if mark >= cut), cut)


def _with_sittings(outputs: list[Output], cuts: list[int]) -> list[int]:
    """Snapshots alone are two runs where a title or a change has a pair on either side."""
    marks = [at for at, one in enumerate(outputs) if at and _is_marked(one)]
    for mark in marks:
        before, after = _sides(outputs, cuts, mark)
        closing = [one for one in before[-_LOOK_BACK:] if _count(one, before) > 1]
        if (
            mark not in cuts
            and any(_count(one, after) > 1 for one in closing)
            and not _opens(before)
        ):
            cuts = sorted([*cuts, mark])
    return cuts


def _opens(before: list[Output]) -> bool:
    """Whether the last snapshot before a mark still waits for its second."""
    last = next((one for one in reversed(before) if one.counts), None)
    return last is not None and _count(last, before) % 2 == 1


def _sides(outputs: list[Output], cuts: list[int], at: int) -> tuple[list[Output], list[Output]]:
    start = max((cut for cut in cuts if cut < at), default=0)
    end = min((cut for cut in cuts if cut > at), default=len(outputs))
    return outputs[start:at], outputs[at:end]


def _count(snapshot: Output, among: Sequence[Output]) -> int:
    if not snapshot.counts:
        return 0
    return sum(one is snapshot or one.repeats(snapshot) for one in among)


def _is_certain(first: Output) -> bool:
    """The titles "before" and "after" may only be the two ends of one run."""
    return bool(first.source.setting.changes or _number(first))


def _parts_a_pair(outputs: list[Output], cut: int) -> bool:
    alone = [one for one in outputs[:cut][-_LOOK_BACK:] if one.counts]
    return any(_count(one, outputs[:cut]) == 1 == _count(one, outputs[cut:]) for one in alone)


def _borrowed(outputs: list[Output], cuts: list[int], start: int, end: int) -> list[Output]:
    """One snapshot between two runs closes the first and opens the second."""
    own = outputs[start:end]
    measuring = [at for at in range(start, end) if outputs[at].measures]
    found = []
    for at in range(start, end) if measuring and cuts else ():
        if _count(outputs[at], own) != 1:
            continue
        outside = reversed(outputs[:start]) if at > measuring[0] else iter(outputs[end:])
        nearest = next((one for one in outside if one.measures or one.repeats(outputs[at])), None)
        found += [nearest] if nearest and not nearest.measures else []
    return found


def _still_true(outputs: list[Output], start: int, end: int) -> list[Output]:
    """The settings that were read for an earlier run, but for those that were changed since."""
    kept: list[Output] = []
    for at, output in enumerate(outputs[:end] if start else []):
        for change in output.source.setting.changes:
            kept = [one for one in kept if not _outdates(change, one)]
        if at < start and output.is_setting:
            kept.append(output)
    return kept


def _outdates(change: str, setting: Output) -> bool:
    """ethtool sets with the capital of the letter with which it shows."""
    tool, option = [*change.lower().split(), ""][:2]
    shown = setting.source.format.split()
    if tool == "ethtool" and not option.startswith("--"):
        return shown == (["ethtool"] if option == "-s" else ["ethtool", option])
    return shown[0] == tool or (tool in ("echo", "tee") and shown[0] in ("sysctl", "smp_affinity"))
