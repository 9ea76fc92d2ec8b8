"""Counter events by CPU generation. A new generation is one more row in its vendor's module."""

from __future__ import annotations

from narrows.collectors.counters.host import Host
from narrows.collectors.counters.tables import amd, arm, intel
from narrows.collectors.counters.tables.shapes import Generation, Unit, cpi_events

GENERIC = ""  # in place of a PMU: the kernel translates these names for any CPU
_ANY = Generation(
    "other",
    "a CPU of another vendor",
    "",
    0,
    (),
    Unit(GENERIC, 4, cpi_events(("cycles", ""), ("instructions", ""))),
)
KNOWN = (*intel.GENERATIONS, *amd.GENERATIONS, *arm.GENERATIONS)
OTHERS = (intel.OTHER, amd.OTHER, arm.OTHER, _ANY)


def generation_of(host: Host) -> Generation:
    cpu = host.cpu
    for known in KNOWN:
        if (
            (known.vendor, known.family) == (cpu.vendor, cpu.family)
            and any(cpu.model in span for span in known.models)
            and cpu.stepping in known.steppings
            and (known.needs is None or host.instances(known.needs))
        ):
            return known
    return next((other for other in OTHERS if other.vendor == cpu.vendor), _ANY)
