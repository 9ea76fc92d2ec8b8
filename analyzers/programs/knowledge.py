"""What a module of this package declares about a program."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from narrows.analyzers.programs.costs import Cost, Sign
from narrows.model.quantities import scaled

Settings = Mapping[str, str]
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)(?:([kmgt])i?b?)?", re.IGNORECASE)


class Lever(Enum):
    """What a fix wants of a program. Each says what its `{value}` is."""

    PARALLEL = auto()  # run on this many CPUs
    HELPERS = auto()  # the same, where the full threads are not its main one
    FIT_QUOTA = auto()  # run on no more CPUs than this
    PLACES = auto()  # serve this many calls at once
    ONWARD = auto()  # make this many calls at once to `{callee}`
    CALL_RATE = auto()  # let this many calls a second through
    UNBLOCK = auto()  # keep its event loop free during a call to `{callee}`
    IN_FLIGHT = auto()  # as a load tool, keep this many operations under way
    BACKLOG = auto()  # let this many connections wait to be accepted
    OPEN_FILES = auto()  # open this many
    KEEP_CLIENTS = auto()  # keep its clients' connections open
    KEEP_CALLEES = auto()  # keep its connections to `{callee}` open
    RELAX_COMMITS = auto()  # stop waiting for the disk at each commit
    SKIP_STANDBY = auto()  # stop waiting for a standby at each commit
    SHORTEN_LOCK = auto()  # find the lock that is queued for, and hold it less
    SHORTEN_PAUSES = auto()  # stop for less time at each collection
    END_LONG_TASKS = auto()  # keep long tasks off the thread that serves
    AVOID_FORK = auto()  # stop forking a large process
    KEEP_WORKERS = auto()  # stop replacing worker processes
    SEE_CODE = auto()  # show where its CPU time goes
    SEE_WAITS = auto()  # show what its calls wait for


class Knob(NamedTuple):
    """One way to pull a lever, or to shrink a cost."""

    # Whole sentences. They may hold `{value}`, that as `{mib}` or for `{each}` process, and
    # `{callee}`.
    step: str
    setting: str = ""  # the key of Software.settings that holds its present value
    usual: int | None = None  # the value that it ships with
    when: Callable[[Settings], object] = lambda _: True
    usual_by_cpu: int = 0  # added to `usual` for each CPU

    def now(self, settings: Settings) -> list[float]:
        """A file may set it for several pools or servers. Sizes are in bytes."""
        texts = settings.get(self.setting, "").split(", ")
        return [value for text in texts if (value := amount(text)) is not None]


# Under each key, the knobs that are more often the right one come first.
Knobs = Mapping[Lever | Cost, Sequence[Knob]]


class Lanes(NamedTuple):
    """A runtime's own limit on how many of a process's threads run at once."""

    name: str
    most: Callable[[Settings], float | None] = lambda _: 1
    waiters: str = ""  # the state in `runtime.threads` of those that queue for it


@dataclass(frozen=True, eq=False)
class Known:
    kind: str  # as the recorder and the parsers call it
    title: str
    names: str = ""  # a pattern for its processes' names, for when the executable was not seen
    knobs: Knobs = field(default_factory=dict)
    signs: Sequence[Sign] = ()  # of costs, in a profile
    locking: str = ""  # a pattern for the functions of its locks
    generator: bool = False
    lanes: Lanes | None = None
    event_loop: Callable[[Settings], object] = lambda _: False  # each process has just one
    # By a pattern for the runtime's word for it: a cause of collections that no heap would end.
    needless_collections: Mapping[str, Knob] = field(default_factory=dict)
    perf_map: str = ""  # how to make it name the code that it compiles
    client: str = ""  # a command for --login
    page_bytes: int = 0  # of a database
    misnamed: str = ""  # a name that its processes take from a thread


def amount(text: str) -> float | None:
    """A count, or a size with its unit."""
    found = _AMOUNT.fullmatch(text)
    return scaled(float(found[1]), found[2], 1024) if found else None


def unless(setting: str, *values: str) -> Callable[[Settings], bool]:
    """For a knob that is already in effect at these values."""
    return lambda settings: settings.get(setting, "").lower() not in values


def given(setting: str, *values: str) -> Callable[[Settings], bool]:
    """For a knob that needs this setting to have been read, at one of these values if any."""
    return lambda settings: setting in settings and (not values or settings[setting] in values)
