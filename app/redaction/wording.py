"""Filters for text that mixes what narrows knows with what it does not.

Each replaces addresses and the names met so far. They differ in which other words they let pass.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from narrows.redaction import vocabulary
from narrows.redaction.aliases import ADDRESS, Aliases
from narrows.redaction.names import DEVICE, Names

# A mask of CPUs in a command, a PCI address, a qdisc's handle, and a figure with its unit.
_TECHNICAL = (
    r"(?<=echo )[0-9a-f]{1,8}(?:,[0-9a-f]{8})*(?= [>|])|"
    r"(?:[0-9a-f]{4,5}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]|(?<![\w.:-])[0-9a-f]{1,4}:[0-9a-f]{0,4}"
    r"|\d+(?:\.\d+)?(?:e[-+]?\d\d?|[kKMGT]i?(?:B|b|bit|bps|Hz|pps)?|[mun]?s|B|bit|x|th)|[kMGT]bit|(?:[xvp]|gen|CPU)\d{1,4}"
)
_NO_LETTER_BEFORE, _NO_LETTER_AFTER = r"(?<![^\W_])", r"(?![^\W_])"
# In a sentence: a path, an address of mail or of the web, a domain or a file's name.
_LOCATOR = (
    r"[^\s\"'`(\[<,;]*(?:@|://|\\\w)[^\s\"'`)\]>,;]*\w|(?<![\w/])[~.]*/\w[^\s\"'`)\]>,;]*(?<![.:])"
    r"|(?<![\w.-])[\w-]+(?:[./][\w-]+)*\.[^\W\d][\w-]+"
)
# narrows groups the digits of its own figures, so more than this in a row came from elsewhere.
_LONGEST_FIGURE = 5
# A kernel's or a tool's word has few pieces, as Ch0Read. A secret in hexadecimal has many.
_MOST_PIECES = 4
_LIKE_A_KEY = re.compile(r".*\d{5}.*|(?!.*[A-Za-z]{3}).{7,}")
# Anything shorter turns up in other text by chance.
_SHORTEST_SOUGHT = 2


class Wording:
    def __init__(self, aliases: Aliases, names: Names) -> None:
        self._aliases, self._names = aliases, names
        # Both hold until a new name is met.
        self._pattern = cache(self._compiled)
        self._replaced = lru_cache(maxsize=2**16)(self._replace)
        self._sought: dict[str, str] = {}
        self._names_seen = -1

    def term(self, text: str) -> str:
        """The default: figures, and whole words that narrows knows."""
        if text.startswith("/"):
            return self._names.path(text)
        return self._filtered(text, _is_term)

    def machine(self, text: str) -> str:
        """What a kernel or a counter tool builds from known words and numbers, as mlx5_comp3."""
        if text.startswith("/") and "\n" not in text:
            return self._names.path(text)
        return self._filtered(text, _is_built_from_known)

    def hardware(self, text: str) -> str:
        """A maker's or the kernel's own words, which are the same at every site."""
        return self._filtered(text, bool)

    def version(self, text: str) -> str:
        """Four numbers with dots between them are no address here."""
        start = re.match(r"[\d.-]*(?![^\W_])", text)
        figures = start[0] if start else ""
        return figures + self.machine(text[len(figures) :])

    def sentence(self, text: str) -> str:
        """One that narrows wrote, around names that it did not."""
        return self._filtered(text, _is_own_word, prose=True)

    def authored(self, text: str) -> str:
        """A title or notes, written for this report: plain words stay, or nothing would."""
        return self._filtered(text, _is_plain_word, prose=True)

    def _filtered(self, text: str, passes: Callable[[str], bool], prose: bool = False) -> str:
        if self._names_seen != len(self._aliases.names):
            self._names_seen = len(self._aliases.names)
            self._sought = {name.lower(): alias for name, alias in self._aliases.names.items()}
            self._pattern.cache_clear()
            self._replaced.cache_clear()
        return self._replaced(text, passes, prose)

    def _replace(self, text: str, passes: Callable[[str], bool], prose: bool) -> str:
        def stand_in(found: re.Match[str]) -> str:
            whole = found[0]
            if found["word"]:
                return whole if passes(whole) else self._aliases.word(whole)
            if found["name"]:
                return self._aliases.names.get(whole) or self._sought.get(whole.lower(), "name")
            if found["technical"]:
                return whole
            return (
                self._locator(whole) if prose and found["locator"] else self._aliases.address(found)
            )

        return self._pattern(prose).sub(stand_in, text)

    def _locator(self, text: str) -> str:
        if vocabulary.is_known(text):
            return text
        if text.startswith("/"):
            return self._names.path(text)
        return self._sought.get(text.lower()) or self._aliases.word(text)

    def _compiled(self, prose: bool) -> re.Pattern[str]:
        names = (name for name in self._sought if self._is_sought(name, prose))
        either = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
        devices = (name for name, alias in self._names.devices.items() if name == alias)
        kept = "|".join([*map(re.escape, devices), _TECHNICAL])
        # A name that is only the start of a longer locator must not spare the rest of it.
        whole = r"(?![@/\\]|[.-]\w+[.@]|\.\w)" if prose else ""
        return re.compile(
            rf"{ADDRESS}|(?P<name>{_NO_LETTER_BEFORE}(?i:{either}){_NO_LETTER_AFTER}{whole})"
            rf"|(?P<locator>{_LOCATOR if prose else '(?!)'})"
            rf"|(?P<technical>{_NO_LETTER_BEFORE}(?:{kept}){_NO_LETTER_AFTER})"
            rf"|(?P<word>{vocabulary.WORD.pattern})"
        )

    def _is_sought(self, name: str, prose: bool) -> bool:
        """A host that is called "net" must not change net.core.rmem_max."""
        if self._sought[name] in self._names.devices.values():
            return True
        words = vocabulary.WORD.findall(name)
        if len(name) < _SHORTEST_SOUGHT or all(word.isdecimal() for word in words):
            return False
        telling = self._sought[name].startswith(("host", "user", "domain")) or len(words) > 1
        ordinary = all(map(_is_term, words)) or DEVICE.fullmatch(name)
        return not ordinary or (prose and telling)


def _is_term(word: str) -> bool:
    return word.isdecimal() or vocabulary.is_known(word) or bool(DEVICE.fullmatch(word))


def _is_own_word(word: str) -> bool:
    if word.isdecimal():
        return len(word) <= _LONGEST_FIGURE
    return _is_term(word) or vocabulary.is_known(word.removesuffix("s"))


def _is_plain_word(word: str) -> bool:
    return word.isalpha() or _is_own_word(word)


def _is_built_from_known(word: str) -> bool:
    pieces = vocabulary.PIECE.findall(word)
    if len(pieces) > _MOST_PIECES or _LIKE_A_KEY.fullmatch(word):
        return _is_term(word)
    return all(map(_is_term, pieces)) or _is_term(word)
