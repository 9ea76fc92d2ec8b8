"""Other projects' outputs reproduce the figures listed beside them."""

import csv
import re
from functools import cache

import numpy as np
import pytest

from narrows.analyzers.diagnose import diagnose
from narrows.parsers.formats.counters import pcm_pcie, perf_stat_csv, perf_stat_json, perf_stat_text
from narrows.parsers.formats.counters.perf_rows import layouts_of
from narrows.parsers.formats.counters.sheet import Sheet
from narrows.parsers.formats.document import Document
from narrows.parsers.load import load_inputs
from support.places import CORPUS, needs_corpus

pytestmark = needs_corpus
FOLDER = CORPUS / "counters"
MIB = 2**20


class Output:
    def __init__(self, name):
        self.text = (FOLDER / name).read_text()
        # One sample of `pcm 2` does not hold its own length.
        self.run = load_inputs([FOLDER / name], elapsed=2 if "one-sample.csv" in name else None)

    def cells(self, metric, pattern=""):
        return self.run.frame(metric).filter(regex=pattern or ".")

    def rate(self, metric, pattern=""):
        return self.cells(metric, pattern).sum(axis=1).mean()

    def total(self, metric, pattern=""):
        table, sums = self.run.tables[metric], self.cells(metric, pattern).sum(axis=1)
        return (sums * table.seconds).sum() if table.basis == "timed" else sums.sum()

    def seconds(self, metric):
        return self.run.tables[metric].seconds

    def both_ways(self, pattern=""):
        reads, writes = (self.cells(f"memory.{way}_bytes", pattern) for way in ("read", "write"))
        return reads.sum(axis=1) + writes.sum(axis=1)

    def ipc(self, pattern=""):
        return self.total("core.instructions", pattern) / self.total("core.cycles", pattern)

    def rows(self, module):
        grid = module.rows_of(Sheet(Document("", self.text)))
        return next(layouts_of(grid, np.zeros(len(grid), int)))[1]

    def row(self, event):
        return next(row for row in self.rows(perf_stat_text) if row.event == event)

    def lines(self, name, socket=None):
        grid, _ = next(pcm_pcie.tables(Sheet(Document("", self.text))))
        own = grid.where(grid.instances("Skt").where(lambda key: socket in (None, key)))
        return [own.signed(name)[own.headings == line] for line in np.unique(grid.headings)]

    def locks(self, field, pattern=""):
        return [
            getattr(one, field) for one in self.run.profile.locks if re.search(pattern, one.name)
        ]

    def percent(self, symbol):
        return 100 * sum(spot.share for spot in self.run.profile.hotspots if spot.symbol == symbol)

    def memory_metric(self):
        return next(name for name in self.run.tables if name.startswith("memory."))


def huge_cells(output):
    grid, _ = next(pcm_pcie.tables(Sheet(Document("", output.text))))
    return sum((grid.signed(name) > 1e15).sum() for name in grid.columns)


def top(output, symbol):
    assert output.run.profile.hotspots[0].symbol == symbol
    return output.percent(symbol)


def remote_percent(output):
    remote = output.total("core.remote_dram")
    return 100 * remote / (remote + output.total("core.local_dram"))


