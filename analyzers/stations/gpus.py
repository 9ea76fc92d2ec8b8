"""gpu: a GPU that is full or throttled, its full links, and one that is kept waiting."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from narrows.analyzers.diagnosis import Saturation, Standout, Station, Subject, WrongFix
from narrows.analyzers.evidence import ONE_GLANCE, Evidence, Lines, doubt, objection
from narrows.analyzers.graph.graph import STRANGERS
from narrows.analyzers.graph.pcie_load import gpu_link
from narrows.analyzers.graph.pcie_model import Link
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View, under
from narrows.analyzers.phrases import listed
from narrows.analyzers.stations.kind import StationKind, Trait
from narrows.analyzers.stations.survey import Survey, scaled
from narrows.analyzers.thresholds import FULL, MOST, ROOMY
from narrows.model.inventory import Gpu
from narrows.model.units import percent, quantity, size

_FASTER_CPUS = WrongFix(
    "More or faster CPUs", "A thread that waits for a GPU spins, so it looks full and is not."
)
_FASTER_GPU = WrongFix("A faster GPU", "It would wait for the same link.")
KINDS = (
    StationKind(
        "gpu",
        "GPU",
        "the GPU",
        "The host hands the GPU work as fast as it is finished, so the GPU sets the pace.",
        (Trait.DEVICE,),
        (_FASTER_CPUS,),
        "waits for",
        settled_by=("gpu.busy", "gpu.sm_active", "facts.gpu"),
        seen_in=("gpu",),
    ),
)
_FEWEST_SAMPLES = 4
_IDLE = 0.02  # of the time; a desktop or the driver's own housekeeping takes less
_HOLDS_A_PROGRAM = 300 * 2**20  # bytes; a CUDA context alone takes about this much
# Of a link's encoded rate, what large copies from pinned memory reach: one way, and both at once.
_ONE_WAY, _BOTH_WAYS = 0.82, 0.6
_USUAL_LINKS = [Link(speed, 16) for speed in (8.0, 16.0, 32.0)]
_NVLINK_YIELD = 0.8
_WORTH_SAYING = 0.1  # of a link's ceiling
_FEW_MULTIPROCESSORS = 0.4
_LITTLE_POWER = 0.35  # of its limit
_ANY_KERNEL = "That counts any kernel, however small, so part of the GPU may be idle."
_THROTTLED_BY = {"slowdown": "its board's protection", "thermal": "heat", "setting": "a setting"}
_SLOW_CLOCK = 0.7  # of the highest boost, which no GPU holds under a full load


@dataclass(frozen=True)
class _Use:
    """One GPU over the window."""

    view: View
    key: str
    gpu: Gpu
    programs: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"GPU {self.key}"

    def _figures(self, name: str) -> "pd.Series[float]":
        """Of a few listings, some are often made before the load, so the highest is taken."""
        view, metric = self.view, f"gpu.{name}"
        return view.run.frame(metric).max().dropna() if self.is_glimpsed else view.amounts(metric)

    def get(self, figure: str) -> float | None:
        return self._figures(figure).get(self.key)

    def parts(self, figure: str) -> dict[str, float]:
        return {str(name): share for name, share in under(self._figures(figure), self.key).items()}

    @cached_property
    def is_glimpsed(self) -> bool:
        return 0 < len(self.view.run.frame("gpu.busy")) < _FEWEST_SAMPLES

    @property
    def engine(self) -> str | None:
        """The video engine, where one is its busiest part."""
        engines = self.parts("codec_busy").items()
        return next((name for name, share in engines if share and share == self.busy), None)

    @cached_property
    def busy(self) -> float | None:
        """The time in which its busiest engine worked."""
        shares = (self.get("busy"), self.get("sm_active"), *self.parts("codec_busy").values())
        return max((share for share in shares if share is not None), default=None)

    @property
    def is_in_use(self) -> bool:
        return (self.busy or 0) >= _IDLE or (self.get("memory_used") or 0) >= _HOLDS_A_PROGRAM

    @property
    def link(self) -> Link | None:
        return gpu_link(self.view, self.key)


def examine(system: System, survey: Survey) -> None:
    view = system.view
    every = [_Use(view, key, gpu, _users(system)) for key, gpu in view.inventory.gpus.items()]
    measured = [one for one in every if one.busy is not None]
    if parted := [one.name for one in every if one.gpu.partitioned and one.busy is None]:
        survey.lacking = "the use of a partitioned GPU was not measured"
        said = f"MIG has partitioned {listed(parted)}."
        suggests = "A program gets only its own part, whose use nvidia-smi does not show."
        survey.stands_out.append(Standout("gpu-partitioned", said, suggests, ("gpu.sm_active",)))
    used = sorted((one for one in every if one.is_in_use), key=lambda one: -(one.busy or 0))
    full_links = [use for use in used if _rate_links(survey, use)]
    used = [one for one in used if one.busy is not None]
    for use in used:
        station = survey.add(use.key, _station(use))
        if use is used[0] and use not in full_links and (use.busy or 0) >= ROOMY:
            _report_busy(survey, use, station, used[1:])
    if used:
        survey.clear("gpu", f"The busiest, {used[0].name}, was {percent(used[0].busy or 0)} busy.")
    waiting = [one for one in used if (one.busy or 0) < ROOMY and STRANGERS not in one.programs]
    if waiting and not full_links:
        survey.stands_out.append(_starved(waiting, all_of_them=len(waiting) == len(used)))
    elif measured and not used and view.run.collector_cpu is None:
        said = "No GPU had work, or held a program's memory."
        suggests = "If the load ran meanwhile, it is not using them: check its device and driver."
        survey.stands_out.append(Standout("gpu-unused", said, suggests, ("thread.cpu",)))


def _users(system: System) -> tuple[str, ...]:
    """The work's programs that have a GPU open. None where that is not known."""
    pids, load = system.view.inventory.gpu_users, system.view.run.load
    if pids is None:
        return (STRANGERS,) if load and load.protocol in ("tcp", "udp", "disk", "memory") else ()
    open_in = set(map(str, pids))
    return tuple(one.id for one in system.path if open_in & set(one.processes)) or (STRANGERS,)


