"""Text cut into cells, for tables and counters of any length.

Python never looks at every line. Lines that differ only in their figures and times have one shape;
a format judges one line of each shape, and the figures are then taken a column at a time.
Likewise, cells that differ only in their digits have one form, and patterns are tried on the forms.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import accumulate, islice
from operator import iand, xor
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

_SUFFIXES, _UNITS = "BKMGTP", "%BkKmMgGtTP"
_PLAIN = r"^(0+\.?0*|\.0+)$"
_SIMPLE = r"^-?[0-9]{1,20}([.,][0-9]{1,20})?(%|[BkKmMgGtTP])?$"
_LIKE_A_FIGURE = r"^[-+−]?[0-9.][^:/]*$"
_THOUSANDS = r"^[1-9][0-9]{0,2}(,[0-9]{3}){1,6}(\.[0-9]{1,9})?$"
_GROUPED = r"^[-+−]?[0-9.][0-9.,'’\pZ]*([eE][-+]?[0-9]{1,2})?%?$"
_CHANGEABLE = (
    r"^[\[(]?[0-9]+([:./+][0-9a-z]|,[0-9]+%|-[0-9]+-|-[A-Za-z]{3}-|[年月日时時시分분秒초])"
    r"|^T[0-9]{4,9}$|^[0-9a-f]{8}$"
)
_LONGEST_COUNTER, _LONGEST_GROUPED = 20, 41  # characters
_MOST_COMMON_DIGITS, _COMMON = 4, -1
_FEW_RARE = 0.45  # of the cells; with more, a search for repeats costs more than it saves
_TIME_OR_SPAN = r"^[-/. T0]*:00:[-/. T0]*$|^0+\.0+-0+\.0+$"
_UNIT_SEPARATOR = "\x1f"
_LITTLE_ROOM, _MUCH_ROOM = 2**14, 2**25  # bytes
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 2**11, 2**15


def _cut(data: bytes, delimiter: str | None, repeats: bool) -> tuple[Any, Places, Places]:
    """The spellings, each cell's, and how many cells each line has before its trailing blanks.

    Without `repeats`, each cell has a spelling of its own.
    """
    if delimiter and b'"' in data:
        end = data.find(b"\n", data.rfind(b'"')) + 1 or len(data)  # often only a heading has any
        rows = delimited.rows(data[:end].decode(), delimiter)
        rest = data[end:].replace(delimiter.encode(), _UNIT_SEPARATOR.encode())
        delimiter = _UNIT_SEPARATOR
        data = "".join(delimiter.join(row) + "\n" for row in rows).encode() + rest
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
    padded = _ending_at(last, data)
    if repeats:
        found = padded.dictionary_encode()
        padded, codes = found.dictionary, found.indices.to_numpy()
    else:
        codes = np.arange(len(last), dtype=np.int32)
    trimmed = pc.ascii_trim(padded, " \t\r\n\f\v" + (delimiter or ""))
    counts, filled = stops - np.append(0, stops[:-1]), np.diff(_bounds(trimmed)) > 0
    if delimiter and not filled.take(codes.take(stops - 1)).all():
        starts, own = stops - counts, np.flatnonzero(np.append(True, filled.take(codes)))
        counts = (own.take(own.searchsorted(stops, "right") - 1) - starts).clip(0)
        codes = codes.take(spread(starts, counts))
    return trimmed, codes.astype(np.min_scalar_type(len(trimmed))), counts[counts > 0]


def _ending_at(last: Places, data: bytes) -> Any:
    """Each string keeps its padding, so that Arrow can read the text where it lies."""
    ends = np.zeros(len(last) + 1, np.int32)
    np.add(last, 1, out=ends[1:], casting="unsafe")
    return pa.StringArray.from_buffers(len(last), pa.py_buffer(ends), pa.py_buffer(data))


def lines_of(data: bytes) -> Any:
    """As Arrow strings, without their ends."""
    data += b"" if data.endswith(b"\n") else b"\n"
    breaks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return pc.ascii_rtrim(_ending_at(breaks, data), "\n")


def _bounds(strings: Any) -> Places:
    """Where each string starts in their buffer, and where the last one ends."""
    return np.frombuffer(strings.buffers()[1], np.int32)[strings.offset :][: len(strings) + 1]


def spans(data: Any, starts: Places, ends: Places) -> Any:
    """Parts of some bytes, as Arrow strings. They must be in order.

    A null stands after each, in place of what lies between them, so that nothing is copied.
    """
    bounds = np.full(2 * len(starts) + 1, len(data), np.int32)
    bounds[:-1:2], bounds[1::2] = starts, ends
    buffers = map(pa.py_buffer, (bounds, data, b"\x55" * (len(starts) // 4 + 1)))
    return pa.StringArray.from_buffers(len(bounds) - 1, *buffers)


def tails(strings: Any, skipped: Places) -> Any:
    """Each without so many of its first bytes."""
    bounds = _bounds(strings)
    every = spans(strings.buffers()[2] or b"", bounds[:-1] + skipped, bounds[1:])
    return every.take(np.arange(0, len(every), 2))


def _kept(strings: Any, wanted: Mask) -> Any:
    """numpy packs a mask ten times as fast as Arrow does."""
    bits = pa.py_buffer(np.packbits(wanted, bitorder="little"))
    return strings.filter(pa.Array.from_buffers(pa.bool_(), len(wanted), [None, bits]))


def forms_of(strings: Any) -> tuple[Any, Places]:
    """The different strings that are left when every digit is 0, and each string's among them."""
    characters = np.frombuffer(strings.buffers()[2] or b"", np.uint8)
    worth = characters - ord("0")
    worth *= worth < 10
    buffers = map(pa.py_buffer, (_bounds(strings), np.subtract(characters, worth, out=worth)))
    found = pa.StringArray.from_buffers(len(strings), *buffers).dictionary_encode()
    return found.dictionary, found.indices.to_numpy()


