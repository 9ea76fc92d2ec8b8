"""rate-limit: a server that answers calls at a set rate, or a job that paces its own."""

from narrows.analyzers.diagnosis import Program, Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.system import System
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import ROOMY
from narrows.model.units import duration, number, percent


def examine(system: System, survey: Survey) -> None:
    _limited_servers(system, survey)
    for program in system.path if system.is_job and not system.cpu_bound else ():
        if program.in_load and (program.calls or program.calls_out):
            _paced_job(survey, program)


def _paced_job(survey: Survey, program: Program) -> None:
    """Only if no thread waits for anything else, since a runtime's own threads sleep so too."""
    asleep = program.waits.get("timer", 0.0)
    at_work = sum(program.waits.values()) - program.waits.get("idle", 0.0)
    if asleep < ROOMY or at_work - asleep > 1 - ROOMY:
        return
    basis, subject = "it chooses its own pace", Subject(variant="sleeps")
    station = Station(
        "rate-limit", f"the pauses of {program.name}", None, None, "share", basis, subject
    )
    station.scales, station.programs = False, (program.id,)
    said = f"{program.name} slept on a timer for {percent(asleep / at_work)} of its time."
    evidence = [Evidence("queue", said, "process.time", asleep, basis="sampled")]
    summary = f"{program.name} sleeps between its pieces of work, and waits for nothing else."
    survey.report(Saturation.WAITED_FOR, survey.add(program.name, station), summary, evidence)


def _limited_servers(system: System, survey: Survey) -> None:
    for tier in system.tiers:
        if tier.set_rate is None or tier.cap:
            continue
        rate = number(tier.set_rate)
        station = Station(
            "rate-limit",
            f"{tier.name}, {rate} calls a second",
            tier.set_rate,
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
