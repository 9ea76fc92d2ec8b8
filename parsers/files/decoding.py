"""From bytes as they arrive to the text that the tool printed."""

import re
from unicodedata import normalize

import charset_normalizer

from narrows.parsers.files import limits

# Stands on a line of its own where a code fence or a quotation began or ended.
BLOCK_BREAK = "\f"

# What terminals and editors write. Tables hold too few letters to tell rarer ones from these.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_ENCODINGS += ["gb18030", "cp932", "euc_jp", "cp949"]
# The library's default is for prose. Columns of figures look messier than that.
_MOST_MESS = 1.0
# With a colour for every figure, even ASCII looks less like text than its reading as UTF-16 does.
COLOURS = re.compile(rb"\x1b\[[0-9;:?]{0,40}[@-~]|\x1b\(B|\^\[\[[0-9;]{0,40}m")
_CONTROL = re.compile("[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_BINARY_SHARE = 0.02

_ESCAPES = re.compile(
    r"(?:\x1b|\^\[|␛|[#\\]033|\\e|\\x1b)\[[0-9;:?<=>]{0,40}[ -/]?[@-~]"  # colours, however spelled
    r"|\x1b[\]Pk_][^\x07\x1b\n]{0,1000}(?:\x07|\x1b\\)"  # window titles
    r"|\x1b[()][0-9A-Z]|\x1b[=>78MDEHc]"
)
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff]")
# Mail and web pages turn spaces into these. One before three digits is a thousands separator.
_HARD_SPACE = re.compile(r"(?<!\d)[\u00a0\u202f]|[\u00a0\u202f](?!\d{3}(?!\d))")
# East Asian keyboards type these in place of ASCII's.
_FULL_WIDTH = re.compile("[\uff01-\uff5e\u3000]")
# A terminal's session log may put the time before every line.
LOGGED_AT = re.compile(
    r"^\[(?:[\d./-]{8,10}[ T])?\d\d:\d\d:\d\d(?:[.:]\d{1,9})?Z?\] ?", re.MULTILINE
)
LOGGED_LINES = re.compile(rf"{LOGGED_AT.pattern}.*\n+{LOGGED_AT.pattern}", re.MULTILINE)
# People point at the row that matters.
_ARROW = re.compile(r"(?<=[\d%])[ \t]++(?:<[-=<]{2}|<- |←).*")
_QUOTE = re.compile(r" ?>(?: ?>)* ?")
_FENCE = re.compile(
    r"^[ \t]{0,8}(?:```+[\w-]*|~~~[a-z]*|\{(?:code|noformat)[^}\n]{0,40}\}|\[/?(?i:code)\]"
    r"|(?:</?(?:pre|code)>){1,2})[ \t]*$",
    re.MULTILINE,
)


def decode(data: bytes) -> str:
    """Empty if it is text in no encoding."""
    plain = COLOURS.sub(b"", data)
    found = charset_normalizer.from_bytes(
        plain, threshold=_MOST_MESS, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return str(found.best() or "")


def is_text(head: bytes) -> bool:
    # A file that was open during a crash can end in NULs.
    text = decode(head).rstrip("\0")
    return bool(text) and len(_CONTROL.findall(text)) <= max(1, _BINARY_SHARE * len(text))


def clean(text: str, subject: str) -> str:
    """Undo what terminals, mail, chat and editors do to text."""
    if "\n" not in text[:1_000_000]:
        text = text.replace("\r", "\n")
    _check_line_length(text, subject)
    if any(sign in text for sign in ("\x1b", "^[[", "␛", "033[", "\\e[", "x1b[")):
        text = _ESCAPES.sub("", text)
    text = text.replace("\r\n", "\n")
    if "\r" in text or "\b" in text:
        text = "\n".join(_as_displayed(line) for line in text.split("\n"))
    text = _INVISIBLE.sub("", text)
    if not text.isascii():
        text = _FULL_WIDTH.sub(lambda sign: normalize("NFKC", sign[0]), _HARD_SPACE.sub(" ", text))
    if "<" in text or "←" in text:
        text = _ARROW.sub("", text)
    for _ in range(2):  # a log may be quoted, and a quotation logged
        if LOGGED_LINES.search(text[: 2**16]):
            text = LOGGED_AT.sub("", text)
        text = _unquoted(unindented(text))
    return _single_spaced(_FENCE.sub(BLOCK_BREAK, text))


def _check_line_length(text: str, subject: str) -> None:
    start = 0
    while len(text) - start > limits.LINE_BYTES:
        end = text.rfind("\n", start, start + limits.LINE_BYTES + 1)
        if end < 0:
            raise limits.too_large(subject, "one of its lines", limits.LINE_BYTES)
        start = end + 1


def _as_displayed(line: str) -> str:
    """A carriage return starts the line again, and a backspace takes a character back."""
    line = line.rstrip("\r").rpartition("\r")[2]
    if "\b" not in line:
        return line
    shown: list[str] = []
    for character in line:
        if character != "\b":
            shown.append(character)
        elif shown:
            shown.pop()
    return "".join(shown)


def _unquoted(text: str) -> str:
    """A lone line that starts with > is a prompt, so only runs of them are unquoted."""
    if not (text.startswith((">", " >")) or "\n>" in text or "\n >" in text):
        return text
    lines = text.split("\n")
    marks = [_QUOTE.match(line) for line in lines]
    quoted = [bool(mark) for mark in marks]
    if sum(quoted) < 2:
        return text
    throughout = sum(quoted) * 2 > sum(1 for line in lines if line.strip())
    for index, mark in enumerate(marks):
        if mark and (throughout or sum(quoted[max(index - 1, 0) : index + 2]) > 1):
            lines[index] = lines[index][mark.end() :]
    return "\n".join(lines)


def _single_spaced(text: str) -> str:
    """Some mail programs, and a CRLF converted twice, put a blank line after every line."""
    body = text.strip("\n")
    if body.count("\n\n") > 2 and "\n" not in body.replace("\n\n", ""):
        return text.replace("\n\n", "\n")
    return text


def unindented(text: str) -> str:
    """Markdown shows output by indenting all of it."""
    for indent in ("    ", "\t"):
        if not re.search(rf"^(?!{indent})[ \t]*\S", text, re.MULTILINE):
            return re.sub(rf"^{indent}", "", text, flags=re.MULTILINE)
    return text
