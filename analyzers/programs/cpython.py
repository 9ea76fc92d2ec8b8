"""CPython, and pandas on it."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Cost, Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lanes, Lever

_KNOBS: Knobs = {
    Lever.PARALLEL: [
        Knob("The GIL lets a process run one thread at a time, so start {value} worker processes.")
    ],
    Lever.PLACES: [
        Knob(
            "`asyncio.to_thread` and `run_in_executor` share a small pool of threads. Call "
            "`loop.set_default_executor(ThreadPoolExecutor({each}))`, or use an async client.",
            usual=4,
            usual_by_cpu=1,
        )
    ],
    Lever.ONWARD: [
        Knob(
            "Raise the connection pool for {callee} to {value}: `pool_size` in SQLAlchemy, "
            "`max_size` in psycopg and asyncpg, or an HTTP client's limit."
        )
    ],
    Lever.KEEP_CALLEES: [
        Knob("Reuse one session or connection in each worker. In Django, set `CONN_MAX_AGE`.")
    ],
    Lever.SHORTEN_PAUSES: [
        Knob("Call `gc.freeze()` after start-up, and raise `gc.set_threshold`.")
    ],
    Lever.END_LONG_TASKS: [
        Knob("Move the task to another process, since a thread would still hold the GIL.")
    ],
    Lever.AVOID_FORK: [
        Knob("Use `subprocess` without `preexec_fn`, or multiprocessing's `forkserver`.")
    ],
    Lever.SEE_CODE: [Knob("Profile the Python code: `py-spy record -p PID`.")],
    Lever.SEE_WAITS: [Knob("See what its threads wait for: `py-spy dump -p PID`.")],
    costs.COLLECTION: [Knob("Call `gc.freeze()` after start-up, and `gc.set_threshold(50_000)`.")],
    costs.SERIALISING: [Knob("Use orjson in place of json, or cache the encoded result.")],
}
_SIGNS = (
    Sign(
        costs.SERIALISING,
        r"^_(json|pickle|elementtree)\.cpython|^(encoder_listencode|scan_once_unicode)",
    ),
    Sign(
        costs.COLLECTION,
        r"^(gc_collect_|_PyGC_Collect|deduce_unreachable|visit_(decref|reachable))",
    ),
    Sign(costs.ALLOCATION, r"^_PyObject_(Malloc|Free)"),
)
_ROW_BY_ROW = Cost(
    "rows",
    "Vectorise the work that is done row by row",
    "Interpreting Python for each row",
    (0.9, 1.0),
    "pandas and NumPy work on a whole column in compiled code. A loop over the rows runs the "
    "interpreter for each.",
    costs.CODE_CHANGE,
    (
        "Replace `apply(axis=1)`, `iterrows` and loops over rows with expressions on whole "
        "columns, and `np.where` for conditions. `py-spy record` names the line.",
    ),
    notable=0.5,
)
_INTERPRETER = Sign(
    _ROW_BY_ROW,
    r"^(lib)?python\d|^python$",
    beside=r"^(lib|index|indexing|internals|hashtable|properties|_multiarray_umath)\.cpython",
)

PROGRAMS = [
    Known(
        "cpython",
        "CPython",
        r"python[\d.]*",
        _KNOBS,
        _SIGNS,
        locking="take_gil|drop_gil",
        lanes=Lanes("the GIL", waiters="gil"),
    ),
    Known("pandas", "pandas", signs=[_INTERPRETER]),
]
