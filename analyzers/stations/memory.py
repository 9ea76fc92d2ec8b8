"""memory: full channels, or banks that keep closing each other's pages."""

from dataclasses import dataclass, replace

import pandas as pd

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, Shows
from narrows.analyzers.graph.memory_ceiling import (
    METRICS,
    Ceiling,
    Traffic,
    ceiling_of,
    memory_traffic,
)
from narrows.analyzers.graph.memory_latency import latency_of
from narrows.analyzers.graph.stalls import stall_evidence
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View, under
from narrows.analyzers.stations.kind import STALLED_CPUS, StationKind, Trait
from narrows.analyzers.stations.survey import Survey, scaled
from narrows.analyzers.thresholds import BANK_CONFLICTS, MOST
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "memory",
        "Memory bandwidth",
        "memory bandwidth",
        "The CPUs ask for data faster than the memory can deliver it. They look busy, but much "
        "of that time is waiting.",
        (Trait.FABRIC,),
        (STALLED_CPUS, WrongFix("More memory in the same channels", "Capacity adds no bandwidth.")),
        "waits for",
        inflates=(Trait.FULL_CPU,),
        seen_in=("core", "memory"),
        set_by="memory",
    ),
)
_CACHE_LINE = 64
# This close to the top of the range, it no longer matters where in it the ceiling lies.
_AT_THE_TOP = 0.95
# Scattered accesses fill a channel sooner than any benchmark, so room is certain only below this
# share of the range's bottom.
_CLEAR_OF_THE_RANGE = 0.85
# Under this share of the range's top, the memory could as well be half empty.
_WORTH_NAMING = 0.6
# Less than this to another tier of memory, in B/s, is housekeeping.
_BUSY_TIER = 1e8


@dataclass
class _Rated:
    station: Station
    traffic: Traffic
    ceiling: Ceiling

    @property
    def moved(self) -> str:
        low, _, high = (quantity(rate, "B/s") for rate in self.ceiling.rate)
        return (
            f"The {self.station.where} moved {quantity(self.traffic.used, 'B/s')}, and fills "
            f"between {low} and {high} ({self.ceiling.basis})."
        )


def examine(system: System, survey: Survey) -> None:
    everywhere = memory_traffic(system.view)
    rated = [one for traffic in everywhere if (one := _rate(system, survey, traffic, everywhere))]
    tiers = _other_tiers(system.view, survey)
    if rated:
        fullest = max(rated, key=lambda one: one.traffic.used / one.ceiling.rate.middle)
        _judge(system, survey, fullest, all_seen=len(rated) == len(everywhere) and not tiers)
    elif everywhere:
        _judge_by_latency(system, survey, max(everywhere, key=lambda traffic: traffic.used))


def _rate(
    system: System, survey: Survey, traffic: Traffic, everywhere: list[Traffic]
) -> _Rated | None:
    view, socket = system.view, traffic.socket
    station = Station(
        "memory",
        "memory" if socket is None else f"memory of socket {socket}",
        traffic.used,
        None,
        "B/s",
        "the DIMMs' speed and population are not known",
        Subject(socket=socket, variant="bandwidth"),
    )
    survey.add(traffic.name, station)
    ceiling = ceiling_of(view, traffic, everywhere)
    if ceiling is None or not ceiling.rate.middle:
        return None
    if ceiling.disproved_by(traffic.used):
        what = "peak rate" if ceiling.peak else "measured ceiling"
        survey.warnings.append(f"The {station.where} reads above its {what}, and was not judged.")
        return None
    station.ceiling = max(ceiling.rate.middle, traffic.used)
    station.ceiling_range = ceiling.rate.low, max(ceiling.rate.high, traffic.used)
    station.ceiling_basis, station.ceiling_source = ceiling.basis, ceiling.source
    station.signs += ceiling.signs
    station.history = scaled(_history(view, traffic), 1 / station.ceiling)
    return _Rated(station, traffic, ceiling)


def _history(view: View, traffic: Traffic) -> "pd.Series[float] | None":
    keys = [f"{traffic.name}/{channel}" for channel in traffic.channels.index]
    reads, writes, whole = (view.history(metric, keys) for metric in METRICS)
    parts = [part for part in (reads, writes) if part is not None]
    if whole is None and parts:
        return pd.concat(parts, axis=1).sum(axis=1, min_count=1)
    return whole


