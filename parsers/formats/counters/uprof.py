"""AMDuProfPcm's CSV: a time series with metrics across, or with -C, one total with them down."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.sheet import At, Sheet, positive, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text import delimited
from narrows.parsers.text.cells import Figures
from narrows.parsers.text.numbers import decimal

_SIGN = re.compile(r"AMDuProfPcm Report|Total Mem Bw \(GB/s\)|\b(?:DF|CORE) METRICS")
_SCOPE = re.compile(r"(Package|Core|CC[DX])[- ](\d{1,5})|System")
_MEMORY = re.compile(r"(?:Total Mem|Mem Ch-([A-Z])) (Rd|Wr|)Bw ?\(GB/s\)")
_WAYS = {"Rd": "read", "Wr": "write", "": "total"}
_LINK = re.compile(r"(?:Total )?xGMI ?(\d?) Outbound Data.*\(GB/s\)")
_PCIE = re.compile(r"Total PCIE (Rd|Wr) Bandwidth ?\(GB/s\)", re.IGNORECASE)
_GIGA, _HEAD = 1e9, 100_000


def _sheet_of(document: Document) -> Sheet:
    sheet = Sheet(document)
    sheet.link_type = "xGMI"
    cells = document.cells(delimited.delimiter_of(document.text))
    _read_host(sheet, delimited.rows(document.text[:_HEAD]))
    scopes: list[str] = []
    down = False
    labels = np.flatnonzero(
        cells.each(lambda words: decimal(words[-1]) is None or words[0][:1].isalpha())
    )
    labelled = cells.lines(labels)
    split = any("WrBw" in word for words in labelled for word in words)

    def add(scope: str, name: str, at: At, values: Figures) -> None:
        if not (split and (memory := _MEMORY.fullmatch(name)) and not memory[2]):
            _add(sheet, scope, name, at, values)

    for line, following, words in zip(labels, [*labels[1:], len(cells)], labelled, strict=False):
        if words[0] == "Metric":
            scopes, down = words[1:], True
            at = At(
                np.zeros(1, int) if len(sheet.ends) else sheet.begin(np.ones(1, bool), None, None)
            )
        elif down:
            values = np.array([[decimal(word)] for word in words[1:]], float)
            for scope, one in zip(scopes, values, strict=False):
                add(scope, words[0], at, one)
        elif _SCOPE.match(next(filter(None, words))) and ":" not in words[0]:
            scopes = [word if _SCOPE.match(word) else "" for word in words]
        elif any("(GB/s)" in word or word.startswith(("IPC (", "Utilization")) for word in words):
            rows = np.arange(line + 1, following)
            rows = rows[cells.counts[rows] == len(words)]
            at = At(sheet.begin(np.ones(len(rows), bool), None, None))
            for place, scope in enumerate(delimited.spanned(scopes, len(words))):
                add(scope or "System", words[place], at, cells.figures(cells.at(rows, place)))
    return sheet


def _read_host(sheet: Sheet, rows: list[list[str]]) -> None:
    in_topology = False
    for cells in rows:
        if cells[0].startswith("Core P0 state frequency") and len(cells) > 1:
            sheet.inventory.cpu_hz = (decimal(cells[1]) or 0) * 1e6 or None
        if in_topology and re.fullmatch(r"\d{1,3} \d+( \d{1,5})+", " ".join(cells), re.ASCII):
            for cpu in cells[-1].split():
                sheet.place(int(cpu), int(cells[0].split()[0]))
        else:
            in_topology = cells[0] == "Socket"


def _add(sheet: Sheet, title: str, name: str, at: At, values: Figures) -> None:
    if (scope := _SCOPE.match(title)) is None or scope[1] in ("CCD", "CCX"):
        return
    socket = scope[2] if scope[1] == "Package" else ALL
    at = at.named(scope[2] if scope[1] == "Core" else ALL if socket == ALL else f"socket{socket}")
    if scope[1] == "Core" and name.endswith("(GB/s)"):
        sheet.warn("some memory or link columns stand under a core, and were left out.")
    elif memory := _MEMORY.fullmatch(name):
        channel = str(ord(memory[1]) - ord("A")) if memory[1] else ALL
        sheet.add(
            f"memory.{_WAYS[memory[2]]}_bytes", at.named(f"{socket}/{channel}"), values * _GIGA
        )
    elif link := _LINK.fullmatch(name):
        sheet.add("link.data_bytes", at.named(f"{socket}/{link[1] or ALL}"), values * _GIGA)
    elif pcie := _PCIE.fullmatch(name):
        way = "to_device" if pcie[1].lower() == "rd" else "to_host"
        sheet.add(f"pcie.{way}_bytes", at, values * _GIGA)
    elif name == "IPC (Sys + User)":
        sheet.add("core.cpi", at, 1 / positive(values))
    elif name == "Utilization (%)" and socket == ALL:
        sheet.busy(at, values / 100)
    elif name.startswith("Eff Freq") and socket == ALL:
        sheet.add("cpu.hz", at, values * 1e6)


FORMAT = sheet_format(
    "AMD uProf",
    "AMDuProfPcm -m memory,ipc,xgmi -a",
    showing(_SIGN, "AMDuProf", "Mem Bw", "METRICS", within=100_000),
    _sheet_of,
)
SIGNS = Signs("AMDuProfPcm")
