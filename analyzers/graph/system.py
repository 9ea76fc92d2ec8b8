"""One window of one host's run, as the stations and the advice both see it."""

from functools import cached_property

import pandas as pd

from narrows.analyzers.diagnosis import Efficiency, Hop, Program, TimePart, Work
from narrows.analyzers.graph import cpus
from narrows.analyzers.graph.busy_flows import Flows, busy_flows
from narrows.analyzers.graph.caps import find_cap
from narrows.analyzers.graph.carried import carried
from narrows.analyzers.graph.efficiency import measure_efficiency
from narrows.analyzers.graph.experiments import Reading, read_experiments
from narrows.analyzers.graph.hops import find_hops, first_hops, occupancy
from narrows.analyzers.graph.insides import Insides, find_insides
from narrows.analyzers.graph.profile import busy_stacks, sort_cpu_time
from narrows.analyzers.graph.programs import find_programs
from narrows.analyzers.graph.roles import WORKING
from narrows.analyzers.graph.tiers import Tier, find_tiers
from narrows.analyzers.graph.time_split import share_of_time, split_operation
from narrows.analyzers.graph.traffic import Traffic, port_traffic
from narrows.analyzers.graph.view import View
from narrows.analyzers.graph.waste import Waste, find_waste
from narrows.analyzers.graph.work import (
    attempts,
    is_job,
    job_work,
    measure_work,
    unstated_in_flight,
)
from narrows.analyzers.graph.workers import Worker, find_workers
from narrows.analyzers.phrases import listed
from narrows.analyzers.thresholds import (
    BACKGROUND_PACKETS,
    FULL,
    INTERRUPT_MAJORITY,
    INTERRUPTS_SPREAD,
    MOST,
    ROOMY,
)
from narrows.model.profile import Hotspot
from narrows.model.run import Run
from narrows.model.table import Window
from narrows.model.units import percent


