"""Sort the files that were found into captures, facts and text, and note the rest."""

import hashlib
import io
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING, cast

from narrows.model.capture.reader import is_capture
from narrows.model.errors import InputError, LimitError
from narrows.model.run import InputFile, Run
from narrows.model.table import Provenance
from narrows.parsers.assembly import facts
from narrows.parsers.files import binary, decoding, limits, logs
from narrows.parsers.files.containers import Found, PlainFile, Unreadable
from narrows.parsers.prometheus.inputs import PrometheusInputs, is_exposition
from narrows.parsers.text import folding

if TYPE_CHECKING:
    from narrows.parsers.transcript import Part

_MARKER = re.compile(
    r"^# *narrows: *(reconstructed|simulated)\b[:.]? *(.*)\n?", re.MULTILINE | re.IGNORECASE
)
_EXPORTED = re.compile(r"\W{0,2}time\W{1,3}run_seconds\W{1,3}interval_seconds\W{1,3}host\W")


class Gathered:
    def __init__(self, progress: Callable[[str], None], metric: str | None = None) -> None:
        self.progress = progress
        self.metric = metric  # the pattern of --metric
        self.together = False  # all the text is of one run
        self.captures: list[tuple[str, Run]] = []
        self.exports: list[tuple[str, Run]] = []
        self.prometheus = PrometheusInputs()
        self.facts: list[facts.Facts] = []
        self.parts: list[Part] = []
        self.marks: list[tuple[Provenance, str | None]] = []
        self.inputs: list[InputFile] = []
        self.copies: dict[str, list[str]] = {}  # the other names of a file
        self.problems: list[InputError] = []
        self.warnings: list[str] = []
        self._seen: dict[object, str] = {}
        self._text_bytes = 0
        self._logs = logs.Logs()

    def skip(self, error: InputError, warn: bool) -> None:
        self.problems.append(error)
        self.inputs.append(InputFile(error.subject, skipped=error.cause))
        if warn:
            self.warnings.append(f"Skipped {error}")

    def take(self, found: Found, named: bool) -> None:
        """`named` is whether the user gave this very file, and so would miss it."""
        if isinstance(found, Unreadable):
            self.skip(found.error, not found.expected)
            return
        self.progress(f"Reading {found.name}")
        wanted = named or is_capture(found.head) or logs.is_log(found.head)
        if PurePosixPath(found.name).name == facts.FILE_NAME:
            self.facts.append(facts.Facts(found.name, self._content(found)))
            return
        try:
            self._take_file(found)
        except LimitError:
            raise
        except InputError as error:
            self.skip(error, wanted)
        except MemoryError:
            raise limits.out_of_memory(found.name) from None

    def _take_file(self, found: PlainFile) -> None:
        if not found.size:
            raise InputError(found.name, "it is empty", "Check the command that wrote it.")
        head = decoding.decode(found.head)
        if is_capture(found.head):
            from narrows.parsers.capture import read_capture

            with binary.on_disk(found) as path:
                run = read_capture(
                    path,
                    found.name,
                    lambda share: self.progress(f"Reading {found.name}: {share:.0%}"),
                )
            self.captures.append((found.name, run))
        elif found.head.startswith(b"PAR1") or _EXPORTED.match(head):
            from narrows.parsers.assembly.exported import read_exported

            self._count_text(found)
            run = read_exported(found.name, found.file, found.head)
            self.exports.append((found.name, run))
        elif logs.is_log(found.head):
            if printed := self._logs.as_text(found):
                self._take_text(found, io.BytesIO(printed), len(printed))
        elif error := binary.foreign(found.name, found.head):
            raise error
        elif is_exposition(head):
            self._count_text(found)
            self.prometheus.read(found.name, found.file, found.head)
            if marker := _MARKER.search(head):
                self.marks.append((cast("Provenance", marker[1].lower()), marker[2] or None))
        elif decoding.is_text(found.head):
            self._count_text(found)
            self._take_text(found, found.file, found.size)
        else:
            cause = "it is binary data of no kind that narrows reads"
            raise InputError(found.name, cause, "Pass a capture, or a tool's output as text.")

    def _content(self, found: PlainFile) -> bytes:
        self._count_text(found)
        return found.file.read(found.size)

    def _count_text(self, found: PlainFile) -> None:
        self._text_bytes += found.size
        if self._text_bytes > limits.TEXT_BYTES:
            raise limits.too_large(found.name, "the text to be read", limits.TEXT_BYTES)

    def _take_text(self, found: PlainFile, file: IO[bytes], size: int) -> None:
        from narrows.parsers.transcript import sightings
        from narrows.parsers.transcript.undressing import undressed

        file, size = undressed(file, size)
        long = size >= folding.LONG
        content, aside = folding.fold(file, size, sightings) if long else (file.read(size), {})
        del file
        if not (text := decoding.decode(content)):
            raise InputError(found.name, "it is text in no encoding", "Save it again as UTF-8.")
        try:
            self._take_parts(found, text, aside)
        except folding.NeedsWholeText:
            self._take_parts(found, b"".join(folding.unfolded(text, aside)).decode(), {})

    def _take_parts(self, found: PlainFile, printed: str, aside: folding.Aside) -> None:
        from narrows.parsers.transcript import dealt_out, split_outputs

        text = decoding.clean(printed, found.name)
        if not text.strip():
            raise InputError(found.name, "it holds only blank lines", "Check what wrote it.")
        # Read as two snapshots, a copy would show a host at rest.
        digest = hashlib.sha256(text.strip().encode()).digest()
        key = (digest, found.hint.device, found.hint.taken_at, found.hint.host)
        if key in self._seen:
            self.copies.setdefault(self._seen[key], []).append(found.name)
            raise InputError(found.name, f"it is a copy of {self._seen[key]}", "Pass it once.")
        marker = _MARKER.search(text)
        parts = split_outputs(
            found.name, _MARKER.sub("", text) if marker else text, found.hint, aside
        )
        kept = "".join(one.document.text for one in parts) if aside else ""
        if aside and folding.surroundings(kept) != folding.surroundings(printed):
            raise folding.NeedsWholeText
        self._seen[key] = found.name
        if marker:
            self.marks.append((cast("Provenance", marker[1].lower()), marker[2] or None))
        if not parts:
            cause = "it holds commands but none of their output"
            raise InputError(found.name, cause, "Run them, and pass what they print.")
        for one in parts:
            own = {
                mark: aside[mark]
                for mark in folding.surroundings(one.document.text)
                if mark in aside
            }
            self.parts += dealt_out(replace(one, document=replace(one.document, aside=own)))
