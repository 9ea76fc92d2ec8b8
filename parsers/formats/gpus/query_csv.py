"""`nvidia-smi --query-gpu=... --format=csv`, with its heading or with the command that made it."""

import re
from dataclasses import replace

import numpy as np

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.gpus.figures import MIB, add_gpus, checked, pci_address
from narrows.parsers.formats.grid import Grid, Instances, read_grids
from narrows.parsers.formats.reading import Format, Reading
from narrows.parsers.text.cells import Figures, replacing
from narrows.parsers.text.clock import timestamp

_REASONS = {
    "sw_power_cap": "power",
    "sw_thermal_slowdown": "thermal",
    "hw_thermal_slowdown": "thermal",
    "hw_slowdown": "slowdown",
    "hw_power_brake_slowdown": "slowdown",
    "applications_clocks_setting": "setting",
}
_FIELDS = {
    "utilization.gpu": ("busy", 0.01),
    "utilization.memory": ("memory_busy", 0.01),
    "utilization.encoder": ("codec_busy/encoder", 0.01),
    "utilization.decoder": ("codec_busy/decoder", 0.01),
    "memory.used": ("memory_used", MIB),
    "memory.total": ("memory_bytes", MIB),
    "temperature.gpu": ("temperature", 1.0),
    "power.draw": ("power", 1.0),
    "power.limit": ("power_limit", 1.0),
    "enforced.power.limit": ("power_limit", 1.0),
    "power.default_limit": ("default_power_limit", 1.0),
    "power.max_limit": ("max_power_limit", 1.0),
    **{f"clocks.{name}": ("hz", 1e6) for name in ("current.sm", "sm", "current.graphics", "gr")},
    **{f"clocks.max.{name}": ("max_hz", 1e6) for name in ("sm", "graphics", "gr")},
    "pcie.link.gen.current": ("link_speed", 1.0),
    "pcie.link.gen.gpucurrent": ("link_speed", 1.0),
    "pcie.link.gen.max": ("max_link_speed", 1.0),
    "pcie.link.gen.gpumax": ("card_link_speed", 1.0),
    "pcie.link.width.current": ("link_width", 1.0),
    "pcie.link.width.max": ("max_link_width", 1.0),
    "mig.mode.current": ("partitioned", 1.0),
    "ecc.errors.corrected.volatile.total": ("memory_errors/corrected", 1.0),
    "ecc.errors.uncorrected.volatile.total": ("memory_errors/uncorrected", 1.0),
    "clocks_event_reasons.active": ("throttle_mask", 1.0),
    **{f"clocks_event_reasons.{name}": (f"throttled/{why}", 1.0) for name, why in _REASONS.items()},
}
_SIGN = re.compile(r"utilization\.gpu|memory\.used|power\.draw|pcie\.link\.|clocks[._](?:[cmset])")
_NAME = r"[\w.]+(?: \[(?:\S*| +)\])?"  # with its unit, or the blanks in its place
_HEADER = re.compile(rf"{_NAME}(?:, ?{_NAME})*\s*")
_ASKED = re.compile(r"--query-gpu[= ](\S+)")
_IDENTITIES = ("index", "pci.bus_id", "gpu_bus_id", "uuid", "gpu_uuid")
_WITHOUT_UNITS = replacing({"MiB": "   ", "MHz": "   ", "W,": " ,", "W\n": " \n"}, "%")
_SAME_MOMENT = 0.05  # seconds


def _names(line: str) -> list[str]:
    if len(line) > 20_000 or not _SIGN.search(line) or not _HEADER.fullmatch(line):
        return []
    names = [cell.split()[0].replace("_throttle_", "_event_") for cell in line.split(",")]
    return names if _FIELDS.keys() & names else []


def _asked(document: Document) -> list[str]:
    found = _ASKED.search(" ".join(document.command))
    return _names(found[1]) if found else []


def _recognises(document: Document) -> bool:
    head = document.text[:400_000]
    return bool(_asked(document) or (_SIGN.search(head) and any(map(_names, head.split("\n")))))


def _columns(words: list[str]) -> list[str] | None:
    return _names(",".join(words)) or ([] if words[0].startswith("#") else None)


def _parse(document: Document) -> Reading:
    reading = Reading()
    headed = replace(document, text=",".join(_asked(document)) + "\n" + document.text)
    cells = headed.cells(",", edit=_WITHOUT_UNITS)
    for grid in read_grids(document, reading, cells, _columns, lead=lambda _: 0):
        add_gpus(grid, gpus := _gpus(grid), _FIELDS, times=_times)
        if "timestamp" in grid.columns:
            reading.clock = "wall" if _times(grid.at(np.arange(1)))[0] > 0 else "relative"
        models, buses = (grid.words(name, gpus.last_rows()) for name in ("name", "pci.bus_id"))
        for key, model, bus in zip(gpus.names, models, buses, strict=True):
            gpu = reading.inventory.gpus[key]
            gpu.model, gpu.pci = model or None, pci_address(bus)
    return checked(document, reading)


def _times(grid: Grid) -> Figures:
    if "timestamp" not in grid.columns:
        return grid.stamps
    return grid.times("timestamp", lambda text: timestamp(text.replace("/", "-")))


def _gpus(grid: Grid) -> Instances:
    """Where no column names the GPU, rows that share a moment are different GPUs."""
    if column := next(filter(grid.columns.__contains__, _IDENTITIES), None):
        names, of_row = grid.instances(column)
        return Instances(
            [name if name.isdecimal() else str(n) for n, name in enumerate(names)], of_row
        )
    rows, together = np.arange(len(grid)), np.diff(_times(grid), prepend=np.nan) < _SAME_MOMENT
    places = rows - np.maximum.accumulate(rows * ~together)
    return Instances(list(map(str, range(places.max() + 1))), places)


FORMAT = Format(
    "nvidia-smi CSV",
    "GPUs",
    "nvidia-smi --query-gpu=timestamp,index,utilization.gpu --format=csv -l 1",
    _recognises,
    _parse,
    unfolds=True,
)
