"""Other tools that watched a lab run agree with narrows' own capture of it."""

import os
import shutil
from functools import cache
from pathlib import Path

import pytest

from narrows.model.table import Window
from narrows.parsers.load import load_inputs
from support.linux import LINUX

# Set CROSSCHECK to a folder that lab/crosscheck.sh has filled, to test a fresh run.
FOLDER = Path(os.environ.get("CROSSCHECK", LINUX / "crosscheck"))
TOLERANCE = 0.05
SOFTIRQ_CPU = "1"
PORT = [("nic.rx_bytes", "lab0"), ("nic.rx_packets", "lab0"), ("nic.tx_packets", "lab0")]
SWITCHES = ("cpu.context_switches", "all")
SAR = [*PORT, SWITCHES, ("cpu.softirq", SOFTIRQ_CPU), ("net.counter", "Tcp.InSegs")]
# Each file's series, and the capture's name for it where that differs.
PAIRS = [
    *((file, one, one) for file in ("sar.txt", "sadf.txt", "sa.bin") for one in SAR),
    *(("run.nmon", one, one) for one in (*PORT, SWITCHES)),
    ("run.nmon", ("cpu.system", SOFTIRQ_CPU), ("cpu.softirq", SOFTIRQ_CPU)),
    ("mpstat.txt", ("cpu.softirq", SOFTIRQ_CPU), ("cpu.softirq", SOFTIRQ_CPU)),
    ("perf.csv", ("event.count", "context-switches/all"), SWITCHES),
    ("iperf3.json", ("load.bytes", "all"), ("nic.rx_bytes", "lab0")),
]
# The frames of a TCP stream with time stamps are 1514 bytes, of which 1448 are payload.
ON_THE_WIRE = {"load.bytes": 1514 / 1448}


@cache
def run_of(path):
    return load_inputs([str(path)])


def ratio(folder, file, theirs, ours):
    """The tool's mean over the capture's, in the seconds that sar covers."""
    sar = run_of(folder / "sar.txt")

    def mean(run, metric, instance):
        start = sar.started - (run.started or sar.started)
        return run.tables[metric].mean(Window(start, start + sar.span.seconds))[instance]

    tool = mean(run_of(folder / file), *theirs) * ON_THE_WIRE.get(theirs[0], 1)
    return tool / mean(run_of(folder / "run.narrows"), *ours)


@pytest.mark.parametrize(("file", "theirs", "ours"), PAIRS, ids=str)
def test_a_recorded_run(file, theirs, ours):
    if file == "sa.bin" and not shutil.which("sadf"):
        pytest.skip("sadf is not installed")
    assert ratio(FOLDER, file, theirs, ours) == pytest.approx(1, abs=TOLERANCE)
