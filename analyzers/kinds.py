"""A short plain name for each kind of limit."""

from narrows.analyzers.diagnosis import Kind

KIND_NAMES: dict[Kind, str] = {
    "cpu": "CPU capacity",
    "thread": "Busiest thread",
    "irq-cpu": "Interrupt CPU",
    "ring-imbalance": "Ring imbalance",
    "ring-overflow": "Ring overflow",
    "lock": "Kernel lock",
    "interconnect": "Socket link",
    "memory": "Memory bandwidth",
    "pcie": "PCIe link",
    "line-rate": "Port line rate",
    "flow-control": "Flow control",
    "socket-buffer": "Socket buffer",
    "loss": "Packet loss",
    "rate-limit": "Rate limit",
    "cpu-quota": "CPU quota",
    "cpu-contention": "CPU contention",
    "disk": "Disk",
    "none": "No limit on this host",
    "unknown": "Undecided",
}
