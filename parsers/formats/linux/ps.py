"""ps with a %CPU column, which is each process's mean since it started."""

import re

from narrows.model.inventory import Thread
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.linux.common import linux_format
from narrows.parsers.formats.linux.threads import is_kernel_thread
from narrows.parsers.formats.reading import Reading
from narrows.parsers.formats.signs import Opening, Signs
from narrows.parsers.text.numbers import decimal
from narrows.parsers.text.stamps import dated

_HEADING = (
    r"(?=[A-Z% \t]+$)(?=.*\b(?:PID|TID|LWP)\b)(?=.*%CPU)"
    r"(?!.*\b(?:VIRT|RES)\b|.*%VSZ).* (?:COMMAND|CMD) *$"
)
_USUAL_HEADING = "USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND"
_USUAL_START = r"\S+ +\d+(?: +\d+(?:[.,]\d)?){2} +\d+ +\d+ +\S+ +[DIRSTZ]\S* +\S+ +\d+:\d\d"
_LONGEST_DATE = 45


def _parse(document: Document) -> Reading:
    reading = Reading()
    listings: dict[tuple[float | None, str], dict[str, float]] = {}  # by date and metric
    at = None
    columns = _USUAL_HEADING.split()
    pattern: str | None = _USUAL_START
    for line in map(str.strip, document.whole().text.split("\n")):
        if re.match(_HEADING, line):
            columns, pattern = line.split(), None
            continue
        cells = line.split(None, len(columns) - 1)
        if len(line) < _LONGEST_DATE and (date := dated(line)):
            at, reading.clock = date, "wall"
        if len(cells) < len(columns) or (pattern and not re.match(pattern, line)):
            continue
        row = dict(zip(columns, cells, strict=True))
        thread = row.get("TID") or row.get("LWP") or row.get("SPID")
        key, name = thread or row.get("PID", ""), _name(cells[-1])
        if not key.isdecimal() or (share := decimal(row["%CPU"])) is None or name in ("ps", "grep"):
            continue
        kernel = is_kernel_thread(name) or cells[-1].lstrip("\\_| ").startswith("[")
        reading.inventory.threads[key] = Thread(name, kernel=kernel)
        metric = "thread.cpu" if thread or kernel else "process.cpu"
        listings.setdefault((at, metric), {})[key] = share / 100
    for (at, metric), shares in listings.items():
        reading.sample(metric, shares, at)
    if listings:
        reading.warnings.append("ps gives each process's mean CPU use since it started, not now.")
    return reading


def _name(command: str) -> str:
    """The arguments may hold secrets, and are not kept."""
    first = (command.lstrip("\\_| ").split() or [""])[0]
    return first.strip("[]") if first.startswith("[") else first.rpartition("/")[2].rstrip(":")


FORMAT = linux_format(
    "ps",
    "ps aux --sort=-%cpu",
    rf"{_HEADING}|{_USUAL_START} +\S",
    _parse,
    unfolds=True,
    passed_over=r".* (?:ps|grep) ",
)
SIGNS = Signs(
    "ps",
    "instant",
    (Opening(r"USER +PID +%CPU ", "heading"),),
)
