"""What makes a report the sender's own: names, logo, notes, paper, colours and templates."""

import base64
import io
import re
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from PIL import Image

from narrows.model.errors import InputError, UsageError

PAPERS = ("a4", "letter")
# Either is embedded whole, and the HTML has to stay small enough to mail.
MAX_ATTACHMENT_BYTES = 2 * 2**20
_COLOURS = ("accent", "alert")
_IMAGE_TYPES = (
    (re.compile(rb"\x89PNG\r\n"), "image/png"),
    (re.compile(rb"\xff\xd8\xff"), "image/jpeg"),
    (re.compile(rb"(\xef\xbb\xbf)?\s*(<[?!].{0,2000}?)?<svg[\s>]", re.DOTALL), "image/svg+xml"),
)


@dataclass(frozen=True)
class Style:
    title: str | None = None
    customer: str | None = None
    author: str | None = None
    logo: Path | None = None  # PNG, JPEG or SVG
    notes: str | None = None  # Markdown text
    footer: str | None = None
    paper: str = "a4"
    accent: str = "#1d5a9e"
    alert: str = "#b4281e"  # marks the limit
    templates: Path | None = None  # a folder whose files stand in for the built-in ones
    redacted: bool = False  # say that names are stand-ins; it replaces none itself

    def __post_init__(self) -> None:
        if self.paper not in PAPERS:
            raise UsageError("paper", f"{self.paper!r} is not a known size", "Use a4 or letter.")
        for name in _COLOURS:
            colour = getattr(self, name)
            if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
                raise UsageError(name, f"{colour!r} is not a colour", 'Write it as "#1d5a9e".')
        if self.templates is not None and not Path(self.templates).is_dir():
            cure = "Name the folder that holds your report.html or custom.css."
            raise UsageError(str(self.templates), "not a folder", cure)

    def logo_uri(self) -> str | None:
        if self.logo is None:
            return None
        content = _read(Path(self.logo))
        for signature, media_type in _IMAGE_TYPES:
            if signature.match(content):
                if not _is_sound(content, media_type):
                    raise InputError(str(self.logo), "the image is damaged", "Save it again.")
                return data_uri(content, media_type)
        raise InputError(str(self.logo), "not a PNG, JPEG or SVG image", "Convert the logo to one.")


def _is_sound(image: bytes, media_type: str) -> bool:
    try:
        if media_type == "image/svg+xml":
            ElementTree.fromstring(image)
        else:
            Image.open(io.BytesIO(image)).load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return False
    return True


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def load_style(path: Path) -> Style:
    """A settings file in TOML. Paths in it are relative to its own folder."""
    try:
        settings: dict[str, Any] = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        cure = 'Write one setting on each line, as: author = "Example Ltd"'
        raise InputError(str(path), f"not valid TOML ({error})", cure) from None
    known = [field.name for field in fields(Style) if field.name != "redacted"]
    for name, value in settings.items():
        if name not in known:
            raise InputError(str(path), f"unknown setting {name!r}", f"Use {', '.join(known)}.")
        if not isinstance(value, str):
            raise InputError(str(path), f"{name} is not text", "Put its value in quotes.")
    for name in {"logo", "notes", "templates"} & settings.keys():
        settings[name] = path.parent / Path(settings[name]).expanduser()
    if "notes" in settings:
        settings["notes"] = read_text(settings["notes"])
    if "paper" in settings:
        settings["paper"] = settings["paper"].lower()
    try:
        return Style(**settings)
    except UsageError as error:
        raise InputError(str(path), f"{error.subject}: {error.cause}", error.cure) from None


def read_text(path: Path) -> str:
    try:
        return _read(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(str(path), "not UTF-8 text", "Save it as UTF-8.") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_ATTACHMENT_BYTES + 1)
    except OSError as error:
        raise InputError(str(path), error.strerror or "unreadable", "Check the path.") from None
    if len(content) > MAX_ATTACHMENT_BYTES:
        cause = f"larger than {MAX_ATTACHMENT_BYTES >> 20} MiB"
        raise InputError(str(path), cause, "Use a smaller file: it is embedded in the report.")
    return content
