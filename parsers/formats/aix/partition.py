"""The `System configuration:` line that AIX's stat tools begin with."""

import re
from dataclasses import dataclass

from narrows.model.inventory import Inventory
from narrows.parsers.formats.linux.common import integer
from narrows.parsers.text.numbers import decimal

_LINE = re.compile(r"System [Cc]onfiguration:(.*)")


@dataclass(frozen=True)
class Partition:
    logical_cpus: int | None = None
    threads: int | None = None  # in each processor
    entitlement: float | None = None
    mode: str = ""
    memory_bytes: int | None = None

    @property
    def cedes(self) -> bool:
        """Whether idle time goes back to the hypervisor, and so is missing from the shares."""
        return self.entitlement is not None or self.mode == "Donating"

    def describe(self, inventory: Inventory) -> None:
        inventory.os = "aix"
        inventory.cpu_count = self.logical_cpus
        inventory.memory_bytes = self.memory_bytes
        inventory.entitlement = self.entitlement
        if self.entitlement is not None and self.mode in ("Capped", "Uncapped"):
            inventory.capped = self.mode == "Capped"


def partition_of(text: str) -> Partition:
    line = _LINE.search(text)
    pairs = dict(re.findall(r"(\w+)=(\S+)", line[1] if line else ""))
    smt = pairs.get("smt", "")
    memory = integer(pairs.get("mem")) or None
    return Partition(
        logical_cpus=integer(pairs.get("lcpu")) or None,
        threads={"Off": 1, "On": 2}.get(smt) or integer(smt),
        entitlement=decimal(pairs.get("ent", "")) or None,
        mode=pairs.get("mode", ""),
        memory_bytes=memory and memory * 2**20,
    )
