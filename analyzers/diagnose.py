"""From a Run to its Diagnosis."""

from dataclasses import replace

from narrows.analyzers.advice.plan import advise
from narrows.analyzers.advice.target import Target
from narrows.analyzers.diagnosis import Diagnosis, Phase
from narrows.analyzers.fleet import diagnose_fleet, like_hosts
from narrows.analyzers.graph.assumptions import assumptions, unmatched
from narrows.analyzers.graph.crosscheck import disagreements
from narrows.analyzers.graph.gaps import Gaps
from narrows.analyzers.graph.hosts import Host, busiest_host, hosts_of
from narrows.analyzers.graph.phases import activity, find_phases
from narrows.analyzers.graph.portrait import hotspots, portraits
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.top_down import top_down
from narrows.analyzers.graph.waits import unmeasured_waits
from narrows.analyzers.several_hosts import as_one_run
from narrows.analyzers.solve.phases import fall, leading
from narrows.analyzers.solve.verdict import Solution, solve
from narrows.analyzers.stations import KINDS
from narrows.model.errors import UsageError
from narrows.model.latency_bound import LatencyBound
from narrows.model.run import Run
from narrows.model.table import Window


def diagnose(
    run: Run,
    window: Window | None = None,
    target: Target | None = None,
    max_latency: LatencyBound | None = None,
    advise_each_host: bool = True,
) -> Diagnosis:
    if run.runs:
        # Imported here because comparing builds on this module.
        from narrows.analyzers.studies.runs import side_by_side

        return side_by_side(run, window, lambda one, part: diagnose(one, part, target, max_latency))
    if max_latency:
        run = replace(run, max_latency=max_latency)
    if target is None and run.expected_bits_per_second:
        target = Target(run.expected_bits_per_second, "bit/s")
    run, unknown_names = unmatched(run)
    if sorts := like_hosts(run):
        part = window and _checked(run, window)

        def alone(host: Run) -> Diagnosis:
            if part is None:
                return _diagnose_phases(host, target)
            own = System(host, part, whole_run=False)
            return _alone(own, target) if advise_each_host else _described(solve([Host(None, own)]))

        whole = diagnose_fleet(sorts, alone, lambda hosts: _described(solve(hosts)), target)
        whole.warnings += unknown_names
        return whole
    if window is None:
        own = _diagnose_phases(run, target)
    else:
        system = System(run, _checked(run, window), whole_run=False)
        own = _alone(system, target)
    own.warnings += unknown_names
    if not run.peers:
        return own
    peers = [System(replace(peer, load_window=own.window), own.window) for peer in run.peers]
    hosts = hosts_of([System(run, own.window, whole_run=window is None and not own.phases), *peers])
    each = [own, *(_alone(system, target) for system in peers)]
    return as_one_run(hosts, each, _described(solve(hosts)), target)


def _alone(system: System, target: Target | None) -> Diagnosis:
    diagnosis = _described(solve([Host(None, system)]))
    advise(system, diagnosis, target)
    return diagnosis


def _checked(run: Run, window: Window) -> Window:
    span = run.span
    subject = f"window {window.start:g}:{window.end:g}"
    if span is None:
        raise UsageError(subject, "this input has no timeline", "Leave the window out.")
    inside = Window(max(window.start, span.start), min(window.end, span.end))
    if inside.seconds <= 0:
        cure = f"Choose seconds between {span.start:.0f} and {span.end:.0f}."
        raise UsageError(subject, "it holds no samples", cure)
    return inside


def _diagnose_phases(run: Run, target: Target | None) -> Diagnosis:
    timed, is_job = busiest_host(run), System(run, run.load_window).is_job
    windows = find_phases(timed, is_job)
    signal = activity(timed, is_job) if len(windows) > 1 else None
    if signal is None:
        system = System(run, next(iter(windows), None))
        return _alone(system, target)
    # Long stalls cut a paced run into phases, though its percentile is that of the whole.
    whole = System(run, Window(windows[0].start, windows[-1].end))
    if (whole.work.offered or run.max_latency) and (stalled := _alone(whole, target)).tail_cause:
        return stalled
    systems = [System(run, window, whole_run=False) for window in windows]
    solutions = [solve([Host(None, system)]) for system in systems]
    phases = [
        Phase(*window, system.work.rate, solution.verdict)
        for window, system, solution in zip(windows, systems, solutions, strict=True)
    ]
    levels = [signal.mean(window) for window in windows]
    lead, before = leading(phases, levels, is_job, driven=bool(run.load and not run.load.by_server))
    solution, why = solutions[lead], "the longest" if is_job else "the one that did the most work"
    if not is_job and levels[lead] * windows[lead].seconds < max(
        level * window.seconds for level, window in zip(levels, windows, strict=True)
    ):
        why = "the peak"
    if before is not None:
        kept, unit = levels[lead] / levels[before], systems[lead].work.unit
        summary = f"{fall(phases[before], phases[lead], kept, unit)} {solution.verdict.summary}"
        solution.verdict, why = replace(solution.verdict, summary=summary), "the slower one"
    diagnosis = replace(_described(solution), phases=phases)
    advise(systems[lead], diagnosis, target)
    diagnosis.warnings.append(
        f"The run has {len(phases)} phases. The verdict is about {why}, from "
        f"{windows[lead].start:.0f} to {windows[lead].end:.0f} s."
    )
    return diagnosis


def _described(solution: Solution) -> Diagnosis:
    """All but the advice."""
    system, verdict = solution.host.system, solution.verdict
    view, gaps = system.view, Gaps(system, verdict, KINDS[verdict.kind].settled_by)
    crossed = disagreements(view, system.ports, system.whole_run)
    return Diagnosis(
        view.run,
        view.window,
        system.work,
        system.efficiency,
        verdict,
        programs=system.programs,
        hops=system.hops,
        latency=solution.latency,
        edges=solution.edges,
        time_per_operation=system.time_per_operation,
        assumed=[*assumptions(system), *view.stack.assumed],
        resources=solution.stations,
        ruled_out=solution.ruled_out if solution.stations or verdict.kind != "unknown" else [],
        cpu_time=system.cpu_time,
        top_down=top_down(view),
        hotspots=hotspots(system, verdict.resource),
        stacks=system.stacks,
        insides=portraits(system),
        not_measured=[*gaps.not_measured(), *unmeasured_waits(view)],
        stands_out=solution.stands_out,
        warnings=list(dict.fromkeys([*view.run.warnings, *solution.warnings, *crossed])),
    )
