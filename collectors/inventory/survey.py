"""The whole inventory, which is taken when a run starts and again when it ends."""

from __future__ import annotations

from typing import Any

from narrows.collectors.host import Host
from narrows.collectors.inventory.devices import disks, irqs
from narrows.collectors.inventory.nics import nics
from narrows.collectors.inventory.pci import pci_devices
from narrows.collectors.inventory.system import processors, settings, system


def survey(host: Host) -> dict[str, Any]:
    found_nics, found_disks = nics(host), disks(host)
    devices = {**found_disks, **found_nics}
    addresses = [facts["pci"] for facts in devices.values() if facts.get("pci")]
    return {
        **system(host),
        "cpus": processors(host),
        "nics": found_nics,
        "disks": found_disks,
        "irqs": irqs(host, devices),
        "pci": pci_devices(host, addresses),
        "settings": settings(host, [nic["pci"] for nic in found_nics.values() if nic.get("pci")]),
    }
