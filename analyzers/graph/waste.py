"""The avoidable work in a program's time, from its profile and from its own counters."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from typing import NamedTuple

from narrows.analyzers.diagnosis import Program
from narrows.analyzers.graph.insides import Insides
from narrows.analyzers.graph.profile import hot_code, place_of, unlisted_share
from narrows.analyzers.graph.signs import is_interpreter, share_of, signs_in, user_costs
from narrows.analyzers.graph.view import View
from narrows.analyzers.programs import PROGRAMS, costs
from narrows.analyzers.programs.costs import Cost
from narrows.analyzers.programs.knowledge import Known
from narrows.analyzers.thresholds import HALF_A_CPU, IDLE_TRAFFIC, MOST
from narrows.model.profile import Hotspot
from narrows.model.software import Software
from narrows.model.units import duration, number, percent, quantity, size

# Receiving, planning and answering a statement costs about as much as reading this much. A lookup
# through an index reads a hundredth of it.
_STATEMENT_IN_PAGES, _STATEMENT_IN_ROWS = 300, 3000
# What a CPU writes to temporary files and reads back in a second, when it does nothing else.
_SPILLED_BY_A_CPU, _FILES_BY_A_CPU = 100e6, 200
_COSTLY_COMMAND = 100e-6  # seconds; one on a single key takes a few microseconds
# A sort needs several times its file's size in memory.
_MEMORY_FOR_A_SPILL = 4
_HEAP_FOR_LIVE_DATA, _ROOM_FOR_DATA = 4, 1.25
# A page from the disk takes about as long as a statement. This many from the kernel's cache do.
_STATEMENT_IN_CACHED_READS = 20
_SMALL_IO, _SECONDS_FOR_A_SYSTEM_CALL = 512, 1e-6  # bytes, and seconds
# Reads and writes of sockets are the work itself, and come to a few for each call or packet.
_SYSTEM_CALLS_FOR_A_CALL = 8
_SECONDS_FOR_A_PAGE = 3e-6  # to fetch it from the kernel's cache and look through it
_STARTING_A_PROCESS = 3e-3  # seconds of CPU, at most, for a small program
# The first of each pair brings the second about. No index spares rows that are all wanted.
_CAUSES = (
    (costs.TOTALS, costs.SCANS),
    (costs.SPILLS, costs.SCANS),
    (costs.SPILLS, costs.CACHE_MISSES),
    (costs.SCANS, costs.CACHE_MISSES),
)


class Waste(NamedTuple):
    cost: Cost
    share: float  # of the program's time
    measured: str
    metric: str
    insides: Insides
    value: float | None = None  # for the knob that shrinks it
    known_from: tuple[Known, ...] = ()  # the programs whose signs showed it
    modelled: bool = False  # the share is worked out from counts, and not timed


def find_waste(
    view: View,
    everyone: list[Insides],
    stacks: list[Hotspot],
    programs: list[Program],
    rates: dict[str, float],
) -> list[Waste]:
    """`rates` are the calls that each program answers, by its id."""
    found, unlisted = [], unlisted_share(stacks)
    for insides in everyone:
        program = insides.program
        is_main = insides is next(one for one in everyone if one.program is program)
        own = [spot for spot in stacks if is_main and program and spot.program == program.name]
        profiled = _profiled(insides, own, share_of(own) + unlisted)
        calls = rates.get(program.id) if program else None
        found += _joined(insides, profiled, calls)
        found += _spawning(insides, calls) if is_main else ()
    # A pasted profile may name no program, or none that the rest of the input shows.
    placed = {one.name for one in programs} & {spot.program for spot in stacks}
    unplaced = [spot for spot in stacks if not (placed and spot.program)]
    found += _profiled(Insides(view, None, Software()), unplaced, 1.0)
    return found


def _joined(insides: Insides, profiled: Iterator[Waste], calls: float | None) -> list[Waste]:
    """Counters say more than a profile does, which misses whatever has no symbol."""
    calls = insides.total("db.statements") or calls or insides.total("db.commits")
    found = {one.cost: one for one in profiled}
    counted = (*_runtime(insides), *_scans(insides, calls), *_spills(insides, calls))
    counted += (*_cache_misses(insides, calls), *_commands(insides), *_small_io(insides, calls))
    counted += (*_rereading(insides, calls),)
    for waste in counted:
        seen = found[waste.cost].share if waste.modelled and waste.cost in found else 0.0
        found[waste.cost] = waste._replace(share=max(waste.share, seen))
    for cause, effect in _CAUSES:
        if cause in found and found[cause].share >= cause.notable:
            found.pop(effect, None)
    return sorted(found.values(), key=lambda one: -one.share)


def _profiled(insides: Insides, stacks: list[Hotspot], whole: float) -> Iterator[Waste]:
    whose = f"{insides.name}'s CPU time" if insides.program else "the busy time"
    for cost, spots in user_costs(stacks).items():
        if not spots or not whole:
            continue
        share = min(share_of(spots) / whole, 1.0)
        rows = hot_code([_at_its_sign(spot, cost) for spot in spots], [])
        named = (row for row in rows if not (row.hint or is_interpreter(row.symbol)))
        said = f"{cost.what} took {percent(share)} of {whose}"
        said += f", as in {place_of(row)}." if (row := next(named, None)) else "."
        stacked = ((one.symbol, one.module, *one.callers, *one.caller_modules) for one in spots)
        texts = set[str]().union(*stacked)
        signs = {sign for text in texts for sign in signs_in(text) if sign.cost is cost}
        owners = tuple(one for one in PROGRAMS if signs.intersection(one.signs))
        yield Waste(cost, share, said, "profile", insides, known_from=owners)


def _at_its_sign(spot: Hotspot, cost: Cost) -> Hotspot:
    """Cut to the innermost frame that shows the cost. A scan's memcpy says nothing of a scan."""
    callers = zip_longest(spot.callers, spot.caller_modules, fillvalue="")
    for symbol, module in chain([(spot.symbol, spot.module)], callers):
        if any(sign.cost is cost for sign in (*signs_in(symbol), *signs_in(module))):
            return replace(spot, symbol=symbol, module=module)
    return spot


