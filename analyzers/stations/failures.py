"""errors: much of the work failed, so the run does not measure what it was meant to."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject, WrongFix
from narrows.analyzers.evidence import Evidence, Lines, doubt
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.work import succeeded_share
from narrows.analyzers.stations.kind import StationKind, Trait
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import MOST
from narrows.model.units import percent, quantity

KINDS = (
    StationKind(
        "errors",
        "Failed work",
        "failed work",
        "Failures are quicker than answers, so the rate and the latency of this run flatter the "
        "server.",
        (Trait.SOFTWARE, Trait.FIRM),
        (WrongFix("More workers or CPUs", "They would only turn the work away faster."),),
        # Turning work away is cheap but not free, so a closed loop of failures fills something.
        explains=(
            Trait.FULL_CPU,
            Trait.DROPS,
            "cpu-quota",
            "line-rate",
            "round-trip",
            Trait.BACKS_UP,
        ),
        explained_by=("connections", "memory-capacity"),
    ),
)
# A hard test loses a few percent. Past a tenth, its rate and latency describe the failures too.
_MUCH_FAILED = 0.1
_WORTH_A_WARNING = 0.01


def examine(system: System, survey: Survey) -> None:
    work, load = system.work, system.view.run.load
    if load is None or not (work.counts_operations or work.is_job) or load.protocol == "udp":
        return
    failed = work.failed or 0.0
    if failed < _MUCH_FAILED:
        if failed >= _WORTH_A_WARNING and system.view.host_times:
            survey.warnings.append(f"{percent(failed)} of the work failed, and is not counted.")
        return
    station = Station(
        "errors",
        f"the work of {work.source}",
        failed,
        None,
        "share",
        "failures have no ceiling",
        Subject(variant="job" if work.is_job else "operations"),
        signs=[f"{percent(failed)} failed"],
        scales=False,
    )
    survey.add("work", station)
    if work.is_job:
        summary = "The run is not valid: the job failed, so its elapsed time means nothing."
        said = f"{work.source} ended with exit status {load.exit_status}."
        survey.report(Saturation.FULL, station, summary, [_failed(said, failed)])
        return
    said = f"{percent(failed)} of the work failed; {quantity(work.rate, work.unit)} succeeded."
    evidence: Lines = [_failed(said, failed)]
    if load.loss_doubt:
        evidence.append(doubt(load.loss_doubt))
    if succeeded_share(load) < 1:
        stated = quantity(load.operations_per_second, work.unit)
        evidence.append(f"The {stated} that {work.source} reports includes the failures.")
    summary = (
        f"The run is not valid: {percent(failed)} of its work failed, and nothing explains it."
    )
    # Whatever is full makes work time out. Only a refusal needs a cause of its own.
    if (load.timeouts or 0) >= MOST * failed:
        evidence.append("Most of the failures were timeouts, so something was too slow to answer.")
        survey.warnings.append(f"{percent(failed)} of the work failed, mostly by timing out.")
        survey.report(Saturation.NEAR, station, summary, evidence)
    else:
        survey.report(Saturation.FULL, station, summary, evidence)


def _failed(sentence: str, share: float) -> Evidence:
    """The load's own count of failures needs no second source."""
    return Evidence("set ceiling", sentence, "load.operations", share, _MUCH_FAILED)
