"""Fill the templates."""

import os
import traceback
from datetime import UTC, datetime
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from narrows import templates
from narrows.model.errors import InputError, UsageError
from narrows.model.version import VERSION
from narrows.reports.html.content import Result, gather
from narrows.reports.html.filters import FILTERS, printable
from narrows.reports.html.glossary import Glossary
from narrows.reports.html.palette import Palette
from narrows.reports.html.style import Style, data_uri

BUILT_IN = Path(templates.__file__).parent


class _Compiled(jinja2.BytecodeCache):
    """Compiling the templates takes longer than filling them, so a process does it once."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


class Document:
    """One report. Its charts and diagrams are worked out once, for the screen and for paper."""

    def __init__(self, result: Result, style: Style) -> None:
        self._style = style
        self._variables = {
            "report": gather(result),
            "style": style,
            "logo": style.logo_uri(),
            "colours": Palette(style.accent, style.alert),
            "written": _now(),
            "version": VERSION,
        }

    def markup(self, paged: bool) -> str:
        environment = _environment(self._style.templates)
        environment.globals.update(self._variables, paged=paged)
        environment.filters.update(terms_in=Glossary().new_terms_in)
        try:
            return printable(environment.get_template("report.html").render())
        except Exception as error:
            if (place := _place_in(self._style.templates, error)) is None:
                raise
            cause = f"{type(error).__name__}: {error}"
            cure = 'Mend the template. Yours starts with {% extends "narrows/report.html" %}.'
            raise InputError(place, cause, cure) from None


def _environment(overrides: Path | None) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(BUILT_IN)
    own = [jinja2.FileSystemLoader(overrides)] if overrides else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PrefixLoader({"narrows": built_in}), *own, built_in]),
        autoescape=True,
        bytecode_cache=_COMPILED,
        optimized=False,  # folding constants takes longer than the one rendering that it helps
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS, font_uri=_font_uri)
    return environment


def _font_uri(name: str) -> str:
    return data_uri((BUILT_IN / "fonts" / name).read_bytes(), "font/woff")


def _place_in(folder: Path | None, error: Exception) -> str | None:
    """The line of the user's own template that an error came from."""
    if folder is None:
        return None
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename).resolve()
        if file.is_relative_to(Path(folder).resolve()) and file.suffix in (".html", ".css", ".js"):
            return f"{frame.filename}, line {frame.lineno}"
    return str(folder) if isinstance(error, jinja2.TemplateError | UnicodeError) else None


def _now() -> datetime:
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    if not fixed:
        return datetime.now(UTC)
    try:
        return datetime.fromtimestamp(int(fixed), UTC)
    except (ValueError, OverflowError, OSError):
        cure = "Set it to whole seconds since 1970, or unset it."
        raise UsageError("SOURCE_DATE_EPOCH", f"{fixed!r} is not a time", cure) from None
