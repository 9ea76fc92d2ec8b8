"""The top-down split, from counts of issue slots."""

import numpy as np

from narrows.model.run import NotMeasured
from narrows.parsers.formats.counters.consistency import TAKING_TURNS, TOP_DOWN, WORKING_PMU, Reject
from narrows.parsers.text.cells import Figures

Counts = dict[str, Figures]  # by interval

_LEVEL_1 = ("retiring", "bad_speculation", "front_end", "back_end")
_LEVEL_2 = ("heavy_operations", "branch_mispredicts", "fetch_latency", "memory")


@np.errstate(all="ignore")
def top_down(slots: Counts, reject: Reject) -> Counts:
    """Each part's share of the slots."""
    slots = {name: counts for name, counts in slots.items() if not np.isnan(counts).all()}
    if "issued" in slots and "retiring" in slots:
        slots.setdefault("bad_speculation", (slots["issued"] - slots["retiring"]).clip(min=0))
    if slots.keys() >= {"total", "alone", "reference"}:
        # A thread has all of the core's slots while its sibling is halted, and half otherwise.
        alone = (slots["alone"] / slots["reference"]).clip(max=1)
        slots["total"] = slots["total"] * (1 + alone) / 2
    known = [name for name in (*_LEVEL_1, "sibling") if name in slots]
    missing = [name for name in _LEVEL_1 if name not in slots]
    if not known or (missing and "total" not in slots):
        return {}
    counted = np.sum([slots[name] for name in known], axis=0)
    if "total" in slots and (whole := np.nansum(slots["total"][~np.isnan(counted)])):
        share = np.nansum(counted) / whole
        if share > TAKING_TURNS if missing else share < 1 / TAKING_TURNS:
            reject(NotMeasured(TOP_DOWN, "its parts do not add up to the slots", WORKING_PMU))
            return {}
    total = np.where(counted > slots["total"], counted, slots["total"]) if missing else counted
    total = np.where(total > 0, total, np.nan)
    if len(missing) == 1:
        slots[missing[0]] = total - counted
    _divide_level_1(slots, total)
    names = [name for name in (*_LEVEL_1, "sibling", *_LEVEL_2) if name in slots]
    return {name: (slots[name] / total).clip(max=1) for name in names}


def _divide_level_1(slots: Counts, total: Figures) -> None:
    """Where a part is not counted in slots, it is divided as the cycles or the flushes are."""
    if slots.keys() >= {"back_end", "retiring", "memory_waits", "all_waits"}:
        stores = slots.get("store_waits", 0.0)
        few_ports = slots.get("one_port", 0.0) + slots["retiring"] / total * slots.get(
            "two_ports", 0.0
        )
        waits = (slots["memory_waits"] + stores) / (slots["all_waits"] + stores + few_ports)
        slots.setdefault("memory", slots["back_end"] * waits.clip(max=1))
    if slots.keys() >= {"bad_speculation", "branch_flushes", "other_flushes"}:
        flushes = slots["branch_flushes"] / (slots["branch_flushes"] + slots["other_flushes"])
        slots.setdefault("branch_mispredicts", slots["bad_speculation"] * flushes)
