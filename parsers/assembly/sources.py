"""Parse every part of the gathered text, and account for those that could not be read."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import groupby
from posixpath import dirname
from typing import NamedTuple

from narrows.model.errors import InputError
from narrows.parsers.assembly.accounting import LONGEST_OUTPUT, Ledger, Unread, essence, rows_of
from narrows.parsers.assembly.recognise import not_recognised, read_part, with_drivers
from narrows.parsers.files.gather import Gathered
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.registry import all_formats, all_signs
from narrows.parsers.merge.source import Setting, Source
from narrows.parsers.transcript import Part
from narrows.parsers.transcript.commands import measures_nothing
from narrows.parsers.transcript.wrapping import by_heading, by_width

_FEWEST_ROWS = 3  # with fewer, a file or a command's output is no table of measurements
_LONGEST_HEADLESS, _HEAD = 2**22, 2**14


def read_sources(gathered: Gathered, named: Sequence[str]) -> list[Source]:
    sources: list[Source] = []
    ledger = Ledger()
    files = deque(
        list(own) for _, own in groupby(with_drivers(gathered.parts), lambda one: one.file)
    )
    gathered.parts = []  # a long text and its cells are let go as soon as it is read
    while files:
        gathered.progress(f"Parsing {(name := files[0][0].file)}")
        sources += _read_file(files.popleft(), gathered, name in named, ledger)
    sources += _copied_settings(sources, gathered)
    gathered.warnings += ledger.warnings()
    return sources


def _copied_settings(sources: list[Source], gathered: Gathered) -> list[Source]:
    """The same settings in each run's or host's folder are no mere repeat."""
    found = [
        replace(
            one, reading=deepcopy(one.reading), file=name, name=one.name.replace(one.file, name)
        )
        for one in sources
        if not (
            one.reading.snapshots or one.reading.samples or one.reading.loads or one.reading.profile
        )
        for name in gathered.copies.get(one.file, ())
        if dirname(name) != dirname(one.file)
    ]
    used = {source.file for source in found}
    gathered.inputs = [entry for entry in gathered.inputs if entry.name not in used]
    return sorted(found, key=lambda source: source.file)


def _read_file(parts: list[Part], gathered: Gathered, named: bool, ledger: Ledger) -> list[Source]:
    sources: list[Source] = []
    failures: list[InputError] = []
    unknown: list[tuple[Part, Unread]] = []
    pending = Setting()
    for part in parts:
        part = replace(part, setting=pending.then(part.setting))
        results, unread, _ = _read(part, gathered.metric, ledger)
        read = [result for result in results if isinstance(result, Source)]
        for source in read:
            source.setting = part.setting
        if read and part.doubt:
            read[0].reading.warnings.append(f"{part.document.name}: {part.doubt}")
        sources += read
        pending = Setting() if read else part.setting
        if not read and len(parts) > 1 and measures_nothing(part.document.command):
            continue
        if not results:
            unknown.append((part, unread))
        elif read:
            ledger.note(part.document.name, unread)
        else:
            failures += [result for result in results if isinstance(result, InputError)]
    for error in failures:
        gathered.skip(error, warn=True)
    # Prose around the outputs needs no mention, unless it is all that there is.
    commands = [part for part, _ in unknown if part.prompted]
    mentioned = commands if sources or failures or commands else parts[:1]
    for part in {part.document.name: part for part in mentioned}.values():
        gathered.skip(not_recognised(part.document), warn=named and not sources)
    for part, unread in unknown if sources or not named else ():
        fewest = _FEWEST_ROWS if part.prompted or not sources else 1
        if unread.rows >= fewest and "sos_commands" not in part.file:
            ledger.note(part.document.name, unread)
    return sources


class _Attempt(NamedTuple):
    results: list[Source | InputError]
    unread: Unread
    document: Document | None = None  # where a format recognised it as it stands

    @property
    def readings(self) -> list[Reading]:
        return [one.reading for one in self.results if isinstance(one, Source)]

    @property
    def faults(self) -> tuple[bool, int, int]:
        """The worst first."""
        return not self.readings, self.unread.rows, sum(len(one.warnings) for one in self.readings)

    def is_better(self, other: "_Attempt") -> bool:
        """Joining can also hide a row in the line above it, and then reads no more."""
        mine, theirs = (list(map(essence, one.readings)) for one in (self, other))
        return self.faults < other.faults and mine != theirs


def _read(part: Part, metric: str | None, ledger: Ledger) -> _Attempt:
    """Unless a heading shows that lines were wrapped, they are joined only to leave less out."""
    if by_heading(part.document.text) != part.document.text:
        whole = replace(part, document=part.document.whole())
        part = _with_text(whole, by_heading(whole.document.text))
    best, document = _accounted(_attempt(part, metric), ledger), part.document
    is_long = len(document.text) > LONGEST_OUTPUT or (document.aside and best.readings)
    if (best.unread.rows and _starts_wrapped(part)) if is_long else any(best.faults):
        whole = replace(part, document=document.whole()) if is_long else part
        for joined in by_width(whole.document.text):
            # Accounting is dear, and can only find more faults.
            if (other := _attempt(_with_text(whole, joined), metric)).is_better(best):
                other = _accounted(other, ledger)
                best = other if other.is_better(best) and not ledger.is_spent else best
    return best


def _starts_wrapped(part: Part) -> bool:
    """Each try at joining reads all of a long output again, so its head must gain by it first."""
    head = next(part.document.pieces())[:_HEAD].decode(errors="ignore").rpartition("\n")[0] + "\n"
    tries = (_attempt(_with_text(part, one), None) for one in (head, *by_width(head)))
    rejected = [sum(reading.unread_count for reading in one.readings) for one in tries]
    return 2 * min(rejected) < rejected[0]


def _attempt(part: Part, metric: str | None) -> _Attempt:
    results = list(read_part(part, metric))
    return _Attempt(results, Unread(), part.document) if results else _attempt_headless(part)


def _accounted(attempt: _Attempt, ledger: Ledger) -> _Attempt:
    read = {one.format: one.reading for one in attempt.results if isinstance(one, Source)}
    formats = [(one, read[one.name]) for one in all_formats() if one.name in read]
    if not (formats and attempt.document):
        return attempt
    return attempt._replace(unread=ledger.unread_in(attempt.document, formats))


def _attempt_headless(part: Part) -> _Attempt:
    text, command = part.document.text, part.document.command
    tools = (signs for signs in all_signs() if len(text) < _LONGEST_HEADLESS)
    found = ((one.programs, one.headless(text, command)) for one in tools if one.headless)
    tool, restored = next(((tool, restored) for tool, restored in found if restored), ("", ""))
    results = list(read_part(_with_text(part, restored))) if restored else []
    for source in results:
        if isinstance(source, Source):
            source.reading.warnings.append(
                f"{source.name} has rows without their heading. They were read as {tool} prints "
                "them by default."
            )
    taken = set(restored.split("\n"))
    rest = (line for line in text[:LONGEST_OUTPUT].split("\n") if line not in taken)
    return _Attempt(results, rows_of("\n".join(rest)))


def _with_text(part: Part, text: str) -> Part:
    return replace(part, document=replace(part.document, text=text))
