"""What holds a database: its cache, the flush of its log, or what its sessions wait for."""

from narrows.analyzers.diagnosis import Kind, Saturation, Standout, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.insides import Insides
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.waste import Waste
from narrows.analyzers.programs.costs import CACHE_MISSES
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES, FULL, MINOR_TRAFFIC, MOST
from narrows.model.metrics import ALL
from narrows.model.units import number, percent, quantity, size

# By a session's state: the kind of limit, its variant, and what the session waits for.
_WAITS: dict[str, tuple[Kind, str | None, str]] = {
    "lock": ("app-lock", "peer", "rows or tables that another transaction has locked"),
    "latch": ("app-lock", "latch", "one of its internal latches"),
    "commit": ("disk", "commit", "their commits to reach the disk"),
    "standby": ("dependency", "standby", "a synchronous standby to confirm their commits"),
    "io": ("disk", None, "its files to be read or written"),
}
_FEWEST_IN_A_QUEUE = 2
_OFTEN = 0.1  # of the statements
# Of one thread. One flush serves all who wait, so a log that sets the pace shows little more.
_FLUSHING = 0.1


def examine(system: System, survey: Survey) -> None:
    for waste in system.waste:
        if waste.cost is CACHE_MISSES:
            _cache(system, survey, waste)
    for insides in system.insides:
        _counts(survey, insides)
        if not system.workers:
            _main_thread(survey, insides)
        # With the CPUs full, a session in any state may only be waiting for one.
        if not system.cpu_bound and not _log(system, survey, insides):
            _sessions(survey, insides)


def _cache(system: System, survey: Survey, waste: Waste) -> None:
    """It reads from the disk what the host has the memory to keep."""
    insides, view = waste.insides, system.view
    data, cache, program = insides.total("db.data_bytes"), insides.cache_bytes, insides.program
    missed, free = insides.rate("db.missed_bytes") or 0.0, view.rate("ram.available", ALL) or 0.0
    if not (data and cache and program) or waste.share < waste.cost.notable:
        return
    limits = [group.memory_limit for group in view.inventory.cgroups.values() if group.memory_limit]
    if (program.disk_bytes or 0) < MOST * missed or min([free, *limits]) < 2 * cache:
        return
    where, basis = f"the cache of {insides.name}", "the tables in use, against the size that is set"
    station = Station("memory-capacity", where, cache, cache, "B", basis, Subject(variant="cache"))
    station.scales, station.programs = False, insides.users
    sizes = f"Its cache holds {size(cache)} of {size(data)} of tables, with {size(free)} unused."
    evidence = [
        Evidence("queue", waste.measured, waste.metric, missed),
        Evidence("ceiling", sizes, "db.data_bytes", data, cache),
    ]
    summary = f"The cache of {insides.name} is too small, though the host has memory to spare."
    survey.report(Saturation.FULL, survey.add(insides.name, station), summary, evidence)


def _log(system: System, survey: Survey, insides: Insides) -> bool:
    """Sessions wait for the one that flushes as they would for a lock, so look at the disk."""
    program, view = insides.program, system.view
    written = view.rates("disk.write_bytes")
    if not (program and insides.page_bytes) or written.empty:
        return False
    disk = str(written.idxmax())
    busy, own = view.rate("disk.busy", disk) or 0.0, program.disk_bytes or 0.0
    flushing = program.waits.get("commit", 0.0)
    its_writes = own >= MINOR_TRAFFIC * written.max() >= BACKGROUND_DISK_BYTES * MINOR_TRAFFIC
    reads_more = (view.rate("disk.read_bytes", disk) or 0) > written.max()
    stalled = view.amount("pressure.io", "some") or 0.0
    if busy < MOST or not its_writes or reads_more or not flushing:
        return False
    if max(flushing, stalled) < _FLUSHING:
        return False
    where, basis = f"the log of {insides.name}, on {disk}", "one flush is under way at a time"
    station = Station(
        "disk", where, busy, 1.0, "share", basis, Subject(disk=disk, variant="commit")
    )
    station.programs = insides.users
    writes = quantity(view.rate("disk.writes", disk), "writes")
    said = f"{disk} was busy for {percent(busy)} of the time, with {writes} a second."
    waited = f"On average {flushing:.1f} threads of {insides.name} were asleep in a flush."
    evidence = [
        Evidence("ceiling", said, "disk.busy", busy, 1.0, instance=disk),
        Evidence("queue", waited, "process.time", flushing, basis="sampled"),
    ]
    summary = f"{insides.name} waits for each commit to reach the disk {disk}."
    survey.report(Saturation.FULL, survey.add(f"{insides.name}/log", station), summary, evidence)
    return True


