"""/proc/stat: CPU time in ticks, and the totals of interrupts and context switches."""

from narrows.model.inventory import Cpu
from narrows.model.metrics import ALL
from narrows.parsers import kernel
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, whole_cells
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.rounds import read_rounds, starting
from narrows.parsers.formats.signs import Opening, Signs

_TIMES = rf"cpu([0-9]{{0,5}})((?: +{COUNT}){{8,10}})[ \t]*$"
_TOTALS = {"intr": "cpu.interrupts", "ctxt": "cpu.context_switches"}


def _parse(document: Document) -> Reading:
    reading = Reading()
    cells = whole_cells(document, reading, whole=r"^(?!cpu|intr|ctxt)|(?: +\d+){9}")
    key = starting(rf"(?:cpu\d{{0,5}}(?: {COUNT}){{8,10}}$|(?:intr|ctxt) {COUNT}\b)")
    for layout in read_rounds(document, reading, cells, key):
        names = {words[0]: line for line, words in enumerate(layout.words)}
        for name in names.keys() & _TOTALS:
            layout.add(_TOTALS[name], [ALL], layout.figures(names.pop(name), 1))
        cpus = [name.removeprefix("cpu") or ALL for name in names]
        fields = layout.fields(list(names.values()), kernel.CPU_FIELDS, 1)
        for metric, ticks in kernel.cpu_ticks(fields).items() if cpus else ():
            layout.add(metric, cpus, ticks)
        reading.inventory.cpus |= {int(cpu): Cpu() for cpu in cpus if cpu != ALL}
    return reading


FORMAT = linux_format(
    "/proc/stat", "cat /proc/stat", _TIMES, _parse, unfolds=True, passed_over=r"softirq"
)
SIGNS = Signs(openings=(Opening(r"cpu +\d+ \d+ \d+ \d+ ", "snapshot", r"/proc/stat"),))
