"""With no firm verdict, the figures that were read are the answer."""

import re
from collections.abc import Iterator

from narrows.analyzers.diagnosis import Standout, Verdict
from narrows.analyzers.evidence import Evidence
from narrows.analyzers.graph.profile import describe_hot_code, limiting_programs
from narrows.analyzers.graph.programs import thread_times
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View, largest
from narrows.analyzers.phrases import capitalized, listed, nic_name
from narrows.analyzers.thresholds import BRISK_CPI, DROPS_SUSPECT, FULL, HALF_A_CPU
from narrows.model.metrics import ALL, METRICS
from narrows.model.units import number, percent, quantity, size

_STATES = {
    "user": "user",
    "system": "kernel",
    "irq": "interrupts",
    "softirq": "softirq",
    "iowait": "waiting for I/O",
    "steal": "stolen",
    "idle": "idle",
}
_LEAST_WORTH_SAYING = 0.01
_MOST_NAMED, _MOST_METRICS = 2, 4
_FIGURE = re.compile(r"\d(?:[\d.,]*\d)?(?:%| [KMGT]iB)?")


def what_was_read(system: System, verdict: Verdict) -> list[str]:
    view, lines = system.view, []
    # Where the recorded programs hardly ran, their few samples say nothing.
    is_idle = system.path_is_known and sum(one.cpu for one in system.path) < HALF_A_CPU
    if verdict.kind == "unknown" and not is_idle:
        lines += describe_hot_code(system.stacks, limiting_programs(system.programs, None))
    if view.run.collector_cpu is not None:
        return lines
    lines += _disk(view)
    if verdict.kind != "disk" and view.rates("disk.busy").max() >= FULL:
        lines.append("Busy time says that a disk had work, not that it was full.")
    lines += [
        *_cpus(view),
        *_cores(system),
        *_tasks(view),
        *(() if verdict.kind == "gpu" else _gpus(view)),
        *_memory(view),
        *_sockets(view),
        *_receiving(view),
        *_few_drops(view),
    ]
    return lines or (_largest_figures(view) if verdict.kind == "unknown" else [])


def without_repeats(verdict: Verdict, standouts: list[Standout]) -> list[Evidence]:
    """Leave out what was read, where an earlier sentence has all of its figures."""
    if verdict.kind != "unknown" and verdict.confidence != "low":
        return verdict.measurements
    said, kept = [set(_FIGURE.findall(one.figure)) for one in standouts], []
    for one in verdict.measurements:
        figures = set(_FIGURE.findall(one.sentence))
        if not (one.shows == "context" and figures and any(figures <= other for other in said)):
            kept.append(one)
            said.append(figures)
    return kept


def is_one_glance(view: View) -> bool:
    """Whether the input is one sample of unknown length, as a screen of top is."""
    counts = [
        table
        for name, table in view.run.tables.items()
        if name in METRICS and METRICS[name].kind == "count" and not name.startswith("load.")
        if table.basis != "since-boot"
    ]
    return bool(counts) and all(table.is_one_glance for table in counts)


def _disk(view: View) -> Iterator[str]:
    busy = view.rates("disk.busy")
    if busy.empty or busy.max() < _LEAST_WORTH_SAYING:
        return
    name = str(busy.idxmax())
    rates = ((way, view.rate(f"disk.{way}", name)) for way in ("reads", "writes"))
    done = listed([f"{rate:,.0f} {way}" for way, rate in rates if rate])
    latency, queue = view.rate("disk.latency", name), view.disk_queue(name)
    if done and queue is not None:
        each = f", of {quantity(latency, 's')} each" if latency else ""
        yield f"{name} did {done} a second{each}, with {number(queue)} in flight."


def _cpus(view: View) -> Iterator[str]:
    if times := view.host_times:
        shown = (state for state in _STATES if times[state] >= _LEAST_WORTH_SAYING)
        if parts := [f"{percent(times[state])} {_STATES[state]}" for state in shown]:
            yield f"CPU time was {listed(parts, len(parts))}."


def _cores(system: System) -> Iterator[str]:
    cpi = system.efficiency.cpi
    if cpi and cpi < BRISK_CPI:
        yield (
            f"At {number(1 / cpi)} instructions a cycle, the time goes on computing, and not on "
            "waiting for memory or the TLB."
        )


