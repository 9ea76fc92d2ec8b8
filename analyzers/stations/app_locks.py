"""app-lock: the work's threads or processes queue behind one of their own."""

from narrows.analyzers.diagnosis import Program, Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, Shows, doubt
from narrows.analyzers.graph.profile import locking_share
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.waits import FUTEXES, LOCKS, holding, thread_time, waiting_history
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES, FULL, HALF_A_CPU, MOST, ROOMY
from narrows.model.units import number, percent

KINDS = (
    StationKind(
        "app-lock",
        "Application lock",
        "a lock in the application",
        "Only one thread or process at a time may hold the lock, so more of them only make the "
        "queue longer.",
        (Trait.OF_A_PROGRAM, Trait.SOFTWARE, Trait.MOVES_WITH_LOAD, Trait.BACKS_UP),
        (WrongFix("More CPUs, workers or clients", "They join the queue, and lengthen the wait."),),
        "waits for",
        explains=(Trait.DROPS, "connections"),
        inflates=(Trait.FULL_CPU,),
        # The holder may itself be waiting, and then the queue behind it is only a symptom.
        explained_by=("disk", "memory-capacity", "cpu-quota", "cpu-contention", "rate-limit"),
        settled_by=("process.time",),
    ),
)
HOLDUPS = (
    Holdup("lock", "app-lock", "lock", "threads of {program} waited for a lock", usual_fixes=True),
    Holdup("retry", "app-lock", "polled lock", "threads of {program} slept, as if to retry a lock"),
    Holdup(
        "lock across a call",
        "app-lock",
        "lock held across a call",
        "{program} made a call to {other}, and answered no one until it ended",
        usual_fixes=True,
    ),
    Holdup(
        "released together",
        "app-lock",
        "lock in a callee",
        "{program} held some calls from {other}, and then answered them all at once",
        usual_fixes=True,
    ),
)
_WHAT = {
    "mutex": "a mutex",
    "file-lock": "a file lock",
    "semaphore": "a System V semaphore",
    "peer": "a lock that another of its processes holds, such as a row",
}
# With this many waiting on average the holder is hardly ever free.
_QUEUE = 0.6
# Of the threads that have work. A large server always has a few waiting somewhere.
_QUEUED_SHARE = 0.25
# Threads that share one holder's time do about one thread's work, and a little outside the lock.
_ONE_HOLDER = (0.6, 1.5)
_ONE_CPU = (0.8, 1.3)
# With fewer calls in hand than this, one running and the rest waiting is no queue.
_FEWEST_IN_HAND = 3
# Full CPUs hide a short lock's queue, since its waiters spin in and out of the kernel. That is
# its cost if this share of the time is the kernel's, beyond what the packets take.
_WASTED = 0.25
_SECONDS_FOR_A_PACKET = 20e-6
_SOME_ASLEEP, _SELDOM_ASLEEP = 0.1, 0.02  # threads


def examine(system: System, survey: Survey) -> None:
    watched = [program for program in system.path if program.waits]
    own = sum(program.cpu for program in system.path) / (system.view.cpu_count or 1)
    capped = {one.name for one in system.insides if one.full_processes}
    for program in watched:
        if program.name in capped:
            continue  # its threads take turns under their runtime's own limit
        if (system.mean_occupied or 0) >= FULL and own >= ROOMY:
            _spinning(system, survey, program)
        elif not _queued(system, survey, program):
            _one_cpus_worth(system, survey, program)
    if watched:
        most = max(watched, key=lambda program: program.waits["lock"])
        count = round(most.waits["lock"], 1)
        said = f"On average {count:g} threads of {most.name} slept as on a lock, but made no queue."
        survey.clear("app-lock", said if count else "The work's threads hardly waited for locks.")


def _in_hand(system: System, program: Program) -> float | None:
    """The calls that it has taken and neither answered nor passed on. None if it serves no one."""
    if tier := system.tier_of(program):
        # A worker may take a file lock before it has read the last of its request, as PHP does.
        states = thread_time(system.view, program.processes)
        return max(tier.held - tier.unread, min(tier.held, states["file-lock"]))
    driven = program.role == "server" and any(one.role == "generator" for one in system.path)
    return system.work.in_flight if driven else None


def _queued(system: System, survey: Survey, program: Program) -> bool:
    """Threads asleep on a lock are a queue only if they have work, and a holder is at work."""
    waiting, in_hand = program.waits["lock"], _in_hand(system, program)
    if in_hand is not None:
        waiting = min(waiting, in_hand - _ONE_HOLDER[0])
    tier = system.tier_of(program)
    with_work = holding(program) - program.waits["cpu"] + (tier.awaited if tier else 0.0)
    if waiting < max(_QUEUE, _QUEUED_SHARE * with_work):
        return False
    states = thread_time(system.view, program.processes)
    variant = max(LOCKS, key=states.__getitem__)
    sessions = sum(hop.connections or 0 for hop in tier.inbound) if tier else 0
    if variant == "peer" and 0 < sessions < program.waits["lock"] + _ONE_HOLDER[0]:
        return False  # every session waits, so none of them holds a lock
    asleep = f"On average {number(waiting)} threads of {program.name} were waiting for "
    asleep += f"{_WHAT[variant]}, while {program.waits['running']:.1f} ran."
    at_work = sum(program.waits[state] for state in ("running", "timer", "disk", "commit"))
    if in_hand is not None:
        said = f"It had {number(in_hand)} calls in progress, on average."
        second = Evidence("queue", said, "hop.in_flight", in_hand)
    elif at_work >= _ONE_HOLDER[0]:
        second = Evidence("ceiling", "", "thread.cpu", at_work, 1.0)
    else:
        survey.hints.append(f"{asleep} None was seen at work, so they may only be idle.")
        return False
    evidence: Lines = [Evidence("queue", asleep, "process.time", waiting, basis="sampled"), second]
    locks = (system.view.inventory.processes.get(key) for key in program.processes)
    if name := next((process.lock for process in locks if process and process.lock), None):
        evidence.append(f"The lock is {'at ' * (variant == 'mutex')}{name}.")
    if any(one.cpu >= FULL and one.on_path for one in system.workers):
        evidence.append(doubt("A thread was full too, and may not be among those that queue."))
    _report(system, survey, program, variant, waiting, evidence)
    return True


