"""Tools of builds and batch jobs."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever, given


def _tool(kind: str, names: str, step: str, setting: str = "") -> Known:
    return Known(kind, kind, names, {Lever.PARALLEL: [Knob(step, setting)]})


_JOBS = "Run more jobs at once: "
_SORT: Knobs = {
    # Unless told otherwise, it uses up to eight CPUs.
    Lever.PARALLEL: [
        Knob(
            "Give sort more threads: `--parallel={value}`.", "--parallel", when=given("--parallel")
        )
    ],
    costs.COLLATION: [Knob("Run sort with `LC_ALL=C`.", "LC_COLLATE")],
}

PROGRAMS = [
    _tool("make", "g?make", _JOBS + "`make -j{value}`.", "-j"),
    _tool("ninja", "ninja", _JOBS + "`ninja -j {value}`.", "-j"),
    _tool("cmake", "cmake", _JOBS + "`cmake --build . --parallel {value}`."),
    _tool("cargo", "cargo", _JOBS + "`cargo build -j {value}`."),
    _tool("xargs", "xargs", _JOBS + "`xargs -P {value}`.", "-P"),
    _tool("pytest", "pytest", "Run more tests at once, with pytest-xdist: `pytest -n {value}`."),
    _tool("pg_dump", "pg_(dump|restore)", _JOBS + "`-j {value}`, with the directory format."),
    _tool("gzip", "gzip", "gzip has one thread: use `pigz -p {value}`."),
    _tool("bzip2", "bzip2", "bzip2 has one thread: use `pbzip2 -p{value}`."),
    _tool("xz", "xz|zstd", "Give it more threads: `-T{value}`.", "-T"),
    _tool("pigz", "pigz|pbzip2", "Give it more threads: `-p{value}`.", "-p"),
    Known("sort", "sort", "g?sort", _SORT),
]
