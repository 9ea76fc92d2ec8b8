"""Every rule. Where expected gains tie, the earlier module and the earlier rule come first."""

from narrows.analyzers.advice.rule import Rule
from narrows.analyzers.advice.rules import (
    aix,
    capacity,
    channels,
    hashing,
    interrupts,
    kernel,
    memory,
    offloads,
    path,
    placement,
    rings,
    scheduling,
    slots,
    sockets,
    solaris,
    steering,
)

SUBJECTS = {
    "Receive hashing": hashing,
    "Channels": channels,
    "Solaris": solaris,
    "AIX": aix,
    "Interrupts": interrupts,
    "Software steering": steering,
    "Rings and coalescing": rings,
    "Sockets": sockets,
    "The path": path,
    "Threads and quotas": scheduling,
    "PCIe": slots,
    "Memory": memory,
    "NUMA placement": placement,
    "Kernel and power": kernel,
    "Offloads and copies": offloads,
    "More of the resource": capacity,
}
GROUPS = {
    subject: [value for value in vars(module).values() if isinstance(value, Rule)]
    for subject, module in SUBJECTS.items()
}
RULES = [rule for group in GROUPS.values() for rule in group]
