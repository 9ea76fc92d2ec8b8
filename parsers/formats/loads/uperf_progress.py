"""uperf's progress rows, which count up from the start of each transaction."""

import numpy as np

from narrows.parsers.text.cells import Figures, numbered

RAW_ROW = r"timestamp_ms:# name:Txn# nr_bytes:# nr_ops:#"
TEXT_ROW = r"Txn#\s+#&B?\s*/\s*#\s*\(s\)\s*=\s*#&(?:b/s)?\s+#(?:op|txn)/s"
# A row this many times the median is the wall clock being set back, not a burst.
_CLOCK_STEP = 3.0


def phases_of(rows: Figures, raw: bool) -> list[Figures]:
    """The marks of each transaction that moved data or, failing that, of the longest.

    A mark is a moment, and the bytes and the operations until then.
    """
    if raw:
        names, marks = rows[:, 1], rows[:, [0, 2, 3]] / [1e3, 1, 1]
    else:
        names, size, prefix, seconds, rate, power, operations = rows.T
        # Of the amount and the rate, take the one that was printed with more digits.
        total = np.where(size >= rate, size * 1024**prefix, rate * 1000**power * seconds / 8)
        marks = np.column_stack([seconds, total, operations * seconds])
    phases: list[Figures] = []
    for name in names[numbered(names)[1]]:
        began = [max((one[-1, 0] for one in phases), default=0.0), 0, 0]
        own = marks[names == name]
        phases.append(own if raw else np.vstack([began, own + began]))
    lasting = [own for own in phases if own[-1, 0] > own[0, 0]]
    longest = sorted(lasting, key=lambda own: own[0, 0] - own[-1, 0])[:1]
    return [own for own in lasting if own[-1, 1]] or longest


def intervals_of(phases: list[Figures]) -> tuple[Figures, bool]:
    """The rates between marks, and whether any was left out as a step of the clock."""
    kept, stepped = [np.empty((0, 4))], False
    for marks in phases:
        steps = np.diff(marks, axis=0)
        later = steps[:, 0] > 0
        rates = steps[later, 1:].clip(0) / steps[later, :1] * [8 if marks[-1, 1] else np.nan, 1]
        rows = np.column_stack([marks[:-1, 0][later], marks[1:, 0][later], rates])
        usual = np.median(rates[:, 0])
        spikes = (rates[:, 0] > _CLOCK_STEP * usual) & (usual > 0)
        if spikes.sum() == 1 and not spikes[0]:
            rows, stepped = rows[~spikes], True
        kept.append(rows)
    return np.concatenate(kept), stepped
