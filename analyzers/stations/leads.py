"""What thin evidence suggests, where the counters that would show a limit are missing."""

from narrows.analyzers.diagnosis import Kind, Saturation, Station, Subject
from narrows.analyzers.evidence import Evidence
from narrows.analyzers.graph.pcie_load import link_of
from narrows.analyzers.graph.pcie_model import Link
from narrows.analyzers.graph.stalls import stall_evidence
from narrows.analyzers.graph.system import System
from narrows.analyzers.stations.survey import Survey
from narrows.analyzers.thresholds import FULL, HALF_A_CPU, MOST, ROOMY, SLOW_DISK
from narrows.model.units import number, percent, quantity

# As a mean over all CPUs, this is one full CPU in six. Ordinary traffic takes a few percent.
_MEAN_INTERRUPT_TIME = 0.15
# A healthy server's CPUs show a few percent of iowait.
_SOME_IOWAIT, _MEAN_IOWAIT = 0.1, 0.2
# A quota is nearly always a whole or half number of CPUs, and use under one stays this close to it.
_AT_A_QUOTA = 0.02


def examine(system: System, survey: Survey) -> None:
    if system.view.run.collector_cpu is not None:
        return
    if system.view.cpus.empty:
        _interrupts(system, survey)
        _containers(system, survey)
    if system.view.cpus.empty or "cpu.user" not in system.view.run.tables:
        _one_cpus_worth(system, survey)
    _waiting_for_disks(system, survey)
    _busy_disk(system, survey)
    _slow_link(system, survey)
    waited = system.view.amount("pressure.cpu", "some") or 0.0
    if system.view.host_times is None and waited >= MOST:
        said = f"Tasks waited for a CPU {percent(waited)} of the time."
        _lead(survey, "cpu", "the run queue", None, "The CPUs may be full.", said)


def _lead(
    survey: Survey,
    kind: Kind,
    where: str,
    share: float | None,
    summary: str,
    figure: str,
    subject: Subject = Subject(),  # noqa: B008
) -> None:
    basis = "suggested by a tool that does not measure it"
    station = Station(kind, where, share, share and 1.0, "share", basis, subject, modelled=True)
    suggests = Evidence("ceiling", figure, value=share, basis="inferred")
    survey.report(Saturation.NEAR, survey.add("lead", station), summary, [suggests])


def _interrupts(system: System, survey: Survey) -> None:
    """The kernel hands softirq work to a thread only when it cannot keep up."""
    times = system.view.host_times
    mean = times["irq"] + times["softirq"] if times else 0.0
    if thread := next(
        (w for w in system.workers if w.serves_interrupts and w.cpu >= HALF_A_CPU), None
    ):
        name, _, place = thread.thread.name.partition("/")
        cpu = int(place) if name == "ksoftirqd" and place.isdecimal() else thread.home
        where = "one CPU" if cpu is None else f"CPU {cpu}"
        said = f"{thread.thread.name}, which does interrupt work, is at {percent(thread.cpu)}."
        subject = Subject(cpus=() if cpu is None else (cpu,), direction="rx")
        summary = f"Interrupt work seems to fill {where}."
        _lead(survey, "irq-cpu", where, min(thread.cpu, 1.0), summary, said, subject)
    elif times and times["busy"] < FULL:
        count = system.view.cpu_count
        enough = mean * count >= FULL if count else mean >= _MEAN_INTERRUPT_TIME
        if enough and mean >= MOST * times["busy"]:
            said = f"Interrupt work takes {percent(mean)} of all CPU time, enough to fill a CPU."
            summary = "Interrupt work may fill some CPUs, which the average would hide."
            _lead(survey, "irq-cpu", "some CPUs", None, summary, said, Subject(direction="rx"))


