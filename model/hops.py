"""A hop is a caller, a callee and the connections between them."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass
class Hop:
    """All of one program's connections to one listener. Its key holds no slash."""

    address: str = ""  # the listener's, as address:port or a Unix socket's path
    callers: list[int] = field(default_factory=list)  # process ids; none if on another host
    callees: list[int] = field(default_factory=list)
    caller_addresses: list[str] = field(default_factory=list)  # of callers on other hosts
    transport: Literal["tcp", "unix", "udp"] = "tcp"  # UDP only for name lookups
    method: Literal["packets", "sockets"] = "sockets"
    network_seconds: float | None = None  # the shortest round trip, which excludes the callee
    # Why calls cannot be told apart, as with pipelining. There are then no series of calls.
    untimed: str | None = None


@dataclass
class Turns:
    """Single calls of one hop: its slowest, and a sample of the rest."""

    starts: NDArray[np.float64]  # in run seconds
    seconds: NDArray[np.float64]
    weights: NDArray[np.float64]  # how many calls each stands for
