"""cpu-contention: other processes, or the hypervisor, take the CPU that the load needs."""

import pandas as pd

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, doubt
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.workers import Worker, programs_of
from narrows.analyzers.phrases import listed, numbered
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import STARVED
from narrows.model.units import percent

KINDS = (
    StationKind(
        "cpu-contention",
        "CPU contention",
        "competition for a CPU",
        "The work is ready to run, but has to wait its turn while something else holds the CPU.",
        (Trait.WITHHELD_CPU, Trait.OF_A_PROGRAM),
        (WrongFix("Tuning the network", "The application is waiting for a CPU, not for packets."),),
        "waits for",
        explains=(Trait.FULL_CPU, Trait.DROPS),
        inflates=("cpu",),
        settled_by=("cpu.steal", "thread.cpu"),
    ),
)
HOLDUPS = (
    Holdup(
        "cpu", "cpu-contention", "rival for the CPU", "{program} waited for a CPU behind {other}"
    ),
    Holdup(
        "steal",
        "cpu-contention",
        "stolen CPU time",
        "the hypervisor withheld a CPU",
        usual_fixes=True,
    ),
)
_LEAST_RIVAL = 0.05  # of a CPU, for all of a program's threads together
# A thread that is runnable this much of the time always has work to do.
ALWAYS_RUNNABLE = 0.85
# Operators treat 10% steal as a fault; twice that slows even a light load.
STEAL_SUSPECT = 0.10
STEAL_SERIOUS = 0.20
# Below this, to end it gains less than half again, and what fills the CPUs matters as much.
STEAL_CERTAIN = 1 / 3


def examine(system: System, survey: Survey) -> None:
    found = [_rivals(system, survey), _steal(system, survey)]
    if not any(found) and system.workers:
        survey.clear(
            "cpu-contention", "Neither other programs nor a hypervisor kept the load waiting."
        )


def _rivals(system: System, survey: Survey) -> bool:
    load = [worker for worker in system.workers if worker.on_path]
    waiting = [worker for worker in load if (worker.wait or 0) >= STARVED]
    others = [one for one in system.bystanders if one.program and one.program.cpu >= _LEAST_RIVAL]
    for victim in sorted(waiting, key=lambda worker: -worker.demand):
        rivals = [one for one in others if victim.meets(one)]
        cpus = victim.thread.affinity or list(system.view.cpus.index)
        taken = sum(rival.cpu for rival in rivals) / max(len(cpus), 1)
        if taken >= STARVED:
            _accuse(system, survey, victim, rivals, cpus, taken)
            return True
    return False


def _accuse(
    system: System,
    survey: Survey,
    victim: Worker,
    rivals: list[Worker],
    cpus: list[int],
    taken: float,
) -> None:
    names = listed(list(dict.fromkeys(rival.thread.name for rival in rivals)))
    waits = percent(victim.wait or 0)
    station = survey.add(
        victim.thread.name,
        Station(
            "cpu-contention",
            f"{numbered('CPU', cpus)}, shared with {names}",
            min(victim.demand, 1.0),
            1.0,
            "share",
            "all of the thread's time, whether it ran or waited for a CPU",
            Subject(
                cpus=tuple(cpus),
                threads=(victim.id,),
                rivals=tuple(rival.id for rival in rivals),
                variant="process",
            ),
            signs=[f"{waits} of the time waiting for a CPU"],
            history=_demand_history(system, victim),
            programs=programs_of([victim]),
        ),
    )
    if len(cpus) == (count := system.view.cpu_count):
        # Each starved thread could use a whole CPU, but they cannot all have one.
        own, where = sum(one.cpu for one in system.path) / count, f"the CPUs without {names}"
        basis = "all of their time, once the other work is gone"
        survey.add("freed", Station("cpu", where, own, 1.0, "share", basis, modelled=True))
    starving = system.name_of(station.programs[0])
    who = rivals[0].label if len(rivals) == 1 else f"{len(rivals)} threads of {names}"
    starved = victim.demand >= ALWAYS_RUNNABLE
    # Background jobs give way in the long run. They cost a thread only a delay at each wake-up.
    equals = [one for one in rivals if not one.gives_way_to(victim.thread.nice)]
    pressed = sum(one.cpu for one in equals) / max(len(cpus), 1) >= STARVED
    survey.report(
        Saturation.NEAR if not starved else Saturation.FULL if pressed else Saturation.PARTLY,
        station,
        f"Other work ({names}) is taking the CPU time that {starving} needs.",
        [
            Evidence(
                "queue",
                f"{victim.label} ran for {percent(victim.cpu)} of the time and waited for a CPU "
                f"for {waits}.",
                "thread.wait",
                victim.wait,
            ),
            Evidence(
                "ceiling" if starved else "context",
                f"{who} took {percent(min(taken, 1))} of "
                f"{numbered('CPU', cpus)}, without being part of the load or serving its network.",
                "thread.cpu",
                taken,
            ),
        ],
    )


def _demand_history(system: System, victim: Worker) -> "pd.Series[float] | None":
    ran, waited = (system.view.history(f"thread.{part}", [victim.id]) for part in ("cpu", "wait"))
    return None if ran is None or waited is None else (ran + waited).clip(upper=1.0)


def _steal(system: System, survey: Survey) -> bool:
    view = system.view
    if view.host_times is None:
        return False
    # Steal on a CPU that had time to spare delayed nothing much.
    wanted = view.cpus[system.occupied >= ALWAYS_RUNNABLE]
    times = wanted.mean().to_dict() if len(wanted) else view.host_times
    steal, busy = times["steal"], times["busy"]
    if steal < STEAL_SUSPECT:
        return False
    where = numbered("CPU", wanted.index) if len(wanted) else "all CPUs"
    spare = sum(worker.cpu for worker in system.yielding) / (view.cpu_count or 1)
    station = survey.add(
        "steal",
        Station(
            "cpu-contention",
            f"hypervisor steal on {where}",
            busy if len(wanted) else busy - spare,
            max(1 - steal, busy),
            "share",
            "the time that the hypervisor left to this guest",
            Subject(cpus=tuple(int(cpu) for cpu in wanted.index), variant="steal"),
            signs=[f"{percent(steal)} steal"],
            scales=False,  # the CPUs' own headroom already allows for it
        ),
    )
    everywhere = (system.mean_occupied or 0) >= ALWAYS_RUNNABLE
    starved = everywhere or len(wanted) > 0
    serious, certain = steal >= STEAL_SERIOUS, steal >= STEAL_CERTAIN and starved
    if not serious and not starved:
        return False
    said = (
        f"On {where}, {percent(steal)} of the time was stolen, {percent(busy)} was busy and "
        f"{percent(max(1 - busy - steal, 0))} idle."
    )
    evidence = [Evidence("queue", said, "cpu.steal", steal)]
    if serious:
        evidence.append(Evidence("ceiling", "", "cpu.idle", busy, 1 - steal))
    if STEAL_SERIOUS <= steal < STEAL_CERTAIN:
        evidence.append(doubt("With this much stolen, what fills the CPUs matters as much."))
    elif serious and not starved:
        evidence.append(doubt("The guest still had idle time, so its work may come in bursts."))
    saturation = Saturation.PARTLY if serious and starved else Saturation.NEAR
    survey.report(
        Saturation.FULL if certain or (serious and everywhere) else saturation,
        station,
        "The hypervisor is withholding CPU time that this guest is ready to use.",
        evidence,
    )
    return True
