"""Time and memory of every command and API function, on a small and a large input.

    python benchmarks/interface_cost.py [PATTERN] [--scale 6] [--recording CAPTURE] [--keep FOLDER]

Each figure is a whole process's, over that of a baseline in the same run:

    reading an input    importing pandas, and pandas.read_csv of the same data; in CPU time
    a PDF               that, and WeasyPrint alone on the same pages
    running a load      the time for which the load ran, and the memory of importing pandas
    the rest            importing pandas, or for --help a bare Python

Growth is the large input's time over the small one's, beside the same for their sizes. An API
function's is of the call alone, so start-up hides nothing. `try` and `tune` need root.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple

MOST_RATIO, MOST_REPLAY = 5, 3
_NOISE = 1.25  # growth by less than this over the input's is not told apart from it
# The small and the large size of each shape. simulated_capture.py says what they count.
SIZES = {
    "hops": (60, 900),
    "programs": (3, 24),
    "hosts": (4, 24),
    "cpus": (30, 300),
    "counters": (30, 300),
    "sweep": (4, 24),
    "paste": (20_000, 10_000_000),
    "load": (3, 9),  # seconds
}
_CAPTURES = ("hops", "programs", "hosts", "cpus")
# The words after `narrows`, and the shapes that they are given.
READERS = {
    "analyze": ("analyze {input}", (*_CAPTURES, "counters", "sweep", "paste")),
    "analyze --json": ("analyze {input} --json", ("hops",)),
    "analyze --max-latency": ("analyze {input} --max-latency 1ms --target 9000op/s", ("hops",)),
    "watch": ("watch {input}", _CAPTURES),
    "report html": ("report {input} -o {output}.html", (*_CAPTURES, "sweep")),
    "report pdf": ("report {input} -o {output}.pdf", ("hops",)),
    "compare": ("compare {input} {input}", ("hops",)),
    "export csv": ("export {input} -o {output}.csv", ("cpus",)),
    "export parquet": ("export {input} -o {output}.parquet", ("hops",)),
    "redact": ("redact {input} -o {output}", ("hops", "programs")),
}
# What comes first, the call, and the shapes.
_RUN, _DIAGNOSIS = "run = narrows.load(path)", "diagnosis = narrows.diagnose(path)"
FUNCTIONS = {
    "load()": ("", "narrows.load(path)", ("hops", "programs")),
    "diagnose()": (_RUN, "narrows.diagnose(run)", ("hops", "programs", "hosts")),
    "report()": (_DIAGNOSIS, "narrows.report(diagnosis, output + '.html')", ("programs",)),
    "tidy()": (_RUN, "narrows.tidy(run)", ("cpus",)),
    "frame()": (_RUN, "[run.frame(name).sum() for name in run.tables]", ("cpus",)),
    "to_json()": (_DIAGNOSIS, "narrows.to_json(diagnosis)", ("programs",)),
}
_CALL = """import sys, time, narrows.api
path, output = sys.argv[1:]
{}
began = time.process_time()
{}
print(time.process_time() - began)
"""
# The words, and the seconds that it is meant to take beside its runs of the load.
RUNNERS = {
    "record": ("record -o {output} -- {load}", lambda seconds: 0),
    "watch": ("watch -d {seconds}", lambda seconds: seconds),
    "sweep": ("sweep --vary n=1,2 -o {output} -- {load} {{n}}", lambda seconds: 0),
    "probe": ("probe --yes -- {load}", lambda seconds: 0),
    "try": ("try cgroup-quota --yes --repeat 1 -- {load}", lambda seconds: 0),
    "tune": ("tune --yes --include cgroup-quota --max-runs 5 -- {load}", lambda seconds: 0),
    "calibrate": ("calibrate --seconds 0.{seconds}", lambda seconds: 8 * seconds / 10),
}
_LOAD = """import os, sys, time
seconds, log, cgroup = float(sys.argv[1]), sys.argv[2], sys.argv[3]
if cgroup:
    open(cgroup + "/cgroup.procs", "w").write(str(os.getpid()))
