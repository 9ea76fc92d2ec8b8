"""One account of each CPU's time: what was busy, what was interrupt work, and what would yield."""

import pandas as pd

from narrows.analyzers.graph.accounting import busy_time
from narrows.analyzers.graph.view import View, by_number
from narrows.analyzers.graph.workers import Worker
from narrows.analyzers.thresholds import STARVED
from narrows.model.metrics import ALL

# Where interrupt time is not split out, a CPU with this many times the usual count is their home.
_INTERRUPT_HOME = 4.0


def busy_history(view: View, cpus: list[int]) -> "pd.Series[float] | None":
    """Their mean at each sample, with steal; with no CPUs named, the source's own total."""
    names = [str(cpu) for cpu in cpus] or [ALL]
    idle = view.history("cpu.idle", names)
    if idle is None:
        return None
    waiting = view.history("cpu.iowait", names)
    ticked = 1 - (idle if waiting is None else idle.add(waiting, fill_value=0)) / len(names)
    scheduled = view.history("cpu.scheduled", names)
    if scheduled is None:
        return as_shares(ticked)
    parts = [view.history(metric, names) for metric in ("cpu.irq", "cpu.softirq")]
    interrupts = sum((part for part in parts if part is not None), ticked * 0) / len(names)
    aligned = [one.reindex(scheduled.index).to_numpy() for one in (ticked, interrupts)]
    clocked = scheduled.to_numpy() / len(names)
    busy = busy_time(aligned[0], aligned[1], clocked, view.interrupts_apart)
    stolen = view.history("cpu.steal", names)
    taken = 0.0 if stolen is None else stolen.reindex(scheduled.index).fillna(0.0) / len(names)
    return as_shares(pd.Series(busy, index=scheduled.index) + taken)


def yielding(workers: list[Worker]) -> list[Worker]:
    """Other programs' threads that take only the time that the load leaves."""
    own = [worker for worker in workers if worker.on_path]
    least = max((worker.thread.nice for worker in own), default=0)
    niced = [worker for worker in workers if worker.is_foreign and worker.gives_way_to(least)]
    # Nice counts only within a cgroup or a session's autogroup, so the load's waits must agree.
    kept_waiting = (worker for worker in own if (worker.wait or 0) > max(worker.cpu / 2, STARVED))
    return [] if any(one.meets(job) for one in kept_waiting for job in niced) else niced


def occupied_shares(view: View, spare_cpus: float) -> "pd.Series[float]":
    """Each CPU's share that was busy or stolen, less its part of the time that would yield."""
    cpus = view.cpus
    niced = by_number(view.amounts("cpu.nice")).reindex(cpus.index).fillna(0.0)
    places = niced if niced.sum() >= spare_cpus / 2 else cpus["user"]
    spare = places * spare_cpus / places.sum() if spare_cpus and places.sum() else 0.0
    # The hypervisor steals from whatever runs, background jobs included.
    wanted = 1 - (spare / cpus["busy"].where(cpus["busy"] > 0)).fillna(0.0) if spare_cpus else 1.0
    return as_shares((cpus["busy"] + cpus["steal"]) * wanted)


def as_shares(values: "pd.Series[float]") -> "pd.Series[float]":
    """numpy clips many times faster than pandas."""
    return pd.Series(values.to_numpy().clip(0, 1), values.index, copy=False)


def interrupt_time(view: View, workers: list[Worker]) -> "tuple[pd.Series[float], bool]":
    """Each CPU's share in interrupt work, and whether that had to be inferred."""
    work = view.cpus["irq"] + view.cpus["softirq"]
    handlers = view.amounts("irq.time")
    if len(handlers):
        by_cpu = handlers.groupby(lambda key: str(key).rpartition("/")[2]).sum()
        work = pd.concat([work, by_number(by_cpu)], axis=1).max(axis=1)
    for worker in workers:
        # Their time counts as system time, except ksoftirqd's, which is in softirq already.
        threaded = worker.serves_interrupts and not worker.thread.name.startswith("ksoftirqd")
        if threaded and worker.home is not None and worker.home in work.index:
            work[worker.home] = min(work[worker.home] + worker.own_cpu, 1.0)
    if len(handlers) or "cpu.softirq" in view.run.tables:
        return work, False
    counts = _interrupt_counts(view).reindex(work.index)
    if counts.isna().all():
        return work, False
    homes = counts >= _INTERRUPT_HOME * max(float(counts.quantile(0.25)), 1.0)
    return (work + view.cpus["system"]).where(homes, work), True


def _interrupt_counts(view: View) -> "pd.Series[float]":
    counts = by_number(view.amounts("cpu.interrupts"))
    if counts.empty and view.basis("irq.count") in ("timed", "untimed"):
        return view.interrupts.groupby("cpu")["count"].sum().reindex(view.cpus.index).fillna(0.0)
    return counts
