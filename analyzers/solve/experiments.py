"""A saturated station is proved if the work followed it, and overturned if the work did not."""

from narrows.analyzers.diagnosis import Saturation, Station, WrongFix
from narrows.analyzers.evidence import Evidence, doubt
from narrows.analyzers.graph.experiments import (
    busiest,
    had_room,
    in_proportion,
    is_slower,
    made,
    no_slower,
    outcome,
    telling_pause,
)
from narrows.analyzers.graph.system import System
from narrows.analyzers.stations import KINDS, has_trait
from narrows.analyzers.stations.kind import Trait
from narrows.analyzers.thresholds import ROOMY
from narrows.model.experiments import Experiment

_UNUSED_CPUS = WrongFix("More CPUs", "In an experiment, the work was no slower on half of them.")


def overturned(system: System, station: Station) -> str | None:
    """Why it is not the limit. Timers and devices run on in a pause, so that judges only CPUs."""
    pause = telling_pause(system.view.run.probe, _filled_by(system, station))
    if pause and had_room(pause):
        other = "runs for a set time, and needs --metric" if system.is_job else "has room"
        return f"{outcome(pause)} So it polls, or {other}."
    return None


def add_experiments(system: System, station: Station) -> None:
    probe, name = system.view.run.probe, _filled_by(system, station)
    if station.kind == "disk" and (disk := made(probe, "disk")) and is_slower(disk):
        _prove(station, disk)
    if station.kind == "cpu":
        fewer = made(probe, "cpus", name) or made(probe, "cpus")
        if fewer and in_proportion(fewer):
            _prove(station, fewer)
        elif fewer and had_room(fewer) and not system.reading:
            station.evidence.insert(1, doubt(outcome(fewer)))
        if no_slower(fewer):
            station.tempting = (_UNUSED_CPUS, *KINDS[station.kind].tempting)
    elif (pause := made(probe, "pause", name)) and in_proportion(pause):
        _prove(station, pause)
    reading, program = system.reading, busiest(system.programs)
    if reading and program and program.name == name:
        station.summary = f"{station.summary} {reading.summary}"
        station.evidence.insert(1, Evidence("context", reading.measured, "experiments"))


def _prove(station: Station, one: Experiment) -> None:
    assert one.effect
    station.saturation = Saturation.FULL
    proof = Evidence("experiment", outcome(one), "experiments", one.effect.value, 1.0)
    station.evidence.insert(1, proof)


def _filled_by(system: System, station: Station) -> str | None:
    """The one program whose own work fills these CPUs."""
    if not has_trait(station.kind, Trait.FULL_CPU) or has_trait(station.kind, Trait.INTERRUPTS):
        return None
    users = [one for one in system.path if one.id in (station.programs or [one.id])]
    first = busiest(users)
    return first.name if first and first.cpu >= ROOMY * sum(one.cpu for one in users) else None
