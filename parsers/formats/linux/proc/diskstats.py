"""/proc/diskstats: requests, sectors and busy time of each block device."""

from narrows.parsers import kernel
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds, starting

_ROW = (
    rf"\d{{1,4}} +\d{{1,7}} ([a-z][\w!/-]+)((?: {COUNT}){{11}}(?:(?: \d+){{4}}|(?: \d+){{6}})?) *$"
)


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, whole=r"[a-z]\S*(?: \d+){12}")
    for layout in read_rounds(document, reading, cells, starting(_ROW)):
        disks = [words[2] for words in layout.words]
        fields = layout.fields(range(len(disks)), kernel.DISK_FIELDS, 3)
        for metric, totals in kernel.disk_counts(fields).items():
            layout.add(metric, disks, totals)
    return reading


FORMAT = linux_format("/proc/diskstats", "cat /proc/diskstats", _ROW, _parse, unfolds=True)
