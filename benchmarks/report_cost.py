"""What a PDF report costs beyond its analysis, for an hour of 256 CPUs beside a minute of them."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from analysis_cost import HOUR, capture

from narrows.analyzers.diagnose import diagnose
from narrows.parsers.load import load_inputs
from narrows.reports.html import render
from narrows.reports.html.pdf import render_pdf

ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keep the simulated captures here for reuse")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        paths = [capture(args.folder or Path(scratch), 256, seconds) for seconds in (60, HOUR)]
        runs = [diagnose(load_inputs([str(path)])) for path in paths]
    # Imports and compiling the templates cost both the same, and would flatter the ratio.
    render_pdf(runs[0])
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for diagnosis, taken in zip(runs, times, strict=True):
            began = time.process_time()
            render_pdf(diagnosis)
            taken.append(time.process_time() - began)
    minute, hour = map(statistics.median, times)
    print(
        f"PDF of 256 CPUs: an hour {hour:.2f} s of CPU, a minute {minute:.2f} s: "
        f"{hour / minute:.2f}x (at most 1.5)"
    )
    print(f"HTML of the hour: {len(render(runs[1]).encode()) / 1e6:.2f} MB (under 5)")


if __name__ == "__main__":
    main()
