"""`no -a` and `schedo -a`, and their answers for single tunables."""

import re

from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, system_format
from narrows.parsers.formats.signs import Signs

_PAIR = re.compile(r"^[ \t]*([A-Za-z%]\w*)[ \t]+=[ \t]+(\S.*?)[ \t]*$", re.M)
# Names that only AIX uses. Linux's sysctl prints the same layout, with dots in its names.
_TELLING = re.compile(
    r"^[ \t]*(?:tcp_nodelayack|rfc1323|sb_max|thewall|tcp_sendspace|krlock_enable|smt_snooze_delay"
    r"|vpm_xvcpus|vpm_fold_policy|sched_R)[ \t]+=[ \t]+\S",
    re.M,
)


def recognises(document: Document) -> bool:
    if " = " not in document.text:
        return False
    asked = any(word.rpartition("/")[2] in ("no", "schedo") for word in document.command[:1])
    return bool((_PAIR if asked else _TELLING).search(document.text))


def parse(document: Document) -> Reading:
    reading = Reading()
    reading.inventory.settings = dict(_PAIR.findall(document.text))
    return reading


FORMAT = system_format("AIX", "AIX tunables", "no -a; schedo -F -a", recognises, parse)
SIGNS = Signs("no schedo", "instant")
