"""`nvidia-smi dmon` and `pmon`: a row for each GPU, or each process, in every second."""

import re
from dataclasses import replace

import numpy as np

from narrows.model.inventory import Gpu, Thread
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.gpus.figures import MIB, add_gpus, checked
from narrows.parsers.formats.grid import ANY_MORE, Grid, read_grids
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.text.clock import time_of_day

_HEADER = re.compile(
    r"^[ \t]*#? *((?:Date +)?(?:Time +)?gpu +(?:pid|pwr|sm|mclk|pviol|fb|sbecc|rxpci)\b.*)", re.M
)
# `sm` is the time with any kernel running, whatever its name suggests.
_COLUMNS = {
    "pwr": ("power", 1.0),
    "temp": ("temperature", 1.0),
    "gtemp": ("temperature", 1.0),
    "sm": ("busy", 0.01),
    "mem": ("memory_busy", 0.01),
    "enc": ("codec_busy/encoder", 0.01),
    "dec": ("codec_busy/decoder", 0.01),
    "pclk": ("hz", 1e6),
    "pviol": ("throttled/power", 0.01),
    "tviol": ("throttled/thermal", 1.0),
    "fb": ("memory_used", MIB),
    "sbecc": ("memory_errors/corrected", 1.0),
    "dbecc": ("memory_errors/uncorrected", 1.0),
    "pci": ("link_replays", 1.0),
    "rxpci": ("to_device_bytes", 1e6),
    "txpci": ("to_host_bytes", 1e6),
    # With --gpm-metrics.
    "gract": ("busy", 0.01),
    "smutil": ("sm_active", 0.01),
    "mmaact": ("tensor_active", 0.01),
    "pcirx": ("to_device_bytes", MIB),
    "pcitx": ("to_host_bytes", MIB),
    "nvlrx": ("nvlink_rx_bytes", MIB),
    "nvltx": ("nvlink_tx_bytes", MIB),
}


def _parse(document: Document) -> Reading:
    reading = Reading()
    delay = re.search(r"(?:-d|--delay)[ =]?(\d+)", " ".join(document.command))
    seconds = float(delay[1]) if delay else 1.0
    grids = read_grids(document, reading, document.cells(), _columns, lead=lambda _: 0)
    grids = [grid.where(grid.cells.match(grid.codes("gpu"), "^[0-9]{1,3}$")) for grid in grids]
    # pmon's figures are only a part of what dmon's say.
    devices = [grid for grid in grids if "pid" not in grid.columns]
    for grid in filter(len, devices or grids):
        (_add_devices if devices else _add_processes)(grid, seconds)
    return checked(document, reading)


def _columns(words: list[str]) -> list[str] | None:
    header = _HEADER.match(" ".join(words))
    return header and header[1].split() + [ANY_MORE] * ("pid" in words)


def _add_devices(grid: Grid, seconds: float) -> None:
    if "Time" in grid.columns:
        grid.reading.clock, grid.stamps = "time-of-day", grid.times("Time", time_of_day)
    # Some releases give the thermal violation as a percentage, and others as 0 or 1.
    thermal = ("throttled/thermal", 0.01 if (grid.figures("tviol") > 1).any() else 1.0)
    add_gpus(grid, grid.instances("gpu"), _COLUMNS | {"tviol": thermal}, seconds)


def _add_processes(grid: Grid, seconds: float) -> None:
    """A GPU's row is the sum of its processes'. A dash is one that ran nothing."""
    grid = grid.where((grid.figures("pid") >= 0) & (grid.codes(grid.columns[-1]) > 0))
    starts, inventory = grid.starts(("gpu", "pid")), grid.reading.inventory
    grid.set_samples(starts.cumsum() - 1, np.full(starts.sum(), np.nan), seconds)
    gpus, pids = grid.instances("gpu"), grid.instances("pid")
    shares = np.nan_to_num(grid.figures("sm", 0.01))
    grid.add("gpu.process_busy", grid.instances("gpu", "pid"), shares)
    busy = grid.samples("gpu.busy", gpus, shares, summed=True)
    # Under MIG there is nothing but dashes.
    grid.reading.add(
        replace(busy, values=np.where(busy.values > 0, np.fmin(busy.values, 1), np.nan))
    )
    inventory.gpus |= {gpu: Gpu() for gpu in gpus.names}
    for pid, program in zip(pids.names, grid.rest(grid.columns[-1], pids.last_rows()), strict=True):
        inventory.threads[pid] = Thread(program, process=program)


FORMAT = Format(
    "nvidia-smi dmon",
    "GPUs",
    "nvidia-smi dmon -s pucvmet -o T",
    showing(_HEADER, "gpu ", within=400_000),
    _parse,
    unfolds=True,
)
