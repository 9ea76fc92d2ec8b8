"""`top -H -b`: CPU time by thread, and by CPU where top shows it."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from narrows.model.inventory import Thread
from narrows.model.metrics import ALL
from narrows.parsers.clock import Midnight, split_time
from narrows.parsers.document import Document
from narrows.parsers.formats.linux.common import linux_format, whole_lines
from narrows.parsers.formats.linux.threads import ThreadSample, is_kernel_thread, record_threads
from narrows.parsers.numbers import decimal
from narrows.parsers.reading import Reading

_COMMAND = "top -H -b -d 2 -n 6"
_TITLE = r"top - \d\d:\d\d:\d\d up"
_CPU = re.compile(r"%?Cpu(?:\(s\)|([0-9]{1,5}))\s*:((?:\s*[\d.,]+[ %][a-z]{2},?)+)")
_STATE = re.compile(r"(\d{1,3}[.,]\d)[ %]([a-z]{2})")
_STATES = {
    "us": "cpu.user",
    "ni": "cpu.user",
    "sy": "cpu.system",
    "id": "cpu.idle",
    "wa": "cpu.iowait",
    "hi": "cpu.irq",
    "si": "cpu.softirq",
    "st": "cpu.steal",
}


@dataclass
class _Screen:
    at: float
    lines: list[str] = field(default_factory=list)


def _parse(document: Document) -> Reading:
    reading = Reading()
    reading.clock = "time-of-day"
    screens: list[_Screen] = []
    midnight = Midnight()
    for line in map(str.strip, whole_lines(document, reading, whole=r":\d\d\S* +\S|\D$")):
        if re.match(_TITLE, line) and (timed := split_time(line.removeprefix("top - "))):
            screens.append(_Screen(midnight.unwrap(timed[0])))
        elif screens:
            screens[-1].lines.append(line)
    # The first screen is since boot, or of a fraction of a second, depending on the version.
    if len(screens) == 1:
        reading.warnings.append(
            f"{document.name}: top's first screen measures no interval. Run `{_COMMAND}`."
        )
    # Old versions head the list "Tasks" even when it is of threads.
    by_thread = "Threads:" in document.text or any(
        re.fullmatch(r"-\w*H\w*", word) for word in document.command
    )
    samples = []
    for before, screen in pairwise(screens):
        seconds = screen.at - before.at or None
        _add_cpus(reading, screen, seconds)
        if by_thread:
            samples.append(_threads(reading, screen, seconds))
    record_threads(reading, samples)
    return reading


def _add_cpus(reading: Reading, screen: _Screen, seconds: float | None) -> None:
    shares: dict[str, dict[str, float]] = {metric: {} for metric in _STATES.values()}
    for row in _CPU.finditer("\n".join(screen.lines)):
        states = {state: decimal(value) or 0.0 for value, state in _STATE.findall(row[2])}
        if states.keys() >= _STATES.keys():
            cpu = row[1] or ALL
            for state, metric in _STATES.items():
                shares[metric][cpu] = shares[metric].get(cpu, 0.0) + states[state] / 100
    for metric, values in shares.items():
        reading.sample(metric, values, screen.at, seconds)


def _threads(reading: Reading, screen: _Screen, seconds: float | None) -> ThreadSample:
    sample = ThreadSample(screen.at, seconds)
    columns: list[str] = []
    for line in screen.lines:
        if "%CPU" in line and "PID" in (words := line.split()):
            columns = words
            continue
        cells = line.split(None, len(columns) - 1)
        row = dict(zip(columns, cells, strict=False))
        if columns and len(cells) == len(columns) and (share := decimal(row.get("%CPU", ""))):
            name = row.get("COMMAND", "")
            reading.inventory.threads[row["PID"]] = Thread(name, kernel=is_kernel_thread(name))
            sample.add("thread.cpu", row["PID"], share / 100)
            sample.add("thread.last_cpu", row["PID"], decimal(row.get("P", "")))
    return sample


FORMAT = linux_format("top", _COMMAND, _TITLE, _parse)
