"""The CPU line of BusyBox's top, as routers and small containers have it."""

import re

import numpy as np

from narrows.model.metrics import ALL
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format
from narrows.parsers.formats.linux.uptime import add_load_average
from narrows.parsers.formats.reading import Reading, Samples

_STATES = {
    "usr": "user",
    "sys": "system",
    "nic": "user",
    "idle": "idle",
    "io": "iowait",
    "irq": "irq",
    "sirq": "softirq",
}
_LINE = "CPU:" + "".join(rf" +(\d{{1,3}}(?:\.\d)?)% {word}" for word in _STATES)


def _parse(document: Document) -> Reading:
    reading = Reading()
    rows = np.array(re.findall(_LINE, document.text), float).reshape(-1, len(_STATES)) / 100
    states, untimed = np.array([*_STATES.values()]), np.full(len(rows), np.nan)
    for state in dict.fromkeys(_STATES.values()):
        shares = rows[:, states == state].sum(axis=1, keepdims=True)
        reading.add(Samples(f"cpu.{state}", [ALL], shares, untimed, untimed))
    add_load_average(document.text, reading)
    return reading


FORMAT = linux_format("BusyBox top", "top -b -n 2", _LINE, _parse)
