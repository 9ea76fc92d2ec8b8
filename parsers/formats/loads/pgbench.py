"""pgbench's summary from PostgreSQL 8 on, and its progress lines."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import options_of
from narrows.parsers.formats.loads.common import FIGURE, Result, find, ratio
from narrows.parsers.formats.loads.progress_lines import ProgressLines
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Figures

_PROCESSED = "number of transactions actually processed:"
_RESULT = re.compile(rf"^[ \t]*(?:tps = {FIGURE}|{_PROCESSED} \d|progress: \S+ s, \S+ tps)", re.M)
_PROGRESS = r"^[ \t]*progress: # s, # tps"
_PASSED_OVER = r"- \d|\d+\.\d{3} +(?:\d+ +)*[\\A-Za-z]"
# Older versions print a second rate, "excluding connections establishing".
_LINES = (
    "transaction type:",
    "number of clients:",
    _PROCESSED,
    "latency average",
    r"tps = \S+(?: \((?!excl).*)?$",
)
_ABORTED = re.compile(r"[Cc]lient \d+ (?:script \d+ )?aborted|Run was aborted")
# With --progress-timestamp the lines carry Unix time, which no run's length comes near.
_UNIX_TIME = 1e9


def _results(document: Document) -> common.Results:
    lines = ProgressLines(document, _PROGRESS, _PASSED_OVER)
    runs = common.split_reports(lines.text, *_LINES)
    results = [_result(run, lines.figures(run)) for run in runs if _RESULT.search(run)]
    if options := options_of(document.command, "pgbench", "bcdDfFhIjLMpPRstTU"):
        for load, *_ in results:
            load.offered_operations_per_second = options.number("R", "rate")
            load.streams = load.streams or common.whole(options.number("c", "client", default=1))
            load.in_flight = load.streams
    return common.rated(results)


def _result(text: str, marks: Figures) -> Result:
    """Its rate counts only the transactions that succeeded."""
    clients, done = find(r"number of clients: #", text), find(f"{_PROCESSED} #", text)
    load = Load(
        tool="pgbench",
        operation="transaction",
        seconds=find(r"^[ \t]*duration: # s", text),
        streams=common.whole(clients),
        in_flight=clients,
        operations_per_second=0.0 if done == 0 else find(r"^[ \t]*tps = #", text),
        latency=find(r"^[ \t]*latency average[ =:]+# ms", text, 1e-3) or None,
        loss=find(r"^[ \t]*number of failed transactions: \d+ \(#%", text, 0.01),
        details=common.known(
            branches=find(r"scaling factor: #", text) if "TPC-B" in text else None,
            skipped=find(r"^[ \t]*number of transactions skipped: #", text),
            schedule_lag=find(r"schedule lag: avg #", text, 1e-3),
        ),
    )
    aborted = bool(_ABORTED.search(text))
    if aborted and (share := ratio(done, find(rf"{_PROCESSED} \d+/#", text))) is not None:
        load.loss = max(1 - share, 0)
    load.loss = 1.0 if done == 0 else load.loss
    if not load.seconds or aborted:
        load.seconds = ratio(done, load.operations_per_second)
    wall = (marks[:1, 0] > _UNIX_TIME).any()
    result = common.from_progress(load, common.progress(*marks.T), "wall" if wall else "relative")
    incomplete = ["clients of pgbench were aborted, so its figures cover part of the run"] * aborted
    return result._replace(warnings=[*result.warnings, *incomplete])


FORMAT = common.load_format(
    "pgbench",
    "pgbench -P 1",
    showing(_RESULT, "tps", _PROCESSED),
    _results,
    unfolds=True,
    passed_over=_PASSED_OVER,
)
SIGNS = Signs(
    "pgbench",
    openings=(Opening(r"pgbench \(|transaction type: ", "result"),),
    own_words=r"starting vacuum",
    preparing="-i --initialize",
)
