"""ethtool_stats.pl, which prints the driver's counters that changed, as rates."""

import re
from collections import defaultdict
from sys import intern

import numpy as np

from narrows.parsers.drivers import plan_counters
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format, named_nic
from narrows.parsers.formats.reading import Reading, Samples
from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import Signs

_ROW = r"Ethtool\( *([\w.@-]+) *\) stat: *(\d{1,20}) +\([\d,. ]+\) +<= +(\S+) +/sec"


def _parse(document: Document) -> Reading:
    reading, rows = Reading(), defaultdict(list)
    for row in re.finditer(_ROW, document.text):
        rows[row[1]].append((intern(row[3]), float(row[2])))
    for nic in list(rows):
        own = list(in_turn(rows.pop(nic)))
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
