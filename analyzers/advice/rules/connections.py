"""Opening connections: their queues, their limits and their cost."""

import math

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.knobs import is_in_effect, own_words
from narrows.analyzers.advice.messages import without_connections, without_handshakes
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.settings import change
from narrows.analyzers.graph.flows import tcp_counter
from narrows.analyzers.programs.knowledge import Lever
from narrows.analyzers.solve.headroom import Span
from narrows.analyzers.stations import CPU_KINDS
from narrows.analyzers.stations.connections import fullest_listener
from narrows.analyzers.thresholds import MOST
from narrows.model.units import quantity

SUBJECT, PLACE = "Connections", 7
_BACKLOG = 4096  # Linux's default for somaxconn since 5.4
_GROWTH = 4
_WIDEST_PORTS = "10240 65535"
# Opening and closing a connection costs at least what a small request does; with TLS, far more.
_WITHOUT_HANDSHAKES = Span(2.0, math.inf)
_IDLE_CONNECTIONS, _OPEN_FILES = 64, 65536


def _raised(case: Case, name: str, least: int) -> Fix:
    now = next(iter(case.sysctl(name)), None)
    wanted = max(_GROWTH * (now or 0), least)
    return Fix(case.evidence, [change("sysctl", name, old=now, new=wanted)])


@rule(
    "listen-backlog",
    "Raise the listener's backlog",
    limits=("connections",),
    trigger="A listen queue, or its queue of half-open connections, overflows.",
    why="A burst of connections has to fit in the queue until the server accepts it. The queue is "
    "the smaller of what the server asks for and somaxconn.",
    risk="A server that is always too slow to accept only makes its clients wait longer.",
    watch="ListenOverflows in `nstat`, and Recv-Q against Send-Q in `ss -lnt`.",
)
def listen_backlog(case: Case) -> Fix | None:
    if case.subject.variant == "syn":
        return _raised(case, "net.ipv4.tcp_max_syn_backlog", _BACKLOG)
    if case.subject.variant != "listen":
        return None
    listener, most = fullest_listener(case.view), case.sysctl("net.core.somaxconn")
    count = max(_BACKLOG, _GROWTH * int(listener[2]) if listener else 0)
    fix = Fix(case.evidence)
    if most and most[0] < count:
        fix = _raised(case, "net.core.somaxconn", count)
        fix.supervised = True  # a listener keeps the limit that it started with
    own = (step for one in case.system.insides for step in own_words(one, Lever.BACKLOG, count))
    general = f"Have the server pass a backlog of {count} as the second argument of listen()."
    fix.steps = [f"{next(own, general)} Then restart it."]
    return fix


@rule(
    "keep-alive",
    "Reuse connections with keep-alive",
    limits=("connections", "cpu", "thread", "round-trip"),
    trigger="Local ports run out, or about every request opens a connection.",
    threshold="A new connection for at least every second request.",
    why="A handshake costs more than a small request, most of all with TLS, and each closed "
    "connection holds a local port for a minute.",
    risk="Idle connections take memory, and spread less evenly over servers.",
    watch="PassiveOpens and ActiveOpens in `nstat`, against the requests a second.",
    lasts="Put it in the configuration of the server, the proxy or the client.",
    system=None,
)
def keep_alive(case: Case) -> Fix | None:
    system, work = case.system, case.system.work
    hop = max(system.hops, key=lambda one: one.opened or 0, default=None)
    opens = max(tcp_counter(case.view, f"Tcp.{way}Opens") for way in ("Active", "Passive"))
    opens = opens if hop is None else hop.opened or 0
    each = work.counts_operations and opens >= MOST * (work.rate or math.inf)
    if case.subject.variant != "ports" and (case.kind == "connections" or not each):
        return None
    relief: Span | None = _WITHOUT_HANDSHAKES
    if hop and case.kind in CPU_KINDS:
        relief = without_connections(case, hop)
    elif case.kind == "round-trip":
        relief = without_handshakes(case)
    if relief is None:
        return None
    measured = f"{quantity(opens, 'connections')} were opened each second"
    step = "Turn keep-alive on in the server and the client, or use a pool of connections."
    if hop and each:
        caller, callee = (system.name_of(end) for end in (hop.source, hop.target))
        measured += f" from {caller} to {callee}"
        step = f"Have {caller} keep its connections to {callee} open, with keep-alive or a pool."
    kept = max(_IDLE_CONNECTIONS, hop.in_flight or 0) if hop else _IDLE_CONNECTIONS
    calling = system.insides_of(hop.source) if hop and hop not in system.first_hops else None
    answering = system.insides_of(hop.target) if hop else case.insides
    own = own_words(answering, Lever.KEEP_CLIENTS)
    if not is_in_effect(calling, Lever.KEEP_CALLEES, kept):
        own = own_words(calling, Lever.KEEP_CALLEES, kept) + own
    measured += f", for {quantity(work.rate, work.unit)}."
    return Fix(
        case.evidence if case.subject.variant == "ports" else measured,
        steps=[step, *own],
        relief=relief,
        avoids_work=True,
        also=CPU_KINDS,
        assumes="The clients would come back on the same connection.",
    )


@rule(
    "port-range",
    "Widen the local port range, and reuse closed ports",
    limits=("connections",),
    variant="ports",
    trigger="Local ports run out.",
    why="With tcp_tw_reuse, a port that closed a second ago can open a new connection at once.",
    risk="A service that listens on a port in the new range may find it taken.",
    watch="TIME_WAIT sockets, in `ss -s`.",
)
def port_range(case: Case) -> Fix | None:
    wanted = {"net.ipv4.ip_local_port_range": _WIDEST_PORTS, "net.ipv4.tcp_tw_reuse": "1"}
    present = {name: " ".join(map(str, case.sysctl(name))) or None for name in wanted}
    changes = [
        change("sysctl", name, old=present[name], new=value)
        for name, value in wanted.items()
        if present[name] != value
    ]
    return Fix(case.evidence, changes) if changes else None


@rule(
    "open-files",
    "Raise the limit on open files",
    limits=("connections",),
    variant="descriptors",
    trigger="A program has as many files open as it may.",
    why="Each connection takes a descriptor, and the usual limit of 1,024 is soon met.",
    risk="A program that leaks descriptors only fails later.",
    watch="The entries of /proc/PID/fd, against /proc/PID/limits.",
    lasts="Set LimitNOFILE= in the service's unit.",
    system=None,
    for_generator=True,
)
def open_files(case: Case) -> Fix | None:
    step = f"Start it after `ulimit -n {_OPEN_FILES}`, or set LimitNOFILE={_OPEN_FILES}."
    return Fix(case.evidence, steps=[step, *own_words(case.insides, Lever.OPEN_FILES, _OPEN_FILES)])


@rule(
    "conntrack-size",
    "Enlarge the conntrack table",
    limits=("connections",),
    variant="conntrack",
    trigger="The firewall's table of connections is full.",
    why="A packet that would start an entry in a full table is dropped.",
    risk="About 300 bytes of kernel memory for each entry, for the whole host.",
    watch="net.netfilter.nf_conntrack_count, and `table full` in the kernel's log.",
)
def conntrack_size(case: Case) -> Fix | None:
    return _raised(case, "net.netfilter.nf_conntrack_max", 0)
