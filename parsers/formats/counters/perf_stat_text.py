"""`perf stat` as it prints for people, in any locale."""

import re

import numpy as np

from narrows.parsers.formats.counters.metric_names import STATED, stated_name
from narrows.parsers.formats.counters.perf_rows import PLACE, UNITS, Runs, read_counts
from narrows.parsers.formats.counters.sheet import Sheet, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.matching import Matched
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.cells import Mask, changes, latest, replacing

_SPACED = replacing({" (": " ( ", " [": " [ ", "%)": "% )", "%]": "% ]", "#": " # "})
_ROW = re.compile(
    rf"^(?:(?P<time>\d+\.\d{{9}}) )?{PLACE}"
    r"(?:(?P<value><not \w+>|\d[\d.,'’\u00a0\u202f\u2009]{0,30}(?: \d{3}){0,6}(?:[.,]\d+)?) "
    # Plain `perf stat` prints the top-down split under a group's name, with no count.
    r"|(?=(?:Topdown|Pipeline)L\d[^#]{0,20}#))"
    rf"(?:(?P<unit>{'|'.join(UNITS)}) )?"
    r"(?P<event>(?!seconds\b)(?:\w+L\d \( \w+\)|[A-Za-z_][^\s#]*(?: \[ \w+\])?))(?: |$)"
    r"(?=(?:(?:\( msec\) )?# (?P<utilized>\d+[.,]\d+) CPUs utilized)?)"
    r"(?:.*?[(\[] (?P<running>\d{1,3}[.,]\d\d)% [)\]](?: #.*)?$)?"
)
_ANNOTATED = re.compile(r"(?:\( msec\) )?# -?\d|\( (?:\+-|\d+[.,]\d\d%)")
_STATED = re.compile(f"# {STATED}")
ELAPSED = re.compile(r"^(?P<seconds>[\d.,]+) (?:\+- [\d.,]+ )?seconds time elapsed")
# The load's own output lies between one run's end and the next run's title.
_BOUND = re.compile(
    r"^Performance counter stats for '?(?P<subject>.*?)'?(?: \( \d+ runs\))?:(?: [^:]*)?$"
    rf"|{ELAPSED.pattern}"
)
_SIGNS = re.compile(
    r"Performance counter stats|seconds time elapsed|insns? per cycle|\.\d{9} |%  tma_"
    r"|CPUs utilized|% of all (?:cache refs|branches|\S+ (?:cache )?(?:hits|accesses))"
)
_HEAD = 20_000


def _recognises(document: Document) -> bool:
    if not (sign := _SIGNS.search(document.text[: 5 * _HEAD])):
        return False
    start = document.text.rfind("\n", 0, max(sign.start() - _HEAD // 4, 0)) + 1
    head = Document("", document.text[start : start + _HEAD].rsplit("\n", 1)[0])
    return len(rows_of(Sheet(head))) > 0


def _rest(row: re.Match[str]) -> str:
    return row.string[row.end("event") + 1 :]


def rows_of(sheet: Sheet) -> Matched:
    rows = sheet.matched(sheet.document.cells(edit=_SPACED), _ROW)
    return rows.where(_are_perfs(rows, _titled(rows, sheet.matched(rows.cells, _BOUND))))


def _titled(rows: Matched, bounds: Matched) -> Mask:
    return latest(bounds.lines, bounds.codes("subject") > 0, rows.lines, False)


def _runs(rows: Matched, bounds: Matched) -> Runs:
    section, keys = bounds.lines.searchsorted(rows.lines), rows.keys("scope", "event")[0]
    starts = changes(section)
    starts |= ~_titled(rows, bounds) & (keys == keys[starts][starts.cumsum() - 1])
    seconds = np.append(bounds.figures("seconds"), np.nan)[section]
    seconds[starts.cumsum() < starts.cumsum()[section.searchsorted(section, "right") - 1]] = np.nan
    return Runs(starts, seconds, bounds.above(rows.lines, "subject"))


def _are_perfs(rows: Matched, titled: Mask) -> Mask:
    """A paste may lack the title. Then only perf's own annotations mark a row, and those below."""
    bare = rows.passes(lambda row: not _rest(row))
    sure = titled | rows.passes(lambda row: _ANNOTATED.match(_rest(row)))
    sure |= bare & (rows.codes("time") > 0)
    further_metrics = rows.cells.each(lambda words: words[0] == "#").cumsum()[rows.lines]
    places = np.arange(len(sure))
    breaks = changes(rows.lines - further_metrics - places) | ~bare
    return np.asarray(
        np.maximum.accumulate(np.where(sure, places, -1)) >= np.maximum.accumulate(places * breaks)
    )


def _sheet_of(document: Document) -> Sheet:
    rows = rows_of(sheet := Sheet(document))
    stated = sheet.matched(
        rows.cells, _STATED, lambda line: filter(stated_name, _STATED.finditer(line))
    )
    return read_counts(sheet, rows, stated, _runs(rows, sheet.matched(rows.cells, _BOUND)))


FORMAT = sheet_format(
    "perf stat",
    "perf stat -a [-A] [-I 1000]",
    _recognises,
    _sheet_of,
    passed_over=r"#|[\d.,]+ seconds|.*\d +(?:slots|topdown-|\w+\.[A-Za-z])",
)
SIGNS = Signs(
    "perf",
    openings=(
        Opening(r"Performance counter stats for ", "result", r"^perf stat"),
        Opening(
            r"\d[\d,.]{5,} +(?:msec +)?(?:[\w-]*(?:cycles|clock|instructions)|\w+\.\w[\w.]+)\b",
            "result",
            r"^perf stat",
        ),
    ),
)
