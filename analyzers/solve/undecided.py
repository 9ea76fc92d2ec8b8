"""The verdicts that name no resource: none, and unknown."""

from narrows.analyzers.diagnosis import Program, Station, Verdict
from narrows.analyzers.evidence import ONE_GLANCE, Evidence, Lines
from narrows.analyzers.graph.abnormal import distress
from narrows.analyzers.graph.stalls import cycle_evidence, stall_evidence
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.tiers import Tier
from narrows.analyzers.graph.waits import holding
from narrows.analyzers.phrases import listed
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.solve.confidence import verdict_of
from narrows.analyzers.solve.readings import is_one_glance
from narrows.analyzers.stations import KIND_NAMES
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import FULL, ROOMY, USUALLY_ONE
from narrows.model.metrics import METRICS
from narrows.model.units import duration, number, percent, quantity

# A recording shorter than this is mostly start-up: slow start, cold caches, rising clocks.
SHORTEST_RUN = 2.0


def too_short(system: System) -> Verdict | None:
    run = system.view.run
    recorded_here = run.load_window is not None or run.collector_cpu is not None
    span = run.load_window or run.span
    seconds = span.seconds if span else 0.0
    was_repeated = run.probe and any(one.effect for one in run.probe.experiments)
    if not recorded_here or was_repeated or seconds >= SHORTEST_RUN:
        return None
    evidence = [f"A run needs {duration(SHORTEST_RUN)} to get past its start-up; ten are better."]
    if run.load and run.load.exit_status:
        evidence.insert(0, f"The load failed, with exit status {run.load.exit_status}.")
    summary = (
        f"The run lasted {duration(seconds)}, which is too short to judge. Record a longer one."
    )
    return verdict_of("unknown", "", summary, evidence)


def offered_load_met(system: System, survey: Survey) -> Verdict:
    work = system.work
    value, offered = (quantity(rate, work.unit) for rate in (work.rate, work.offered))
    said = f"The load offered {offered}, and {value} was delivered."
    met = Evidence("set ceiling", said, "load.operations", work.rate, work.offered)
    summary = "Nothing limited this run: it delivered all that the load offered."
    return verdict_of("none", "offered load", summary, [met, *_fullest_line(survey)])


def stalled_on_something(system: System, busy: Station) -> Verdict:
    summary = (
        "The CPUs are full, but they are waiting rather than working. Counters for memory and the "
        "socket links would show on what."
    )
    return verdict_of("unknown", "", summary, [*stall_evidence(system), busy.evidence[0].sentence])


def nothing_saturated(system: System, survey: Survey) -> Verdict:
    """`none` is earned only when all of the path was seen, and nothing on it is in distress."""
    evidence = [*survey.hints, *survey.pointers, *_fullest_line(survey)]
    fullest = _fullest(survey)
    if missing := _what_is_lacking(system, survey):
        summary = f"The evidence cannot name a limit: {missing}."
        evidence += dict.fromkeys([*stall_evidence(system), *cycle_evidence(system)])
    elif distress(system.view) or any(one.is_distress for one in survey.stands_out):
        summary = "No resource is full, but the host shows trouble that none of them explains."
    elif survey.pointers:
        return _elsewhere(system, survey)
    elif fullest and (fullest.utilization or 0) >= ROOMY:
        summary = (
            f"No resource is full, but one is close: {fullest.where}, at "
            f"{percent(fullest.utilization or 0)}. A heavier load would show if it is the limit."
        )
    elif sleeper := _sleeps_on_purpose(system):
        summary = f"Nothing is full: {sleeper.name} sleeps on a timer between its pieces of work."
        asleep = (
            f"On average {number(sleeper.waits['timer'])} of its threads were in a timed sleep."
        )
        paced = Evidence("contrast", asleep, "process.time", basis="sampled")
        return verdict_of("none", "its own pacing", summary, [paced, *evidence])
    elif tier := _holder(system):
        return _inside(system, tier, evidence)
    elif waiting := _waiting_here(system):
        summary = f"No resource is full, so the work waits for something in {listed(waiting)}."
        evidence.append(
            "No lock, disk or round trip that its threads waited for accounts for the time. Its "
            "runtime may queue work itself, or the client may pause between requests."
            if any(program.waits for program in system.path)
            else "Waits were not measured: it may be a lock, a commit or a round trip."
        )
    else:
        return _elsewhere(system, survey)
    return verdict_of("unknown", "", summary, evidence)


