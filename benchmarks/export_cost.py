"""Time and memory of exporting a simulated hour of a 256-CPU host.

python benchmarks/export_cost.py
"""

import resource
import tempfile
import time

import numpy as np
import pandas as pd

from narrows.model.run import Run
from narrows.model.table import Table
from narrows.model.tidy import blocks
from narrows.reports.export import WRITERS

SECONDS = 3600
SERIES = {
    **{f"cpu.{state}": 256 for state in ("user", "system", "irq", "softirq", "idle")},
    **{f"ring.{way}_{what}": 256 for way in ("rx", "tx") for what in ("packets", "bytes")},
    "irq.count": 2000,
    "thread.cpu": 500,
}


def simulated_hour():
    chance = np.random.default_rng(1)
    ends = np.arange(1.0, SECONDS + 1)
    tables = {}
    for metric, count in SERIES.items():
        names = [str(number) for number in range(count)]
        values = pd.DataFrame(chance.random((SECONDS, count)), ends, names, copy=False)
        tables[metric] = Table(values, np.ones(SECONDS), "benchmark", provenance="simulated")
    return Run(tables, started=1.8e9, provenance="simulated")


def peak_mebibytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    run = simulated_hour()
    rows = SECONDS * sum(SERIES.values())
    print(f"{rows:,} rows; {peak_mebibytes():.0f} MiB with the run loaded")
    for ending, write in WRITERS.items():
        with tempfile.TemporaryFile() as file:
            started = time.process_time()
            write(blocks(run), file)
            took = time.process_time() - started
            print(
                f"{ending}: {took:.1f} s of CPU, {file.tell() / 1e6:.0f} MB, "
                f"peak {peak_mebibytes():.0f} MiB"
            )


if __name__ == "__main__":
    main()
