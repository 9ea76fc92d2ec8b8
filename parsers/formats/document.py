"""What a format's parser is given."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from narrows.model.inventory import UNNAMED_NIC
from narrows.parsers.text.cells import Cells, lines_of
from narrows.parsers.text.folding import Aside, unfolded

_SECONDS = re.compile(r"\d{1,6}(?:\.\d+)?")


@dataclass(frozen=True)
class Document:
    """One tool's output: a whole file, or one command's part of a transcript."""

    name: str  # for messages
    text: str  # decoded, with LF line ends, and without colour codes, quoting or fences
    command: tuple[str, ...] = ()  # from the prompt or a sosreport's file name, without sudo
    device: str | None = None  # the interface that the command or the file's name gives
    taken_at: float | None = None  # wall-clock seconds, from a `date` line
    driver: str | None = None  # of `device`, from an `ethtool -i` among the same inputs
    # The bulk of a long output, which `text` lacks. `cells` and `whole` have it.
    aside: Aside = field(default_factory=dict, compare=False, repr=False)
    _cells: dict[object, Cells] = field(default_factory=dict, init=False, compare=False, repr=False)

    def pieces(self) -> Iterator[bytes]:
        return unfolded(self.text, self.aside)

    def lines(self) -> Iterator[Any]:
        """As Arrow strings, a stretch at a time."""
        return map(lines_of, self.pieces())

    def whole(self) -> "Document":
        if not self.aside:
            return self
        return replace(self, text="".join(map(bytes.decode, self.pieces())), aside={})

    def cells(
        self,
        delimiter: str | None = None,
        end: int | None = None,
        edit: Callable[[bytes], bytes] = bytes,
    ) -> Cells:
        """Of the text up to `end`. The formats of a loop's several tools share them."""
        key = (delimiter, len(text := self.text[:end]), edit)
        if key not in self._cells:
            self._cells[key] = Cells(map(edit, unfolded(text, self.aside)), delimiter)
        return self._cells[key]

    def drop_cells(self) -> None:
        """For a format that has taken its figures, and needs the room."""
        self._cells.clear()

    def edited(self, pattern: str, replacement: str) -> "Document":
        """For an oddity that runs through a whole output, and so shows in `text`."""
        marks = "|".join(map(re.escape, self.aside))
        parts = re.split(f"({marks})", self.text) if marks else [self.text]
        parts[::2] = (re.sub(pattern, replacement, one, flags=re.MULTILINE) for one in parts[::2])
        if (text := "".join(parts)) == self.text:
            return self
        edit, new = re.compile(pattern.encode(), re.MULTILINE).sub, replacement.encode()
        aside = {mark: [edit(new, one) for one in rows] for mark, rows in self.aside.items()}
        return replace(self, text=text, aside=aside)

    @property
    def nic(self) -> str:
        return self.device or UNNAMED_NIC

    def has_flag(self, letter: str) -> bool:
        return any(re.fullmatch(rf"-\w*{letter}\w*", word) for word in self.command)

    def option(self, letter: str) -> list[str]:
        """The values that the command gives a short option."""
        words, cluster = self.command, re.compile(rf"-[A-Za-z]*?{letter}(.*)")
        matches = ((cluster.fullmatch(word), at) for at, word in enumerate(words))
        return [match[1] or "".join(words[at + 1 : at + 2]) for match, at in matches if match]

    @property
    def interval(self) -> float | None:
        """The INTERVAL of a command that ends in `INTERVAL [COUNT]`."""
        words = []
        for word in self.command[1:]:
            if word[:1] in "|>&;" or word.startswith("2>"):
                break
            words.append(word)
        numbers = []
        while words and _SECONDS.fullmatch(words[-1]):
            numbers.append(float(words.pop()))
        return (numbers[:2][-1] or None) if numbers else None
