"""From a Run to its Diagnosis."""

from dataclasses import replace

from narrows.analyzers.advice import Target, advise
from narrows.analyzers.case import Case
from narrows.analyzers.cpu_time import sort_cpu_time
from narrows.analyzers.crosscheck import disagreements
from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.efficiency import measure_efficiency
from narrows.analyzers.gaps import commands_to_ask_for, not_measured
from narrows.analyzers.hosts import combine
from narrows.analyzers.hosts.window import shared_window
from narrows.analyzers.judge import judge, ruled_out
from narrows.analyzers.limits import (
    buffers,
    contention,
    disk,
    interrupts,
    links,
    locks,
    loss,
    memory,
    overflow,
    pause,
    pcie,
    port,
    processors,
    quota,
    shaping,
    threads,
)
from narrows.analyzers.next_limit import next_limit
from narrows.analyzers.stalls import stall_evidence
from narrows.analyzers.throughput import measure_throughput
from narrows.analyzers.traffic import port_traffic
from narrows.analyzers.view import View
from narrows.analyzers.window import steady_window
from narrows.analyzers.workers import find_workers
from narrows.model.errors import UsageError
from narrows.model.run import Run
from narrows.model.table import Window

# Rank decides between their suspects. Here, pcie only has to follow port.
_LIMITS = (
    *(port, pcie, shaping, pause, overflow, buffers, loss),
    *(processors, threads, interrupts, quota, contention, locks),
    *(links, memory, disk),
)


def diagnose(run: Run, window: Window | None = None, target: Target | None = None) -> Diagnosis:
    if target is None and run.expected_bits_per_second:
        target = Target(run.expected_bits_per_second, "bit/s")
    own = _diagnose_host(run, _checked(run, window), target, chosen=window is not None)
    if not run.peers:
        return own
    peers = [
        _diagnose_host(replace(peer, load_window=own.window), own.window, target, chosen=False)
        for peer in run.peers
    ]
    return combine([own, *peers])


def _checked(run: Run, window: Window | None) -> Window | None:
    if window is None:
        return None
    span = run.span
    subject = f"window {window.start:g}:{window.end:g}"
    if span is None:
        raise UsageError(subject, "this input has no timeline", "Leave the window out.")
    inside = Window(max(window.start, span.start), min(window.end, span.end))
    if inside.seconds <= 0:
        cure = f"Choose seconds between {span.start:.0f} and {span.end:.0f}."
        raise UsageError(subject, "it holds no samples", cure)
    return inside


def _diagnose_host(
    run: Run, window: Window | None, target: Target | None, chosen: bool
) -> Diagnosis:
    phases: list[Window] = []
    if window is None:
        window, phases = shared_window(run) if run.peers else steady_window(run)
    view = View(run, window)
    whole_run = not chosen and not phases
    ports = port_traffic(view)
    throughput = measure_throughput(view, ports, whole_run)
    efficiency = measure_efficiency(view, ports, throughput)
    case = Case(view, ports, find_workers(view), throughput, efficiency, sort_cpu_time(run.profile))
    for limit in _LIMITS:
        limit.examine(case)
    verdict = judge(case)
    resources = sorted(
        case.resources, key=lambda each: (each is not verdict.resource, -(each.utilization or 0))
    )
    warnings = [*run.warnings, *case.warnings, *disagreements(view, ports, whole_run)]
    if phases and window:
        warnings.append(
            f"The run has {len(phases)} phases. The one that did the most work, from "
            f"{window.start:.0f} to {window.end:.0f} s, was judged; --window chooses another."
        )
    stalled = bool(case.cpu_bound and stall_evidence(case))
    diagnosis = Diagnosis(
        run,
        window,
        throughput,
        efficiency,
        verdict,
        next_limit(verdict, resources, throughput),
        resources,
        ruled_out(case, verdict) if verdict.kind != "unknown" or resources else [],
        phases,
        case.cpu_time,
        not_measured=not_measured(view),
        ask_for=commands_to_ask_for(view, stalled) if verdict.kind == "unknown" else [],
        warnings=list(dict.fromkeys(warnings)),
    )
    advise(view, diagnosis, target)
    return diagnosis
