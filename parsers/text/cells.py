"""Text cut into cells, for tables and counters of any length.

Python never looks at every line. Lines that differ only in their figures and times have one shape;
a format judges one line of each shape, and the figures are then taken a column at a time.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, islice
from string import digits
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from narrows.parsers.text import delimited
from narrows.parsers.text.numbers import decimal

Figures = NDArray[np.float64]
Places = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
T = TypeVar("T")
Values = tuple[Figures, Places]  # each spelling's figure, and the place of its suffix in BKMGTP

_SUFFIXES = "BKMGTP"
_SIMPLE = r"^-?[0-9]{1,20}([.,][0-9]{1,20})?(%|[BkKmMgGtTP])?$"
_LIKE_A_FIGURE = r"^[-+−]?[0-9.][^:/]*$"
_THOUSANDS = r"^[1-9][0-9]{0,2}(,[0-9]{3}){1,6}(\.[0-9]{1,9})?$"
_GROUPED = r"^[-+−]?[0-9.][0-9.,'’\pZ]*([eE][-+]?[0-9]{1,2})?%?$"
_CHANGEABLE = (
    r"^[\[(]?[0-9]+([:./+][0-9a-z]|,[0-9]+%|-[0-9]+-|-[A-Za-z]{3}-|[年月日时時시分분秒초])"
    r"|^T[0-9]{4,9}$|^[0-9a-f]{8}$"
)
_LONGEST_COMMON_FIGURE, _LONGEST_COUNTER, _LONGEST_GROUPED = 5, 20, 41  # characters
_MINUTES = pa.array([f":{minute:02}:" for minute in range(60)])
_UNIT_SEPARATOR = "\x1f"
_ROWS_AT_ONCE = 2**11


def _cut(data: bytes, delimiter: str | None) -> tuple[Any, Places, Places]:
    """The spellings, each cell's, and how many cells each line has before its trailing blanks."""
    if delimiter and b'"' in data:
        rows = delimited.rows(data.decode(), delimiter)
        delimiter = _UNIT_SEPARATOR
        data = "".join(delimiter.join(row) + "\n" for row in rows).encode()
    data += b"" if data.endswith(b"\n") else b"\n"
    characters = np.frombuffer(data, np.uint8)
    breaks = characters == ord("\n")
    if delimiter:
        last = np.flatnonzero(breaks | (characters == ord(delimiter)))
        stops = np.flatnonzero(breaks.take(last)) + 1
    else:
        inked = characters > ord(" ")
        last = np.flatnonzero(inked[:-1] > inked[1:])
        stops = last.searchsorted(np.flatnonzero(breaks), "right")
    # Each cell keeps its padding, so that Arrow can read the text where it lies.
    ends = np.zeros(len(last) + 1, np.int32)
    np.add(last, 1, out=ends[1:], casting="unsafe")
    padded = pa.StringArray.from_buffers(len(last), pa.py_buffer(ends), pa.py_buffer(data))
    found = pc.dictionary_encode(padded)
    trimmed = pc.ascii_trim(found.dictionary, " \t\r\n\f\v" + (delimiter or ""))
    codes, counts = found.indices.to_numpy(), np.diff(stops, prepend=0)
    empty = np.asarray(pc.binary_length(trimmed)) == 0
    if delimiter and empty[codes[stops - 1]].any():
        filled = np.where(empty.take(codes), 0, np.arange(1, len(codes) + 1, dtype=np.int32))
        starts = stops - counts
        counts = (np.maximum.reduceat(filled, starts) - starts).clip(0)
        codes = codes.take(spread(starts, counts))
    return trimmed, codes.astype(np.min_scalar_type(len(trimmed))), counts[counts > 0]


def _is_plain(spellings: Any) -> Mask:
    """Digits, with at most one point."""
    rest = pc.ascii_trim(spellings, digits)
    left = np.asarray(pc.binary_length(rest))
    point = np.asarray(pc.starts_with(rest, ".")) & (left == 1)
    return np.asarray(((left == 0) | point) & (left < np.asarray(pc.binary_length(spellings))))


