"""What the NFS formats share."""

from narrows.model.inventory import Mount
from narrows.parsers.text.cells import Figures

# The others name addresses and credentials.
_OPTIONS = {"vers", "proto", "rsize", "wsize", "nconnect", "sync", "noac", "lookupcache", "sec"}
_OPTIONS |= {f"ac{what}{end}" for what in ("reg", "dir") for end in ("min", "max")}


def mount_of(source: str, options: str) -> Mount:
    pairs = (option.partition("=") for option in options.split(","))
    return Mount(source, {name: value for name, _, value in pairs if name in _OPTIONS})


def from_means(
    calls: Figures, size: Figures, again: Figures, **milliseconds: Figures
) -> dict[str, Figures]:
    times = {f"{part}_time": calls * mean / 1e3 for part, mean in milliseconds.items()}
    return {"calls": calls, "bytes": calls * size, "retransmits": again, **times}
