"""Intel PerfSpect's metrics CSV: a row for each sample, or the summary of them."""

import re
from dataclasses import replace

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.metric_names import add_stated, meaning, plain
from narrows.parsers.formats.counters.sheet import At, Sheet, positive, sheet_format
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import Grid, labelled_grid
from narrows.parsers.text import delimited
from narrows.parsers.text.cells import Cells, Figures, Places, changes

_HEADER = re.compile(
    r"^\W{0,2}(?:TS\W{1,3}SKT\W{1,3}CPU\W{1,3}CID|time\W{1,3}metric_"
    r"|metrics?\W{1,3}(?:mean|avg|SKT0|CPU0)\b)",
    re.MULTILINE,
)
_EARLIEST_DATE = 1e9  # a smaller time counts from the start


def _recognises(document: Document) -> bool:
    head = document.text[:50_000]
    return bool(_HEADER.search(head)) and "CPI" in head.upper()


def _grid(sheet: Sheet) -> Grid:
    """A summary has the metrics down, and is turned to have them across."""
    document, start = sheet.document, _HEADER.search(sheet.document.text)
    document = replace(document, text=document.text[start.start() if start else 0 :])
    cells = document.cells(delimited.delimiter_of(document.text))
    header, lines = cells.lines(np.arange(1))[0], np.arange(1, len(cells))
    if header[0] in ("TS", "time"):
        grid = labelled_grid(document, sheet.reading, cells, ["TS", *header[1:]], lines)
        return grid.where(grid.figures("TS") >= 0)
    body = [row + [""] * len(header) for row in cells.lines(lines)]
    places = (
        (n, re.fullmatch(r"(mean|avg)|SKT(\d+)|CPU(\d+)", title)) for n, title in enumerate(header)
    )
    rows = [[*place.groups(""), *(row[n] for row in body)] for n, place in places if place]
    names = ["", "SKT", "CPU", *(row[0] for row in body)]
    return labelled_grid(document, sheet.reading, Cells.of_rows(rows), names, np.arange(len(rows)))


def _sheet_of(document: Document) -> Sheet:
    grid = _grid(sheet := Sheet(document))
    sockets = At(
        _intervals(sheet, grid.figures("TS")),
        grid.instances("SKT").renamed(lambda socket: socket or ALL),
    )
    if grid.codes("CID").any():
        sheet.warn("it covers some cgroups and not the host, so their use of the CPUs is left out.")
    _add(sheet, grid, sockets)
    return sheet


def _intervals(sheet: Sheet, ends: Figures) -> Places:
    if (ends[:1] >= _EARLIEST_DATE).any():
        sheet.reading.clock = "wall"
    steps = np.diff(ends)
    return sheet.begin(
        changes(ends), ends, np.median(steps[steps > 0]) if (steps > 0).any() else None
    )


def _add(sheet: Sheet, grid: Grid, sockets: At) -> None:
    columns = {plain(name): name for name in grid.columns}

    def figures(*names: str) -> Figures:
        known = (grid.signed(columns[name]) for name in names if name in columns)
        return next(known, np.array(np.nan))

    read = figures()
    for name in grid.columns:
        if found := meaning(name):
            add_stated(sheet, sockets, name, grid.signed(name))
            read = grid.signed(name) * found.factor if found.metric == "memory.read_bytes" else read
    cpus = At(sockets.intervals, grid.instances("CPU").renamed(lambda cpu: cpu or ALL))
    sheet.busy(cpus, np.where(grid.codes("CID"), np.nan, figures("cpu_utilization") / 100))
    sheet.add("cpu.hz", cpus, positive(figures("cpu_operating_frequency_in_ghz")) * 1e9, "mean")
    scopes = At(sockets.intervals, cpus.of.beside(sockets.of, _scope))
    cpi = positive(figures("cpi"))
    instructions = np.where(cpi > 0, positive(figures("giga_instructions_per_sec")) * 1e9, np.nan)
    sheet.add("core.instructions", scopes, instructions)
    sheet.add("core.cycles", scopes, instructions * cpi)
    each = np.fmax(
        figures("l2_dtlb_misses_pti") / 1000, figures("dtlb_2nd_level_load_mpi", "dtlb_load_mpi")
    )
    sheet.add("core.tlb_misses", scopes, each * instructions)
    remote = figures("numa_reads_addressed_to_remote_dram", "remote_dram_reads") / 100
    sheet.add("memory.remote_bytes", sockets, positive(read) * remote)
    sheet.add("memory.local_bytes", sockets, positive(read) * (1 - remote))
    sent = positive(figures("upi_data_transmit_bw_mb_sec_only_data")) * 1e6
    sheet.link_type = "UPI"
    sheet.add("link.data_bytes", sockets.renamed(lambda socket: f"{socket}/{ALL}"), sent)


def _scope(cpu: str, socket: str) -> str:
    return cpu if cpu != ALL or socket == ALL else f"socket{socket}"


FORMAT = sheet_format("PerfSpect", "perfspect metrics --format csv", _recognises, _sheet_of)
