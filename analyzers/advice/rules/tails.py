"""Stalls and queues that lengthen the slow requests of a load whose rate is met."""

from functools import partial

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.knobs import own_words
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.settings import change
from narrows.analyzers.graph.hops import occupancy
from narrows.analyzers.graph.profile import describe_hot_code
from narrows.analyzers.latency.rivals import rivals_of
from narrows.analyzers.programs.costs import CODE_CHANGE
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES
from narrows.model.units import quantity

SUBJECT, PLACE = "The tail of latency", 200
_IN_ITS_SETTINGS = "Put it in the application's configuration."
_LEAST_WEIGHT = {"cpu.shares": 2, "cpu.weight": 1}
_rule = partial(
    rule,
    risk=CODE_CHANGE,
    watch="The 99th percentile, and the causes that `narrows analyze` lists for the tail.",
    lasts="It is part of the application.",
    system=None,
)


def _fix(case: Case, step: str, lever: Lever | None = None, value: int | None = None) -> Fix | None:
    """`step` may name {program} and {other}. The program's own words for `lever` follow it."""
    cause = case.diagnosis.tail_cause
    if cause is None or cause.station is None:
        return None
    general = step.format(program=cause.program or "the server", other=cause.other)
    own = own_words(case.insides, lever, value) if lever else []
    return Fix(f"{cause.station.summary} {case.evidence}", steps=[general, *own])


def _after_other_users_of_the_disk(case: Case, fix: Fix | None) -> Fix | None:
    """A bystander that moves more than the work does is the first thing to deal with."""
    busiest = max(case.system.programs, key=lambda one: one.disk_bytes or 0, default=None)
    moved = (busiest.disk_bytes or 0) if busiest and busiest.role == "other" else 0
    if fix and busiest and moved >= BACKGROUND_DISK_BYTES:
        fix.steps.insert(
            0,
            f"{busiest.name} used the disks at {quantity(moved, 'B/s')} meanwhile. Limit it with "
            "io.max, or move it to another disk or another time.",
        )
    return fix


@_rule(
    "shorter-pauses",
    "Shorten the garbage collector's pauses",
    limits=("gc",),
    holdups=("gc",),
    trigger="The slow requests came during the collector's pauses.",
    why="Every request that meets a pause waits for the rest of it.",
    risk="A collector that works beside the application takes more CPU time and memory.",
    lasts=_IN_ITS_SETTINGS,
)
def shorter_pauses(case: Case) -> Fix | None:
    step = "Have {program} collect beside its work, or keep less on its heap."
    return _fix(case, step, Lever.SHORTEN_PAUSES)


@_rule(
    "demote-rival",
    "Give the competing job a low CPU weight",
    limits=("cpu-contention",),
    holdups=("cpu",),
    trigger="The slow requests came while the server waited for a CPU behind another process.",
    why="With a low weight, the job runs only in the time that the server leaves idle.",
    risk="The job takes longer whenever the CPUs are wanted.",
    lasts="Set CPUWeight=1 or CPUSchedulingPolicy=idle in the job's unit.",
    system="linux",
)
def demote_rival(case: Case) -> Fix | None:
    step = "Run {other} at a low priority, under `chrt --idle 0`, or on CPUs of its own."
    cause, fix = case.diagnosis.tail_cause, _fix(case, step)
    if cause is None or fix is None:
        return None
    rival, _ = rivals_of(case.view)[cause.other]
    folder, _, name = (rival.weight_file or "").rpartition("/")
    # The root cgroup has no weight, and a task's priority counts only within its own cgroup.
    if rival.weight and rival.cgroup != "/" and name in _LEAST_WEIGHT:
        fix.measured += f" Its cgroup, {rival.cgroup}, has a CPU weight of {rival.weight:,}."
        fix.steps = [f"Lower the weight of the cgroup of {cause.other}. All else in it yields too."]
        fix.changes = [
            change("cpu-weight", folder, name, old=rival.weight, new=_LEAST_WEIGHT[name])
        ]
    return fix


@_rule(
    "unblock-loop",
    "Take the long task off the event loop",
    limits=("thread", "pool"),
    holdups=("run", "call"),
    trigger="The slow requests came while the one thread that serves them did something else.",
    why="An event loop answers nothing until its present task returns.",
)
def unblock_loop(case: Case) -> Fix | None:
    step = (
        "Find the task that blocks {program}, such as a timer's or one costly request's. Make it "
        "async, hand it to a worker, or cut it into pieces of a millisecond."
    )
    if case.program and not set(case.subject.threads) <= set(case.program.processes):
        step += " If it holds a lock that the requests need, do the work before taking that."
    fix, cause = _fix(case, step, Lever.END_LONG_TASKS), case.diagnosis.tail_cause
    if fix and cause and cause.sign == "run" and cause.program:
        own = [spot for spot in case.system.stacks if spot.program == cause.program]
        fix.steps[1:1] = describe_hot_code(case.system.stacks, [cause.program]) if own else []
    return fix


