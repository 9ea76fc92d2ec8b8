"""A /proc and /sys tree of any size whose counters move as told. Nothing in it was measured."""

import errno
import os
from pathlib import Path

import numpy as np

from narrows.collectors.host import Host

LINE_RATE = 100e9
FRAME_BYTES = 1514
SOFTIRQS = {
    "HI": 0,
    "TIMER": 250,
    "NET_TX": 40,
    "NET_RX": 9000,
    "BLOCK": 0,
    "SCHED": 600,
    "RCU": 300,
}
# For each ring, and each packet received: mlx5's own names, with a share that never moves.
RING_COUNTERS = {
    "rx{}_packets": 1,
    "rx{}_bytes": FRAME_BYTES,
    "tx{}_packets": 0.1,
    "tx{}_bytes": 6.6,
    "rx{}_csum_complete": 1,
    "rx{}_cache_reuse": 0.5,
    "tx{}_csum_partial": 0.1,
    "tx{}_cqes": 0.1,
    "tx{}_xmit_more": 0.01,
    "ch{}_events": 0.1,
    "ch{}_poll": 0.1,
    "ch{}_arm": 0.1,
    **{f"rx{{}}_{name}": 0 for name in ("csum_none", "xdp_drop", "lro_packets", "wqe_err")},
    **{f"rx{{}}_{name}": 0 for name in ("buff_alloc_err", "congst_umr", "arfs_err", "recover")},
    **{f"tx{{}}_{name}": 0 for name in ("tso_packets", "stopped", "wake", "dropped", "cqe_err")},
}


class MadeUpNic:
    def __init__(self, address, rings, load, driver="mlx5_core"):
        self.address, self.driver = address, driver
        self.load = load  # of the line rate
        self.link = np.full(4, 10**12, np.int64)  # bytes and packets in, bytes and packets out
        self.stale = False  # while set, its counters are not shown to move
        self.set_rings(rings)
        self.show()

    def set_rings(self, rings):
        self.names = [name.format(ring) for ring in range(rings) for name in RING_COUNTERS]
        moving = np.array(list(RING_COUNTERS.values())) > 0
        self.rings = np.tile(moving * 10**10, (rings, 1))
        self.show()

    def show(self):
        self.shown_link, self.shown_rings = self.link.copy(), self.rings.astype("<u8").tobytes()


class MadeUpEthtool:
    def __init__(self, nics):
        self.nics = nics

    def _nic(self, name):
        if name not in self.nics:
            raise OSError(errno.ENODEV, "No such device")
        return self.nics[name]

    def driver(self, nic):
        return self._nic(nic).driver, "", ""

    def strings(self, nic, string_set):
        return self._nic(nic).names if string_set == 1 else []

    def statistics(self, nic):
        return self._nic(nic).shown_rings

    def words(self, *_):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    def close(self):
        pass


