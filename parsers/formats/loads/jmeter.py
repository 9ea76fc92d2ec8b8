"""The lines of JMeter's summariser, on its console or in jmeter.log."""

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import FIGURE, Result
from narrows.parsers.formats.loads.progress_lines import ProgressLines, seconds_in
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.cells import Figures

# A step's samples follow a plus, and those of the run so far an equals sign.
_LINE = (
    r" (?:\+\s+#|=\s+#) in\s+(?:#:#:)?#s? =\s+#/s\s+Avg:\s+#"
    r"\s+Min:\s+\S+\s+Max:\s+\S+\s+Err:\s+#(?:\s+\(\S+\)\s+Active:\s+#)?"
)
_START = r"Starting (?:standalone|distributed|the) test|Starting remote engines"


def _results(document: Document) -> common.Results:
    lines = ProgressLines(document, _LINE)
    for rows in map(lines.figures, common.split_runs(lines.text, _START)):
        # Where the total falls, another run was pasted without its banner.
        totals = np.flatnonzero(rows[:, 1] >= 0)
        yield from map(_result, np.split(rows, totals[:-1][np.diff(rows[totals, 1]) < 0] + 1))


def _result(rows: Figures) -> Result | None:
    is_total, samples = rows[:, 1] >= 0, np.fmax(rows[:, 0], rows[:, 1])
    seconds, (rate, latency, errors, active) = seconds_in(rows[:, 2:5]), rows[:, 5:].T
    # The time is in whole seconds and the rate in tenths: the larger has more digits.
    np.divide(samples, rate, out=seconds, where=10 * rate > seconds)
    counted = np.flatnonzero(is_total)[-1:] if is_total.any() else slice(None)
    done, took = float(samples[counted].sum()), float(seconds[counted].sum())
    if not took:
        return None
    threads = int(np.nan_to_num(active).max()) or None
    load = common.http_load(
        tool="jmeter",
        seconds=took,
        operations_per_second=done / took,
        latency=common.ratio(float(latency[counted] @ samples[counted]) / 1e3, done) or None,
        streams=threads,
        in_flight=threads,
    )
    common.count_failures(load, done, float(errors[counted].sum()))
    steps = ~is_total & (seconds > 0)
    ends, rates = seconds[steps].cumsum(), (samples - errors)[steps].clip(0) / seconds[steps]
    return Result(load, np.column_stack([ends - seconds[steps], ends, ends * np.nan, rates]))


SIGNS = Signs(
    "jmeter jmeter.sh jmeter-n ApacheJMeter.jar",
    tool="jmeter",
    own_words=r"Creat(?:ing summariser|ed the tree)|Waiting for possible|Tidying up|\.+ end of run",
)
FORMAT = common.load_format(
    "JMeter",
    "jmeter -n -t PLAN",
    showing(_LINE.replace("#", FIGURE), "Avg:"),
    _results,
    unfolds=True,
    passed_over=r"summary =",
)
