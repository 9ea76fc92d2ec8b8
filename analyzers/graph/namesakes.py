"""Tell apart the services that share a name, as one JVM does with another that it calls."""

import re
from collections.abc import Collection

from narrows.analyzers.graph.roles import Member
from narrows.model.hops import Hop


def inner_services(namesakes: list[Member], hops: Collection[Hop]) -> dict[int | None, str]:
    """The processes that only their namesakes call, each with its tier's port or socket."""
    own = {member.pid for member in namesakes}
    inner = [hop for hop in hops if own.intersection(hop.callers)]
    outer = [hop for hop in hops if (hop.callers or hop.caller_addresses) and hop not in inner]
    unplaced = own & (_callees(inner) - _callees(outer))
    found: dict[int | None, str] = {}
    while tier := [h for h in inner if unplaced & {*h.callees} and not unplaced & {*h.callers}]:
        address = min(hop.address for hop in tier)
        port = re.split("[:/]", address)[-1]
        label = address if port in found.values() else port  # containers may all use one port
        found |= dict.fromkeys(unplaced & _callees(tier), label)
        unplaced -= found.keys()
    helpers = {one.pid: found[one.facts.parent] for one in namesakes if one.facts.parent in found}
    return helpers | found


def _callees(hops: list[Hop]) -> set[int]:
    return {pid for hop in hops for pid in hop.callees}
