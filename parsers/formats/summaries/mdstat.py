"""/proc/mdstat, while an array is rebuilt or checked."""

from narrows.parsers.formats.summaries.common import NUMBER, summary_format

_ROW = rf"\[[=>.]+\] +(recovery|resync|reshape|check) = +({NUMBER})%"

FORMAT = summary_format(
    "/proc/mdstat",
    "cat /proc/mdstat",
    _ROW,
    lambda what, done: [("array.rebuilt", what, float(done) / 100)],
)
