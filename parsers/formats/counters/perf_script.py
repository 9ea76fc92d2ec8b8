"""`perf script`: each sample, with or without its stack."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from narrows.model.profile import Frame, Profile
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.formats.stacks import (
    MOST_STACKS,
    TIME_EVENTS,
    Stack,
    frame_of,
    hotspots_of,
    not_time,
    tidied,
)

_HEAD = re.compile(
    r" {0,20}(?P<program>\S.{0,40}?) +(?P<pid>-?\d+)(?P<tid>/-?\d+)? +(?:\[\d+\] +)?\d+\.\d+: *"
    r"(?:(?P<period>\d{1,18}) +)?(?:(?P<event>\S+): *)?(?P<rest>.*)"
)
_FRAME = re.compile(r"\s*([0-9a-f]{1,16}) (.*) \(([\[/].*|inlined)\)\s*$")


def _recognises(document: Document) -> bool:
    lines = [line for line in document.text[:50_000].split("\n") if not line.startswith("#")]
    return any(frames for _, frames in _samples(lines))


def _parse(document: Document) -> Reading:
    weights: defaultdict[str, Counter[Stack]] = defaultdict(Counter)
    samples: Counter[str] = Counter()
    lines, thinning = _chosen_lines(document)
    for head, frames in _samples(lines):
        event = head["event"] or ""
        # One number alone is the thread's, which would split a process.
        stack = (*tidied(frames), head["program"], int(head["pid"]) if head["tid"] else None)
        weights[event][stack] += int(head["period"] or 1) or 1
        samples[event] += 1
    timed = [event for event, _ in samples.most_common() if TIME_EVENTS.search(event) or not event]
    if not timed:
        return Reading(warnings=[not_time(document.name, samples.most_common(1)[0][0])])
    # A hybrid CPU has an event for each type of core.
    chosen = [event for event in timed if "/" in event] or timed[:1]
    stacks = sum((weights[event] for event in chosen), Counter[Stack]())
    spots = list(hotspots_of(stacks, stacks.total()).values())
    count = round(thinning * sum(samples[event] for event in chosen))
    return Reading(profile=Profile("perf script", count, spots, complete=True))


def _chosen_lines(document: Document) -> tuple[list[str], float]:
    """Those of a random choice of very many samples, and how many each then stands for."""
    heads = [
        np.asarray(pc.match_substring_regex(lines, r"^[^\t].*\d: ")) for lines in document.lines()
    ]
    count = sum(int(own.sum()) for own in heads)
    chosen = np.random.default_rng(0).permutation(count) < MOST_STACKS
    found, first = [], -1
    for lines, own in zip(document.lines(), heads, strict=True):
        found += lines.filter(np.append(chosen, False)[first + own.cumsum()]).to_pylist()
        first += own.sum()
    return found, max(count / MOST_STACKS, 1.0)


@lru_cache(maxsize=2**16)
def _frame(line: str) -> Frame | None:
    if not (frame := _FRAME.match(line)):
        return None
    hidden = frame[3] == "[unknown]" and len(frame[1]) == 16 and frame[1].startswith("ffff")
    return frame_of(frame[2], "[kernel]" if hidden else "" if frame[3] == "inlined" else frame[3])


def _samples(lines: list[str]) -> Iterator[tuple[re.Match[str], list[Frame]]]:
    head, frames = None, list[Frame]()
    for line in lines:
        if not line.startswith("\t") and (following := _HEAD.match(line)):
            if head:
                yield head, frames
            head, frames, line = following, [], following["rest"]
        if frame := _frame(line):
            frames.append(frame)
    if head:
        yield head, frames


FORMAT = Format(
    "perf script",
    "Profiles",
    "perf script",
    _recognises,
    _parse,
    unfolds=True,
    passed_over=r"[\da-f]+ .*\)$",
)
