"""Run the load again and again, with the experiments and their control in random order."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import fmean, median

from narrows.analyzers.diagnosis import Diagnosis
from narrows.analyzers.graph.experiments import busiest, described, no_slower
from narrows.analyzers.studies.probing.effects import effect_of
from narrows.model.experiments import Effect, Experiment
from narrows.model.units import quantity
from narrows.probing import meters
from narrows.probing.disturber import Arm, Disturber
from narrows.probing.neighbours import LEAST_DOSE, NOT_FELT
from narrows.trial import tasks
from narrows.trial.dialogue import say
from narrows.trial.runs import Bench, CutOffError

NO_TIME = "too little of it could be measured in the time allowed; use a longer load"
_MOST_RUNS, _MOST_SLICES = 4, 7  # of each arm
_FEWEST_SLICES = 3  # how much slices vary is known only from themselves
# A run that has taken this many times the baseline's length is left to finish in peace.
_PRESSED_FOR, _HELD_BACK_FOR = 1.5, 2.0
_CLEARLY_SLOWER, _CLEARLY_FASTER = 0.8, 1.25  # more runs would change no conclusion
_FIRST_TICK, _LONGEST_TICK = 0.02, 0.25
_WARM_UP, _WIND_DOWN = 0.5, 0.1  # seconds of each run that have no slices
_SETTLING = 0.5  # of a slice's length, before it: the queue moves to whichever tier is slowest now
_LOOKS_IN_A_SLICE = 10
_REACH_SAMPLES = 7
_ALONE_SECONDS = 0.15
_SLICED_INTERVAL = 2.0


class Series:
    def __init__(self, bench: Bench, disturber: Disturber) -> None:
        self._bench, self._disturber = bench, disturber
        self._baseline, self._plan = bench.runs[0], disturber.plan
        assert self._baseline.run.load_window
        self._usual = self._baseline.run.load_window.seconds
        self._busiest = busiest(self._baseline.programs)
        self._control = Arm(None)
        self._arms = [self._control, *map(Arm, self._plan.possible)]
        pauses = {
            one.program: arm
            for arm in self._arms
            if (one := arm.experiment) and one.kind == "pause"
        }
        for arm in self._arms:
            if arm.experiment and arm.experiment.pauses and arm.kind != "pause":
                arm.control = pauses[arm.experiment.program]
        self._overhead = max((bench.baseline_seconds or 0) - self._usual, 0.0)
        self._reaches: list[meters.Reach | None] = []
        self._streamed: list[float] = []  # by the neighbours, beside the work over alone
        self._stop = threading.Event()

    @property
    def reach(self) -> meters.Reach | None:
        known, program = list(filter(None, self._reaches)), self._busiest
        if not program or len(known) < 2:
            return None
        return meters.Reach(*(median(rates) / program.cpu for rates in zip(*known, strict=True)))

    def run(self) -> None:
        """Fills in the plan's experiments."""
        try:
            if self._plan.metered and self._plan.possible:
                self._in_slices()
            else:
                self._in_runs()
        except CutOffError:
            say("The time is up, so the last run was stopped and does not count.")
        for arm in self._arms:
            if arm.experiment:
                self._conclude(arm, arm.experiment)

    def _conclude(self, arm: Arm, one: Experiment) -> None:
        one.repeats, fewest = len(arm.rates), _FEWEST_SLICES if self._plan.metered else 1
        is_measured = min(one.repeats, len((arm.control or self._control).rates)) >= fewest
        one.effect = self._effect(arm) if is_measured else None
        if not is_measured:
            one.skipped = NOT_FELT[one.kind] if arm.was_unfelt else NO_TIME
        elif not arm.reached:
            one.skipped = "no process of it was found in the later runs"
        elif one.effect is None:
            one.skipped = "the load got nothing done"
        elif one.kind == "pause" and arm.paused_seconds:
            one.dose = arm.paused_seconds / arm.seconds
        elif one.kind == "memory" and self._streamed:
            one.neighbour_kept = fmean(self._streamed)

    def _effect(self, arm: Arm) -> Effect | None:
        steady = [*self._control.rates, None if self._plan.metered else self._baseline.work.rate]
        controls = (arm.control or self._control).rates
        effect = effect_of(arm.rates, controls, len(self._arms) - 1, steady)
        return effect if arm.reached else None

    def _in_runs(self) -> None:
        for _ in range(_MOST_RUNS):
            wanted = list(filter(self._is_open, self._arms))
            chosen: list[Arm] = []
            for arm in wanted if any(arm.experiment for arm in wanted) else ():
                if self._fits(sum(map(self._cost, (*chosen, arm)))):
                    chosen.append(arm)
            for arm in random.sample(chosen, len(chosen)):
                # If runs take longer than expected, the less telling ones give way.
                more_telling = chosen[: chosen.index(arm)]
                chosen.remove(arm)
                is_last_chance = not (more_telling or arm.rates) and self._fits(self._usual)
                if is_last_chance or self._fits(sum(map(self._cost, (*more_telling, arm)))):
                    self._one_run(arm)

    def _is_open(self, arm: Arm) -> bool:
        """One run beside a neighbour settles nothing: other guests press on memory too."""
        if any(other.control is arm and self._is_open(other) for other in self._arms):
            return True
        repeated = len(arm.rates) > 1 or arm.kind == "pause"
        effect = self._effect(arm) if repeated else None
        if not (effect and arm.experiment):
            return True
        is_clear = effect.high < _CLEARLY_SLOWER or effect.low > _CLEARLY_FASTER
        return not (is_clear or no_slower(replace(arm.experiment, effect=effect)))

    def _disturbed_seconds(self, arm: Arm) -> float:
        lengths = _HELD_BACK_FOR if arm.kind == "cpus" else _PRESSED_FOR / (1 - arm.paused_share)
        return self._usual * lengths

    def _cost(self, arm: Arm) -> float:
        """What a run is likely to take. One that takes longer is ended at the cutoff."""
        dose = (arm.experiment and arm.experiment.dose) or 0.0
        expected = self._usual / (1 - dose) / (1 - arm.paused_share if arm.control else 1)
        return (arm.run_seconds or min(expected, self._disturbed_seconds(arm))) + self._overhead

    def _fits(self, seconds: float) -> bool:
        return time.monotonic() + seconds <= self._bench.cutoff

    def _one_run(self, arm: Arm) -> None:
        run = self._measure(arm.kind, partial(self._all_through, arm))
        arm.rates.append(run.work.rate or 0.0)
        arm.run_seconds = run.run.load_window.seconds if run.run.load_window else None
        name = f"With {described(arm.experiment)}" if arm.experiment else "Control"
        say(f"{name}: {quantity(run.work.rate, run.work.unit)}")
        self._check_neighbours()

    def _all_through(self, arm: Arm, load: int) -> None:
        began, most = time.monotonic(), self._disturbed_seconds(arm)
        while self._runs(load) and (spent := time.monotonic() - began) < most:
            self._disturber.prepare(arm, load)
            # Spread over the run, since a job first fills its memory.
            if spent > self._usual * (len(self._reaches) + 1) / (_REACH_SAMPLES + 1):
                self._sample_reach(arm, load)
            self._disturber.disturb(arm, min(max(spent, _FIRST_TICK), _LONGEST_TICK))
        arm.seconds += time.monotonic() - began

    def _in_slices(self) -> None:
        turns = self._rounds()
        # The recorder takes CPU time from a control, and only idle time from a pause.
        self._bench.recording = replace(self._bench.recording, interval=_SLICED_INTERVAL)
        while self._wants_slices() and self._fits(self._usual + self._overhead):
            before = sum(len(arm.rates) for arm in self._arms)
            self._measure("slices", partial(self._slices, turns))
            self._check_neighbours()
            done = sum(len(arm.rates) for arm in self._arms)
            say(f"Measured {done} of {_MOST_SLICES * len(self._arms)} slices.")
            if done == before:
                return

    def _wants_slices(self) -> bool:
        return any(len(arm.rates) < _MOST_SLICES for arm in self._arms)

    def _rounds(self) -> Iterator[Arm]:
        while True:
            yield from random.sample(self._arms, len(self._arms))

    def _slices(self, turns: Iterator[Arm], load: int) -> None:
        seconds = self._plan.slice_seconds
        ends = min(time.monotonic() + self._usual, self._bench.cutoff)
        last_start = ends - _WIND_DOWN - (1 + _SETTLING) * seconds
        self._stop.wait(_WARM_UP)
        while self._runs(load) and time.monotonic() < last_start and self._wants_slices():
            self._disturber.prepare(arm := next(turns), load)
            self._sample_reach(arm, load)
            began = time.monotonic()
            self._disturber.disturb(arm, _SETTLING * seconds)
            requests = meters.Requests([hop.address for hop in self._plan.metered])
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                self._disturber.disturb(arm, seconds / _LOOKS_IN_A_SLICE)
                requests.look()
            arm.seconds += time.monotonic() - began
            if (rate := requests.rate()) is not None:
                arm.rates.append(rate)

    def _sample_reach(self, arm: Arm, load: int) -> None:
        wanted = any(one.kind == "memory" for one in self._plan.experiments)
        wanted &= arm is self._control and len(self._reaches) < _REACH_SAMPLES
        if wanted and self._busiest:
            self._reaches.append(meters.reach(self._disturber.members.find([self._busiest], load)))

    def _runs(self, load: int) -> bool:
        return not self._stop.is_set() and tasks.read(load) is not None

    def _measure(self, label: str, course: Callable[[int], None]) -> Diagnosis:
        """`course` runs beside the recorder, and is given the load's process id."""
        bench, began = self._bench, time.monotonic()
        started: list[Future[None]] = []
        self._stop.clear()
        with ThreadPoolExecutor(1, initializer=_wake_on_time) as beside:
            bench.recording = replace(
                bench.recording,
                profile="none",
                on_load=lambda load: started.append(beside.submit(self._follow, course, load)),
            )
            try:
                run = bench.measure([], label)
            finally:
                self._stop.set()
        for one in started:
            one.result()
        window = run.run.load_window
        self._overhead = time.monotonic() - began - (window.seconds if window else 0.0)
        return run

    def _follow(self, course: Callable[[int], None], load: int) -> None:
        try:
            course(load)
        finally:
            self._disturber.release()

    def _check_neighbours(self) -> None:
        """Right after each run, since a hypervisor can move the CPUs apart at any time."""
        neighbours = self._disturber.neighbours
        for arm in self._arms:
            rates, arm.neighbour_rates = arm.neighbour_rates, []
            if not (neighbours and rates and arm.kind in NOT_FELT) or arm.control:
                continue
            if neighbours.dose(arm.kind) < LEAST_DOSE:
                arm.rates[arm.felt :], arm.was_unfelt = [], True
            elif arm.kind == "memory":
                self._streamed.append(median(rates) / neighbours.press("memory", _ALONE_SECONDS))
            arm.felt = len(arm.rates)


def _wake_on_time() -> None:
    """On full CPUs a pause would otherwise end whole time slices late. It takes root."""
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
