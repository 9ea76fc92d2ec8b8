"""Disks and interrupt vectors."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from narrows.collectors.host import Host
from narrows.collectors.inventory.pci import DEVICES, address_of


def disks(host: Host) -> dict[str, dict[str, Any]]:
    found = {}
    for name in host.names("/sys/block"):
        folder = f"/sys/block/{name}"
        if not host.number(f"{folder}/size"):
            continue
        scheduler = re.search(r"\[(.*)\]", host.text(f"{folder}/queue/scheduler") or "")
        rotational = host.number(f"{folder}/queue/rotational")
        depths = (f"{folder}/device/queue_depth", f"{folder}/queue/nr_requests")
        # An NVMe namespace with multipath sits under a virtual subsystem, beside its controllers.
        controllers = host.numbered(f"{folder}/device", "nvme")
        places = [folder, *(f"{folder}/device/nvme{number}" for number in controllers)]
        found[name.replace("!", "/")] = {
            "model": host.text(f"{folder}/device/model"),
            "pci": next(filter(None, (address_of(host, place) for place in places)), None),
            "rotational": None if rotational is None else bool(rotational),
            "queue_depth": next(filter(None, map(host.number, depths)), None),
            "scheduler": scheduler[1] if scheduler else None,
            "lower": sorted({_whole(host, lower) for lower in host.names(f"{folder}/slaves")}),
        }
    return found


def _whole(host: Host, name: str) -> str:
    folder = f"/sys/class/block/{name}"
    return host.resolve(folder).split("/")[-2] if host.exists(f"{folder}/partition") else name


def irqs(host: Host, devices: Mapping[str, dict[str, Any]]) -> dict[int, dict[str, Any]]:
    """`devices` are the NICs and disks, by name."""
    users: dict[str, list[str]] = {}
    for name, facts in devices.items():
        if facts.get("pci"):
            users.setdefault(facts["pci"], []).append(name)
    owners: dict[int, dict[str, Any]] = {}
    for address, names in users.items():
        # Where ports share one function, only a vector's name can say whose it is.
        owner = {"pci": address, "device": names[0] if len(names) == 1 else None}
        owners.update(dict.fromkeys(host.numbered(f"{DEVICES}/{address}/msi_irqs"), owner))
    found = {}
    for irq in host.numbered("/proc/irq"):
        handlers = host.text(f"/sys/kernel/irq/{irq}/actions")
        if handlers is None:  # before Linux 4.9, each handler has only a folder
            handlers = ",".join(filter(_is_handler, host.names(f"/proc/irq/{irq}")))
        if handlers:
            found[irq] = {
                "name": handlers,
                "affinity": host.text(f"/proc/irq/{irq}/smp_affinity_list"),
                "effective": host.text(f"/proc/irq/{irq}/effective_affinity_list"),
                **owners.get(irq, {}),
            }
    return found


def _is_handler(entry: str) -> bool:
    return "affinity" not in entry and entry not in ("node", "spurious")