began, done = time.monotonic(), 0
while time.monotonic() < began + seconds:
    done += len(str(sum(range(1000)))) > 0
print(round(done / seconds), "requests/s")
print(time.monotonic() - began, file=open(log, "a"))
"""
_DEMO_SECONDS = 5
_READ_EXPORT = "import pandas, sys; [pandas.read_csv(one) for one in sys.argv[1:]]"
_READ_TEXT = r"import pandas, sys; pandas.read_csv(sys.argv[1], sep=r'\s+', names=range(13))"
_WRITE_PAGES = """import narrows, sys
from narrows.reports.html import Document, Style
open(sys.argv[2], "w").write(Document(narrows.diagnose(sys.argv[1]), Style()).markup(paged=True))
"""
_LAY_OUT = "import sys, weasyprint; weasyprint.HTML(sys.argv[1]).write_pdf()"


class Cost(NamedTuple):
    seconds: float
    mib: float
    wall: float = 0.0
    printed: str = ""


class Figure(NamedTuple):
    cost: Cost
    baseline: Cost
    growing: float  # the seconds by which growth is judged


def python(*words: object) -> Cost:
    """This process stays small, because a child's peak of memory starts from its parent's."""
    command, began = [sys.executable, *map(str, words)], time.monotonic()
    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as messages:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=printed, stderr=messages)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - began
        if child.returncode:
            messages.seek(0)
            sys.exit(f"{shlex.join(command)} failed:\n{messages.read()}")
        printed.seek(0)
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, wall, printed.read(99))


def narrows(line: str, **fields: object) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        return python("-m", "narrows", *shlex.split(line.format(output=f"{scratch}/out", **fields)))


@cache
def importing_pandas() -> Cost:
    return min(python("-c", "import pandas") for _ in range(3))


@contextmanager
def quota() -> Iterator[Path]:
    """A cgroup with a fifth of a CPU, which `try` and `tune` can lift."""
    root = Path("/sys/fs/cgroup")
    version_1 = (root / "cpu/cpu.cfs_quota_us").exists()
    group = (root / "cpu" if version_1 else root) / f"narrows-cost-{os.getpid()}"
    group.mkdir()
    try:
        (group / ("cpu.cfs_quota_us" if version_1 else "cpu.max")).write_text("20000")
        yield group
    finally:
        group.rmdir()


class Bench:
    def __init__(self, folder: Path, options: list[str]) -> None:
        self.folder, self.options = folder, options
        self.reading = cache(self._reading)
        self.command = cache(self._command)

    def input(self, shape: str, size: int) -> Path:
        path = self.folder / f"{shape}-{size}"
        if not path.exists():
            generator = Path(__file__).with_name("simulated_capture.py")
            python(generator, path, shape, size, *self.options)
        return path

    def _reading(self, shape: str, size: int, times: int) -> Cost:
        path = self.input(shape, size)
        if shape == "paste":
            return python("-c", _READ_TEXT, path)
        table = path.with_suffix(".csv")
        if not table.exists():
            narrows(f"export {path / '1.narrows' if shape == 'sweep' else path} -o {table}")
        return python("-c", _READ_EXPORT, *[table] * (size if shape == "sweep" else times))

    def _command(self, name: str, shape: str, size: int) -> Figure:
        line, path = READERS[name][0], self.input(shape, size)
        baseline = self.reading(shape, size, line.count("{input}"))
        if name == "report pdf":
            if not (pages := path.with_suffix(".html")).exists():
                python("-c", _WRITE_PAGES, path, pages)
            layout = python("-c", _LAY_OUT, pages)
            baseline = Cost(baseline.seconds + layout.seconds, baseline.mib + layout.mib)
        cost = narrows(line, input=path)
        return Figure(cost, baseline, cost.seconds)

    def function(self, name: str, shape: str, size: int) -> Figure:
        with tempfile.TemporaryDirectory() as scratch:
            program = _CALL.format(*FUNCTIONS[name][:2])
            cost = python("-c", program, self.input(shape, size), f"{scratch}/out")
        return Figure(cost, self.reading(shape, size, 1), float(cost.printed))

    def runner(self, name: str, _: str, seconds: int) -> Figure:
        line, own_seconds = RUNNERS[name]
        program, log = self.folder / "load.py", self.folder / "load.log"
        program.write_text(_LOAD)
        log.write_text("")
        with quota() if "cgroup-quota" in line else nullcontext("") as group:
            load = shlex.join(map(str, [sys.executable, program, seconds, log, group]))
            cost = narrows(line, load=load, seconds=seconds)
        return _beside_load(cost, own_seconds(seconds) + sum(map(float, log.read_text().split())))


def _beside_load(cost: Cost, seconds: float) -> Figure:
    return Figure(Cost(cost.wall, cost.mib), Cost(seconds, importing_pandas().mib), cost.wall)


def without_input(name: str) -> Figure:
    if name == "demo":
        return _beside_load(narrows("demo -o {output}"), _DEMO_SECONDS)
    if name == "--help":
        pairs = [(narrows(name), python("-c", "pass")) for _ in range(9)]
        return Figure(*map(min, zip(*pairs, strict=True)), 0.0)
    line = "bundle -o {output}" if name == "bundle" else name
    return Figure(narrows(line), importing_pandas(), 0.0)


def show(name: str, figures: list[Figure], sizes: tuple[int, ...] = (), most: int = 0) -> bool:
    """Prints a row, and says whether it missed a target."""
    line, missed = f"{name:32}", False
    for cost, baseline, _ in figures:
        ratios = cost.seconds / baseline.seconds, cost.mib / baseline.mib
        missed |= max(ratios) > (most or MOST_RATIO)
        line += f" |{cost.seconds:6.2f} s{ratios[0]:5.1f}x{cost.mib:5.0f} MiB{ratios[1]:5.1f}x"
    if sizes:
        growth, allowed = figures[1].growing / figures[0].growing, sizes[1] / sizes[0]
        missed |= growth > _NOISE * allowed
        line += f" |{growth:5.1f}x of {allowed:.0f}x"
    print(line + " !" * missed, flush=True)
    return missed


def rows(bench: Bench, wanted: re.Pattern[str], scale: int) -> Iterator[bool]:
    for name in filter(wanted.search, ("--help", "doctor", "bundle")):
        yield show(name, [without_input(name)])
    measures = [
        *((bench.command, name, shape) for name, row in READERS.items() for shape in row[-1]),
        *((bench.function, name, shape) for name, row in FUNCTIONS.items() for shape in row[-1]),
        *((bench.runner, name, "load") for name in RUNNERS),
    ]
    for measure, name, shape in measures:
        if not wanted.search(title := f"{name}, {shape}"):
            continue
        sizes = SIZES[shape][0], SIZES[shape][1] * (1 if shape == "load" else scale)
        figures = [measure(name, shape, size) for size in sizes]
        yield show(title, figures, sizes)
        if name == "watch" and shape != "load":
            beside = [
                one._replace(baseline=bench.command("analyze", shape, size).cost)
                for one, size in zip(figures, sizes, strict=True)
            ]
            yield show("  beside analyze", beside, most=MOST_REPLAY)
    if wanted.search("demo, load"):
        yield show("demo, load", [without_input("demo")])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pattern", nargs="?", default="", type=re.compile, help="of rows' names")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the large inputs")
    parser.add_argument("--recording", help="the capture to multiply, of 5 s or more with hops")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the inputs here")
    args = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed narrows is compiled: do it now
    os.environ["NARROWS_TAP"] = "loopback"
    narrows(
        f"report {Path(__file__).parents[1]}/samples/walkthrough/first.narrows -o {{output}}.html"
    )
    print("For the small and the large input: time, memory, and each over its baseline's.")
    print("Last, the growth. ! marks a missed target.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(folder, ["--recording", args.recording] if args.recording else [])
        return int(any(list(rows(bench, args.pattern, args.scale))))


if __name__ == "__main__":
    sys.exit(main())