def _runtime(insides: Insides) -> Iterator[Waste]:
    name, stopped = insides.name, insides.rate("gc.stopped")
    busy = insides.cpu or insides.lanes or 0.0
    collecting = min((insides.rate("gc.cpu") or 0) / busy, 1.0) if busy >= HALF_A_CPU else 0.0
    room, kept = insides.total("gc.heap_room"), insides.live_heap
    wanted = max(2 * room, _HEAP_FOR_LIVE_DATA * (kept or 0)) if room else None
    if stopped is not None and stopped >= min(collecting, MOST):
        said = f"Garbage collection stopped {name} for {percent(stopped)} of the time."
        yield Waste(costs.COLLECTION, min(stopped, 1.0), said, "gc.stopped", insides, wanted)
    elif collecting:
        said = f"Garbage collection took {percent(collecting)} of {name}'s CPU time."
        yield Waste(costs.COLLECTION, collecting, said, "gc.cpu", insides, wanted)
    if busy >= HALF_A_CPU and (compiling := insides.rate("runtime.compiler_cpu")):
        said = f"Its compiler's threads took {percent(compiling / busy)} of {name}'s CPU time."
        yield Waste(costs.COMPILING, compiling / busy, said, "runtime.compiler_cpu", insides)


def _spawning(insides: Insides, calls: float | None) -> Iterator[Waste]:
    """A job's children are its work, unless they are too brief to do more than start."""
    program, forks = insides.program, insides.view.rate("cpu.forks")
    if program is None or program.children_cpu < MOST * HALF_A_CPU:
        return
    share = min(program.children_cpu / program.cpu, 1.0)
    said = f"Short-lived child processes took {percent(share)} of {program.name}'s CPU time"
    said += f", and {number(forks)} were started a second." if forks else "."
    if calls or program.children_cpu < (forks or 0) * _STARTING_A_PROCESS:
        yield Waste(costs.SPAWNING, share, said, "process.children_cpu", insides)


def _scans(insides: Insides, calls: float | None) -> Iterator[Waste]:
    page = insides.page_bytes
    if not calls:
        return
    if (rows := insides.total("db.scanned_rows")) is not None:
        each, usual, metric = rows / calls, _STATEMENT_IN_ROWS, "db.scanned_rows"
        read = f"{number(each)} rows without an index"
    elif page and (touched := insides.total("db.touched_bytes")):
        each, usual, metric = touched / page / calls, _STATEMENT_IN_PAGES, "db.touched_bytes"
        read = f"{number(each)} pages ({size(touched / calls)}), where an index would lead to a few"
    else:
        return
    said = f"{insides.subject} scans tables: for each statement it read {read}."
    yield Waste(costs.SCANS, each / (each + usual), said, metric, insides, modelled=True)


