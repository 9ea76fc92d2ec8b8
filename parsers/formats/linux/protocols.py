"""The kernel's protocol counters, which three formats print in three ways."""

from narrows.model.metrics import ALL
from narrows.parsers.formats.linux.common import Snapshots

# Longer names first, so that a run-together name such as TcpExtListenDrops splits correctly.
GROUPS = "IcmpMsg|Icmp6|Icmp|IpExt|Ip6|Ip|MPTcpExt|TcpExt|Tcp|UdpLite6|UdpLite|Udp6|Udp"
_SETTINGS = {
    *("Ip.Forwarding", "Ip.DefaultTTL"),
    *("Tcp.RtoAlgorithm", "Tcp.RtoMin", "Tcp.RtoMax", "Tcp.MaxConn"),
}


def add_counter(snapshots: Snapshots, name: str, value: float) -> None:
    """`name` is as Tcp.RetransSegs."""
    if name == "Tcp.CurrEstab":
        snapshots.add("flow.count", {ALL: value})
    elif name not in _SETTINGS:
        snapshots.add("net.counter", {name: value})
