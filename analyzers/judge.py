"""Choose the verdict among the suspects, and say how sure it is."""

from narrows.analyzers.case import Case, Rank, Suspect
from narrows.analyzers.diagnosis import Confidence, Kind, RuledOut, Verdict
from narrows.analyzers.kinds import CPU_KINDS, KIND_NAMES
from narrows.analyzers.phrases import listed
from narrows.analyzers.stalls import stall_evidence
from narrows.analyzers.thresholds import FULL, MOSTLY, ROOMY, SMALL_PACKET, STALLED_CPI
from narrows.analyzers.throughput import offered_is_met
from narrows.analyzers.undecided import (
    no_suspect,
    offered_load_met,
    stalled_on_something,
    too_short,
)
from narrows.model.units import percent, quantity

_DROPS: frozenset[Kind] = frozenset({"ring-overflow", "socket-buffer", "loss"})
_FABRIC: frozenset[Kind] = frozenset({"interconnect", "memory"})
_ORDER: tuple[Confidence, ...] = ("high", "medium", "low")


def judge(case: Case) -> Verdict:
    if short := too_short(case):
        return short
    if offered_is_met(case.throughput):
        return offered_load_met(case)
    suspects = sorted(case.suspects, key=_precedence)
    if not suspects or (suspects[0].rank == Rank.WEAK and case.pointers):
        return no_suspect(case)
    verdict = suspects[0].verdict
    if verdict.kind == "cpu" and _fabric_unmeasured(case) and _cpi(case) >= STALLED_CPI:
        return stalled_on_something(case, verdict)
    for other in suspects[1:]:
        if other.verdict.kind != verdict.kind:
            _weigh_rival(case, verdict, other)
    if verdict.kind in CPU_KINDS:
        _explain_cpu_time(case, verdict)
    _check_steadiness(case, verdict)
    if not case.load_seen and verdict.kind in CPU_KINDS:
        _at_most(verdict, "medium")
    if case.throughput.offered:
        value, offered = (
            quantity(rate, case.throughput.unit)
            for rate in (case.throughput.value, case.throughput.offered)
        )
        verdict.evidence.append(f"The load reached {value} of the {offered} offered.")
    return verdict


def ruled_out(case: Case, verdict: Verdict) -> list[RuledOut]:
    """One reason for each kind that was examined and is not the verdict."""
    reasons = {entry.kind: entry for entry in case.ruled_out if entry.kind != verdict.kind}
    return [reasons[kind] for kind in KIND_NAMES if kind in reasons]


def _precedence(suspect: Suspect) -> tuple[int, int, float]:
    resource = suspect.verdict.resource
    use = resource.utilization if resource else None
    return suspect.rank, _ORDER.index(suspect.verdict.confidence), -(use or 0.0)


def _cpi(case: Case) -> float:
    return case.efficiency.cpi or case.efficiency.kernel_cpi or 0.0


def _fabric_unmeasured(case: Case) -> bool:
    cleared = {entry.kind for entry in case.ruled_out}
    return "memory" not in cleared or not ("interconnect" in cleared or case.view.one_socket)


def _at_most(verdict: Verdict, ceiling: Confidence) -> None:
    verdict.confidence = max(verdict.confidence, ceiling, key=_ORDER.index)


def _is_symptom(kind: Kind, cause: Kind) -> bool:
    if kind in _DROPS:
        return True
    if kind in CPU_KINDS:
        return cause in {*CPU_KINDS, *_FABRIC, "lock", "cpu-contention", "cpu-quota"}
    return kind == "cpu-contention" and cause in ("cpu-quota", "irq-cpu", "ring-imbalance")


def _weigh_rival(case: Case, verdict: Verdict, other: Suspect) -> None:
    rival = other.verdict
    if _is_symptom(rival.kind, verdict.kind):
        case.clear(
            rival.kind, f"{rival.evidence[0]} That follows from the limit; it is not the cause."
        )
    elif other.rank == Rank.WEAK:
        case.clear(rival.kind, f"{rival.evidence[0]} The evidence for the verdict is stronger.")
    else:
        _at_most(verdict, "medium")
        name = KIND_NAMES[rival.kind]
        verdict.evidence.append(f"A second limit is just as close: {name}, {rival.where}.")
        case.ruled_out = [entry for entry in case.ruled_out if entry.kind != rival.kind]


def _explain_cpu_time(case: Case, verdict: Verdict) -> None:
    port = case.ports[0] if case.ports else None
    speed = case.view.nic(port.nic).speed if port else None
    if port and port.packets and port.packets > 1e4 and port.frame_bytes < SMALL_PACKET:
        room = f", only {percent(port.wire_bits / speed)} of its bit rate" if speed else ""
        verdict.evidence.append(
            f"Packet rate is the cost, not bandwidth: {port.nic} handled "
            f"{quantity(port.packets, 'packets/s')} of {port.frame_bytes:.0f} bytes{room}."
        )
    if case.cpu_time:
        parts = [f"{name} {percent(share)}" for name, share in list(case.cpu_time.items())[:3]]
        verdict.evidence.append(f"The profile's largest shares of busy time: {listed(parts)}.")
    if (stalls := stall_evidence(case)) and _fabric_unmeasured(case):
        # Busy CPUs that are stalled may be the symptom of something that was not measured.
        _at_most(verdict, "medium")
        verdict.evidence.append(f"{stalls[0]} Memory and socket links were not both measured.")


def _check_steadiness(case: Case, verdict: Verdict) -> None:
    """The true limit stays at its ceiling; something that is only sometimes full is less sure."""
    resource, window = verdict.resource, case.view.window
    if resource is None or resource.history is None or window is None:
        return
    times = resource.history.index
    inside = resource.history[(times > window.start) & (times <= window.end)].dropna()
    if len(inside) < 4 or not resource.utilization:
        return
    steady = int((inside >= FULL * min(resource.utilization, 1.0)).sum())
    if steady < MOSTLY * len(inside):
        _at_most(verdict, "medium")
        verdict.evidence.append(f"It was at that level in only {steady} of {len(inside)} samples.")
    elif steady >= ROOMY * len(inside) and len(verdict.evidence) < 4:
        verdict.evidence.append(f"The limit held in {steady} of {len(inside)} samples.")