def _station(use: _Use) -> Station:
    return Station(
        "gpu",
        use.name,
        use.busy,
        1.0,
        "share",
        "time with work running on it, however little of it that work fills",
        Subject(device=use.key),
        history=use.view.history("gpu.busy", [use.key]) if use.get("busy") == use.busy else None,
        programs=use.programs,
        is_polled=True,
    )


def _report_busy(survey: Survey, use: _Use, station: Station, others: list[_Use]) -> None:
    busy = use.busy or 0.0
    said = f"{use.name} had work for {percent(busy)} of the time."
    variant, state, witnesses = _what_fills(use)
    evidence: Lines = [Evidence("ceiling", said, "gpu.busy", busy, 1.0, instance=use.key)]
    evidence += [*witnesses, *_context(use)]
    if alike := [one.name for one in others if (one.busy or 0) >= ROOMY]:
        evidence.append(f"So did {listed(alike)}.")
    if others and variant in ("small-kernels", None):
        said = "A GPU that waits for another one reads as busy too."
        variant = "waiting" if (others[-1].busy or 0) < ROOMY else variant
        evidence.append(objection(said) if variant == "waiting" else doubt(said))
    if use.link is None and (link := _usual_link_filled(use)):
        said = f"Its PCIe traffic would fill a {link.name} link, and its own link is not known."
        evidence.append(objection(said))
    if use.is_glimpsed:
        evidence.append(ONE_GLANCE)
    if busy < FULL:
        state = "has work for most of the time, and waits for the host in the rest"
    station.subject = Subject(device=use.key, variant=variant)
    saturation = Saturation.FULL if busy >= FULL else Saturation.NEAR
    survey.report(saturation, station, f"{use.name} {state}.", evidence)


def _what_fills(use: _Use) -> tuple[str | None, str, Lines]:
    """Its variant, its state in words, and what shows that. Being busy is not being full."""
    throttled, clock, top = use.parts("throttled"), use.get("hz"), use.gpu.max_hz
    is_slow = bool(clock and top and clock < _SLOW_CLOCK * top)
    for reason, cause in _THROTTLED_BY.items():
        if (share := throttled.get(reason, 0.0)) >= MOST and (is_slow or reason != "setting"):
            said = f"Its clock was held down by {cause} for {percent(share)} of the time."
            held = Evidence("ceiling", said, "gpu.throttled", share)
            return reason, f"is busy, at a clock that {cause} holds down", [held]
    if use.engine:
        return "codec", f"is held by its video {use.engine}", []
    if (share := use.get("memory_busy") or 0.0) >= FULL:
        said = f"Its memory was being read or written for {percent(share)} of the time."
        moving = Evidence("ceiling", said, "gpu.memory_busy", share, 1.0)
        return "memory", "is full, and its memory's bandwidth sets the pace", [moving]
    if (active := use.get("sm_active")) is not None:
        said = f"The mean multiprocessor had work for {percent(active)} of the time."
        if active < _FEW_MULTIPROCESSORS:
            return "small-kernels", "is always busy, with work too small to fill it", [doubt(said)]
        if active >= ROOMY:
            return "compute", "is full", [Evidence("ceiling", said, "gpu.sm_active", active, 1.0)]
        return None, "is always busy, though not all of it works", [doubt(said)]
    power, limit = use.get("power"), use.gpu.power_limit
    if throttled.get("power", 0.0) >= MOST or (power and limit and power >= ROOMY * limit):
        said = "It ran at or near its power limit, which a GPU that only waits does not."
        return "compute", "is full", [Evidence("ceiling", said, "gpu.power", power, limit)]
    if power and limit and power < _LITTLE_POWER * limit:
        return (
            "small-kernels",
            "always has work, but draws so little power that it mostly waits",
            [doubt(_ANY_KERNEL)],
        )
    return None, "always has work", [doubt(_ANY_KERNEL)]


