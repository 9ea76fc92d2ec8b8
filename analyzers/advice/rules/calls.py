"""Calls between programs: too few at once, too slow, or too many."""

import math

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import saving
from narrows.analyzers.advice.knobs import blocks_its_loops, holder_of, own_words, worded
from narrows.analyzers.advice.messages import SAVED_BY_BATCHING, computing_share, without_calls
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.diagnosis import Hop
from narrows.analyzers.programs.costs import CODE_CHANGE
from narrows.analyzers.programs.knowledge import Knob, Lever
from narrows.analyzers.solve.headroom import MARGIN, UNKNOWN, Span
from narrows.analyzers.stations import CPU_KINDS
from narrows.analyzers.thresholds import MOST
from narrows.model.units import number

SUBJECT, PLACE = "Calls between programs", 4
_IN_THE_CODE = "It is part of the application."
# Each call takes a little longer once more are under way.
_PLACE_YIELD = Span(0.75, 1.05)
# Applications make a handful of different calls for a request. This many are a loop.
_MANY_CALLS = 10
_MORE_CONSUMERS = 4


def _owed(case: Case) -> int:
    """A consumer's queue is not counted, and is taken to hold work for several times as many."""
    owed = (one.owed for one in case.system.tiers if one.cap and one.cap.hop is case.hop)
    return math.ceil(round(next(owed, _MORE_CONSUMERS * ((case.hop and case.hop.cap) or 1)), 1))


def _larger(case: Case, size: int) -> tuple[int, Span]:
    """By Little's law the rate follows the places, until there is one for each call in flight."""
    wanted = max(min(round(size * (case.reach or _owed(case))), _owed(case)), size + 1)
    return wanted, Span(*(1 + (wanted / size - 1) * part for part in _PLACE_YIELD))


def _further(case: Case, count: int) -> list[str]:
    """A server that mostly waits pays for many wake-ups, so its CPUs go further than they seem."""
    step = f"If the rate rises in step, go higher: this load can use up to {_owed(case)}."
    return [step] * (_owed(case) > MARGIN * count)


def _knob(case: Case, hop: Hop) -> Knob | None:
    """The setting that holds the cap, where the program is a known one."""
    variant = case.subject.variant
    if case.program is None or hop.cap is None or variant == "helpers":
        return None
    levers = [Lever.PLACES, Lever.ONWARD if hop.caller in case.users else Lever.HELPERS]
    if variant == "connections":
        levers.reverse()
    return holder_of(case.insides, hop.cap, levers, guess=variant in ("workers", "connections"))


def _pool_title(case: Case, hop: Hop, name: str, count: int) -> str:
    knob = _knob(case, hop)
    if knob and knob.setting and not blocks_its_loops(case.insides, hop.cap or 0):
        setting = f"the {knob.setting}" if " " in knob.setting else f"`{knob.setting}`"
        return f"Raise {setting} in {name}"
    if case.subject.variant == "consumers":
        return f"Let {name} work on {count} jobs at once"
    if case.subject.variant == "connections":
        return f"Give {name} more connections to {case.system.name_of(hop.target)}"
    return f"Let {name} serve {count} calls at once"


def _own_step(case: Case, hop: Hop, count: int) -> list[str]:
    """The setting or the habit that holds the cap, where the program is a known one."""
    insides, variant = case.insides if case.program else None, case.subject.variant
    if insides is None or hop.cap is None:
        return []
    onward = hop.caller in case.users
    callee = case.system.name_of(hop.target) if onward else "another service"
    if variant in ("blocked", "workers") and blocks_its_loops(insides, hop.cap):
        return own_words(insides, Lever.UNBLOCK, count, callee)
    knob = _knob(case, hop)
    return [step] if knob and (step := worded(knob, insides, count, callee)) else []


