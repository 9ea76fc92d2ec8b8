"""What a server CPU's model name says about its sockets."""

import re

_SCALABLE = r"(?:Bronze|Silver|Gold|Platinum) "
# The first match wins.
_CHANNELS = (
    (r"E5-[124]6\d\d\w? v[234]", 4),
    (_SCALABLE + r"92\d\d", 12),
    (_SCALABLE + r"\d[12]\d\d", 6),
    (_SCALABLE + r"\d3\d\dH", 6),
    (_SCALABLE + r"\d[345]\d\d", 8),
    (r"Xeon\S* 69\d\d[PE]", 12),
    (r"Xeon\S* 6[57]\d\d[PE](?!-)", 8),
    (r"EPYC 7\w\w[123]", 8),
    (r"EPYC 8\w\w4", 6),
    (r"EPYC 9\w\w[45]", 12),
)


def channels_offered(cpu_model: str | None) -> int | None:
    """Memory channels on each socket, filled or not. None where the name does not settle it."""
    name = cpu_model or ""
    return next((count for pattern, count in _CHANNELS if re.search(pattern, name, re.I)), None)
