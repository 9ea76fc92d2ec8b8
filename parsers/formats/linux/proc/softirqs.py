"""/proc/softirqs. It has a column for every possible CPU, so it does not tell which exist."""

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.linux.proc.cpu_columns import SOFTIRQS, cpu_heading, cpu_table
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds

_WIDTH = 32


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading)
    cpus: list[str] = []
    for layout in read_rounds(document, reading, cells, cpu_table(rf"{SOFTIRQS}(?: {COUNT})+$")):
        for line, words in enumerate(layout.words):
            if heading := cpu_heading(" ".join(words)):
                cpus = heading
            elif len(cpus := cpus or list(map(str, range(len(words) - 1)))) == len(words) - 1:
                names = [f"{words[0][:-1]}/{cpu}" for cpu in cpus]
                layout.add(
                    "softirq.count", names, layout.figures(line, range(1, len(words))), _WIDTH
                )
    return reading


FORMAT = linux_format(
    "/proc/softirqs", "cat /proc/softirqs", r"NET_[RT]X:[ \t]+\d", _parse, unfolds=True
)