class MadeUpHost(Host):
    """Two sockets and two 100 Gbit/s NICs, of which the first is full. Each ring has its CPU."""

    def __init__(self, root, cpus=4, irqs=16, busy_threads=2, noise=0.0, first_pid=1000):
        self.nics = {
            f"eth{card}": MadeUpNic(f"0000:{0x3B + 0x40 * card:02x}:00.0", cpus // 2, load)
            for card, load in enumerate((0.995, 0.6))
        }
        super().__init__(str(root), MadeUpEthtool(self.nics))
        self.cpus, self.online = cpus, list(range(cpus))
        self.shares = {"user": 0.2, "system": 0.1, "softirq": 0.15}
        self.ticks = np.full((cpus, 8), 1e7)
        self.softirqs = np.full((len(SOFTIRQS), cpus), 10**8, np.int64)
        self.softnet = np.full(cpus, 10**9, np.int64)
        self.first_irq = 24
        self.irq_cpu = np.arange(irqs) % cpus
        self.irq_counts = np.zeros((irqs, cpus), np.int64)
        self.irq_counts[np.arange(irqs), self.irq_cpu] = 10**8
        self.threads = {first_pid + number: 10**11 for number in range(busy_threads)}
        self.long_waits = {}  # nanoseconds, by thread
        self.thread_share = 0.3
        self._random, self._noise = np.random.default_rng(1), noise
        self._lay_out()
        self.advance(0)

    def put(self, path, text):
        """In place, since the collector keeps its files open."""
        file = Path(self.root + path)
        try:
            file.write_text(f"{text}\n")
        except FileNotFoundError:
            file.parent.mkdir(parents=True)
            file.write_text(f"{text}\n")

    def process_times(self, pids):
        made_up = {pid: self.threads[pid] for pid in pids if pid in self.threads}
        return {**super().process_times([pid for pid in pids if pid not in made_up]), **made_up}

    def advance(self, seconds):
        busy = self._vary(100 * seconds, (self.cpus, 3)) * list(self.shares.values())
        self.ticks[:, [0, 2, 6]] += busy
        self.ticks[:, 3] += 100 * seconds - busy.sum(axis=1)
        rates = np.array(list(SOFTIRQS.values()))[:, None]
        self.softirqs += (self._vary(seconds, self.softirqs.shape) * rates).astype(np.int64)
        self.softnet += self._vary(40_000 * seconds, self.cpus).astype(np.int64)
        moving = np.arange(min(self.cpus, len(self.irq_cpu)))
        counts = self._vary(8000 * seconds, len(moving)).astype(np.int64)
        self.irq_counts[moving, self.irq_cpu[moving]] += counts
        for nic in self.nics.values():
            self._carry(nic, seconds)
        for pid in self.threads:
            self.threads[pid] += int(self._vary(self.thread_share * seconds * 1e9, None))
        self.publish(moving)

    def publish(self, irqs=()):
        self.put("/sys/devices/system/cpu/online", ",".join(map(str, self.online)))
        rows = [f"cpu{cpu} {_words(self.ticks[cpu])} 0 0" for cpu in self.online]
        totals = [0] * self.first_irq + self.irq_counts.sum(axis=1).tolist()
        rest = f"intr {sum(totals)} {_words(totals)}\nctxt {sum(totals)}\nprocs_running 3"
        self.put("/proc/stat", "\n".join(["cpu  0 0 0 0 0 0 0 0 0 0", *rows, rest]))
        rows = [f"{name}: {_words(row)}" for name, row in zip(SOFTIRQS, self.softirqs, strict=True)]
        head = " ".join(f"CPU{cpu}" for cpu in range(self.cpus))
        self.put("/proc/softirqs", "\n".join([head, *rows]))
        rows = [
            f"{self.softnet[cpu] % 2**32:08x} {'00000000 ' * 11}{cpu:08x}" for cpu in self.online
        ]
        self.put("/proc/net/softnet_stat", "\n".join(rows))
        rows = [
            "{}: {} {} 0 0 0 0 0 0 {} {} 0 0 0 0 0 0".format(name, *nic.shown_link)
            for name, nic in self.nics.items()
        ]
        self.put("/proc/net/dev", "\n".join(["Inter-|", " face |", *rows]))
        for irq in irqs:
            counts = ",".join(map(str, self.irq_counts[irq].tolist()))
            self.put(f"/sys/kernel/irq/{self.first_irq + irq}/per_cpu_count", counts)
        for pid, used in self.threads.items():
            waited = used // 50 + self.long_waits.get(pid, 0)
            self.put(f"/proc/{pid}/task/{pid}/schedstat", f"{used} {waited} 1")
            ticks = f"{used * 2 // 3 // 10**7} {used // 3 // 10**7}"
            fields = f"R 0 {'0 ' * 9}{ticks} {'0 ' * 23}{pid % self.cpus} 0"
            self.put(f"/proc/{pid}/task/{pid}/stat", f"{pid} (worker {pid}) {fields}")

    def _vary(self, mean, shape):
        return mean * (1 + self._noise * self._random.uniform(-1, 1, shape))

    def _carry(self, nic, seconds):
        packets = nic.load * LINE_RATE / 8 / (FRAME_BYTES + 24) * seconds
        shares = self._vary(1.0, len(nic.rings))
        each = packets * shares / shares.sum()
        moved = each[:, None] * np.array(list(RING_COUNTERS.values()))
        moved[:, 4:] *= self._vary(1.0, moved[:, 4:].shape)
        nic.rings += moved.astype(np.int64)
        nic.link += moved.astype(np.int64).sum(axis=0)[[1, 0, 3, 2]]
        if not nic.stale:
            nic.show()

    def _lay_out(self):
        half = self.cpus // 2
        for path, text in _FIXED_FILES.items():
            self.put(path, text)
        for cpu in range(self.cpus):
            self.put(f"/sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id", cpu // half)
            self.put(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list", cpu)
        names = {}
        for node, (name, nic) in enumerate(self.nics.items()):
            folder = f"/sys/devices/system/node/node{node}"
            self.put(f"{folder}/cpulist", f"{node * half}-{(node + 1) * half - 1}")
            self.put(f"{folder}/numastat", "numa_miss 0\nlocal_node 5\nother_node 0")
            device = self._plug_in(name, nic, node)
            for ring in range(half):
                names[node * half + ring] = f"mlx5_comp{ring}@pci:{nic.address}"
                self.put(f"{device}/msi_irqs/{self.first_irq + node * half + ring}", "msix")
        for irq, cpu in enumerate(self.irq_cpu):
            number = self.first_irq + irq
            self.put(f"/sys/kernel/irq/{number}/actions", names.get(irq, f"nvme0q{irq}"))
            self.put(f"/proc/irq/{number}/smp_affinity_list", cpu)
            self.put(f"/proc/irq/{number}/effective_affinity_list", cpu)
        self.publish(range(len(self.irq_cpu)))

    def _plug_in(self, name, nic, node):
        port = f"0000:{0x3A + 0x40 * node:02x}:00.0"
        device = f"/sys/devices/pci{port[:7]}/{port}/{nic.address}"
        os.makedirs(f"{self.root}/sys/bus/pci/devices", exist_ok=True)
        for folder, class_code in ((os.path.dirname(device), "0x060400"), (device, "0x020000")):
            self.put(f"{folder}/class", class_code)
            self.put(f"{folder}/numa_node", node)
            for state in ("current", "max"):
                self.put(f"{folder}/{state}_link_speed", "16.0 GT/s PCIe")
                self.put(f"{folder}/{state}_link_width", 16)
            link = f"{self.root}/sys/bus/pci/devices/{os.path.basename(folder)}"
            os.symlink(self.root + folder, link)
        self.put(f"/sys/class/net/{name}/speed", int(LINE_RATE / 1e6))
        self.put(f"/sys/class/net/{name}/mtu", 1500)
        os.symlink(self.root + device, f"{self.root}/sys/class/net/{name}/device")
        return device


def _words(numbers):
    return " ".join(str(int(number)) for number in numbers)


_PRESSURE = "some avg10=0.00 total=1\nfull avg10=0.00 total=0"
_FIXED_FILES = {
    "/proc/sys/kernel/hostname": "simulated-host",
    "/proc/sys/kernel/osrelease": "6.12.0",
    "/proc/cpuinfo": "model name\t: Simulated CPU @ 2.50GHz",
    "/proc/meminfo": "MemTotal: 536870912 kB\nMemAvailable: 500000000 kB",
    "/proc/vmstat": "pswpin 0\npswpout 0",
    "/proc/net/sockstat": "TCP: inuse 0 orphan 0 tw 0",
    "/proc/loadavg": "1 1 1 1/1 1",
    "/proc/self/schedstat": "0 0 0",
    "/proc/2/comm": "kthreadd",
    "/proc/timer_list": "  .nohz           : 1",
    "/proc/diskstats": "7 0 loop0 0 0 0 0 0 0 0 0 0 0 0",
    "/proc/net/snmp": "Tcp: MaxConn CurrEstab RetransSegs\nTcp: -1 64 9",
    "/proc/self/mountinfo": "1 1 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw",
    "/sys/fs/cgroup/cgroup.procs": "",
    **{f"/proc/pressure/{name}": _PRESSURE for name in ("cpu", "io", "memory")},
}