@lru_cache(maxsize=2**10)
def _rare_kind(form: str) -> int:
    """0 for a long figure, and 1 for a time."""
    if form.count("0") <= _MOST_COMMON_DIGITS:
        return _COMMON
    if re.match(_PLAIN, form) or re.match(_SIMPLE, form):
        return 0 if len(form) <= _LONGEST_COUNTER else _COMMON
    return 1 if re.match(_TIME_OR_SPAN, form) else _COMMON


class _Growing:
    """Bytes with much room after them, which costs nothing until it is used.

    A bytearray moves whenever it grows by an eighth, and leaves holes as large as itself.
    """

    def __init__(self) -> None:
        self._room, self.size = pa.allocate_buffer(0), 0

    def add(self, more: NDArray[Any]) -> None:
        if (size := self.size + more.nbytes) > len(self._room):
            room = _LITTLE_ROOM if size < _LITTLE_ROOM else 2 * size + _MUCH_ROOM
            held, self._room = self.held(), pa.allocate_buffer(room)
            np.frombuffer(self._room, np.uint8)[: self.size] = np.frombuffer(held, np.uint8)
        np.frombuffer(self._room, np.uint8)[self.size : size] = more.view(np.uint8)
        self.size = size

    def held(self) -> Any:
        return self._room.slice(0, self.size)


