"""A load tool's progress lines, read by columns, and the short text that is left without them."""

import re
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.formats.document import Document
from narrows.parsers.text.cells import Figures, changes, flagged, matching

_LONGEST_FIGURE = 36
_STRETCH = re.compile(r"\0(\d+)\0")  # no text that is read holds a NUL


class ProgressLines:
    """In `pattern`, each `#` is a figure to read, and each `&` a prefix that is read as its power.

    It sees one line of each form, in which every figure is 0. `text` keeps the first line of each
    stretch, and none that starts with `passed_over`.
    """

    def __init__(self, document: Document, pattern: str, passed_over: str = "$") -> None:
        is_figure, kept = np.array(re.findall("[#&]", pattern)) == "#", []
        sign = re.compile(pattern.replace("#", "(0)").replace("&", "([kKmMGTP]?)"))
        fields_of = cache(partial(_fields, sign))
        self._stretches: list[Figures] = []
        self._none = np.empty((0, len(is_figure)))
        for every in document.lines():
            if not len(lines := every.filter(~matching(every, rf"^[ \t]*(?:{passed_over})"))):
                continue
            forms, firsts, texts = _figures_apart(lines)
            rows = np.array(list(map(fields_of, forms.dictionary.to_pylist())), float)[
                forms.indices
            ]
            given = is_figure & ~np.isnan(rows)
            rows[given] = _values(texts.take((rows + firsts[:, None])[given].astype(int)))
            is_progress = given.any(axis=1) & ~(given & np.isnan(rows)).any(axis=1)
            for start, end in pairwise([*flagged(changes(is_progress)).tolist(), len(lines)]):
                if is_progress[start]:
                    kept += [lines[start].as_py(), f"\0{len(self._stretches)}\0"]
                    self._stretches.append(rows[start:end])
                else:
                    kept += lines[start:end].to_pylist()
        self.text = "\n".join(kept) + "\n"

    def figures(self, run: str) -> Figures:
        """A row for each progress line of this part of `text`. NaN is a figure that it lacks."""
        own = (self._stretches[int(number)] for number in _STRETCH.findall(run))
        return np.concatenate([self._none, *own])


def _figures_apart(lines: Any) -> tuple[Any, Any, Any]:
    """Each line's form, the place of its first figure, and the texts of all figures."""
    text = np.frombuffer(
        pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer(),
        np.uint8,
    )
    inside = text - ord("0") < 10
    # No load tool groups thousands, so a comma is a point. `| 2` turns "," into ".".
    points = np.flatnonzero((text[1:-1] | 2 == ord(".")) & inside[:-2] & inside[2:]) + 1
    inside[points] = True
    starts, ends = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2).T
    form = text.copy()
    form[points] = ord(".")
    offsets = np.append(0, (ends - starts).cumsum()).astype(np.int32)
    texts = pa.StringArray.from_buffers(len(starts), *map(pa.py_buffer, (offsets, form[inside])))
    form[starts], inside[starts] = ord("0"), False
    forms = pc.split_pattern(pa.array([form[~inside].tobytes()], pa.string()), "\n").flatten()
    firsts = starts.searchsorted(np.append(0, np.flatnonzero(text == ord("\n"))))
    return forms.dictionary_encode(), firsts, texts


def _fields(sign: re.Pattern[str], form: str) -> list[float]:
    """For a figure, which of the line's it is. For a prefix, its power."""
    if not (found := sign.search(form)):
        return [np.nan] * sign.groups
    return [
        np.nan
        if text is None
        else form.count("0", 0, found.start(at))
        if text == "0"
        else " KMGTP".index(text.upper() or " ")
        for at, text in enumerate(found.groups(), 1)
    ]


def _values(texts: Any) -> Figures:
    sound = np.asarray(pc.count_substring(texts, ".")) < 2
    sound &= np.asarray(pc.binary_length(texts)) <= _LONGEST_FIGURE
    return np.asarray(pc.if_else(sound, texts, None).cast(pa.float64()), float)


def seconds_in(columns: Figures) -> Figures:
    """Of columns that end with those of days, hours, minutes and seconds, or the last of them."""
    return np.asarray(np.nan_to_num(columns) @ np.array([86400, 3600, 60, 1])[-columns.shape[1] :])
