"""Redact any structure: a Run, a Sweep, or the JSON of a capture's record."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

from narrows.model.run import Run
from narrows.model.table import Table
from narrows.parsers.load_output import attach_load
from narrows.redaction.aliases import Aliases
from narrows.redaction.command_line import Arguments

Value = TypeVar("Value")

_NAMING_FIELDS = (
    (re.compile(r"host(?:name)?|peer|nodename|server|client", re.IGNORECASE), "host"),
    (re.compile(r"user(?:name)?|owner|login", re.IGNORECASE), "user"),
    (re.compile(r".*(?:serial|uuid|wwn|asset).*", re.IGNORECASE), "serial"),
)
_COMMAND_FIELDS = ("command", "argv")
# People and programs write these freely. Every other string is a term that the analysis reads,
# such as a driver's name, and a host that is called "net" or "tcp" must not change it.
_FREE_TEXT = re.compile(
    r"name|process|output|labels|parameters|(?:provenance_)?note|warnings?|changes|failures"
    r"|what|why|how|skipped|source|cmdline|kernel|description|cgroup|directory|message|text"
)
_LOGIN = re.compile(r"(?:[^@]*@)?([\w.-]+)(?::\d+)?")
# Four numbers with dots between them are no address here.
_VERSIONS = re.compile(r"kernel|.*version|firmware.*")


class Redactor:
    def __init__(self) -> None:
        self.aliases = Aliases()
        self._arguments = Arguments(self.aliases)
        self._devices: set[str] = set()

    def __call__(self, value: Value) -> Value:
        self.learn(value)
        return cast(Value, self.apply(value))

    def learn(self, value: Any, field: str = "") -> None:
        if isinstance(value, str):
            if kind := _kind_named_by(field):
                login = _LOGIN.fullmatch(value) if kind == "host" else None
                self.aliases.learn(kind, login[1] if login else value)
            if kind or _FREE_TEXT.fullmatch(field) or "/" in value:
                self.aliases.learn_from(value)
        elif _is_command(value, field):
            self._arguments.replace(value)
        else:
            if field in ("nics", "disks") and isinstance(value, dict):
                self._devices.update(name.lower() for name in value)
            for name, part in _parts(value, field):
                self.learn(part, name)

    def apply(self, value: Any, field: str = "") -> Any:
        if isinstance(value, str):
            if _kind_named_by(field):
                return self.aliases.replace(value)
            if _FREE_TEXT.fullmatch(field):
                return self.aliases.replace(value, self._devices, not _VERSIONS.fullmatch(field))
            return self._term(value, field)
        if _is_command(value, field):
            return self._arguments.replace(value)
        if isinstance(value, Table):
            renamed = value.values.rename(columns=lambda name: self._term(str(name)))
            return replace(value, values=renamed, source=self.text(value.source))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{name: self.apply(v, name) for name, v in _parts(value, field)})
        if isinstance(value, dict):
            keys = (self._term(key) if isinstance(key, str) else key for key in value)
            parts = (self.apply(part, name) for name, part in _parts(value, field))
            return dict(zip(keys, parts, strict=True))
        if type(value) in (list, tuple):
            field = "" if field == "parameters" else field  # their names, which are keys elsewhere
            return type(value)(self.apply(part, field) for part in value)
        return value

    def text(self, text: str) -> str:
        return self.aliases.replace(text)

    def free_text(self, text: str) -> str:
        self.aliases.learn_from(text)
        return self.text(text)

    def spared_in_output(self, command: Sequence[str], output: str) -> tuple[str, ...]:
        """Names to spare in a load's output, for they are also the tool's own words."""
        wanted, hidden = _figures(command, output), self._arguments.replace(command)
        if _figures(hidden, self.text(output)) == wanted:
            return ()
        names = self.aliases.names
        return tuple(
            name
            for name in names
            if re.search(rf"\b{re.escape(name)}\b", output, re.IGNORECASE)
            and _figures(command, self.aliases.replace(output, set(names) - {name})) != wanted
        )

    def _term(self, text: str, field: str = "") -> str:
        if text.isdecimal():
            return text
        spare = self._devices if text.startswith("/") else _Ordinary(self._devices)
        return self.aliases.replace(text, spare, shapes=not _VERSIONS.fullmatch(field))


class _Ordinary(frozenset[str]):
    """The names of devices, and every name that is a plain word or number."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or str(name).isalpha() or str(name).isdecimal()


def _kind_named_by(field: str) -> str | None:
    return next((kind for pattern, kind in _NAMING_FIELDS if pattern.fullmatch(field)), None)


def _is_command(value: Any, field: str) -> bool:
    return field in _COMMAND_FIELDS and isinstance(value, list)


def _parts(value: Any, field: str) -> Iterator[tuple[str, Any]]:
    """Each part, with the name that says what it holds."""
    if isinstance(value, dict):
        for key, part in value.items():
            is_label = field in ("labels", "parameters") and not _kind_named_by(str(key))
            yield field if is_label else str(key), part
    elif type(value) in (list, tuple):
        yield from ((field, part) for part in value)
    elif is_dataclass(value) and not isinstance(value, Table):
        yield from ((item.name, getattr(value, item.name)) for item in fields(value))


def _figures(command: Sequence[str], output: str) -> object:
    run = Run()
    attach_load(run, list(command), output, 0.0, None)
    return run.load and replace(run.load, command=[], output="", peer=None)