def _holder(system: System) -> Tier | None:
    """The program that holds most of the calls of clients that wait for it."""
    tier = max(system.tiers, key=lambda one: one.held, default=None)
    return tier if tier and tier.program and system.clients_wait else None


def _inside(system: System, tier: Tier, evidence: list[str]) -> Verdict:
    summary = f"Nothing is full. The time is spent inside {tier.name}, where it cannot be seen."
    held = system.time_in(f"spent in {tier.name}", program=tier.name)
    see = (
        "A thread or goroutine dump under load shows what its calls wait for. If the rate rises "
        "with more clients, it is their own time; if only the latency rises, it is a queue."
    )
    insides = system.insides_of(tier.program.id if tier.program else None)
    knobs = (
        knob
        for known in (insides.known if insides else ())
        for knob in known.knobs.get(Lever.SEE_WAITS, ())
    )
    how = [knob.step for knob in knobs][:1]
    verdict = verdict_of("unknown", "", summary, [*held, see, *how, *evidence])
    verdict.program = tier.name
    return verdict


def _sleeps_on_purpose(system: System) -> Program | None:
    """A program that serves no one, and whose busy threads do little but sleep."""
    if any(one.role == "generator" or one.calls for one in system.path):
        return None
    sleepers = (
        one for one in system.path if one.waits.get("timer", 0) > USUALLY_ONE + 2 * holding(one)
    )
    return next(sleepers, None)


def _waiting_here(system: System) -> list[str]:
    """A load that goes as fast as it is answered is always held by something on its path."""
    work, load = system.work, system.view.run.load
    if load is None or load.by_server or not (work.is_job or load.operation != "op"):
        return []
    servers = [one for one in system.path if one.role == "server"]
    if any(one.calls_out for one in system.path) and all(one.in_load for one in servers):
        return []
    remote = bool(system.path) and not servers
    return [] if remote else [one.name for one in servers] or ["the server"]


def _elsewhere(system: System, survey: Survey) -> Verdict:
    load, work = system.view.run.load, system.work
    pointers = list(survey.pointers)
    if load and (load.peer_cpu or 0) >= FULL:
        pointers.append(
            f"{load.tool} reports {percent(load.peer_cpu or 0)} of a CPU at the far end."
        )
    summary = "Nothing measured on this host is near its ceiling: " + (
        "the limit appears to be at the other end."
        if pointers
        else "the limit is in the load's own pacing, the path or the other end."
        if work.offered
        else "either the load asked for no more, or the limit is elsewhere."
        if system.load_seen
        else "it was hardly under load."
    )
    evidence: Lines = [*pointers, *_fullest_line(survey), *survey.hints]
    if work.offered:
        reached = percent((work.rate or 0) / work.offered)
        evidence.insert(0, f"The load reached only {reached} of the rate that it was asked for.")
    if system.workers or pointers:
        evidence.append(Evidence("contrast", "", "thread.cpu"))
    return verdict_of(
        "none", "this host", summary, evidence + [ONE_GLANCE] * is_one_glance(system.view)
    )


def _what_is_lacking(system: System, survey: Survey) -> str | None:
    view = system.view
    if survey.lacking:
        return survey.lacking
    bases = {table.basis for name, table in view.run.tables.items() if not name.startswith("load.")}
    if not bases:
        return "the input has no counters from the host during a run"
    if bases == {"since-boot"}:
        if all(METRICS[name].kind == "level" for name in view.run.tables if name in METRICS):
            return "it shows only how things stood at one moment"
        return "it holds only totals since boot, which say nothing certain about one run"
    if view.host_times is None:
        untimed = "timed" not in bases
        what = "CPU use outside interrupts" if "irq.time" in view.run.tables else "CPU use"
        return f"{what} was not measured" + (", nor the time between snapshots" if untimed else "")
    if view.cpus.empty and not system.workers and view.cpu_count != 1:
        return "CPU use is only an average, which would hide one full CPU"
    if system.work.rate is None:
        return "no CPU is full, and the rate of network and disk traffic is not known"
    return None


def _fullest(survey: Survey) -> Station | None:
    rated = [each for each in survey.stations if each.utilization is not None and each.scales]
    return max(rated, key=lambda resource: resource.utilization or 0, default=None)


def _fullest_line(survey: Survey) -> list[str]:
    fullest = _fullest(survey)
    if fullest is None:
        return []
    return [
        f"The fullest resource measured is {fullest.where} ({KIND_NAMES[fullest.kind]}), at "
        f"{percent(fullest.utilization or 0)}."
    ]