@rule(
    "larger-pool",
    "Make the pool larger",
    limits=("pool",),
    trigger="Calls queue behind a fixed number of workers or connections.",
    threshold="The new size reaches the next limit, and is at most the number in flight.",
    why="While calls queue, the rate rises in step with the number that are served at once.",
    risk="It takes more memory, and the services behind it get more calls at once.",
    watch="The calls in flight and queued, in `narrows watch hops`.",
    lasts="Put it in the application's configuration.",
    system=None,
)
def larger_pool(case: Case) -> Fix | None:
    hop, variant = case.hop, case.subject.variant
    if variant == "dumped":
        step = "Raise the pool's size by as many as wait, or give each connection back sooner."
        return Fix(case.evidence, steps=[step])
    if hop is None or hop.cap is None or variant in ("serial", "blocked"):
        return None
    count, relief = _larger(case, hop.cap)
    name = case.program.name if case.program else hop.address
    callee = case.system.name_of(hop.target)
    what = {
        "workers": f"the number of worker threads or processes of {name}",
        "helpers": f"the number of {case.system.name_of(hop.source)} helpers that {name} starts",
        "consumers": f"the concurrency of {name}, its number of threads or processes,",
        "connections": f"the size of {name}'s connection pool for {callee}",
    }.get(variant or "", f"whatever caps {name}'s concurrency, a thread pool or a semaphore,")
    steps = _own_step(case, hop, count) or [f"Raise {what} from {hop.cap} to {count}."]
    if variant == "connections" and not (case.insides and case.insides.known):
        steps.append(f"If that pool is already larger, a semaphore or an executor of {hop.cap} is.")
    steps += _further(case, count)
    return Fix(
        case.evidence,
        steps=steps,
        relief=relief,
        assumes="It assumes that each call takes as long as it does now.",
        title=_pool_title(case, hop, name, count),
    )


@rule(
    "overlap-calls",
    "Let the calls overlap",
    limits=("pool", "app-lock"),
    trigger="A program serves one call at a time, and mostly waits during it.",
    why="With one at a time, the rate is one over the time that each takes.",
    risk=f"{CODE_CHANGE} Whatever the lock guards must stay safe.",
    watch="The calls in flight and queued, in `narrows watch hops`.",
    lasts=_IN_THE_CODE,
    system=None,
)
def overlap_calls(case: Case) -> Fix | None:
    hop, variant = case.hop, case.subject.variant
    if hop is None or (case.kind == "pool" and variant not in ("serial", "blocked")):
        return None
    name = case.program.name if case.program else hop.address
    onward = case.program and hop.caller == case.program.id
    call = f"the call to {case.system.name_of(hop.target)}" if onward else "the slow part"
    count, relief = _larger(case, 1)
    unlock = f"In {name}, move {call} out of the lock that is held across it."
    step = {
        "blocked": f"In {name}, {call} blocks the event loop or the only worker. Use an async "
        f"client, hand the call to a thread pool of {count}, or run that many workers.",
        "serial": f"{unlock} If there is no lock, a pool has one place: raise it to {count}.",
    }.get(variant or "", f"{unlock} If it guards a shared connection, use a pool of {count}.")
    own = _own_step(case, hop, count) if case.kind == "pool" else []
    steps = (own or [step]) + _further(case, count)
    return Fix(case.evidence, steps=steps, relief=relief, assumes=f"{count} calls then overlap.")


@rule(
    "call-rate",
    "Raise the program's rate limit",
    limits=("rate-limit",),
    trigger="A program answers at an exact, round rate, and the other calls wait inside it.",
    why="A limiter delays each call until its turn, however idle the machine is.",
    risk="Someone set that rate, perhaps to protect what is behind it.",
    watch="The calls a second and in flight, in `narrows watch hops`.",
    lasts="Put it in the application's configuration.",
    system=None,
)
def call_rate(case: Case) -> Fix | None:
    tier = next((one for one in case.system.tiers if one.busiest is case.hop), None)
    if tier is None or tier.set_rate is None or not tier.unqueued_seconds:
        return None
    unheld = tier.owed / tier.unqueued_seconds
    wanted = float(f"{MARGIN * unheld:.1g}")
    step = f"Find the rate limit of {number(tier.set_rate)} a second in {tier.name}, and raise it."
    return Fix(
        case.evidence,
        steps=own_words(case.insides, Lever.CALL_RATE, wanted) or [step],
        relief=Span(*(part * unheld / tier.set_rate for part in _PLACE_YIELD)),
        assumes="Each call then takes as long as the first ones did.",
        title=f"Raise the rate limit in {tier.name}",
    )


@rule(
    "stop-pacing",
    "Lift the job's own rate limit, or shorten its sleep",
    limits=("rate-limit",),
    trigger="A job that calls another program spends nearly all of its time asleep on a timer.",
    why="A bandwidth limit, a throttle and a polling interval all make a job sleep on purpose.",
    risk="Someone may have set it to protect a link or a server.",
    watch="The threads asleep on a timer, in `narrows watch waits`.",
    lasts="Put it in the job's command or its configuration.",
    system=None,
)
def stop_pacing(case: Case) -> Fix | None:
    step = (
        "Look for a limit among its options, such as `--bwlimit` or `--limit-rate`, and raise it. "
        "If it polls for a result, poll more often, or have the other side say when it is ready."
    )
    return Fix(case.evidence, steps=[step]) if case.subject.variant == "sleeps" else None


