"""The tables that Locust prints, from version 0.7 on."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import FIGURE, Result, figure, find, ratio
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs

_TOTAL = re.compile(
    rf"^[ \t]*(?:Aggregated|Total)\s+(\d{{1,18}})\s+(\d{{1,18}}) ?\({FIGURE}%\)([\d.,| \t]+)$", re.M
)
_PERCENTILES = re.compile(
    r"^.*?((?:# reqs +)?50%(?: +[\d.]+%)+).*\n(?:.*\n)*?"
    r"[ \t]*(?:None +)?(?:Aggregated|Total) +(.*)",
    re.M,
)
_USERS = re.compile(r"(?:Ramping to|Spawning|Hatching and swarming) (\d{1,9}) (?:users|clients)")


def _results(document: Document) -> common.Results:
    """It prints the totals so far every two seconds, so another run starts where they fall."""
    text, results, start = document.text, [], 0
    totals = list(_TOTAL.finditer(text))
    for total, following in zip(totals, [*totals[1:], None], strict=True):
        end = following.start() if following else len(text)
        after = text[total.end() : end].partition("Starting Locust")
        if not following or after[1] or int(following[1]) < int(total[1]):
            if int(total[1]):
                results.append(_result(total, text[start : total.start()], after[0]))
            start = total.end()
    return results


def _result(total: re.Match[str], before: str, after: str) -> Result:
    figures = [figure(cell) for cell in re.findall(FIGURE, total[3])] or [0.0]
    # Before 0.13 the row holds only the rate. Then come four times, and later the rate of failures.
    timed = len(figures) >= 5
    rate = figures[4 if timed else -1]
    users = max(map(int, _USERS.findall(before)), default=None)
    load = common.http_load(
        tool="locust",
        seconds=ratio(int(total[1]), rate),
        operations_per_second=rate,
        latency=figures[0] / 1e3 or None if timed else None,
        streams=users,
        in_flight=users,
    )
    if "50%" in after and (table := _PERCENTILES.search(after)):
        row = dict(zip(table[1].replace("# ", "").split(), table[2].split(), strict=False))
        common.set_percentiles(load, lambda rank: find("#", row.get(f"{rank}%", "")), 1e-3)
    load.latency_p50 = figures[3] / 1e3 or None if timed else None
    common.count_failures(load, int(total[1]), int(total[2]))
    warnings = []
    if "CPU usage above" in before + after or "CPU usage was too high" in after:
        warnings.append("Locust says that its own CPU was full, so it may have been the limit")
    return Result(load, warnings=warnings)


SIGNS = Signs(
    "locust", own_words=r"Response time percentiles|Error report|Percentage of the requests"
)
FORMAT = common.load_format(
    "Locust",
    "locust --headless -u N -t 30",
    showing(_TOTAL, "%)"),
    _results,
    passed_over=r"(?:\d+ +)?(?:[A-Za-z]+ +/|[A-Z]+ )|Aggregated",
)
