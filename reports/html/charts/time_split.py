"""Where the time of one request or transaction goes."""

from narrows.analyzers.diagnosis import Diagnosis, TimePart, Verdict
from narrows.analyzers.phrases import listed
from narrows.analyzers.stations import has_trait
from narrows.analyzers.stations.kind import Trait
from narrows.model.units import duration, percent
from narrows.reports.hop_text import ends
from narrows.reports.html.charts.shapes import Bar, Bars, Figure
from narrows.reports.work_text import operation

MAX_PARTS = 7
_UNLIKE = 1.25  # times the load tool's mean, from where a reader would wonder
_DOING = {
    "running": "running",
    "cpu": "waiting for a CPU",
    "lock": "waiting for a lock",
    "disk": "waiting for the disk",
    "commit": "waiting for a commit",
    "memory": "waiting for memory",
    "output": "waiting to write its output",
    "queue": "queued for its turn",
    "inside": "its own time",
    "elsewhere": "In transit, or in a socket's queue",
}
# A runtime's own lock or pause looks like any other sleep, so only the verdict can name it.
_BY_VARIANT: dict[tuple[str, str | None], dict[str, str]] = {
    ("app-lock", "spinning"): {
        "running": "working, or fighting for the lock",
        "cpu": "kept off a CPU by the fight for the lock",
    },
    ("dependency", "standby"): {"lock": "waiting for the standby"},
    ("pool", "serial"): {"queue": "queued behind a lock or a pool of one"},
}
_BY_VERDICT = {
    "app-lock": {"queue": "queued behind the lock", "inside": "asleep, probably for the lock"},
    "nfs": {"disk": "waiting for NFS or a disk"},
    "gc": {"queue": "queued behind the collector", "lock": "stopped, or waiting for a lock"},
}


def time_split_figure(diagnosis: Diagnosis) -> Figure | None:
    """None for the time of failures, or of stalls, which a mean gives to whoever waits."""
    parts, work = diagnosis.time_per_operation, diagnosis.work
    whole = sum(part.seconds for part in parts)
    if not whole or diagnosis.verdict.kind == "errors" or diagnosis.tail_cause:
        return None
    noun = operation(work.unit)
    rows = [
        Bar(
            _label(part, diagnosis.verdict),
            [part.seconds / whole],
            percent(part.seconds / whole),
            duration(part.seconds),
        )
        for part in parts[:MAX_PARTS]
    ]
    timed = any(hop.latency for hop in diagnosis.hops)
    source = (
        "the calls between the programs, and " * timed + "samples of what each thread was doing"
    )
    caption = f"{_by_tier(diagnosis)}These are means, from {source}."
    if not timed and any(part.cause == "elsewhere" for part in parts):
        caption += (
            f" A {noun} that is in transit is in no thread's hands: it is on the "
            "network, in a socket's queue, or held back by a pause in the client."
        )
        queued = parts[0].cause == "elsewhere" and has_trait(
            diagnosis.verdict.kind, Trait.FULL_CPU, Trait.WITHHELD_CPU
        )
        if queued and (work.in_flight or 0) > 1:
            caption += (
                f" With {work.in_flight:,.0f} in flight, each mostly waits for its turn at the "
                "limit, so lifting the limit shortens this part too."
            )
    if (mean := work.latency.get("mean")) and whole > _UNLIKE * mean:
        caption += (
            f" The parts add up to {duration(whole)}, and the load tool's own mean is "
            f"{duration(mean)}. A tool does not time its own pauses, and may leave out a {noun} "
            "that timed out or was never answered."
        )
    elif mean and mean > _UNLIKE * whole:
        caption += (
            f" The load tool's own mean, {duration(mean)}, is higher than their sum. Some tools, "
            f"such as wrk, also count the {noun}s that a stall kept them from sending."
        )
    return Figure(f"How the time of one {noun} divides", caption, Bars(rows))


def _by_tier(diagnosis: Diagnosis) -> str:
    tiers = dict.fromkeys(ends(diagnosis, hop)[1] for hop in diagnosis.hops if hop.latency)
    parts = diagnosis.time_per_operation
    times = {name: sum(part.seconds for part in parts if part.program == name) for name in tiers}
    each = [f"{duration(time)} in {name}" for name, time in times.items() if time]
    return f"By tier, that is {listed(each)}. " if len(each) > 1 else ""


def _label(part: TimePart, verdict: Verdict) -> str:
    doing = _DOING.get(part.cause, f"waiting ({part.cause})")
    if verdict.program in (part.program, None):
        doing = _BY_VERDICT.get(verdict.kind, {}).get(part.cause, doing)
        doing = _BY_VARIANT.get((verdict.kind, verdict.subject.variant), {}).get(part.cause, doing)
    return f"{part.program}, {doing}" if part.program else doing
