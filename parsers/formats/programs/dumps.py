"""What dumps of threads and of goroutines have in common."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from narrows.model.software import Monitor, Software
from narrows.parsers.formats.programs.common import instances
from narrows.parsers.formats.reading import Reading

_STATES = ("running", "lock", "pool", "waiting")
_MOST_MONITORS = 5


@dataclass
class Dump:
    states: Counter[str] = field(default_factory=Counter)
    monitors: dict[str, Monitor] = field(default_factory=dict)  # by whatever tells them apart

    def waits(self, key: str, monitor: Monitor) -> None:
        self.states["pool" if monitor.pool else "lock"] += round(monitor.waiters)
        if (known := self.monitors.setdefault(key, monitor)) is not monitor:
            known.waiters += monitor.waiters


def reading_of(kind: str, dumps: Sequence[Dump]) -> Reading:
    reading, dumps = Reading(), [dump for dump in dumps if dump.states]
    joined: dict[tuple[str, str], Monitor] = {}
    for dump in dumps:
        reading.sample("runtime.threads", instances(kind, {s: dump.states[s] for s in _STATES}))
        # A collector moves objects, so between dumps a lock is known by its class and its caller.
        for one in sorted(dump.monitors.values(), key=lambda one: -one.waiters):
            whole = joined.setdefault((one.name, one.wanted_in), replace(one, waiters=0))
            whole.waiters += one.waiters / len(dumps)
    if dumps:
        monitors = sorted(joined.values(), key=lambda one: -one.waiters)[:_MOST_MONITORS]
        reading.inventory.software[kind] = Software([kind], monitors=monitors)
    return reading
