"""Recognise the figures that perf, toplev, PerfSpect and PCM work out, by their names."""

import re
from functools import lru_cache
from typing import NamedTuple

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters.sheet import At, Sheet
from narrows.parsers.text.cells import Figures

TOP_DOWN = "core.topdown"
_SHARES = {
    "retiring": r"retiring|retired_fraction",
    "bad_speculation": r"bad_speculation|slots_lost_misspeculation_fraction",
    "front_end": r"front_?end_bound",
    "back_end": r"back_?end_bound",
    "sibling": r"smt_contention",
    "heavy_operations": r"heavy_operations|retiring_(?:from_)?microcode",
    "light_operations": r"light_operations|retiring_(?:from_)?fastpath",
    "branch_mispredicts": r"branch_mispredicts?|bad_speculation_(?:from_)?mispredicts",
    "machine_clears": r"machine_clears|bad_speculation_(?:from_)?pipeline_restarts",
    "fetch_latency": r"(?:i?fetch|frontend(?:_bound)?(?:_by)?)_latency",
    "fetch_bandwidth": r"(?:i?fetch|frontend(?:_bound)?(?:_by)?)_bandwidth",
    "memory": r"memory_bound|backend_bound_(?:by_)?memory",
    "core": r"core_bound|backend_bound_(?:by_)?cpu",
    "dram": r"(?:dram|mem)_bound",
    "local_memory": r"local_(?:mem|dram)",
    "remote_memory": r"remote_(?:mem|dram)",
    "load_walks": r"dtlb_load",
    "store_walks": r"dtlb_store",
    "contested_loads": r"contested_accesses",
    "contested_stores": r"false_sharing",
}
_MEGABYTES = r"(?:memory_bandwidth_{0}|{0}_memory_bandwidth|umc_mem_{0}_bandwidth)(?:_mb_sec)?"
# The latency of all reads includes other sockets', which would pass for queueing.
_OTHERS = {
    _MEGABYTES.format("read"): ("memory.read_bytes", 1e6),
    _MEGABYTES.format("write"): ("memory.write_bytes", 1e6),
    r"(?:info_system_)?dram_bw_use": ("memory.total_bytes", 1e9),
    r"(?:average_)?l(?:lc|3)_\w*read_miss_latency_for_local_\w+": ("memory.latency", 1e-9),
    r"(?:info_thread_)?cpi": ("core.cpi", 1.0),
}
_ROUNDING = 0.05
_PREFIX = re.compile(r"(?:metric_)?(?:tma_+|pipeline_utilization_)?")
# What perf prints beside a count, as `84.0 %  tma_backend_bound`.
STATED = (
    r"(?P<value>-?\d+(?:[.,]\d+)?)\s*(?P<unit>%\w*|percent of slots|ns|[MG]B/s(?:ec)?)?\s+"
    r"(?P<name>[A-Za-z][\w ]{0,100}?)\s*(?=[(\[#]|$)"
)


class Meaning(NamedTuple):
    metric: str
    factor: float
    part: str = ""


def plain(name: str) -> str:
    words = re.sub(r"[\W_]+", "_", name.lower()).strip("_")
    return _PREFIX.sub("", words, count=1)


@lru_cache(maxsize=4096)
def meaning(name: str) -> Meaning | None:
    words = plain(name)
    for part, pattern in _SHARES.items():
        if re.fullmatch(pattern, words):
            return Meaning(TOP_DOWN, 0.01 if "%" in name else 1.0, part)
    return next((Meaning(*one) for key, one in _OTHERS.items() if re.fullmatch(key, words)), None)


def stated_name(match: re.Match[str]) -> str:
    """From a match of STATED. Empty for a figure that is not known here."""
    name = match["name"] + "%" * (match["unit"] or "").startswith(("%", "percent"))
    return name if meaning(name) else ""


def add_stated(sheet: Sheet, sockets: At, name: str, values: Figures) -> None:
    """A name with a % anywhere in it is of a percentage."""
    if (found := meaning(name)) is None:
        return
    values = values * found.factor
    if found.metric.endswith("_bytes"):
        if not sheet.is_counted("memory.read_bytes") and not sheet.is_counted(found.metric):
            sheet.add(found.metric, sockets.renamed(lambda socket: f"{socket}/{ALL}"), values)
        return
    if found.metric == TOP_DOWN:  # a difference of two counts can come out just below zero
        values[(values < 0) & (values > -_ROUNDING)] = 0.0
    at = sockets if found.metric == "memory.latency" else sockets.named(found.part or ALL)
    sheet.add(found.metric, at, values, "mean")
