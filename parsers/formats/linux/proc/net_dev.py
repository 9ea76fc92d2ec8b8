"""/proc/net/dev: every interface's bytes, packets, errors and drops."""

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, named_nic, whole_cells
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds, starting
from narrows.parsers.formats.signs import Opening, Signs

_ROW = rf"(?![0-9a-f]{{1,3}}:|\d+:|[^a-z]+:)([^\s:/]{{1,15}}): ?(?:{COUNT}\s+){{15}}{COUNT}$"
# Where grep has taken the heading: 16 columns could also be a table of 16 CPUs.
_SIGN = r"face *\|bytes +packets +errs|(?![0-9a-f]{2,3}:)[a-z][^\s:/]{1,14}: *(?:\d+ +){15}\d+ *$"
_FIRST_COLUMNS = {"rx": 0, "tx": 8}


def _parse(document: Document) -> Reading:
    reading = Reading()
    # Old kernels leave no blank before a long figure.
    document = document.edited(r":(?=\d{3,} )", ": ")
    # The last column is not used, so it does no harm if that is cut.
    cells = whole_cells(document, reading, whole=r": *(?:\d+ +){15}\d|\D$")
    for layout in read_rounds(document, reading, cells, starting(_ROW)):
        nics = [words[0].removesuffix(":") for words in layout.words]
        for name in nics:
            named_nic(reading.inventory, name)
        for way, first in _FIRST_COLUMNS.items():
            for place, what in enumerate(("bytes", "packets", "errors", "drops"), first + 1):
                layout.add(f"nic.{way}_{what}", nics, layout.figures(range(len(nics)), place))
    return reading


FORMAT = linux_format("/proc/net/dev", "cat /proc/net/dev", _SIGN, _parse, unfolds=True)
SIGNS = Signs(openings=(Opening(r"Inter-\|\s+Receive", "snapshot", r"/proc/net/dev"),))
