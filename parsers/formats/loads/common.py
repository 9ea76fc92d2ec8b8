"""What the load tools' parsers share."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from narrows.model.errors import InputError
from narrows.model.metrics import ALL
from narrows.model.quantities import SECONDS_IN, scaled
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Clock, Format, Reading, Samples
from narrows.parsers.rates import between
from narrows.parsers.text.cells import Figures
from narrows.parsers.text.numbers import decimal

FAMILY = "Load tools"
RANKS = (50, 90, 95, 99)
FIGURE = r"\d[\d.,]{0,30}(?:[eE][-+]?\d{1,2})?"

# A closing row this much shorter than the others is a buffer draining, not a rate.
_SLIVER = 0.25
_OBJECT = re.compile(r"^[ \t]*(\{)", re.M)
# JSON's fields are not ours to trust: each is checked as it is read.
Json = dict[str, Any]


class Interval(NamedTuple):
    start: float
    end: float
    bits_per_second: float | None = None
    operations_per_second: float | None = None


class Result(NamedTuple):
    """One run of a tool."""

    load: Load
    intervals: Sequence[Interval] | Figures = ()  # or an array with their fields as columns
    clock: Clock = "relative"
    warnings: Sequence[str] = ()


Results = Iterable[Result | None]  # None for a run that gave none

http_load = partial(Load, operation="request", protocol="tcp", direction="receive")


def set_percentiles(load: Load, at: Callable[[int], float | None], scale: float = 1.0) -> None:
    """`at` gives the figure of a rank. A tool prints zero for what it cannot resolve."""
    load.latency_p50, load.latency_p90, load.latency_p95, load.latency_p99 = (
        times(at(rank) or None, scale) for rank in RANKS
    )


def load_format(
    name: str,
    command: str,
    recognises: Callable[[Document], bool],
    results: Callable[[Document], Results],
    unfolds: bool = False,
    passed_over: str = "",
) -> Format:
    def parse(document: Document) -> Reading:
        return reading_of(document, name, results(document))

    return Format(name, FAMILY, command, recognises, parse, unfolds, passed_over)


def rated(results: Iterable[Result]) -> list[Result]:
    return [one for one in results if one.load.operations_per_second is not None]


def reading_of(document: Document, tool: str, found: Results) -> Reading:
    if not (results := list(filter(None, found))):
        cure = "Let the run finish, and give its whole output."
        raise InputError(document.name, f"this {tool} output holds no result", cure)
    reading = Reading(clock=results[0].clock)
    for result in results:
        result.load.command = list(document.command)
        reading.loads.append(result.load)
        reading.warnings += [f"{document.name}: {warning}" for warning in result.warnings]
    if len(results) == 1:  # several runs share no timeline
        _add_intervals(reading, results[0].intervals)
    return reading


def _add_intervals(reading: Reading, intervals: Sequence[Interval] | Figures) -> None:
    rows = np.asarray(intervals, float).reshape(-1, len(Interval._fields))
    starts, ends, bits, operations = rows.T
    if not ((seconds := ends - starts) > 0).any():
        return
    kept = seconds >= _SLIVER * np.median(seconds[seconds > 0])
    kept[kept] = np.diff(np.maximum.accumulate(ends[kept]), prepend=-np.inf) > 0
    for metric, rates in (("load.bytes", bits / 8), ("load.operations", operations)):
        reading.add(Samples(metric, [ALL], rates[:, None], ends, seconds).part(kept))


def figure(text: str) -> float:
    """A number that FIGURE matched. No load tool groups thousands, so a lone comma is a point."""
    value = decimal(text.rstrip(".,"))
    if value is None:
        raise InputError("a load tool's output", f"{text} is not a number", "Give it unedited.")
    return value


def find(pattern: str, text: str, scale: float = 1.0) -> float | None:
    """The figure that stands at `#` in the pattern."""
    match = re.search(pattern.replace("#", f"({FIGURE})"), text, re.M)
    return figure(match[1]) * scale if match else None


def split_runs(text: str, banner: str) -> list[str]:
    """The text of each run, where each begins with the banner."""
    return _cut(text, [match.start() for match in re.finditer(banner, text, re.M)][1:])


def _cut(text: str, starts: list[int]) -> list[str]:
    return [text[a:b] for a, b in pairwise([0, *starts, len(text)])]


def split_reports(text: str, *lines: str) -> list[str]:
    """The text of each run, where a run prints each of these lines at most once, in this order.

    Any of them may be missing, as they are from a summary that was pasted in part.
    """
    marks = sorted(
        (match.start(), order)
        for order, line in enumerate(lines)
        for match in re.finditer(rf"^[ \t]*(?:{line})", text, re.M)
    )
    return _cut(text, [at for (_, earlier), (at, order) in pairwise(marks) if order <= earlier])


def seconds_of(text: str | None) -> float | None:
    """A time with its units, as 812us or 1m3.5s."""
    pieces = re.findall(rf"({FIGURE}) ?(ns|[uµμ]s|ms|s|m|h)", text or "")
    return sum_of(figure(size) * SECONDS_IN.get(unit, 1e-6) for size, unit in pieces)


def find_time(pattern: str, text: str) -> float | None:
    """The time that stands at `#` in the pattern. A tool prints zero for what it cannot resolve."""
    match = re.search(pattern.replace("#", rf"((?:{FIGURE} ?[nuµμm]?[smh])+)"), text, re.M)
    return (seconds_of(match[1]) or None) if match else None


def find_bytes(pattern: str, text: str, base: float = 1024) -> float | None:
    match = re.search(pattern.replace("#", rf"({FIGURE}) ?([kKMGTP]?)i?B\b"), text, re.M)
    return scaled(figure(match[1]), match[2], base) if match else None


def find_host(before: str, text: str) -> str | None:
    match = re.search(rf"{before}\w+://(?:[^/@\s]*@)?(\[[^\]]+\]|[^/:\s]+)", text)
    return match[1] if match else None


def progress(ends: Figures, rates: Figures) -> Figures:
    """Intervals, from the time at which each progress line was printed and the rate until then."""
    gaps = np.diff(ends, prepend=-np.inf)
    step = np.median(gaps[1:]) if len(ends) > 1 else 1.0
    # Lines may have been left out of a paste, so none stands for much more than one step.
    starts = np.where(gaps > 2 * step, ends - step, np.roll(ends, 1))
    return np.column_stack([starts, ends, np.full(len(ends), np.nan), rates])


def progress_of_totals(times: Figures, done: Figures, scale: float = 1.0) -> Figures:
    """Intervals, from what was done by each time. Of equal times, the last counts."""
    last = np.diff(times, append=np.inf) != 0
    times, rates = times[last], between(done[last], times[last]) * scale
    kept = (times[1:] > times[:-1]) & ~np.isnan(rates)
    return progress(times[1:][kept], rates[kept])


def from_progress(load: Load, rows: Figures, clock: Clock = "relative") -> Result:
    """A run that was cut short, or pasted without its summary, is the mean of its progress."""
    if load.operations_per_second is not None or not len(rows):
        return Result(load, rows, clock)
    starts, ends, _, rates = rows.T
    load.operations_per_second, load.seconds = float(rates.mean()), float((ends - starts).sum())
    return Result(
        load, rows, clock, ["it has no summary, so the rate is that of its progress lines"]
    )


def from_intervals(load: Load, intervals: Sequence[Interval] | Figures) -> str:
    """The same for a tool that moves bits. Gives the warning."""
    starts, ends, *rates = np.asarray(intervals, float).T
    load.bits_per_second, load.operations_per_second = (
        ratio(float(np.nansum(own * (ends - starts))), float((ends - starts)[own >= 0].sum()))
        for own in rates
    )
    load.seconds = float(ends[-1] - starts[0])
    return f"{load.tool} printed no summary, so its rate is the mean of its intervals"


def count_failures(load: Load, answered: float, refused: float, unanswered: float = 0) -> None:
    """For a tool whose rate counts every answer, the `refused` ones too."""
    load.loss = ratio(min(refused, answered) + unanswered, answered + unanswered)
    if answered and load.operations_per_second is not None:
        load.succeeded_per_second = load.operations_per_second * max(1 - refused / answered, 0)


def pipelined(load: Load, depth: float | None) -> float | None:
    """What is in flight on all connections. Without the command, Little's law gives the depth."""
    waiting = ratio(times(load.operations_per_second, load.latency), load.streams)
    return times(load.streams, depth or max(round(waiting or 1), 1))


