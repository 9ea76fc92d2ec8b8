"""A disk's latency, against its like, its own reads and its class."""

import re
from collections import defaultdict
from collections.abc import Iterator
from math import isclose
from statistics import median

from narrows.analyzers.diagnosis import Standout
from narrows.analyzers.graph.view import View
from narrows.analyzers.phrases import counted
from narrows.analyzers.thresholds import FEW_IN_FLIGHT, SLOW_DISK
from narrows.model.units import duration, number

_FEWEST_REQUESTS = 10  # a second, for their mean to say anything
_FAR_SLOWER = 4  # times
_SAME = 0.02  # of the requests, which a mirror's members share
_LARGE_REQUEST = 256 * 1024  # bytes; moving more takes milliseconds on any disk
_CLASS = re.compile(r"nvme|xvd|[shv]d")  # an array or a mapped device only repeats its members


def _latencies(view: View) -> dict[str, float]:
    """The slowest first."""
    return {
        str(name): took
        for name, took in sorted(view.rates("disk.latency").items(), key=lambda pair: -pair[1])
        if _CLASS.match(str(name)) and _sum(view, str(name), "reads", "writes") >= _FEWEST_REQUESTS
    }


def disk_signs(view: View) -> list[Standout]:
    """The most telling one. A disk that is slower than its like has a fix, which says so."""
    # Behind a long queue or a large transfer, every disk is slow.
    light = {
        name: took
        for name, took in _latencies(view).items()
        if (view.disk_queue(name) or 0) < FEW_IN_FLIGHT
        and _sum(view, name, "read_bytes", "write_bytes")
        <= _LARGE_REQUEST * _sum(view, name, "reads", "writes")
    }
    return [] if odd_disk(view) else [*_slow_writes(view, light), *_slow_flash(light)][:1]


def _sum(view: View, name: str, *figures: str) -> float:
    return sum(view.rate(f"disk.{figure}", name) or 0.0 for figure in figures)


def odd_disk(view: View) -> tuple[str, str] | None:
    """One that is far slower than several like it, or than its mirror; and a sentence on it."""
    latencies, classes = _latencies(view), defaultdict(list)
    for name in latencies:
        classes[_CLASS.findall(name)[0]].append(name)
    for slowest, *others in classes.values():
        own, *theirs = (_sum(view, name, "reads", "writes") for name in (slowest, *others))
        twins = [
            name for name, n in zip(others, theirs, strict=True) if isclose(n, own, rel_tol=_SAME)
        ]
        if not (like := twins or others * (len(others) > 1)):
            continue
        usual = median(latencies[name] for name in like)
        moved = [_sum(view, name, "read_bytes", "write_bytes") for name in (slowest, *like)]
        is_slow = latencies[slowest] >= max(_FAR_SLOWER * usual, SLOW_DISK)
        if is_slow and latencies[like[0]] < 2 * usual and moved[0] <= 2 * median(moved[1:]):
            rest = like[0] if len(like) == 1 else counted(len(like), "other disk")
            took = f"{slowest} took {duration(latencies[slowest])} for each request"
            return slowest, f"{took}, and {rest} {duration(usual)}."
    return None


def _slow_writes(view: View, light: dict[str, float]) -> Iterator[Standout]:
    def took(way: str, name: str) -> float:
        return _sum(view, name, f"{way}_latency")

    slow = [
        name
        for name in light
        if took("read", name) and _sum(view, name, "writes") >= _FEWEST_REQUESTS
        if took("write", name) >= max(_FAR_SLOWER * took("read", name), SLOW_DISK)
    ]
    for name in slow[:1]:
        alike = f", and {counted(len(slow) - 1, 'other disk')} did likewise" * (len(slow) > 1)
        yield Standout(
            "slow-writes",
            f"{name} took {duration(took('write', name))} for a write and "
            f"{duration(took('read', name))} for a read, at only "
            f"{number(_sum(view, name, 'writes'))} writes a second{alike}.",
            "Writes that slow at a light load usually wait for cache flushes, come in bursts, or "
            "meet a cloud's cap. See its write_cache setting, and time synced writes with fio.",
        )


def _slow_flash(light: dict[str, float]) -> Iterator[Standout]:
    for name, took in light.items():
        if name.startswith("nvme") and took >= 2 * SLOW_DISK:
            yield Standout(
                "slow-flash",
                f"{name} took {duration(took)} for each request, with a short queue.",
                "Local NVMe flash takes well under 1 ms. It may be a cloud volume under that name, "
                "or be held up by flushes, heat or power saving.",
            )
