"""The words that narrows itself prints or looks for.

They are gathered from the strings in its own code. A word that is there can give no site away, and
a word that is not there cannot matter to a diagnosis, so new code needs no list brought up to date.
"""

import pkgutil
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.abc import InspectLoader
from types import CodeType

import narrows

WORD = re.compile(r"[^\W_]+")
# Ch0Read is Ch, 0 and Read.
PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\dA-Za-z_]+")
_PATTERN_ESCAPE = re.compile(r"\\[A-Za-z]")


def is_known(text: str) -> bool:
    """A word, an identifier such as rmem_max, or a dotted name or a path, in any case."""
    return text.lower() in _vocabulary()


@cache
def _vocabulary() -> frozenset[str]:
    strings = set(_package_strings(narrows.__path__, "narrows."))
    text = _PATTERN_ESCAPE.sub(" ", " ".join(set(" ".join(strings).split())))
    words = set(WORD.findall(text))
    dotted = re.findall(r"/?[\w-]+(?:[./][\w-]+)+", text)
    found = (*words, *PIECE.findall(" ".join(words)), *re.findall(r"\w+", text), *dotted)
    return frozenset(map(str.lower, found))


def _package_strings(path: Iterable[str], prefix: str) -> Iterator[str]:
    """Nothing is imported."""
    for module in pkgutil.iter_modules(path, prefix):
        spec = module.module_finder.find_spec(module.name, None)
        if spec and isinstance(spec.loader, InspectLoader):
            yield from _strings(spec.loader.get_code(module.name))
            yield from _package_strings(spec.submodule_search_locations or [], module.name + ".")


def _strings(code: CodeType | None) -> list[str]:
    constants: list[object] = [code]
    for constant in constants:
        if isinstance(constant, CodeType):
            constants += constant.co_consts
        elif isinstance(constant, (tuple, frozenset)):
            constants += constant
    return [constant for constant in constants if isinstance(constant, str)]
