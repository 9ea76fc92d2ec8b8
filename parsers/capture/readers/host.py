"""The streams of the host's own counters, as metrics."""

import numpy as np

from narrows.parsers import kernel, rates
from narrows.parsers.capture.blocks import Block, Times, Values, mark_falls
from narrows.parsers.capture.translation import Context, Translator, same_names, scaled

# /proc/stat is a count of ticks, and idle and iowait may each be put back by a few.
_TICKS_OF_SLACK = 5
_UNKNOWN_RTT_SECONDS = 4294.0  # the kernel's ~0 microseconds


def _cpus(block: Block, context: Context) -> None:
    slack = (_TICKS_OF_SLACK / block.seconds[:, None]).astype(np.float32)
    states = rates.settled(kernel.cpu_ticks(block.raw))
    fell = np.any([state < -slack for state in states.values()], axis=0)
    states = {name: np.maximum(state, 0) for name, state in states.items()}
    total = rates.cpu_time(states)
    # A steal counter can leap when a guest migrates, and an idle one when a CPU comes back.
    leapt = total > 2 * context.ticks_per_second + slack
    for wrong, found in ((fell, context.store.fell), (leapt, context.store.impossible)):
        if wrong.any():
            found.setdefault("the time of CPU", block.keys[int(wrong.any(axis=0).argmax())])
    total[fell | leapt] = np.nan
    for name, state in states.items():
        context.store.add(name, block, np.divide(state, total))
    context.store.add("cpu.nice", block, np.divide(block.raw("nice").clip(0), total))
    if context.cross_check == "idle-clock":
        idle = states["cpu.idle"] + states["cpu.iowait"]
        away = (idle + states["cpu.steal"]) / np.float32(context.ticks_per_second)
        busy = np.where(np.isnan(total), total, np.maximum(1 - away, 0))
        context.store.add("cpu.scheduled", block, busy)


def _scheduled(block: Block, context: Context) -> None:
    shares = block.column("nanoseconds") / np.float32(1e9)
    if context.cross_check == "schedstat":
        # A task's time is added only when it leaves the CPU. Hand the excess back.
        for row in range(len(shares) - 1, -1, -1):
            excess = np.fmax(shares[row] - 1, 0)
            shares[row] -= excess
            if row:
                shares[row - 1] += excess * (block.seconds[row] / block.seconds[row - 1])
    context.store.add("cpu.scheduled", block, shares)


def _interrupts(block: Block, context: Context) -> None:
    counts = mark_falls(np.nan_to_num(block.raw("count")))  # a cell is left out while it is still
    context.store.add("irq.count", block, counts, rest_are_zero=True)


def _by_key_and_field(metric: str) -> Translator:
    def translate(block: Block, context: Context) -> None:
        names = [f"{key}/{name}" for key in block.keys for name in block.fields]
        values = block.values.reshape(len(block.ends), -1)
        context.store.add(metric, block, values, names)

    return translate


def _waits(block: Block, context: Context) -> None:
    states = [name for name in block.fields if name != "timer_wakes"]
    times = np.stack([block.column(name) for name in states], axis=2) * np.float32(1e-9)
    names = [f"{key}/{name}" for key in block.keys for name in states]
    context.store.add("process.time", block, times.reshape(len(block.ends), -1), names)
    # Only in captures of the first release.
    scaled(same_names("process", "timer_wakes"))(block, context)


def _protocols(block: Block, context: Context) -> None:
    counters = dict(zip(block.fields, mark_falls(block.values[:, 0]).T, strict=True))
    for metric, series in kernel.protocol_counts(counters).items():
        if series:
            context.store.add(metric, block, np.stack(list(series.values()), axis=1), list(series))


def _pressure(block: Block, context: Context) -> None:
    shares = block.column("microseconds") / np.float32(1e6)
    for place, key in enumerate(block.keys):
        resource, _, extent = key.partition("/")
        context.store.add(f"pressure.{resource}", block, shares[:, [place]], [extent])


def _disks(block: Block, context: Context) -> None:
    counts = kernel.disk_counts(block.column)
    for metric, values in (counts | {"disk.latency": rates.per_request(counts)}).items():
        context.store.add(metric, block, values)


def _threads(block: Block, context: Context) -> None:
    tick = 1 / context.ticks_per_second
    scales = {
        "run_ns": ("thread.cpu", 1e-9),
        "user_ticks": ("thread.user", tick),
        "system_ticks": ("thread.system", tick),
        **same_names("thread", "last_cpu"),
    }
    scaled(scales)(block, context)
    if "wait_ns" in block.fields:
        waits = block.column("wait_ns") * np.float32(1e-9)
        context.store.add("thread.wait", block, _backdated(waits, block.seconds))


