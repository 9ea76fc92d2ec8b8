"""Make one experiment for a while. The guardian knows of each process before it is touched."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

from narrows.analyzers.advice.settings import Change, change
from narrows.analyzers.diagnosis import Program
from narrows.analyzers.studies.probing.choice import Plan
from narrows.model.experiments import Experiment
from narrows.model.units import ranges
from narrows.probing.members import Members
from narrows.probing.neighbours import DiskNeighbour, Neighbours
from narrows.trial import tasks
from narrows.trial.applying import Held, Layer

_LIGHT = 0.25  # of a CPU


@dataclass(eq=False)
class Arm:
    """An experiment, or with none the control, and what has been measured under it."""

    experiment: Experiment | None
    rates: list[float] = field(default_factory=list)  # one for each run or slice
    run_seconds: float | None = None
    seconds: float = 0.0  # for which it was made
    paused_seconds: float = 0.0
    reached: bool = False  # some process of its programs was found
    neighbour_rates: list[float] = field(default_factory=list)
    felt: int = 0  # of the rates, those after which a test loop still felt the neighbour
    was_unfelt: bool = False
    control: "Arm | None" = None  # what it is held against, if that is another experiment

    @property
    def kind(self) -> str:
        return self.experiment.kind if self.experiment else "control"

    @property
    def paused_share(self) -> float:
        one = (self.control or self).experiment
        return (one.dose or 0.0) if one and one.pauses else 0.0


class Disturber:
    def __init__(self, plan: Plan, members: Members, held: Held) -> None:
        self.plan, self.members = plan, members
        self.neighbours: Neighbours | None = None
        self.disk: DiskNeighbour | None = None
        self._held = held
        self._layers: list[Layer] = []
        self._pids: list[int] = []

    def programs_of(self, one: Experiment | None) -> list[Program]:
        """Those that it pauses or confines."""
        path = self.members.path
        if one is None or not (one.pauses or one.kind == "cpus"):
            return []
        if one.spares:
            return [p for p in path if p.name != one.spares and not _is_light_generator(p)]
        return [program for program in path if one.program in (None, program.name)]

    def prepare(self, arm: Arm, load: int) -> None:
        """Again and again, since processes and threads come and go."""
        programs = self.programs_of(arm.experiment)
        found = self.members.find(programs, load) if programs else []
        # It may share a name and a parent with the server. Paused, it could undo nothing.
        self._pids = [pid for pid in found if pid != self._held.guardian.pid]
        arm.reached |= bool(self._pids) or not programs
        if arm.kind == "cpus":
            fresh = self._confinements()
        else:
            self._layers = [one for one in self._layers if one[0].wanted.form == "signal"]
            covered = {one for layer in self._layers for one in layer}
            fresh = [one for one in map(_may_be_paused, self._pids) if one not in covered]
        self._layers += [fresh] if fresh else []
        self._held.hold(self._layers)

    def disturb(self, arm: Arm, seconds: float) -> None:
        began = time.monotonic()
        with ThreadPoolExecutor(1) as beside:
            pressing = self.neighbours and beside.submit(self.neighbours.press, arm.kind, seconds)
            if arm.paused_share and self._pids:
                arm.paused_seconds += self._pause(arm, began + seconds)
            elif arm.kind == "disk" and self.disk:
                self.disk.press(seconds)
            else:
                time.sleep(seconds)
            arm.neighbour_rates += [pressing.result()] if pressing else []

    def release(self) -> None:
        self._layers = []
        self._held.release()

    def _pause(self, arm: Arm, end: float) -> float:
        """The seconds paused. A pause that ran over is followed by a longer gap."""
        paused, dose = 0.0, arm.paused_share
        is_filled = self.plan.refilled_from and arm.experiment and not arm.experiment.spares
        while (began := time.monotonic()) < end:
            try:
                self._signal(signal.SIGSTOP)
                if self.neighbours and is_filled:
                    self.neighbours.fill_pause(arm.kind)
                else:
                    time.sleep(self.plan.pause_seconds)
            finally:
                self._signal(signal.SIGCONT)
            paused += (length := time.monotonic() - began)
            time.sleep(length * (1 - dose) / dose)
        return paused

    def _signal(self, number: int) -> None:
        for pid in list(self._pids):
            try:
                os.kill(pid, number)
            except (ProcessLookupError, PermissionError):
                self._pids.remove(pid)

    def _confinements(self) -> Layer:
        fewer, changes = self.plan.fewer_cpus, []
        for thread in (thread for pid in self._pids for thread in tasks.threads(pid)):
            with suppress(ProcessLookupError):
                if not (cpus := os.sched_getaffinity(thread)).issubset(fewer):
                    changes.append(change("affinity", thread, old=ranges(cpus), new=ranges(fewer)))
        return changes


def _is_light_generator(program: Program) -> bool:
    """It would keep up with a faster tier. Paused, it would starve that tier of requests."""
    return program.role == "generator" and program.cpu < _LIGHT


def _may_be_paused(pid: int) -> Change:
    """Only its undo is held. The pauses themselves are too many and too short for the journal."""
    return replace(change("signal", pid, old="CONT", new="STOP"), keeps="undo")
