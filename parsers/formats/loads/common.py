"""What the load tools' parsers share."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

from narrows.model.errors import InputError
from narrows.model.workload import Load
from narrows.parsers.document import Document
from narrows.parsers.numbers import decimal
from narrows.parsers.reading import Clock, Reading

FAMILY = "Load tools"
FIGURE = r"\d[\d.,]{0,30}(?:[eE][-+]?\d{1,2})?"
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}

# A closing row this much shorter than the others is a buffer draining, not a rate.
_SLIVER = 0.25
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
    intervals: Sequence[Interval] = ()
    clock: Clock = "relative"
    warnings: Sequence[str] = ()


def reading_of(document: Document, tool: str, results: Sequence[Result]) -> Reading:
    if not results:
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


def _add_intervals(reading: Reading, intervals: Sequence[Interval]) -> None:
    rows = [row for row in intervals if row.end > row.start]
    shortest = _SLIVER * median(row.end - row.start for row in rows) if rows else 0.0
    reached = -math.inf
    for start, end, bits, operations in rows:
        if end - start < shortest or end <= reached:
            continue
        reached = end
        if bits is not None:
            reading.sample("load.bytes", {"all": bits / 8}, end, end - start)
        if operations is not None:
            reading.sample("load.operations", {"all": operations}, end, end - start)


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
    starts = [match.start() for match in re.finditer(banner, text, re.M)][1:]
    return [text[a:b] for a, b in zip([0, *starts], [*starts, len(text)], strict=True)]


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


def json_objects(document: Document, *keys: str) -> list[Json]:
    """The whole objects that have one of the keys. Tools print warnings around their JSON."""
    found = [item for item in _objects(document.text) if item.keys() & set(keys)]
    if not found:
        cure = "Let the run finish, and give its output unedited."
        raise InputError(document.name, "its JSON is cut short or damaged", cure)
    return found


def _objects(text: str) -> Iterator[Json]:
    decoder, reached = json.JSONDecoder(), 0
    for match in re.finditer(r"^[ \t]*(\{)", text, re.M):
        if match.start() < reached:
            continue
        try:
            value, reached = decoder.raw_decode(text, match.start(1))
        except json.JSONDecodeError as error:
            reached = text.rfind("\n", 0, error.pos) + 1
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