class System:
    def __init__(self, run: Run, window: Window | None, whole_run: bool = True) -> None:
        """`whole_run` is False when the window is one part of what the load tool summed up."""
        self.view = View(run, window)
        self.whole_run = whole_run

    @cached_property
    def ports(self) -> list[Traffic]:
        return port_traffic(self.view)

    @cached_property
    def programs(self) -> list[Program]:
        return find_programs(self.view)

    @cached_property
    def path(self) -> list[Program]:
        """The programs that the work passes through."""
        return [program for program in self.programs if program.role != "other"]

    @cached_property
    def path_is_known(self) -> bool:
        """Whether a program that is not on it can be said to be no part of the work."""
        working = sum(one.cpu for one in self.path if one.in_load) >= WORKING
        return working or any(one.basis in ("named", "traced", "busy") for one in self.path)

    @cached_property
    def workers(self) -> list[Worker]:
        return find_workers(self.view, self.programs)

    @cached_property
    def is_job(self) -> bool:
        run = self.view.run
        if run.load is None or run.load.tool:
            return False
        whole = self if self.view.window == run.load_window else System(run, run.load_window)
        return is_job(whole.view, whole.programs)

    @cached_property
    def _hops(self) -> list[Hop]:
        return find_hops(self.view, self.programs)

    @cached_property
    def first_hops(self) -> list[Hop]:
        return first_hops(self._hops, self.programs)

    @cached_property
    def tiers(self) -> list[Tier]:
        tiers = find_tiers(self.view, self.hops, self.programs, self.work)
        for tier in tiers:
            find_cap(self.view, tier)
        return tiers

    def name_of(self, node: str) -> str:
        """A program's name by its id. An address stands for itself."""
        return next((one.name for one in self.programs if one.id == node), node)

    @cached_property
    def clients_wait(self) -> bool:
        """Whether callers ask again as soon as they are answered, so that latency sets the rate."""
        outermost = (hop for hop in self.hops if hop.source == self.hops[0].source)
        hops = self.first_hops or sorted(outermost, key=lambda hop: hop.in_flight or 0)[-1:]
        flying = sum(hop.in_flight or 0 for hop in hops)
        most = sum(seen.most for hop in hops if (seen := occupancy(self.view, hop)))
        load = self.view.run.load
        return flying >= MOST * ((load and load.in_flight) or most) > 0

    def tier_of(self, program: Program | None) -> Tier | None:
        return next((tier for tier in self.tiers if program and tier.program is program), None)

    @cached_property
    def hops(self) -> list[Hop]:
        done = attempts(self.work, self.first_hops)
        for hop in self._hops:
            hop.per_operation = hop.rate / done if hop.rate and done else None
        return self._hops

    @cached_property
    def work(self) -> Work:
        run, moved = self.view.run, carried(self.view, self.ports)
        if self.is_job and run.load and run.load_window and run.load_window.seconds > 0:
            trickle = moved.on_interfaces and self._packets < BACKGROUND_PACKETS
            work = job_work(run.load, run.load_window.seconds, None if trickle else moved)
        else:
            work = measure_work(self.view, self.first_hops, moved, self.whole_run)
        busy = sum(program.cpu for program in self.path) or self._busy_cpus
        work.cpu_seconds_per_unit = busy / work.rate if busy and work.rate else None
        if work.counts_operations and not work.in_flight:
            work.in_flight = unstated_in_flight(self.view, work, self._hops, self.programs)
        return work

    @cached_property
    def sending(self) -> Flows:
        return busy_flows(self.view, self.work, "sent")

    @cached_property
    def receiving(self) -> Flows:
        return busy_flows(self.view, self.work, "received")

    @cached_property
    def time_per_operation(self) -> list[TimePart]:
        return split_operation(self.work, self.path, self.tiers)

    def time_in(self, what: str, *causes: str, program: str | None = None) -> list[str]:
        """A sentence on one operation's time in these causes, or with none named, in a program."""
        parts = self.time_per_operation
        own = [
            p for p in parts if p.cause in (causes or [p.cause]) and program in (None, p.program)
        ]
        return share_of_time(parts, self.work, what, own)

    @cached_property
    def _busy_cpus(self) -> float | None:
        times, count = self.view.host_times, self.view.cpu_count
        return times["busy"] * count if times and count else None

    @cached_property
    def efficiency(self) -> Efficiency:
        return measure_efficiency(self.view, self.ports, self.work)

    @cached_property
    def reading(self) -> Reading | None:
        return read_experiments(self.view.run.probe, self.programs)

    @cached_property
    def stacks(self) -> list[Hotspot]:
        return busy_stacks(self.view, self.programs)

    @cached_property
    def insides(self) -> list[Insides]:
        return find_insides(self.view, self.path)

    def insides_of(self, node: str | None) -> Insides | None:
        """By a program's id. With none, that of a paste which names no process."""
        return next((one for one in self.insides if node == next(iter(one.users), None)), None)

    @cached_property
    def waste(self) -> list[Waste]:
        """The avoidable work of the programs on the path."""
        rates = {tier.program.id: tier.rate for tier in self.tiers if tier.program}
        return find_waste(self.view, self.insides, self.stacks, self.programs, rates)

    @cached_property
    def cpu_time(self) -> dict[str, float]:
        return sort_cpu_time(self.stacks)

    @cached_property
    def _packets(self) -> float:
        return sum(port.frames for port in self.ports)

    @cached_property
    def load_seen(self) -> bool:
        """Whether anything shows that the host was under a load, and not just switched on."""
        if self.view.run.load is not None or any(one.basis == "named" for one in self.path):
            return True
        if self.ports and self.work.on_interfaces:
            return self._packets >= BACKGROUND_PACKETS
        return bool(self.work.rate)

    @cached_property
    def yielding(self) -> list[Worker]:
        return cpus.yielding(self.workers)

    @cached_property
    def occupied(self) -> "pd.Series[float]":
        """Each CPU's share that the load could not have had more of."""
        return cpus.occupied_shares(self.view, sum(worker.cpu for worker in self.yielding))

    @cached_property
    def mean_occupied(self) -> float | None:
        """The same over all CPUs, also where a source gives only their total."""
        times = self.view.host_times
        if times is None:
            return None
        spare = sum(worker.cpu for worker in self.yielding) / (self.view.cpu_count or 1)
        return min(max(times["busy"] + times["steal"] - self.with_steal(spare), 0.0), 1.0)

    def with_steal(self, cpus: float) -> float:
        """CPU time, with what the hypervisor took while it was being used."""
        times = self.view.host_times
        return cpus * (1 + times["steal"] / times["busy"]) if times and times["busy"] else cpus

    @cached_property
    def full_cpus(self) -> list[int]:
        return [int(cpu) for cpu in self.occupied.index[self.occupied >= FULL]]

    @cached_property
    def interrupt_time(self) -> "tuple[pd.Series[float], bool]":
        return cpus.interrupt_time(self.view, self.workers)

    @cached_property
    def interrupts_are_spread(self) -> bool:
        """Interrupt work is heavy on every CPU, so moving it gains little."""
        work = self.interrupt_time[0]
        even = work.max() >= INTERRUPT_MAJORITY and work.min() >= ROOMY * work.max()
        return len(work) > 1 and bool(even or work.min() >= INTERRUPTS_SPREAD)

    @cached_property
    def no_cpu_has_room(self) -> bool:
        """Some are full, and the others are too much like them to blame one CPU's work."""
        alike = not self.workers and len(self.occupied) > 1 and self.occupied.min() >= ROOMY
        uneven = self.interrupt_time[0].max() >= INTERRUPT_MAJORITY
        return bool(self.full_cpus) and (self.interrupts_are_spread or bool(alike and not uneven))

    @cached_property
    def bystanders(self) -> list[Worker]:
        """Other programs' threads. None can be told apart unless the load's own are known."""
        known = any(program.basis != "unplaced" for program in self.path)
        return [
            one for one in self.workers if known and one.is_foreign and one not in self.yielding
        ]

    def filled_by_others(self, count: int, busy: float) -> str | None:
        """A sentence, if this many CPUs are this busy on average only because of bystanders."""
        foreign = sum(worker.cpu for worker in self.bystanders) / max(count, 1)
        if count < 1 or busy < FULL or busy - foreign >= ROOMY:
            return None
        names = listed(list(dict.fromkeys(worker.thread.name for worker in self.bystanders)))
        share = percent(min(foreign / busy, 1.0))
        return f"Of that time, {share} went to {names}, which may not be part of the load."

    @cached_property
    def cpu_bound(self) -> bool | None:
        """Whether any CPU or thread was full. None when only an average, or nothing, is known."""
        if self.mean_occupied is None:
            return None
        full_thread = any(worker.cpu >= FULL and worker.on_path for worker in self.workers)
        if self.full_cpus or full_thread or self.mean_occupied >= FULL:
            return True
        if "cpus" in self.view.run.seen_in_part:
            return None
        return False if len(self.view.cpus) or self.workers or self.view.cpu_count == 1 else None
