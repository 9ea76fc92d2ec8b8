"""What is abnormal only against something else of the host's: a limit, a size or its CPUs."""

import re
from collections.abc import Iterator

from narrows.analyzers.diagnosis import Standout
from narrows.analyzers.graph.disk_signs import disk_signs
from narrows.analyzers.graph.system import System
from narrows.analyzers.graph.view import View, largest
from narrows.analyzers.phrases import counted, nic_name
from narrows.analyzers.thresholds import ETHERNET_SPEEDS, FULL, HALF_A_CPU, LINE_RATE, MOST, ROOMY
from narrows.model.inventory import UNNAMED_PCI
from narrows.model.metrics import ALL
from narrows.model.metrics.kernel_work import KERNEL_WORK
from narrows.model.units import duration, number, percent, quantity, size

_AT_ITS_LIMIT = 0.95
_OVERLOADED = 1.5  # tasks for each CPU
_HIGH_FOR_ANY_HOST = 16  # tasks, where the CPUs were not counted
_MUCH_KERNEL_TIME = 0.25  # of all CPU time
_BUSY_KERNEL_THREAD = 0.3  # of a CPU
_JUDGED_THREAD = re.compile(r"ksoftirqd|irq/|napi/|kswapd")  # by the stations that they belong to
_LONG_PAUSE = 1.0  # seconds
_GRAPHICS = 0x03
_NOTABLE_CODE = 0.1  # of a profile
_NOTABLE_MEMORY = 0.1  # of all of it
_SLOW_FOR_ANY_GPU = 6e8  # Hz; under load none runs so slowly by design
_NEARLY_AS_HOT = 3  # °C


def host_signs(system: System) -> list[Standout]:
    view = system.view
    return [
        *_kernel_work(system),
        *_full_containers(view),
        *_full_listeners(view),
        *_hot_gpus(view),
        *_slow_gpus(view),
        *_full_heaps(view),
        *_long_pauses(view),
        *disk_signs(view),
        *_slow_links(view),
        *_kernel_memory(view),
        *_full_swap(view),
        *_kernel_time(view),
        *_times_since_boot(view),
        *_load_average(view),
        *_waiting_command(view),
        *_small_rings(view),
        *_usual_line_rate(view),
    ]


def dominant_process(view: View) -> Iterator[Standout]:
    """Where nothing else is known, it is the place to look."""
    table = view.run.tables.get("process.cpu")
    if table is None or table.source == "perf stat":
        return
    used = view.rates("process.cpu")
    if used.empty or used.max() < max(ROOMY * used.sum(), FULL):
        return
    key = str(used.idxmax())
    name = view.inventory.threads[key].name if key in view.inventory.threads else key
    yield Standout(
        "dominant-process",
        f"Of those listed, {name} at {percent(used.max())} of one CPU does most of the work.",
        "If that is more than its work should take, `top -H` and `perf top` show where it goes.",
        ("thread.cpu",),
    )


def _kernel_work(system: System) -> Iterator[Standout]:
    """A kernel thread's name, or a hot function's, says what the kernel is doing."""
    busy = [
        (one.thread.name, f"{one.thread.name} took {percent(one.cpu)} of a CPU.")
        for one in system.workers
        if one.thread.kernel and one.cpu >= _BUSY_KERNEL_THREAD
    ]
    threads = dict(busy)
    busy += [
        (spot.symbol, f"{percent(spot.share)} of the profile is in {spot.symbol}.")
        for spot in system.stacks
        if spot.kernel and spot.share >= _NOTABLE_CODE
    ]
    for name, said in busy:
        known = [work for work in KERNEL_WORK if re.search(work.names, name)]
        yield from (Standout(work.id, said, work.suggests) for work in known)
        if name in threads and not known and not _JUDGED_THREAD.match(name):
            queue = re.match(r"kworker/[^+-]*[+-](.+)", name)
            whose = f"a worker of the kernel's queue {queue[1]}" if queue else "the kernel's own"
            suggests = f"It is {whose}, and is seldom so busy. `perf top` shows what it runs."
            yield Standout("kernel-thread", said, suggests)


def _full_containers(view: View) -> Iterator[Standout]:
    for key, used in view.peaks("cgroup.memory").to_dict().items():
        group = view.inventory.cgroups.get(str(key))
        if group and group.memory_limit and used >= _AT_ITS_LIMIT * group.memory_limit:
            yield Standout(
                "memory-limit",
                f"{key} held {size(used)} of the {size(group.memory_limit)} that it may.",
                "At its limit it evicts its own files and reads them back, and is killed if that "
                "frees too little. It does no harm only if most of it is cache that is not needed.",
                ("ram.scanned",),
                kinds=("memory-capacity",),
            )


def _full_listeners(view: View) -> Iterator[Standout]:
    most = view.any_basis("listener.backlog").to_dict()
    for key, waiting in view.peaks("listener.queue").to_dict().items():
        if key in most and waiting >= FULL * most[key]:
            yield Standout(
                "listen-queue",
                f"The listen queue at {key} held {waiting:,.0f} of {most[key]:,.0f}.",
                "The server does not accept connections as fast as they come, so new ones are "
                "dropped. Its workers are all busy or stuck; a longer backlog helps only a burst.",
                ("net.counter", "thread.cpu"),
                kinds=("connections",),
            )