@_rule(
    "avoid-fork",
    "Stop forking the large process",
    limits=("thread",),
    holdups=("fork",),
    trigger="The slow requests came while the server forked.",
    why="A fork copies the page tables, and stops the caller for longer the more memory it has.",
)
def avoid_fork(case: Case) -> Fix | None:
    step = (
        "Have {program} start its children with posix_spawn or vfork. If the child needs a copy "
        "of its memory, keep that memory in huge pages, or divide it among several processes."
    )
    return _fix(case, step, Lever.AVOID_FORK)


@_rule(
    "keep-workers",
    "Replace the workers less often",
    limits=("pool",),
    holdups=("start",),
    trigger="The slow requests came while a new worker process was starting.",
    why="A new worker loads the application before it answers, and no other took its requests.",
    risk="A worker that leaks memory grows for longer.",
    lasts=_IN_ITS_SETTINGS,
)
def keep_workers(case: Case) -> Fix | None:
    step = (
        "The log of {program} says why its workers end: a limit on requests or memory, a timeout "
        "or a crash. Remove that, or keep a spare worker, or load the application before the fork."
    )
    return _fix(case, step, Lever.KEEP_WORKERS)


@_rule(
    "find-polled-lock",
    "Find the lock that the threads retry, and hold it for less time",
    limits=("app-lock",),
    holdups=("retry",),
    trigger="The slow requests came while several threads slept on timers, and at no other time.",
    why="A thread that finds a lock taken may sleep and try again, for as long as it is held.",
)
def find_polled_lock(case: Case) -> Fix | None:
    step = (
        "During a stall, a thread dump of {program} shows what retries, and `lslocks` who has a "
        "file locked. Shorten that holder's work. In SQLite, `journal_mode=WAL` lets readers go on."
    )
    return _fix(case, step)


@_rule(
    "flush-aside",
    "Take the flush off the requests' path",
    limits=("disk",),
    holdups=("commit",),
    trigger="The slow requests came while the server waited for fsync.",
    why="A flush waits for all that was written since the last one, and so does every request "
    "behind it.",
    risk="A request that is answered before its data is flushed can lose that data in a crash.",
)
def flush_aside(case: Case) -> Fix | None:
    step = (
        "Have {program} call fsync from a thread of its own, or more often, so that each is small. "
        "A write to the same file can still wait for a large flush."
    )
    return _after_other_users_of_the_disk(case, _fix(case, step, Lever.RELAX_COMMITS))


@_rule(
    "disk-aside",
    "Keep the requests from waiting for the disk",
    limits=("disk",),
    holdups=("disk",),
    trigger="The slow requests came while the server waited for a read or a write.",
    why="A request waits behind whatever else the disk has been given at that moment.",
    risk="A cache takes memory, and a limit slows the other writer.",
)
def disk_aside(case: Case) -> Fix | None:
    step = (
        "Have {program} cache what it reads, and write from a thread of its own. If `pidstat -d 1` "
        "shows another program's bursts, limit those with io.max, or move them to another disk."
    )
    return _after_other_users_of_the_disk(case, _fix(case, step))


@_rule(
    "find-lost-packets",
    "Find where the packets are lost",
    limits=("loss",),
    holdups=("resend",),
    trigger="The slow requests lasted a retransmission's timeout, and as many were sent again.",
    why="A short request has no later packets to show that one was lost, so it waits out a "
    "timeout of 200 ms or more.",
    risk="A shorter timeout sends some packets twice.",
    watch="RetransSegs in `nstat`, at both ends.",
    lasts="It depends on what drops them.",
)
def find_lost_packets(case: Case) -> Fix | None:
    step = (
        "Look for drops at both ends and between them: `nft list ruleset`, `tc -s qdisc`, `ip -s "
        "link` and the switches' counters. Until then, `rto_min 20ms` on the route waits less."
    )
    return _fix(case, step)


@_rule(
    "pool-for-bursts",
    "Size the pool for the bursts",
    limits=("pool",),
    holdups=("places",),
    trigger="The slow requests came in bursts, and queued for a few workers or connections.",
    why="A pool that suits the mean rate serves a burst in several rounds.",
    risk="Each place takes memory, and the program's callees get more calls at once.",
    lasts=_IN_ITS_SETTINGS,
)
def pool_for_bursts(case: Case) -> Fix | None:
    tier = case.system.tier_of(case.program)
    if (owed := occupancy(case.view, tier.busiest) if tier else None) is None:
        return None
    what, lever = "pooled connections", None
    if case.subject.variant == "workers":
        what, lever = "workers or threads", Lever.PLACES
    step = f"Raise the {what} of {{program}} from {{other}} to {owed.most}."
    return _fix(case, step, lever, owed.most)


@_rule(
    "slow-callee",
    "Cure the dependency's slow calls, or stop waiting for them",
    limits=("dependency",),
    holdups=("callee",),
    trigger="The slow requests were those whose call to another program was slow.",
    why="A request takes at least as long as its slowest call.",
    risk=f"{CODE_CHANGE} A second call is safe only if it changes nothing.",
    watch="The callee's 99th percentile, in `narrows watch hops`.",
)
def slow_callee(case: Case) -> Fix | None:
    step = (
        "Look in {program} for what its slow calls have in common; on another host, record it with "
        "`--host`. Or have {other} send a second call once the first is overdue, and take either."
    )
    return _fix(case, step, Lever.SEE_WAITS)
