"""What the NFS formats share."""

from collections.abc import Mapping
from typing import TypeVar

from narrows.model.inventory import Mount
from narrows.parsers.text.cells import Figures

# The others name addresses and credentials.
_OPTIONS = {"vers", "proto", "rsize", "wsize", "nconnect", "sync", "noac", "lookupcache", "sec"}
_OPTIONS |= {f"ac{what}{end}" for what in ("reg", "dir") for end in ("min", "max")}

Amount = TypeVar("Amount", float, Figures)
Series = dict[str, dict[str, float]]  # by metric and instance


def mount_of(source: str, options: str) -> Mount:
    pairs = (option.partition("=") for option in options.split(","))
    return Mount(source, {name: value for name, _, value in pairs if name in _OPTIONS})


def add_calls(series: Series, place: str, operation: str, figures: Mapping[str, float]) -> None:
    """`figures` are named for their metrics."""
    for name, value in figures.items():
        series.setdefault(f"mount.{name}", {})[f"{place}/{operation.lower()}"] = value


def from_means(
    calls: Amount, size: Amount, again: Amount, **milliseconds: Amount
) -> dict[str, Amount]:
    times = {f"{part}_time": calls * mean / 1e3 for part, mean in milliseconds.items()}
    return {"calls": calls, "bytes": calls * size, "retransmits": again, **times}