def _gpus(view: View) -> Iterator[str]:
    for key in list(view.inventory.gpus)[:_MOST_NAMED]:
        levels = (
            (name, view.amount(name, key)) for name in ("gpu.hz", "gpu.power", "gpu.temperature")
        )
        if parts := [quantity(level, METRICS[name].unit) for name, level in levels if level]:
            yield f"GPU {key} ran at {listed(parts)}."


def _largest_figures(view: View) -> list[str]:
    """For an input of which nothing else would be said: each metric's largest instance."""
    lines = []
    for name, table in view.run.tables.items():
        metric, values = METRICS.get(name), view.any_basis(name)
        if metric is None or name.startswith("load.") or not values.max() > 0:
            continue
        if metric.kind == "level" or table.basis == "timed":
            where = "" if values.idxmax() == ALL else f" ({values.idxmax()})"
            lines.append(
                f"{capitalized(metric.meaning)}{where}: {quantity(values.max(), metric.unit)}."
            )
    return lines[:_MOST_METRICS]


def _tasks(view: View) -> Iterator[str]:
    names = {key: thread.name for key, thread in view.inventory.threads.items()}
    used = {**thread_times(view).to_dict(), **view.rates("process.cpu").to_dict()}
    used |= view.rates("cgroup.cpu").to_dict()
    busiest = sorted(used, key=used.__getitem__, reverse=True)[:_MOST_NAMED]
    parts = [f"{names.get(str(key), key)} at {percent(used[key])}" for key in busiest if used[key]]
    if parts:
        yield f"The busiest: {listed(parts)} of one CPU."


def _memory(view: View) -> Iterator[str]:
    available, total = view.any_basis("ram.available").get(ALL), view.inventory.memory_bytes
    if available is not None:
        swapped = view.any_basis("ram.swap_used").get(ALL)
        of = f" of {size(total)}" if total else ""
        swap = f", and {size(swapped)} of swap was in use" if swapped else ""
        yield f"{size(available)}{of} of memory was available{swap}."
    for key, used in largest(view.peaks("cgroup.memory")).items():
        group = view.inventory.cgroups.get(str(key))
        limit = (
            f" of the {size(group.memory_limit)} that it may"
            if group and group.memory_limit
            else ""
        )
        yield f"{key} held {size(used)}{limit}."


def _sockets(view: View) -> Iterator[str]:
    counts = view.any_basis("sockets.count")
    if parts := [f"{count:,.0f} {state}" for state, count in counts[counts > 0].items()]:
        yield f"Sockets: {listed(parts)}."
    waiting, most = view.peaks("listener.queue"), view.any_basis("listener.backlog")
    for key, count in largest(waiting).items():
        if key in most:
            yield f"The longest listen queue, at {key}, held {count:,.0f} of {most[str(key)]:,.0f}."


def _receiving(view: View) -> Iterator[str]:
    packets, counters = view.rates("nic.rx_packets"), view.rates("nic.counter")
    for nic, count in largest(packets[packets > 0]).items():
        # mlx5 keeps pages for its rings in a cache, and must allocate one when that has none free.
        missed = sum(counters.get(f"{nic}/rx_cache_{why}", 0.0) for why in ("busy", "empty"))
        if missed >= _LEAST_WORTH_SAYING * count:
            share = missed / (missed + counters.get(f"{nic}/rx_cache_reuse", 0.0))
            yield f"{nic}'s driver missed its page cache {percent(share)} of the time."


def _few_drops(view: View) -> Iterator[str]:
    """People often suspect them."""
    packets = view.any_basis("nic.rx_packets")
    kinds = (f"nic.rx_{name}" for name in ("drops", "missed", "ring_drops", "buffer_drops"))
    alike = [name for name in kinds if view.basis(name) == view.basis("nic.rx_packets")]
    for nic, count in largest(packets[packets > 0]).items():
        share = max((view.any_basis(name).get(nic, 0.0) for name in alike), default=0.0) / count
        if 0 < share < DROPS_SUSPECT:
            said = f"{nic_name(str(nic), 'The')} discarded {number(100 * share)}% of its packets"
            if view.basis("nic.rx_packets") == "since-boot":
                yield f"{said} since boot: too few to matter, unless they came in bursts."
            else:
                yield f"{said}, too few to be the limit."