def _backdated(waits: Values, seconds: Times) -> Values:
    """The kernel counts a wait for a CPU when it ends. A long one belongs to earlier intervals."""
    late = (waits > 1).any(axis=0)
    shares, lengths = waits[:, late], seconds[:, None]
    surplus = np.cumsum((np.fmax(shares, 0) - 1) * lengths, axis=0)
    # The seconds that had been waited, but not yet counted, at the end of each interval.
    owed = np.maximum.accumulate(surplus[::-1])[::-1] - surplus
    waits[:, late] = np.minimum(shares + np.diff(owed, axis=0, prepend=0) / lengths, 1)
    return waits


_socket_counts = scaled(
    {
        **same_names(
            "flow", "receive_queue", "send_queue", "receive_buffer", "send_buffer", "drops"
        ),
        **same_names("flow", "sent_bytes", "received_bytes", "sent_segments", "received_segments"),
        **same_names("flow", "retransmits", "out_of_order", "unsent", "peer_window", "own_window"),
        "busy_us": ("flow.busy", 1e-6),
        "window_limited_us": ("flow.window_limited", 1e-6),
        "buffer_limited_us": ("flow.buffer_limited", 1e-6),
    }
)


def _tcp(block: Block, context: Context) -> None:
    _socket_counts(block, context)
    for name in ("rtt", "min_rtt", "receive_rtt"):
        if f"{name}_us" in block.fields:
            seconds = block.column(f"{name}_us") / np.float32(1e6)
            seconds[(seconds == 0) | (seconds > _UNKNOWN_RTT_SECONDS)] = np.nan
            context.store.add(f"flow.{name}", block, seconds)
    sizes = block.column("mss")
    context.store.add("flow.cwnd", block, block.column("cwnd_segments") * sizes)
    for key, size in zip(block.keys, np.fmax.reduce(sizes).tolist(), strict=True):
        if key in context.inventory.flows and size > 0:
            context.inventory.flows[key].mss = int(size)


TRANSLATORS: dict[str, Translator] = {
    "cpus": _cpus,
    "scheduled": _scheduled,
    "system": scaled(same_names("cpu", "interrupts", "context_switches", "runnable", "forks")),
    "interrupts": _interrupts,
    "softirqs": _by_key_and_field("softirq.count"),
    "softnet": scaled(same_names("softnet", "processed", "dropped", "squeezed")),
    "protocols": _protocols,
    "pressure": _pressure,
    "disks": _disks,
    "numa": scaled(
        {
            "local_node": ("numa.local", 1),
            "other_node": ("numa.remote", 1),
            "numa_miss": ("numa.miss", 1),
        }
    ),
    "threads": _threads,
    "processes": scaled(
        {"run_ns": ("process.cpu", 1e-9), "children_ns": ("process.children_cpu", 1e-9)}
    ),
    "waits": _waits,
    "container_protocols": _by_key_and_field("container.counter"),
    "socket_counts": scaled({"count": ("sockets.count", 1)}),
    "listeners": scaled(same_names("listener", "queue", "backlog")),
    "ram": scaled(
        {
            **same_names("ram", "scanned"),
            "refault_bytes": ("ram.refaults", 1),
            **{
                f"{name}_bytes": (f"ram.{name}", 1) for name in ("swap_in", "swap_out", "available")
            },
        }
    ),
    "memory_cgroups": scaled(
        {
            "used_bytes": ("cgroup.memory", 1),
            "hits": ("cgroup.memory_hits", 1),
            "refault_bytes": ("cgroup.refaults", 1),
        }
    ),
    "process_disks": scaled(
        {
            **same_names("process", "read_bytes", "write_bytes"),
            "syscr": ("process.reads", 1),
            "rchar": ("process.reads_bytes", 1),
            "syscw": ("process.writes", 1),
            "wchar": ("process.writes_bytes", 1),
        }
    ),
    "cgroups": scaled(
        {
            **same_names("cgroup", "periods", "throttled_periods"),
            "throttled_ns": ("cgroup.throttled_time", 1e-9),
            "used_ns": ("cgroup.cpu", 1e-9),
        }
    ),
    "qdiscs": scaled(same_names("qdisc", "bytes", "packets", "drops", "overlimits", "backlog")),
    "tcp": _tcp,
    "udp": _socket_counts,
}
