"""Go's runtime and standard library."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lanes, Lever, amount, given

_KNOBS: Knobs = {
    Lever.PARALLEL: [
        Knob("Set `GOMAXPROCS={value}`, or leave it unset.", "GOMAXPROCS", when=given("GOMAXPROCS"))
    ],
    Lever.FIT_QUOTA: [
        Knob("Or set `GOMAXPROCS={value}`, which spends the quota evenly.", "GOMAXPROCS")
    ],
    Lever.ONWARD: [
        Knob(
            "Raise the connection pool for {callee} to {value}: `SetMaxOpenConns` and "
            "`SetMaxIdleConns` of a sql.DB, or `MaxConnsPerHost` of an http.Transport."
        )
    ],
    Lever.KEEP_CALLEES: [
        Knob(
            "Share one http.Transport, raise its `MaxIdleConnsPerHost` from 2, and read each body "
            "to its end. For a sql.DB, raise `SetMaxIdleConns`."
        )
    ],
    Lever.SHORTEN_LOCK: [
        Knob(
            "Unlock the mutex before any call or slow work, or divide what it guards. "
            "`/debug/pprof/goroutine?debug=2` shows where goroutines wait for it."
        )
    ],
    Lever.SHORTEN_PAUSES: [
        Knob("Raise GOGC or set GOMEMLIMIT, and keep fewer pointers on the heap.")
    ],
    Lever.SEE_CODE: [Knob("Profile it: `go tool pprof http://HOST/debug/pprof/profile`.")],
    Lever.SEE_WAITS: [
        Knob("Give narrows a dump taken under load: `/debug/pprof/goroutine?debug=2`.")
    ],
    costs.COLLECTION: [
        Knob(
            "Raise `GOMEMLIMIT` to {mib}MiB, or unset it: near that limit Go collects all the "
            "time.",
            "GOMEMLIMIT",
            when=given("GOMEMLIMIT"),
        ),
        Knob(
            "Set `GOGC={value}`, so that the heap grows further between collections.", "GOGC", 100
        ),
    ],
    costs.PATTERNS: [
        Knob(
            "Call `regexp.MustCompile` once, for a package-level variable. `regexp.MatchString` "
            "compiles its pattern at each call."
        )
    ],
    costs.ALLOCATION: [Knob("Reuse buffers with a sync.Pool. `/debug/pprof/allocs` says which.")],
}
_SIGNS = (
    Sign(
        costs.PATTERNS,
        r"^regexp\.(Must)?[cC]ompile|^regexp/syntax\.(Parse|parse|Compile|\(\*(parser|compiler)\))",
    ),
    Sign(costs.SORTING, r"^(sort|slices)\.(pdqsort|Sort|Slice|Stable|stable)"),
    Sign(costs.SERIALISING, r"^encoding/(json|xml|gob)\."),
    Sign(costs.LOGGING, r"^log(/slog)?\.|sirupsen/logrus\.|uber\.org/zap|rs/zerolog\."),
    Sign(
        costs.COLLECTION,
        r"^runtime\.(gcBgMarkWorker|gcDrain|gcAssistAlloc|scan([oO]bject|Span)|bgsweep|gcStart|wbBufFlush)",
    ),
    Sign(costs.COMPRESSION, r"^compress/"),
    Sign(
        costs.HANDSHAKES,
        r"^crypto/(rsa|ecdsa|ecdh|internal/(fips140/)?(bigmod|nistec))|^crypto/tls\..*handshake",
    ),
    Sign(costs.ENCRYPTION, r"^crypto/(aes|cipher)"),
    Sign(costs.ALLOCATION, r"^runtime\.mallocgc"),
    Sign(costs.SPINNING, r"^runtime\.(procyield|osyield)"),
    Sign(costs.COPYING, r"^runtime\.(memmove|duffcopy)"),
)

PROGRAMS = [
    Known(
        "go",
        "Go",
        knobs=_KNOBS,
        signs=_SIGNS,
        locking=r"^runtime\.(lock2|unlock2|procyield|semacquire|semrelease)|sync\.\(\*(RW)?Mutex\)",
        lanes=Lanes("GOMAXPROCS", lambda settings: amount(settings.get("GOMAXPROCS", ""))),
        needless_collections={r"runtime\.GC": Knob("Remove the calls of `runtime.GC()`.")},
    )
]
