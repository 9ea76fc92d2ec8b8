"""Set the bulk of a long output aside while its text is decoded, cleaned, cut and recognised.

Each of those steps reads every line, and learns nothing from one that is like many before it. So a
piece of a file stays in sight only if it holds a new kind of line.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from io import BytesIO
from itertools import groupby
from typing import IO

Aside = Mapping[str, list[bytes]]

LONG = 2**18  # bytes; a shorter file is left as it is
_PIECE, _LARGEST_PIECE = 2**10, 2**16
# Cutting a stretch takes many times its size in memory, so a shorter file has shorter ones.
_SHORTEST_STRETCH, _STRETCH, _STRETCHES = 2**17, 2**19, 12
_MARK = re.compile(r"(\(rows set aside [0-9a-f]+\)\n)")
_FIGURES = b"0123456789 \t.,+-"
_CONTROLS = bytes({*range(32), 127} - {*b"\t\n"})
_LONGEST_REMEMBERED = 2**16
# Rows that are all different: stacks, stack frames, and those with several figures and a name.
_ROW = re.compile(
    rb"[^\s#$;>][^;]*;.* \d+$|\s+[0-9a-f]{1,16} .*\)$|[0-9a-f]{8} [0-9a-f]{8} "
    rb"|(?!.*[$#>] )(?:.{0,100}?(?:^|[ ,\t])\d[\d.:]*(?=[ ,\t])){4}"
)
_WITNESS = 512


class _Familiar:
    def __init__(self, sightings: Callable[[str], float]) -> None:
        self._sightings = sightings
        self._wanted: dict[bytes, float] = {}
        self._seen: set[bytes] = set()
        self._rows: set[bytes] = set()

    def __call__(self, piece: bytes, is_seen: bool) -> bool:
        """Whether it needs no cleaning, and has no new kind of line.

        With `is_seen`, it stays in sight if it has any, so that they become known.
        """
        skeleton = piece.translate(None, _FIGURES)
        if self._seen.issuperset(_one_round(skeleton).split(b"\n")):
            return skeleton.isascii() or _is_utf8(piece)
        kinds = skeleton.split(b"\n")
        if len(skeleton.translate(None, _CONTROLS)) < len(skeleton) or not _is_utf8(piece):
            return False
        if len(self._rows) > _LONGEST_REMEMBERED or len(piece) < sum(map(len, kinds[:8])) * 4:
            self._seen -= self._rows
            self._rows.clear()
        familiar = True
        for kind, line in dict(zip(kinds, piece.split(b"\n"), strict=True)).items():
            if kind in self._seen:
                continue
            if _ROW.match(line):
                self._rows.add(kind)
            elif not is_seen:
                return False
            else:
                familiar = False
                wanted = self._wanted.get(kind) or self._sightings(line.decode())
                self._wanted[kind] = wanted - 1
                if wanted > 1:
                    continue
            self._seen.add(kind)
        return familiar


def _one_round(text: bytes) -> bytes:
    """The lines until the first comes again, if the others only repeat them. Else all."""
    again = text.find(b"\n" + text[: text.find(b"\n") + 1]) + 1
    return text[:again] if again and text.startswith(text[again:]) else text


def _plain(piece: bytes) -> bytes:
    return piece.replace(b"\r\n", b"\n") if b"\r" in piece else piece


def _is_utf8(piece: bytes) -> bool:
    return piece.isascii() or piece.decode(errors="ignore").encode() == piece


def is_folded(text: str) -> bool:
    return "(rows set aside " in text


def fold(file: IO[bytes], size: int, sightings: Callable[[str], float]) -> tuple[bytes, Aside]:
    """The content with a line in place of each stretch, and what each such line stands for.

    `sightings` says how often a kind of line must have been in sight.
    """
    is_familiar = _Familiar(sightings)

    def pieces(source: IO[bytes], left: int, length: int = _PIECE) -> Iterator[tuple[bool, bytes]]:
        """They grow while they are familiar. A long one that is not is cut again."""
        while piece := source.read(min(length, left - _PIECE) if left > 2 * _PIECE else left):
            piece += source.readline(left - len(piece))
            left -= len(piece)
            familiar = is_familiar(_plain(piece), length == _PIECE)
            if familiar or length == _PIECE:
                yield familiar, piece
            else:
                yield from pieces(BytesIO(piece), len(piece))
            length = min(2 * length, _LARGEST_PIECE) if familiar else _PIECE

    def inner(end: int = 0) -> Iterator[tuple[bool, bytes]]:
        """The first and the last stay in sight."""
        for familiar, piece in pieces(file, size):
            start, end = end, end + len(piece)
            yield (True, _plain(piece)) if familiar and start and end < size else (False, piece)

    kept: list[bytes] = []
    aside = {}
    for familiar, group in groupby(inner(), lambda pair: pair[0]):
        stretch = (piece for _, piece in group)
        # The first stays, to show how the others would be cleaned.
        kept += [next(stretch)] if familiar else stretch
        if rows := list(
            _joined(stretch, min(max(size // _STRETCHES, _SHORTEST_STRETCH), _STRETCH))
        ):
            mark = f"(rows set aside {abs(hash(tuple(rows))):x})\n"
            aside[mark] = rows
            kept.append(mark.encode())
    return b"".join(kept), aside


def _joined(pieces: Iterator[bytes], length: int) -> Iterator[bytes]:
    stretch, size = [], 0
    for piece in pieces:
        stretch.append(piece)
        if (size := size + len(piece)) >= length:
            yield b"".join(stretch)
            stretch, size = [], 0
    if size:
        yield b"".join(stretch)


def unfolded(text: str, aside: Aside) -> Iterator[bytes]:
    """All of the text, in stretches of whole lines."""

    def pieces() -> Iterator[bytes]:
        for part in _MARK.split(text) if aside else [text]:
            if part in aside:
                yield from aside[part]
                continue
            start = 0
            while start < len(part):
                end = part.find("\n", start + _STRETCH) + 1 or len(part)
                yield part[start:end].encode(errors="replace")
                start = end

    return _joined(pieces(), _SHORTEST_STRETCH)


class NeedsWholeText(Exception):
    """The rows that were set aside would have to be cut or cleaned too."""


def surroundings(text: str) -> dict[str, str]:
    """What stands just before each stretch. Blanks at the ends of lines mean nothing."""
    parts = _MARK.split(text)
    trimmed = (re.sub(r"[ \t]+\n", "\n", before[-4 * _WITNESS :]) for before in parts[::2])
    return {mark: before[-_WITNESS:] for before, mark in zip(trimmed, parts[1::2], strict=False)}
