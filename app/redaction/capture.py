"""Rewrite a capture record by record. Samples are only numbers, and pass unchanged."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from narrows.model.capture.reader import CaptureReader
from narrows.model.capture.records import JSON, ROWS, TEXT, Record, json_record
from narrows.model.errors import InputError
from narrows.redaction.redactor import Redactor

_LOAD_STREAM = "load"


class CaptureRedaction:
    """Reads the capture twice: a name must be known before its first mention is rewritten."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.redactor = Redactor()
        self.reader = CaptureReader(str(path))
        commands: dict[int, list[str]] = {}
        outputs: dict[int, list[str]] = defaultdict(list)
        for record in _whole_lines(self.reader.read(path)):
            if record.kind == JSON:
                value = self._value(record)
                self.redactor.learn(value, record.stream)
                if isinstance(value, dict):
                    if record.stream == "host":
                        self.redactor.learn(value.get("name"), "host")
                    if isinstance(value.get("command"), list):
                        commands[record.host] = [str(word) for word in value["command"]]
            elif record.kind == TEXT and record.stream.startswith(_LOAD_STREAM):
                outputs[record.host].append(_text(record))
                self.redactor.learn(outputs[record.host][-1], "output")
            elif record.kind not in (TEXT, ROWS):
                cause = f"it holds records of an unknown kind, {record.kind!r}"
                raise InputError(str(path), cause, "Upgrade narrows: they may hold names.")
        self.redactor.learn(self.reader.note, "note")
        self.spared = {
            name
            for host, parts in outputs.items()
            for name in self.redactor.spared_in_output(commands.get(host, []), "".join(parts))
        }

    def records(self) -> Iterator[Record]:
        for record in _whole_lines(CaptureReader(str(self._path)).read(self._path)):
            if record.kind == JSON:
                value = self.redactor.apply(self._value(record), record.stream)
                yield json_record(record.stream, record.at, value, record.host)
            elif record.kind == TEXT:
                if record.stream.startswith(_LOAD_STREAM):
                    text = self.redactor.aliases.replace(_text(record), self.spared)
                else:
                    text = self.redactor.apply(_text(record))
                yield record._replace(data=text.encode(errors="surrogateescape"))
            else:
                yield record

    def _value(self, record: Record) -> Any:
        try:
            return record.value()
        except (ValueError, RecursionError):
            cause = f"its {record.stream!r} record is not JSON, so it cannot be checked for names"
            raise InputError(str(self._path), cause, "Record again.") from None


def _text(record: Record) -> str:
    return record.data.decode(errors="surrogateescape")


def _whole_lines(records: Iterator[Record]) -> Iterator[Record]:
    """Output arrives in pieces that may cut a name in two. A cut line waits for its end."""
    waiting: dict[tuple[int, str], Record] = {}
    for record in records:
        if record.kind != TEXT:
            yield record
            continue
        key = (record.host, record.stream)
        data = (waiting.pop(key).data if key in waiting else b"") + record.data
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if end:
            yield record._replace(data=data[:end])
        if data[end:]:
            waiting[key] = record._replace(data=data[end:])
    yield from waiting.values()
