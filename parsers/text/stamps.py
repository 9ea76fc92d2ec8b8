"""The times in a long text: before its rows, after them, or on lines of their own."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.text.cells import Cells, Figures, Places
from narrows.parsers.text.clock import DAY, HALF_OF_DAY, split_time, timestamp

_TIME = (
    rf"(?:(?:{HALF_OF_DAY}) ?)?(?<![\d:.])\d\d?"
    r"(?::\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d\.\d\d(?![\d.])|[时時시] ?\d\d[分분] ?\d\d[秒초]?)"
    rf"(?: ?(?:{HALF_OF_DAY})(?![A-Za-z]))?"
)
_ZONE = r"(?:Z| ?[-+]\d\d(?::?\d\d)?| (?:[A-Z]{2,3}T|UTC|MSK|MES?Z|WIB))?"
_DATE = r"\d{1,4}(?:[-/.年]\d\d?){1,2}(?:[-/.月]\d{1,4})?日?|(?:\w{3} )?[A-Z]\w\w \d\d?|\d{8}"
_STAMP = (
    rf"\[?(?:\w{{3}} \w{{3}} \d\d? {_TIME}{_ZONE} \d{{4}}|(?:(?:{_DATE})[ T_])?{_TIME}{_ZONE})\]?:?"
)
_LEADING = re.compile(rf"{_STAMP}(?= |$)")
_TRAILING = re.compile(rf" (?!\d+\.\d+ ){_STAMP}$")  # a figure in the last column is no date
_ANY_TIME = re.compile(_TIME)
_DECORATION = re.compile(r"^(?:[\s=#*\[-]|zzz|(?i:date|time(?:stamp)?):)+|[\s=#*\]:-]+$")
_MAY_BE_STAMP = re.compile(r"\d[:时時시] ?\d\d[:分분] ?\d\d")
_LONGEST_STAMP, _MOST_CELLS = 80, 8
_FRACTION_DIGITS = 9
_SUMMER_TIME = 2 * 3600  # a smaller step back is a clock being set, not a new day


def leading_cells(words: list[str]) -> int:
    """How many cells at the start of a line are a time."""
    found = _LEADING.match(" ".join(words[:_MOST_CELLS]))
    return found[0].count(" ") + 1 if found else 0


def trailing_cells(words: list[str]) -> int:
    found = ":" in "".join(words[-2:]) and _TRAILING.search(" ".join(words[-_MOST_CELLS:]))
    return found[0].count(" ") if found else 0


def clock_in(text: str) -> float | None:
    """The time of day in a stamp, whatever its date and zone. Unix time stays as it is."""
    found = _ANY_TIME.search(text)
    timed = split_time(found[0]) if found else None
    return timed[0] if timed else dated(text)


def dated(text: str) -> float | None:
    """Unix time, from a stamp that may be decorated."""
    return timestamp(undecorated(text)) if len(text) <= _LONGEST_STAMP else None


def undecorated(text: str) -> str:
    return _DECORATION.sub("", text)


def moment(text: str) -> float | None:
    """Unix time where the date is certain, and else the time of day."""
    return dated(text) or clock_in(text)


def seconds_of(stamps: Any, read: Callable[[str], float | None] = moment) -> Figures:
    """From Arrow strings. Minutes and seconds are taken out, so `read` sees each hour once."""
    if not len(stamps):
        return np.zeros(0)
    if pc.all(pc.ascii_is_decimal(stamps)).as_py():
        seconds = stamps.cast(pa.float64()).to_numpy()
        return np.where((seconds >= 1e9) & (seconds < 2e9), seconds, np.nan)
    stamps = pa.concat_arrays([stamps])
    offsets = np.frombuffer(stamps.buffers()[1], np.int32)[: len(stamps) + 1]
    data = np.append(np.frombuffer(stamps.buffers()[2] or b"", np.uint8), np.zeros(16, np.uint8))
    colon = pc.find_substring(stamps, ":").to_numpy()
    at, end = offsets[:-1] + colon, offsets[1:]
    plain = (colon > 0) & (at + 5 < end) & (data[at + 3] == ord(":"))
    digits = {place: data[at + place] - ord("0") for place in (1, 2, 4, 5)}
    for place, digit in digits.items():
        plain &= digit < (6 if place in (1, 4) else 10)
    within = np.zeros(len(stamps))
    for (place, digit), worth in zip(digits.items(), (600.0, 60.0, 10.0, 1.0), strict=True):
        within += worth * digit * plain
        data[at[plain] + place] = ord("0")
    rows = np.flatnonzero(plain & (data[at + 6] == ord(".")))
    for place in range(7, 7 + _FRACTION_DIGITS):
        rows = rows[(at[rows] + place < end[rows]) & (data[at[rows] + place] - ord("0") < 10)]
        within[rows] += (data[at[rows] + place] - ord("0")) / 10.0 ** (place - 6)
        data[at[rows] + place] = ord("0")
    hours = pa.StringArray.from_buffers(len(stamps), stamps.buffers()[1], pa.py_buffer(data))
    found = hours.dictionary_encode()
    starts = np.array([read(text) for text in found.dictionary.to_pylist()], float)
    return np.asarray(starts[found.indices.to_numpy()] + within)


def stamps_in(
    cells: Cells,
    lines: Places,
    first: Places,
    count: Places,
    read: Callable[[str], float | None] = moment,
) -> Figures:
    """The time in some cells of each line. The rows of one interval share theirs."""
    new = np.ones(len(lines), bool)
    new[1:] = count[1:] != count[:-1]
    for place in range(count.max(initial=0)):
        codes = np.where(place < count, cells.at(lines, first + place), 0)
        new[1:] |= codes[1:] != codes[:-1]
    seconds = seconds_of(cells.text(lines[new], first[new], count[new]), read)
    return np.asarray(seconds[new.cumsum() - 1])


def stamp_lines(
    cells: Cells, read: Callable[[str], float | None] = moment
) -> tuple[Places, Figures]:
    """The lines that hold only a time, as a loop prints between two readings, and those times."""

    def may_be(words: list[str]) -> bool:
        if len(words) > _MOST_CELLS + 2:
            return False
        text = undecorated(" ".join(words))
        if text.replace(".", "", 1).isdecimal():
            return True
        return bool(_MAY_BE_STAMP.search(text) and (_LEADING.fullmatch(text) or dated(text)))

    lines = cells.where(may_be)
    seconds = seconds_of(cells.text(lines), read)
    return lines[~np.isnan(seconds)], seconds[~np.isnan(seconds)]


def past_midnight(times: Figures) -> Figures:
    """Times of day, made to keep growing. Unix times stay as they are."""
    known = np.flatnonzero(times < 2 * DAY)
    found = times.copy()
    found[known[1:]] += DAY * np.cumsum(np.diff(times[known]) < -_SUMMER_TIME)
    return found
