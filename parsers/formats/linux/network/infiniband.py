"""The counters of InfiniBand and RoCE ports, by `grep` over /sys/class/infiniband."""

import re

from narrows.parsers.drivers.rdma import infiniband_speed, rdma_series
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import COUNT, linux_format, paths_apart, whole_cells
from narrows.parsers.formats.matching import matched_grid
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.formats.totals import Totals

_COMMAND = (
    "grep -s . /sys/class/infiniband/*/ports/*/{rate,link_layer,*counters/*} "
    "/sys/class/infiniband/*/device/net/*/dev_port"
)
_DEVICE = r"/?sys/class/infiniband/([^/\s]+)/"
_FILE = re.compile(
    rf"^{_DEVICE}ports/(\d{{1,3}})/((?:hw_)?counters/)?(\w+) (?:(?P<count>{COUNT})$|.*)"
)
_INTERFACE = re.compile(rf"{_DEVICE}device/net/([^/\s]+)/dev_port:(\d{{1,3}})\s*$", re.MULTILINE)


def _parse(document: Document) -> Reading:
    # The shortest name is the parent of any others.
    shown = sorted(_INTERFACE.findall(document.text), key=lambda found: -len(found[1]))
    nics = {(device, int(number) + 1): nic for device, nic, number in shown}
    document = document.edited(r"(counters/\w*[\dA-Z]):", r"\1 ")
    cells = whole_cells(document, reading := Reading(), edit=paths_apart)
    totals = Totals.beside(grid := matched_grid(document, reading, cells, _FILE))
    ethernet = {
        (one[1], int(one[2])) for one in grid.examples if one[0].endswith("/link_layer Ethernet")
    }
    for match, own in grid.by_example():
        port, is_counter, file = (match[1], int(match[2])), match[3], match[4]
        name = nics.get(port, f"{port[0]}:{port[1]}")
        nic = reading.inventory.nic(name)
        nic.rdma = port[0]
        if file == "rate" and (port not in ethernet or port not in nics):
            nic.speed = infiniband_speed(match[0].partition(" ")[2])
        elif is_counter and file != "lifespan":
            metric, instance, scale = rdma_series(name, file, port in ethernet)
            totals.add(metric, instance, own.lines, own.figures("count", scale))
    return totals.recorded()


FORMAT = linux_format(
    "InfiniBand counters", _COMMAND, rf"{_DEVICE}ports/\d+/\S+:", _parse, unfolds=True
)
SIGNS = Signs(openings=(Opening(r"/sys/class/infiniband/", "hint", r"/infiniband/"),))
