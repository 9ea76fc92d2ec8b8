"""The moments at which the servers were held up."""

from dataclasses import dataclass

from narrows.model.capture.records import Record
from narrows.model.run import Run
from narrows.model.stalls import Rival, Stall, Stalls
from narrows.model.table import Window
from narrows.parsers.capture.typed import measurements


@dataclass
class _Stretch:
    watched: Window
    marks: list[Stall]
    processes: dict[str, Rival]


def _read(records: list[Record], run: Run) -> None:
    stalls = Stalls()
    for stretch in measurements(_Stretch, records, run):
        start, end = stretch.watched
        if stalls.watched and start <= stalls.watched[-1].end:
            start = stalls.watched.pop().start
        stalls.watched.append(Window(start, end))
        stalls.marks += stretch.marks
        stalls.processes |= stretch.processes
    run.stalls = stalls if stalls.watched else None


NOTES = {"stalls": _read}
PASSING = ("stalls",)
