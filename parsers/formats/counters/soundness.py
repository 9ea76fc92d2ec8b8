"""Make counter series safe to reason from, whichever tool they came from."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache

import numpy as np
import pandas as pd

from narrows.model.counter_roles import CHANNEL_CAPACITY, CHANNEL_WIDTH, LINK_CAPACITY
from narrows.model.inventory import Inventory, SocketLink
from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.consistency import Frames, Reject
from narrows.parsers.formats.counters.derived import derive

# The most that one CPU, channel, link or port can do in a second, several times over.
_CEILINGS = {
    "core": 1e11,  # 10 GHz at 10 instructions a cycle
    "cpu.hz": 1e10,
    "memory": 4e11,  # the fastest DDR5 channel moves 70 GB/s
    "link": 2e12,  # NVLink-C2C moves 450 GB/s
    "pcie": 5e11,  # gen6 x16 moves 121 GB/s
    "ddio": 1e11,
    # Its parts are multiplexed or read apart, and UPI's formula may read a fifth high.
    "link.utilization": 1.35,
    "core.topdown": 1.5,
    "memory.latency": 1e-5,
    "memory.utilization": 1.1,
}
_MOST_IN_A_SUM = {"core": 2048, "memory": 128, "link": 32, "pcie": 4}  # instances in a total
_LONGEST_INTERVAL = 3600  # seconds allowed to a count over an unknown time
# Counters that are wrong this often were reprogrammed under the tool: trust none of the values.
_SPOILED_SHARE = 0.25
_PER_CPU_ONLY = ("cpu.idle", "cpu.scheduled", "cpu.hz", "idle.time")
_NOT_SUMS = ("event.count", "core.topdown", "memory.latency", "memory.tier_bytes")
_NOT_BY_UNIT = ("local_bytes", "remote_bytes", "latency", "tier_bytes")
_COMPLETE = 0.9  # parts that reach this share of their total are all there, but for rounding


def sound(
    frames: Frames,
    inventory: Inventory,
    warn: Callable[[str], None],
    reject: Reject,
    untimed: Collection[str] = (),
) -> Frames:
    """Remove what is impossible, counted twice or not connected, and work out utilizations.

    Counts are per second, but for the metrics in `untimed`, which are totals of each interval.
    """
    frames = derive(frames, inventory, untimed, reject)
    possible = {
        metric: _possible(metric, frame, metric in untimed, warn)
        for metric, frame in frames.items()
    }
    frames = {
        metric: frame if metric in _NOT_SUMS else _one_level(metric, frame)
        for metric, frame in possible.items()
        if not frame.empty
    }
    _drop_partial_cpus(frames, possible)
    for family in ("link", "memory", "pcie"):
        _drop_unconnected(frames, family)
    if "core.cycles" in frames and "core.instructions" in frames:
        if set(frames.get("core.cpi", ())) <= {*frames["core.cycles"], ALL}:
            frames.pop("core.cpi", None)
        if set(frames["core.cycles"]) != set(frames["core.instructions"]):
            warn("cycles and instructions cover different CPUs, so CPI holds only for each CPU.")
    _link_use(frames, inventory, LINK_CAPACITY in untimed, warn)
    _channel_use(frames, inventory, CHANNEL_CAPACITY in untimed, warn)
    frames = {metric: frame for metric, frame in frames.items() if not frame.empty}
    _list_links(frames, inventory)
    return frames


@lru_cache(maxsize=4096)
def _coarseness(instance: str) -> int:
    """0 for one CPU, channel, link or port, and more for ever larger sums of them."""
    return 2 * instance.split("/").count(ALL) + bool(re.fullmatch(r"socket\d+", instance))


def _possible(
    metric: str, frame: pd.DataFrame, untimed: bool, warn: Callable[[str], None]
) -> pd.DataFrame:
    family = metric.partition(".")[0]
    ceilings = np.full(frame.shape[1], _CEILINGS.get(metric, _CEILINGS.get(family, np.inf)))
    if metric not in _CEILINGS:
        whole_socket = metric.endswith(_NOT_BY_UNIT)
        summed = [whole_socket or _coarseness(str(key)) > 0 for key in frame]
        ceilings *= np.where(summed, _MOST_IN_A_SUM.get(family, 1), 1)
        ceilings *= _LONGEST_INTERVAL if untimed else 1
    values = frame.to_numpy()
    wrong = (values < 0) | (values > ceilings) | np.isinf(values)
    if count := int(wrong.sum()):
        known = int((~np.isnan(values)).sum())
        spoiled = count >= _SPOILED_SHARE * known and metric != "event.count"
        warn(
            f"{count} of {known} values of {metric} are impossible for any hardware, so "
            f"{'the whole series is' if spoiled else 'they are'} left out. "
            "Two tools using the same counters at once can cause this."
        )
        frame = frame.iloc[:, :0] if spoiled else frame.mask(wrong)
    return frame.dropna(axis=1, how="all") if count or np.isnan(values).any() else frame


def _one_level(metric: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Tools print parts beside their totals. Keep the finest level that is complete."""
    levels = np.array([_coarseness(str(key)) for key in frame])
    if (finest := levels.min()) == levels.max():
        return frame
    if metric not in (*_PER_CPU_ONLY, "core.cpi"):
        sums = np.bincount(levels, np.nansum(frame.to_numpy(), axis=0))
        finest = levels[sums[levels] >= _COMPLETE * sums.max()].min()
    return frame.take(np.flatnonzero(levels == finest), axis=1)


