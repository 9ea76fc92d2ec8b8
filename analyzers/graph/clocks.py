"""How fast the working CPUs ran, and how deeply they slept between their work."""

import re
from dataclasses import dataclass

from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View, by_number
from narrows.analyzers.phrases import numbered
from narrows.analyzers.thresholds import ROOMY
from narrows.model.metrics import ALL
from narrows.model.units import duration, percent, quantity

# Below this share of its time, a CPU's clock is mostly that of waking up.
_WORKING = 0.2
# Wide vector code costs up to a quarter of the rated clock. All cores together get two thirds of
# the highest boost.
SLOW_OF_RATED, _SLOW_OF_BOOST = 0.75, 0.55
_LOWEST_STEP = 1.07  # of the least clock, within a reading's error
_SLOW_FOR_ANY_SERVER = 8.5e8
DEEP_SLEEP = 20e-6  # seconds to wake: about a round trip on a quiet LAN
# Where the input does not give it, the shortest that Linux's intel_idle lists for a server.
_USUAL_EXIT = {"3": 33e-6, "6": 92e-6}
_SLEEPS_MUCH, _STIRRING = 0.2, 0.05  # of a CPU's time


@dataclass(frozen=True)
class SlowClock:
    hertz: float
    rated: float | None
    sentence: str
    is_measured: bool  # while the CPUs worked, and not at some moment


@dataclass(frozen=True)
class Sleep:
    share: float
    exit_seconds: float | None
    sentence: str


def slow_clock(system: System, cpus: tuple[int, ...] = ()) -> SlowClock | None:
    """Of these CPUs, or of all that worked."""
    view, host = system.view, system.view.inventory
    measured = _working_clock(view, cpus)
    # A listing may have been made while they idled, when any CPU is slow.
    may_be_busy = (system.mean_occupied or 0) >= ROOMY or not view.run.tables
    hertz = measured or (host.cpu_seen_hz if may_be_busy else None)
    rated = host.cpu_hz or host.cpu_max_hz
    if rated and rated == host.cpu_seen_hz:
        rated = None
    boost = rated is not None and rated == host.cpu_max_hz
    slow = rated * (_SLOW_OF_BOOST if boost else SLOW_OF_RATED) if rated else _SLOW_FOR_ANY_SERVER
    if not hertz or hertz >= slow:
        return None
    said = "The busy CPUs ran at" if measured else "When they were listed, the CPUs ran at"
    said += f" {quantity(hertz, 'Hz')}"
    said += f", {percent(hertz / rated)} of their {quantity(rated, 'Hz')}" if rated else ""
    lowest = host.cpu_min_hz and hertz <= _LOWEST_STEP * host.cpu_min_hz
    return SlowClock(
        hertz, rated, said + ": their lowest step" * bool(lowest) + ".", bool(measured)
    )


def _working_clock(view: View, cpus: tuple[int, ...]) -> float | None:
    clocks = by_number(view.amounts("cpu.hz"))
    if clocks.empty and view.run.collector_cpu is not None and len(view.rates("core.cycles")):
        clocks = (by_number(view.rates("core.cycles")) / view.cpus["busy"]).dropna()
    if clocks.empty or view.cpus.empty:
        times = view.host_times
        whole = view.amount("cpu.hz", ALL) or (float(clocks.max()) if len(clocks) else None)
        return whole if times is None or times["busy"] >= _WORKING else None
    busy = 1 - by_number(view.amounts("cpu.idle"))
    weights = busy.reindex([cpu for cpu in cpus or clocks.index if cpu in clocks.index])
    weights = weights[weights >= _WORKING]
    return float((clocks[weights.index] * weights).sum() / weights.sum()) if len(weights) else None


def exit_latencies(view: View) -> dict[str, float]:
    """In seconds, for the states that are enabled."""
    states = re.findall(r"([\w.-]+):(\d{1,9})", view.inventory.settings.get("idle_states", ""))
    return {name: int(wake) / 1e6 for name, wake in states}


def deep_sleep(view: View, cpus: tuple[int, ...] = ()) -> Sleep | None:
    """Of these CPUs, or else of those that had some work."""
    known = exit_latencies(view)
    busy = {str(cpu): 1 - idle for cpu, idle in view.amounts("cpu.idle").to_dict().items()}
    asleep: dict[str, dict[str, float]] = {}
    for key, share in view.amounts("idle.time").to_dict().items():
        state, _, cpu = str(key).rpartition("/")
        wanted = cpu in map(str, cpus) if cpus and cpu != ALL else busy.get(cpu, 1) >= _STIRRING
        depth = re.match(r"C(\d+)", state)
        deep = known[state] > DEEP_SLEEP if state in known else bool(depth and int(depth[1]) >= 2)
        if wanted and deep:
            asleep.setdefault(cpu, {})[state] = share
    asleep = {cpu: each for cpu, each in asleep.items() if sum(each.values()) >= _SLEEPS_MUCH}
    if not asleep:
        return None
    states = {state for each in asleep.values() for state in each}
    shares = {s: sum(each.get(s, 0) for each in asleep.values()) / len(asleep) for s in states}
    state = max(sorted(shares), key=shares.__getitem__)
    usual = _USUAL_EXIT.get(state[1:], _USUAL_EXIT["6"] if state[1:] in ("7", "8", "10") else None)
    who = "The CPUs" if ALL in asleep else numbered("CPU", map(int, asleep))
    said = f"{who} spent {percent(shares[state])} of the time asleep in {state}"
    if wake := known.get(state) or usual:
        said += f", which takes {duration(wake)}{'' if state in known else ' or more'} to leave"
    return Sleep(shares[state], wake, f"{said}.")
