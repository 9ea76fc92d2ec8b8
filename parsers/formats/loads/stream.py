"""STREAM. On all cores, its Triad rate is the ceiling of the host's memory."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import Result, find
from narrows.parsers.formats.reading import Format, Reading, showing

_HEADING = re.compile(r"Function\s+(?:Best )?Rate \(?MB/s")
_KERNELS = ("Copy", "Scale", "Add", "Triad")


def parse(document: Document) -> Reading:
    runs = common.split_runs(document.text, "STREAM version")
    reading = common.reading_of(document, "STREAM", map(_result, runs))
    parallel = [load for load in reading.loads if (load.streams or 1) > 1]
    rates = [load.details["triad_bytes_per_second"] for load in parallel]
    reading.inventory.memory_ceiling = max(rates, default=None)
    reading.inventory.memory_benchmark = "STREAM" if rates else None
    if not parallel:
        reading.warnings.append(
            f"{document.name}: nothing shows that STREAM ran on more than one thread, so its rate "
            "is not taken as the memory's ceiling. Build it with OpenMP."
        )
    return reading


def _result(text: str) -> Result | None:
    rates = {
        f"{k.lower()}_bytes_per_second": find(rf"^[ \t]*{k}:\s+#\s", text, 1e6) for k in _KERNELS
    }
    triad = rates["triad_bytes_per_second"]
    if not triad:
        return None
    threads = find(r"Threads counted = #", text) or find(r"Threads requested = #", text)
    load = Load(tool="STREAM", protocol="memory", bits_per_second=8 * triad)
    load.streams, load.details = common.whole(threads), common.known(**rates)
    failed = "Failed Validation" in text
    return Result(load, warnings=["STREAM's results failed its own validation"] if failed else [])


FORMAT = Format(
    "STREAM", common.FAMILY, "stream", showing(_HEADING, "Triad"), parse, passed_over=r"\(= "
)
