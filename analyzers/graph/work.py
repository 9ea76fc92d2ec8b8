"""What the load got done, in its own unit."""

from dataclasses import replace

import pandas as pd

from narrows.analyzers.diagnosis import JOB, Hop, Program, Work
from narrows.analyzers.graph.phases import Activity, activity
from narrows.analyzers.graph.roles import WORKING
from narrows.analyzers.graph.view import View
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES, FEW_IN_FLIGHT, MOST, ROOMY
from narrows.model.metrics import ALL
from narrows.model.workload import Load

# Paced tools finish a little under their target, because of start-up and the last buffer.
OFFERED_MET = 0.97
# Random arrivals, and bursts, leave a short run further from its target though nothing held it.
_OFFERED_MET_BY_IDLE, _FEW_WAITING = 0.93, 0.25
# What a shell gives for a command that timeout(1), Ctrl-C or a plain kill cut short.
_CUT_SHORT = (124, 128 + 1, 128 + 2, 128 + 9, 128 + 13, 128 + 15)
# Nobody times a recording with a shorter sleep, and so brief a job may end before it is seen.
_SHORTEST_TIMER = 1.0


def offered_is_met(work: Work) -> bool:
    enough = _OFFERED_MET_BY_IDLE if clients_are_idle(work) else OFFERED_MET
    return bool(work.rate and work.offered and work.rate >= enough * work.offered)


def clients_are_idle(work: Work) -> bool:
    """Whether few of them wait for a reply, so that the server is not what holds them back."""
    if not (work.counts_operations and work.rate and work.in_flight and "mean" in work.latency):
        return False
    return not work.failed and work.rate * work.latency["mean"] < _FEW_WAITING * work.in_flight


def is_job(view: View, programs: list[Program]) -> bool:
    """A command that prints no rate, ran to its end, and did more than wait as `sleep` does."""
    load = view.run.load
    if load is None or load.tool or view.run.metric or load.exit_status in (None, *_CUT_SHORT):
        return False
    rates = (load.operations_per_second, load.bits_per_second, load.packets_per_second)
    if any(rate is not None for rate in rates) or not view.run.load_window:
        return False
    return view.run.load_window.seconds < _SHORTEST_TIMER or any(
        one.cpu >= WORKING or one.calls or (one.disk_bytes or 0) >= BACKGROUND_DISK_BYTES
        for one in programs
        if one.in_load and one.role != "generator"
    )


def attempts(work: Work, first_hops: list[Hop]) -> float | None:
    """Operations a second, failed ones included, to set the hops' calls against.

    A tool's rate covers its own span, and may leave out late replies. So where each operation is
    one call, the calls count them better.
    """
    if not (work.attempted and (work.counts_operations or work.is_job)):
        return None
    tried, calls = work.attempted, sum(hop.rate or 0 for hop in first_hops)
    return calls if not work.is_job and MOST < calls / tried < 1 + MOST else tried


def unstated_in_flight(
    view: View, work: Work, hops: list[Hop], programs: list[Program]
) -> int | None:
    """For a client that does not say. It keeps at least one operation on each connection."""
    clients, known = [one for one in programs if one.role == "generator"], view.inventory.processes
    connections = sum(
        known[key].connections for one in clients for key in one.processes if key in known
    )
    # An operation lasts as long as a call that it always makes, whatever carries it.
    rate = work.rate or 0
    always = (hop for hop in hops if hop.rate and hop.rate >= ROOMY * rate)
    least = round(rate * max((hop.latency.get("mean", 0) for hop in always), default=0))
    if least <= connections:
        return connections or None
    # Its calls share connections. A runtime keeps up to two threads of its own for each CPU.
    asleep = sum(one.waits.get("futex", 0) for one in clients)
    one_for_each = asleep >= FEW_IN_FLIGHT + 2 * (view.cpu_count or asleep)
    return max(least, round(rate * work.latency.get("mean", 0) or asleep * one_for_each))


def succeeded_share(load: Load) -> float:
    """Of the rate that the tool states. Error pages are not throughput."""
    if load.succeeded_per_second is None or not load.operations_per_second:
        return 1.0
    return load.succeeded_per_second / load.operations_per_second


def resolves_window(view: View, metric: str) -> bool:
    """A tool that printed one interval for the whole run says nothing of a part of it."""
    table = view.run.tables.get(metric)
    return table is not None and not table.within(view.window).empty


def job_work(load: Load, seconds: float, carried: Work | None) -> Work:
    failed = float(load.exit_status != 0)
    name = load.command[0].rpartition("/")[2] if load.command else "the load"
    return Work((1 - failed) / seconds, JOB, name, failed, seconds=seconds, in_bits=carried)


