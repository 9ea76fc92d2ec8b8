"""What each tool's long output costs to diagnose, beside pandas.read_csv of the same file.

python benchmarks/text_cost.py [PATTERN] [--megabytes 3 30] [--keep FOLDER]

Each figure is taken in a process that has first read a small file, so start-up is left out.
"""

import argparse
import gc
import multiprocessing
import re
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import pandas as pd
from long_outputs import TOOLS, Tool, write

import narrows

_MOST_TIME, _MOST_MEMORY = 5, 6
_WARM_UP_BYTES = 50_000


def _status(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def _cost(work: Callable[[Path], object], small: Path, path: Path) -> tuple[float, int]:
    work(small)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    held, began = _status("VmHWM"), time.process_time()
    work(path)
    return time.process_time() - began, _status("VmHWM") - held


def measure(work: Callable[[Path], object], small: Path, path: Path) -> tuple[float, int]:
    """CPU seconds, and bytes added to the peak of memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(_cost, work, small, path).result()


def read_csv(tool: Tool, path: Path) -> None:
    with path.open() as file:
        width = max(len(re.split(tool.delimiter, line)) for line in islice(file, 300))
    pd.read_csv(path, sep=tool.delimiter, names=range(width), on_bad_lines="skip")


def file_of(name: str, size: int, folder: Path) -> Path:
    path = folder / f"{re.sub(r'[^A-Za-z0-9]+', '_', name).strip('_')}-{size}.txt"
    if not path.exists():
        write(TOOLS[name], path, size)
    return path


def report(name: str, sizes: list[int], folder: Path, repeats: int) -> str:
    small = file_of(name, _WARM_UP_BYTES, folder)
    narrows.diagnose(small)
    gc.freeze()
    line, times = f"{name:18}", []
    for size in sizes:
        path = file_of(name, size, folder)
        reference, _ = min(
            measure(partial(read_csv, TOOLS[name]), small, path) for _ in range(repeats)
        )
        seconds, memory = min(measure(narrows.diagnose, small, path) for _ in range(repeats))
        missed = seconds > _MOST_TIME * reference or memory > _MOST_MEMORY * size
        line += f" |{seconds:6.2f} s{seconds / reference:6.1f}x{memory / size:6.1f}x{' !'[missed]}"
        times.append(seconds)
    return f"{line} |{times[-1] / times[0]:5.1f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the tools' names")
    parser.add_argument("--megabytes", type=float, nargs="+", default=[3, 30])
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the simulated outputs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    sizes = [int(megabytes * 1e6) for megabytes in options.megabytes]
    print("For each size: CPU time, that over read_csv's, and memory over the file's size.")
    print("Last, the longest input's time over the shortest's. ! marks a missed target.")
    for name in filter(re.compile(options.pattern).search, TOOLS):
        with tempfile.TemporaryDirectory() as folder:
            print(report(name, sizes, options.keep or Path(folder), options.repeats), flush=True)


if __name__ == "__main__":
    main()
