"""Small pieces of English that the rules share."""

from collections.abc import Iterable, Sequence

from narrows.analyzers.diagnosis import Direction
from narrows.model.units import percent, ranges

DIRECTIONS: dict[Direction, str] = {"rx": "receive", "tx": "send"}


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """As "CPU 3" or "CPUs 0-3,8"."""
    unique = set(numbers)
    return f"{noun}{'' if len(unique) == 1 else 's'} {ranges(unique)}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    shown = list(names) if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def other_cpus(count: int, busy: float) -> str:
    others = "CPU was" if count == 1 else f"{count} CPUs averaged"
    return f"The other {others} {percent(max(busy, 0))} busy."


def capitalized(text: str) -> str:
    """A first word such as perf or pcm-iio is a name, and keeps its case."""
    return text if text.startswith(("perf", "pcm", "libpfm")) else text[:1].upper() + text[1:]
