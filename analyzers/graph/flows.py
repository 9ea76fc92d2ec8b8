"""TCP's counters, round trip and resent segments, over all connections."""

from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View
from narrows.model.workload import Load

_USUAL_SEGMENT = 1448
_FEWEST_RESENT = 16  # Linux sends one stuck segment again up to 15 times


def tcp_counter(view: View, name: str) -> float:
    """Over this network namespace and the others that the work passes through."""
    others = view.amounts("container.counter")
    theirs = sum(rate for key, rate in others.items() if str(key).endswith(f"/{name}"))
    return (view.amount("net.counter", name) or 0.0) + theirs


def network_time(system: System) -> float:
    """A typical connection's time on the network, or 0 where none was seen.

    A client's smoothed round trip includes the server's time, since the answer carries the
    acknowledgement. Only a server's own, or the shortest, is the network's.
    """
    if trips_seen := [hop.network_seconds for hop in system.first_hops if hop.network_seconds]:
        return max(trips_seen)
    view, servers = system.view, [one for one in system.path if one.role == "server"]
    pids = {key for server in servers if not server.calls for key in server.processes}
    own = [key for key, flow in view.inventory.flows.items() if str(flow.pid) in pids]
    trips = view.rates("flow.rtt").reindex(own).dropna()
    trips = trips if len(trips) else view.rates("flow.min_rtt")
    return float(trips.median()) if len(trips) else 0.0


def resent_share(load: Load) -> float:
    """Of the segments, by the load tool's own count of retransmits."""
    sent = (load.bits_per_second or 0) * (load.seconds or 0) / (8 * _USUAL_SEGMENT)
    resent = load.retransmits or 0
    return resent / sent if sent and resent >= _FEWEST_RESENT else 0.0
