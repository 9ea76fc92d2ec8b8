"""Rows of `iostat -x` that were pasted without their heading."""

import re

from narrows.parsers.formats.rounds import in_turn
from narrows.parsers.formats.signs import DECIMAL, rows_like

DISK = r"(?:[shv]d[a-z]+|xvd[a-z]+|nvme\d+(?:c\d+)?n\d+|dm-\d+|md\d+|pmem\d+|rbd\d+)(?:p?\d+)?"
_BY_WAY = " ".join(f"{w}/s {w}kB/s {w}rqm/s %{w}rqm {w}_await {w}areq-sz" for w in "rwd")
# Each version has its own number of columns.
_HEADINGS = (
    f"Device {_BY_WAY} f/s f_await aqu-sz %util",
    f"Device {_BY_WAY} aqu-sz %util",
    "Device r/s w/s rkB/s wkB/s rrqm/s wrqm/s %rrqm %wrqm r_await w_await aqu-sz rareq-sz wareq-sz "
    "svctm %util",
    "Device: rrqm/s wrqm/s r/s w/s rkB/s wkB/s avgrq-sz avgqu-sz await r_await w_await svctm %util",
)


def with_heading(text: str, command: tuple[str, ...]) -> str | None:
    """A device that is seen again starts the next report."""
    in_megabytes = any(re.fullmatch(r"-[a-z]*m[a-z]*", word) for word in command)
    lines: list[str] = []
    for heading in _HEADINGS:
        rows = rows_like(rf" *{DISK}(?:{DECIMAL}){{{heading.count(' ')}}}", text)
        for report in in_turn((row.split()[0], row) for row in rows):
            lines += ["", heading.replace("kB/s", "MB/s") if in_megabytes else heading]
            lines += report.values()
    return "\n".join([*lines, ""]) if lines else None