class _Spellings:
    """Gathers the spellings of one piece after another. The first is that of the empty cell.

    Long figures and times seldom come again, so they are spared the search for their equals.
    """

    def __init__(self) -> None:
        self._text, self._ends = bytearray(), bytearray(np.zeros(2, np.int32))
        self._times = [np.zeros(1, bool)]
        self._common = [pa.array([""])]
        self._pieces: list[tuple[Mask, int]] = []

    def __len__(self) -> int:
        return len(self._ends) // 4 - 1

    def add(self, own: Any) -> None:
        lengths, plain = np.asarray(pc.binary_length(own)), _is_plain(own)
        rare = lengths > _LONGEST_COMMON_FIGURE
        words = np.flatnonzero(rare & ~plain)
        rare &= lengths <= _LONGEST_COUNTER
        rare[words] = pc.is_in(pc.ascii_trim(own.take(words), digits + "-/. T"), _MINUTES)
        self._pieces.append((rare, len(self)))
        self._append(own.filter(rare))
        self._times.append(~plain[rare])
        self._common.append(own.filter(~rare))

    def _append(self, strings: Any) -> None:
        if len(strings):
            ends = np.frombuffer(strings.buffers()[1], np.int32)[1 : len(strings) + 1]
            self._ends += (ends + len(self._text)).data
            self._text += memoryview(strings.buffers()[2])[: ends[-1]]

    def united(self) -> tuple[Any, Values, Places, Iterator[Places]]:
        """All of them, the common ones' values, all kinds, and each piece's places among them."""
        common = pc.dictionary_encode(pa.concat_arrays(self._common))
        numbers, last = common.indices.to_numpy(), len(self) - 1
        parts = np.split(numbers, np.cumsum([len(one) for one in self._common]))[1:]
        values, powers = _values_of(others := pa.concat_arrays([common.dictionary[1:]]))
        self._append(others)
        figures = np.append(np.nan, values), np.append(np.int8(-1), powers)
        words = np.flatnonzero(np.isnan(values))
        words = np.append(0, words[~matching(others.take(words), _CHANGEABLE)] + last + 1)
        kinds = np.concatenate([*self._times, np.isnan(values)]).astype(
            np.min_scalar_type(len(words) + 1)
        )
        kinds[words] = np.arange(len(words)) + 2

        def places(rare: Mask, first: int, others: Places) -> Places:
            found = np.empty(len(rare), np.min_scalar_type(len(self)))
            found[rare] = np.arange(first, first + len(rare) - len(others))
            found[~rare] = np.where(others > 0, others + last, 0)
            return found

        buffers = map(pa.py_buffer, (self._ends, self._text))
        each = (places(*piece, own) for piece, own in zip(self._pieces, parts, strict=False))
        return pa.StringArray.from_buffers(len(self), *buffers), figures, kinds, each


def _values_of(spellings: Any) -> Values:
    values, powers = np.full(len(spellings), np.nan), np.full(len(spellings), -1, np.int8)
    plain = _is_plain(spellings)
    values[plain] = spellings.filter(plain).cast(pa.float64()).to_numpy()
    values[values > 1e20] = np.nan  # no counter is longer than 2**64
    others = np.flatnonzero(~plain)
    others = others[matching(spellings.take(others), _LIKE_A_FIGURE)]
    if not len(others):
        return values, powers
    simple = matching(spellings.take(others), _SIMPLE)
    spelled = spellings.take(others[simple])
    bare = pc.ascii_rtrim(spelled, "%BkKmMgGtTP")
    values[others[simple]] = pc.replace_substring(bare, ",", ".").cast(pa.float64()).to_numpy()
    suffix = pc.ascii_upper(pc.utf8_slice_codeunits(spelled, -1))
    powers[others[simple]] = pc.index_in(suffix, pa.array(_SUFFIXES)).fill_null(-1)
    others = others[~simple]
    thousands = matching(spellings.take(others), _THOUSANDS)
    bare = pc.replace_substring(spellings.take(others[thousands]), ",", "")
    values[others[thousands]] = bare.cast(pa.float64()).to_numpy()
    others = others[~thousands]
    others = others[np.asarray(pc.utf8_length(spellings.take(others))) <= _LONGEST_GROUPED]
    others = others[matching(spellings.take(others), _GROUPED)]
    words = spellings.take(others).to_pylist()
    values[others] = np.array([decimal(word.rstrip("%")) for word in words], float)
    return values, powers


def replacing(replacements: Mapping[str, str], blanks: str = "") -> Callable[[bytes], bytes]:
    """An edit that sets figures apart from what touches them, before the text is cut.

    It is quickest where what is replaced starts with a rare character. `blanks` then become blanks.
    """
    blanking = bytes.maketrans(blanks.encode(), b" " * len(blanks))

    def edit(piece: bytes) -> bytes:
        if due := [old for old in replacements if old[0].encode() in piece]:
            text = pa.array([piece], pa.binary())
            for old in due:
                text = pc.replace_substring(text, old, replacements[old])
            piece = text[0].as_py()
        return piece.translate(blanking) if blanks else piece

    return edit


def matching(strings: Any, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False))


def numbered(keys: NDArray[Any]) -> tuple[Places, Places]:
    """Each key's number in order of appearance, and where each first appears."""
    return _with_firsts(pd.factorize(keys, size_hint=1024)[0].astype(np.int32))


