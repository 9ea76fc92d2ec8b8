"""Node.js: one event loop, and libuv's pool of threads beside it."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever, given

_POOL = Knob(
    "Raise libuv's thread pool, which runs crypto, zlib, file and DNS calls: "
    "`UV_THREADPOOL_SIZE={value}`.",
    "UV_THREADPOOL_SIZE",
    usual=4,
)
_CONNECTIONS = (
    "Raise the connection pool for {callee} to {value}: `max` in pg, `connectionLimit` in mysql2, "
    "or an http.Agent's `maxSockets`."
)
_KNOBS: Knobs = {
    Lever.PARALLEL: [
        Knob(
            "Node.js runs all JavaScript on its event loop. Take the heavy work off it, with the "
            "async form of a `Sync` call or with worker threads, or run {value} processes with "
            "the cluster module."
        )
    ],
    Lever.HELPERS: [_POOL],
    # The database clients ship with 10. Any other size was set by the application.
    Lever.ONWARD: [Knob(_CONNECTIONS, usual=10), Knob(_CONNECTIONS)],
    Lever.UNBLOCK: [
        Knob("Replace the `Sync` call that blocks the event loop with its async form.")
    ],
    Lever.KEEP_CALLEES: [Knob("Share one `http.Agent`, with `keepAlive: true`.")],
    Lever.END_LONG_TASKS: [
        Knob(
            "Call the async form of a `Sync` function, or use a worker thread. `--cpu-prof` "
            "names the function."
        )
    ],
    Lever.AVOID_FORK: [Knob("Have a small helper process start the children.")],
    Lever.SEE_CODE: [
        Knob("Start Node.js with `--perf-basic-prof`, so that the profile names its functions.")
    ],
    costs.PASSWORDS: [
        Knob(
            "Hash off the event loop, with the async form of `pbkdf2Sync`, `scryptSync` or "
            "bcrypt's `compareSync`, which runs on libuv's workers. Then issue a session or a "
            "token, so that a user's later requests need no hash."
        )
    ],
    costs.COLLECTION: [
        Knob(
            "Raise the heap's limit: `--max-old-space-size={value}`.",
            "--max-old-space-size",
            when=given("--max-old-space-size"),
        ),
        Knob(
            "Enlarge the young generation: `--max-semi-space-size={value}`.",
            "--max-semi-space-size",
            16,
        ),
    ],
}
_SIGNS = (
    Sign(costs.PATTERNS, r"internal::RegExp(Compiler|Parser|::Compile|Impl::Compile)"),
    Sign(costs.SERIALISING, r"internal::(Fast)?Json(Parser|Stringif)|^Builtins_Json"),
    Sign(costs.SORTING, r"^Builtins_Array(TimSort|PrototypeSort)"),
    Sign(
        costs.COLLECTION,
        r"internal::(Scaveng|MarkCompact|ConcurrentMarking|Sweeper|Heap::CollectGarbage|\w*MarkingVisitor)",
    ),
)

PROGRAMS = [
    Known(
        "node",
        "Node.js",
        "node|nodejs|(node-)?MainThread",
        _KNOBS,
        _SIGNS,
        event_loop=lambda _: True,
        perf_map="Start Node.js with `--perf-basic-prof`.",
        misnamed="(node-)?MainThread",
    )
]
