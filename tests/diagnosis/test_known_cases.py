"""Inputs whose limit is known: lab runs, transcripts, published investigations."""

import csv

import pytest

import narrows
from lab.answers import mistakes, rows_of
from narrows.analyzers.advice.capacity import assess
from narrows.analyzers.advice.target import parse_target
from narrows.analyzers.graph.system import System
from support.places import CORPUS, SAMPLES, needs_corpus


def rows(path):
    with path.open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


@pytest.mark.parametrize(
    "row", rows(SAMPLES / "transcripts" / "EXPECTED.tsv"), ids=lambda row: row["file"]
)
def test_transcripts(row):
    result = narrows.diagnose(SAMPLES / "transcripts" / row["file"])
    assert result.verdict.kind in row["verdict.kind"].split(" or ")
    assert result.run.provenance == "reconstructed"


@pytest.mark.parametrize(
    "row", rows(SAMPLES / "field" / "EXPECTED.tsv"), ids=lambda row: row["folder"]
)
def test_published_investigations(row):
    result = narrows.diagnose(SAMPLES / "field" / row["folder"])
    assert result.verdict.kind in row["kinds"].split()
    assert result.run.provenance == "reconstructed"


@pytest.mark.parametrize("mode", ["broken", "fixed"])
@pytest.mark.parametrize("row", rows_of(), ids=lambda row: row["scenario"])
def test_lab_captures(row, mode):
    folder = SAMPLES / ("servers" if row["set"] == "server" else "lab")
    result = narrows.diagnose(folder / f"{row['scenario']}-{mode}.narrows")
    systems = {None: System(result.run, result.window, whole_run=not result.phases)}
    for target in ("1Mbit/s", "400Gbit/s", "1Mpps", "9000op/s"):
        assert assess(systems, result, parse_target(target)).summary
    assert mistakes(row, mode, result) == []
    assert result.run.provenance == "recorded"
    waits_lacking = any("waited" in gap.what for gap in result.not_measured)
    assert waits_lacking == (row["set"] != "server")


@needs_corpus
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("counters/pcm-text/broadwell-2s-qpi-85pct.txt", "interconnect"),
        ("counters/pcm-pcie-csv/2s-garbage-counts.csv", "unknown"),
        ("counters/perf-report/nvme-bfq-10proc-1dev-spinlock.txt", "lock"),
        ("counters/perf-report/nvme-none-15proc-8dev-control.txt", "unknown"),
        ("linux/mpstat/forwarding-xdp-1-cpu-softirq-comma.txt", "irq-cpu"),
        ("linux/proc-interrupts/ixgbe-igb-32cpu.txt", "unknown"),
    ],
)
def test_outside_files(name, kind):
    assert narrows.diagnose(CORPUS / name).verdict.kind == kind
