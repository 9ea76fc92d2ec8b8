"""fio's normal output, in the layouts of versions 2 and 3."""

import re

import numpy as np

from narrows.model.quantities import SECONDS_IN, scaled
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import FIGURE, figure, find, sum_of, times
from narrows.parsers.formats.loads.fio_jobs import Job, Transfer, command_options, results_of
from narrows.parsers.formats.loads.progress_lines import ProgressLines, seconds_in
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Figures

_JOB = r"\(groupid=(\d{1,6}), jobs=(\d{1,6})\): err=\s*(\d+)"
_DIRECTION = r"^[ \t]*(read|write|trim|mixed) ?: (?:IOPS|io)="
_RATE = re.compile(rf"\bbw=({FIGURE})\s*([kmgt]?)i?(B|bit)/s", re.I)
_COUNT = "(?:[rwt]=)?#& *"
_STATUS = (
    rf"\[{_COUNT}(?:[,/]{_COUNT})?(?:[,/]{_COUNT})? (?:IOPS|iops)\] ?"
    r"\[eta (?:#d:)?(?:#h:)?#m:#s\]"
)
_OPERATIONS = re.compile(rf"\biops=\s*({FIGURE})([km]?)", re.I)


def recognises(document: Document) -> bool:
    text = document.text
    # With --output-format=normal,json the JSON says the same, more exactly.
    named = "(groupid=" in text and re.search(_JOB, text)
    return '"fio version"' not in text and bool(named or _is_headless(text))


def _is_headless(text: str) -> bool:
    return ("IOPS=" in text or "iops=" in text) and bool(re.search(_DIRECTION, text, re.M))


def _results(document: Document) -> common.Results:
    options, lines = command_options(document.command), ProgressLines(document, _STATUS)
    engines = {name.removeprefix("p") for name in re.findall(r"ioengine=(\w+)", lines.text)}
    results = []
    for run in common.split_runs(lines.text, r"^[ \t]*Starting \d+ (?:process|thread)"):
        jobs: dict[str, Job] = {}
        for block in common.split_runs(run, "^.*" + _JOB):
            if heading := re.search(rf"^(.*){_JOB}.*?(pid=\d+|$)", block, re.M):
                # --status-interval reports each job again; the last report covers the run.
                key = heading[1] + heading[2] + (heading[5] or str(len(jobs)))
                jobs[key] = _job(heading, block[heading.end() :], options)
                jobs[key].one_at_a_time |= engines == {"sync"}
        results += results_of(list(jobs.values()))
        if not jobs:  # nothing says that these ran together
            for block in common.split_reports(run, "read ?:", "write ?:", "trim ?:"):
                results += results_of([_job(None, block, options)])
    if len(results) == 1:
        rows = _progress(lines.figures(lines.text), results[0].load.seconds)
        return [results[0]._replace(intervals=rows)]
    return results


def _progress(marks: Figures, seconds: float | None) -> Figures:
    """The status lines of --eta=always, which say how long is left and not how long it has run."""
    rates = np.nansum(marks[:, 0:6:2] * 1000 ** marks[:, 1:6:2], axis=1)
    ends, last = np.unique(round(seconds or 0) - seconds_in(marks[::-1, 6:]), return_index=True)
    rows = common.progress(ends, rates[::-1][last])
    return rows[rows[:, 0] >= 0]


def _job(heading: re.Match[str] | None, block: str, options: dict[str, str]) -> Job:
    cpu = sum_of(find(rf"^[ \t]*cpu\s*:.*\b{name}=#%", block, 0.01) for name in ("usr", "sys"))
    depth = re.search(r"percentile=.*depth=(\d+)", block)
    job = Job(int(heading[2]), int(heading[3]), cpu, int(heading[4]) != 0) if heading else Job()
    job.options = options | ({"iodepth": depth[1]} if depth else {})
    job.errors = find(r"^[ \t]*errors\s*: total=#", block)
    # Only the heading says how many threads there were.
    job.one_at_a_time = bool(heading) and find(r"IO depths\s*: 1=#%", block) == 100
    for section in common.split_runs(block, _DIRECTION):
        name = re.search(_DIRECTION, section, re.M)
        if name and not (name[1] == "mixed" and job.transfers):
            transfer = _transfer(name[1].replace("mixed", "read"), section[name.start() :])
            job.transfers += [transfer] if transfer else []
    return job


def _transfer(direction: str, section: str) -> Transfer | None:
    line = section.partition("\n")[0]
    rate, operations = _RATE.search(line), _OPERATIONS.search(line)
    if not rate or not operations:
        return None
    # Version 2 writes KB for 1024 bytes. Version 3 writes KiB, and kB for 1000.
    binary = "i" + rate[3] in rate[0] or "IOPS=" not in line
    return Transfer(
        direction,
        _scaled(rate, 1024 if binary else 1000) / (8 if rate[3].lower() == "bit" else 1),
        _scaled(operations, 1000),
        find(r"(?:/|runt=\s*)#msec", line, 1e-3),
        _latency(r"^[ \t]*lat \((\w)sec\): min=.*avg=\s*#", section)
        or _latency(r"^[ \t]*clat \((\w)sec\): min=.*avg=\s*#", section),
        {
            rank: _latency(rf"lat percentiles \((\w)sec\):[^(]*?\b{rank}[.,]00th=\[\s*#\]", section)
            for rank in common.RANKS
        },
    )


def _scaled(match: re.Match[str], base: int) -> float:
    return scaled(figure(match[1]), match[2], base)


def _latency(pattern: str, section: str) -> float | None:
    match = re.search(pattern.replace("#", f"({FIGURE})"), section, re.M)
    return times(figure(match[2]), SECONDS_IN.get(match[1] + "s")) if match else None


FORMAT = common.load_format(
    "fio", "fio JOB", recognises, _results, unfolds=True, passed_over=r"(?:iops|bw|issued)\b"
)
SIGNS = Signs(
    "fio",
    openings=(Opening(r"\S+: \(g(?:roupid)?=\d|(?:read|write) ?: (?:IOPS|io)=", "result"),),
    own_words=r"Run status group|Starting \d|Jobs: |Disk stats",
    redrawn="Jobs: ",
)
