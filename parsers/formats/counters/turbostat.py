"""turbostat: each CPU's busy time, clock and instructions per cycle."""

import re

from narrows.model.metrics import ALL
from narrows.parsers.document import Document
from narrows.parsers.formats.counters.command_line import command_of
from narrows.parsers.formats.counters.sheet import Sheet
from narrows.parsers.numbers import decimal
from narrows.parsers.reading import Format, Reading

_HEADER = re.compile(r"\b(?:Busy%|%Busy)\s+Bzy_MHz\b|\bAvg_MHz\s+(?:Busy%|%Busy)")
_ELAPSED = re.compile(r"(\d+\.\d+) sec\s*")
_WHOLE_HOST = "-"


def _recognises(document: Document) -> bool:
    return _HEADER.search(document.text[:200_000]) is not None


def _parse(document: Document) -> Reading:
    sheet = Sheet(document.name)
    given = re.search(r"-(?:i|-interval)[ =]*(\d+(?:\.\d+)?)", command_of(document, "turbostat"))
    seconds = float(given[1]) if given else None
    names: list[str] = []
    seen: set[str] = set()
    for line in document.text.split("\n"):
        cells = line.split()
        if _HEADER.search(line):
            names = [name.replace("%Busy", "Busy%") for name in cells]
        elif elapsed := _ELAPSED.fullmatch(line):
            seconds = float(elapsed[1])
        elif names and (row := _row(names, cells)):
            cpu = _cpu(names, cells)
            if cpu in seen or not seen:
                end = row.get("Time_Of_Day_Seconds")
                sheet.clock = "wall" if end else "relative"
                sheet.begin(end, None if end else seconds)
                seen = set()
            seen.add(cpu)
            _add(sheet, cpu, row)
    return sheet.reading()


def _row(names: list[str], cells: list[str]) -> dict[str, float | None]:
    """A core's second thread has fewer cells, but those that it has come first."""
    row = dict(zip(names, map(decimal, cells), strict=False))
    numeric = all(cell == _WHOLE_HOST or decimal(cell) is not None for cell in cells[:4])
    whole = "Bzy_MHz" in row or "Bzy_MHz" not in names
    return row if numeric and whole and row.get("Busy%") is not None else {}


def _cpu(names: list[str], cells: list[str]) -> str:
    cell = dict(zip(names, cells, strict=False)).get("CPU", _WHOLE_HOST)
    return cell if re.fullmatch(r"[0-9]{1,5}", cell) else ALL


def _add(sheet: Sheet, cpu: str, row: dict[str, float | None]) -> None:
    ipc, mean_clock = row.get("IPC"), row.get("Avg_MHz")
    sheet.busy(cpu, (row["Busy%"] or 0) / 100)
    sheet.rate("cpu.hz", cpu, row.get("Bzy_MHz"), 1e6)
    sheet.rate("core.cpi", cpu, 1 / ipc if ipc else None)
    if cpu == ALL:
        sheet.rate("event.count", f"package joules/{ALL}", row.get("PkgWatt"))
        return
    sheet.rate("core.cycles", cpu, mean_clock, 1e6)
    sheet.rate("core.instructions", cpu, None if ipc is None else mean_clock, (ipc or 0) * 1e6)
    sheet.place(int(cpu), int(row.get("Package") or 0))
    if (core := row.get("Core")) is not None:
        sheet.inventory.cpus[int(cpu)].core = int(core)


FORMAT = Format("turbostat", "Counters", "turbostat -i 1", _recognises, _parse)
