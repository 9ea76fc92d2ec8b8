"""Sets of CPUs as the kernel writes them. A capture keeps the short form, as "0-3,8"."""

from __future__ import annotations

import re
from collections.abc import Iterable


def list_from_mask(mask: str) -> str:
    return _from_bits(int(mask.replace(",", ""), 16))


def list_from_cpus(cpus: Iterable[int]) -> str:
    return _from_bits(sum(1 << cpu for cpu in cpus))


def cpus_from_list(text: str) -> list[int]:
    ranges = re.findall(r"(\d+)(?:-(\d+))?", text)
    return [cpu for first, last in ranges for cpu in range(int(first), int(last or first) + 1)]


def _from_bits(bits: int) -> str:
    runs = ((run.start(), run.end() - 1) for run in re.finditer("1+", f"{bits:b}"[::-1]))
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