class _Spellings:
    """Gathers the spellings of one piece after another. The first is that of the empty cell.

    Long figures and times seldom come again, so they are spared the search for their equals.
    """

    def __init__(self) -> None:
        self._text, self._ends = _Growing(), _Growing()
        self._ends.add(np.zeros(2, np.int32))
        self._times = [np.zeros(1, np.int8)]
        self._common = [pa.array([""])]
        self._pieces: list[tuple[Mask, int]] = []

    def __len__(self) -> int:
        return self._ends.size // 4 - 1

    def add(self, own: Any) -> int:
        """Tells how many of them are rare."""
        forms, form_of = forms_of(own)
        kinds = np.full(len(forms), _COMMON, np.int8)
        figured = np.flatnonzero(np.diff(_bounds(pc.ascii_trim(forms, "0-/.,: " + _UNITS))) == 0)
        kinds[figured] = list(map(_rare_kind, forms.take(figured).to_pylist()))
        rare = (kinds := kinds.take(form_of)) != _COMMON
        self._pieces.append((rare, len(self)))
        self._append(_kept(own, rare))
        self._times.append(kinds[rare])
        self._common.append(_kept(own, ~rare))
        return len(self._times[-1])

    def _append(self, strings: Any) -> None:
        if len(strings):
            ends = _bounds(strings)[1:]
            self._ends.add(ends + self._text.size)
            self._text.add(np.frombuffer(strings.buffers()[2], np.uint8, ends[-1]))

    def united(self) -> tuple[Any, Values, Places, Iterator[Places]]:
        """All of them, the common ones' values, all kinds, and each piece's places among them."""
        common = pc.dictionary_encode(pa.concat_arrays(self._common))
        numbers, last = common.indices.to_numpy(), len(self) - 1
        parts = np.split(numbers, np.cumsum([len(one) for one in self._common]))[1:]
        forms, form_of = forms_of(others := pa.concat_arrays([common.dictionary[1:]]))
        values, powers = _values_of(others, forms, form_of)
        self._append(others)
        figures = np.append(np.nan, values), np.append(np.int8(-1), powers)
        words = np.isnan(values) & ~matching(forms, _CHANGEABLE).take(form_of)
        words = np.append(0, np.flatnonzero(words) + last + 1)
        kinds = np.concatenate([*self._times, np.isnan(values)]).astype(
            np.min_scalar_type(len(words) + 1)
        )
        kinds[words] = np.arange(len(words)) + 2

        def places(rare: Mask, first: int, others: Places) -> Places:
            found = np.empty(len(rare), np.min_scalar_type(len(self)))
            found[rare] = np.arange(first, first + len(rare) - len(others))
            found[~rare] = np.where(others > 0, others + last, 0)
            return found

        buffers = self._ends.held(), self._text.held()
        each = (places(*piece, own) for piece, own in zip(self._pieces, parts, strict=False))
        return pa.StringArray.from_buffers(len(self), *buffers), figures, kinds, each


def _values_of(spellings: Any, forms: Any, form_of: Places) -> Values:
    values, powers = np.full(len(spellings), np.nan), np.full(len(spellings), -1, np.int8)
    plain = matching(forms, _PLAIN)
    own = plain.take(form_of)
    values[own] = spellings.filter(own).cast(pa.float64()).to_numpy()
    values[values > 1e20] = np.nan  # no counter is longer than 2**64
    if not (others := matching(forms, _LIKE_A_FIGURE) & ~plain).any():
        return values, powers
    simple = others & matching(forms, _SIMPLE)
    bare = pc.ascii_rtrim(spellings.filter(own := simple.take(form_of)), _UNITS)
    values[own] = pc.replace_substring(bare, ",", ".").cast(pa.float64()).to_numpy()
    suffix = pc.ascii_upper(pc.utf8_slice_codeunits(forms, -1))
    powers[own] = pc.index_in(suffix, pa.array(_SUFFIXES)).fill_null(-1).take(form_of[own])
    if not (others := others & ~simple).any():
        return values, powers
    others &= matching(forms, _GROUPED) & (np.asarray(pc.utf8_length(forms)) <= _LONGEST_GROUPED)
    places = np.flatnonzero(others.take(form_of))
    thousands = matching(spellings.take(places), _THOUSANDS)
    bare = pc.replace_substring(spellings.take(places[thousands]), ",", "")
    values[places[thousands]] = bare.cast(pa.float64()).to_numpy()
    words = spellings.take(places[~thousands]).to_pylist()
    values[places[~thousands]] = np.array([decimal(word.rstrip("%")) for word in words], float)
    return values, powers


def replacing(replacements: Mapping[str, str], blanks: str = "") -> Callable[[bytes], bytes]:
    """An edit that sets figures apart from what touches them, before the text is cut.

    It is quickest where the new text is as long as the old. `blanks` then become blanks.
    """
    pairs = [(old.encode(), new.encode()) for old, new in replacements.items()]
    pairs += [(bytes([blank]), b" ") for blank in blanks.encode()]

    def edit(piece: bytes) -> bytes:
        text = bytearray(piece)
        for old, new in pairs:
            if all(byte in text for byte in old):
                text = _replaced(text, old, new)
        return bytes(text)

    return edit


