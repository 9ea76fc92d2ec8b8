"""Doing less for each byte: offloads, larger frames, fewer copies."""

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.costs import (
    DRIVER_PACKET,
    JUMBO_MTU,
    LARGEST_BATCH,
    STACK_PACKET,
    UNIX_PACKET,
    full_frames,
    kernel_share,
    larger_packets,
    saving,
    stack_packet,
)
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.settings import Change, change
from narrows.analyzers.diagnosis import Direction
from narrows.analyzers.graph.stack import ENDS
from narrows.analyzers.phrases import listed
from narrows.analyzers.solve.headroom import Span
from narrows.analyzers.stations import CPU_KINDS
from narrows.model.units import number, percent

SUBJECT, PLACE = "Offloads and copies", 150

_NAMES = {
    "tx": "tx-checksumming",
    "rx": "rx-checksumming",
    "sg": "scatter-gather",
    "tso": "tcp-segmentation-offload",
    "gso": "generic-segmentation-offload",
    "gro": "generic-receive-offload",
}
_POLL_BUDGET = 64  # packets in one NAPI poll, which GRO sorts by flow
_COPYING = 0.2
# Pinning pages and reaping completions give back part of what the copy cost.
_COPY_SAVED = Span(0.4, 0.9)
_BULK_BITS = 1e9
_FULL = "The mean packet is at least half the MTU; offloads cannot merge small messages."
_PER_BYTE = "Cycles per byte."
_MODEL = "A trip through the stack costs as much as copying {0.low:,.0f} to {0.high:,.0f} bytes."


def _switch_on(case: Case, nic: str, *features: str) -> list[Change]:
    port = case.view.nic(nic)
    return [
        change("offload", nic, feature, old="off", new="on")
        for feature in features
        if port.features.get(_NAMES[feature]) is False
        and _NAMES[feature] not in port.fixed_features
    ]


def _is_on(case: Case, nic: str, feature: str) -> bool:
    return bool(case.view.nic(nic).features.get(_NAMES[feature]))


@rule(
    "tso",
    "Turn on segmentation offload (TSO and GSO)",
    limits=CPU_KINDS,
    trigger="A port sends full-sized TCP packets with TSO off.",
    threshold=_FULL,
    why="With it on, the stack runs once for each 64 KiB, not once for each packet.",
    risk="It may have been turned off to avoid a fault in the card.",
    watch=_PER_BYTE,
    standing=True,
    stands_out=("cpu.idle",),
)
def segmentation(case: Case) -> Fix | None:
    for name in case.nics:
        size = full_frames(case, name, "tx")
        if not size or case.udp or _is_on(case, name, "tso"):
            continue
        if not _switch_on(case, name, "tso", "gso"):
            continue
        # GSO alone saves the stack's part but still cuts each frame, and TSO then saves the rest.
        whole = bool(_switch_on(case, name, "tso")) and not _is_on(case, name, "gso")
        weight = stack_packet(case, name) if whole else DRIVER_PACKET
        return Fix(
            f"{name} sent packets of {number(size)} bytes with TSO off.",
            _switch_on(case, name, "tx", "sg", "tso", "gso"),
            relief=larger_packets(case, size, Span(LARGEST_BATCH / 2, LARGEST_BATCH), weight),
            also=CPU_KINDS,
            saves="packets",
            assumes=f"{_MODEL.format(weight)} The application writes 32 KiB or more at a time.",
            nics=(name,),
        )
    return None


@rule(
    "gro",
    "Turn on receive merging (GRO)",
    limits=CPU_KINDS,
    trigger="A port receives full-sized TCP packets with GRO off.",
    threshold=_FULL,
    why="Packets of one flow are merged before the firewall and TCP see them.",
    risk="A little latency. Packet captures and XDP programs see other sizes.",
    watch=_PER_BYTE,
    standing=True,
    stands_out=("cpu.idle",),
)
def merging(case: Case) -> Fix | None:
    for name in case.nics:
        size = full_frames(case, name, "rx")
        if size and not case.udp and _switch_on(case, name, "gro"):
            merged = size * max(_POLL_BUDGET / (case.flows or _POLL_BUDGET), 1)
            then = Span(min(merged, LARGEST_BATCH / 2), LARGEST_BATCH)
            return Fix(
                f"{name} received packets of {number(size)} bytes with GRO off.",
                _switch_on(case, name, "rx", "gro"),
                relief=larger_packets(case, size, then, STACK_PACKET),
                also=CPU_KINDS,
                saves="packets",
                assumes="How many packets merge depends on how the flows interleave.",
                nics=(name,),
            )
    return None