def _hot_gpus(view: View) -> Iterator[Standout]:
    for key, heat in view.peaks("gpu.temperature").to_dict().items():
        gpu = view.inventory.gpus.get(str(key))
        if gpu and gpu.max_temperature and heat >= gpu.max_temperature - _NEARLY_AS_HOT:
            yield Standout(
                "gpu-heat",
                f"GPU {key} ran at {quantity(heat, '°C')}, and its maximum operating temperature "
                f"is {quantity(gpu.max_temperature, '°C')}.",
                "The driver throttles its clock there. That limit is usually over 80 °C: if it is "
                "far lower, find what set it, and otherwise check the cooling.",
                ("gpu.hz",),
            )


def _slow_gpus(view: View) -> Iterator[Standout]:
    """An idle GPU lowers its clock too, so one that is known to be idle is passed over."""
    busy = view.any_basis("gpu.busy")
    for key, clock in view.peaks("gpu.hz").to_dict().items():
        gpu = view.inventory.gpus.get(str(key))
        top = gpu.max_hz if gpu else None
        if 0 < clock < (MOST * top if top else _SLOW_FOR_ANY_GPU) and busy.get(key, 1.0) >= MOST:
            of = f" of its {quantity(top, 'Hz')}" if top else ", where GPUs work at over 1 GHz"
            yield Standout(
                "gpu-slow-clock",
                f"GPU {key}'s clock never passed {quantity(clock, 'Hz')}{of}.",
                "If it had work, something holds it down: a power brake, a power cap, heat or a "
                "setting. `nvidia-smi -q -d PERFORMANCE,CLOCK` gives the reason.",
                ("facts.gpu",),
            )


def _full_heaps(view: View) -> Iterator[Standout]:
    if not view.run.tables.keys() & {"gc.heap_kept", "gc.heap_full"}:
        return
    kept = view.run.frame("gc.heap_kept").min() / view.run.frame("gc.heap_room").max()
    for share in (*view.run.frame("gc.heap_full").min(), *kept):
        if share >= _AT_ITS_LIMIT:
            yield Standout(
                "full-heap",
                f"The old generation was {percent(share)} full.",
                "If full collections leave it so, they run back to back: the heap is too small, or "
                "the program leaks. Take a heap dump.",
                kinds=("gc",),
            )


def _long_pauses(view: View) -> Iterator[Standout]:
    if (pause := view.peaks("gc.longest_pause").max()) >= _LONG_PAUSE:
        yield Standout(
            "long-pause",
            f"The collector stopped the program for {duration(pause)}.",
            "Every request waits that long. A large or full heap does that; but if the log gives "
            "the pause less CPU time than real time, it waited for swap, a disk or a CPU.",
            kinds=("gc",),
        )


def _slow_links(view: View) -> Iterator[Standout]:
    """Those of GPUs and of unnamed devices. Any other's has a fix."""
    for address, device in view.inventory.pci.items():
        if device.role != "endpoint" or (device.class_code or _GRAPHICS << 8) >> 8 != _GRAPHICS:
            continue
        speed, most = device.speed, device.max_speed
        link = "The PCIe link" + f" of {address}" * (address != UNNAMED_PCI)
        if speed and most and speed < most and device.width == device.max_width:
            said = f"{link} ran at {speed:g} GT/s of its {most:g} GT/s, at full width."
        elif speed and device.is_downgraded and not most:
            said = f"{link} ran at {speed:g} GT/s x{device.width}, which lspci calls downgraded."
        else:
            continue
        yield Standout(
            "slow-link",
            said,
            "A GPU lowers its link's speed while it idles, so read a GPU's under load. If it "
            "stays low, check what the slot offers, the riser and the firmware's setting.",
            kinds=("pcie",),
        )


def _usual_line_rate(view: View) -> Iterator[Standout]:
    for way in ("rx", "tx"):
        for key, moved in largest(view.rates(f"nic.{way}_bytes")).items():
            nic = view.nic(str(key))
            for speed in () if nic.speed or nic.virtual else ETHERNET_SPEEDS:
                if LINE_RATE <= 8 * moved / speed <= 1:
                    yield Standout(
                        "usual-line-rate",
                        f"{nic_name(str(key), 'The')} carried {quantity(8 * moved, 'bit/s')}.",
                        f"If its link runs at {quantity(speed, 'bit/s')}, it is full.",
                        ("facts.port",),
                        kinds=("line-rate",),
                    )


