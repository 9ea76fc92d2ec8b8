"""An nmon or topas_nmon recording: CPUs, interfaces, disks, the partition and processes."""

import numpy as np

from narrows.model.inventory import Thread
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import labelled_grid
from narrows.parsers.formats.linux.common import named_nic, unusable, whole_cells
from narrows.parsers.formats.linux.threads import busiest, is_kernel_thread
from narrows.parsers.formats.nmon.configuration import add_interrupts, describe_host
from narrows.parsers.formats.nmon.figures import Metrics, metrics_of
from narrows.parsers.formats.nmon.sections import FIRST_LINES, Recording, recordings
from narrows.parsers.formats.nmon.times import Times, times_of
from narrows.parsers.formats.reading import Format, Reading, Samples, showing
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

_COMMAND = "nmon -f -t -s 2 -c 30"
_SHARES = {"%CPU": "thread.cpu", "%Usr": "thread.user", "%Sys": "thread.system"}
# A process under this share of a CPU in every snapshot bears on nothing, and there are thousands.
_LEAST_PERCENT = 1.0


def _parse(document: Document) -> Reading:
    reading = Reading()
    first = FIRST_LINES.search(document.text)
    found = recordings(whole_cells(document, reading, "^BBBP", first[1] if first else ","), reading)
    if len(hosts := {recording.fact("host") for recording in found} - {""}) > 1:
        cause = f"it joins the recordings of several hosts ({', '.join(sorted(hosts)[:3])})"
        raise unusable(document, cause, _COMMAND)
    describe_host(found[0], reading.inventory)
    for recording in found:
        if times := times_of(recording, reading, document.name):
            _add_figures(metrics_of(recording, times, reading), times, reading, document.name)
            if "TOP" in recording.rows and "TOP" in recording.columns:
                _add_processes(document, recording, times, reading)
            add_interrupts(recording, times, reading)
    if not reading.samples:
        raise unusable(document, "the recording has no whole snapshot with a ZZZZ line", _COMMAND)
    return reading


def _add_figures(metrics: Metrics, times: Times, reading: Reading, name: str) -> None:
    if reading.inventory.os == "aix" and _copied_packets(metrics):
        del metrics["nic.tx_packets"]
        reading.warnings.append(
            f"{name}: this nmon repeats packets received as packets sent, so those were left out."
        )
    for metric, values in metrics.items():
        if values:
            table = np.column_stack(list(values.values()))
            reading.add(Samples(metric, list(values), table, times.ends, times.seconds))
    for nic in metrics["nic.rx_bytes"]:
        named_nic(reading.inventory, nic)


def _copied_packets(metrics: Metrics) -> bool:
    """Some AIX 6.1 builds print the same figure twice. No real port does that every time."""
    same = [
        (received == metrics["nic.tx_packets"].get(nic, np.nan))[received > 0]
        for nic, received in metrics["nic.rx_packets"].items()
        if nic not in ("lo", "lo0")
    ]
    return sum(map(len, same)) >= 10 and all(map(np.all, same))


def _add_processes(
    document: Document, recording: Recording, times: Times, reading: Reading
) -> None:
    """TOP lists processes. Only one with a single thread says anything of a thread."""
    columns = ("PID", *recording.columns["TOP"])
    grid = labelled_grid(document, reading, recording.cells, columns, recording.rows["TOP"], 1)
    places = times.places(recording.snapshots("TOP"))
    listed = np.unique(places[places >= 0])
    grid.set_samples(listed.searchsorted(places), times.ends[listed], times.seconds[listed])
    pids, percent = grid.figures("PID"), grid.figures("%CPU")
    wanted = np.setdiff1d(pids[percent >= _LEAST_PERCENT], pids[grid.figures("Threads") != 1])
    wanted = np.isin(pids, wanted) & (places >= 0)
    grid = grid.where(busiest(grid, "PID", wanted, percent))
    tasks = grid.instances("PID").renamed(lambda pid: f"{decimal(pid) or 0:.0f}")
    grid.add_columns(
        {name: (metric, 0.01) for name, metric in _SHARES.items()}, tasks, unlisted=0.0
    )
    names = grid.words("Command", tasks.last_rows())
    for pid, name in zip(tasks.names, names, strict=True):
        reading.inventory.threads[pid] = Thread(name, int(pid), name, is_kernel_thread(name))


FORMAT = Format(
    "nmon",
    "Linux",
    _COMMAND,
    showing(FIRST_LINES, "AAA"),
    _parse,
    unfolds=True,
    passed_over=r"[A-Z]\w*,",
)
SIGNS = Signs("nmon")
