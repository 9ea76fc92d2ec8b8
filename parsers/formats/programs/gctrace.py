"""Go's GODEBUG=gctrace=1: a line for each collection."""

import re

import numpy as np

from narrows.model.software import Software
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.programs.common import program_format
from narrows.parsers.formats.programs.timeline import Timeline
from narrows.parsers.formats.reading import Reading
from narrows.parsers.text.cells import replacing

_START = r"gc \d++ @[\d.]++s \d++%"
_SPACED = replacing({"+": " + ", "/": " / ", "->": " > ", "@": "@ ", "s ": " s ", "%": "% "})
# Clock times of a pause, the marking and a pause; then CPU times, the marking's in three parts:
# assists, the background workers, and workers that use only idle CPUs.
_LINE = re.compile(
    re.sub(
        r"<(\w+)>",
        r"(?P<\1>[\\d.]+)",
        r"gc \d+ @ <start> s \d+%[^:]*: <first> \+ <marking> \+ <last> m s clock, "
        r"<first_cpu> \+ <assists> / <workers> / \S+ \+ <last_cpu> m s cpu, \d+ > \d+ > <live> MB,",
    )
)


def _parse(document: Document) -> Reading:
    reading = Reading()
    grid = matched_grid(document, reading, document.cells(edit=_SPACED), _LINE)
    if len(grid) < 2:
        for share in re.findall(r"gc \d+ @[\d.]+s (\d{1,3})%", document.text)[-1:]:
            reading.inventory.software["go"] = Software(["go"])
            reading.sample("gc.cpu_so_far", {"go": float(share) / 100})
        return reading
    starts, live = grid.figures("start"), grid.figures("live")
    first, marking, last = (grid.figures(name, 1e-3) for name in ("first", "marking", "last"))
    cpu = grid.total("first_cpu", "assists", "workers", "last_cpu") / 1e3
    causes = grid.described(lambda row: "runtime.GC()" if "(forced)" in row.string else "heap")
    ends, stopped = starts + first + marking + last, first + last
    timeline = Timeline(reading, "go", starts.min(), max(ends.max(), starts.min() + 1e-3))
    others = ["other"] * len(starts)
    timeline.events("gc.cpu", ends, cpu)
    timeline.events("gc.collections", ends, parts=others)
    timeline.spans("runtime.stopped", starts, stopped)
    timeline.spans("gc.stopped", starts, stopped, others)
    timeline.spans(
        "gc.cause", starts, stopped, [causes.names[one] for one in causes.of_row.tolist()]
    )
    timeline.extreme("gc.longest_pause", ends, np.maximum(first, last), np.fmax)
    timeline.extreme("gc.heap_kept", ends, live * 2**20, np.fmin)
    processors = re.search(r" MB[a-z ]*, (\d+) P", document.text)
    settings = {"GOMAXPROCS": processors[1]} if processors else {}
    reading.inventory.software["go"] = Software(["go"], settings=settings)
    return reading


FORMAT = program_format(
    "Go gctrace", "GODEBUG=gctrace=1 PROGRAM", rf"[^\n@]{{0,100}}?{_START}", _parse, unfolds=True
)
