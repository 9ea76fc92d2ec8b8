"""memory, where an experiment shows it: this needs no hardware counters."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence
from narrows.analyzers.graph.experiments import busiest, is_slower
from narrows.analyzers.graph.system import System
from narrows.analyzers.stations.survey import Survey


def examine(system: System, survey: Survey) -> None:
    reading, program = system.reading, busiest(system.programs)
    if reading is None or program is None or reading.busy_with in ("sharing", "misses"):
        return
    if reading.busy_with != "bandwidth":
        survey.clear("memory", reading.summary)
        return
    station = Station(
        "memory",
        "memory",
        None,
        None,
        "B/s",
        "an experiment found it, and no counter",
        Subject(variant="bandwidth"),
        signs=["found by experiment"],
        programs=(program.id,),
    )
    # Otherwise only the neighbour slowed, or the threads are merely known to share something.
    proved = reading.experiment.kind == "memory" and is_slower(reading.experiment)
    evidence = Evidence("experiment" if proved else "contrast", reading.measured, "experiments")
    survey.report(Saturation.FULL, survey.add("pressed", station), reading.summary, [evidence])
