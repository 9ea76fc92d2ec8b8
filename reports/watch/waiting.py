"""The views of `watch` for what work waits on: threads' waits, connections and memory."""

from narrows.analyzers.graph.flows import tcp_counter
from narrows.analyzers.graph.programs import find_programs
from narrows.analyzers.graph.view import View
from narrows.reports.watch.screen import NOT_KNOWN, Screen, figure, megabytes

_WAITS = (
    *("running", "cpu", "lock", "futex", "disk", "commit", "memory"),
    *("network", "timer", "output"),
)
_TCP = {
    "accepted/s": "Tcp.PassiveOpens",
    "opened/s": "Tcp.ActiveOpens",
    "listen overflows/s": "TcpExt.ListenOverflows",
    "SYN drops/s": "TcpExt.TCPReqQFullDrop",
    "delayed ACKs/s": "TcpExt.DelayedACKs",
}


def waits(view: View) -> Screen:
    screen = Screen("Threads running, and waiting for each cause", ["program", *_WAITS])
    for program in find_programs(view):
        if program.waits:
            screen.rows.append([program.name, *(figure(program.waits[w], 1, 2) for w in _WAITS)])
    return screen


def connections(view: View) -> Screen:
    screen = Screen("Connections", ["what", "now", "limit"])
    screen.rows += [[name, figure(tcp_counter(view, key)), NOT_KNOWN] for name, key in _TCP.items()]
    settings = view.inventory.settings
    limits = {"tracked": settings.get("net.netfilter.nf_conntrack_max")}
    bounds = settings.get("net.ipv4.ip_local_port_range", "").split()
    if len(bounds) == 2 and all(map(str.isdecimal, bounds)):
        limits["time-wait"] = str(int(bounds[1]) - int(bounds[0]) + 1)
    for name, count in view.rates("sockets.count").items():
        screen.rows.append([str(name), figure(count), limits.get(str(name)) or NOT_KNOWN])
    for name, queue in view.rates("listener.queue").items():
        limit = view.rate("listener.backlog", str(name))
        screen.rows.append([f"queue of {name}", figure(queue), figure(limit)])
    return screen


def ram(view: View) -> Screen:
    columns = ["where", "used-MB", "limit-MB", "refault-MB/s", "swap-in-MB/s", "hits/s", "%stalled"]
    screen = Screen("Memory capacity", columns)
    total, left = view.inventory.memory_bytes, view.rate("ram.available")
    used = total - left if total and left is not None else None
    moved = (view.rate("ram.refaults"), view.rate("ram.swap_in"))
    stalled = figure(view.rate("pressure.memory", "some"), 100, 1)
    screen.rows.append(["host", *map(megabytes, (used, total, *moved)), NOT_KNOWN, stalled])
    for key, group in view.inventory.cgroups.items():
        if group.memory_limit:
            held, back, hits = (
                view.rate(f"cgroup.{n}", key) for n in ("memory", "refaults", "memory_hits")
            )
            sizes = map(megabytes, (held, group.memory_limit, back, None))
            screen.rows.append([key, *sizes, figure(hits), NOT_KNOWN])
    return screen