def _sessions(survey: Survey, insides: Insides) -> None:
    states = insides.parts("db.sessions")
    active = sum(states.get(state, 0.0) for state in ("running", *_WAITS))
    state = max(_WAITS, key=lambda one: states.get(one, 0.0))
    if (waiting := states.get(state, 0.0)) < MOST * max(active, 1):
        return
    kind, variant, what = _WAITS[state]
    said = f"In {insides.name}, {number(waiting)} of the {number(active)} at work waited for {what}"
    event = next(iter(insides.parts("db.waits")), None)
    said += f". The commonest wait was {event}." if event else "."
    if waiting < _FEWEST_IN_A_QUEUE:
        suggests = "So few make no queue, and more looks would show whether it lasts."
        survey.stands_out.append(Standout("sessions-waiting", said, suggests))
        return
    where, basis = f"the sessions of {insides.name}", "the database's own account of their waits"
    station = Station(kind, where, waiting, None, "sessions", basis, Subject(variant=variant))
    station.scales, station.programs = False, insides.users
    evidence: Lines = [Evidence("queue", said, "db.sessions", waiting, active, "sampled")]
    if (idle := states.get("idle-in-transaction", 0.0)) >= MOST and state == "lock":
        evidence.append(f"{number(idle)} more were idle in a transaction, and may hold the locks.")
    evidence += [
        f"The busiest statement was `{one.text}`." for one in insides.software.statements[:1]
    ]
    if insides.program is None:
        evidence.append(doubt("The host's CPUs and disks were not seen, and may slow the holder."))
    summary = f"The sessions of {insides.name} wait for {what}."
    survey.report(
        Saturation.FULL, survey.add(f"{insides.name}/{state}", station), summary, evidence
    )


def _main_thread(survey: Survey, insides: Insides) -> None:
    """By the server's own account, where no thread was sampled."""
    if (used := insides.rate("db.main_thread")) is None:
        return
    where, basis = f"the main thread of {insides.name}", "a thread can use one CPU at most"
    station = Station("thread", where, min(used, 1.0), 1.0, "share", basis, programs=insides.users)
    survey.add(insides.name, station)
    if used >= FULL:
        said = f"Its main thread ran for {percent(min(used, 1.0))} of the time."
        summary = f"{insides.name} runs every command on one thread, and that thread is full."
        survey.report(
            Saturation.FULL,
            station,
            summary,
            [Evidence("ceiling", said, "db.main_thread", used, 1.0)],
        )


def _counts(survey: Survey, insides: Insides) -> None:
    statements = insides.total("db.statements")
    for metric, what, suggests in (
        ("db.row_waits", "waited for a locked row", "Many transactions change the same rows."),
        ("db.evictions", "evicted a key", "The data does not fit in the memory that it may use."),
    ):
        if statements and (share := (insides.total(metric) or 0) / statements) >= _OFTEN:
            said = f"{percent(min(share, 1.0))} of the statements of {insides.name} {what}."
            since_start = insides.view.basis(metric) == "since-boot"
            survey.stands_out.append(Standout(metric, said, suggests, since_boot=since_start))
