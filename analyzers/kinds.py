"""The kinds of limit: their groups, and a short plain name for each."""

from narrows.analyzers.diagnosis import Kind

# The limits that are a lack of CPU time.
CPU_KINDS: tuple[Kind, ...] = ("cpu", "thread", "irq-cpu", "ring-imbalance")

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
