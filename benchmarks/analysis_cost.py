"""What `analyze` costs on simulated captures, beside pandas. Needs 8 GB of memory and disk."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

NARROWS = [sys.executable, "-m", "narrows"]
GENERATOR = Path(__file__).with_name("simulated_capture.py")
HOUR = 3600


class Cost(NamedTuple):
    seconds: float
    mib: float


def cost(*command: object) -> Cost:
    began = time.monotonic()
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed")
    return Cost(time.monotonic() - began, usage.ru_maxrss / 1024)


def capture(folder: Path, cpus: int, seconds: int, *options: str) -> Path:
    path = folder / f"{cpus}-{seconds}{''.join(options)}.narrows"
    if not path.exists():
        cost(sys.executable, GENERATOR, path, "--cpus", cpus, "--seconds", seconds, *options)
    return path


def analyze(path: Path) -> list[object]:
    return [*NARROWS, "analyze", path]


def alternately(rounds: int, *commands: Sequence[object]) -> list[Cost]:
    """The median cost of each. Taking turns spreads the machine's changes of speed over all."""
    costs = [[cost(*command) for command in commands] for _ in range(rounds)]
    return [
        Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*costs, strict=True)
    ]


def minute(folder: Path) -> None:
    for cpus in (8, 256):
        commands = (analyze(capture(folder, cpus, 60)), (sys.executable, "-c", "import pandas"))
        ours, theirs = (each.seconds for each in alternately(11, *commands))
        print(
            f"A minute of {cpus} CPUs: {ours:.2f} s, importing pandas {theirs:.2f} s: "
            f"{ours / theirs:.2f}x (at most 2)"
        )


def hour(folder: Path) -> None:
    path, table = capture(folder, 256, HOUR), folder / "hour.csv"
    cost(*NARROWS, "export", path, "--force", "-o", table)
    ours = cost(*analyze(path))
    theirs = cost(sys.executable, "-c", "import pandas, sys; pandas.read_csv(sys.argv[1])", table)
    table.unlink()
    print(
        f"An hour of 256 CPUs: {ours.seconds:.1f} s, read_csv {theirs.seconds:.1f} s: "
        f"{ours.seconds / theirs.seconds:.2f}x (at most 1), in {ours.mib:.0f} MiB (under 1024)"
    )


def growth(folder: Path) -> None:
    sizes = ((256, HOUR), (256, 10 * HOUR), (1024, HOUR))
    base, longer, wider = alternately(3, *(analyze(capture(folder, *size)) for size in sizes))
    for what, times, larger in (("samples", 10, longer), ("CPUs", 4, wider)):
        print(
            f"{times} times the {what}: {larger.seconds / base.seconds:.1f}x the hour's time "
            f"(at most {times}), {larger.seconds:.1f} s in {larger.mib:.0f} MiB (under 2048)"
        )


def counters(folder: Path) -> None:
    paths = [capture(folder, 256, hours * HOUR, "--counters") for hours in (1, 10)]
    plain, one, ten = alternately(3, *map(analyze, [capture(folder, 256, HOUR), *paths]))
    print(
        f"With perf's counters, the hour is {paths[0].stat().st_size / 1e6:.0f} MB and takes "
        f"{one.seconds / plain.seconds:.1f}x as long, in {one.mib:.0f} MiB (under 1024); ten hours "
        f"take {ten.seconds / one.seconds:.1f}x that, in {ten.mib:.0f} MiB (under 2048)"
    )


MEASURES = {"minute": minute, "hour": hour, "growth": growth, "counters": counters}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"of {', '.join(MEASURES)} (default: all)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the captures here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.measures or MEASURES:
            if name not in MEASURES:
                parser.error(f"there is no measure named {name}")
            MEASURES[name](args.keep or Path(scratch))


if __name__ == "__main__":
    main()
