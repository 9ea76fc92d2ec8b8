"""What a host is made of and how it is set. None, or an empty collection, means not known."""

from dataclasses import dataclass, field
from typing import Literal

from narrows.model.hops import Hop
from narrows.model.software import Software

# Stands for an interface whose output did not give its name.
UNNAMED_NIC = "unnamed"
UNNAMED_PCI = "the device"  # likewise, for link lines without their heading


@dataclass
class Cpu:
    socket: int | None = None
    core: int | None = None  # unique within its socket
    node: int | None = None


@dataclass
class Nic:
    driver: str | None = None
    probable_driver: str | None = None  # as its counters' names suggest
    kind: str | None = None  # the kernel's word for a software device, as bond, vlan or veth
    pci: str | None = None  # key of Inventory.pci
    node: int | None = None
    speed: float | None = None  # bit/s, as reported
    max_speed: float | None = None  # the fastest mode that the port supports
    mtu: int | None = None
    max_mtu: int | None = None
    mac: str | None = None
    addresses: list[str] = field(default_factory=list)
    virtual: bool = False  # no wire behind it (loopback, veth, virtio): `speed` is no ceiling
    lower: list[str] = field(default_factory=list)  # the devices that it stands on
    function_of: str | None = None  # for a VF, the port whose card and wire it shares
    peer: str | None = None  # for a veth, its other end if that is in this namespace
    rdma: str | None = None  # the RDMA device on the same port, as mlx5_0; empty if it has none
    bond_mode: str | None = None
    bond_hash: str | None = None
    features: dict[str, bool] = field(default_factory=dict)  # long names, as `ethtool -k` prints
    fixed_features: list[str] = field(default_factory=list)
    channels: dict[str, int] = field(default_factory=dict)  # rx, tx, combined
    max_channels: dict[str, int] = field(default_factory=dict)
    ring_sizes: dict[str, int] = field(default_factory=dict)  # rx, tx
    max_ring_sizes: dict[str, int] = field(default_factory=dict)
    coalescing: dict[str, int] = field(default_factory=dict)  # `ethtool -C` names; on is 1
    pause: dict[str, bool] = field(default_factory=dict)  # rx, tx, autoneg
    rss_table: list[int] = field(default_factory=list)
    rss_fields: dict[str, str] = field(default_factory=dict)  # as {"udp4": "sd"}
    rps: dict[int, list[int]] = field(default_factory=dict)  # ring to CPUs; [] is off
    rfs: dict[int, int] = field(default_factory=dict)  # ring to rps_flow_cnt
    xps: dict[int, list[int]] = field(default_factory=dict)
    ring_threads: dict[int, str] = field(default_factory=dict)  # ring to its NAPI thread's id
    control_rings: list[int] = field(default_factory=list)  # RX rings outside the flow hash
    attributes: dict[str, str] = field(default_factory=dict)  # sysfs, lsattr or driver settings


@dataclass
class Irq:
    name: str = ""
    device: str | None = None  # a NIC's or a disk's name
    pci: str | None = None
    ring: int | None = None
    direction: Literal["rx", "tx", "both"] | None = None
    affinity: list[int] = field(default_factory=list)
    effective: list[int] = field(default_factory=list)


@dataclass
class PciDevice:
    """One function. Its link is the one towards the CPU, or for a downstream port, away."""

    role: Literal["endpoint", "root-port", "upstream", "downstream", "other"] = "endpoint"
    description: str | None = None
    class_code: int | None = None  # base class and subclass, as 0x0200
    parent: str | None = None  # the bridge above it
    node: int | None = None
    speed: float | None = None  # GT/s
    width: int | None = None
    max_speed: float | None = None
    max_width: int | None = None
    is_downgraded: bool = False  # as lspci says, even where the capability was not pasted
    max_payload: int | None = None  # as set, not as supported
    max_read_request: int | None = None
    driver: str | None = None
    slot: str | None = None
    power_saving: str | None = None  # the ASPM states that are enabled, as "L0s L1"; "" for none
    logged_errors: list[str] = field(default_factory=list)  # AER status bits, by lspci's names

    @property
    def is_network(self) -> bool:
        return (self.class_code or 0) >> 8 == 0x02


