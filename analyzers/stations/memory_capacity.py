"""memory-capacity: the work's data does not fit, so it is evicted and read back."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View
from narrows.analyzers.stations.kind import Holdup, StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import (
    BACKGROUND_DISK_BYTES,
    FULL,
    HALF_A_CPU,
    MINOR_TRAFFIC,
    MOST,
)
from narrows.model.units import percent, quantity, size

KINDS = (
    StationKind(
        "memory-capacity",
        "Memory capacity",
        "too little memory",
        "The data in use does not fit in the memory allowed for it, so the work waits while that "
        "data is read in again.",
        (Trait.OF_A_PROGRAM,),
        (WrongFix("A faster disk", "The disk is busy only because memory keeps giving data up."),),
        "waits for",
        inflates=("disk", Trait.FULL_CPU),
        settled_by=("ram.scanned", "ram.swap_in"),
    ),
)
HOLDUPS = (
    Holdup(
        "memory",
        "memory-capacity",
        "reclaim",
        "{program} waited for memory to be freed or read back",
        usual_fixes=True,
    ),
)
# Of the time. Reclaim that stalls tasks for less than this is a cache doing its job.
_STALLED = 0.1
_NONE_LEFT = 0.03  # of all memory; the kernel's own reserves are about this much
_PLENTY = 0.2
_UNPACKED = 500e6  # B/s by one CPU: about 8 µs to fault in a page, and to pack another
# A file that is read once in large pieces fills any cache, and would gain nothing from more.
_SCATTERED_READ = 32 * 1024


def examine(system: System, survey: Survey) -> None:
    view = system.view
    for key, group in view.inventory.cgroups.items():
        if group.memory_limit:
            _cgroup(system, survey, key, group.memory_limit)
    if not survey.saturated("memory-capacity"):
        _host(system, survey)
    if view.amount("ram.scanned") is not None or view.amount("ram.swap_in") is not None:
        survey.clear(
            "memory-capacity", "The work hardly waited for memory to be freed or read back."
        )


def _stalled(system: System) -> float:
    """The share of its time that the work waited for data to come back, or for room."""
    waits = [one.waits for one in system.path if one.waits]
    waiting = sum(each["disk"] + each["memory"] for each in waits)
    running = sum(each["running"] for each in waits)
    view, times = system.view, system.view.host_times
    pressure = view.amount("pressure.memory", "some") or 0.0
    if waits:
        return max(waiting / (waiting + running) if waiting else 0.0, pressure)
    iowait = min(times["iowait"] * (view.cpu_count or 1), 1.0) if times else 0.0
    # What comes back from swap and from no disk is unpacked by the kernel, from zram or zswap.
    read = view.rates("disk.read_bytes")
    from_disks = sum(rate for name, rate in read.items() if not str(name).startswith("zram"))
    packed = (view.rate("ram.swap_in") or 0.0) - from_disks if len(read) else 0.0
    unpacking = min(times["system"], packed / _UNPACKED / (view.cpu_count or 1)) if times else 0.0
    return max(pressure, view.amount("pressure.io", "some") or 0.0, iowait, unpacking)


def _read_size(view: View) -> float:
    reads = view.rates("disk.reads").sum()
    return float(view.rates("disk.read_bytes").sum() / reads) if reads else float("inf")


def _cgroup(system: System, survey: Survey, key: str, limit: int) -> None:
    view = system.view
    used = view.any_basis("cgroup.memory").get(key)
    hits, back = (view.rate(f"cgroup.{name}", key) or 0.0 for name in ("memory_hits", "refaults"))
    inside = [
        program
        for program in system.programs
        for process in filter(None, map(view.inventory.processes.get, program.processes))
        if process.is_under(key)
    ]
    processes = list({key for program in inside for key in program.processes})
    read = float(view.rates("process.read_bytes").reindex(processes).sum())
    stalled = _stalled(system)
    evicting = bool(hits) or (used or 0) >= FULL * limit
    rereads = back >= max(BACKGROUND_DISK_BYTES, MINOR_TRAFFIC * read)
    misses = bool(hits) and read >= BACKGROUND_DISK_BYTES and _read_size(view) <= _SCATTERED_READ
    if not evicting or not (rereads or misses) or stalled < _STALLED:
        return
    station = Station(
        "memory-capacity",
        f"the memory limit of cgroup {key}",
        used,
        limit,
        "B",
        "the cgroup's memory limit",
        Subject(cgroup=key, variant="cgroup"),
        signs=[f"the limit was met {quantity(hits, 'times a second')}"],
        scales=False,
        programs=tuple(dict.fromkeys(program.id for program in inside)),
    )
    at_limit = f"The cgroup stood at its limit of {size(limit)}"
    at_limit += f", and had to make room {quantity(hits, 'times a second')}." if hits else "."
    how = f", of which {quantity(back, 'B/s')} had been evicted" if rereads else " in small pieces"
    reading = f"It read {quantity(max(read, back), 'B/s')} from disk{how}."
    evidence: Lines = [
        Evidence("ceiling", at_limit, "cgroup.memory", used, limit),
        Evidence(
            "queue", reading, "cgroup.refaults", back, basis="counted" if rereads else "inferred"
        ),
        f"The work waited for that {percent(stalled)} of the time.",
    ]
    summary = f"The data does not fit the cgroup's {size(limit)}, so it is read from disk again."
    survey.report(Saturation.FULL, survey.add(key, station), summary, evidence)


def _host(system: System, survey: Survey) -> None:
    view = system.view
    total, left = view.inventory.memory_bytes, view.any_basis("ram.available").get("all")
    swapped, back = (view.rate(f"ram.{name}") or 0.0 for name in ("swap_in", "refaults"))
    pressure = view.amount("pressure.memory", "some") or 0.0
    reclaimer = sum(one.cpu for one in system.workers if one.thread.name.startswith("kswapd"))
    short = total is not None and left is not None and left <= _NONE_LEFT * total
    reads = float(view.rates("disk.read_bytes").sum())
    thrashing = max(swapped, back) >= max(BACKGROUND_DISK_BYTES, MINOR_TRAFFIC * reads)
    if view.rate("ram.refaults") is None and view.rate("ram.swap_out"):
        # The kernel gives up files before it swaps, so the other reads are mostly evicted data too.
        thrashing = swapped >= BACKGROUND_DISK_BYTES
    # A cache that someone dropped is read back too, but nothing is reclaimed to make room for it.
    reclaiming = any(view.rate(f"ram.{name}") for name in ("scanned", "swap_out")) or short
    # Reading a large file also keeps kswapd busy, but leaves plenty of cache that can be freed.
    futile_reclaim = reclaimer >= HALF_A_CPU and left is not None and left < _PLENTY * (total or 0)
    signs = [thrashing and reclaiming, pressure >= _STALLED, futile_reclaim]
    if not any(signs) or (_stalled(system) < _STALLED and not futile_reclaim):
        return
    # Pressure beside plenty of free memory is some other cgroup's, at its own limit.
    is_quiet = not (short or reclaimer or swapped or view.rate("ram.swap_out"))
    if is_quiet and total and (left or 0) > MOST * total:
        return
    evidence: Lines = []
    if total and left is not None:
        evidence.append(f"{size(left)} of {size(total)} was available.")
    if thrashing:
        source = "swap" if swapped >= back else "disk, after it had been evicted"
        said = f"{quantity(max(swapped, back), 'B/s')} was read back from {source}."
        evidence.append(Evidence("ceiling" if reclaiming else "context", said, "ram.refaults"))
    if pressure >= _STALLED:
        said = f"Tasks were stalled for memory {percent(pressure)} of the time."
        evidence.append(Evidence("queue", said, "pressure.memory", pressure))
    if reclaimer >= MINOR_TRAFFIC:
        said = f"kswapd, which frees memory, took {percent(reclaimer)} of a CPU."
        evidence.append(
            Evidence("ceiling" if futile_reclaim else "context", said, "thread.cpu", reclaimer)
        )
    station = Station(
        "memory-capacity",
        "the host's memory",
        total - left if total and left is not None else None,
        total,
        "B",
        "all of the host's memory",
        Subject(variant="swap" if swapped >= BACKGROUND_DISK_BYTES else "host"),
        signs=["reclaim holds the work"],
        scales=False,
    )
    summary = "The host is out of memory, and spends its time evicting data and reading it back."
    if total and (left or 0) >= _PLENTY * total:
        summary = "The host thrashes: it evicts data and reads it back, though memory is free."
        evidence.append("Some of the memory may be full: a cgroup's share, a NUMA node or a zone.")
    survey.report(Saturation.FULL, survey.add("host", station), summary, evidence)
