"""lockstat: waits for kernel locks, and the profile that -I takes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from narrows.model.profile import Hotspot, LockWait, Profile
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal, whole

_TITLE = re.compile(r"^[ \t]*([A-Z][\w/ -]{3,60}): ([\d,.]+) events in ([\d,.]+) seconds", re.M)
_FIGURES = ("Count", "ops/s", "indv", "genr", "cuml", "rcnt", "nsec", "spin")
_OFFSET = re.compile(r"\+0x[0-9a-f]+$")


@dataclass
class Section:
    title: str
    events: float
    seconds: float
    rows: list[dict[str, str]] = field(default_factory=list)

    def count(self, row: dict[str, str]) -> float:
        return whole(row.get("Count", "")) or (decimal(row.get("ops/s", "")) or 0) * self.seconds


def parse(document: Document) -> Reading:
    found = sections(document.text)
    if not any(section.rows for section in found):
        return Reading()
    reading = Reading(profile=(profile := Profile("lockstat")))
    samples: Counter[str] = Counter()
    for section in found:
        if not section.title.startswith("Profiling"):
            # A lock that is held is not thereby waited for.
            profile.locks += [] if " hold" in section.title else _waits(section)
        elif any("genr" in row for row in section.rows):
            reading.warnings.append(
                f"{document.name}: with -g a sample counts for every function on its stack, "
                "so that profile is not used. Run `lockstat -kIW sleep 5`."
            )
        else:
            profile.samples = (profile.samples or 0) + int(section.events)
            for row in section.rows:
                samples[_OFFSET.sub("", row["caller"])] += round(section.count(row))
    total = max(profile.samples or 0, samples.total(), 1)
    profile.hotspots = [
        Hotspot(symbol, count / total, kernel=symbol != "(usermode)")
        for symbol, count in samples.most_common()
    ]
    return reading


def sections(text: str) -> list[Section]:
    found: list[Section] = []
    columns: list[str] = []
    for line in text.splitlines():
        cells = line.split()
        if title := _TITLE.match(line):
            found.append(Section(title[1], whole(title[2]) or 0, decimal(title[3]) or 0))
            columns = []
        elif cells[:1] in (["Count"], ["ops/s"]):
            columns = [name for name in cells if name in _FIGURES]
        elif found and columns and len(cells) > len(columns) + 1 and cells[1].endswith("%"):
            lock, *caller = cells[len(columns) :]
            row = dict(zip(columns, cells, strict=False))
            found[-1].rows.append(row | {"lock": lock, "caller": caller[-1]})
    return found


def _waits(section: Section) -> Iterator[LockWait]:
    for row in section.rows:
        caller, count = _OFFSET.sub("", row["caller"]), section.count(row)
        mean = whole(row.get("nsec", ""))  # old releases count turns of the loop instead
        yield LockWait(
            name=caller if row["lock"].startswith("0x") else _OFFSET.sub("", row["lock"]),
            caller=caller,
            spinning="spin" in section.title,
            waits=count,
            wait_seconds=None if mean is None else count * mean / 1e9,
            seconds=section.seconds or None,
        )


FORMAT = system_format(
    "Solaris",
    "lockstat",
    "lockstat sleep 5, or lockstat -kIW",
    showing(_TITLE, " events in "),
    parse,
)
SIGNS = Signs("lockstat")
