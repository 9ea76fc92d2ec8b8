"""disk: a block device that requests queue for."""

from dataclasses import replace

from narrows.analyzers.diagnosis import Program, Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt, objection
from narrows.analyzers.graph.carried import stacked_disks
from narrows.analyzers.graph.graph import STRANGERS
from narrows.analyzers.graph.roles import WORKING
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View
from narrows.analyzers.graph.waits import holding
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import FULL, MINOR_TRAFFIC, MOST, ROOMY, USUALLY_ONE
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "disk",
        "Disk",
        "the disk",
        "The work cannot go on until the disk has answered, so the CPUs stand idle meanwhile.",
        (Trait.DEVICE,),
        (WrongFix("More CPUs", "The CPUs are idle while the work waits for the disk."),),
        "waits for",
        explains=("ring-overflow", "socket-buffer"),
        settled_by=("disk.queue", "cpu.iowait"),
    ),
)
HOLDUPS = (
    Holdup("commit", "disk", "commit", "{program} waited for a flush to the disk"),
    Holdup("disk", "disk", "disk", "{program} waited for the disk"),
)
_LEAST_WORTH_SHOWING = 0.05
_MOST_SHOWN = 4
# A disk's busy time reads low between back-to-back requests, so a queue must confirm it.
_BUSY = 0.75
# With this many in flight, requests wait for one another and not only for the device.
_DEEP_QUEUE = 4.0
# Of an operation's time. A flush also costs CPU time, which is not counted as waiting.
_NOTABLE_WAIT = 0.15
_CGROUP_LIMITS = {
    "rbps": ("process.read_bytes", "B/s"),
    "wbps": ("process.write_bytes", "B/s"),
    "riops": ("disk.reads", "reads a second"),
    "wiops": ("disk.writes", "writes a second"),
}


def examine(system: System, survey: Survey) -> None:
    view = system.view
    busy = {str(name): min(share, 1.0) for name, share in view.amounts("disk.busy").items()}
    # Requests queue in an array or a mapped device because they wait for the disks under it.
    stacked = stacked_disks(view, busy)
    under = max((share for name, share in busy.items() if name not in stacked), default=-1.0)
    above = {name for name in stacked if ROOMY * busy[name] <= under}
    above |= {name for name, disk in view.inventory.disks.items() if disk.lower}
    busy = {name: busy[name] for name in sorted(busy, key=lambda n: -busy[n]) if name not in above}
    worth_showing = [
        name
        for name, share in busy.items()
        if share >= _LEAST_WORTH_SHOWING or (view.rate("disk.queue", name) or 0) >= _DEEP_QUEUE
    ]
    disks = [
        survey.add(name, _station(system, name, busy[name])) for name in worth_showing[:_MOST_SHOWN]
    ]
    waiting = _waiting_program(system)
    if waiting:
        _waited_for(system, survey, waiting, disks)
    watched = any(program.waits for program in system.path)
    for disk in disks:
        if not (waiting and disk.programs == (waiting.id,)):
            _by_counters(system, survey, disk, watched)
    if name := next(iter(busy), None):
        state = f"The busiest, {name}, was busy {percent(busy[name])} of the time"
        flying = round(view.rate("disk.queue", name) or 0, 1)
        queue = f", with {flying:.1f} requests in flight" if flying else ""
        survey.clear("disk", f"{state}{queue}.")


def _station(system: System, name: str, share: float) -> Station:
    return Station(
        "disk",
        name,
        share,
        1.0,
        "share",
        "time with a request in flight; an SSD may do more with a deeper queue",
        Subject(disk=name),
        history=system.view.history("disk.busy", [name]),
        programs=_users(system, name),
    )


def _moved(view: View, name: str) -> float:
    return sum(view.rate(f"disk.{way}_bytes", name) or 0.0 for way in ("read", "write"))


def _users(system: System, name: str) -> tuple[str, ...]:
    """The work's programs if they account for a fair part of its traffic; none if not known."""
    working = [one for one in system.path if one.basis != "unplaced" or one.cpu >= WORKING]
    if system.path_is_known and working and all(one.disk_bytes is not None for one in working):
        least = MINOR_TRAFFIC * _moved(system.view, name) / len(working)
        return tuple(one.id for one in working if (one.disk_bytes or 0) >= least) or (STRANGERS,)
    load = system.view.run.load
    # A benchmark of the network alone touches no disk.
    bulk = load is not None and load.protocol in ("tcp", "udp") and load.operation == "op"
    return (STRANGERS,) if bulk else ()


def _in_storage(program: Program) -> float:
    """Its threads that wait for storage. One that moves no bytes waits on some other ring."""
    reading = program.waits.get("disk", 0.0) + program.waits.get("memory", 0.0)
    return program.waits.get("commit", 0.0) + reading * (program.disk_bytes != 0)


def _waiting_program(system: System) -> Program | None:
    program = max(system.path, key=_in_storage, default=None)
    at_work = sum(holding(one) - one.waits.get("lock", 0.0) for one in system.path)
    if program is None or _in_storage(program) < _NOTABLE_WAIT * max(at_work, 1):
        return None
    return program