@dataclass
class Gpu:
    model: str | None = None
    pci: str | None = None  # its address
    memory_bytes: int | None = None
    max_hz: float | None = None
    max_temperature: float | None = None  # °C, above which the driver lowers the clock
    power_limit: float | None = None  # W, as set
    default_power_limit: float | None = None
    max_power_limit: float | None = None
    max_link_speed: float | None = None  # GT/s, the best that the card and its slot allow together
    card_link_speed: float | None = None  # the card's own best
    max_link_width: int | None = None
    nvlink_capacity: float | None = None  # B/s of payload each way, over all its links
    partitioned: bool | None = None  # by MIG, under which the driver gives no utilisation


@dataclass
class Mount:
    """An NFS mount."""

    source: str | None = None  # server:/export
    options: dict[str, str] = field(default_factory=dict)  # as vers, rsize, nconnect; a flag is ""


@dataclass
class Disk:
    model: str | None = None
    pci: str | None = None
    rotational: bool | None = None
    queue_depth: int | None = None
    scheduler: str | None = None
    lower: list[str] = field(default_factory=list)  # the disks under a RAID or mapped device


@dataclass
class Dimm:
    """One slot. `size` is 0 when it is empty."""

    locator: str
    size: int = 0
    socket: int | None = None
    channel: str | None = None
    type: str | None = None
    ranks: int | None = None
    banks: int | None = None
    speed: float | None = None  # rated MT/s
    configured_speed: float | None = None


@dataclass
class MemoryPath:
    """What a benchmark got from one node's memory, with the CPUs of that node or another."""

    memory_ceiling: float | None = None  # B/s, with writes
    memory_read_ceiling: float | None = None
    memory_latency: float | None = None  # idle


@dataclass
class SocketLink:
    type: str | None = None  # QPI, UPI, xGMI, HyperTransport
    far_socket: int | None = None
    far_end: str | None = None  # where that is not a socket, as "I/O"
    capacity: float | None = None  # B/s each way, protocol traffic included


@dataclass
class Thread:
    name: str = ""
    pid: int | None = None
    process: str | None = None
    kernel: bool = False
    in_load: bool = False  # the recorded command, or a descendant
    in_collector: bool = False
    serves_network: bool | None = None  # its process holds a TCP or UDP socket of this namespace
    serves_container: bool = False  # the same, in another network namespace
    nice: int = 0
    birth: int | None = None  # in clock ticks since boot; a later thread with its id has another
    affinity: list[int] = field(default_factory=list)
    cgroup: str | None = None  # key of Inventory.cgroups


@dataclass
class Process:
    """One that the recorder met on the work's path."""

    name: str = ""
    parent: int | None = None
    in_load: bool = False
    cgroups: list[str] = field(default_factory=list)
    calls: list[int] = field(default_factory=list)  # the processes that answer its connections
    calls_out: bool = False  # it has a connection that no process seen here answers
    connections: int = 0  # the most that it was seen to have made
    descriptors: int = 0  # the most that it was seen to have open
    descriptor_limit: int | None = None
    output_reader: int | None = None  # the process that reads a pipe which it had to wait for
    lock: str | None = None  # the file, or the mutex's address, that it waited for most

    def is_under(self, cgroup: str) -> bool:
        return any(f"{own}/".startswith(f"{cgroup.rstrip('/')}/") for own in self.cgroups)


@dataclass
class Cgroup:
    version: int | None = None
    directory: str | None = None
    quota: float | None = None  # seconds of CPU in each period; None is unlimited or unknown
    period: float | None = None
    memory_limit: int | None = None  # bytes
    memory_file: str | None = None  # the path that holds that limit
    memory_and_swap_limit: int | None = None  # version 1 refuses a memory limit above it
    disk_limits: dict[str, int] = field(default_factory=dict)  # rbps, wbps, riops and wiops
    cpuset: str | None = None  # the CPUs that it may use, as a list of ranges


