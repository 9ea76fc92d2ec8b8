"""rate-limit: a program that answers calls at a set rate, and makes the rest wait."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.system import System
from narrows.analyzers.stations.survey import Survey
from narrows.model.units import duration, number


def examine(system: System, survey: Survey) -> None:
    for tier in system.tiers:
        if tier.set_rate is None or tier.cap:
            continue
        rate = number(tier.set_rate)
        station = Station(
            "rate-limit",
            f"{tier.name}, {rate} calls a second",
            min(tier.rate, tier.set_rate),
            tier.set_rate,
            "calls/s",
            "the round rate at which its answers came",
            Subject(hop=tier.busiest.id, variant="calls"),
            programs=(tier.program.id,) if tier.program else (),
        )
        exact = f"Its answers kept to {rate} a second by the clock, which a pool's would not."
        waited = (
            f"The first calls took {duration(tier.unqueued_seconds or 0)}, and later ones "
            f"{duration(tier.busiest.latency['mean'])}, with {number(tier.queued)} waiting in it."
        )
        evidence: Lines = [
            Evidence("ceiling", exact, "hop.calls", tier.rate, tier.set_rate),
            Evidence("queue", waited, "hop.in_flight", tier.queued),
            doubt("The setting itself was not read."),
        ]
        summary = f"{tier.name} lets just {rate} calls a second through, and delays the rest."
        survey.report(Saturation.FULL, survey.add(tier.name, station), summary, evidence)
