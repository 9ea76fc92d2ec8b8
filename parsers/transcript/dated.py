"""Find a loop that prints the date in each round."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads.common import FAMILY as LOADS
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.formats.registry import formats_of
from narrows.parsers.text.folding import Aside, is_folded, unfolded
from narrows.parsers.transcript.titles import instant_in

MOST_BY_HAND = 5  # outputs of one tool that somebody pastes without a word
_BEFORE_A_LOOP, _FIRST_LINES = 2**15, 2**12  # characters
_NINES = str.maketrans("012345678", 9 * "9")
_MAY_BE_DATE = re.compile(r"\d\d[:分분] ?\d\d|1\d{9}")


class Loop(NamedTuple):
    start: int  # of its first date
    date: str  # a pattern for the lines of its dates
    first_round: str


def find_loop(text: str, aside: Aside) -> Loop | None:
    """A few dates may be a person's, unless as many lines follow each."""
    start, judged = 0, set()
    for line in text[:_BEFORE_A_LOOP].split("\n"):
        if len(line) < 100 and (form := line.translate(_NINES)) not in judged:
            if _MAY_BE_DATE.search(line) and instant_in(line):
                break
            judged.add(form if ":" in line else "")  # Unix time is told by its first digit
        start += len(line) + 1
    else:
        return None
    date = f" *+{' ++'.join(re.sub(r'[0-9]+|[^0-9]+', _like, word) for word in line.split())} *+"
    # One date may stand above a very long output, so the dates are counted before any is cut at.
    find = re.compile(rf"\n{date}(?=\n)".encode()).finditer
    dates = (one for piece in unfolded(text[start:], aside) for one in find(b"\n" + piece))
    if (count := len(list(islice(dates, MOST_BY_HAND + 1)))) < 2:
        return None
    first = [body for _, body in islice(rounds_of(unfolded(text[start:], aside), date), 1, 3)]
    alike = count > 2 and first[0].count(b"\n") == first[1].count(b"\n")
    if not (alike or count > MOST_BY_HAND or is_folded(text)):
        return None
    return Loop(start, date, first[0].decode()[1:] + "\n")


def _like(part: re.Match[str]) -> str:
    if part[0].isdecimal():
        return r"1\d{9}" if len(part[0]) == 10 else r"\d++"
    return r"[^\s\d]++" if re.search(r"[^\W\d]", part[0]) else re.escape(part[0])


def uncut_loop(text: str, aside: Aside, command: tuple[str, ...] = ()) -> Loop | None:
    """One that is not to be cut by round: its formats find the rounds and their times themselves.

    That is much quicker, so it is done wherever they all can, and always where rows were set aside.
    """
    if not (loop := find_loop(text, aside)) or is_folded(text):
        return loop
    formats = formats_of(Document("", loop.first_round, command))
    return loop if formats and all(one.unfolds and one.family != LOADS for one in formats) else None


def readings_of(
    head: str, command: tuple[str, ...] = (), among: Iterable[Format] | None = None
) -> dict[Format, Reading]:
    """What the formats find in the first lines of an output."""
    document, found = Document("", head, command), {}
    for entry in formats_of(document, among):
        with suppress(Exception):  # it is reported when the output itself is read
            reading = entry.parse(document)
            if reading.samples or reading.snapshots or reading.loads:
                found[entry] = reading
    return found


def prints_totals(text: str, command: tuple[str, ...]) -> bool:
    """Whether it holds only running totals without times, whose formats find the rounds."""
    head = text[: text.find("\n", _FIRST_LINES) + 1 or None]
    once, twice = readings_of(head, command), readings_of(2 * head, command)

    def rounds(reading: Reading) -> int:
        return sum(len(one.ends) for one in reading.snapshots)

    return bool(once) and all(
        entry.unfolds
        and (one.clock, one.samples) == ("relative", [])
        and rounds(twice.get(entry, one)) > rounds(one)
        for entry, one in once.items()
    )


def rounds_of(pieces: Iterable[bytes], date: str) -> Iterator[tuple[bytes, bytes]]:
    """Each date and what follows it, from that line's end. What has no date comes first."""
    split, stamp, rest = re.compile(rf"\n({date})(?=\n)".encode()).split, b"", [b"\n"]
    for piece in pieces:
        # A date at the very start of a piece follows the line end of the piece before.
        rest[-1] = rest[-1][:-1]
        body, *later = split(b"\n" + piece)
        rest.append(body)
        for following, body in zip(later[::2], later[1::2], strict=True):
            yield stamp, b"".join(rest)
            stamp, rest = following, [body]
    yield stamp, b"".join(rest)
