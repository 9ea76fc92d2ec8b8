"""Where the CPUs' time went, and which locks they waited for."""

from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

KERNEL = "kernel"  # the module of all the kernel's code
JIT = "JIT"  # the module of code that a runtime compiled as it ran
UNNAMED = "[unknown]"  # the symbol of code whose module has none for it
ALL_USER_CODE = "[user]"  # the symbol of user code, from a tool that looked only at the kernel


class Frame(NamedTuple):
    symbol: str
    module: str  # empty where the tool did not say


@dataclass(slots=True)
class Hotspot:
    """One stack of one process, by its innermost function."""

    symbol: str
    share: float  # of all samples, idle ones included; self time only
    kernel: bool = True
    callers: tuple[str, ...] = ()  # nearest first
    module: str = ""  # the file that holds the code, without its folder
    caller_modules: tuple[str, ...] = ()
    program: str = ""  # the name that the tool gave the thread
    pid: int | None = None
    # The parts of `share` by the run's second in which they fell, where that is known.
    by_second: dict[int, float] = field(default_factory=dict)

    def counted_as(self, share: float, program: str) -> "Hotspot":
        """As dataclasses.replace, which is slow for thousands."""
        if share == self.share and program == self.program:
            return self
        code = self.kernel, self.callers, self.module, self.caller_modules
        return Hotspot(self.symbol, share, *code, program, self.pid, self.by_second)

    @property
    def frames(self) -> list[Frame]:
        """The whole stack, outermost first."""
        pairs = zip_longest(self.callers, self.caller_modules, fillvalue="")
        return [Frame(self.symbol, self.module), *(Frame(*pair) for pair in pairs)][::-1]


@dataclass
class LockWait:
    name: str  # the lock, or its caller where the tool names no lock
    caller: str | None = None
    spinning: bool | None = None  # False for a lock that sleeps
    waits: float | None = None
    wait_seconds: float | None = None  # summed over CPUs
    seconds: float | None = None  # how long the tool watched
    since_boot: bool = False


@dataclass
class Profile:
    source: str = ""
    samples: int | None = None
    hotspots: list[Hotspot] = field(default_factory=list)
    locks: list[LockWait] = field(default_factory=list)
    complete: bool = False  # every sample is among the hotspots, as in no table of top rows