# By the start of "folder: what". Wherever a series holds the figure, it is read from there.
FIGURES = {
    "perf-stat-(text|csv): instructions / cycles": lambda o: o.ipc(),
    "perf-stat-text: S1 cycles": lambda o: o.total("core.cycles", "socket1"),
    "perf-stat-text: (mean |sum of )?elapsed": lambda o: o.seconds("core.cycles").sum(),
    "perf-stat-text: cpu_core": lambda o: o.row("cpu_core/cycles:u/").values[0],
    "perf-stat-text: cpu_atom": lambda o: o.row("cpu_atom/cycles:u/").running[0] * 100,
    "perf-stat-text: number of": lambda o: len(o.cells("core.cycles")),
    "perf-stat-text: cycles in the first": lambda o: (
        o.cells("core.cycles").iloc[0, 0] * o.seconds("core.cycles")[0]
    ),
    "perf-stat-text: distinct": lambda o: len(o.cells("event.count")),
    "perf-stat-text: sum of CPU_CLK": lambda o: o.total("event.count", "REF_TSC"),
    "perf-stat-text: last timestamp": lambda o: o.seconds("event.count").sum(),
    "perf-stat-text: task-clock": lambda o: o.total("event.count", "task-clock"),
    "perf-stat-text: events marked": lambda o: len(o.run.warnings[0].split(",")),
    "perf-stat-text: cache-references": lambda o: o.total("event.count", "cache-references"),
    "perf-stat-csv: S0 cas_count_read": lambda o: o.total("memory.read_bytes", "^0/") / MIB,
    "perf-stat-csv: S0 IMC": lambda o: o.cells("memory.read_bytes", "^0/").shape[1],
    "perf-stat-csv: S0 read": lambda o: o.both_ways("^0/").mean() / 1e9,
    "perf-stat-csv: lowest": lambda o: 100 * min(row.running[0] for row in o.rows(perf_stat_csv)),
    "perf-stat-csv: task-clock": lambda o: o.total("event.count", "task-clock") / 1e9,
    "perf-stat-csv: distinct CPUs": lambda o: o.cells("core.cycles").shape[1],
    "perf-stat-(csv|json): cycles (summed|counter)": lambda o: o.total("core.cycles"),
    "perf-stat-csv: CPU0": lambda o: o.ipc("^0$"),
    "perf-stat-json: events": lambda o: len(o.rows(perf_stat_json)),
    "perf-stat-json: cycles pcnt": lambda o: 100 * o.run.tables["core.cycles"].coverage,
    "perf-stat-lookalike: blocks": lambda o: len(o.cells(o.memory_metric())),
    "perf-stat-lookalike: sum of elapsed": lambda o: o.seconds(o.memory_metric()).sum(),
    "perf-stat-lookalike: sum of dram": lambda o: o.total("memory.total_bytes") / 64,
    "perf-stat-lookalike: sum of nvidia": lambda o: o.total("memory.read_bytes") / 32,
    "perf-stat-lookalike: sum of unc_m": lambda o: o.total("memory.read_bytes") / 64,
    "lock-stat: class rows|perf-lock: entries": lambda o: len(o.locks("name")),
    "lock-stat: contentions|perf-lock: contended": lambda o: sum(o.locks("waits")),
    "lock-stat: waittime": lambda o: sum(o.locks("wait_seconds", "sem-R")) * 1e6,
    "perf-lock: total wait": lambda o: sum(o.locks("wait_seconds")) * 1e6,
    "perf-iostat: 0000:17 Inbound Read": lambda o: (
        o.total("pcie.to_device_bytes", ":17") / MIB - outbound(o, 4, ":17")
    ),
    "perf-iostat: Inbound Write": lambda o: o.total("pcie.to_host_bytes") / MIB - outbound(o, 3),
    r"perf-report: highest.*\(native": lambda o: top(o, "native_queued_spin_lock_slowpath"),
    r"perf-report: highest.*\(irq": lambda o: top(o, "irq_entries_start"),
    "perf-report: self overhead": lambda o: o.percent("native_queued_spin_lock_slowpath"),
    "pcm-(memory-)?csv: samples": lambda o: len(o.cells("memory.read_bytes")),
    "pcm-memory-(csv: mean SKT0|text: NODE 0)": lambda o: o.rate("memory.read_bytes", "^0/") / 1e6,
    "pcm-memory-(csv: peak|text:) System": lambda o: o.both_ways().max() / 1e6,
    "pcm-memory-text: channels": lambda o: o.cells("memory.read_bytes", "^0/").shape[1],
    "pcm-csv: Socket 0 READ": lambda o: o.total("memory.read_bytes", "^0/") / 1e9,
    "pcm-csv: mean Core3": lambda o: (1 / o.cells("core.cpi")["3"]).mean(),
    "pcm-csv: System READ over": lambda o: o.total("memory.read_bytes") / 1e9,
    "pcm-csv: System READ /": lambda o: o.rate("memory.read_bytes") / 1e9,
    "pcm-(csv|text): peak outgoing": lambda o: 100 * o.cells("link.utilization").max().max(),
    "pcm-(text|numa-csv): core rows": lambda o: o.cells("core.cycles").shape[1],
    "pcm-text: socket 0 READ": lambda o: o.rate("memory.read_bytes", "^0/") / 1e9,
    "pcm-numa-csv: remote DRAM": lambda o: o.total("core.remote_dram"),
    "pcm-numa-csv: remote /": remote_percent,
    "pcm-pcie-(csv|text): samples": lambda o: len(o.lines("ItoM")),
    "pcm-pcie-csv: cells above": huge_cells,
    "pcm-pcie-csv: socket 0 ItoM": lambda o: sum(map(sum, o.lines("ItoM", "0"))),
    "pcm-pcie-text: PCIRdCur": lambda o: sum(o.lines("PCIRdCur")[0]),
    "pcm-pcie-text: PCIe Rd": lambda o: sum(o.lines("PCIe Rd (B)")[0]),
    "pcm-iio-text: Part0 IB write": lambda o: o.rate("pcie.to_host_bytes"),
    "pcm-iio-text: Part0 IB read": lambda o: o.rate("pcie.to_device_bytes") - 12e3,  # OB write
    "uprof-pcm-csv: Total": lambda o: o.both_ways().mean() / 1e9,
    "uprof-pcm-csv: Package-0": lambda o: o.rate("memory.read_bytes", "^0/") / 1e9,
    "uprof-pcm-csv: channels": lambda o: o.cells("memory.read_bytes", "^0/").shape[1],
    "likwid: Memory.*Sum": lambda o: o.both_ways().mean() / 1e6,
    "likwid: Memory.*Max": lambda o: o.both_ways("^0/").mean() / 1e6,
    "likwid: Runtime": lambda o: o.seconds("core.cycles")[0],
    "turbostat: summary rows": lambda o: len(o.cells("cpu.idle")),
    "turbostat: mean Busy": lambda o: 100 * o.cells("cpu.scheduled").mean().mean(),
    "turbostat: PkgWatt": lambda o: o.cells("event.count").iloc[0, 0],
}
# Not kept: the sum of a report's sampling periods, and how many idle ports or parts were printed.
UNUSED = "perf-report: event count|perf-iostat: root ports|pcm-iio-text: Part rows"
# These sum parts that the tool rounded, where the listed figure is the tool's own total.
ROUNDED = {"likwid": 0.001, "uprof-pcm-csv": 0.001, "turbostat": 0.08, "pcm-csv": 0.001}


