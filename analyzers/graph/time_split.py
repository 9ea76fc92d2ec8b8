"""Where the time of one operation goes: by Little's law, the number waiting over the rate."""

from narrows.analyzers.diagnosis import Program, TimePart, Work
from narrows.analyzers.graph.tiers import Tier
from narrows.analyzers.graph.waits import HOLDING
from narrows.model.units import duration

_LEAST_SHOWN = 0.005  # of an operation's time
Counts = dict[tuple[str, str], float]  # operations, by cause and program


def split_operation(work: Work, path: list[Program], tiers: list[Tier]) -> list[TimePart]:
    served = tiers or any(one.waits for one in path if one.role == "server")
    if not (work.counts_operations and (rate := work.attempted) and served):
        return []
    counts: Counts = {}
    for program in path:
        if not any(tier.program is program for tier in tiers):
            counts |= _by_threads(program)
    for tier in tiers:
        counts |= _within(tier)
    seen = sum(counts.values())
    # A paced load leaves its connections idle, and is slower than they allow.
    paced = work.offered and "mean" in work.latency
    whole = rate * work.latency["mean"] if paced else work.in_flight or seen
    scale = min(whole / seen, 1.0) if seen else 1.0
    parts = [TimePart(cause, name, n * scale / rate) for (cause, name), n in counts.items()]
    parts.append(TimePart("elsewhere", None, (whole - seen * scale) / rate))
    shown = (part for part in parts if part.seconds > _LEAST_SHOWN * whole / rate)
    return sorted(shown, key=lambda part: -part.seconds)


def _by_threads(program: Program) -> Counts:
    return {(cause, program.name): program.waits.get(cause, 0.0) for cause in HOLDING}


def _within(tier: Tier) -> Counts:
    """The hops say how much it holds. Its threads only divide that."""
    served, threads = tier.held - tier.queued, _by_threads(tier.program) if tier.program else {}
    seen = sum(threads.values())
    scale = min(served / seen, 1.0) if seen else 0.0
    return {
        **{key: count * scale for key, count in threads.items()},
        ("queue", tier.name): tier.queued,
        ("output" if tier.blocked_on_output else "inside", tier.name): served - seen * scale,
    }


def share_of_time(parts: list[TimePart], work: Work, what: str, own: list[TimePart]) -> list[str]:
    """As "Of 4.1 ms for each transaction, 3.2 ms is the commit." Empty if that is not known."""
    whole, part = (duration(sum(one.seconds for one in these)) for these in (parts, own))
    return [f"Of {whole} for each {work.unit.removesuffix('/s')}, {part} is {what}."] * bool(own)
