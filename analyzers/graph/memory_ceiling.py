"""The rate at which one socket's memory fills: measured by a benchmark, or else modelled."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import pandas as pd

from narrows.analyzers.graph.dram import FITTED, USUAL_WRITES, Estimate, sustained_share
from narrows.analyzers.graph.view import View, under
from narrows.analyzers.phrases import counted
from narrows.analyzers.thresholds import FULL, IDLE_TRAFFIC, IMPOSSIBLE
from narrows.model.inventory import Dimm, Inventory
from narrows.model.metrics import ALL
from narrows.model.units import percent

METRICS = ("memory.read_bytes", "memory.write_bytes", "memory.total_bytes")
_BUS_BYTES = 8
# Interleaved channels carry much the same. One with this many times the mean is not interleaved.
_CHANNEL_SKEW = 1.5
# STREAM's Triad counts three lines where most CPUs move four: a store reads its line first.
_UNCOUNTED = {"STREAM": 4 / 3}


@dataclass
class Traffic:
    """To one socket's memory, or to the host's where the counters were summed."""

    name: str
    channels: "pd.Series[float]"  # B/s by channel, or under "all"
    writes: float | None  # their share

    @property
    def socket(self) -> int | None:
        return int(self.name) if self.name.isdecimal() else None

    @property
    def used(self) -> float:
        return float(self.channels.sum())

    @cached_property
    def busy(self) -> "pd.Series[float]":
        single = self.channels[self.channels.index != ALL]
        return single[single >= IDLE_TRAFFIC * single.max()]


@dataclass
class Ceiling:
    rate: Estimate
    basis: str
    source: Literal["measured", "modelled"]
    peak: float | None = None
    may_be_lower: bool = False  # so it cannot show that there is room
    may_be_higher: bool = False  # so it cannot prove that there is none
    signs: list[str] = field(default_factory=list)

    def disproved_by(self, used: float) -> bool:
        """Past a peak, the facts are wrong. Far past a benchmark, that was a weak one."""
        return used > IMPOSSIBLE * (self.peak or IMPOSSIBLE * self.rate.high)


def memory_traffic(view: View) -> list[Traffic]:
    reads, writes, totals = map(view.rates, METRICS)
    moved = reads.add(writes, fill_value=0)
    moved = totals.combine_first(moved) if len(totals) else moved
    names = sorted({str(key).partition("/")[0] for key in moved.index})
    found = []
    for name in [name for name in names if name != ALL] or names:
        channels, written = under(moved, name), under(writes, name)
        if len(single := channels[channels.index != ALL]):
            channels = single
        split = len(written) and len(under(reads, name)) and channels.sum() > 0
        share = float(written.reindex(channels.index).sum() / channels.sum()) if split else None
        found.append(Traffic(name, channels, share))
    return found


def ceiling_of(view: View, traffic: Traffic, everywhere: list[Traffic]) -> Ceiling | None:
    inventory = view.inventory
    seen = {one.socket for one in everywhere if one.socket is not None}
    known = {cpu.socket for cpu in inventory.cpus.values() if cpu.socket is not None}
    sockets = sorted(known if len(known) > len(seen) else seen)
    dimms = _dimms_of(inventory, traffic.socket, sockets)
    modelled = _modelled(view, traffic, dimms, len(sockets) or 1)
    filled = len({dimm.socket for dimm in inventory.dimms if dimm.size})
    share = 1.0 if traffic.socket is None else 1 / max(len(sockets), filled)
    measured = _measured(inventory, traffic.writes, _ranks(dimms), share)
    weak = not measured or measured.may_be_higher or measured.disproved_by(traffic.used)
    ceiling = (modelled or measured) if weak else measured
    busy = traffic.busy
    if ceiling and len(busy) and busy.max() >= _CHANNEL_SKEW * busy.mean() > 0:
        # The hottest channel fills first, and the others then go no faster.
        ceiling.rate = ceiling.rate.times(float(busy.mean() / busy.max()))
        ceiling.basis += ", unevenly loaded"
        ceiling.signs.append(f"channel {busy.idxmax()} takes {percent(busy.max() / traffic.used)}")
    return ceiling


def _dimms_of(inventory: Inventory, socket: int | None, sockets: list[int]) -> list[Dimm]:
    """Firmware numbers sockets in order, but a kernel's ids can be any numbers, as on Arm."""
    dimms = [dimm for dimm in inventory.dimms if dimm.size]
    if socket is None:
        return dimms
    placed = sorted({dimm.socket for dimm in inventory.dimms if dimm.socket is not None})
    if not placed:
        return dimms[: math.ceil(len(dimms) / len(sockets))]
    if socket in sockets and len(placed) == len(sockets):
        socket = placed[sockets.index(socket)]
    return [dimm for dimm in dimms if dimm.socket == socket]


