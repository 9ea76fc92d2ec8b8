"""likwid-perfctr's tables, drawn or as CSV. A socket's counts stand under one of its CPUs."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.sheet import At, Sheet
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text import delimited
from narrows.parsers.text.numbers import decimal

_SIGN = re.compile(r"Runtime \(RDTSC\) \[s\]|\bEvent *[|,] *Counter *[|,]")
_CPU = re.compile(r"(?:HWThread|Core|core) (\d{1,5})")
_CORE_EVENTS = {
    "INSTR_RETIRED_ANY": "instructions",
    "RETIRED_INSTRUCTIONS": "instructions",
    "INST_RETIRED": "instructions",
    "CPU_CLK_UNHALTED_CORE": "cycles",
    "CPU_CLOCKS_UNHALTED": "cycles",
    "CPU_CYCLES": "cycles",
}
_UNCORE_EVENTS = {
    "CAS_COUNT_RD": "dram_reads",
    "CAS_COUNT_WR": "dram_writes",
    "CAS_COUNT_SCH0_RD": "dram_reads",
    "CAS_COUNT_SCH1_RD": "dram_reads",
    "CAS_COUNT_SCH0_WR": "dram_writes",
    "CAS_COUNT_SCH1_WR": "dram_writes",
    "CAS_CMD_RD": "dram_reads",
    "CAS_CMD_WR": "dram_writes",
    "TXL_FLITS_G0_DATA": "qpi_data",
    "TXL_FLITS_G0_NON_DATA": "qpi_other",
    "TXL_FLITS_ALL_DATA": "upi_data",
    "TXL_FLITS_NON_DATA": "upi_other",
}
_BANDWIDTH = re.compile(r"(?:Memory|DDR|DRAM) (?:(read|write)(?:back)? )?bandwidth \[MBytes/s\]")
_TIER = re.compile(r"(PMM|PMEM|HBM) (?:read|write) bandwidth \[MBytes/s\]")


@dataclass
class _Group:
    """One measurement: rows by name, each with its cells by column."""

    events: dict[tuple[str, str], dict[str, float | None]] = field(default_factory=dict)
    metrics: dict[str, dict[str, float | None]] = field(default_factory=dict)


def _groups(text: str) -> list[_Group]:
    groups, header = [_Group()], ["", ""]
    for line in text.split("\n"):
        cells = delimited.cells(line.strip().strip("|"), "|" if "|" in line else ",")
        if cells[:2] == ["Event", "Counter"] or cells[:1] == ["Metric"]:
            header = cells
            if cells[0] == "Event" and groups[-1].metrics:
                groups.append(_Group())
        elif len(cells) == len(header):
            name, row = (
                cells[0].removesuffix(" STAT"),
                dict(zip(header, map(decimal, cells), strict=True)),
            )
            if header[0] == "Event":
                groups[-1].events.setdefault((name, cells[1]), {}).update(row)
            elif header[0] == "Metric":
                groups[-1].metrics.setdefault(name, {}).update(row)
    return groups


def _by_cpu(row: dict[str, float | None]) -> dict[str, float | None]:
    return {cpu[1]: value for column, value in row.items() if (cpu := _CPU.fullmatch(column))}


def _parse(document: Document) -> Reading:
    sheet = Sheet(document)
    if model := re.search(r"CPU name:[\t ,]*([^\n,]+)", document.text[:200_000]):
        sheet.inventory.cpu_model = model[1].strip()
    groups = _groups(document.text)
    for group in groups:
        runtime = group.metrics.get("Runtime (RDTSC) [s]", {})
        lengths = [value for value in (*_by_cpu(runtime).values(), runtime.get("Max")) if value]
        at = At(sheet.begin(np.ones(1, bool), None, max(lengths, default=None)))
        _add_cores(sheet, at, group)
        _add_uncore(sheet, at, group)
    if len(groups) > 1:
        sheet.warn(f"its {len(groups)} groups or regions are read as one series.")
    return sheet.finished()


def _add_cores(sheet: Sheet, at: At, group: _Group) -> None:
    rows = {
        _CORE_EVENTS[name]: row for (name, _), row in group.events.items() if name in _CORE_EVENTS
    }
    for role, row in rows.items():
        for cpu, value in (_by_cpu(row) or {ALL: row.get("Sum")}).items():
            sheet.count(role, at.named(cpu), value, set(rows))
    clock = group.metrics.get("Clock [MHz]", {})
    for cpu, value in (_by_cpu(clock) or {ALL: clock.get("Avg")}).items():
        sheet.add("cpu.hz", at.named(cpu), _mega(value))


def _add_uncore(sheet: Sheet, at: At, group: _Group) -> None:
    events = [
        (_UNCORE_EVENTS[name], unit[1], row)
        for (name, counter), row in group.events.items()
        if name in _UNCORE_EVENTS and (unit := re.fullmatch(r"[A-Z]+(\d+)C\d", counter))
    ]
    bandwidths = {
        f"memory.{match[1] or 'total'}_bytes": row
        for name, row in group.metrics.items()
        if (match := _BANDWIDTH.fullmatch(name))
    }
    if "memory.write_bytes" in bandwidths:
        bandwidths.pop("memory.total_bytes", None)
    tiers = [
        (kind[1], row) for name, row in group.metrics.items() if (kind := _TIER.fullmatch(name))
    ]
    rows = [*(row for _, _, row in events), *bandwidths.values(), *(row for _, row in tiers)]
    readers = {cpu for row in rows for cpu, value in _by_cpu(row).items() if value}
    sockets = {cpu: str(rank) for rank, cpu in enumerate(sorted(readers, key=int))}
    counted = {role for role, _, _ in events}
    for tier, row in tiers:
        for cpu, socket in sockets.items():
            sheet.add(
                "memory.tier_bytes", at.named(f"{socket}/{tier}"), _mega(_by_cpu(row).get(cpu))
            )
        if not sockets:
            sheet.add("memory.tier_bytes", at.named(f"{ALL}/{tier}"), _mega(row.get("Sum")))
    for role, number, row in events:
        for cpu, socket in sockets.items():
            sheet.count(role, at.named(f"{socket}/{number}"), _by_cpu(row).get(cpu), counted)
        if not sockets and not (bandwidths and role.startswith("dram")):
            sheet.count(role, at.named(f"{ALL}/{number}"), row.get("Sum"), counted)
    if not (sockets and "dram_reads" in counted):
        for metric, row in bandwidths.items():
            values = [_by_cpu(row).get(cpu) for cpu in sockets] or _from_summary(sheet, row)
            for index, value in enumerate(values):
                sheet.add(metric, at.named(f"{index}/{ALL}"), _mega(value))


def _mega(value: float | None) -> float | None:
    return value and value * 1e6


def _from_summary(sheet: Sheet, row: dict[str, float | None]) -> list[float | None]:
    """The busiest socket, and the fewest others that make up the sum."""
    total, busiest = row.get("Sum"), row.get("Max")
    if not total or not busiest or not 1 <= total / busiest <= 64:
        return []
    sheet.warn("only its STAT tables are there, so the busiest socket is called socket 0.")
    others = math.ceil(total / busiest - 1.001)
    return [busiest, *((total - busiest) / others for _ in range(others))]


FORMAT = Format(
    "LIKWID",
    "Counters",
    "likwid-perfctr -g MEM",
    showing(_SIGN, "RDTSC", "Counter", within=200_000),
    _parse,
    passed_over=r"\|",
)
SIGNS = Signs("likwid-perfctr")
