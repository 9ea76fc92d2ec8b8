"""What this user, in this container, is not allowed to see."""

from __future__ import annotations

import os

from narrows.collectors.host import Host
from narrows.collectors.inventory.system import sees_all_processes
from narrows.collectors.journal import Journal
from narrows.collectors.kernel.links import read_links


def note_restrictions(host: Host, journal: Journal) -> None:
    if os.geteuid() != 0:
        journal.not_measured(
            "PCIe payload sizes, and which of other users' processes serve the network",
            "only root may read them",
            "Run narrows with sudo.",
        )
    if not sees_all_processes(host):
        journal.not_measured(
            "Kernel threads, and processes that are hidden from narrows",
            "this is a container, or /proc is mounted with hidepid",
            "Run narrows as root on the host itself, or give the container --pid=host.",
        )
    links = {} if host.root else read_links()
    if any(host.number(f"/sys/class/net/{nic}/ifindex") != links[nic].index for nic in links):
        journal.not_measured(
            "NIC speed, RPS, XPS and PCIe paths",
            "/sys does not show this network namespace",
            "Mount sysfs inside the namespace, as `ip netns exec` does.",
        )
