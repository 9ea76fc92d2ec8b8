"""memtier_benchmark's table of results, and its progress line."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import Options, options_of
from narrows.parsers.formats.loads.common import FIGURE, Result, figure, find, ratio, times
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

_TOOL = "memtier_benchmark"
_TABLE = re.compile(r"^[ \t]*Type +(Ops/sec.*)\n(?:.*\n){0,100}?[ \t]*Totals +(.*)", re.M)
_COLUMN = re.compile(r"(?:Avg\. |p[\d.]+ )?Latency|\S+")
_PROGRESS = re.compile(
    rf"\[RUN #(\d+) [^\]]*\] +(\d+) threads[^:\n]*: +(\d+) ops, +({FIGURE}) \(avg"
)
_LINES = (r"\d+ +Threads$", r"ALL STATS|BEST RUN RESULTS")


def _results(document: Document) -> common.Results:
    options = options_of(document.command, _TOOL, "spSPanctdxo")
    results = [_result(run, options) for run in common.split_reports(document.text, *_LINES)]
    return common.rated(results)


def _result(text: str, options: Options | None) -> Result:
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
    lines = _PROGRESS.findall(text)
    done = {run: figure(count) for run, _, count, _ in lines}
    if answered := sum(done.values()) or times(load.operations_per_second, load.seconds):
        common.count_failures(load, answered, text.count("handle error response"))
    # A line comes every second. The one after the threads have ended repeats the average.
    rates = [figure(rate) for _, threads, _, rate in lines if int(threads) and len(done) == 1]
    return common.from_progress(load, common.progress(list(enumerate(rates, 1))))


FORMAT = common.load_format(
    _TOOL,
    "memtier_benchmark --test-time 10",
    showing(f"(?m){_TABLE.pattern}|{_PROGRESS.pattern}", "Ops/sec", "[RUN #"),
    _results,
    passed_over=r"\[RUN|(?:Set|Get|Wait|Total)s |[A-Z]+ +[\d.]+ +[\d.]+ *$",
)
SIGNS = Signs("memtier_benchmark")
