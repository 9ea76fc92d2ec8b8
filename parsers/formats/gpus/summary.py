"""Plain `nvidia-smi`: its boxed table, once or repeated."""

import re

import numpy as np
import pyarrow as pa

from narrows.model.inventory import Gpu
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.gpus.figures import MIB, add_gpus, checked, pci_address
from narrows.parsers.formats.grid import labelled_grid
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.text.cells import Cells, latest
from narrows.parsers.text.clock import timestamp
from narrows.parsers.text.stamps import seconds_of

_GPU = re.compile(
    r"\| ++(?P<index>\d{1,3}) +(?P<model>\S[^|\n]{0,40}?) +(?:On|Off|TCC|WDDM) *\| *(?P<bus>\S+)"
    r"[^\n]*\n\s*\| *\S+ +(?P<temperature>\S+) +\S+ +(?P<power>\S+) */ *(?P<power_limit>\S+) *\|"
    r" *(?P<used>\d+(?=MiB)|\S+)(?:MiB)? */ *(?P<total>\S+) *\| *(?P<busy>\S+)[^\n]*"
    r"(?:\n\s*\| ++\| ++\| ++(?P<mig>Enabled))?"
)
_DATE = re.compile(r"\n[ \t]*([A-Z][a-z]{2} [A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \d{4})")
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
    found = list(_GPU.finditer(document.text))
    starts = np.array(list(map(re.Match.start, found)))
    cells = Cells.of_rows(one.groups("") for one in found)
    grid = labelled_grid(document, reading, cells, list(_GPU.groupindex), np.arange(len(found)))
    end = starts.max(initial=0) + 1
    dates = {one.start(): one[1] for one in _DATE.finditer("\n" + document.text, 0, end)}
    if dates:
        times = seconds_of(pa.array(dates.values()), timestamp)
        reading.clock, grid.stamps = "wall", latest(np.array(list(dates)), times, starts)
    gpus = grid.instances("index")
    for index, row in zip(gpus.names, gpus.last_rows(), strict=True):
        model, bus = found[row].group("model", "bus")
        reading.inventory.gpus[index] = Gpu(model=model, pci=pci_address(bus))
    add_gpus(grid, gpus, _CELLS)
    return checked(document, reading)


FORMAT = Format("nvidia-smi", "GPUs", "nvidia-smi", showing(_GPU, "MiB", within=400_000), _parse)
