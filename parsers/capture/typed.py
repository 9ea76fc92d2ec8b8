"""Build dataclasses from a capture's JSON. A value of the wrong type is left out."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from types import NoneType
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import msgspec

from narrows.model.capture.records import Record
from narrows.model.cpu_lists import cpus_from_list
from narrows.model.run import Run

T = TypeVar("T")
Converter = Callable[[Any], Any]
_ORDINALS = list[Annotated[int, msgspec.Meta(ge=0)]]  # of CPUs, rings or inodes
_NUMBERED_KEY = Annotated[int, msgspec.Meta(ge=0, lt=2**16)]  # a CPU or a ring
_TOO_LARGE = {int: 2**64, float: math.inf}
# Equal texts share one list: 2,000 interrupts may each allow 256 CPUs.
_cpus = lru_cache(maxsize=1024)(cpus_from_list)
# A byte that was not UTF-8 on the host is written as half of a surrogate pair.
_ESCAPES = re.compile(rb"\\(?:(\\|ud[89ab]..\\ud[c-f]..)|ud[89a-f]..)", re.IGNORECASE)


def json_text(record: Record) -> str:
    """With a question mark for each byte that was not UTF-8. Raises ValueError."""
    return _ESCAPES.sub(lambda found: found[0] if found[1] else b"?", record.data).decode()


def measurements(kind: type[T], records: Iterable[Record], run: Run) -> Iterator[T]:
    """A bad field costs its whole record, since a default would pass for a measured figure."""
    decode = msgspec.json.Decoder(kind).decode
    for record in records:
        try:
            yield decode(json_text(record))
        except (ValueError, RecursionError):
            run.warn(f"Some of the capture's {record.stream} records could not be used.")


def build(kind: type[T], value: object) -> T:
    """Raises TypeError unless `value` is an object with the fields that have no default."""
    try:
        built: T = _converter(cast(Any, kind))(value)
    except ValueError as error:
        raise TypeError(error) from error
    return built


def build_each(kind: type[T], values: object) -> dict[str, T]:
    return build(dict[str, kind], values)  # type: ignore[valid-type]


@cache
def _converter(kind: Any) -> Converter:
    """msgspec refuses a whole record for one bad field, so records are taken apart here."""
    origin, arguments = get_origin(kind), get_args(kind)
    if hasattr(kind, "__dataclass_fields__"):
        return _of_fields(kind)
    if origin is dict:
        key = _numbered_key if arguments[0] is int else _converter(str)
        return _of_pairs(key, _converter(arguments[1]))
    if NoneType in arguments:
        present = _converter(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is list and arguments[0] is int:
        return _ordinals
    if origin is list:
        item = _converter(arguments[0])
        return lambda value: list(map(item, msgspec.convert(value, list)))
    return _of_scalar(kind)


def _pairs(value: object) -> Iterable[tuple[Any, Any]]:
    if not isinstance(value, dict):
        raise ValueError("expected an object")
    return value.items()


def _of_fields(kind: Any) -> Converter:
    fields = {name: _converter(hint) for name, hint in get_type_hints(kind).items()}

    def converted(value: Any) -> Any:
        found = {}
        for name, item in _pairs(value):
            try:
                found[name] = fields[name](item)
            except (KeyError, TypeError, ValueError):
                continue
        return kind(**found)

    return converted


def _of_pairs(key: Converter, item: Converter) -> Converter:
    def converted(value: Any) -> dict[Any, Any]:
        found = {}
        for name, given in _pairs(value):
            try:
                found[key(name)] = item(given)
            except (TypeError, ValueError):
                continue
        return found

    return converted


def _of_scalar(kind: Any) -> Converter:
    words = get_args(kind)  # of a Literal

    def converted(value: Any) -> Any:
        given = type(value)
        if given is str:  # bytes that were not UTF-8 on the host cannot be printed
            value = value if value.isascii() else value.encode(errors="replace").decode()
        elif given in _TOO_LARGE and not abs(value) < _TOO_LARGE[given]:
            raise ValueError("too large")
        if given is kind or (given is str and value in words):
            return value
        return msgspec.convert(value, kind)

    return converted


def _ordinals(value: Any) -> list[int]:
    return _cpus(value) if isinstance(value, str) else msgspec.convert(value, _ORDINALS)


@lru_cache(maxsize=1024)
def _numbered_key(text: str) -> int:
    return int(msgspec.convert(text, _NUMBERED_KEY, strict=False))
