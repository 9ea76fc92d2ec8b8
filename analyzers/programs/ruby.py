"""Ruby, and Puma."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lanes, Lever

_RUBY: Knobs = {
    Lever.PARALLEL: [
        Knob("The GVL lets a process run one thread at a time, so start {value} worker processes.")
    ],
    Lever.ONWARD: [
        Knob("Raise the connection pool for {callee}: `pool: {each}` in database.yml.", usual=5)
    ],
    Lever.SEE_CODE: [Knob("Profile the Ruby code: `rbspy record --pid PID`.")],
    costs.COLLECTION: [
        Knob("Leave more of the heap free: `RUBY_GC_HEAP_FREE_SLOTS_MIN_RATIO=0.4`.")
    ],
}
_PUMA: Knobs = {
    Lever.PARALLEL: [
        Knob(
            "The GVL lets a process use one CPU, so give Puma more worker processes: `-w {value}`.",
            "WEB_CONCURRENCY",
        )
    ],
    Lever.PLACES: [
        Knob(
            "Give Puma more threads: `-t {each}:{each}`, or RAILS_MAX_THREADS, with a database "
            "pool as large.",
            "RAILS_MAX_THREADS",
            5,
        )
    ],
}
_SIGNS = [Sign(costs.COLLECTION, r"^gc_(mark|sweep)|^rb_gc_mark")]

PROGRAMS = [
    Known("ruby", "Ruby", r"ruby[\d.]*", _RUBY, _SIGNS, lanes=Lanes("the GVL")),
    Known("puma", "Puma", "puma.*", _PUMA),
]
