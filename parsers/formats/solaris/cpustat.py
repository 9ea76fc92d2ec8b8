"""cpustat. Only its command line, or the comment on a row, says which events it counted."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import ANY_MORE, Grid, Instances, read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Figures

_HEADING = re.compile(r"^[ \t]*time\s+cpu\s+event\s+((?:%?tick|tsc|pic\d+)\b.*)$", re.M)
_MEANINGS = {
    "cycles": re.compile(
        r"PAPI_tot_cyc|Cycle_cnt|cycle_counts|BU_cpu_clk_unhalted|cpu_clk_unhalted\.(?:core|thread)(?:_p)?",
        re.I,
    ),
    "instructions": re.compile(
        r"PAPI_tot_ins|Instr_cnt|Instr_all|instruction_counts|inst_retired\.any(?:_p)?"
        r"|FR_retired_x86_instr_w_excp_intr",
        re.I,
    ),
}
_ATTRIBUTE = re.compile(r"(sys|nouser|umask|cmask|emask|inv|edge|pc|int|anythr|hpriv)(\d*)")


@dataclass(frozen=True)
class _Event:
    name: str
    user: bool
    kernel: bool

    @property
    def metric(self) -> str | None:
        """By default only user code is counted, which no core metric means."""
        for meaning, pattern in _MEANINGS.items():
            if self.kernel and pattern.fullmatch(self.name):
                return f"core.{meaning}" if self.user else f"core.kernel_{meaning}"
        return None


def parse(document: Document) -> Reading:
    reading = Reading()
    asked = "".join(document.option("c")[:1])
    # A comment that names the row's events follows its figures.
    for grid in read_grids(document, reading, document.cells(), _columns):
        comments, comment_of = grid.cells.sorted_by(lambda w: " ".join(w).partition("#")[2].strip())
        sets = Instances(comments, comment_of[grid.lines])
        whole_row = grid.cells.counts[grid.lines] == len(grid.columns)  # sets can differ in size
        # A shared counter repeats a sibling's row.
        wanted = (whole_row | ~sets.named("")) & ~sets.where(lambda text: "counter shared" in text)
        wanted &= grid.instances("event").named("tick") & (grid.figures("cpu") >= 0)
        if wanted.any():
            _add(grid.where(wanted), sets.at(wanted).renamed(lambda text: text or asked))
    if reading.samples and not asked and "#" not in document.text.partition(" tick")[2]:
        reading.warnings.append(
            f"{document.name}: cpustat does not print its events' names, so these counts are not "
            "interpreted. Paste the command line with the output."
        )
    return reading


def _columns(words: list[str]) -> list[str] | None:
    return [*words, ANY_MORE] if _HEADING.match(" ".join(words)) else None


def _paced(grid: Grid, cpus: Instances) -> Figures:
    """Sets the samples, and gives each row's seconds: a CPU has its own times."""
    times = pd.Series(grid.figures("time"), copy=False)
    seconds = times - times.groupby(cpus.of_row).shift(fill_value=0)
    seconds[seconds <= 0] = np.nan
    sample_of = grid.starts(("cpu",)).cumsum(dtype=np.int32) - 1
    ends, lengths = (np.asarray(one.groupby(sample_of).median(), float) for one in (times, seconds))
    grid.set_samples(sample_of, ends, lengths)
    return np.asarray(seconds, float)


def _add(grid: Grid, sets: Instances) -> None:
    seconds = _paced(grid, cpus := grid.instances("cpu"))
    for number in np.unique(sets.of_row):
        events, others = _events(sets.names[number]), sets.of_row != number
        for position, name in enumerate(name for name in grid.columns if name.startswith("pic")):
            event = events[position] if position < len(events) else _Event(name, True, False)
            of = cpus if event.metric else cpus.renamed(f"{event.name}/".__add__)
            rates = grid.figures(name) / seconds
            rates[others] = np.nan
            grid.add(event.metric or "event.count", of, rates)


def _events(spec: str) -> list[_Event]:
    """`[picN=]EVENT[,ATTRIBUTE[N][=VALUE]]...`. An attribute with no N applies to all."""
    names: list[tuple[str, str]] = []
    attributes = set()
    for token in filter(None, spec.split(",")):
        left, _, right = token.partition("=")
        if attribute := _ATTRIBUTE.fullmatch(left):
            attributes |= set() if right == "0" else {(attribute[1], attribute[2])}
        elif left.startswith("pic") and right:
            names.append((right, left[3:]))
        else:
            names.append((left, str(len(names))))
    return [
        _Event(
            name,
            user=not {("nouser", ""), ("nouser", number)} & attributes,
            kernel=bool({("sys", ""), ("sys", number)} & attributes),
        )
        for name, number in names
    ]


FORMAT = system_format(
    "Solaris",
    "cpustat",
    "cpustat -c EVENTS,sys 1 10",
    showing(_HEADING, "event"),
    parse,
    unfolds=True,
    passed_over=r"[\d.]+ +\d+ +total",
)
SIGNS = Signs("cpustat", "interval")
