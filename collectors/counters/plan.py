"""Fit a generation's events to the PMUs that a host really has.

When a PMU has too few counters, its essential events are pinned so that they stay exact, and the
others take turns on the rest. If none is left, the others are not counted.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from narrows.collectors.counters import stacks
from narrows.collectors.counters.host import Host, Pmu
from narrows.collectors.counters.tables import GENERIC
from narrows.collectors.counters.tables.amd import NORTHBRIDGE
from narrows.collectors.counters.tables.shapes import (
    BETWEEN_SOCKETS,
    PER_CPU,
    PER_PORT,
    Event,
    Generation,
    Unit,
)

CORE, UNCORE = "core", "uncore"


class Counter(NamedTuple):
    job: str  # which perf process counts it
    pmu: str
    event: Event
    instances: dict[int, str]  # by the CPU that reads it; empty when every CPU counts for itself
    pinned: bool = False
    share: float = 1.0  # of the time, as expected

    def spelled(self, label: str | None = None) -> str:
        """As perf takes it. A label of its own stops perf from merging it with another."""
        terms = ",".join(filter(None, [self.event.terms, label and f"name={label}"]))
        modifiers = self.event.mode + ("D" if self.pinned else "")
        if self.pmu == GENERIC and not terms:
            return ":".join(filter(None, [self.event.name, modifiers]))
        return f"{self.pmu or self.event.name}/{terms}/{modifiers}"


class Plan(NamedTuple):
    generation: Generation
    counters: list[Counter]
    crowded_out: list[Counter]

    @property
    def topics(self) -> set[str]:
        return {counter.event.topic for counter in self.counters}


def make_plan(host: Host, generation: Generation, without: Collection[str] = ()) -> Plan:
    """`without` names the units that another back end has."""
    plan = Plan(generation, [], [])
    core = generation.core
    free = core.counters + (0 if host.smt else generation.counters_without_smt) - host.watchdog
    for pmu in host.cores[:1] if core.pmu == GENERIC else host.cores:
        name = GENERIC if core.pmu == GENERIC else pmu.name
        events = [event for event in core.events if _is_useful(event, host, generation)]
        _fit(plan, [Counter(CORE, name, event, {}) for event in events], pmu, free)
    wanted: dict[str, list[Counter]] = {}
    found: dict[str, tuple[Pmu, int]] = {}
    for unit in generation.uncore:
        if unit.pmu in without or (unit.unless and host.instances(unit.unless)):
            continue
        pmus = _pmus(unit, host)
        for pmu in pmus:
            found[pmu.name] = pmu, unit.counters
            wanted.setdefault(pmu.name, []).extend(_counters(unit, pmu, pmus, host, generation))
    for name, counters in wanted.items():
        _fit(plan, counters, *found[name])
    return plan


def _pmus(unit: Unit, host: Host) -> list[Pmu]:
    if unit.pmu != NORTHBRIDGE:
        return host.instances(unit.pmu)
    return [pmu._replace(cpus=host.node_cpus or [0]) for pmu in host.cores]


def _is_useful(event: Event, host: Host, generation: Generation) -> bool:
    # HyperTransport also carries a single socket's I/O.
    several = len(set(host.sockets.values())) > 1 or generation.hypertransport
    return (
        several
        or event.topic not in BETWEEN_SOCKETS
        or (event.instance == PER_CPU and len(host.node_cpus) > 1)
    )


def _counters(
    unit: Unit, pmu: Pmu, siblings: list[Pmu], host: Host, generation: Generation
) -> list[Counter]:
    job = NORTHBRIDGE if unit.pmu == NORTHBRIDGE else UNCORE
    counters = []
    for event in unit.events:
        if not _is_useful(event, host, generation):
            continue
        instances = _instances(event.instance, pmu, siblings, host)
        if event.instance == PER_PORT and generation.stacks:
            for mask, ports in stacks.port_masks(pmu, host, generation.stacks, instances).items():
                masked = event._replace(terms=f"{event.terms},ch_mask={mask:#x}")
                counters.append(Counter(job, pmu.name, masked, ports))
        elif instances:
            counters.append(Counter(job, pmu.name, event, instances))
    return counters


def _instances(template: str, pmu: Pmu, siblings: list[Pmu], host: Host) -> dict[int, str]:
    sockets = set(host.sockets.values())
    instances = {}
    for cpu in pmu.cpus:
        socket = host.sockets.get(cpu, 0)
        if "{peer}" in template and len(sockets) != 2:
            continue
        # AMD numbers its memory controllers across the sockets.
        first = min(other.number for other in siblings if other.cpus == pmu.cpus)
        unit = pmu.number - (first if len(pmu.cpus) < len(sockets) else 0)
        peer = min(sockets - {socket}, default=socket)
        instance = template.format(socket=socket, unit=unit, peer=peer)
        dies = [other for other in pmu.cpus if host.sockets.get(other, 0) == socket]
        numbered = instance.partition("/")[2].isdecimal()
        instances[cpu] = f"{instance}.{dies.index(cpu)}" if numbered and dies[1:] else instance
    return instances


def _can_count(pmu: Pmu, event: Event) -> bool:
    """An older kernel may lack a field, or give it too few bits."""
    if event.alias and pmu.aliases is not None and event.alias not in pmu.aliases:
        return False
    terms = (term.partition("=") for term in event.terms.split(",") if term)
    bits = pmu.field_bits
    return bits is None or all(
        field in bits and int(value, 16).bit_length() <= bits[field] for field, _, value in terms
    )


def _fit(plan: Plan, wanted: list[Counter], pmu: Pmu, free: int) -> None:
    wanted = [counter for counter in wanted if _can_count(pmu, counter.event)]
    essential = [counter for counter in wanted if counter.event.essential]
    others = [counter for counter in wanted if not counter.event.essential]
    spare = free - len(essential)
    if len(others) <= spare:
        plan.counters.extend(wanted)
    elif spare > 0:
        plan.counters.extend(counter._replace(pinned=True) for counter in essential)
        plan.counters.extend(counter._replace(share=spare / len(others)) for counter in others)
    else:
        plan.counters.extend(one._replace(share=free / len(essential)) for one in essential)
        plan.crowded_out.extend(others)
