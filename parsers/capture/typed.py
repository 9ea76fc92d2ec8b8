"""Build dataclasses from a capture's JSON. A value of the wrong type is left out."""

import dataclasses
import math
import re
import types
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
Converter = Callable[[Any], Any]  # raises TypeError or ValueError
MOST_CPUS = 8192  # as Linux allows
_MOST_RINGS = 2**16


def build(kind: type[T], value: object) -> T:
    """Raises TypeError unless `value` is an object with the fields that have no default."""
    built: T = _converter(cast(Any, kind))(value)
    return built


def build_each(kind: type[T], values: object) -> dict[str, T]:
    built: dict[str, T] = _mapping(_text, _converter(cast(Any, kind)))(values)
    return built


@cache
def _converter(kind: Any) -> Converter:
    origin, arguments = get_origin(kind), get_args(kind)
    if dataclasses.is_dataclass(kind):
        return _record(kind)
    if origin in (types.UnionType, Union):
        inner = _converter(arguments[0])
        return lambda value: None if value is None else inner(value)
    if origin is Literal:
        return lambda value: arguments[arguments.index(value)]
    if origin is dict:
        return _mapping(_numeral if arguments[0] is int else _text, _converter(arguments[1]))
    if origin is list:
        is_cpus = arguments[0] is int
        item = _ordinal if is_cpus else _converter(arguments[0])
        return lambda value: (
            _cpus(value)
            if is_cpus and isinstance(value, str)
            else [item(each) for each in _exactly(list, value)]
        )
    return {str: _text, float: _number, int: _integer}.get(kind, lambda v: _exactly(kind, v))


def _record(kind: Any) -> Converter:
    fields = {name: _converter(hint) for name, hint in get_type_hints(kind).items()}

    def convert(value: Any) -> Any:
        found = {}
        for name, item in _exactly(dict, value).items():
            try:
                found[name] = fields[name](item)
            except (TypeError, ValueError, KeyError):
                continue
        return kind(**found)

    return convert


def _mapping(key: Converter, item: Converter) -> Converter:
    def convert(value: Any) -> Any:
        found = {}
        for name, each in _exactly(dict, value).items():
            try:
                found[key(name)] = item(each)
            except (TypeError, ValueError):
                continue
        return found

    return convert


def _exactly(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError(f"not a {kind.__name__}")
    return value


def _text(value: Any) -> str:
    """Bytes that were not UTF-8 on the host, in a file's name say, cannot be printed."""
    text: str = _exactly(str, value)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _integer(value: Any) -> int:
    if abs(_exactly(int, value)) >= 2**64:
        raise ValueError("too large")
    return int(value)


def _ordinal(value: Any) -> int:
    """The number of a CPU, a ring or an inode."""
    if _integer(value) < 0:
        raise ValueError("negative")
    return int(value)


def _numeral(key: str) -> int:
    """A CPU's or a ring's number, as an object's key."""
    if not 0 <= int(key) < _MOST_RINGS:
        raise ValueError("no CPU or ring has this number")
    return int(key)


def _number(value: Any) -> float:
    number = float(_integer(value)) if type(value) is int else float(_exactly(float, value))
    if not math.isfinite(number):
        raise ValueError("not finite")
    return number


@lru_cache(maxsize=1024)
def _cpus(text: str) -> list[int]:
    """From "0-3,8". Equal texts share one list: 2,000 interrupts may each allow 256 CPUs."""
    cpus: list[int] = []
    for first, last in re.findall(r"(\d{1,9})(?:-(\d{1,9}))?", text):
        if max(int(last or first), len(cpus)) >= MOST_CPUS:
            raise ValueError("too many CPUs")
        cpus += range(int(first), int(last or first) + 1)
    return cpus
