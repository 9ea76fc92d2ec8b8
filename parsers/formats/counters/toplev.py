"""toplev, of pmu-tools, as text or CSV. It prints only the nodes that it finds large."""

import re

import numpy as np

from narrows.parsers.formats.counters.metric_names import TOP_DOWN, add_stated, meaning
from narrows.parsers.formats.counters.sheet import At, Sheet, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.text import delimited

_SIGN = re.compile(r"% (?:Slots|Clocks|Stalls)|^.{0,30}\b(?:FE|BE|BAD|RET) +\w+: +\d", re.MULTILINE)
_PLACE = r"\s*(?:(?P<time>\d+[.,]\d+|SUMMARY)\s+)?(?:(?P<cpu>(?:S|C|CPU)\d[\w-]*|core|atom)\s+)?"
_AREA = r"(?:FE|BE|BAD|RET|Info)[\w/.]*\s+"
_NODE, _VALUE = r"(?P<node>[A-Z.][\w.]+):?\s+", r"(?P<value>\d+(?:[.,]\d+)?)"
_UNIT = r"(?P<unit>%|[A-Za-z])[A-Za-z_/ ]*"
_TEXT = re.compile(rf"{_PLACE}{_AREA}{_NODE}{_UNIT}\s{_VALUE}(?:[\s<?\[].*)?")
# CSV, and the text of older releases, have the value first.
_VALUE_FIRST = re.compile(rf"{_PLACE}(?:{_AREA})?{_NODE}{_VALUE}\s*(?:\+-\s*[\d.]+\s+)?{_UNIT}.*")
_HEAD = 100_000


def _row_in(line: str) -> list[re.Match[str]]:
    line = line[:400].replace("\t", " ")
    found = _TEXT.fullmatch(line) or _VALUE_FIRST.fullmatch(line)
    return [found] if found and meaning(_name(found)) else []


def _name(row: re.Match[str]) -> str:
    return row["node"].rpartition(".")[2] + "%" * (row["unit"] == "%")


def _sheet_of(document: Document) -> Sheet:
    sheet, lines = Sheet(document), document.text[:_HEAD].split("\n")
    delimiter = None if any(map(_row_in, lines)) else delimited.delimiter_of(document.text)
    rows = sheet.matched(document.cells(delimiter), _TEXT, _row_in)
    if (timed := ~np.isnan(times := rows.figures("time"))).any():
        rows, intervals = rows.where(timed), sheet.begin_at_times(times[timed])
    else:
        intervals = sheet.begin(np.zeros(len(times), bool), None, None)
    cpus, values = rows.instances("cpu"), rows.figures("value")
    shares = rows.passes(lambda row: (known := meaning(_name(row))) and known.metric == TOP_DOWN)
    depths = np.array([cpu.count("-") for cpu in cpus.names], int)
    listed = np.zeros((len(sheet.ends), len(cpus.names)), bool)
    listed[intervals[shares], cpus.of_row[shares]] = True
    for name, own in rows.described(_name).groups():
        if shares[own[0]]:
            # A share that is hidden on some cores is small there, and must not pass for the host's.
            alike = listed[:, depths == depths[cpus.of_row[own[0]]]].sum(axis=1)
            shown, of_row = np.unique(intervals[own], return_inverse=True)
            add_stated(sheet, At(shown), name, np.bincount(of_row, values[own]) / alike[shown])
        else:
            add_stated(sheet, At(intervals[own]), name, values[own])
    return sheet


def _recognises(document: Document) -> bool:
    if not _SIGN.search(head := document.text[:_HEAD]):
        return False
    return any(map(_row_in, [*head.split("\n"), *map(" ".join, delimited.rows(head))]))


FORMAT = sheet_format("toplev", "toplev -l3 [-x,] [-I 1000]", _recognises, _sheet_of)