def measure_work(view: View, first_hops: list[Hop], carried: Work, whole_run: bool) -> Work:
    """By the load tool's account, or else the first hop's, or else what the host `carried`.

    `whole_run` is False when the window is one part of what the load tool summed up.
    """
    load = view.run.load
    work = (load and _stated(view, load, carried, whole_run)) or _calls(view, first_hops) or carried
    work.seconds = view.window.seconds if view.window else None
    if load:
        work.failed, work.in_flight = load.loss, load.in_flight or work.in_flight
        work.seconds = load.seconds if whole_run and load.seconds else work.seconds
        tails = (load.latency_p90, load.latency_p95, load.latency_p99)
        figures = (load.latency, load.latency_p50, *tails)
        named = zip(("mean", "p50", "p90", "p95", "p99"), figures, strict=True)
        work.latency = {name: took for name, took in named if took is not None} or work.latency
    if work is carried:
        return work if work.on_interfaces else _in_bytes(work)
    return _in_bytes(work) if load and load.protocol in ("disk", "memory") else work


def _in_bytes(work: Work) -> Work:
    """Only a network's traffic is spoken of in bits."""
    if work.unit != "bit/s" or work.rate is None:
        return work
    offered, history = work.offered and work.offered / 8, work.history
    history = None if history is None else history / 8
    return replace(
        work, rate=work.rate / 8, unit="B/s", offered=offered, history=history, in_bits=work
    )


def _stated(view: View, load: Load, carried: Work, whole_run: bool) -> Work | None:
    paced_in_operations = load.offered_operations_per_second and not load.offered_bits_per_second
    counts = load.operations_per_second is not None
    bits = None if counts and paced_in_operations else _bits(view, load, carried, whole_run)
    # A bulk transfer's writes are no unit of work, though some tools count them.
    if counts and (load.operation != "op" or bits is None):
        return replace(_operations(view, load, whole_run), in_bits=bits)
    if bits is None and load.packets_per_second is not None and whole_run:
        rate = load.packets_per_second
        return Work(rate, "packets/s", load.tool or "the load", history=_course(view, load, rate))
    return bits


def _bits(view: View, load: Load, carried: Work, whole_run: bool) -> Work | None:
    if load.bits_per_second is None:
        return None
    good, source = succeeded_share(load), load.tool or "the load"
    work = Work(load.bits_per_second * good, "bit/s", source, offered=load.offered_bits_per_second)
    if not whole_run:
        part = view.rate("load.bytes") if resolves_window(view, "load.bytes") else None
        if part is None and carried.rate is not None:
            return carried
        work.rate = work.rate if part is None else part * 8 * good
    history = view.history("load.bytes", [ALL])
    work.history = history * 8 if history is not None and len(history) > 1 else carried.history
    return work


def _operations(view: View, load: Load, whole_run: bool) -> Work:
    stated, good = load.operations_per_second or 0.0, succeeded_share(load)
    source = "--metric" if load.by_metric else load.tool or "the load"
    work = Work(stated * good, f"{load.operation}/s", source)
    work.offered = load.offered_operations_per_second
    if not work.offered and load.offered_bits_per_second and load.bits_per_second:
        work.offered = stated * load.offered_bits_per_second / load.bits_per_second
    history, part = view.history("load.operations", [ALL]), view.rate("load.operations")
    if history is not None and len(history) > 1 and resolves_window(view, "load.operations"):
        work.history = history * good
        work.rate = work.rate if whole_run or part is None else part * good
    elif (signal := activity(view.run)) and signal.mean() > 0:
        work.history = _course(view, load, stated * good)
        if not whole_run:
            work.rate = signal.mean(view.window) * _each(signal, load, stated * good)
    return work


def _course(view: View, load: Load, rate: float) -> "pd.Series[float] | None":
    """A tool that prints only its total did its work when the counters moved."""
    signal = activity(view.run)
    if signal is None or signal.mean() <= 0:
        return None
    return pd.Series(signal.level * _each(signal, load, rate), index=signal.ends)


def _each(signal: Activity, load: Load, rate: float) -> float:
    """The work for one unit of the signal."""
    seconds = float((signal.ends - signal.starts).sum())
    return rate / signal.mean() * min((load.seconds or seconds) / seconds, 1)


def _calls(view: View, first_hops: list[Hop]) -> Work | None:
    if not first_hops:
        return None
    busiest = max(first_hops, key=lambda hop: hop.rate or 0)
    return Work(
        sum(hop.rate or 0 for hop in first_hops),
        "request/s",
        f"calls to {busiest.address}",
        in_flight=sum(hop.in_flight or 0 for hop in first_hops),
        latency=dict(busiest.latency),
        history=view.history("hop.calls", [key for hop in first_hops for key in hop.parts]),
    )