@dataclass
class Flow:
    protocol: Literal["tcp", "udp"] = "tcp"
    local: str = ""  # address:port
    remote: str = ""
    congestion: str | None = None
    mss: int | None = None
    pid: int | None = None


@dataclass
class Qdisc:
    nic: str = ""
    kind: str = ""
    handle: str = ""  # as tc prints it
    parent: str = "root"
    rate: float | None = None  # bit/s
    options: dict[str, float] = field(default_factory=dict)  # by tc's names, in bytes and seconds


@dataclass
class Inventory:
    hostname: str | None = None
    os: Literal["linux", "solaris", "aix"] | None = None
    kernel: str | None = None
    architecture: str | None = None
    cpu_model: str | None = None
    cpu_hz: float | None = None  # the rated clock; where that is not known, the highest
    cpu_min_hz: float | None = None
    cpu_max_hz: float | None = None  # with boost
    cpu_allowed_hz: float | None = None  # the most that the cpufreq policy lets it ask for
    cpu_seen_hz: float | None = None  # the highest in a listing of one moment, busy or not
    cpu_count: int | None = None  # for sources that give only the number
    hypervisor: str | None = None
    entitlement: float | None = None  # processors that a shared partition is promised
    capped: bool | None = None
    memory_bytes: int | None = None
    memory_speed: float | None = None  # MT/s, where no DIMM list gives it
    memory_channels: int | None = None  # that each socket offers, filled or not
    memory_ceiling: float | None = None  # B/s for the host, as measured by STREAM or the like
    memory_write_share: float | None = None  # of the traffic with which that was measured
    memory_read_ceiling: float | None = None  # the same with reads alone
    memory_benchmark: str | None = None  # what measured them
    memory_ceiling_is_partial: bool | None = None  # it did not have all the CPUs to itself
    memory_latency: float | None = None  # seconds for a load from local memory, when idle
    memory_loaded_latency: float | None = None  # the same at the ceiling
    memory_paths: dict[str, MemoryPath] = field(default_factory=dict)  # by CPUs' node/memory's
    cpus: dict[int, Cpu] = field(default_factory=dict)
    node_memory: dict[int, int] = field(default_factory=dict)  # bytes, by NUMA node
    node_free: dict[int, int] = field(default_factory=dict)  # the same, when it was listed
    nics: dict[str, Nic] = field(default_factory=dict)
    irqs: dict[str, Irq] = field(default_factory=dict)
    pci: dict[str, PciDevice] = field(default_factory=dict)  # by address, as 0000:3b:00.0
    disks: dict[str, Disk] = field(default_factory=dict)
    gpus: dict[str, Gpu] = field(default_factory=dict)  # by the vendor's index, as 0
    gpu_users: list[int] | None = None  # the processes on the work's path that had a GPU open
    mounts: dict[str, Mount] = field(default_factory=dict)  # by mount point
    dimms: list[Dimm] = field(default_factory=list)
    links: dict[str, SocketLink] = field(default_factory=dict)  # by socket/link
    threads: dict[str, Thread] = field(default_factory=dict)
    processes: dict[str, Process] = field(default_factory=dict)
    software: dict[str, Software] = field(default_factory=dict)
    cgroups: dict[str, Cgroup] = field(default_factory=dict)
    flows: dict[str, Flow] = field(default_factory=dict)
    hops: dict[str, Hop] = field(default_factory=dict)
    qdiscs: dict[str, Qdisc] = field(default_factory=dict)  # by NIC/handle, or NIC/parent
    # Tunables by their own names (net.core.rmem_max, krlock_enable), and: governor, cmdline,
    # irqbalance (running or stopped), iommu (off, passthrough, lazy or strict), idle_states
    # (name:exit latency in µs, for those enabled), ulimit.nofile, mitigation.NAME,
    # irq_time_accounting (on or off), and isolated_cpus and banned_cpus (lists, as 2-5,8).
    settings: dict[str, str] = field(default_factory=dict)

    def nic(self, name: str) -> Nic:
        """The entry for a NIC, made if it is new."""
        return self.nics.setdefault(name, Nic())
