"""What a module of this package declares about each kind of limit that it can name."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from narrows.analyzers.diagnosis import Kind, WrongFix
from narrows.analyzers.evidence import doubt


class Trait(Enum):
    """What kinds have in common. Other code asks for a trait, and keeps no list of kinds."""

    FULL_CPU = auto()  # work fills one CPU or more
    WITHHELD_CPU = auto()  # the work is ready to run, and is not given a CPU
    INTERRUPTS = auto()  # the CPU time is interrupt work
    KERNEL = auto()  # the kernel's own time can be what fills it
    DROPS = auto()  # packets are dropped at a full queue
    PACKET_PATH = auto()  # a step between the wire and a socket; it matters where packets are work
    NETWORK = auto()  # any load that crosses a network can meet it
    LINK = auto()  # a link that only some of the ports are behind
    FABRIC = auto()  # CPUs look busy while they wait for it
    DEVICE = auto()  # a piece of hardware outside the CPUs, of which a host can have several
    OF_A_PROGRAM = auto()  # each program has its own, so it can hold the load generator too
    SOFTWARE = auto()  # lifted by a change to the application or its limits, not by hardware
    SET_RATE = auto()  # its ceiling is a fixed rate, so runs at it hardly vary
    FIRM = auto()  # to meet its limit exactly is no coincidence, whatever else is busy
    MOVES_WITH_LOAD = auto()  # its ceiling follows the latency, which the load itself moves
    BACKS_UP = auto()  # work queues here whenever something further along is slow


Selector = Kind | Trait


@dataclass(frozen=True)
class StationKind:
    """That one thing causes another is written here, and nowhere else."""

    kind: Kind
    name: str  # as a heading
    plainly: str  # to follow "The limit:" on a report's first page
    means: str  # for a reader who is no specialist
    traits: tuple[Trait, ...] = ()
    tempting: tuple[WrongFix, ...] = ()
    use: Literal["runs on", "feeds", "waits for"] = "feeds"  # what a program does with it
    # What shows distress when this is full. Any full station overflows the queues ahead of it.
    explains: tuple[Selector, ...] = (Trait.DROPS,)
    # What is busy mostly with waiting for this, so that a fix here relieves it too.
    inflates: tuple[Selector, ...] = ()
    explained_by: tuple[Selector, ...] = ()
    settled_by: tuple[str, ...] = ()  # the metrics that would settle a lead, the most telling first
    seen_in: tuple[str, ...] = ()  # the families of metrics, as "nic", without which it is unseen
    set_by: str | None = None  # the part of the inventory that fixes its ceiling, as "qdiscs"

    def matches(self, *selectors: Selector) -> bool:
        return any(one == self.kind or one in self.traits for one in selectors)


@dataclass(frozen=True)
class Holdup:
    """A way in which a station delays some of the calls, and so lengthens the tail of latency."""

    sign: str  # what shows it: a sign of model/stalls.py, or one that analyzers/latency derives
    kind: Kind
    name: str  # for the middle of a sentence
    happened: str  # to follow "The slow requests came while"; it may name {program} and {other}
    stops_all: bool = True  # it holds every call that meets it
    is_fault: bool = True  # so it is named unasked. The rest may be just what the load asks for
    # Whether its kind's fixes for the rate cure it too. More workers leave a fork as long as it is.
    usual_fixes: bool = False


# Wrong fixes that tempt for several kinds.
STALLED_CPUS = WrongFix(
    "Faster or more CPUs",
    "The CPUs look busy, but are waiting for memory. Faster ones wait just as long, and more of "
    "them add traffic.",
)
MORE_CPUS = WrongFix(
    "More CPUs", "CPUs are idle already: the average hides the full one, and the work cannot move."
)
LINK_TUNING = WrongFix(
    "Offloads, buffers or more queues", "They save CPU time or waiting. The link is what is full."
)
IDLE_HARDWARE = WrongFix("A faster link or CPU", "Neither is full.")

FEW_DROPS = doubt("So few drops may cost the work little.")
INFERRED_CALLS = doubt("Calls on a Unix or shared connection cannot be timed, and were inferred.")
