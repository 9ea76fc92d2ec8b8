"""disk: a block device that is always busy, with tasks waiting on it."""

from narrows.analyzers.case import Case, Rank
from narrows.analyzers.diagnosis import Confidence, Resource, Subject
from narrows.analyzers.thresholds import DISK_BUSY, FULL, MOSTLY
from narrows.model.units import percent, quantity

_LEAST_WORTH_SHOWING = 0.05
_MOST_SHOWN = 4


def examine(case: Case) -> None:
    view = case.view
    stacked = [name for name, disk in view.inventory.disks.items() if disk.lower]
    busy = view.amounts("disk.busy").drop(stacked, errors="ignore").clip(upper=1.0)
    if busy.empty:
        return
    load = view.run.load
    # A network benchmark touches no disk, so a busy one is someone else's.
    unrelated = load is not None and load.protocol in ("tcp", "udp") and load.tool != "wrk"
    shown = [
        case.add(
            Resource(
                "disk",
                str(name),
                share,
                1.0,
                "share",
                "time with a request in flight; an SSD may do more with a deeper queue",
                Subject(disk=str(name)),
                scales=not unrelated,
                history=view.history("disk.busy", [str(name)]),
            )
        )
        for name, share in busy[busy >= _LEAST_WORTH_SHOWING].nlargest(_MOST_SHOWN).items()
    ]
    if busy.max() < DISK_BUSY or not _accuse(case, shown[0], unrelated):
        case.clear(
            "disk", f"The busiest, {busy.idxmax()}, was busy {percent(busy.max())} of the time."
        )


def _accuse(case: Case, resource: Resource, unrelated: bool) -> bool:
    view, name, share = case.view, resource.where, resource.used or 0.0
    times = view.host_times
    iowait = times["iowait"] * (view.cpu_count or 1) if times else 0.0
    stalled = min(max(view.amount("pressure.io", "some") or 0.0, iowait), 1.0)
    if stalled < MOSTLY and share < FULL:
        return False
    moved = sum(view.rate(f"disk.{way}_bytes", name) or 0.0 for way in ("read", "write"))
    queue = view.rate("disk.queue", name)
    evidence = [
        f"{name} had a request in flight for {percent(share)} of the time"
        + (f", and moved {quantity(moved, 'B/s')}." if moved else ".")
    ]
    if stalled >= MOSTLY:
        resource.signs.append("tasks waiting for I/O")
        evidence.append(f"Tasks were stalled on I/O for {percent(stalled)} of the time.")
    if queue is not None and queue < 2:
        evidence.append("It had about one request at a time, so its latency sets the pace.")
    elif queue is not None:
        evidence.append(f"It had {queue:.0f} requests in flight on average.")
    # With no load named, the tasks that wait may be a backup's.
    confidence: Confidence = "high" if stalled >= MOSTLY and view.run.load else "medium"
    if unrelated:
        evidence.append("The load does no disk I/O of its own, so this may be other work.")
    case.suspect(
        Rank.WEAK if unrelated else Rank.DISK,
        resource,
        "low" if unrelated else confidence,
        f"The load spends its time waiting for the disk {name}.",
        evidence,
    )
    return True