def _along_the_stack(case: Case, port: str, wanted: int) -> tuple[list[Change], list[str]]:
    """From the bottom up, since no device may exceed the one under it; and the ends out of reach.

    A bond or a synthetic device sets its own ports. A bridge cannot exceed its smallest member.
    """
    stack, first = case.view.stack, case.top_of(port)
    names, beyond = [first], []
    for upper in stack.above(first):
        if stack.kind(upper) == "bridge":
            members = [one for one in stack.lower(upper) if one not in names]
            names += members
            beyond += [one for one in members if stack.kind(one) in ENDS]
        names += [upper] * (upper not in names)
    was = case.view.nic(first).mtu or case.view.nic(port).mtu
    changes = []
    for name in names:
        old = case.view.nic(name).mtu or (was if name == first else None)
        # A tunnel keeps the room that it leaves for its own headers.
        room = (was - old) if was and old and stack.kind(name) == "tunnel" else 0
        if old is None or old < wanted - room:
            changes.append(change("mtu", name, old=old, new=wanted - max(room, 0)))
    return changes, beyond


@rule(
    "mtu",
    "Raise the MTU along the whole path",
    limits=CPU_KINDS,
    trigger=f"A port carries full-sized packets at an MTU below {JUMBO_MTU} and below its most.",
    threshold=_FULL,
    why="Larger frames mean fewer packets for the same bytes.",
    risk="Where a switch or the peer keeps the smaller MTU, large packets vanish and transfers "
    "hang.",
    watch="The mean packet size.",
    system=None,
)
def larger_frames(case: Case) -> Fix | None:
    ways: tuple[Direction, ...] = ("tx", "rx")
    for name, way in ((name, way) for name in case.nics for way in ways):
        nic, size = case.view.nic(name), full_frames(case, name, way)
        together = case.view.stack.followers(case.top_of(name))
        wanted = min(JUMBO_MTU, *(case.view.nic(one).max_mtu or JUMBO_MTU for one in together))
        if not size or 2 * max(size, nic.mtu or 0) > wanted:
            continue
        system = case.inventory.os or "linux"
        # Offloads are on unless the input says otherwise.
        batched = nic.features.get(_NAMES["tso" if way == "tx" else "gro"], True) and not case.udp
        weight = UNIX_PACKET if system != "linux" else DRIVER_PACKET if batched else STACK_PACKET
        fix = Fix(
            f"{name} carried packets of {number(size)} bytes"
            + (f" at an MTU of {nic.mtu}." if nic.mtu else "."),
            steps=[f"First allow an MTU of {wanted} on the peer and on every switch between."],
            relief=larger_packets(case, size, Span(wanted, wanted), weight),
            also=CPU_KINDS,
            saves="packets",
            assumes=f"{_MODEL.format(weight)} Both ends change.",
            nics=(name,),
            supervised=True,
        )
        if system == "linux":
            fix.changes, beyond = _along_the_stack(case, name, wanted)
            fix.steps += [f"Raise it too at the far end of {listed(beyond)}."] * bool(beyond)
        elif system == "aix":
            fix.steps.append(f"Set jumbo_frames=yes on {name}, and mtu={wanted} on its interface.")
        else:
            fix.steps.append(f"Unplumb {name}, and set mtu={wanted} with `dladm set-linkprop`.")
        return fix
    return None


@rule(
    "zero-copy",
    "Copy less: sendfile, splice or MSG_ZEROCOPY",
    limits=("interconnect", "memory", "cpu", "thread"),
    trigger="Copying is prominent in the profile. Without one: memory or a socket link is the "
    "limit, or the kernel's time goes on bulk traffic.",
    threshold=f"{percent(_COPYING)} of busy time, or 1 Gbit/s for each busy CPU: below that, "
    "there is little to save.",
    why="Each copy reads and writes every byte once more, in the CPU and across the memory system.",
    risk="It is a change to the application, and does not pay for writes under about 10 KiB.",
    watch="Cycles per byte, and memory traffic for each byte delivered.",
    system=None,
)
def fewer_copies(case: Case) -> Fix | None:
    profile, whole = case.diagnosis.cpu_time, case.diagnosis.efficiency
    steps = ["Send files with sendfile or splice, and large buffers with MSG_ZEROCOPY."]
    if case.inventory.os not in (None, "linux"):
        steps = ["Pass references to buffers in place of copies: sendfile, or loaned buffers."]
    if case.load and case.load.protocol in ("memory", "disk"):
        return None
    if case.kind == "memory" and not (case.system.ports or case.load):
        return None
    if case.kind not in CPU_KINDS and not case.system.reading:
        return Fix(case.evidence, steps=steps)
    if (copying := profile.get("copy", 0)) >= _COPYING:
        return Fix(
            f"Copying took {percent(copying)} of the busy time.",
            steps=steps,
            relief=saving(_COPY_SAVED.times(Span(copying, copying))),
            also=CPU_KINDS,
            assumes="The copies are on the sending side; received data is harder to spare.",
        )
    bulk = (whole.bits_per_second or 0) >= _BULK_BITS * max(whole.busy_cpus or 1, 1)
    if profile or not bulk or kernel_share(case) < 0.5:
        return None
    steps.insert(0, "See how much is copying in the profile that `narrows record` takes.")
    measured = f"The kernel took {percent(kernel_share(case))} of the time, on bulk traffic."
    return Fix(measured, steps=steps)
