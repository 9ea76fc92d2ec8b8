"""numastat with no options: pages allocated on each node, and by whom."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format, whole_cells
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_repeats
from narrows.parsers.formats.signs import Opening, Signs

_METRICS = {"local_node": "numa.local", "other_node": "numa.remote", "numa_miss": "numa.miss"}
_HEADING = r"node\d+(?:[ \t]+node\d+)*"


def _parse(document: Document) -> Reading:
    reading, nodes = Reading(), list[str]()
    for layout in read_repeats(document, reading, whole_cells(document, reading), _HEADING):
        # With many nodes the table is folded to the terminal's width, under further headings.
        for line, words in enumerate(layout.words):
            if re.fullmatch(_HEADING, " ".join(words)):
                nodes = [word.removeprefix("node") for word in words]
            elif words[0] in _METRICS and len(words) == len(nodes) + 1:
                layout.add(_METRICS[words[0]], nodes, layout.figures(line, range(1, len(words))))
    return reading


FORMAT = linux_format(
    "numastat", "numastat", rf"{_HEADING}\s*\n\s*numa_hit\b", _parse, unfolds=True
)
SIGNS = Signs("numastat", "instant", openings=(Opening(r"node0(?:\s+node\d+)*\s*$", "snapshot"),))
