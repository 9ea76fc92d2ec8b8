"""Threads that cannot get enough CPU: too few of them, a quota, or rivals."""

import math

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.knobs import is_in_effect, knobs_for, own_words, worker_count
from narrows.analyzers.advice.quotas import quota_changes
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.phrases import listed
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.solve.headroom import MARGIN, REMOVED, UNKNOWN, Span
from narrows.model.units import number, percent, ranges

SUBJECT, PLACE = "Threads and quotas", 100

# What a second CPU adds, of what the first did: least where workers share state, and more than all
# where each is then woken and switched less often.
_WORKER_YIELD = Span(0.6, 1.35)
_IN_TURNS = ("jobs", "runtime")  # no one thread is full
_NOTABLE_THROTTLING = 0.001
_WAIT = "The thread's run-queue wait."


@rule(
    "more-workers",
    "Run more worker threads or processes",
    limits=("thread",),
    trigger="A thread fills its CPU while other CPUs have room.",
    threshold="The gain is for twice the workers; one run says nothing about scaling further.",
    why="A thread can use only one CPU, so the idle ones help only if more run at once.",
    risk="Workers that share a lock or a socket can do worse than one.",
    watch="Each worker's CPU time, which should be about equal.",
    lasts="Put it in the application's configuration.",
    system=None,
    for_generator=True,
)
def more_workers(case: Case) -> Fix | None:
    if any(case.thread(key).kernel for key in case.subject.threads):
        return None
    program = case.program
    lanes = round(program.cpu) if program and case.subject.variant in _IN_TURNS else 0
    busy = lanes or len(case.subject.threads) or len(case.subject.cpus) or 1
    extra = min(busy, (case.view.cpu_count or 2 * busy) - busy) / busy
    if extra <= 0:
        return None
    count, insides = busy + round(extra * busy), case.insides if program else None
    lever = Lever.HELPERS if _only_helpers_are_full(case) else Lever.PARALLEL
    if setting := is_in_effect(insides, lever, count):
        step = (
            f"{setting} already, but the work reaches too few of its workers. Use more "
            "connections, or divide the part that one thread does alone."
        )
        return Fix(case.evidence, steps=[step])
    steps = own_words(insides, lever, count) or _how_to_run(case, count)
    if 0 < (case.system.work.in_flight or 0) <= busy and program and not program.in_load:
        steps.append("Keep more requests in flight too, or the new workers will have none.")
    if pinned := {cpu for key in case.workers for cpu in _confined(case, key)}:
        steps.append(f"They are confined to CPU {ranges(pinned)}; allow the new ones others.")
    return Fix(
        case.evidence
        if lanes
        else f"{case.thread_names(case.subject.threads) or 'One thread'} filled a CPU.",
        steps=steps,
        relief=Span(*(1 + part * extra for part in _WORKER_YIELD)),
        assumes="It assumes that the work can be divided.",
        buys=bool(case.system.reading and case.system.reading.busy_with != "computing"),
    )


def _only_helpers_are_full(case: Case) -> bool:
    """A process's main thread has the process's id."""
    helpers = (str(case.thread(key).pid or key) != key for key in case.subject.threads)
    return bool(case.subject.threads and all(helpers) and knobs_for(case.insides, Lever.HELPERS))


def _how_to_run(case: Case, count: int) -> list[str]:
    program = case.program
    if program and program.role == "generator":
        return [f"Give the load generator {count} threads, or run it from several hosts."]
    if case.system.is_job:
        return [f"Divide the job, and run {count} parts of it at once."]
    if case.insides and program and (workers := worker_count(case.insides)) >= count:
        return [f"It has {workers} worker processes already. Spread the connections over them."]
    sharing = (
        "Give each its own socket with SO_REUSEPORT; readers of one socket contend."
        if case.udp
        else "Separate processes can share a port with SO_REUSEPORT."
    )
    return [f"Run {count} workers, and give each its share of the connections.", sharing]


@rule(
    "widen-affinity",
    "Let the load's threads use more CPUs",
    limits=("cpu",),
    trigger="Several threads queue for the few CPUs that their affinity allows.",
    threshold="The gain is for at most twice the CPUs; one run says nothing about scaling further.",
    why="The scheduler cannot use a CPU that a thread is not allowed.",
    risk="Somebody may have pinned them on purpose, to keep them near their data.",
    watch=_WAIT,
    for_generator=True,
)
def widen_affinity(case: Case) -> Fix | None:
    now = case.subject.cpus
    if case.subject.variant != "affinity" or not now:
        return None
    free = case.spare(cpu for cpu in case.all_cpus if cpu not in now)
    free.sort(key=lambda cpu: case.cpu(cpu).node != case.cpu(now[0]).node)
    added = free[: min(len(now), len(case.workers) - len(now))]
    if not added:
        return None
    extra = len(added) / len(now)
    changes, steps = case.pin(case.workers, [*now, *added])
    for path, group in case.inventory.cgroups.items():
        if group.cpuset == ranges(now):  # no affinity can go beyond it
            changes = []
            steps = [
                f"Widen the cpuset of the cgroup {path} to {ranges([*now, *added])}: "
                "`cpuset.cpus`, AllowedCPUs= in its unit, or the container's `--cpuset-cpus`."
            ]
    return Fix(
        f"{case.thread_names(case.workers)} were confined to CPU {ranges(now)}.",
        changes,
        steps,
        relief=Span(*(1 + part * extra for part in _WORKER_YIELD)),
        assumes="The threads have work for the new CPUs.",
    )


def _confined(case: Case, thread: str) -> list[int]:
    allowed = case.thread(thread).affinity
    return allowed if len(allowed) < len(case.all_cpus) else []


