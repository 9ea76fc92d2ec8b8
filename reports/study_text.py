"""Paragraphs and tables for sweeps and comparisons in the terminal."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from narrows.reports.terminal import safe

_GAP = "  "
# A longer cell runs on, so that one kernel command line does not push a whole column aside.
_WIDEST_COLUMN = 44


def print_lines(
    console: Console,
    lines: Sequence[str],
    heading: str | None = None,
    style: str = "",
    verbatim: bool = False,
) -> None:
    """Under a heading, the lines are a list. Verbatim ones are not wrapped, so they paste."""
    if heading and lines:
        console.print()
        console.print(safe(heading, "bold"), soft_wrap=True)
    lead = "" if heading is None else "  " if verbatim else "  - "
    for line in lines:
        text = safe(line, style)
        parts = [text] if verbatim else text.wrap(console, max(console.width - len(lead), 20))
        for index, part in enumerate(parts):
            part.rstrip()
            console.print(Text(" " * len(lead) if index else lead) + part, soft_wrap=True)


def print_grid(
    console: Console, headings: list[str], rows: list[list[str]], text_columns: tuple[int, ...]
) -> None:
    """One line for each row, however narrow the terminal, so that no figure is cut or folded."""
    if not rows:
        return
    cells = [[safe(cell).plain for cell in row] for row in (headings, *rows)]
    widths = [
        min(max(map(cell_len, column)), _WIDEST_COLUMN) for column in zip(*cells, strict=True)
    ]
    console.print()
    for index, row in enumerate(cells):
        padded = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            room = " " * (width - cell_len(cell))
            padded.append(cell + room if column in text_columns else room + cell)
        console.print(Text(_GAP.join(padded).rstrip(), "" if index else "bold"), soft_wrap=True)
