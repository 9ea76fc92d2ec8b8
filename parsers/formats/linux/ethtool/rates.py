"""ethtool_stats.pl, which prints the driver's counters that changed, as rates."""

import re

import numpy as np

from narrows.parsers.drivers import plan_counters
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format, named_nic
from narrows.parsers.formats.reading import Reading, Samples
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Signs

_ROW = r"Ethtool\( *([\w.@-]+) *\) stat: *(\d{1,20}) +\([\d,. ]+\) +<= +(\S+) +/sec"


def _parse(document: Document) -> Reading:
    reading, rows = Reading(), re.findall(_ROW, document.text)
    for nic in dict.fromkeys(row[0] for row in rows):
        own = list(in_turn((name, float(rate)) for of, rate, name in rows if of == nic))
        names = list(dict.fromkeys(name for screen in own for name in screen))
        plan = plan_counters(nic, names, document.driver)
        named_nic(reading.inventory, nic).probable_driver = plan.driver
        columns = np.array([[screen.get(one, 0.0) for screen in own] for one in names])
        untimed = np.full(len(own), np.nan)
        for (metric, _), rates in plan.totals(list(columns)).items():
            reading.add(
                Samples(metric, list(rates), np.array([*rates.values()]).T, untimed, untimed)
            )
    return reading


FORMAT = linux_format("ethtool_stats.pl", "ethtool_stats.pl --dev INTERFACE", _ROW, _parse)
SIGNS = Signs("ethtool_stats.pl", own_words=r"Show adapter")