def _one_cpus_worth(system: System, survey: Survey) -> None:
    """A process with many busy threads seldom stops at just one CPU."""
    view = system.view
    used = view.rates("process.cpu")
    if used.empty or (system.mean_occupied or 0) >= FULL or not FULL <= used.max() <= 2 - FULL:
        return
    if stall_evidence(system):  # then what it waits for is the question
        return
    key = str(used.idxmax())
    name = view.inventory.threads[key].name if key in view.inventory.threads else "process"
    where = f"{name} (process {key})" if key.isdecimal() else name
    said = f"{name} is at {percent(used.max())} of one CPU."
    summary = f"{name} seems to be held to one CPU, as a single thread is."
    _lead(survey, "thread", where, min(used.max(), 1.0), summary, said)


def _containers(system: System, survey: Survey) -> None:
    used = system.view.rates("cgroup.cpu")
    if used.empty or "cgroup.periods" in system.view.run.tables:
        return
    key, cpus = str(used.idxmax()), float(used.max())
    quota, said = round(2 * cpus) / 2, f"{key} used {percent(cpus)} of one CPU."
    if quota and abs(cpus - quota) <= _AT_A_QUOTA * min(quota, 2):
        summary = f"{key} seems to be held to {quantity(quota, 'CPUs')}, by a quota or its threads."
        _lead(survey, "cpu-quota", f"container {key}", None, summary, said)


def _waiting_for_disks(system: System, survey: Survey) -> None:
    view = system.view
    if view.basis("disk.busy") in ("timed", "untimed"):
        return
    iowait = view.host_times["iowait"] if view.host_times else 0.0
    stalled, blocked = view.amount("pressure.io", "full") or 0.0, view.rate("cpu.blocked")
    if iowait >= _MEAN_IOWAIT:
        said = f"The CPUs spent {percent(iowait)} of their time idle, waiting for I/O"
    elif stalled >= _MEAN_IOWAIT:
        said = f"Every task that had work was stalled on I/O for {percent(stalled)} of the time"
    else:
        return
    said += f", with {number(blocked)} threads blocked." if blocked else "."
    _lead(survey, "disk", "storage", None, "The load seems to wait for storage.", said)


def _busy_disk(system: System, survey: Survey) -> None:
    """A disk with a short queue holds the work if tasks wait for it, or else if it is slow."""
    view, times = system.view, system.view.host_times
    for station in () if survey.saturated("disk") else survey.stations:
        name = station.subject.disk
        if station.kind != "disk" or name is None or (station.used or 0) < FULL:
            continue
        latency = view.rate("disk.latency", name) or 0.0
        holds = times["iowait"] >= _SOME_IOWAIT if times else latency >= SLOW_DISK
        if holds and latency and (view.disk_queue(name) or 0.0) >= ROOMY:
            said = f"{name} always had a request in flight, and each took {quantity(latency, 's')}."
            summary = (
                f"The load seems to wait for the disk {name}. With so few requests in flight, its "
                "latency sets the pace, and it may have capacity to spare."
            )
            suggests = Evidence("ceiling", said, "disk.busy", station.used, basis="inferred")
            survey.report(Saturation.NEAR, station, summary, [suggests])
            return


def _slow_link(system: System, survey: Survey) -> None:
    """A load that runs at just what a downgraded link carries probably crosses that link."""
    load = system.view.run.load
    if load is None or not load.bits_per_second or survey.saturated("pcie"):
        return
    for address, device in system.view.inventory.pci.items():
        link, best = link_of(device), Link.of(device.max_speed, device.max_width)
        if link and best and link.encoded_rate < best.encoded_rate:
            moved, most = load.bits_per_second / 8, link.bulk_rate
            if ROOMY * most <= moved <= link.encoded_rate:
                said = (
                    f"{load.tool} moved {quantity(moved, 'B/s')}, and a {link.name} link carries "
                    f"about {quantity(most, 'B/s')}."
                )
                summary = f"The load runs at just what the PCIe link of {address} carries."
                _lead(survey, "pcie", address, None, summary, said, Subject(pci=address))
                return
