"""Keeping threads, their memory and their cards on one NUMA node."""

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.solve.headroom import Span
from narrows.analyzers.stations import CPU_KINDS
from narrows.model.units import ranges

SUBJECT, PLACE = "NUMA placement", 130

# Published moves to one node gained from 10% to a little over double; the largest gains were
# where the link itself was the limit.
_LINK_RELIEF = Span(1.2, 2.2)
_CPU_RELIEF = Span(1.05, 1.3)
_WATCH = "The socket links' traffic, remote DRAM accesses and CPI."


@rule(
    "nic-far-node",
    "Run the application on the port's own NUMA node",
    limits=(*CPU_KINDS, "interconnect", "memory"),
    trigger="Most of the load's busy threads ran on another node than its port, and would fit on "
    "the port's.",
    why="Every byte then crosses the socket link between the card and the application.",
    risk="The threads' memory stays where it is until it is moved or they restart.",
    watch=_WATCH,
    standing=True,
    stands_out=(),
)
def near_the_port(case: Case) -> Fix | None:
    nodes = {case.node_of(name) for name in case.nics}
    if len(nodes) != 1 or None in nodes:
        return None
    nic, near = case.nics[0], case.cpus_near(case.nics[0])
    homes = {key: cpu for key in case.workers if (cpu := case.view.thread_cpu(key)) is not None}
    far = [key for key, cpu in homes.items() if cpu not in near]
    if 2 * len(far) <= len(homes) or len(homes) > len(near):
        return None
    changes, steps = case.pin(far, near)
    node = case.node_of(nic)
    return Fix(
        f"{nic} is on node {node}, and {case.thread_names(far)} ran on CPU "
        f"{ranges(homes[key] for key in far)}, outside it.",
        changes,
        [*steps, f"To place its memory too, start it under `numactl -N {node} -m {node}`."],
        relief=_LINK_RELIEF if case.kind == "interconnect" else _CPU_RELIEF,
        assumes="The range is that of published comparisons, not of this host's counters.",
    )


@rule(
    "bind-threads",
    "Bind threads, and their memory, to one socket",
    limits=("interconnect",),
    trigger="A socket link or remote memory is the limit.",
    why="A thread that stays beside its data finds it in its own cache or its own DRAM.",
    risk="A bound thread cannot use an idle CPU elsewhere, and one node's memory can run out.",
    watch=_WATCH,
    lasts="Put the binding in whatever starts the application.",
    system=None,
)
def bind_threads(case: Case) -> Fix | None:
    how = {
        "solaris": "`pbind` or `psrset`, the driver's threads included",
        "aix": "`execrset`, with MEMORY_AFFINITY=MCM",
    }.get(case.inventory.os or "", "`numactl --cpunodebind=N --membind=N`")
    return Fix(case.evidence, steps=[f"Run one instance on each socket, and bind it with {how}."])


@rule(
    "card-placement",
    "Move cards so that their traffic avoids the busy socket link",
    limits=("interconnect",),
    trigger="A socket link is the limit, under a load that is not purely one of memory.",
    why="With disks on one socket and ports on another, every byte served crosses the link.",
    risk="The host must be powered off.",
    watch=_WATCH,
    system=None,
)
def card_placement(case: Case) -> Fix | None:
    if case.subject.variant == "remote-memory" or (case.load and case.load.protocol == "memory"):
        return None
    return Fix(
        case.evidence,
        steps=["Give each socket's I/O slots their share of both the network and the disk cards."],
    )
