"""What would fill next, were the limit lifted."""

from narrows.analyzers.diagnosis import NextLimit, Resource, Throughput, Verdict
from narrows.analyzers.kinds import CPU_KINDS
from narrows.analyzers.thresholds import FULL

# Below this use, a resource's figure is mostly background, and scaling it up means nothing.
_LEAST_USE = 0.02


def next_limit(
    verdict: Verdict, resources: list[Resource], throughput: Throughput
) -> NextLimit | None:
    if verdict.kind == "unknown":
        return None
    others = [
        resource
        for resource in resources
        if resource.scales
        and (resource.utilization or 0) >= _LEAST_USE
        and not goes_with(verdict, resource)
    ]
    fullest = max(others, key=lambda resource: resource.utilization or 0, default=None)
    found = None
    if fullest:
        at = throughput.value / min(fullest.utilization or 1, 1) if throughput.value else None
        found = NextLimit(fullest.kind, fullest.where, at)
    offered = throughput.offered if verdict.kind != "none" else None
    if offered and (found is None or found.at is None or offered < found.at):
        return NextLimit("none", "the offered load", offered)
    return found


def goes_with(verdict: Verdict, resource: Resource) -> bool:
    """Whether lifting the limit would relieve this resource too."""
    limit, other = verdict.subject, resource.subject
    if resource is verdict.resource:
        return True
    if verdict.kind == "none":
        return False
    if resource.kind == verdict.kind and (resource.utilization or 0) >= FULL * (
        (verdict.resource.utilization if verdict.resource else None) or 1
    ):
        return True
    if verdict.kind in ("interconnect", "memory", "lock"):
        return resource.kind in CPU_KINDS  # their busy time is mostly the waiting
    if verdict.kind == "cpu" and limit.variant is None:
        return resource.kind in CPU_KINDS
    if verdict.kind == "cpu-contention":
        return resource.kind == "cpu"  # its figure includes the rivals
    same_cpus = bool(other.cpus) and set(other.cpus) <= set(limit.cpus)
    whole_host = resource.kind == "cpu" and other.variant is None
    return {verdict.kind, resource.kind}.issubset(CPU_KINDS) and same_cpus and not whole_host