def outbound(output, column, bus=""):
    rows = [line.split() for line in output.text.split("\n") if f"0000{bus or ':'}" in line]
    return sum(int(row[column]) for row in rows)


def facts():
    if not FOLDER.is_dir():
        return []
    with (FOLDER / "FACTS.tsv").open() as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    return [(name, what, float(value)) for name, what, value, _ in rows]


output_of = cache(Output)


@pytest.mark.parametrize(("name", "what", "value"), facts())
def test_listed_figure(name, what, value):
    folder, output = name.partition("/")[0], output_of(name)
    assert [entry.format for entry in output.run.inputs if not entry.skipped]
    if not re.match(UNUSED, key := f"{folder}: {what}"):
        (figure,) = (read for pattern, read in FIGURES.items() if re.match(pattern, key))
        assert figure(output) == pytest.approx(value, rel=ROUNDED.get(folder, 2e-4))


def test_full_qpi_links_are_the_limit():
    assert (
        diagnose(output_of("pcm-text/broadwell-2s-qpi-85pct.txt").run).verdict.kind
        == "interconnect"
    )


def test_garbage_counts_give_a_warning_and_no_pcie_verdict():
    run = output_of("pcm-pcie-csv/2s-garbage-counts.csv").run
    assert "impossible" in run.warnings[0]
    assert diagnose(run).verdict.kind != "pcie"
