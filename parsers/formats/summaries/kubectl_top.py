"""`kubectl top nodes`. The pods' table gives no limits to hold its figures against."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import LineStart
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.formats.summaries.common import HEAD, add_worst
from narrows.parsers.text.cells import replacing

_ROW = re.compile(r"^(?P<node>\S+) +\d+m +(?P<CPU>\d{1,4})% +\d+Mi? +(?P<memory>\d{1,4})%")
_SIGN = LineStart(_ROW.pattern[1:])


def _parse(document: Document) -> Reading:
    grid = matched_grid(document, Reading(), document.cells(edit=replacing({"Mi ": "M "})), _ROW)
    shares = {f"{{}}/{name}": grid.figures(name) / 100 for name in ("CPU", "memory")}
    add_worst(grid, "node.use", shares, grid.instances("node"))
    return grid.reading


def _recognises(document: Document) -> bool:
    return bool(_SIGN.search(document.text[:HEAD]))


FORMAT = Format("kubectl top", "Linux", "kubectl top nodes", _recognises, _parse, unfolds=True)
