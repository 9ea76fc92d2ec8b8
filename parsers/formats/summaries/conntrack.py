"""`conntrack -S`: each CPU's failures to track a connection."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.summaries.common import add_worst
from narrows.parsers.text.cells import replacing

_SIGN = r"cpu=\d+\s.*\binsert_failed=\d+ +drop=\d+ +early_drop=\d+ "
_ROW = re.compile(r"^cpu (?P<cpu>\d+) .*\binsert_failed (?P<failed>\d+) .*_drop (?P<early>\d+) ")


def _parse(document: Document) -> Reading:
    grid = matched_grid(document, Reading(), document.cells(edit=replacing({}, "=")), _ROW)
    failures = {"{}/insert_failed": grid.figures("failed"), "{}/early_drop": grid.figures("early")}
    add_worst(grid, "conntrack.failures", failures, grid.instances("cpu"))
    return grid.reading


FORMAT = linux_format("conntrack -S", "conntrack -S", _SIGN, _parse, unfolds=True)
