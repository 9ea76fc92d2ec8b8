"""intrstat: each device's interrupts per second, and their share of each CPU."""

import re
from dataclasses import replace

import numpy as np

from narrows.model.inventory import Irq
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.grid import labelled_grid, read_grids
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.formats.solaris.devices import interface_of
from narrows.parsers.text import stamps
from narrows.parsers.text.cells import latest

_HEADING = re.compile(r"device\s*\|\s*cpu\d+\s+%tim")


def parse(document: Document) -> Reading:
    """A sample spans several tables, of a few CPUs each."""
    reading, cells = Reading(), document.edited(r"\|", " ").cells()
    grids = read_grids(document, reading, cells, _columns)
    if not grids:
        return reading
    devices = [name for grid in grids for name in grid.instances("device").names if "#" in name]
    reading.inventory.irqs = {device: Irq(device, interface_of(device)) for device in devices}
    # The last sample is left out if it lacks some of the tables.
    count = max(min(len(grid.every_heading) for grid in grids), 1)
    first = labelled_grid(document, reading, cells, (), grids[0].every_heading[:count])
    first.stamps = latest(*stamps.stamp_lines(cells), first.lines)
    first.pace(interval=document.interval)
    for grid in grids:
        grid.set_samples(grid.every_heading.searchsorted(grid.headings), first.ends, first.seconds)
        grid = grid.where(
            (grid.sample_of < count) & grid.instances("device").where(devices.__contains__)
        )
        for cpu in (name[3:] for name in grid.columns[1::2]):
            of = grid.instances("device").renamed(f"{{}}/{cpu}".format)
            for metric, column, scale in (("count", "cpu", 1), ("time", "%tim", 0.01)):
                found = grid.samples(f"irq.{metric}", of, grid.figures(column + cpu, scale))
                # A device that raised no interrupt is left out, so absence is zero.
                reading.add(replace(found, values=np.nan_to_num(found.values)))
    return reading


def _columns(words: list[str]) -> list[str] | None:
    cpus = re.findall(r" cpu(\d+) %tim", " ".join(words)) if words[0] == "device" else ()
    return ["device", *(name + cpu for cpu in cpus for name in ("cpu", "%tim"))] if cpus else None


FORMAT = system_format(
    "Solaris", "intrstat", "intrstat 1 10", showing(_HEADING, "%tim"), parse, unfolds=True
)
SIGNS = Signs("intrstat", "interval")
