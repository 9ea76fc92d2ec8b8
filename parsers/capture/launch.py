"""One start of a counter tool during a recording, and what it printed."""

from dataclasses import dataclass
from typing import Any

Records = list[tuple[float, bytes]]


@dataclass(frozen=True)
class Launch:
    tool: str
    at: float
    plan: dict[str, Any]
    records: Records


def text_of(records: Records) -> str:
    return b"".join(data for _, data in records).decode(errors="replace")
