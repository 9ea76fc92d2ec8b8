"""cpu-quota: a cgroup that is throttled, or a capped partition at its entitlement."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, objection
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.workers import is_inside, programs_of
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey, scaled
from narrows.analyzers.thresholds import LINE_RATE, MINOR_TRAFFIC
from narrows.model.inventory import Cgroup
from narrows.model.metrics import ALL
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "cpu-quota",
        "CPU quota",
        "a CPU quota",
        "The workload may use only a set amount of CPU time. Once that is spent it is paused, "
        "even while CPUs are idle.",
        (Trait.WITHHELD_CPU, Trait.OF_A_PROGRAM, Trait.SOFTWARE, Trait.FIRM),
        (WrongFix("More threads or CPUs", "The quota is then spent sooner, and the pauses grow."),),
        "runs on",
        explains=(Trait.FULL_CPU, Trait.DROPS, "cpu-contention"),
        settled_by=("cgroup.periods", "thread.cpu"),
        set_by="cgroups",
    ),
)
HOLDUPS = (
    Holdup(
        "throttle",
        "cpu-quota",
        "CPU throttling",
        "{program} was throttled by its CPU quota",
        usual_fixes=True,
    ),
)
# Shares of quota periods that ran out. An occasional one hurts latency, not throughput.
THROTTLED_SUSPECT = 0.2
THROTTLED_CERTAIN = 0.5


def examine(system: System, survey: Survey) -> None:
    for key, periods in system.view.amounts("cgroup.periods").items():
        if periods > 0:
            _cgroup(system, survey, str(key), periods)
    _partition(system, survey)
    if system.view.inventory.cgroups:
        survey.clear("cpu-quota", "No cgroup of the load was throttled enough to matter.")


def _cgroup(system: System, survey: Survey, key: str, periods: float) -> None:
    view = system.view
    group = view.inventory.cgroups.get(key, Cgroup())
    members = [worker for worker in system.workers if is_inside(worker.thread, key)]
    throttled = (view.amount("cgroup.throttled_periods", key) or 0.0) / periods
    allowed = group.quota / group.period if group.quota and group.period else None
    # Few short-lived children are sampled, but all of their time is known.
    parents = (one for one in system.path if one.children_cpu and one.id in programs_of(members))
    seen = max(sum(worker.cpu for worker in members), sum(one.cpu for one in parents))
    used = view.rate("cgroup.cpu", key) or min(seen, allowed or seen) or None
    foreign = bool(members) and not any(worker.on_path for worker in members)
    if foreign and throttled < THROTTLED_SUSPECT:
        return
    station = Station(
        "cpu-quota",
        f"cgroup {key}",
        used,
        allowed,
        "CPUs",
        "the cgroup's quota over its period",
        Subject(threads=tuple(worker.id for worker in members), cgroup=key, variant="cgroup"),
        signs=[f"throttled in {percent(throttled)} of periods"] if throttled else [],
        history=scaled(view.history("cgroup.cpu", [key]), 1 / allowed) if allowed else None,
        programs=programs_of(members),
    )
    survey.add(key, station)
    if throttled < THROTTLED_SUSPECT:
        return
    said = f"The quota ran out in {percent(throttled)} of its periods."
    evidence: Lines = [Evidence("set ceiling", said, "cgroup.throttled_periods", throttled, 1.0)]
    if held := view.rate("cgroup.throttled_time", key):
        evidence.append(f"Its threads were held back for {held:.2f} s in every second.")
    if allowed and used:
        evidence.append(f"It used {used:.2f} of the {quantity(allowed, 'CPUs')} that it may.")
    saturation = Saturation.FULL if throttled >= THROTTLED_CERTAIN else Saturation.PARTLY
    if not members and used and used < MINOR_TRAFFIC * view.rates("cgroup.cpu").max():
        saturation = Saturation.NEAR
        evidence.append(objection("Other cgroups do far more, so it may be no part of the work."))
    limit = f" of {quantity(allowed, 'CPUs')}" if allowed else ""
    survey.report(
        saturation,
        station,
        f"The cgroup {key} keeps using up its CPU quota{limit}, and is made to wait.",
        evidence,
    )


def _partition(system: System, survey: Survey) -> None:
    inventory = system.view.inventory
    used = system.view.rate("partition.cpus")
    if used is None or not inventory.capped or not inventory.entitlement:
        return
    station = survey.add(
        "partition",
        Station(
            "cpu-quota",
            "partition entitlement",
            used,
            inventory.entitlement,
            "CPUs",
            "the entitlement of a capped partition",
            Subject(variant="partition"),
            history=scaled(system.view.history("partition.cpus", [ALL]), 1 / inventory.entitlement),
        ),
    )
    if used >= LINE_RATE * inventory.entitlement:
        said = f"It used {used:.2f} of {quantity(inventory.entitlement, 'processors')}."
        survey.report(
            Saturation.FULL,
            station,
            "The partition is capped, and is using all of its entitlement.",
            [Evidence("set ceiling", said, "partition.cpus", used, inventory.entitlement)],
        )
