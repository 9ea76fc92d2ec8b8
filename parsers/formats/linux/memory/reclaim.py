"""/proc/vmstat: reclaim, swapping, and evicted pages that were read back."""

import re

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, LineStart, linux_format, whole_cells
from narrows.parsers.formats.linux.memory.capacity import PAGE_BYTES
from narrows.parsers.formats.linux.proc.cgroup_memory import is_cgroups
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds, starting
from narrows.parsers.formats.signs import Opening, Signs

# Old kernels count scans by zone. pgscan_anon and pgscan_file count the same pages again.
_COUNTERS = {
    r"pgscan_(?:kswapd|direct)(?!_throttle)\w*": ("ram.scanned", 1),
    r"workingset_refault\w*": ("ram.refaults", PAGE_BYTES),
    "pswpin": ("ram.swap_in", PAGE_BYTES),
    "pswpout": ("ram.swap_out", PAGE_BYTES),
}
_SIGN = LineStart(r"(?:nr_free_pages|pswpin|pswpout|pgscan_(?:kswapd|direct)\w*) \d")


def _parse(document: Document) -> Reading:
    reading = Reading()
    key = starting(rf"({'|'.join(_COUNTERS)}) {COUNT}$")
    for layout in read_rounds(document, reading, whole_cells(document, reading), key):
        for name, (metric, scale) in _COUNTERS.items():
            if lines := [n for n, words in enumerate(layout.words) if re.fullmatch(name, words[0])]:
                layout.add(metric, [ALL], layout.figures(lines, 1).sum(axis=1)[:, None] * scale)
    return reading


def _recognises(document: Document) -> bool:
    return bool(_SIGN.search(document.text)) and not is_cgroups(document)


FORMAT = linux_format("/proc/vmstat", "cat /proc/vmstat", _recognises, _parse, unfolds=True)
SIGNS = Signs(openings=(Opening(r"nr_free_pages \d", "snapshot", r"/proc/vmstat"),))
