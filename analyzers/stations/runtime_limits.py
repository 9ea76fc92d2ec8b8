"""thread: a runtime lets only so many of a process's threads run at once, as the GIL does."""

from narrows.analyzers.diagnosis import Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence, Lines
from narrows.analyzers.graph.system import System
from narrows.analyzers.phrases import counted
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.stations.threads import room_beside
from narrows.model.units import number


def examine(system: System, survey: Survey) -> None:
    for insides in system.insides:
        full, limit, lanes = insides.full_processes, insides.runtime_limit, insides.lanes
        if not (full and limit and lanes):
            continue
        used = sum(insides.process_cpu[key] for key in full) / len(full)
        room, beside = room_beside(system, round(lanes * len(full)), used * len(full))
        if not room:
            continue
        name, allowed = insides.name, counted(round(lanes), "CPU")
        station = Station(
            "thread",
            f"{name}, under {limit.name}",
            min(used, lanes),
            lanes,
            "CPUs",
            f"all that {limit.name} lets one process use",
            Subject(variant="runtime"),
            programs=insides.users,
        )
        subject = name if len(full) == 1 else f"Each of {len(full)} processes of {name}"
        said = f"{subject} used {used:.2f} CPUs, of the {number(lanes)} that {limit.name} allows."
        evidence: Lines = [Evidence("set ceiling", said, "process.cpu", used, lanes)]
        if waiting := insides.parts("runtime.threads").get(limit.waiters):
            said = f"On average {number(waiting)} of its threads were waiting for {limit.name}."
            evidence.append(Evidence("queue", said, "runtime.threads", waiting, basis="sampled"))
        each = "" if len(full) == 1 else " for each process"
        summary = f"{name} is held to {allowed}{each} by {limit.name}, and cannot use the others."
        survey.report(Saturation.FULL, survey.add(name, station), summary, evidence + beside)
