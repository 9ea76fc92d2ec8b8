"""The moments at which a server was held up, from looks a few milliseconds apart."""

from dataclasses import dataclass, field
from typing import Literal

from narrows.model.table import Window

# gc: its runtime stopped it. throttle: its cgroup did. cpu: a thread waited for a CPU.
# run: one thread ran without rest. fork: such a stretch ended in a new process.
# commit, disk, memory, lock, call: a thread slept on that; `call` is a main thread that slept
# outside its poll. retry: several other threads slept on timers. start: a new child had not
# rested yet. rival: another process ran while the server waited for a CPU.
Sign = Literal[
    "gc", "throttle", "cpu", "run", "fork", "commit", "disk", "memory", "lock", "call", "retry",
    "start", "rival",
]  # fmt: skip


@dataclass(frozen=True)
class Stall:
    """It lasted `seconds`, somewhere between `start` and `end`."""

    sign: Sign
    pid: int
    start: float
    end: float
    seconds: float
    tid: int | None = None
    cgroup: str | None = None  # the one that throttled it


@dataclass
class Rival:
    name: str = ""
    nice: int = 0
    cgroup: str | None = None  # its CPU cgroup, unless the server is in the same
    weight_file: str | None = None  # of that cgroup
    weight: int | None = None


@dataclass
class Stalls:
    watched: list[Window] = field(default_factory=list)  # outside these, nothing is known
    marks: list[Stall] = field(default_factory=list)
    processes: dict[str, Rival] = field(default_factory=dict)  # by the pids of `rival` marks
