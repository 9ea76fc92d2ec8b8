"""The verdicts that name no resource: none, and unknown."""

from narrows.analyzers.case import Case
from narrows.analyzers.diagnosis import Confidence, Resource, Verdict
from narrows.analyzers.kinds import KIND_NAMES
from narrows.analyzers.stalls import stall_evidence
from narrows.analyzers.thresholds import FULL, ROOMY, SHORTEST_RUN
from narrows.model.units import duration, percent, quantity


def too_short(case: Case) -> Verdict | None:
    run = case.view.run
    recorded_here = run.load_window is not None or run.collector_cpu is not None
    span = run.load_window or run.span
    seconds = span.seconds if span else 0.0
    if not recorded_here or seconds >= SHORTEST_RUN:
        return None
    evidence = [f"A run needs {duration(SHORTEST_RUN)} to get past its start-up; ten are better."]
    if run.load and run.load.exit_status:
        evidence.insert(0, f"The load failed, with exit status {run.load.exit_status}.")
    summary = (
        f"The run lasted {duration(seconds)}, which is too short to judge. Record a longer one."
    )
    return Verdict("unknown", "", "low", summary, evidence)


def offered_load_met(case: Case) -> Verdict:
    throughput = case.throughput
    value, offered = (quantity(v, throughput.unit) for v in (throughput.value, throughput.offered))
    evidence = [f"The load offered {offered}, and {value} was delivered.", *_fullest_line(case)]
    summary = "Nothing limited this run: it delivered all that the load offered."
    return Verdict("none", "offered load", "high", summary, evidence)


def stalled_on_something(case: Case, busy: Verdict) -> Verdict:
    summary = (
        "The CPUs are full, but they are waiting rather than working. Counters for memory and the "
        "socket links would show on what."
    )
    return Verdict("unknown", "", "low", summary, [*stall_evidence(case), *busy.evidence[:1]])


def no_suspect(case: Case) -> Verdict:
    view = case.view
    if missing := _what_is_lacking(case):
        evidence = [*case.doubts, *case.pointers, *_fullest_line(case), *stall_evidence(case)]
        return Verdict(
            "unknown", "", "low", f"The evidence cannot name a limit: {missing}.", evidence
        )
    fullest = _fullest(case)
    if fullest and (fullest.utilization or 0) >= ROOMY and not case.pointers:
        summary = (
            f"No resource is full, but {fullest.where} is close, at "
            f"{percent(fullest.utilization or 0)}. A heavier load would show if it is the limit."
        )
        return Verdict("unknown", "", "low", summary, [*_fullest_line(case), *case.doubts])
    load = view.run.load
    pointers = list(case.pointers)
    if load and (load.peer_cpu or 0) >= FULL:
        pointers.append(
            f"{load.tool} reports {percent(load.peer_cpu or 0)} of a CPU at the far end."
        )
    summary = "Nothing measured on this host is near its ceiling: " + (
        "the limit appears to be at the other end."
        if pointers
        else "the limit is in the load's own pacing, the path or the other end."
        if case.throughput.offered
        else "either the load asked for no more, or the limit is elsewhere."
        if case.load_seen
        else "it was hardly under load."
    )
    evidence = [*pointers, *_fullest_line(case), *case.doubts]
    if case.throughput.offered:
        reached = percent((case.throughput.value or 0) / case.throughput.offered)
        evidence.insert(0, f"The load reached only {reached} of the rate that it was asked for.")
    confidence: Confidence = "medium" if case.workers or pointers else "low"
    return Verdict("none", "this host", confidence, summary, evidence)


def _what_is_lacking(case: Case) -> str | None:
    view = case.view
    if case.lacking:
        return case.lacking
    bases = {table.basis for table in view.run.tables.values()}
    if not bases:
        return "the input has no counters from the host during a run"
    if bases == {"since-boot"}:
        return "it holds only totals since boot, which say nothing certain about one run"
    if view.host_times is None:
        untimed = "timed" not in bases
        what = "CPU use outside interrupts" if "irq.time" in view.run.tables else "CPU use"
        return f"{what} was not measured" + (", nor the time between snapshots" if untimed else "")
    if view.cpus.empty and not case.workers and view.cpu_count != 1:
        return "CPU use is only an average, which would hide one full CPU"
    if case.throughput.value is None:
        return "no CPU is full, and the rate of network and disk traffic is not known"
    return None


def _fullest(case: Case) -> Resource | None:
    rated = [each for each in case.resources if each.utilization is not None and each.scales]
    return max(rated, key=lambda resource: resource.utilization or 0, default=None)


def _fullest_line(case: Case) -> list[str]:
    fullest = _fullest(case)
    if fullest is None:
        return []
    return [
        f"The fullest resource measured is {fullest.where} ({KIND_NAMES[fullest.kind]}), at "
        f"{percent(fullest.utilization or 0)}."
    ]