def _rereading(insides: Insides, calls: float | None) -> Iterator[Waste]:
    """Far more is read than any disk or socket brings or takes, so it is searched and dropped."""
    view, program = insides.view, insides.program
    if not (calls and program) or insides.page_bytes or insides.cpu < HALF_A_CPU:
        return
    reads, read, written = (
        _of_processes(insides, n) for n in ("reads", "reads_bytes", "writes_bytes")
    )
    moved = written + (program.disk_bytes or 0) + view.rates("nic.rx_bytes").sum()
    by_pages = reads >= _STATEMENT_IN_PAGES * calls and read >= _SMALL_IO * reads
    if by_pages and moved < IDLE_TRAFFIC * read:
        share = min(reads * _SECONDS_FOR_A_PAGE / insides.cpu, 1.0)
        said = f"For each call, {insides.name} read {size(read / calls)} of cached files again"
        said += f", in pieces of {size(read / reads)}."
        yield Waste(costs.REREADING, share, said, "process.reads", insides, modelled=True)


def _of_processes(insides: Insides, name: str) -> float:
    return sum(insides.view.rate(f"process.{name}", key) or 0.0 for key in insides.processes)


def _spills(insides: Insides, calls: float | None) -> Iterator[Waste]:
    written, files = insides.rate("db.temp_bytes"), insides.rate("db.temp_files")
    if written:
        cpus, metric = written / _SPILLED_BY_A_CPU, "db.temp_bytes"
        said = f"{insides.subject} wrote {quantity(written, 'B/s')} to temporary files"
        count = files or calls
        said += f", {size(written / calls)} for each statement." if calls else "."
        wanted = _MEMORY_FOR_A_SPILL * written / count if count else None
    elif files:
        cpus, metric, wanted = files / _FILES_BY_A_CPU, "db.temp_files", None
        said = f"{insides.subject} made {number(files)} temporary files a second."
    else:
        return
    share = min(cpus / max(insides.cpu, 1.0), 1.0)
    yield Waste(costs.SPILLS, share, said, metric, insides, wanted, modelled=True)


def _cache_misses(insides: Insides, calls: float | None) -> Iterator[Waste]:
    missed, page = insides.total("db.missed_bytes"), insides.page_bytes
    data, cache = insides.total("db.data_bytes"), insides.cache_bytes
    # A cache that could hold all of the data is only still filling.
    if not (missed and page and calls) or (data and cache and data <= cache):
        return
    moved = insides.program.disk_bytes if insides.program else None
    from_disk = moved is None or moved >= MOST * missed
    each = missed / page / calls
    share = each / (each + (1 if from_disk else _STATEMENT_IN_CACHED_READS))
    said = f"For each statement, {insides.name} read {number(each)} pages that its cache lacked."
    wanted = _ROOM_FOR_DATA * data if data else None
    yield Waste(costs.CACHE_MISSES, share, said, "db.missed_bytes", insides, wanted, modelled=True)


def _commands(insides: Insides) -> Iterator[Waste]:
    times, counts = insides.parts("db.command_time"), insides.parts("db.command_calls")
    costly = [name for name in times if times[name] >= _COSTLY_COMMAND * counts.get(name, 0) > 0]
    if costly:
        name = costly[0]
        share = min(times[name] / (insides.total("db.main_thread") or sum(times.values())), 1.0)
        said = (
            f"{name} took {percent(share)} of the CPU time of {insides.name}, at "
            f"{duration(times[name] / counts[name])} for each call."
        )
        yield Waste(costs.COMMANDS, share, said, "db.command_time", insides)


def _small_io(insides: Insides, calls: float | None) -> Iterator[Waste]:
    view, program = insides.view, insides.program
    if program is None or insides.cpu < HALF_A_CPU:
        return
    packets = view.rate("net.counter", "Ip.InReceives") or 0.0
    messages = max(calls or 0.0, view.rates("hop.calls").sum(), packets)
    in_kernel = sum(view.rate("thread.system", key) or 0.0 for key in program.threads)
    for way in ("reads", "writes"):
        count, moved = _of_processes(insides, way), _of_processes(insides, f"{way}_bytes")
        share = min(min(count * _SECONDS_FOR_A_SYSTEM_CALL, in_kernel) / insides.cpu, 1.0)
        small = count > _SYSTEM_CALLS_FOR_A_CALL * messages and 0 < moved < _SMALL_IO * count
        if small and share >= costs.SMALL_IO.notable:
            each = size(moved / count)
            said = f"{insides.subject} made {number(count)} {way} a second, of {each} each."
            yield Waste(costs.SMALL_IO, share, said, f"process.{way}", insides, modelled=True)
