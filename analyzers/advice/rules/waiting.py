"""When nothing is busy and the work waits: for a lock, a commit, a round trip or memory."""

import math

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.knobs import own_words
from narrows.analyzers.advice.quotas import memory_changes
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.programs.costs import CODE_CHANGE
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.solve.headroom import Span
from narrows.model.units import size

SUBJECT, PLACE = "Waiting", 6
_MORE_IN_FLIGHT = 4
# Each operation's own time grows a little as more are under way.
_IN_FLIGHT_YIELD = Span(0.6, 1.1)
_MORE_MEMORY = 4
_DIVIDING = {
    "file-lock": "Give each process its own file, or lock only the range that it changes.",
    "latch": "Run fewer statements at once, and spread them over more pages. Scans of one table "
    "and "
    "inserts at one end of an index are the usual causes.",
    "peer": "Spread the updates over more rows, and commit as soon as a hot row is changed.",
}


@rule(
    "divide-lock",
    "Hold the lock for less time, or divide what it guards",
    limits=("app-lock",),
    trigger="The work's threads or processes queue for a lock of their own.",
    why="One holder works at a time, so the rate is one over the time for which each holds it.",
    risk=CODE_CHANGE,
    watch="The threads waiting for a lock, in `narrows watch waits`.",
    lasts="It is part of the application.",
    system=None,
    for_generator=True,
)
def divide_lock(case: Case) -> Fix | None:
    general = "Give each thread its own share of the data, with its own lock, or batch the updates."
    variant = case.subject.variant or ""
    own = [] if variant in ("file-lock", "latch") else own_words(case.insides, Lever.SHORTEN_LOCK)
    steps = [*(own or [_DIVIDING.get(variant, general)])]
    for monitor in case.insides.software.monitors[:1] if case.insides else ():
        steps.insert(0, f"Start with the {monitor.name} that {monitor.wanted_in} takes.")
    steps.append("Move sleeps, I/O and round trips out from under the lock.")
    if case.view.run.profile is None and not own:
        steps.append("A recording with a profile names the code that holds it.")
    return Fix(case.evidence, steps=steps)


@rule(
    "share-commits",
    "Shorten the wait for each commit, or share it",
    limits=("disk",),
    variant="commit",
    trigger="The work waits for its writes to reach the disk.",
    why="A commit takes the disk's whole latency however little it writes, and one flush can "
    "serve many.",
    risk="Relaxing the commit trades away durability: a crash loses the last transactions that "
    "were acknowledged. narrows never applies it.",
    watch="The time in commits, in `narrows watch waits`.",
    lasts="Put it in the application's configuration.",
    system=None,
)
def share_commits(case: Case) -> Fix | None:
    general = "Flush less often: on a timer, and not at each commit."
    (relaxed,) = own_words(case.insides, Lever.RELAX_COMMITS) or [general]
    return Fix(
        case.evidence,
        steps=[
            "Put several changes in each transaction, or use more clients so that commits share a "
            "flush, or move the log to a device with a protected write cache.",
            f"If losing the last moment's commits is acceptable, the wait can be ended. {relaxed}",
        ],
    )


@rule(
    "no-delay",
    "Set TCP_NODELAY, or send each message in one write",
    limits=("round-trip",),
    variant="nagle",
    trigger="A small write waits behind one that the peer has not yet acknowledged.",
    why="Nagle's algorithm holds the second write until the first is acknowledged, and the peer "
    "delays that acknowledgement by 40 ms or more because it has no answer to send yet.",
    risk="More small packets, if the application makes many tiny writes.",
    watch="The load's latency, which should fall to about one round trip.",
    lasts="It is part of the application.",
    system=None,
)
def no_delay(case: Case) -> Fix | None:
    step = "Set TCP_NODELAY on the socket that writes twice, or join its writes with writev."
    return Fix(case.evidence, steps=[step], relief=Span(_MORE_IN_FLIGHT, math.inf))


@rule(
    "more-in-flight",
    "Keep more requests in flight, with more connections or pipelining",
    limits=("round-trip",),
    trigger="Nothing is full, and the load waits for each answer before it asks again.",
    threshold=f"The gain is for {_MORE_IN_FLIGHT} times as many; one run says little beyond that.",
    why="By Little's law, the rate is the number in flight over the time that each takes.",
    risk="Latency rises once something fills. Real clients may be unable to ask for more at once.",
    watch="The rate and the 99th percentile, as `narrows sweep` varies the connections.",
    lasts="Put it in the client's configuration.",
    system=None,
)
def more_in_flight(case: Case) -> Fix | None:
    if case.subject.variant == "nagle":
        return None
    count = round(_MORE_IN_FLIGHT * (case.system.work.in_flight or 1))
    tools = (one for one in case.system.insides if one.program and one.program.role == "generator")
    general = f"Keep {count} in flight, on more connections or by pipelining."
    return Fix(
        case.evidence,
        steps=own_words(next(tools, case.insides), Lever.IN_FLIGHT, count) or [general],
        relief=_IN_FLIGHT_YIELD.times(Span(_MORE_IN_FLIGHT, _MORE_IN_FLIGHT)),
        assumes="Each operation takes about as long as it does now.",
    )


@rule(
    "memory-limit",
    "Raise the cgroup's memory limit",
    limits=("memory-capacity",),
    trigger="A cgroup's memory limit makes its data be read from disk again.",
    threshold=f"The new limit is {_MORE_MEMORY} times the old, within the memory that is "
    "available: the size of the data is not known.",
    why="The limit counts the page cache, so data beyond it is evicted though memory is free.",
    risk="The group can take memory from its neighbours. An orchestrator may put the value back.",
    watch="The group's refaults, in memory.stat, and its disk reads.",
    for_generator=True,
)
def memory_limit(case: Case) -> Fix | None:
    group = case.inventory.cgroups.get(case.subject.cgroup or "")
    if group is None or not group.memory_limit:
        return None
    free = case.view.any_basis("ram.available").get("all", math.inf)
    wanted = int(min(_MORE_MEMORY * group.memory_limit, group.memory_limit + free / 2))
    fix = Fix(f"The cgroup's limit is {size(group.memory_limit)}.")
    fix.steps = ["Raise it again for as long as data is read back; the cache fills only slowly."]
    if group.memory_file:
        fix.changes = memory_changes(group, wanted)
        if group.memory_file.endswith("_in_bytes") and not group.memory_and_swap_limit:
            fix.steps.append("If memory.memsw.limit_in_bytes is set, first raise it by as much.")
    return fix


@rule(
    "more-memory",
    "Add memory, or keep less in it",
    limits=("memory-capacity",),
    trigger="The host as a whole is short of memory.",
    why="What does not fit is read back from disk, a thousand times more slowly.",
    risk="It costs money, or the smaller caches cost hits.",
    watch="Swap-ins and refaults in /proc/vmstat, and /proc/pressure/memory.",
    system=None,
)
def more_memory(case: Case) -> Fix | None:
    if case.subject.variant in ("cgroup", "cache"):
        return None
    steps = [
        "Find what holds the memory with `ps -eo rss,comm --sort=-rss`, and shrink its heaps, "
        "caches or number of workers. Otherwise add memory."
    ]
    return Fix(case.evidence, steps=steps)