def _chattiest(case: Case) -> Hop | None:
    """A load tool's own calls are what it was asked to make."""
    own = [hop for hop in case.system.hops if hop not in case.system.first_hops]
    if case.hop and case.kind == "dependency":
        own = [hop for hop in own if hop.target == case.hop.target]
    hop = max(own, key=lambda one: one.per_operation or 0, default=None)
    return hop if hop and (hop.per_operation or 0) >= _MANY_CALLS else None


@rule(
    "batch-calls",
    "Make fewer round trips for each request",
    limits=("cpu", "thread", "cpu-quota", "pool", "dependency", "round-trip"),
    trigger="A program makes many calls to another for each unit of work.",
    threshold=f"{_MANY_CALLS} or more: that many come from a loop, one for each item.",
    why="Each call costs a round trip, two wake-ups and parsing at both ends, however little it "
    "asks for.",
    risk=CODE_CHANGE,
    watch="The calls for each request, in `narrows watch hops`.",
    lasts=_IN_THE_CODE,
    system=None,
)
def batch_calls(case: Case) -> Fix | None:
    hop = None if case.subject.variant == "consumers" else _chattiest(case)
    if hop is None or hop.per_operation is None:
        return None
    caller, callee = (case.system.name_of(end) for end in (hop.source, hop.target))
    each = "in all" if case.system.work.is_job else "for each request"
    spared = 1 - 1 / hop.per_operation
    relief: Span | None = Span(1 / (1 - SAVED_BY_BATCHING * spared), math.inf)
    if case.kind in (*CPU_KINDS, "cpu-quota"):
        relief = without_calls(case, hop)
    elif computing_share(case, hop) >= MOST:
        return None
    if relief is None:
        return None
    return Fix(
        f"{caller} made {number(hop.per_operation)} calls to {callee} {each}.",
        steps=[
            f"Batch the {number(hop.per_operation)} round trips that {caller} makes to {callee} "
            f"{each} into one or a few: a join or an IN list, a bulk call, or a pipeline.",
            *["Failing that, make several calls at once."] * (case.kind == "dependency"),
        ],
        relief=relief,
        avoids_work=True,
        also=(*CPU_KINDS, "round-trip"),
        assumes="One batch costs far less than its calls did.",
    )


@rule(
    "faster-dependency",
    "Shorten the dependency's answers, or wait for fewer of them",
    limits=("dependency",),
    trigger="The requests spend most of their time waiting for one callee, and nothing is full.",
    threshold="The gain is for half the callee's time.",
    why="Each client waits for its answer before it asks again, so quicker answers raise the rate.",
    risk=f"{CODE_CHANGE} A cache can serve stale answers.",
    watch="The callee's latency, in `narrows watch hops`.",
    lasts=_IN_THE_CODE,
    system=None,
)
def faster_dependency(case: Case) -> Fix | None:
    if (hop := case.hop) is None or hop.looks_up:
        return None
    caller, callee = (case.system.name_of(end) for end in (hop.source, hop.target))
    parts, is_the_load = case.system.time_per_operation, hop in case.system.first_hops
    whole = sum(part.seconds for part in parts)
    half = sum(part.seconds for part in parts if part.program == callee) / (whole or 1) / 2
    look = "Find" if case.program else "Record its host too, with `--host`, to find"
    lever = Lever.SEE_CODE if computing_share(case, hop) >= MOST else Lever.SEE_WAITS
    how = own_words(case.system.insides_of(hop.callee), lever)
    more = "More clients would raise the rate too, but no request would be quicker."
    link = (
        f"First hold that traffic against the bandwidth of the link to {callee}, and of any shaper "
        "on it. If it is full, compress or shorten the replies, or get a faster link."
    )
    return Fix(
        case.evidence,
        steps=[
            *[link] * (case.subject.variant == "bulky"),
            " ".join([f"{look} why {callee} takes so long, and shorten that.", *how]),
            *[f"Or have {caller} cache its answers, or call it in parallel."] * (not is_the_load),
            *[more] * (not case.system.work.is_job),
        ],
        relief=saving(Span(_PLACE_YIELD.low * half, half)) if half else UNKNOWN,
        assumes=f"It assumes that the time in {callee} is halved.",
        title=f"Make {callee} answer sooner, or wait for it less often",
    )
