"""What the Linux formats share: whole lines and interface names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from narrows.model.errors import InputError
from narrows.model.inventory import Inventory, Nic
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading, system_format
from narrows.parsers.text.cells import Cells

# No counter is longer than 2**64, and Python refuses to convert thousands of digits.
COUNT = r"[0-9]{1,20}"

# Every format shows itself well within this, and a sosreport holds logs of any size.
_HEAD = 2**18

_SOFTWARE_INTERFACE = re.compile(
    r"lo|(?:veth|virbr|vnet|docker|br-|tap|tun|dummy|cni|cali|flannel|lxc|vxlan|wg)\S*"
)


def linux_format(
    name: str,
    command: str,
    recognises: str | Callable[[Document], bool],
    parse: Callable[[Document], Reading],
    unfolds: bool = False,
    passed_over: str = "",
) -> Format:
    """`recognises` may be a regular expression that some line starts with, after its indent."""

    sign = LineStart(recognises) if isinstance(recognises, str) else None

    def recognises_by_head(document: Document) -> bool:
        head = document.text[:_HEAD]
        if callable(recognises):
            return recognises(document if len(head) < _HEAD else replace(document, text=head))
        return bool(sign and sign.search(head))

    return system_format("Linux", name, command, recognises_by_head, parse, unfolds, passed_over)


class LineStart:
    """A regular expression that a line starts with, after its indent.

    Searching for the line end before it is many times quicker than trying ^ at each character.
    """

    def __init__(self, start: str) -> None:
        self.line = re.compile(rf"[ \t]*+(?:{start})", re.MULTILINE)
        self._later = re.compile(rf"\n{self.line.pattern}", re.MULTILINE)

    def search(self, text: str) -> re.Match[str] | None:
        return self.line.match(text) or self._later.search(text)

    def count(self, text: str) -> int:
        return len(self._later.findall(f"\n{text}"))


def unusable(document: Document, cause: str, command: str) -> InputError:
    return InputError(document.name, cause, f"Send the whole output of `{command}`.")


def whole_text(document: Document, reading: Reading, whole: str = r"\D$") -> str:
    """A last line with no line end may stop inside a number. It is kept only if `whole` matches."""
    start = document.text.rfind("\n") + 1
    last = document.text[start:]
    if not last.strip() or re.search(whole, last):
        return document.text
    reading.warnings.append(
        f"{document.name}: the last line has no line end and may be cut short, so it was left out."
    )
    return document.text[:start]


def whole_lines(document: Document, reading: Reading, whole: str = r"\D$") -> list[str]:
    """The whole lines that are not blank, stripped on the right."""
    lines = whole_text(document, reading, whole).split("\n")
    return [stripped for line in lines if (stripped := line.rstrip())]


def whole_cells(
    document: Document,
    reading: Reading,
    whole: str = r"\D$",
    delimiter: str | None = None,
    edit: Callable[[bytes], bytes] = bytes,
) -> Cells:
    return document.cells(delimiter, len(whole_text(document, reading, whole)), edit)


def paths_apart(piece: bytes) -> bytes:
    """An edit: the colon that grep puts after a path becomes a blank. Those of a time stay."""
    text = np.frombuffer(piece, np.uint8).copy()
    colons = np.flatnonzero(text == ord(":"))
    text[colons[text[colons - 1] >= ord("a")]] = ord(" ")
    return text.tobytes()


def without_last_word(document: Document) -> Document:
    """For a long line of many counters: give up the one that may be cut, and keep the rest."""
    return replace(document, text=document.text.rpartition(" ")[0] + "\n")


def fields(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The name and value of each `name: value` line."""
    for line in lines:
        name, colon, value = line.partition(":")
        if colon:
            yield name.strip(), value.strip()


def integer(text: str | None) -> int | None:
    """The whole number that starts a value, as in "1000 Mbps"."""
    match = re.match(rf"\s*({COUNT})(?![0-9])", text or "")
    return int(match[1]) if match else None


def named_nic(inventory: Inventory, name: str) -> Nic:
    """The entry for an interface of which only the name is known."""
    nic = inventory.nic(name)
    nic.virtual = nic.virtual or bool(_SOFTWARE_INTERFACE.fullmatch(name))
    return nic
