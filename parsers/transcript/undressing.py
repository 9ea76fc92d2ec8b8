"""Take off what a terminal or a pipe put on every line, so that a long output can be set aside."""

import codecs
import re
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narrows.parsers.files.decoding import COLOURS, LOGGED_AT, LOGGED_LINES
from narrows.parsers.formats.registry import all_signs
from narrows.parsers.text.cells import flagged, matching
from narrows.parsers.transcript.dated import readings_of
from narrows.parsers.transcript.loops import start_like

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


def undressed(file: IO[bytes], size: int) -> tuple[IO[bytes], int]:
    """The same file, if its head shows nothing to take off."""
    head = file.read(min(size, _HEAD))
    file.seek(0)
    if head.startswith(_UTF_16) and not head.startswith(codecs.BOM_UTF32_LE):
        text = file.read(size).decode("utf-16", "replace").encode()
        return undressed(BytesIO(text), len(text))
    edits, head = [], head.removeprefix(codecs.BOM_UTF8)
    for edit_for in (_colours, _session_times, _redrawing, _stamps):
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
    return partial(_replaced, COLOURS.pattern, "") if COLOURS.search(head) else None


def _session_times(head: bytes) -> Edit | None:
    logged = LOGGED_LINES.search(head.decode("latin-1"))
    return partial(_replaced, f"(?m){LOGGED_AT.pattern}", "") if logged else None


def _redrawing(head: bytes) -> Edit | None:
    """A terminal shows only the last of these, but each is an interval of the load."""
    if not re.search(_REDRAWN.encode(), head):
        return None
    return lambda piece: piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _stamps(head: bytes) -> Edit | None:
    """Some formats read rows behind a stamp. Others find it on a line of its own, as a date."""
    head = head[: head.rfind(b"\n") + 1]
    stamped = list(_STAMPED.finditer(head))
    if len(stamped) < max(_MOSTLY * head.count(b"\n") - 2, 2):
        return None
    bare = _STAMPED.sub(b"", head[stamped[0].start() :])
    readings = readings_of(_text(bare))
    if readings.keys() <= readings_of(_text(head)).keys():
        return None
    if any(one.loads or one.clock != "relative" for one in readings.values()):
        return partial(_replaced, f"(?m)^{_STAMP}", "")
    # A second can end inside a round of totals, which must stay whole.
    in_rounds = any(one.snapshots for one in readings.values())
    return partial(_dated, start_like(bare.decode("latin-1")) * in_rounds)


def _text(head: bytes) -> str:
    return head.decode(errors="replace").replace("\r", "")


def _dated(opening: str, piece: bytes) -> bytes:
    """Each new time stands above the first line of that time that starts with `opening`."""
    bare = _replaced(f"(?m)^{_STAMP}", "", piece).split(b"\n")
    opens = flagged(matching(pa.array(bare, pa.binary()), f"^{opening}"))
    lines = pc.split_pattern(pa.array([piece], pa.binary()), "\n").flatten()
    clocks = pc.extract_regex(lines.take(opens), f"^{_STAMP}").flatten()[0].fill_null(b"")
    new = np.append(True, pc.not_equal(clocks[1:], clocks[:-1]))[: len(clocks)]
    for at, clock in zip(opens[new].tolist(), clocks.filter(new).to_pylist(), strict=True):
        bare[at] = clock + b"\n" * bool(clock) + bare[at]
    return b"\n".join(bare)