def _drop_partial_cpus(frames: Frames, given: Frames) -> None:
    """A few chosen CPUs must not pass for the host."""
    cycles = frames.get("core.cycles")
    if cycles is not None and all(_coarseness(str(key)) for key in cycles):
        for metric in frames.keys() & _PER_CPU_ONLY:
            frames[metric] = given[metric].filter(regex=f"(?:^|/){ALL}$")


def _drop_unconnected(frames: Frames, family: str) -> None:
    """A unit that never counts is wired to nothing, or is not on this model of the chip."""
    metrics = [
        metric
        for metric in frames
        if metric.startswith(family + ".") and not metric.endswith(_NOT_BY_UNIT)
    ]
    traffic = [frames[metric] for metric in metrics if metric.endswith(("_bytes", "utilization"))]
    used = {key for frame in traffic for key in frame.columns[_moves(frame)]}
    if traffic and (used or family != "pcie"):
        for metric in (one for one in metrics if not used.issuperset(frames[one])):
            frames[metric] = frames[metric].loc[:, frames[metric].columns.isin(used)]


def _moves(frame: pd.DataFrame) -> list[bool]:
    """numpy reduces a tall and narrow table many times faster a column at a time."""
    return [bool((column > 0).any()) for column in frame.to_numpy().T]


def _use(
    traffic: pd.DataFrame, capacity: pd.DataFrame, untimed: bool
) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """Utilization, and each unit's capacity while in use: its clock stops when it sleeps."""
    shared = traffic.columns.intersection(capacity.columns)
    traffic, capacity = traffic[shared], capacity[shared].where(capacity[shared] > 0)
    weights = traffic.where(capacity.notna())
    usual = ((capacity * weights).sum() / weights.sum()).dropna()
    return (traffic / capacity if untimed else traffic[usual.index] / usual), usual


def _link_use(
    frames: Frames, inventory: Inventory, untimed: bool, warn: Callable[[str], None]
) -> None:
    capacity = frames.pop(LINK_CAPACITY, None)
    traffic = frames.get("link.total_bytes", frames.get("link.data_bytes"))
    if capacity is None or traffic is None:
        return
    use, usual = _use(traffic, capacity, untimed)
    if "link.total_bytes" in frames:
        frames["link.utilization"] = _possible("link.utilization", use, False, warn).clip(upper=1)
    if not untimed:
        for key, speed in usual.items():
            inventory.links.setdefault(str(key), SocketLink()).capacity = float(speed)


def _channel_use(
    frames: Frames, inventory: Inventory, untimed: bool, warn: Callable[[str], None]
) -> None:
    capacity = frames.pop(CHANNEL_CAPACITY, None)
    reads, writes = frames.get("memory.read_bytes"), frames.get("memory.write_bytes")
    if capacity is None or reads is None or writes is None:
        return
    use, usual = _use(reads + writes, capacity, untimed)
    frames["memory.utilization"] = _possible("memory.utilization", use, False, warn).clip(upper=1)
    single = usual[[not _coarseness(str(key)) for key in usual.index]]
    if len(single) and not untimed:
        inventory.memory_speed = float(round(single.median() / CHANNEL_WIDTH / 1e6))


def _list_links(frames: Frames, inventory: Inventory) -> None:
    keys = {str(key) for metric in frames if metric.startswith("link.") for key in frames[metric]}
    sockets = {key.partition("/")[0] for key in keys} - {ALL}
    sockets |= {str(cpu.socket) for cpu in inventory.cpus.values() if cpu.socket is not None}
    for key in sorted(keys):
        link = inventory.links.setdefault(key, SocketLink())
        if ALL in key.split("/") and "link.utilization" not in frames:
            link.capacity = None  # that of one link, where these are several
        others = sockets - {key.partition("/")[0]}
        # HyperTransport also leads to the I/O hubs.
        settled = link.far_socket is not None or link.far_end or link.type == "HyperTransport"
        if len(sockets) == 2 and len(others) == 1 and not settled:
            link.far_socket = int(others.pop())
