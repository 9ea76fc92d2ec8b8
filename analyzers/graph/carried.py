"""What the interfaces or the disks carried. It is the work where nothing else measures that."""

import re
from collections.abc import Iterable

import pandas as pd

from narrows.analyzers.diagnosis import Work
from narrows.analyzers.graph import traffic
from narrows.analyzers.graph.traffic import Traffic, carrying, distinct, packet_rate
from narrows.analyzers.graph.view import View, largest, summed
from narrows.analyzers.phrases import listed
from narrows.analyzers.thresholds import BACKGROUND_DISK_BYTES, BACKGROUND_PACKETS, MOST

_STACKED = re.compile(r"(?:md|dm-|bcache|drbd|loop|zd)\d+(?:p\d+)?|mpath[a-z]+|dev9-\d+")
# The kernel's own names for drives, and sar's numbers for them. A volume can have any other name.
_DRIVE = re.compile(
    r"(?:[shv]d|xvd|dasd|fio)[a-z]{1,3}\d*|(?:nvme|mmcblk|pmem|rbd|nbd|hdisk|cciss.c)\d\w*"
    r"|dev(?:8|6[5-9]|7[01]|202|259)-\d+"
)
_PART_OF_A_DISK = re.compile(r"(?<=\d)p\d+$|(?<=\d)c\d+(?=n\d+$)|(?<=[a-z]{3})\d+$")


def carried(view: View, ports: list[Traffic]) -> Work:
    # What the disks move is not the throughput of a load that talks to a peer.
    talks = view.run.load is not None and view.run.load.peer
    network, disks = _from_ports(view, ports), None if talks else _from_disks(view)
    packets = sum(port.frames for port in ports)
    if disks and (network is None or packets < BACKGROUND_PACKETS or _dwarfs(disks, network)):
        return disks
    return network or _from_packets(view) or Work()


def _dwarfs(disks: Work, network: Work) -> bool:
    return (disks.rate or 0) > 10 * (network.rate or 0)


def _from_ports(view: View, ports: list[Traffic]) -> Work | None:
    counted = distinct(view, [port for port in ports if not port.inferred])
    if not counted:
        return None
    busy = carrying(counted) or counted[:1]
    # A forwarder or echo server sends what it receives: count the busier direction.
    ways = {way: [port for port in busy if port.direction == way] for way in ("rx", "tx")}
    way = max(ways, key=lambda key: sum(port.bytes for port in ways[key]))
    names = sorted(port.nic for port in ways[way])
    sizes = traffic.history(view, ways[way])
    return Work(
        sum(port.bytes for port in ways[way]) * 8,
        "bit/s",
        f"{listed(names)} {way}",
        history=None if sizes is None else sizes * 8,
        on_interfaces=True,
    )


def _from_packets(view: View) -> Work | None:
    rates = [
        (packet_rate(view, name, way) or 0.0, f"{name} {way}")
        for name in view.inventory.nics
        for way in ("rx", "tx")
    ]
    rate, source = max(rates, default=(0.0, ""))
    return Work(rate, "packets/s", source) if rate else None


def stacked_disks(view: View, names: Iterable[str]) -> list[str]:
    """Arrays and mapped devices, and partitions and paths beside their whole disk.

    A name that is no drive's is a volume's or a group's, if the drives moved at least as much.
    """
    listed, known, moved = list(names), view.inventory.disks, _moved(view)
    drives = set(filter(_DRIVE.fullmatch, listed))
    # A guest's drives and its volumes have numbers that are dealt out at boot, one for each kind.
    if not drives and (kind := re.match(r"dev\d+-", min(listed, default=""))):
        drives = {name for name in listed if name.startswith(kind[0])}
    by_drives = sum(moved.get(name, 0.0) for name in drives)
    return [
        name
        for name in listed
        if (name in known and known[name].lower)
        or _STACKED.fullmatch(name)
        or _PART_OF_A_DISK.sub("", name) in set(listed) - {name}
        or (name not in drives and 0 < MOST * moved.get(name, 0.0) <= by_drives)
    ]


def _moved(view: View) -> "pd.Series[float]":
    return view.rates("disk.read_bytes").add(view.rates("disk.write_bytes"), fill_value=0)


def _from_disks(view: View) -> Work | None:
    moved = _moved(view)
    if moved.empty:
        return None
    stacked = moved.index.isin(stacked_disks(view, map(str, moved.index)))
    # An array's bytes are its members' bytes again. Its own count only if they are not all listed.
    members_shown = moved[~stacked].sum() >= MOST * moved.to_numpy()[stacked].max(initial=0)
    moved = moved[~stacked] if members_shown else largest(moved[stacked])
    moved = moved[moved.to_numpy() >= BACKGROUND_DISK_BYTES]
    if not (names := list(map(str, moved.index))):
        return None
    parts = [view.history(metric, names) for metric in ("disk.read_bytes", "disk.write_bytes")]
    history = None if (both := summed(parts)) is None else both * 8
    return Work(float(moved.sum()) * 8, "bit/s", listed(names), history=history)
