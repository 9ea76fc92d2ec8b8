"""Find the formats: every module under parsers/formats that defines FORMAT or SIGNS."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache
from types import ModuleType

from narrows.parsers import formats
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format
from narrows.parsers.formats.signs import Signs


@cache
def _modules(package: ModuleType) -> tuple[ModuleType, ...]:
    found = pkgutil.walk_packages(package.__path__, package.__name__ + ".")
    return tuple(importlib.import_module(module.name) for module in found)


@cache
def all_formats(package: ModuleType = formats) -> tuple[Format, ...]:
    return tuple(module.FORMAT for module in _modules(package) if hasattr(module, "FORMAT"))


@cache
def all_signs(package: ModuleType = formats) -> tuple[Signs, ...]:
    return tuple(module.SIGNS for module in _modules(package) if hasattr(module, "SIGNS"))


def formats_of(document: Document, among: Iterable[Format] | None = None) -> list[Format]:
    """Several may match: a pasted file can hold more than one tool's output."""
    return [one for one in (all_formats() if among is None else among) if one.recognises(document)]
