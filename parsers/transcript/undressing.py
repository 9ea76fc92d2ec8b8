"""Take off what a terminal or a pipe put on every line, so that a long output can be set aside."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import count, pairwise
from operator import add
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.files.decoding import COLOURS, LOGGED_AT, LOGGED_LINES
from narrows.parsers.formats.registry import all_signs
from narrows.parsers.text.cells import Places, flagged, lines_of, matching, spans
from narrows.parsers.text.folding import LONG
from narrows.parsers.transcript.dated import readings_of
from narrows.parsers.transcript.loops import start_like
from narrows.parsers.transcript.openings import STARTS

Edit = Callable[[bytes], bytes]

_HEAD, _PIECE = 2**15, 2**18
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_REDRAWN = rf"\r(?:{'|'.join(one.redrawn for one in all_signs() if one.redrawn)})"
# What `ts`, or awk's strftime, puts before a line.
_STAMP = (
    r"(?:(?:[A-Z][a-z]{2} +\d\d?|[\d/-]{8,10})[ T])?"
    r"(?P<clock>\d\d:\d\d:\d\d|1\d{9})(?:\.\d+)?(?: |\r?$)"
)
_STAMPED = re.compile(f"(?m)^{_STAMP}".encode())
_MOSTLY = 0.9  # a prompt has no stamp
# A pipe would have stamped a tool's banner too, and the blank line under it.
_BANNERS = "|".join(one.line for one in STARTS if one.kind == "banner")
_OWN_TIMES = re.compile(rf"(?m)^(?:{_BANNERS}).*\n\n\Z")
_FIGURES, _OF_A_KIND = b"0123456789 .,+-", 8
_COMMON = 0.03  # of the colour codes


def undressed(file: IO[bytes], size: int) -> tuple[IO[bytes], int]:
    """The same file, if its head shows nothing to take off."""
    head = file.read(min(size, _HEAD))
    file.seek(0)
    if head.startswith(_UTF_16) and not head.startswith(codecs.BOM_UTF32_LE):
        text = file.read(size).decode("utf-16", "replace").encode()
        return undressed(BytesIO(text), len(text))
    edits, head = [], head.removeprefix(codecs.BOM_UTF8)
    for edit_for in (_colours, _session_times, _redrawing, partial(_stamps, long=size >= LONG)):
        if edit := edit_for(head):
            head = edit(head)
            edits.append(edit)
    if not edits:
        return file, size
    plain = BytesIO()
    while piece := file.read(min(_PIECE, size - file.tell())):
        piece = piece.removeprefix(codecs.BOM_UTF8) + file.readline(size - file.tell())
        for edit in edits:
            piece = edit(piece)
        plain.write(piece)
    size = plain.tell()
    plain.seek(0)
    return plain, size


def _replaced(pattern: str | bytes, replacement: str, piece: bytes) -> bytes:
    text = pa.array([piece], pa.binary())
    return bytes(pc.replace_substring_regex(text, pattern, replacement)[0].as_py())


def _colours(head: bytes) -> Edit | None:
    """The common codes go first, since plain text is several times quicker to replace."""
    codes = Counter(COLOURS.findall(head))
    common = [code for code, times in codes.items() if times > _COMMON * codes.total()]

    def edit(piece: bytes) -> bytes:
        for code in common:
            piece = piece.replace(code, b"")
        return _replaced(COLOURS.pattern, "", piece) if b"\x1b" in piece or b"^" in piece else piece

    return edit if codes else None


def _session_times(head: bytes) -> Edit | None:
    logged = LOGGED_LINES.search(head.decode("latin-1"))
    return partial(_replaced, f"(?m){LOGGED_AT.pattern}", "") if logged else None


def _redrawing(head: bytes) -> Edit | None:
    """A terminal shows only the last of these, but each is an interval of the load."""
    if not re.search(_REDRAWN.encode(), head):
        return None
    return lambda piece: piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _stamps(head: bytes, long: bool) -> Edit | None:
    """Some formats read rows behind a stamp. Others find it on a line of its own, as a date."""
    head = head[: head.rfind(b"\n") + 1]
    stamped = list(_STAMPED.finditer(head))
    if len(stamped) < max(_MOSTLY * head.count(b"\n") - 2, 2):
        return None
    above, rows = head[: stamped[0].start()], head[stamped[0].start() :]
    if _OWN_TIMES.search(_text(above)):
        return None
    few, bare = _thinned(rows) if long else rows, _unstamped(rows)
    readings = readings_of(_text(_unstamped(few)))
    if readings.keys() <= readings_of(_text(above + few), among=readings).keys():
        return None
    if any(one.loads or one.clock != "relative" for one in readings.values()):
        return _unstamped
    # A few rows of a sampler can pass for its totals since boot.
    totals = [entry for entry, one in readings.items() if one.snapshots]
    # A second can end inside a round of totals, which must stay whole.
    in_rounds = any(one.snapshots for one in readings_of(_text(bare), among=totals).values())
    return partial(_dated, start_like(bare.decode("latin-1")) * in_rounds)


def _thinned(head: bytes) -> bytes:
    """A few lines of each kind show a format as well as all do, and are much quicker to read."""
    seen: dict[bytes, Iterator[int]] = defaultdict(count)
    lines = head.splitlines(keepends=True)
    return b"".join(one for one in lines if next(seen[one.translate(None, _FIGURES)]) < _OF_A_KIND)


def _text(head: bytes) -> str:
    return head.decode(errors="replace").replace("\r", "")


def _unstamped(piece: bytes) -> bytes:
    """Searching for a line end is quicker than trying ^ at each character."""
    return _replaced(rf"(?m)\n{_STAMP}", "\n", b"\n" + piece)[1:]


def _line_bounds(text: bytes) -> Places:
    return np.flatnonzero(np.frombuffer(b"\n%b\n" % text, np.uint8) == ord("\n"))


def _dated(opening: str, piece: bytes) -> bytes:
    """Each new time stands above the first line of that time that starts with `opening`."""
    bare = _unstamped(piece)
    bounds, bare_bounds = _line_bounds(piece), _line_bounds(bare)
    opens = flagged(matching(lines_of(bare + b"\n"), f"^{opening}"))
    starts, widths = bounds[opens], np.diff(bounds - bare_bounds)[opens]
    stamps = spans(piece, starts, starts + widths).drop_null().dictionary_encode()
    clocks = pc.extract_regex(stamps.dictionary, f"^{_STAMP}").flatten()[0].fill_null("")
    clocks = clocks.take(stamps.indices)
    new = np.append(True, pc.not_equal(clocks[1:], clocks[:-1]))[: len(clocks)]
    parts = (bare[a:b] for a, b in pairwise([0, *bare_bounds[opens[new]].tolist(), len(bare)]))
    dates = (f"{clock}\n".lstrip().encode() for clock in ["", *clocks.filter(new).to_pylist()])
    return b"".join(map(add, dates, parts))
