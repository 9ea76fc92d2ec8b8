"""memtier_benchmark's table of results, and its progress line."""

import re

import numpy as np

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import Options, options_of
from narrows.parsers.formats.loads.common import FIGURE, Result, find, ratio, times
from narrows.parsers.formats.loads.progress_lines import ProgressLines
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Figures
from narrows.parsers.text.numbers import decimal

_TOOL = "memtier_benchmark"
_TABLE = re.compile(r"^[ \t]*Type +(Ops/sec.*)\n(?:.*\n){0,100}?[ \t]*Totals +(.*)", re.M)
_COLUMN = re.compile(r"(?:Avg\. |p[\d.]+ )?Latency|\S+")
_PROGRESS = r"\[RUN \x23# [^\]]*\] +# threads[^:\n]*: +# ops, +# \(avg"
_LINES = (r"\d+ +Threads$", r"ALL STATS|BEST RUN RESULTS")


def _results(document: Document) -> common.Results:
    options = options_of(document.command, _TOOL, "spSPanctdxo")
    lines = ProgressLines(document, _PROGRESS)
    runs = common.split_reports(lines.text, *_LINES)
    return common.rated(_result(run, lines.figures(run), options) for run in runs)


def _result(text: str, marks: Figures, options: Options | None) -> Result:
    # With --run-count, the average comes last, after the best run and the worst.
    heading, totals = [("", ""), *_TABLE.findall(text)][-1]
    cells = dict(zip(_COLUMN.findall(heading), map(decimal, totals.split()), strict=False))
    clients = times(find(r"^[ \t]*# +Threads$", text), find(r"# +Connections per thread", text))
    load = Load(
        tool=_TOOL,
        operation="request",
        protocol=None if options and options.has("S", "unix-socket") else "tcp",
        peer=options.get("s", "server", "host") if options else None,
        seconds=find(r"^[ \t]*# +Seconds", text),
        streams=common.whole(clients),
        operations_per_second=cells.get("Ops/sec"),
        latency=times(cells.get("Avg. Latency") or cells.get("Latency"), 1e-3),
        details=common.known(misses_per_second=cells.get("Misses/sec")),
    )
    common.set_percentiles(load, lambda rank: cells.get(f"p{rank} Latency"), 1e-3)
    sent = times(find(r"# +Requests per client", text), clients)
    load.seconds = load.seconds or ratio(sent, load.operations_per_second)
    load.in_flight = common.pipelined(
        load, options.number("pipeline", default=1) if options else None
    )
    if options:
        load.offered_operations_per_second = times(options.number("rate-limiting"), clients)
    runs, threads, counts, rates = marks.T
    done = counts[np.diff(runs, append=0) != 0]
    if answered := float(done.sum()) or times(load.operations_per_second, load.seconds):
        common.count_failures(load, answered, text.count("handle error response"))
    # A line comes every second. The one after the threads have ended repeats the average.
    rates = rates[(threads > 0) & (len(done) == 1)]
    return common.from_progress(
        load, common.progress(np.arange(1.0, len(rates) + 1, dtype=float), rates)
    )


FORMAT = common.load_format(
    _TOOL,
    "memtier_benchmark --test-time 10",
    showing(f"(?m){_TABLE.pattern}|{_PROGRESS.replace('#', FIGURE)}", "Ops/sec", "[RUN #"),
    _results,
    unfolds=True,
    passed_over=r"\[RUN|(?:Set|Get|Wait|Total)s |[A-Z]+ +[\d.]+ +[\d.]+ *$",
)
SIGNS = Signs("memtier_benchmark", redrawn=r"\[RUN #")