def _kernel_memory(view: View) -> Iterator[Standout]:
    total = view.inventory.memory_bytes
    suggestions = {
        "unreclaimable slab": "That is the kernel's own, and may be a leak. `slabtop` names it.",
        "page tables": "Many processes map one large region. Huge pages would shrink them.",
        "dirty pages": "Writers are made to wait while so much is yet to reach the disk.",
        "unused huge pages": "Only a program that asks for them can have it. See vm.nr_hugepages.",
    }
    held = view.peaks("ram.held")
    for use, suggests in suggestions.items():
        if total and held.get(use, 0) >= _NOTABLE_MEMORY * total:
            said = f"{size(held[use])} of {size(total)} of memory was in {use}."
            yield Standout(use.replace(" ", "-"), said, suggests)


def _full_swap(view: View) -> Iterator[Standout]:
    used = view.peaks("ram.swap_used").get(ALL)
    total = float(view.inventory.settings.get("swap.total", 0))
    if used and total and used >= FULL * total and "ram.swap_in" not in view.run.tables:
        yield Standout(
            "full-swap",
            f"{size(used)} of {size(total)} of swap was in use.",
            "Memory ran short at some time. It slows the work only while pages are read back.",
            ("ram.scanned",),
            kinds=("memory-capacity",),
        )


def _kernel_time(view: View) -> Iterator[Standout]:
    times = view.host_times
    if not times or view.run.profile or (view.run.load and view.run.load.operation in ("op", "IO")):
        return
    if times["system"] >= max(_MUCH_KERNEL_TIME, 2 * times["user"]):
        switches = view.rate("cpu.context_switches")
        beside = f", with {number(switches)} context switches a second" if switches else ""
        yield Standout(
            "kernel-time",
            f"The kernel took {percent(times['system'] / times['busy'])} of the busy time{beside}.",
            "Unless the work is moving data, that is overhead: a contended lock, page faults or "
            "very many small system calls. `perf top` names it.",
            kinds=("lock", "irq-cpu", "memory-capacity"),
        )


def _times_since_boot(view: View) -> Iterator[Standout]:
    """The stations judge only what was timed."""
    suggestions = {
        "softirq": ("in softirqs", "That is mostly packet work. Spread it with RSS or RPS."),
        "iowait": ("waiting for I/O", "Work often waits for a disk. `iostat -x 2` shows which."),
    }
    for state, (doing, suggests) in suggestions.items():
        shares = view.any_basis(f"cpu.{state}")
        if view.basis(f"cpu.{state}") == "since-boot" and _MUCH_KERNEL_TIME <= shares.max() <= 1:
            who = "The CPUs" if shares.idxmax() == ALL else f"CPU {shares.idxmax()}"
            said = f"{who} spent {percent(shares.max())} of the time since boot {doing}."
            yield Standout(f"much-{state}", said, suggests, ("cpu.idle",), since_boot=True)


def _load_average(view: View) -> Iterator[Standout]:
    """Linux counts the tasks that sleep uninterruptibly with those that want a CPU."""
    load, cpus = view.any_basis("cpu.load_average").get(ALL), view.cpu_count
    if load is None or load < (_OVERLOADED * cpus if cpus else _HIGH_FOR_ANY_HOST):
        return
    times, blocked = view.host_times, view.rate("cpu.blocked") or 0.0
    said = f"The load average was {number(load)}" + (f" on {counted(cpus, 'CPU')}" if cpus else "")
    if blocked >= MOST * load or (times and times["busy"] + times["steal"] < 1 - ROOMY):
        said += f", with {number(blocked)} tasks blocked" if blocked else ", with the CPUs idle"
        suggests = (
            "Those tasks do not want a CPU: they are stuck in state D, on a disk, an NFS mount or "
            "a kernel lock. `ps -eo state,wchan:30,comm | grep ^D` shows where."
        )
    elif times is None:
        suggests = "So many tasks were running, waiting for a CPU or blocked on a disk."
    else:
        return
    kinds = ("cpu", "cpu-contention", "memory-capacity")
    yield Standout("load-average", f"{said}.", suggests, ("cpu.idle", "disk.queue"), kinds=kinds)


def _waiting_command(view: View) -> Iterator[Standout]:
    """perf stat gives the CPU time of the one command that it ran."""
    table = view.run.tables.get("process.cpu")
    if table is None or table.source != "perf stat":
        return
    for name, cpus in view.rates("process.cpu").to_dict().items():
        if cpus < HALF_A_CPU:
            yield Standout(
                "off-cpu",
                f"{name} was on a CPU for only {percent(cpus)} of its time.",
                "It mostly waits, for I/O, a lock or a timer, and the CPU's counters say nothing "
                "of that.",
                ("disk.queue",),
            )


def _small_rings(view: View) -> Iterator[Standout]:
    """Where drops were counted, they say whether the size matters."""
    if view.run.tables:
        return
    for name, nic in view.inventory.nics.items():
        now, most = nic.ring_sizes.get("rx"), nic.max_ring_sizes.get("rx")
        if now and most and now < MOST * most:
            yield Standout(
                "small-ring",
                f"{nic_name(name, 'The')} has receive rings of {now:,}, and allows {most:,}.",
                "If it misses packets in bursts, larger ones would hold them.",
                ("nic.counter",),
            )
