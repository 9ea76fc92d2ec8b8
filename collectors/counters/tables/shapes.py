"""The shape of the event tables."""

from __future__ import annotations

from typing import NamedTuple

# What a group of events tells, as doctor and the docs name it.
CPI = "CPI"
STALLS = "memory stalls"
LOCALITY = "local and remote memory"
LINKS = "socket links"
MEMORY = "memory channels"
BANKS = "DRAM banks"
PCIE = "PCIe traffic"
DDIO = "DDIO misses"
TOPICS = (CPI, STALLS, LOCALITY, LINKS, MEMORY, BANKS, PCIE, DDIO)
BETWEEN_SOCKETS = (LOCALITY, LINKS)

# How a count's instance is spelled. {unit} is the PMU's number, and {peer} the other socket.
PER_CPU = "{cpu}"
PER_UNIT = "{socket}/{unit}"
PER_SOCKET = "{socket}"
WHOLE_SOCKET = "{socket}/all"
SOCKET_IO = "socket{socket}"
PER_PORT = "socket{socket}/stack{unit}/all"  # until the plan knows the stack's root ports


class Event(NamedTuple):
    topic: str
    role: str  # what one count is worth; see the parsers' table of roles
    name: str  # the vendor's
    terms: str  # as perf takes them
    instance: str = PER_CPU
    essential: bool = True  # others give way when the counters run out
    mode: str = ""  # "k" counts the kernel only
    alias: str | None = None  # counted only if the PMU lists an event of this name


class Unit(NamedTuple):
    pmu: str  # its name in sysfs, without the instance's number
    counters: int
    events: tuple[Event, ...]
    usual: int = 1  # instances on a typical socket
    unless: str | None = None  # a PMU that counts the same thing better


class Stacks(NamedTuple):
    """How root ports map to the parts of an Intel I/O stack."""

    parts: int
    first_device: int  # the PCI device number of part 0
    mapped: bool  # whether Linux 6.12 says which bus each stack serves


class Generation(NamedTuple):
    key: str  # for `doctor --cpu`
    title: str
    vendor: str
    family: int
    models: tuple[range, ...]
    core: Unit
    uncore: tuple[Unit, ...] = ()
    steppings: range = range(256)
    counters_without_smt: int = 0  # more core counters, when a core runs one thread
    stacks: Stacks | None = None
    hypertransport: bool = False
    needs: str | None = None  # a PMU that tells it from another with the same core


def models(*spans: int | tuple[int, int]) -> tuple[range, ...]:
    bounds = [span if isinstance(span, tuple) else (span, span) for span in spans]
    return tuple(range(low, high + 1) for low, high in bounds)


def code(event: int, umask: int = 0, **more: int) -> str:
    fields = {"event": event, **({"umask": umask} if umask else {}), **more}
    return ",".join(f"{name}={value:#x}" for name, value in fields.items())


def cpi_events(cycles: tuple[str, str], instructions: tuple[str, str]) -> tuple[Event, ...]:
    """Both, in all modes and in the kernel alone. Each is a name and its terms."""
    return (
        Event(CPI, "cycles", *cycles),
        Event(CPI, "instructions", *instructions),
        Event(CPI, "kernel_cycles", *cycles, essential=False, mode="k"),
        Event(CPI, "kernel_instructions", *instructions, essential=False, mode="k"),
    )


def extra(topic: str, role: str, name: str, terms: str, instance: str = PER_CPU) -> Event:
    return Event(topic, role, name, terms, instance, essential=False)
