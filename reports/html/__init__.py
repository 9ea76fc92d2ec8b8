"""The customer's report: one HTML file here, and the PDF in `pdf`."""

from narrows.reports.html.content import Result
from narrows.reports.html.document import Document
from narrows.reports.html.style import Style, load_style

__all__ = ["Document", "Result", "Style", "load_style", "render"]


def render(result: Result, style: Style | None = None) -> str:
    return Document(result, style or Style()).markup(paged=False)
