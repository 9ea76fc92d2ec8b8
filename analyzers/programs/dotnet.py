""".NET."""

from narrows.analyzers.programs import costs
from narrows.analyzers.programs.costs import Sign
from narrows.analyzers.programs.knowledge import Knob, Knobs, Known, Lever

_KNOBS: Knobs = {
    Lever.PLACES: [
        Knob(
            "Calls that block, as `.Result` and `.Wait()` do, starve the thread pool. Await them, "
            "or call `ThreadPool.SetMinThreads({value}, {value})`."
        )
    ],
    Lever.ONWARD: [
        Knob("Raise the connection pool for {callee}: `Max Pool Size={value}`.", usual=100)
    ],
    Lever.SEE_CODE: [
        Knob("Start it with `DOTNET_PerfMapEnabled=1`, so that the profile names its functions.")
    ],
    Lever.SEE_WAITS: [Knob("See what its threads wait for: `dotnet-stack report -p PID`.")],
    costs.COLLECTION: [
        Knob("Use the server collector, `DOTNET_gcServer=1`, and raise any limit on the heap.")
    ],
}
_SIGNS = [Sign(costs.COLLECTION, r"^(WKS|SVR)::gc_heap::|^libclrgc")]

PROGRAMS = [
    Known(
        "dotnet",
        ".NET",
        "dotnet",
        _KNOBS,
        _SIGNS,
        perf_map="Start it with `DOTNET_PerfMapEnabled=1`.",
    )
]