def mean_of(pairs: Iterable[tuple[float | None, float | None]]) -> float | None:
    """The weighted mean of (value, weight) pairs, over those that are known."""
    known = [(value, weight) for value, weight in pairs if value is not None and weight]
    total = sum(weight for _, weight in known)
    return sum(value * weight for value, weight in known) / total if total > 0 else None


def sum_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None


def known(**values: float | None) -> dict[str, float]:
    return {name: value for name, value in values.items() if value is not None}


def ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


def times(value: float | None, factor: float | None) -> float | None:
    return None if value is None or factor is None else value * factor


def whole(value: float | None) -> int | None:
    return None if value is None else round(value)


def json_objects(document: Document, *keys: str) -> Iterator[Json]:
    """The whole objects that have one of the keys. Tools print warnings around their JSON."""
    found = (item for item in _objects(document.text) if item.keys() & keys)
    if (first := next(found, None)) is None:
        cure = "Let the run finish, and give its output unedited."
        raise InputError(document.name, "its JSON is cut short or damaged", cure)
    return chain([first], found)


def _objects(text: str) -> Iterator[Json]:
    decoder, reached = json.JSONDecoder(), 0
    while match := _OBJECT.search(text, reached):
        try:
            value, reached = decoder.raw_decode(text, match.start(1))
        except json.JSONDecodeError as error:
            reached = max(text.rfind("\n", 0, error.pos) + 1, match.end())
        except (ValueError, RecursionError):
            return
        else:
            yield value


def part(data: object, *keys: str) -> Json:
    """The object under these keys, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def parts(data: Json, key: str) -> list[Json]:
    items = data.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def value_of(data: Json, key: str) -> float | None:
    value = data.get(key)
    value = decimal(value) if isinstance(value, str) else value
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e30 else None