@rule(
    "cgroup-quota",
    "Raise the cgroup's CPU quota",
    limits=("cpu-quota",),
    trigger="A cgroup was throttled.",
    threshold=f"In {percent(_NOTABLE_THROTTLING)} of its periods, since a long life dilutes the "
    f"count. The new quota is {MARGIN} times what the next limit needs.",
    why="Once the quota is spent, every thread in the group stops until the next period.",
    risk="The group can take CPU from its neighbours. An orchestrator may put the old value back.",
    watch="nr_throttled, in the group's cpu.stat.",
    standing=True,
    for_generator=True,
)
def cgroup_quota(case: Case) -> Fix | None:
    if (periods := case.counts("cgroup.periods")).empty and not case.subject.cgroup:
        return None
    shares = case.counts("cgroup.throttled_periods") / periods
    shares = shares.dropna().map(lambda share: min(share, 1.0))
    throttled = shares[shares >= _NOTABLE_THROTTLING]
    key = case.subject.cgroup or (str(throttled.idxmax()) if len(throttled) else None)
    if key is None or case.subject.variant == "partition":
        return None
    fix = Fix(
        f"The cgroup {key} was throttled", relief=REMOVED, assumes="A request costs the same."
    )
    fix.measured += f" in {percent(shares[key])} of its periods." if key in shares else "."
    fix.steps = ["Or run no more threads than the quota has CPUs, which spends it more evenly."]
    group = case.inventory.cgroups.get(key)
    if not (group and group.quota and group.period and group.directory):
        fix.steps.insert(0, "Raise cpu.max, cpu.cfs_quota_us or the container's CPU limit.")
        return fix
    fix.measured += f" Its quota is {number(group.quota / group.period)} CPUs."
    cpus, insides = math.ceil(group.quota / group.period), case.insides
    fits = insides is not None and (insides.lanes or math.inf) <= cpus
    fix.steps = [] if fits else own_words(insides, Lever.FIT_QUOTA, cpus) or fix.steps
    period, quota = (math.ceil(round(time * 1e6, 3)) for time in (group.period, group.quota))
    wanted = 1000 * math.ceil(quota * MARGIN * (case.reach or 2) / 1000)
    fix.relief = Span(0.9 * wanted / quota, wanted / quota)
    fix.changes = quota_changes(case.inventory.cgroups, key, wanted / period)
    if len(fix.changes) > 1:
        fix.measured += " Another quota in its line would hold it back, and rises with it."
    return fix


def _starved(case: Case) -> Fix | None:
    """What the threads would gain from CPUs of their own."""
    if case.subject.variant == "steal":
        return None
    running = case.view.rates("thread.cpu").reindex(case.workers).max()
    rivals = case.thread_names(case.subject.rivals) or "other processes"
    if not running > 0:
        return Fix(f"The load shared its CPUs with {rivals}.")
    return Fix(
        f"{case.thread_names(case.workers)} ran {percent(running)} of the time, beside {rivals}.",
        relief=Span(max(0.8 / running, 1.0), max(1 / running, 1.0)),
        assumes="The thread can use a whole CPU once it has one.",
    )


def _free_cpus(case: Case) -> list[int]:
    free = case.spare(cpu for cpu in case.all_cpus if cpu not in case.subject.cpus)
    return free if len(free) >= len(case.workers) > 0 else []


@rule(
    "move-thread",
    "Move the starved threads to free CPUs",
    limits=("cpu-contention",),
    trigger="Other processes take the load's CPU, and there is a free CPU for each starved thread.",
    threshold="A CPU is free when it is under half busy.",
    why="Affinity holds them together, so the scheduler cannot part them.",
    risk="Somebody may have pinned them on purpose, to keep them near their data.",
    watch=_WAIT,
    for_generator=True,
)
def move_thread(case: Case) -> Fix | None:
    fix, free = _starved(case), _free_cpus(case)
    if fix is None or not free:
        return None
    fix.measured += f" CPU {ranges(free)} had room."
    fix.changes, fix.steps = case.pin(case.workers, free)
    return fix


@rule(
    "stop-rivals",
    "Stop or demote the competing processes",
    limits=("cpu-contention",),
    trigger="Other processes take the load's CPU, and no CPU is free.",
    why="The scheduler shares a CPU evenly among the threads that want it.",
    risk="Their own work is delayed.",
    watch=_WAIT,
    system=None,
    for_generator=True,
)
def stop_rivals(case: Case) -> Fix | None:
    fix = _starved(case)
    if fix is None or _free_cpus(case):
        return None
    names = listed(sorted({case.thread(key).name for key in case.subject.rivals})) or "them"
    fix.steps = [f"Run {names} at another time or on another host, or under `chrt --idle 0`."]
    return fix


@rule(
    "steal",
    "Move to dedicated virtual CPUs",
    limits=("cpu-contention",),
    variant="steal",
    trigger="The hypervisor's steal time is the limit.",
    why="The hypervisor runs something else while this guest wants its CPU.",
    risk="It costs more, and needs a restart.",
    watch="Steal time.",
    system=None,
    for_generator=True,
)
def steal(case: Case) -> Fix | None:
    stolen = case.view.amounts("cpu.steal").max()
    return Fix(
        f"The hypervisor took up to {percent(stolen)} of a CPU."
        if stolen > 0
        else "CPU was stolen.",
        steps=["Check the instance's burst credits, then choose a type with dedicated CPUs."],
        relief=Span(1 / (1 - 0.8 * stolen), 1 / (1 - stolen)) if 0 < stolen < 1 else UNKNOWN,
        assumes="The stolen time all goes to the load.",
    )
