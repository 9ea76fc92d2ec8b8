"""Tell cheaply whether an input is a sweep. Every analysis pays for this, so it reads little."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from narrows.model.errors import InputError, LimitError
from narrows.model.sweep_plan import PLAN_FILE, is_plan
from narrows.parsers.files import decoding
from narrows.parsers.files.containers import STANDARD_INPUT, PlainFile, Walker
from narrows.parsers.files.containers.spool import HEAD_BYTES
from narrows.parsers.sweep.names import tag_of
from narrows.parsers.sweep.table import may_hold_table, read_tables

# A table comes pasted, alone or in an article or a mail. Anything longer is a tool's own output.
TABLE_BYTES = 256 * 2**10
# Looking into an archive unpacks it, and an ordinary load would then do so again.
_ARCHIVE_BYTES = 64 * 2**20
_MOST_FILES = 200


def looks_like_sweep(named: list[str]) -> bool:
    if any(_holds_plan(path) for path in named):
        return True
    if STANDARD_INPUT in named and _has_table("standard input", _peek()):
        return True
    points = set()
    for given, found in islice(_files(named), _MOST_FILES):
        if is_plan_file(found):
            return True
        if _has_table(found.name, table_content(found)):
            return True
        if tag := tag_of(found.name, given):
            points.add(tag)
        if len(points) > 1:
            return True
    return False


def is_plan_file(found: PlainFile) -> bool:
    return PurePath(found.name).name == PLAN_FILE and is_plan(decoding.decode(found.head))


def table_content(found: PlainFile) -> bytes:
    """The file's bytes if a table could be in them. Its position is left at the start."""
    if found.size > TABLE_BYTES or not decoding.is_text(found.head):
        return b""
    content = found.file.read(found.size)
    found.file.seek(0)
    return content


def table_text(name: str, content: bytes) -> str:
    text = decoding.decode(content)
    return decoding.clean(text, name) if may_hold_table(text) else ""


def _has_table(name: str, content: bytes) -> bool:
    return bool(read_tables(name, table_text(name, content)))


def _holds_plan(path: str) -> bool:
    with suppress(OSError, ValueError):
        if os.path.isfile(index := os.path.join(path, PLAN_FILE)):
            with open(index, "rb") as file:
                return is_plan(decoding.decode(file.read(HEAD_BYTES)))
    return False


def _peek() -> bytes:
    stream = getattr(sys.stdin, "buffer", None)
    if not isinstance(stream, io.BufferedReader) or stream.isatty():
        return b""
    return stream.peek(HEAD_BYTES)


def _files(named: list[str]) -> Iterator[tuple[str, PlainFile]]:
    walker = Walker(lambda _: None)
    for path in filter(_worth_opening, named):
        try:
            for found in islice(walker.walk(path), _MOST_FILES):
                if isinstance(found, PlainFile):
                    yield path, found
        except LimitError:
            raise  # the ordinary load would unpack as much again, to say the same
        except InputError:
            continue  # the ordinary load will say what is wrong


def _worth_opening(path: str) -> bool:
    """Not a pipe, which can be read only once."""
    if path == STANDARD_INPUT or PurePath(path).name.startswith("sosreport"):
        return False
    if os.path.isdir(path):
        return True
    small = os.path.isfile(path) and os.path.getsize(path) <= _ARCHIVE_BYTES
    return small or (os.path.isfile(path) and tag_of(path, path) is not None)