def numbered_stretches(values: NDArray[Any], starts: Places) -> tuple[Places, Places]:
    """As `numbered`, for the values from each start up to the next."""
    bounds = np.append(starts, len(values)) * values.itemsize
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(np.ascontiguousarray(values))]
    stretches = pa.Array.from_buffers(pa.large_binary(), len(starts), buffers)
    return _with_firsts(stretches.dictionary_encode().indices.to_numpy())


def _with_firsts(numbers: Places) -> tuple[Places, Places]:
    each = np.arange(numbers.max(initial=-1) + 1, dtype=np.int32)
    return numbers, np.maximum.accumulate(numbers).searchsorted(each)


def flagged(flags: Mask) -> Places:
    """As np.flatnonzero, in half the memory."""
    return np.flatnonzero(flags).astype(np.int32)


def spread(starts: Places, counts: Places) -> Places:
    """All the places of several ranges, one range after another."""
    found = np.repeat((starts - counts.cumsum() + counts).astype(np.int32), counts)
    found += np.arange(len(found), dtype=np.int32)
    return found


class Cells:
    """Each spelling is held once. Blank lines are left out."""

    def __init__(self, pieces: Iterable[bytes], delimiter: str | None = None) -> None:
        """`pieces` are UTF-8, in whole lines. Without a delimiter, blanks separate the cells."""
        self.delimiter = delimiter
        spellings, places = _Spellings(), []
        counts: list[Places] = [np.zeros(0, np.int32)]
        for piece in pieces:
            own, codes, lengths = _cut(piece, delimiter)
            spellings.add(own)
            places.append(codes)
            counts.append(lengths.astype(np.int32))
        # The kind of a spelling is 0 for a figure, 1 for a time or the like, else its own number.
        self.spellings, self._figures, self.kinds, renumbered = spellings.united()
        ends = list(accumulate(map(len, places)))
        self.codes: Places = np.zeros(sum(ends[-1:]), np.min_scalar_type(len(self.spellings)))
        for end, codes in zip(ends, renumbered, strict=True):
            own = places.pop(0)
            codes.take(own, out=self.codes[end - len(own) : end], mode="clip")
        self.counts: Places = np.concatenate(counts)
        self.starts: Places = np.cumsum(self.counts, dtype=np.int32) - self.counts

    def coded(self, texts: Any) -> Places:
        """Gives codes to Arrow strings that are no whole cells."""
        found, first = texts.dictionary_encode(), len(self.spellings)
        self.spellings = pa.concat_arrays([self.spellings, found.dictionary])
        values, powers = _values_of(found.dictionary)
        self._figures = np.append(self._figures[0], values), np.append(self._figures[1], powers)
        return np.asarray(found.indices.to_numpy() + first)

    def rearranged(self, codes: Places) -> "Cells":
        """A line for each row of `codes`."""
        found = object.__new__(Cells)
        found.delimiter, found.kinds = None, self.kinds
        found.spellings, found._figures, found.codes = self.spellings, self._figures, codes.ravel()
        found.counts = np.full(len(codes), codes.shape[1], np.int32)
        found.starts = np.arange(len(codes), dtype=np.int32) * codes.shape[1]
        return found

    @classmethod
    def of_rows(cls, rows: Iterable[Sequence[str]]) -> "Cells":
        lines = (_UNIT_SEPARATOR.join(row).replace("\n", " ") for row in rows)
        pieces = iter(lambda: "\n".join(islice(lines, _ROWS_AT_ONCE)).replace('"', "'"), "")
        return cls((piece.encode(errors="replace") for piece in pieces), _UNIT_SEPARATOR)

    def __len__(self) -> int:
        return len(self.counts)

    def at(self, lines: Places, place: Places | int) -> Places:
        """The code of one cell of each line. Past the line's end, that of the empty cell."""
        codes = self.codes.take(self.starts.take(lines) + place, mode="clip")
        inside = (place >= 0) & (place < self.counts.take(lines))
        return np.asarray(codes if inside.all() else codes * inside)

    def words(self, codes: Places) -> list[str]:
        found: list[str] = self.spellings.take(codes).to_pylist()
        return found

    def match(self, codes: Places, pattern: str) -> Mask:
        """Whether each cell holds an RE2 pattern."""
        of_cell, firsts = numbered(codes)
        return np.asarray(matching(self.spellings.take(codes[firsts]), pattern)[of_cell])

    def numbered(self, codes: Places) -> tuple[Places, Places]:
        """As `numbered`, but by spelling: a long figure can have several codes."""
        of_cell, firsts = numbered(codes)
        same, kept = numbered(
            self.spellings.take(codes[firsts]).dictionary_encode().indices.to_numpy()
        )
        return of_cell if len(kept) == len(firsts) else same[of_cell], firsts[kept]

    def lines(self, lines: Places) -> list[list[str]]:
        counts = self.counts[lines]
        words = self.words(self.codes[spread(self.starts[lines], counts)])
        ends = counts.cumsum().tolist()
        return [words[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def text(
        self, lines: Places, first: Places | int = 0, count: Places | None = None, joint: str = " "
    ) -> Any:
        """Some cells of each line, by default all from `first` on, as one Arrow string."""
        count = self.counts[lines] - first if count is None else count
        words = self.spellings.take(self.codes[spread(self.starts[lines] + first, count)])
        ends = np.append(0, count.cumsum()).astype(np.int32)
        return pc.binary_join(pa.ListArray.from_arrays(ends, words), joint)

    def numbered_texts(self, lines: Places, count: Places | None = None) -> Places:
        """A number for each line, which is equal where their first `count` cells are."""
        count = self.counts[lines] if count is None else count
        words = self.numbered(self.codes[spread(self.starts[lines], count)])[0]
        return numbered_stretches(words, count.cumsum() - count)[0]

    def figures(
        self, codes: Places, scale: float = 1.0, suffixed: float = 1.0, base: float = 1024
    ) -> Figures:
        """NaN where there is none. A figure with a suffix, as 12k, is scaled by `suffixed`."""
        values, powers = self._figures
        # The rare spellings come first. They are converted only now, and many never are.
        places = codes.astype(np.intp) - (len(self.spellings) - len(values))
        found, suffixes = values.take(places, mode="clip"), powers.take(places, mode="clip")
        if (rare := places <= 0).any():
            rare &= self.kinds.take(codes, mode="clip") == 0
            found[rare] = self.spellings.take(codes[rare]).cast(pa.float64())
        if suffixes.max(initial=-1) < 0:
            found *= scale
        else:  # the last entry is for the -1 of a figure that has no suffix
            found *= np.append(suffixed * float(base) ** np.arange(len(_SUFFIXES)), scale)[suffixes]
        return found

    @cached_property
    def _shapes(self) -> tuple[Places, Places]:
        return numbered_stretches(self.kinds[self.codes], self.starts)

    @property
    def shapes(self) -> Places:
        """The shape of each line, numbered in order of appearance."""
        return self._shapes[0]

    @property
    def firsts(self) -> Places:
        """The first line of each shape."""
        return self._shapes[1]

    @property
    def figure_counts(self) -> Places:
        """By shape."""
        counts = self.counts[self.firsts]
        figures = self.kinds[self.codes[spread(self.starts[self.firsts], counts)]] == 0
        return np.asarray(np.diff(figures.cumsum()[counts.cumsum() - 1], prepend=0))

    @cached_property
    def examples(self) -> list[list[str]]:
        return self.lines(self.firsts)

    def each(self, judge: Callable[[list[str]], int]) -> Places:
        """For each line, what `judge` says of its shape."""
        return np.array([judge(words) for words in self.examples], np.int32)[self.shapes]

    def where(self, judge: Callable[[list[str]], object]) -> Places:
        """The lines whose shape passes."""
        return flagged(np.array([bool(judge(words)) for words in self.examples], bool)[self.shapes])

    def sorted_by(self, judge: Callable[[list[str]], T | None]) -> tuple[list[T], Places]:
        """The different things that `judge` says, and which of them for each line: -1 for None."""
        found: dict[T, int] = {}
        numbers = self.each(
            lambda words: -1 if (one := judge(words)) is None else found.setdefault(one, len(found))
        )
        return list(found), numbers


def turns(keys: Places, starts: Mask | None = None) -> Mask:
    """Where each sample begins: at `starts`, and wherever one of its keys comes round again."""
    keys = keys.astype(np.min_scalar_type(keys.max(initial=0)))
    order = np.argsort(keys, kind="stable").astype(np.int32)
    again = np.full(len(keys), len(keys), np.int32)
    same = np.diff(keys[order]) == 0
    again[order[:-1][same]] = order[1:][same]
    forced = np.flatnonzero([] if starts is None else starts[1:])
    again[forced] = forced + 1
    following = np.minimum.accumulate(again[::-1])[::-1].copy().data
    found, row, end = bytearray(len(keys)), 0, len(keys)
    while row < end:
        found[row] = True
        row = following[row]
    return np.frombuffer(found, bool)


def changes(values: NDArray[Any]) -> Mask:
    """Where a value differs from the one before. Two NaNs are alike."""
    found = np.ones(len(values), bool)
    before, after = values[:-1], values[1:]
    found[1:] = (before != after) & ((before == before) | (after == after))
    return found


def latest(marks: Places, values: NDArray[Any], lines: Places, none: Any = np.nan) -> NDArray[Any]:
    """For each of `lines`, the value of the last mark at or above it."""
    return np.asarray(np.append(none, values)[marks.searchsorted(lines, "right")])
