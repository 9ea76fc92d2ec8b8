"""redis-benchmark and valkey-benchmark: the full report, -q and --csv, from version 2 on."""

import csv
import re
from statistics import harmonic_mean

import numpy as np

from narrows.model.errors import InputError
from narrows.model.units import quantity
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.command_line import Options, options_of
from narrows.parsers.formats.loads.common import FIGURE, Result, figure, find, sum_of, times
from narrows.parsers.formats.loads.progress_lines import ProgressLines
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

Test = tuple[str, Load]

_TOOL = "redis-benchmark"
_BUILT_IN = r"(?:PING|M?SET|GET|INCR|[LR]PUSH|[LRS]POP|[SZX]ADD|HSET|ZPOPMIN|LRANGE)"
_TITLE = r"====== (.*) ======"
_RATE = rf"(?:throughput summary: )?({FIGURE}) requests per second[ \t]*$"
_OWN = re.compile(r"requests completed in|throughput summary:|% <= \S+ milliseconds")
_QUIET = re.compile(
    rf"^[ \t]*(?!throughput summary)(.{{1,200}}): ({FIGURE}) requests per second"
    rf"(?:, p50=({FIGURE}) msec)?[ \t]*$",
    re.M,
)
_CSV = re.compile(rf'^"?(?:test|{_BUILT_IN}[^"\n]*)"([,;\t])"|^test([,;\t])rps\b', re.M)
_CUMULATIVE = re.compile(rf"^[ \t]*({FIGURE})% <= (\d+[.,]\d+) milliseconds", re.M)
_SUMMARY = re.compile(r"latency summary \(msec\):\s*\n(.*)\n(.*)")
_PROGRESS = r": rps=# \(overall"
_PROGRESS_SECONDS = 0.25
_DEFAULT_CLIENTS = 50
_LATENCIES = {"avg": "latency", "p50": "latency_p50", "p95": "latency_p95", "p99": "latency_p99"}


def recognises(document: Document) -> bool:
    try:
        return bool(_tests(document.text, _options(document)))
    except InputError:
        return True


def _results(document: Document) -> common.Results:
    lines, options = ProgressLines(document, _PROGRESS), _options(document)
    found = _tests(lines.text, options)
    # LRANGE fills its list first, and prints that as a test.
    runs = in_turn([test for test in found if "needed to benchmark" not in test[0]] or found)
    return [_result(tests, options, lines) for tests in runs]


def _options(document: Document) -> Options | None:
    found = (
        options_of(document.command, name, "hpsaucndkrPt") for name in (_TOOL, "valkey-benchmark")
    )
    return next(filter(None, found), None)


def _tests(text: str, options: Options | None) -> list[Test]:
    if " requests per second" not in text and " parallel clients" not in text:
        return _csv(text) if '"' in text[:4096] or "rps" in text[:4096] else []
    reports = common.split_reports(text, _TITLE, r"\d+ requests completed in", _RATE)
    full = [test for report in reports if _OWN.search(report) and (test := _report(report))]
    named = options is not None
    return full + [
        (name, _load(figure(rate), {"p50": median}))
        for name, rate, median in _QUIET.findall(text)
        if named or median or re.match(_BUILT_IN, name)  # other programs print such a line too
    ]


def _load(rate: float, milliseconds: dict[str, str]) -> Load:
    load = Load(tool=_TOOL, operation="request", protocol="tcp", operations_per_second=rate)
    for column, field in _LATENCIES.items():
        setattr(load, field, times(decimal(milliseconds.get(column, "")) or None, 1e-3))
    return load


def _report(text: str) -> Test | None:
    stated = re.search(rf"^[ \t]*{_RATE}", text, re.M)
    seconds = find(r"requests completed in # seconds", text)
    rate = figure(stated[1]) if stated else common.ratio(find("# requests compl", text), seconds)
    if rate is None:
        return None
    table, title = _SUMMARY.search(text), re.search(_TITLE, text)
    cells = dict(zip(table[1].split(), table[2].split(), strict=False)) if table else {}
    load = _load(rate, cells)
    load.seconds = seconds
    load.streams = common.whole(find(r"# parallel clients", text))
    load.message_bytes = find(r"# bytes payload", text)
    # Versions that count in whole milliseconds give no percentile worth the name.
    rows = [(figure(share), figure(bound) / 1e3) for share, bound in _CUMULATIVE.findall(text)]
    for rank in common.RANKS:
        bound = min((seconds for share, seconds in rows if share >= rank), default=None)
        setattr(load, f"latency_p{rank}", getattr(load, f"latency_p{rank}") or bound)
    return title[1] if title else "", load


def _csv(text: str) -> list[Test]:
    sign = _CSV.search(text)
    if not sign:
        return []
    tests = []
    columns = ["test", "rps"]  # before version 6.2 there is no heading
    for line in text[sign.start() :].splitlines():
        cells = next(csv.reader([line[:1000]], delimiter=sign[1] or sign[2]), [])
        if cells[:2] == ["test", "rps"]:
            columns = [cell.partition("_")[0] for cell in cells]
        elif len(cells) == len(columns) and (rate := decimal(cells[1])) is not None:
            tests.append((cells[0], _load(rate, dict(zip(columns, cells, strict=True)))))
    return tests


def _result(tests: dict[str, Load], options: Options | None, lines: ProgressLines) -> Result:
    load, *others = tests.values()
    warnings = ["the server answered with errors"] * ("Error from server" in lines.text)
    rates = lines.figures(lines.text.rpartition("LRANGE)")[2])[1:, 0]  # the first is at the start
    step = load.seconds / len(rates) if load.seconds and len(rates) else _PROGRESS_SECONDS
    rows = common.progress(np.full(len(rates), step).cumsum(), rates)
    if others:
        load, rows = _in_turn(list(tests.values())), rows[:0]
        slowest = min(tests, key=lambda name: tests[name].operations_per_second or 0)
        least = quantity(tests[slowest].operations_per_second, "request/s")
        warnings.append(
            f"its {len(tests)} tests ran in turn, and the rate is that of all together. "
            f"The slowest is {slowest}, at {least}. Run one with -t to judge it alone"
        )
    if options:
        load.streams = load.streams or common.whole(options.number("c", default=_DEFAULT_CLIENTS))
        load.peer, load.protocol = options.get("h"), None if options.has("s") else "tcp"
    load.in_flight = common.pipelined(load, options.number("P", default=1) if options else None)
    return Result(load, rows, warnings=warnings)


def _in_turn(tests: list[Load]) -> Load:
    """Every test sends the same number of requests, so the slow ones take most of the time."""
    total = _load(harmonic_mean([test.operations_per_second or 0.0 for test in tests]), {})
    total.seconds, total.streams = sum_of(test.seconds for test in tests), tests[0].streams
    total.latency = common.mean_of((test.latency, 1) for test in tests)
    # Percentiles do not add, and the worst is an upper bound.
    common.set_percentiles(total, lambda n: max(getattr(t, f"latency_p{n}") or 0 for t in tests))
    return total


FORMAT = common.load_format(
    _TOOL,
    "redis-benchmark -t get",
    recognises,
    _results,
    unfolds=True,
    passed_over=r"[\d.]+% <=|\d+ (?:bytes payload|parallel clients)",
)
SIGNS = Signs("redis-benchmark valkey-benchmark", redrawn=r"[^\r\n]{1,200}?: rps=")
