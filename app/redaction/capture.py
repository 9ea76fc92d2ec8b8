"""Rewrite a capture record by record. Samples are only numbers, and pass unchanged."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from narrows.model.capture.reader import CaptureReader
from narrows.model.capture.records import JSON, ROWS, TEXT, Record
from narrows.model.errors import InputError
from narrows.model.profile import JIT, KERNEL
from narrows.model.run import Run
from narrows.parsers.capture.hosts import run_from
from narrows.parsers.capture.readers import PASSING
from narrows.parsers.capture.typed import json_text
from narrows.parsers.formats.stacks import frame_of
from narrows.parsers.work.load_output import attach_load
from narrows.parsers.work.load_result import result_text
from narrows.redaction.redactor import Redactor

_COUNTERS, _PROFILE = "counters.", "counters.profile"


class CaptureRedaction:
    """Reads the capture twice: a name must be known before its first mention is rewritten."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.redactor = Redactor()
        self.reader = CaptureReader(str(path))
        self.dropped: set[str] = set()  # streams of text that this release does not read
        self._hosts: set[int] = set()
        self.run = run_from(self.reader, self._learning(self.reader.read(path)))
        self.redactor.learn(self.run)

    def records(self) -> Iterator[Record]:
        for record in _whole_lines(CaptureReader(str(self._path)).read(self._path)):
            stream = self.redactor.wording.machine(record.stream)
            if record.kind == JSON:
                value = self.redactor.apply(self._value(record), record.stream)
                yield record._replace(stream=stream, data=msgspec.json.encode(value))
            elif record.kind == ROWS:
                yield record._replace(stream=stream)
            elif record.stream.startswith(_COUNTERS):
                yield record._replace(stream=stream, data=self._counters(record).encode())
            elif not record.stream.startswith("load."):
                self.dropped.add(record.stream)
        for host, run in zip(sorted(self._hosts), (self.run, *self.run.peers), strict=False):
            if run.load and run.load_window:
                yield Record(TEXT, "load.stdout", run.load_window.end, self._result(run), host)

    def _learning(self, records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            self._hosts.add(record.host)
            # The many records that tell of a moment are learnt from the run that they make.
            if record.kind == JSON and record.stream not in PASSING:
                self.redactor.learn(self._value(record), record.stream)
            elif record.kind not in (JSON, TEXT, ROWS):
                cause = f"it holds records of an unknown kind, {record.kind!r}"
                raise InputError(str(self._path), cause, "Upgrade narrows: they may hold names.")
            yield record

    def _result(self, run: Run) -> bytes:
        """What was understood of the load's output, in place of that output."""
        alone = Run(started=run.started, load_window=run.load_window, metric=run.metric)
        if run.load and run.load_window:
            attach_load(alone, run.load.command, run.load.output, run.load_window.start, None)
        return result_text(self.redactor.apply(alone)).encode()

    def _counters(self, record: Record) -> str:
        text = record.data.decode(errors="replace")
        if record.stream == _PROFILE:
            return "\n".join(map(self._stack, text.split("\n")))
        if not text.startswith("{"):
            return self.redactor.wording.machine(text)
        try:
            values = [json.loads(line) for line in text.splitlines()]
        except (ValueError, RecursionError):
            return self.redactor.wording.machine(text)
        return "".join(json.dumps(self.redactor.apply(v, record.stream)) + "\n" for v in values)

    def _stack(self, line: str) -> str:
        """See narrows.parsers.capture.profile for the layouts."""
        redactor, cells = self.redactor, line.split("\t")
        if len(cells) == 1:
            count, _, frames = line.partition(" ")
            kernel = ";".join(map(redactor.kernel_symbol, frames.split(";")))
            return f"{count} {kernel}" if count.isdecimal() else ""
        if cells[0] == "=" and len(cells) == 4:
            return "\t".join(["=", redactor.wording.term(cells[1]), *map(self._code, cells[2:])])
        kept = [*map(redactor.wording.term, cells[:3]), *map(redactor.program, cells[3:4])]
        for symbol, place in zip(cells[4::2], cells[5::2], strict=False):
            frame = frame_of(symbol, place)
            if frame.module == KERNEL:
                kept += [redactor.kernel_symbol(frame.symbol), "[kernel.kallsyms]"]
            else:
                module = "[JIT]" if frame.module == JIT else redactor.names.symbol(frame.module)
                kept += [self._code(symbol if _is_address(symbol) else frame.symbol), module]
        return "\t".join(kept)

    def _code(self, symbol: str) -> str:
        """An address stays, because a later line may name it."""
        return symbol if _is_address(symbol) else self.redactor.names.symbol(symbol)

    def _value(self, record: Record) -> Any:
        try:
            return json.loads(json_text(record))
        except (ValueError, RecursionError):
            cause = f"its {record.stream!r} record is not JSON, so it cannot be checked for names"
            raise InputError(str(self._path), cause, "Record again.") from None


def _is_address(symbol: str) -> bool:
    return bool(re.fullmatch(r"0x[0-9a-f]{1,16}", symbol))


def _whole_lines(records: Iterator[Record]) -> Iterator[Record]:
    """Output arrives in pieces that may cut a name in two. A cut line waits for its end."""
    waiting: dict[tuple[int, str], Record] = {}
    for record in records:
        if record.kind != TEXT:
            yield record
            continue
        key = (record.host, record.stream)
        data = (waiting.pop(key).data if key in waiting else b"") + record.data
        end = data.rfind(b"\n") + 1
        if end:
            yield record._replace(data=data[:end])
        if data[end:]:
            waiting[key] = record._replace(data=data[end:])
    yield from waiting.values()
