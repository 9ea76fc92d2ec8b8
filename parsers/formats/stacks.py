"""Sampled stacks, from whichever tool, as one Profile."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from operator import itemgetter

import numpy as np

from narrows.model.profile import JIT, KERNEL, UNNAMED, Frame, Hotspot
from narrows.parsers.text.cells import Figures

MOST_STACKS = 5000
TIME_EVENTS = re.compile(r"cycles|cpu-clock|task-clock|cpu_clk", re.IGNORECASE)
# perf puts the kernel and its modules in brackets, as it does a few mappings of a process.
_KERNEL_PLACE = re.compile(r"\[(?!unknown|vdso|vsyscall|heap|stack|anon|JIT)|vmlinu|.*\.ko(\.|$)")
_JIT_PLACE = re.compile(r"perf-\d+\.map|jitted-\d+|\[JIT\]")
_ADDRESS = re.compile(r"0x[0-9a-f]+|0{16}|\[unknown\]|")
# An offset, a symbol's version, and the prefix of glibc's internal aliases.
_DECORATION = re.compile(r"\+0x[0-9a-f]+$|@@?[A-Z]+_[\w.]+|^__GI_+")
_MINOR_VERSIONS = re.compile(r"(?<=\.so)(\.\d+)[.\d]+$")
_NOWHERE = Frame(UNNAMED, "")


Names = tuple[str, ...]
# Symbols and modules, innermost first, then the program and its process id.
Stack = tuple[Names, Names, str, int | None]


@lru_cache(maxsize=2**16)
def frame_of(symbol: str, place: str) -> Frame:
    """From perf's names for a function and for the file that holds it."""
    return Frame(symbol_of(symbol), module_of(place))


def symbol_of(name: str) -> str:
    return UNNAMED if _ADDRESS.fullmatch(name) else _DECORATION.sub("", name)


@lru_cache(maxsize=2**10)
def module_of(place: str) -> str:
    name = place.removesuffix(" (deleted)").rpartition("/")[2]
    if _KERNEL_PLACE.match(name):
        return KERNEL
    if _JIT_PLACE.match(name):
        return JIT
    return "" if name == UNNAMED else _MINOR_VERSIONS.sub(r"\1", name.strip("[]"))


def tidied(frames: Iterable[tuple[str, str]]) -> tuple[Names, Names]:
    """The symbols and the modules of the frames that tell something.

    Code without frame pointers seems to be called from nowhere, and unnamed code from itself.
    """
    kept: list[tuple[str, str]] = []
    last = None
    for frame in frames:
        if frame[0] != UNNAMED or not kept or frame not in (last, _NOWHERE):
            kept.append(frame)
        last = frame
    symbols, modules = zip(*kept or [_NOWHERE], strict=True)
    return symbols, modules


def thinned(weights: Figures) -> Figures:
    """Of very many stacks, the light ones are sampled: one stands for its neighbours' weight.

    Heavy stacks and the sum stay exact, and a function's share to about a percentage point.
    """
    if np.count_nonzero(weights) <= MOST_STACKS:
        return weights
    light = weights < (step := weights.sum() / MOST_STACKS)
    found = weights.copy()
    found[light] = step * np.diff(np.round(weights[light].cumsum() / step), prepend=0)
    return found


def hotspots_of(weights: Mapping[Stack, float], whole: float) -> dict[Stack, Hotspot]:
    """The heaviest first."""
    spots = {}
    for stack, weight in sorted(weights.items(), key=itemgetter(1), reverse=True):
        symbols, modules, program, pid = stack
        spots[stack] = Hotspot(
            symbols[0],
            weight / whole,
            modules[0] == KERNEL,
            symbols[1:],
            modules[0],
            modules[1:],
            program,
            pid,
        )
    return spots


def not_time(name: str, what: str) -> str:
    """The warning for a profile of something other than CPU time."""
    return (
        f"{name}: it samples {what}, which does not show where time went. "
        "Record it again with perf record -a -g."
    )
