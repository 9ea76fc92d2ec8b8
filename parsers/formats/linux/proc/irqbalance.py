"""irqbalance's settings file, for the CPUs that it must leave alone."""

import re

from narrows.model.cpu_lists import cpus_from_list, list_from_mask
from narrows.model.units import ranges
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format
from narrows.parsers.formats.reading import Reading

_SETTING = r"IRQBALANCE_BANNED_CPU(S|LIST)=[\"']?([0-9a-fA-F][0-9a-fA-F,-]*)"


def _parse(document: Document) -> Reading:
    reading = Reading()
    found = dict(re.findall(rf"(?m)^[ \t]*{_SETTING}", document.text))
    mask = found.get("S", "0").partition("-")[0]
    cpus = cpus_from_list(found.get("LIST", "")) or cpus_from_list(list_from_mask(mask))
    reading.inventory.settings["banned_cpus"] = ranges(cpus)
    return reading


FORMAT = linux_format("irqbalance settings", "cat /etc/sysconfig/irqbalance", _SETTING, _parse)