def _one_cpus_worth(system: System, survey: Survey, program: Program) -> None:
    """Many threads that have work and room, and together use just one CPU, are taking turns.

    A runtime's locks sleep as its idle threads do, so their sleep alone says nothing.
    """
    tier, in_hand = system.tier_of(program), _in_hand(system, program)
    threads = [one.cpu for one in system.workers if one.program is program]
    shared = len(threads) > 1 and max(threads) < ROOMY * program.cpu
    if not (shared and _ONE_CPU[0] <= program.cpu <= _ONE_CPU[1]) or program.role == "generator":
        return
    if program.waits["cpu"] >= program.cpu:  # they are awake, and wait for a CPU
        return
    accounted = sum(program.waits[state] for state in ("cpu", "timer", "disk", "commit"))
    asleep = program.waits["futex"] + program.waits["lock"]
    # Only a hop counts the calls in hand. The load's number in flight just bounds them.
    waiting = (in_hand or 0) - accounted if tier else min(asleep, in_hand or asleep)
    if (
        waiting < _FEWEST_IN_HAND
        or (tier and tier.calls_untimed)
        or program.children_cpu > HALF_A_CPU
    ):
        return
    if tier and tier.shows_no_queue:
        return
    said = f"{len(threads)} threads of {program.name} used {program.cpu:.2f} CPUs between them"
    evidence: Lines = [
        Evidence("ceiling", f"{said}, with others idle.", "process.cpu", program.cpu, 1)
    ]
    if tier:
        said = f"Meanwhile it had {number(waiting)} calls in progress, none held by a callee."
        evidence.append(Evidence("queue", said, "hop.in_flight", waiting))
    evidence.append(doubt("A runtime's own lock or limit looks the same as one in the program."))
    _report(system, survey, program, "futex", waiting, evidence)


def _spinning(system: System, survey: Survey, program: Program) -> None:
    waiting, profiled = program.waits["lock"], locking_share(system.stacks, program.name)
    kernel = sum(system.view.rate("thread.system", key) or 0.0 for key in program.threads)
    packets = (system.efficiency.packets_per_second or 0) * _SECONDS_FOR_A_PACKET
    wasted = (kernel - packets) / program.cpu if program.cpu >= HALF_A_CPU else 0.0
    # Most such sleeps are too short for a look to catch. Without I/O, any sleep is for the lock.
    does_io = any(one.calls or one.calls_out for one in system.path)
    does_io |= (program.disk_bytes or 0) >= BACKGROUND_DISK_BYTES
    seldom = not does_io and waiting + program.waits["unseen"] >= _SELDOM_ASLEEP
    if profiled is not None and profiled >= _WASTED:
        said = f"The profile puts {percent(profiled)} of the time of {program.name} in locking."
        cost = Evidence("ceiling", said, "profile", profiled, basis="sampled")
    elif profiled is None and (waiting >= _SOME_ASLEEP or seldom) and wasted >= _WASTED:
        said = f"{program.name} spent {percent(wasted)} of its CPU time in the kernel, for no I/O."
        cost = Evidence("ceiling", said, "thread.system", wasted)
    else:
        return
    said = f"On average {number(waiting)} of its threads were asleep on a lock."
    shows: Shows = "queue" if (profiled or 0) >= MOST else "context"
    asleep = Evidence(shows, said, "process.time", waiting, basis="sampled")
    _report(system, survey, program, "spinning", waiting, [cost, asleep])


def _report(
    system: System, survey: Survey, program: Program, variant: str, waiting: float, evidence: Lines
) -> None:
    states = FUTEXES if variant == "futex" else (*LOCKS, "held")
    tier = system.tier_of(program)
    cap = tier.cap if tier and tier.cap and tier.cap.seen_in == "onward" else None
    across = cap.hop if cap and cap.size == 1 else None
    station = Station(
        "app-lock",
        f"a lock in {program.name}",
        waiting,
        None,
        "threads",
        "one holder at a time, however many wait",
        Subject(variant=variant, hop=across.id if across else None),
        signs=[f"{number(waiting)} waiting"],
        scales=False,
        history=waiting_history(system.view, program, states),
        programs=(program.id,),
    )
    survey.add(f"{program.name}/{variant}", station)
    summary = (
        f"The threads of {program.name} fill the CPUs by fighting for a lock."
        if variant == "spinning"
        else f"The work of {program.name} is done one piece at a time: it queues for a lock."
    )
    if across:
        summary += f" That is held across each call to {system.name_of(across.target)}."
    if variant != "spinning":  # threads that spin hardly sleep
        evidence += system.time_in("the wait for a lock", "lock")
    survey.report(Saturation.FULL, station, summary, evidence)
