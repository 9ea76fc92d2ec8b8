"""The course of `narrows probe`: baseline, question, experiments, diagnosis."""

import argparse
import json
import mmap
import os
import sys
import time
from dataclasses import asdict, replace

from narrows.analyzers.diagnose import diagnose
from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.graph.experiments import described
from narrows.analyzers.studies.probing.choice import Plan, choose
from narrows.collectors.load import check_runnable
from narrows.collectors.options import GRACE_SECONDS
from narrows.model.errors import InputError, UsageError
from narrows.model.experiments import Experiment, Probe
from narrows.model.units import duration
from narrows.output import write_whole
from narrows.parsers.probe import INDEX, VERSION
from narrows.probing.disturber import Disturber
from narrows.probing.members import Members
from narrows.probing.neighbours import LEAST_DOSE, NOT_FELT, DiskNeighbour, Neighbours
from narrows.probing.series import NO_TIME, Series
from narrows.reports.json_output import diagnosis_json
from narrows.reports.terminal import make_console, print_diagnosis
from narrows.reports.trial_terminal import rate_and_limit
from narrows.trial import folder, session
from narrows.trial.dialogue import agreed, say
from narrows.trial.runs import Bench

_TIMES_THE_LOAD = 12
_GRACE = 0.25  # of the load's length
_SHORTEST_LOAD = 1.0
# Python's own 5 ms would let the recorder's threads stretch a pause.
_SWITCH_SECONDS = 0.0005


def probe(args: argparse.Namespace, began: float) -> int:
    """`began` is on the monotonic clock."""
    check_runnable(args.load)
    if args.output:
        folder.prepare(args.output)
    return session.conduct("probe", args, lambda bench: _conduct(bench, args, began), args.output)


def _conduct(bench: Bench, args: argparse.Namespace, began: float) -> None:
    say("Recording a baseline...")
    baseline = bench.measure([], "baseline")
    seconds = baseline.run.load_window.seconds if baseline.run.load_window else 0.0
    if seconds < _SHORTEST_LOAD:
        cause = f"it ran for {duration(seconds)}, which is too short to judge"
        raise InputError(args.load[0], cause, "Use a load that takes five seconds or more.")
    plan = choose(baseline, sorted(os.sched_getaffinity(0)))
    disturber = Disturber(plan, Members(baseline), bench.held)
    _skip_untouchable(disturber)
    grace = min(_GRACE * seconds, GRACE_SECONDS)
    bench.recording = replace(bench.recording, grace_seconds=grace)
    own = time.monotonic() - began - seconds
    # Kept back: the wait until a load that was cut off is killed, and for narrows to finish, as
    # long as it took to start, record and diagnose.
    left = (_TIMES_THE_LOAD - 1) * seconds - own - (2 * grace + own)
    if left < own + 2 * seconds:  # to set up, and run one experiment and its control
        for one in plan.possible:
            one.skipped = NO_TIME
    found = Probe(plan.experiments, sliced=bool(plan.metered))
    if not plan.possible:
        say("No experiment can be made that would say more about this run.")
    elif _permitted(plan, baseline, left, bench, args.yes):
        bench.cutoff = time.monotonic() + left
        _experiment(bench, disturber, found)
    else:
        say("Nothing was disturbed.")
        return
    if bench.held.touched:
        say(bench.held.state)
    if args.output:
        index = {"narrows_probe": VERSION, "captures": bench.captures, "probe": asdict(found)}
        write_whole(args.output / INDEX, json.dumps(index, indent=1))
    diagnosis = diagnose(replace(baseline.run, probe=found))
    if args.json:
        print(json.dumps(diagnosis_json(diagnosis), indent=2))
    else:
        print_diagnosis(diagnosis, make_console())


def _skip_untouchable(disturber: Disturber) -> None:
    for one in disturber.plan.possible:
        programs, pausing = disturber.programs_of(one), one.pauses
        refusals = (disturber.members.refusal(program, pausing) for program in programs)
        one.skipped = next(filter(None, refusals), None)


def _permitted(plan: Plan, baseline: Diagnosis, seconds: float, bench: Bench, yes: bool) -> bool:
    say(f"Baseline: {rate_and_limit(baseline)}")
    say(f"The load will run again for up to {duration(seconds)}, in turn with:")
    for one in plan.possible:
        say(f"  {described(one)}")
    return yes or agreed(
        "probe", "Other users of these will be slowed too. Go on?", bench.check_signals
    )


def _experiment(bench: Bench, disturber: Disturber, found: Probe) -> None:
    plan, usual_switch = disturber.plan, sys.getswitchinterval()
    if pressing := [one for one in plan.possible if one.kind in NOT_FELT]:
        disturber.neighbours = _neighbours(plan, pressing, found)
    for one in plan.possible:
        if one.kind == "disk":
            disks = bench.runs[0].run.inventory.disks
            above = {name for name, disk in disks.items() if plan.disk in disk.lower}
            disturber.disk = DiskNeighbour.on({plan.disk, *above})
            one.skipped = None if disturber.disk else f"narrows cannot write a file on {plan.disk}"
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        series = Series(bench, disturber)
        series.run()
        found.reach, found.later_reach = series.reach or (None, None)
    finally:
        sys.setswitchinterval(usual_switch)
        if disturber.disk:
            disturber.disk.close()


def _neighbours(plan: Plan, pressing: list[Experiment], found: Probe) -> Neighbours | None:
    try:
        neighbours = Neighbours(plan)
    except UsageError as error:
        for one in pressing:
            one.skipped = error.cause
        return None
    found.page_miss_rate = neighbours.loads_a_second * mmap.PAGESIZE
    for one in pressing:
        if (dose := neighbours.dose(one.kind)) >= LEAST_DOSE:
            one.dose = dose
        else:
            one.skipped = NOT_FELT[one.kind]
    return neighbours if any(one.dose for one in pressing) else None
