"""What people are tempted to change for each limit, and why it fails."""

from narrows.analyzers.diagnosis import Diagnosis, Kind, WrongFix
from narrows.analyzers.view import View

_STALLED = WrongFix(
    "Faster or more CPUs",
    "The CPUs look busy, but are waiting for memory. Faster ones wait just as long, and more of "
    "them add traffic.",
)
_RINGS = WrongFix(
    "Larger rings",
    "A ring absorbs bursts. Behind a CPU that is always full, a larger one overflows all the same.",
)
_AVERAGE = WrongFix(
    "More CPUs", "CPUs are idle already: the average hides the full one, and the work cannot move."
)
_TUNING = WrongFix(
    "Offloads, buffers or more queues", "They save CPU time or waiting. The link is what is full."
)
_IDLE_HARDWARE = WrongFix("A faster link or CPU", "Neither is full.")

_BY_KIND: dict[Kind, tuple[WrongFix, ...]] = {
    "cpu": (
        WrongFix("More threads or rings", "No CPU is free to run them, and switching costs more."),
    ),
    "thread": (_AVERAGE,),
    "irq-cpu": (_RINGS, _AVERAGE),
    "ring-imbalance": (
        _RINGS,
        WrongFix("More rings", "The hash does not use the rings that there are."),
    ),
    "ring-overflow": (
        WrongFix("More or faster CPUs", "They have time to spare; the ring fills between visits."),
    ),
    "lock": (
        WrongFix("More CPUs or connections", "They join the queue for the lock, and slow it."),
    ),
    "interconnect": (_STALLED,),
    "memory": (
        _STALLED,
        WrongFix("More memory in the same channels", "Capacity adds no bandwidth."),
    ),
    "pcie": (
        WrongFix("A faster port or cable", "The port has room; its path to the host does not."),
        _TUNING,
    ),
    "line-rate": (_TUNING,),
    "flow-control": (
        WrongFix("Tuning the sender", "No drops does not mean no limit: the port is told to wait."),
    ),
    "socket-buffer": (_IDLE_HARDWARE,),
    "loss": (
        WrongFix("Larger socket buffers", "Loss keeps the window far below the present ones."),
    ),
    "rate-limit": (
        _IDLE_HARDWARE,
        WrongFix("More connections", "They share the same allowance."),
    ),
    "cpu-quota": (
        WrongFix("More threads or CPUs", "The quota is then spent sooner, and the pauses grow."),
    ),
    "cpu-contention": (
        WrongFix("Tuning the network", "The application is waiting for a CPU, not for packets."),
    ),
    "disk": (WrongFix("More CPUs", "iowait is idle time: the CPUs are waiting for the disk."),),
    "none": (
        WrongFix(
            "Tuning this host",
            "Nothing measured here is full. Look at the load generator, the peer and the path.",
        ),
    ),
}
_BUDGET = WrongFix(
    "Raising netdev_budget",
    "A squeeze only hands the rest of the work to the next poll. Without drops it is harmless.",
)


def wrong_fixes(view: View, diagnosis: Diagnosis) -> list[WrongFix]:
    kind = diagnosis.verdict.kind
    tempting = list(_BY_KIND.get(kind, ()))
    squeezed, dropped = (
        view.any_basis(f"softnet.{name}").sum() for name in ("squeezed", "dropped")
    )
    if squeezed >= 1 and not dropped and kind != "ring-overflow":
        tempting.append(_BUDGET)
    return tempting