def _waited_for(system: System, survey: Survey, program: Program, disks: list[Station]) -> None:
    """The threads' own waits say that storage holds them, whoever keeps the device busy."""
    waiting, commits = _in_storage(program), program.waits["commit"]
    station = next((one for one in disks if program.id in one.programs), next(iter(disks), None))
    if capped := _cgroup_limit(system.view, program):
        station = survey.add(program.name, capped)
    elif station is None:
        where, basis = f"the storage of {program.name}", "no disk of this host was busy"
        station = survey.add(program.name, Station("disk", where, None, None, "share", basis))
    committing = commits >= MOST * waiting
    shared = STRANGERS in station.programs
    station.programs = (program.id,)
    station.signs.append(f"{waiting:.1f} threads waiting")
    said = (
        f"On average {waiting:.1f} threads of {program.name} were waiting for it, while "
        f"{program.waits['running']:.1f} ran."
    )
    timed = system.time_in("the commit" if committing else "the disk", "commit", "disk", "memory")
    # Behind few threads most of a call's time is a queue, which that sentence leaves out.
    queued = (system.work.in_flight or 0) * _NOTABLE_WAIT > waiting
    evidence: Lines = [
        *([] if queued else timed),
        Evidence("queue", said, "process.time", waiting, basis="sampled"),
        *_device(system.view, station),
        *["Most of its traffic came from other programs."] * shared,
    ]
    summary = f"The load spends its time waiting for the disk {station.where}."
    if station.subject.disk is None:
        summary = f"{program.name} spends its time waiting for storage."
    if capped:
        summary = f"{program.name} is held to the I/O limit of the cgroup {capped.subject.cgroup}."
        evidence[:0] = capped.evidence
    elif committing:
        station.subject = replace(station.subject, variant="commit")
        summary = f"{program.name} waits for each commit to reach the disk {station.where}."
    if system.cpu_bound:
        evidence.append(doubt("A CPU was full too, and would leave the same threads waiting."))
    # One operation at a time spends the rest of its time on a CPU, and the disk is still its limit.
    always = waiting >= USUALLY_ONE or (system.work.in_flight or 1) <= 1
    saturation = Saturation.FULL if always and not system.cpu_bound else Saturation.PARTLY
    survey.report(saturation, station, summary, evidence)


def _cgroup_limit(view: View, program: Program) -> Station | None:
    """A limit on its disk traffic that the processes under it have reached."""
    processes = view.inventory.processes
    for path, group in view.inventory.cgroups.items():
        under = [key for key, one in processes.items() if one.is_under(path)]
        for name, limit in group.disk_limits.items() if set(under) & set(program.processes) else ():
            metric, unit = _CGROUP_LIMITS[name]
            rates = view.rates(metric)
            used = float(rates.filter(under).sum() if metric.startswith("process") else rates.max())
            if used >= ROOMY * limit:
                said = f"It ran at {quantity(used, unit)}, and `{name}` is {quantity(limit, unit)}."
                where, subject = f"the I/O limit of {path}", Subject(cgroup=path, variant="cgroup")
                met = Evidence("set ceiling", said, metric, used, limit)
                return Station(
                    "disk", where, used, limit, unit, f"its {name}", subject, evidence=[met]
                )
    return None


def _device(view: View, station: Station) -> Lines:
    name = station.subject.disk
    if name is None:
        return []
    moved, queue = _moved(view, name), view.disk_queue(name)
    said = f"{name} had a request in flight for {percent(station.used or 0)} of the time"
    said += f", and moved {quantity(moved, 'B/s')}." if moved else "."
    lines: Lines = [Evidence("ceiling", said, "disk.busy", station.used, 1.0, instance=name)]
    if queue is not None and round(queue) <= 1:
        lines.append("It had about one request at a time, so its latency sets the pace.")
    elif queue is not None:
        lines.append(f"It had {queue:.0f} requests in flight on average.")
    return lines


def _by_counters(system: System, survey: Survey, station: Station, watched: bool) -> None:
    """A disk is full when requests queue for it, or when a task nearly always waits on it."""
    view, share, name = system.view, station.used or 0.0, station.subject.disk or ""
    times = view.host_times
    iowait = times["iowait"] * (view.cpu_count or 1) if times else 0.0
    stalled = min(max(view.amount("pressure.io", "some") or 0.0, iowait), 1.0)
    queue = view.disk_queue(name)
    own = bool(station.programs) and STRANGERS not in station.programs
    deep = (queue or 0) >= _DEEP_QUEUE and share >= MOST
    waited_on = (
        stalled >= MOST and (own or share >= _BUSY) and (queue is None or queue >= USUALLY_ONE)
    )
    if not (deep or waited_on or (queue is None and share >= FULL)):
        return
    evidence = _device(view, station)
    if stalled >= MOST:
        station.signs.append("tasks waiting for I/O")
        said = f"Tasks were stalled on I/O for {percent(stalled)} of the time."
        evidence.insert(1, Evidence("queue", said, "pressure.io", stalled))
    # Unless the load is known to use it, the tasks that wait may be a backup's.
    load = view.run.load
    tied = bool(station.programs) or (load is not None and load.protocol not in ("tcp", "udp"))
    if watched:
        evidence.append(objection("The threads that serve the load were not seen to wait for it."))
    elif stalled >= MOST and not tied:
        evidence.append(doubt("The tasks that waited are not known to be the load's."))
    summary = f"The load spends its time waiting for the disk {name}."
    survey.report(Saturation.NEAR if watched else Saturation.FULL, station, summary, evidence)
