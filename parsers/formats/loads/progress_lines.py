"""A load tool's progress lines, read by columns, and the short text that is left without them."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.formats.document import Document
from narrows.parsers.text.cells import Figures, changes, flagged, matching

_PLAIN_FIGURE = r"\d{1,18}(?:[.,]\d{1,18})?"
_STRETCH = re.compile(r"\0(\d+)\0")  # no text that is read holds a NUL


class ProgressLines:
    """In `pattern`, each `#` is a figure to read. Of each stretch, `text` keeps the first line."""

    def __init__(self, document: Document, pattern: str, passed_over: str) -> None:
        first, *parts = pattern.split("#")
        groups = (f"(?P<figure{at}>{_PLAIN_FIGURE}){part}" for at, part in enumerate(parts))
        pattern, kept = first + "".join(groups), []
        self._stretches: list[Figures] = []
        self._none = np.empty((0, len(parts)))
        for every in document.lines():
            lines = every.filter(~matching(every, rf"^[ \t]*(?:{passed_over})"))
            found = pc.extract_regex(lines, pattern)
            figures = np.column_stack(list(map(_figures, found.flatten())))
            starts = flagged(changes(is_progress := ~np.isnan(figures[:, 0]))).tolist()
            for start, end in pairwise([*starts, len(lines)]):
                if is_progress[start]:
                    kept += [lines[start].as_py(), f"\0{len(self._stretches)}\0"]
                    self._stretches.append(figures[start:end])
                else:
                    kept += lines[start:end].to_pylist()
        self.text = "\n".join(kept) + "\n"

    def figures(self, run: str) -> Figures:
        """A row for each progress line of this part of `text`."""
        own = (self._stretches[int(number)] for number in _STRETCH.findall(run))
        return np.concatenate([self._none, *own])


def _figures(texts: Any) -> Figures:
    """No load tool groups thousands, so a comma is a point."""
    given = pc.if_else(pc.equal(texts, ""), None, pc.replace_substring(texts, ",", "."))
    return np.asarray(given.cast(pa.float64()), float)
