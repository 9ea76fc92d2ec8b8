"""`nvidia-smi -q`, whole or with -d: an indented tree for each GPU."""

import re
from collections.abc import Iterator

from narrows.model.inventory import Gpu
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.gpus.figures import MIB, Row, add_gpus, checked, grid_of, pci_address
from narrows.parsers.formats.reading import Format, Reading, showing
from narrows.parsers.text.clock import timestamp

_GPU = re.compile(r"^[ \t]*GPU ([0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d)[ \t]*$", re.M)
# A paste is often only one of these.
_PART = r"^[ \t]*(?:Clocks (?:Event|Throttle) Reasons|GPU Link Info)[ \t]*$"
_REASONS = {
    "SW Power Cap": "power",
    "SW Thermal Slowdown": "thermal",
    "HW Thermal Slowdown": "thermal",
    "HW Slowdown": "slowdown",
    "HW Power Brake Slowdown": "slowdown",
    "Applications Clocks Setting": "setting",
}
# By the last heading and the name. A paste may have lost its indents.
_FIELDS = {
    "MIG Mode/Current": ("partitioned", 1.0),
    "PCIe Generation/Max": ("max_link_speed", 1.0),
    "PCIe Generation/Current": ("link_speed", 1.0),
    "PCIe Generation/Device Max": ("card_link_speed", 1.0),
    "Link Width/Max": ("max_link_width", 1.0),
    "Link Width/Current": ("link_width", 1.0),
    "Bridge Chip/Replays Since Reset": ("link_replays", 1.0),
    "Bridge Chip/Tx Throughput": ("to_host_bytes", 1024),
    "Bridge Chip/Rx Throughput": ("to_device_bytes", 1024),
    **{f"Clocks Event Reasons/{name}": (f"throttled/{why}", 1.0) for name, why in _REASONS.items()},
    "FB Memory Usage/Total": ("memory_bytes", MIB),
    "FB Memory Usage/Used": ("memory_used", MIB),
    "Utilization/Gpu": ("busy", 0.01),
    "Utilization/GPU": ("busy", 0.01),
    "Utilization/Memory": ("memory_busy", 0.01),
    "Utilization/Encoder": ("codec_busy/encoder", 0.01),
    "Utilization/Decoder": ("codec_busy/decoder", 0.01),
    "Volatile/DRAM Correctable": ("memory_errors/corrected", 1.0),
    "Volatile/DRAM Uncorrectable": ("memory_errors/uncorrected", 1.0),
    "Temperature/GPU Current Temp": ("temperature", 1.0),
    "Temperature/GPU Max Operating Temp": ("max_temperature", 1.0),
    "Power Readings/Power Draw": ("power", 1.0),
    "Power Readings/Average Power Draw": ("power", 1.0),
    "Power Readings/Enforced Power Limit": ("power_limit", 1.0),
    "Power Readings/Current Power Limit": ("power_limit", 1.0),
    "Power Readings/Default Power Limit": ("default_power_limit", 1.0),
    "Power Readings/Max Power Limit": ("max_power_limit", 1.0),
    "Clocks/SM": ("hz", 1e6),
    "Max Clocks/SM": ("max_hz", 1e6),
}
_RENAMED = {
    "Clocks Throttle Reasons": "Clocks Event Reasons",
    "GPU Power Readings": "Power Readings",
}


def _parse(document: Document) -> Reading:
    reading = Reading()
    grid = grid_of(document, reading, list(_rows(document.text, reading)))
    add_gpus(grid, grid.instances("gpu"), _FIELDS)
    return checked(document, reading)


def _rows(text: str, reading: Reading) -> Iterator[Row]:
    before, *parts = _GPU.split(text)
    numbers: dict[str, str] = {}
    for bus_id, body in list(zip(parts[::2], parts[1::2], strict=True)) or [("", before)]:
        if stamps := re.findall(r"Timestamp +: (\w{3} .*\d)", before[-2000:]):
            reading.clock, at = "wall", timestamp(stamps[-1])
        elif not numbers:
            at = None
        key = numbers.setdefault(bus_id, str(len(numbers)))
        gpu = reading.inventory.gpus.setdefault(key, Gpu())
        model = re.search(r"Product Name +: (.*\S)", body)
        gpu.model, gpu.pci, before = model and model[1], pci_address(bus_id), body
        yield Row(key, dict(reversed([cell for cell in _cells(body) if cell[0] in _FIELDS])), at)


def _cells(body: str) -> Iterator[tuple[str, str]]:
    heading, in_mig = "", None
    for line in body.split("\n"):
        name, colon, value = (part.strip() for part in line.partition(":"))
        depth = len(line) - len(line.lstrip())
        if in_mig is not None and depth > in_mig:  # a MIG device repeats the GPU's headings
            continue
        in_mig = depth if name == "MIG Device" else None
        if colon:
            yield f"{heading}/{name}", value
        elif name:
            heading = _RENAMED.get(name, name)


_recognises = showing(f"(?m){_GPU.pattern}|{_PART}", "GPU ", "Clocks ", within=400_000)
FORMAT = Format("nvidia-smi -q", "GPUs", "nvidia-smi -q", _recognises, _parse)
