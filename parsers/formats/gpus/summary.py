"""Plain `nvidia-smi`: its boxed table, once or repeated."""

import re
from collections.abc import Iterator

from narrows.model.inventory import Gpu
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.gpus.figures import MIB, Row, add_gpus, checked, grid_of, pci_address
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.text.clock import timestamp

_GPU = re.compile(
    r"\| +(?P<index>\d{1,3}) +(?P<model>\S[^|\n]{0,40}?) +(?:On|Off|TCC|WDDM) *\| *(?P<bus>\S+)"
    r"[^\n]*\n\s*\| *\S+ +(?P<temperature>\S+) +\S+ +(?P<power>\S+) */ *(?P<power_limit>\S+) *\|"
    r" *(?P<used>\S+) */ *(?P<total>\S+) *\| *(?P<busy>\S+)[^\n]*"
    r"(?:\n\s*\| +\| +\| +(?P<mig>Enabled))?"
)
_DATE = re.compile(r"^[ \t]*([A-Z][a-z]{2} [A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \d{4})", re.M)
_CELLS = {
    "temperature": ("temperature", 1.0),
    "power": ("power", 1.0),
    "power_limit": ("power_limit", 1.0),
    "used": ("memory_used", MIB),
    "total": ("memory_bytes", MIB),
    "busy": ("busy", 0.01),
    "mig": ("partitioned", 1.0),
}


def _parse(document: Document) -> Reading:
    reading = Reading()
    grid = grid_of(document, reading, list(_rows(document.text, reading)))
    add_gpus(grid, grid.instances("gpu"), _CELLS)
    return checked(document, reading)


def _rows(text: str, reading: Reading) -> Iterator[Row]:
    at, read, last = None, 0, {}
    for found in _GPU.finditer(text):
        if dates := _DATE.findall(text, read, found.start()):
            reading.clock, at = "wall", timestamp(dates[-1])
        read, last[found["index"]] = found.end(), found
        yield Row(found["index"], found.groupdict(""), at)
    for index, found in last.items():
        reading.inventory.gpus[index] = Gpu(model=found["model"], pci=pci_address(found["bus"]))


FORMAT = Format("nvidia-smi", "GPUs", "nvidia-smi", showing(_GPU, "MiB", within=400_000), _parse)