def _replaced(text: bytearray, old: bytes, new: bytes) -> bytearray:
    """As `replace`, but several times quicker, and in place if it can. `old` must not overlap."""
    if len(old) == 1 and len(new) != 1:
        return text.replace(old, new)
    characters, room = np.frombuffer(text, np.uint8), max(len(text) - len(old) + 1, 0)
    hits = reduce(iand, (characters[at : at + room] == byte for at, byte in enumerate(old)))
    if not hits.any():
        return text
    if len(new) != len(old):
        replaced = pc.replace_substring(pa.array([text], pa.binary()), old, new)
        return bytearray(replaced[0].as_buffer())
    for at, change in enumerate(map(xor, old, new)):
        if change:
            characters[at : at + room] ^= hits.view(np.uint8) * change
    return text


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
        spellings, places, repeats = _Spellings(), [], True
        counts: list[Places] = [np.zeros(0, np.int32)]
        for piece in pieces:
            own, codes, lengths = _cut(piece, delimiter, repeats)
            repeats = spellings.add(own) < _FEW_RARE * len(codes)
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
        values, powers = _values_of(found.dictionary, *forms_of(found.dictionary))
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
        if len(codes) > _CELLS_AT_ONCE:  # the steps take five times the room of their result
            found, step = np.empty(codes.shape), _CELLS_AT_ONCE
            for part in (slice(at, at + step) for at in range(0, len(codes), step)):
                found[part] = self.figures(codes[part], scale, suffixed, base)
            return found
        values, powers = self._figures
        # The rare spellings come first. They are converted only now, and many never are.
        places = codes.astype(np.intp) - (len(self.spellings) - len(values))
        found, suffixes = values.take(places, mode="clip"), powers.take(places, mode="clip")
        if (rare := places <= 0).any():
            rare &= self.kinds.take(codes, mode="clip") == 0
            found[rare], suffixes[rare] = self._converted(codes[rare])
        if suffixes.max(initial=-1) < 0:
            found *= scale
        else:  # the last entry is for the -1 of a figure that has no suffix
            found *= np.append(suffixed * float(base) ** np.arange(len(_SUFFIXES)), scale)[suffixes]
        return found

    def convert_all(self) -> None:
        """For a wide table that is all wanted: its figures lie in rows, far from their column's."""
        before = (len(self.spellings) - len(self._figures[0]), 0)
        values = np.pad(self._figures[0], before, constant_values=np.nan)
        powers = np.pad(self._figures[1], before, constant_values=-1)
        for at in range(1, before[0] + 1, _CELLS_AT_ONCE):
            codes = at + flagged(self.kinds[: before[0] + 1][at : at + _CELLS_AT_ONCE] == 0)
            values[codes], powers[codes] = self._converted(codes)
        self._figures = values, powers

    def _converted(self, codes: Places) -> Values:
        if np.count_nonzero(new := changes(codes)) < len(codes) // 2:  # as the rows of one time do
            (values, powers), places = self._converted(codes[new]), new.cumsum() - 1
            return values[places], powers[places]
        spellings = self.spellings.take(codes)
        characters = np.frombuffer(spellings.buffers()[2] or b"", np.uint8)
        if (characters - ord(".") > ord("9") - ord(".")).any():  # a sign, a suffix or a comma
            return _values_of(spellings, *forms_of(spellings))
        return np.asarray(spellings.cast(pa.float64())), np.full(len(codes), -1, np.int8)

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
    np.not_equal(before, after, out=found[1:])
    if values.dtype.kind == "f":
        found[1:] &= (before == before) | (after == after)
    return found


def latest(marks: Places, values: NDArray[Any], lines: Places, none: Any = np.nan) -> NDArray[Any]:
    """For each of `lines`, the value of the last mark at or above it."""
    return np.asarray(np.append(none, values)[marks.searchsorted(lines, "right")])