def _ranks(dimms: list[Dimm], channels: int | None = None) -> int | None:
    """On the channel with the fewest."""
    if not dimms or not all(dimm.ranks for dimm in dimms):
        return None
    by_channel: Counter[object] = Counter()
    for dimm in dimms:
        by_channel[dimm.socket, dimm.channel] += dimm.ranks or 0
    if all(dimm.channel for dimm in dimms):
        return min(by_channel.values())
    return min(dimm.ranks or 0 for dimm in dimms) * max(len(dimms) // (channels or len(dimms)), 1)


def _modelled(view: View, traffic: Traffic, dimms: list[Dimm], sockets: int) -> Ceiling | None:
    inventory, busy = view.inventory, traffic.busy
    speeds = [speed for dimm in dimms if (speed := dimm.configured_speed or dimm.speed)]
    # A DIMM's rating is not its speed, which the controller's clock gives.
    configured = any(dimm.configured_speed for dimm in dimms)
    speed = min(speeds) if configured else inventory.memory_speed or min(speeds, default=None)
    offered = (inventory.memory_channels or 0) * (sockets if traffic.socket is None else 1)
    placed = {(dimm.socket, dimm.channel) for dimm in dimms if dimm.channel}
    count = len(busy) or len(placed) or min(filter(None, [len(dimms), offered]), default=0)
    bus = under(view.amounts("memory.utilization"), traffic.name)
    if len(bus) and bus.max() > 0:
        peak = float(traffic.channels.max() / bus.max()) * (len(busy) or 1)
        what = "the peak that the channels' own counters give"
    elif speed and count:
        peak = count * speed * 1e6 * _BUS_BYTES
        what = f"the peak of {counted(count, 'channel')} at {speed:.0f} MT/s"
    else:
        return None
    ranks = _ranks(dimms, count)
    share = sustained_share(traffic.writes, ranks, inventory.cpu_model)
    given = [f"{percent(traffic.writes)} writes"] if traffic.writes is not None else []
    given += [f"{counted(ranks, 'rank')} a channel"] if ranks else []
    basis = f"modelled as {percent(share.low)} to {percent(share.high)} of {what}"
    basis += f", with {' and '.join(given)}" if given else ""
    # Two DIMMs may share a channel.
    guessed = not (len(busy) or placed or offered or len(bus))
    return Ceiling(share.times(peak), basis, "modelled", peak, may_be_lower=guessed)


def _measured(
    inventory: Inventory, writes: float | None, ranks: int | None, share: float
) -> Ceiling | None:
    """`share` is the part of the host's memory that is meant."""
    mixed, reads = inventory.memory_ceiling, inventory.memory_read_ceiling
    rate, its_writes = (mixed, inventory.memory_write_share) if mixed else (reads, 0.0)
    if not rate:
        return None

    def at(mix: float) -> float:
        if its_writes is None:
            return rate
        if reads and its_writes and reads > rate:
            return 1 / (1 / reads + (1 / rate - 1 / reads) * math.sqrt(mix / its_writes))
        if reads and its_writes:  # a few cores can draw more with writes than without
            return reads + (rate - reads) * min(mix / its_writes, 1.0)
        return rate * FITTED.efficiency(mix, ranks or 2) / FITTED.efficiency(its_writes, ranks or 2)

    tool = inventory.memory_benchmark
    middle = at(USUAL_WRITES if writes is None else writes)
    extremes = [middle, *([at(0.0), at(2 * USUAL_WRITES)] if writes is None else [])]
    estimate = Estimate(FULL * min(extremes), middle, max(extremes) * _UNCOUNTED.get(tool or "", 1))
    partial = bool(inventory.memory_ceiling_is_partial)
    basis = f"measured by {tool or 'a memory benchmark'}"
    basis += ", which did not have all the CPUs" if partial else ""
    return Ceiling(estimate.times(share), basis, "measured", may_be_higher=partial)