def _context(use: _Use) -> list[str]:
    gpu, parts = use.gpu, []
    for figure, whole, unit in (("hz", gpu.max_hz, "Hz"), ("power", gpu.power_limit, "W")):
        if value := use.get(figure):
            parts.append(quantity(value, unit) + (f" of {quantity(whole, unit)}" if whole else ""))
    lines = [f"It ran at {listed(parts)}."] * bool(parts)
    if (held := use.get("memory_used")) and gpu.memory_bytes:
        lines.append(f"{size(held)} of its {size(gpu.memory_bytes)} of memory was in use.")
    return lines


def _pcie_use(use: _Use, link: Link) -> tuple[str, float, float]:
    """The busier direction's metric, its traffic, and the most that the link would carry."""
    (less, _), (more, way) = sorted(
        (use.get(f"{way}_bytes") or 0.0, way) for way in ("to_device", "to_host")
    )
    return way, more, link.encoded_rate * (_BOTH_WAYS if less >= ROOMY * more else _ONE_WAY)


def _usual_link_filled(use: _Use) -> Link | None:
    rated = ((link, *_pcie_use(use, link)) for link in _USUAL_LINKS)
    return next((link for link, _, n, most in rated if FULL * most <= n <= link.encoded_rate), None)


def _rate_links(survey: Survey, use: _Use) -> bool:
    """Whether one is full. Its copies then make the GPU read as busy."""
    stations = []
    if link := use.link:
        way, moved, ceiling = _pcie_use(use, link)
        if moved <= link.encoded_rate:  # else the link was read while it idled
            stations.append(_link(use, "pcie", f"{link.name} PCIe link", way, moved, ceiling))
    if capacity := use.gpu.nvlink_capacity:
        moved, way = max((use.get(f"{w}_bytes") or 0.0, w) for w in ("nvlink_rx", "nvlink_tx"))
        stations.append(_link(use, "gpu", "NVLink", way, moved, _NVLINK_YIELD * capacity))
    for station in stations:
        share = station.utilization or 0.0
        if share >= _WORTH_SAYING:
            survey.add(f"{use.key}/link", station)
        if share >= ROOMY:
            said = (
                f"It carried {quantity(station.used, 'B/s')} one way: {percent(share)} of the "
                f"{quantity(station.ceiling, 'B/s')} that such a link reaches."
            )
            shown = Evidence("set ceiling", said, "gpu.to_device_bytes", share, 1.0)
            state = "full" if share >= FULL else "nearly full"
            summary = f"{use.name} waits for its copies: {station.where} is {state}."
            saturation = Saturation.FULL if share >= FULL else Saturation.NEAR
            survey.report(saturation, station, summary, [shown, *_context(use)])
    return any(station.saturation for station in stations)


def _link(use: _Use, kind: str, name: str, way: str, moved: float, ceiling: float) -> Station:
    ceiling = max(ceiling, moved)
    return Station(
        kind,
        f"the {name} of {use.name}",
        moved,
        ceiling,
        "B/s",
        "what large copies reach on such a link, by published measurements",
        Subject(device=use.key, variant="nvlink" if kind == "gpu" else None),
        history=scaled(use.view.history(f"gpu.{way}_bytes", [use.key]), 1 / ceiling),
        programs=use.programs,
        is_polled=True,
        tempting=(_FASTER_GPU, _FASTER_CPUS),
    )


def _starved(waiting: list[_Use], all_of_them: bool) -> Standout:
    use, others = waiting[-1], [one.name for one in waiting[:-1]]
    samples = use.view.run.frame("gpu.busy").get(use.key)
    who = f"{use.name}'s video {use.engine}" if use.engine else use.name
    worked = f"had work for only {percent(use.busy or 0)} of the time"
    parts = [f"{who} {worked if use.busy else 'held a program and had no work'}"]
    if samples is not None and not use.is_glimpsed and use.view.run.collector_cpu is None:
        idle = int((samples == 0).sum())
        parts += [f"had none in {idle} of {samples.count()} samples"] * (0 < idle < len(samples))
    throttled = use.parts("throttled")
    parts += ["was not throttled"] * (bool(throttled) and max(throttled.values()) < _IDLE)
    said = listed(parts) + (f"; {listed(others)} waited too." if others else ".")
    suggests = (
        "It waits for the host: for a loader's thread, the disk, or a program that hands it little "
        "at a time."
        if all_of_them
        else "The work is spread unevenly over the GPUs, or they take it in turns."
    )
    asks = ("gpu.busy", "thread.cpu", "cpu.idle", "disk.queue")
    return Standout("gpu-starved", said, suggests, asks, explains=True)