def _other_tiers(view: View, survey: Survey) -> bool:
    """Persistent memory, HBM and CXL have ceilings of their own, which are not known."""
    rates = view.rates("memory.tier_bytes")
    busy = rates[rates >= _BUSY_TIER]
    for key, rate in busy.items():
        name, _, tier = str(key).partition("/")
        where = f"{tier} of socket {name}" if name.isdecimal() else tier
        survey.add(str(key), Station("memory", where, rate, None, "B/s", "its speed is not known"))
        survey.hints.append(f"The {where} moved {quantity(rate, 'B/s')}, and may have been full.")
    return not busy.empty


def _judge(system: System, survey: Survey, rated: _Rated, all_seen: bool) -> None:
    station, used, (low, middle, high) = rated.station, rated.traffic.used, rated.ceiling.rate
    latency = latency_of(system.view, rated.traffic.name)
    queued, unqueued = bool(latency and latency.queued), bool(latency and latency.unqueued)
    conflicts = _conflict_rate(system.view, rated.traffic)
    figures = [rated.moved, *([latency.sentence] if latency else [])]
    if conflicts is not None:
        figures.append(f"{percent(conflicts)} of accesses had to close another page in their bank.")
    stalls = stall_evidence(system)
    at_the_top = used >= _AT_THE_TOP * high and not rated.ceiling.may_be_higher
    loaded, near = used >= MOST * middle, used >= _CLEAR_OF_THE_RANGE * low
    banks = loaded and (conflicts or 0) >= BANK_CONFLICTS and bool(stalls)
    if at_the_top or (queued and used >= low):
        saturation = Saturation.FULL
    elif (used >= low and not unqueued) or (queued and loaded) or banks:
        # With CPU time to spare, it can still hold up the devices' transfers.
        holds = system.cpu_bound is not False or used >= middle or queued or banks
        saturation = Saturation.FULL if holds else Saturation.PARTLY
    elif (
        near
        and used >= _WORTH_NAMING * high
        and stalls
        and not unqueued
        and system.cpu_bound is None
    ):
        saturation = Saturation.NEAR
    else:
        certain = used < low and (unqueued or not (near or queued or rated.ceiling.may_be_lower))
        if certain and all_seen:
            survey.clear("memory", " ".join(figures[:2] if latency else figures[:1]))
        else:
            survey.hints += figures
        return
    if banks and used < middle:
        station.subject = replace(station.subject, variant="banks")
    if queued and latency:
        station.signs.append(f"reads take {latency.nanoseconds}")
    shows: Shows = "set ceiling" if at_the_top and not unqueued else "ceiling"
    evidence: Lines = [Evidence(shows, rated.moved, _counted_by(system.view), used, high)]
    if latency and queued and used >= low:
        evidence.append(Evidence("queue", "", "memory.latency", latency.seconds, latency.idle[1]))
    _accuse(survey, station, saturation, [*evidence, *figures[1:], *stalls], certain=at_the_top)


def _judge_by_latency(system: System, survey: Survey, traffic: Traffic) -> None:
    station = next(one for one in survey.stations if one.id == f"memory:{traffic.name}")
    latency = latency_of(system.view, traffic.name)
    moved = f"The {station.where} moved {quantity(traffic.used, 'B/s')}"
    evidence = [f"{moved}, against an unknown ceiling.", *([latency.sentence] if latency else [])]
    if latency and latency.queued and (stalls := stall_evidence(system)):
        queue = Evidence("queue", "", "memory.latency", latency.seconds, latency.idle[1])
        _accuse(survey, station, Saturation.FULL, [*evidence, queue, *stalls], certain=False)
    else:
        survey.hints += evidence


def _conflict_rate(view: View, traffic: Traffic) -> float | None:
    conflicts = under(view.rates("memory.conflicts"), traffic.name)
    accesses = traffic.channels.reindex(conflicts.index).sum() / _CACHE_LINE
    return float(conflicts.sum() / accesses) if accesses else None


def _counted_by(view: View) -> str:
    return next(name for name in METRICS if name in view.run.tables)


def _accuse(
    survey: Survey, station: Station, saturation: Saturation, evidence: Lines, certain: bool
) -> None:
    if station.subject.variant == "banks":
        state = "has too few banks for this load"
    else:
        hedge = "may be" if saturation is Saturation.NEAR else "is" if certain else "is likely"
        state = f"{hedge} out of bandwidth"
    summary = f"The {station.where} {state}, and the CPUs wait on it."
    survey.report(saturation, station, summary, evidence)
