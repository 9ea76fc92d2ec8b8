"""What must hold between a core's events. A hypervisor answers a filtered event with zero."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from narrows.model.run import NotMeasured

Frames = dict[str, pd.DataFrame]  # by metric: a row for each interval, a column for each instance
Reject = Callable[[NotMeasured], None]

TOP_DOWN, FINER_TOP_DOWN = "top-down", "top-down's second level"
WORKING_PMU = "In a virtual machine, ask for a full PMU or record on bare metal."
_STALLS, _LOCALITY = "memory stalls", "local and remote memory"
# A CPU that runs anything at all counts some of each.
_NEVER_ZERO = {
    "core.kernel_cycles": "the kernel's CPI",
    "core.kernel_instructions": "the kernel's CPI",
    "core.stall_cycles": _STALLS,
    "core.dram_stall_cycles": _STALLS,
    "core.local_dram": _LOCALITY,
    "core.tlb_misses": "TLB misses",
    "core.tlb_walk_cycles": "TLB misses",
    **{f"slots.{part}": TOP_DOWN for part in ("total", "issued", "retiring", "back_end")},
    **{f"slots.{part}": TOP_DOWN for part in ("front_end", "alone", "reference")},
    **{f"slots.{part}": FINER_TOP_DOWN for part in ("memory_waits", "all_waits", "branch_flushes")},
}
# Ice Lake and later count these to 1 part in 255, so they can be zero beside a small whole.
_ZERO_ONLY_IF_SMALL = (
    ("slots.memory", "slots.back_end"),
    ("slots.fetch_latency", "slots.front_end"),
    ("slots.branch_mispredicts", "slots.bad_speculation"),
)
_SMALL = 0.1  # of all slots
_PARTS = (
    ("core.stall_cycles", "core.cycles", _STALLS),
    ("core.dram_stall_cycles", "core.cycles", _STALLS),
    ("slots.retiring", "slots.issued", TOP_DOWN),
    ("slots.memory", "slots.back_end", FINER_TOP_DOWN),
    ("slots.memory_waits", "slots.all_waits", FINER_TOP_DOWN),
    ("slots.fetch_latency", "slots.front_end", FINER_TOP_DOWN),
    ("slots.heavy_operations", "slots.retiring", FINER_TOP_DOWN),
)
# Events that took turns on the counters saw different moments, so a part may pass its whole.
TAKING_TURNS = 1.5


def consistent(frames: Frames, reject: Reject) -> Frames:
    """Without the counts that cannot be true."""
    sums = {
        metric: float(np.nansum(counts))
        for metric, frame in frames.items()
        if metric.startswith(("core.", "slots.")) and not np.isnan(counts := frame.to_numpy()).all()
    }
    if sums.get("core.cycles") == 0 or sums.get("core.instructions") == 0:
        return {name: one for name, one in frames.items() if not name.startswith(("core", "slots"))}
    wrong = set()
    for metric, what, why in _faults(sums):
        wrong.add(metric)
        reject(NotMeasured(what, why, WORKING_PMU))
    if "core.local_dram" in wrong:
        wrong.add("core.remote_dram")
    return {metric: frame for metric, frame in frames.items() if metric not in wrong}


def _faults(sums: dict[str, float]) -> Iterator[tuple[str, str, str]]:
    zero = "an event that it needs read zero throughout"
    level_1 = ("retiring", "bad_speculation", "front_end", "back_end")
    counted = sum(sums.get(f"slots.{part}", 0.0) for part in level_1)
    adds_up = 0 < sums.get("slots.total", 0) * (1 - _SMALL) <= counted
    for metric, what in _NEVER_ZERO.items():
        if sums.get(metric) == 0 and not (what == TOP_DOWN and adds_up):
            yield metric, what, zero
    for part, whole in _ZERO_ONLY_IF_SMALL:
        if sums.get(part) == 0 and sums.get(whole, 0) > _SMALL * counted:
            yield part, FINER_TOP_DOWN, zero
    for part, whole, what in _PARTS:
        if sums.get(part, 0) > TAKING_TURNS * sums.get(whole, 0) > 0:
            yield part, what, "its events contradict each other: a part was larger than its whole"
