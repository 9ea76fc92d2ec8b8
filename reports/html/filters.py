"""The filters that templates may use."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markupsafe import Markup, escape

from narrows.analyzers import phrases
from narrows.analyzers.stations import KIND_NAMES
from narrows.model import units
from narrows.reports import work_text
from narrows.reports.html import wording
from narrows.reports.html.glossary import limit_in_words
from narrows.reports.html.shell_lines import condense, fold

# Control characters, overrides of the writing direction, and bytes that were not text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_HEADING = re.compile(r'<h2 id="([^"]+)"[^>]*>(.*?)</h2>', re.DOTALL)
_CODE = re.compile(r"`([^`\n]+)`")
# A line would otherwise break inside a word of code, or after a flag's dashes.
_LONGEST_UNBROKEN = 26
_FLAG = re.compile(rf"(?<!\S)-[\w-]{{1,{_LONGEST_UNBROKEN}}}")
# The report's own title and section headings take the levels above.
_NOTES_HEADING_LEVEL = 3


def printable(page: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", page.replace("\r\n", "\n"))


def prose(text: str) -> Markup:
    """A sentence from the analysis, with `commands` set as code."""
    return Markup(_CODE.sub(lambda found: _code(found[1]), str(escape(text))))


def code(text: str) -> Markup:
    return Markup(_code(str(escape(text))))


def _code(escaped: str) -> str:
    if len(escaped) <= _LONGEST_UNBROKEN:
        return f'<code class="unbroken">{escaped}</code>'
    return "<code>" + _FLAG.sub(r'<span class="unbroken">\g<0></span>', escaped) + "</code>"


def markdown(text: str) -> Markup:
    """Markup in it stays text, and images are not loaded."""
    from markdown_it import MarkdownIt  # slow to import, and few reports have notes

    parser = MarkdownIt("js-default").disable("image")
    tokens = parser.parse(text)
    headings = [token for token in tokens if token.type.startswith("heading_")]
    top = min((int(token.tag[1]) for token in headings), default=1)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - top + _NOTES_HEADING_LEVEL, 6)}"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def headings(body: str) -> Sequence[tuple[str, Markup]]:
    """The id and title of each section, so that the contents follow whatever a template adds."""
    return [(anchor, Markup(title)) for anchor, title in _HEADING.findall(str(body))]


FILTERS: dict[str, Callable[..., Any]] = {
    "capital": wording.capital,
    "code": code,
    "condense": condense,
    "counted": phrases.counted,
    "duration": units.duration,
    "estimate": work_text.estimate,
    "first_sentence": wording.first_sentence,
    "fold": fold,
    "function_name": wording.function_name,
    "gap_names": wording.gap_names,
    "gain": phrases.gain,
    "headings": headings,
    "kind_name": KIND_NAMES.get,
    "limit_in_words": limit_in_words,
    "limit_name": wording.limit_name,
    "listed": phrases.listed,
    "lowered": wording.lowered,
    "markdown": markdown,
    "number": units.number,
    "operation": work_text.operation,
    "percent": units.percent,
    "prose": prose,
    "quantity": units.quantity,
    "sentence": wording.sentence,
    "shorten": wording.shorten,
    "span": work_text.span,
    "use": wording.use,
    "work_range": work_text.work_range,
}
