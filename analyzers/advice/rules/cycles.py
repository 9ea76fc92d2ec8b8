"""What the top-down split, TLB misses and contended lines call for."""

from narrows.analyzers.advice.case import Case
from narrows.analyzers.advice.rule import Fix, rule
from narrows.analyzers.advice.rules.hot_code import hottest
from narrows.analyzers.graph.experiments import Reading
from narrows.analyzers.graph.profile import place_of
from narrows.analyzers.graph.stalls import NOTABLE_CYCLES
from narrows.analyzers.graph.top_down import (
    NAMES,
    WORTH_FOLLOWING,
    contended_share,
    page_walk_share,
)
from narrows.analyzers.solve.headroom import Span
from narrows.analyzers.stations import CPU_KINDS
from narrows.analyzers.thresholds import MOST
from narrows.model.units import percent, quantity

SUBJECT, PLACE = "Where the cycles go", 125

_WATCH = "The top-down split and CPI, in `narrows analyze`."
_CODE_CHANGE = "It changes the application, or how it is built."
_NOTABLE = f"{percent(NOTABLE_CYCLES)} of the cycles, from which Intel's guidance looks into it."
_LARGEST = (
    f"The largest loss, within a top-level share of {percent(WORTH_FOLLOWING)} or more: the "
    "method's own threshold."
)
# The rest of a loss overlaps with other work, or remains after the change.
_LEAST_SAVED, _MOST_SAVED = 0.25, 0.8
_SCALES = 0.8  # of twice the work on twice the CPUs, at the least
# A miss for every few lookups leaves each transfer waiting for memory before it can start.
_IOTLB_MISSES, _BUSY_IOTLB = 0.2, 1e5
_BESIDES = {
    "cache": "Keep other programs off the CPUs that share its last-level cache.",
    "latency": "Huge pages shorten such loads where they also miss the TLB.",
    "misses": "Walk the data in the order in which it is stored, and as few times as possible.",
}


def _saving(measured: str, share: float, *steps: str) -> Fix:
    return Fix(
        measured,
        steps=list(steps),
        relief=Span(1 / (1 - _LEAST_SAVED * share), 1 / (1 - _MOST_SAVED * share)),
        also=CPU_KINDS,
        saves="stalled cycles",
        assumes=f"It removes {percent(_LEAST_SAVED)} to {percent(_MOST_SAVED)} of that loss.",
    )


def _leading(case: Case, *names: str) -> str | None:
    """The split's own words, if one of these is its largest loss."""
    split = case.diagnosis.top_down
    return split.summary if split and split.leading in names else None


@rule(
    "huge-pages",
    "Back the application's memory with huge pages",
    limits=CPU_KINDS,
    trigger="Many cycles go to walking page tables after TLB misses.",
    threshold=_NOTABLE,
    why="A 2 MB page takes one TLB entry where 4 kB pages take 512, and its walk is shorter.",
    risk="Memory use grows, and compaction or a fork can pause the application.",
    watch="AnonHugePages in /proc/meminfo, and CPI.",
    lasts="Put the setting in whatever starts the application.",
    standing=True,
)
def huge_pages(case: Case) -> Fix | None:
    share = page_walk_share(case.view) or 0.0
    if share < NOTABLE_CYCLES:
        return None
    return _saving(
        f"About {percent(share)} of the cycles went to walking page tables.",
        share,
        "Start Java with `-XX:+UseTransparentHugePages`, or a program that uses malloc with "
        "`GLIBC_TUNABLES=glibc.malloc.hugetlb=1`. For both, "
        "/sys/kernel/mm/transparent_hugepage/enabled must be `madvise` or `always`.",
        "PostgreSQL uses reserved pages instead. Set `vm.nr_hugepages` to at least what `SHOW "
        "shared_memory_size_in_huge_pages` gives (from version 15), and restart it. Leave "
        "`huge_pages` at `try`: with `on` and too few reserved pages it does not start.",
    )


@rule(
    "false-sharing",
    "Stop threads from writing to the same cache lines",
    limits=(*CPU_KINDS, "interconnect"),
    trigger="Many cycles go to fetching lines that another core has just changed, or in `probe` "
    "the work is no slower on half of its CPUs.",
    threshold=_NOTABLE,
    why="A line that two cores write moves between them each time, even if they use different "
    "bytes of it.",
    risk=_CODE_CHANGE,
    watch="The HITM counts of `perf c2c report`, and CPI.",
    system=None,
    standing=True,
)
def false_sharing(case: Case) -> Fix | None:
    pad = "Give each thread its own counters, and pad what they write to separate cache lines."
    if (reading := case.system.reading) and reading.busy_with == "sharing":
        return _unshared(
            reading, f"{pad} If they take a lock, split it. {_start_with(case)}".strip()
        )
    share = contended_share(case.view) or 0.0
    if share < NOTABLE_CYCLES:
        return None
    return _saving(
        f"About {percent(share)} of the cycles went to lines that other cores had just changed.",
        share,
        "Find the lines with `perf c2c record -a sleep 10` and `perf c2c report`.",
        pad,
    )


def _unshared(reading: Reading, step: str) -> Fix:
    """On fewer CPUs the threads meet less, which shows what each CPU could do."""
    effect, dose = reading.experiment.effect, reading.experiment.dose
    assert effect and dose
    return Fix(
        reading.measured,
        steps=[step],
        relief=Span(_SCALES * effect.low / (1 - dose), effect.high / (1 - dose)),
        also=CPU_KINDS,
        assumes="The threads then share nothing, and each CPU does what it did in the experiment.",
    )


def _start_with(case: Case) -> str:
    return f"Start with {place_of(row)}." if (row := hottest(case)) else ""


@rule(
    "local-memory",
    "Keep each thread's memory on its own NUMA node",
    limits=CPU_KINDS,
    trigger="Many issue slots wait for another node's memory.",
    threshold=_NOTABLE,
    why="A load from another socket takes about twice as long as a local one.",
    risk="A bound thread cannot use an idle CPU elsewhere, and one node's memory can run out.",
    watch="Remote DRAM accesses, and CPI.",
    lasts="Put the binding in whatever starts the application.",
    standing=True,
)
def local_memory(case: Case) -> Fix | None:
    split = case.diagnosis.top_down
    share = split.memory.get("remote_memory", 0.0) if split else 0.0
    if share < NOTABLE_CYCLES or case.diagnosis.verdict.kind == "interconnect":
        return None
    # The loads still go to memory, so only the extra half of their wait is saved.
    return _saving(
        f"{percent(share)} of the issue slots waited for remote memory.",
        share / 2,
        "Run one instance on each node, under `numactl --cpunodebind=N --membind=N`.",
    )


@rule(
    "data-locality",
    "Make the application miss the caches less often",
    limits=(*CPU_KINDS, "memory"),
    trigger="The largest loss of issue slots is to the caches or to local memory, or `probe` finds "
    "that the work waits for them.",
    threshold=_LARGEST,
    why="A core that waits for one load after another gains nothing from a faster clock.",
    risk=_CODE_CHANGE,
    watch=_WATCH,
    system=None,
    standing=True,
)
def data_locality(case: Case) -> Fix | None:
    measured = _leading(case, "memory", "caches", "dram", "local_memory")
    cure = (
        "Keep what is used together in the same lines, work in blocks that fit the cache, and "
        "prefetch or batch independent lookups."
    )
    if measured:
        return Fix(measured, steps=[f"Find the loads that wait with `perf mem record`. {cure}"])
    # A known cost, such as compression, has a cure that needs no new data structures.
    has_cure = any(one.share >= MOST for one in case.system.waste)
    if (reading := case.system.reading) and reading.busy_with in _BESIDES and not has_cure:
        steps = [f"{_start_with(case)} {cure}".strip(), _BESIDES[reading.busy_with]]
        return Fix(reading.measured, steps=steps, avoids_work=True)
    return None


@rule(
    "code-layout",
    "Lay the application's hot code out together",
    limits=CPU_KINDS,
    trigger="The largest loss of issue slots is in the front end.",
    threshold=_LARGEST,
    why="Code that is spread over many lines and pages misses the instruction cache and its TLB.",
    risk=_CODE_CHANGE,
    watch=_WATCH,
    system=None,
    standing=True,
)
def code_layout(case: Case) -> Fix | None:
    measured = _leading(case, "front_end", "fetch_latency", "fetch_bandwidth")
    steps = ["Build it with profile-guided optimization or BOLT, and map its code on huge pages."]
    return Fix(measured, steps=steps) if measured else None


@rule(
    "mispredicts",
    "Make the application's branches easier to predict",
    limits=CPU_KINDS,
    trigger="The largest loss of issue slots is to bad speculation.",
    threshold=_LARGEST,
    why="After each wrong guess the core throws away all that it had started.",
    risk=_CODE_CHANGE,
    watch=_WATCH,
    system=None,
    standing=True,
)
def mispredicts(case: Case) -> Fix | None:
    if measured := _leading(case, "machine_clears"):
        step = "Look for shared cache lines with `perf c2c`, and for self-modifying code."
        return Fix(measured, steps=[step])
    measured = _leading(case, "bad_speculation", "branch_mispredicts")
    step = "Find them with `perf record -e branch-misses`, then sort the data or remove the branch."
    return Fix(measured, steps=[step]) if measured else None


@rule(
    "core-bound",
    "Give the cores cheaper or more independent instructions",
    limits=CPU_KINDS,
    trigger=f"The largest loss of issue slots is to {NAMES['core']}.",
    threshold=_LARGEST,
    why="The data is there, but each instruction waits for the last one or for a busy unit.",
    risk=_CODE_CHANGE,
    watch=_WATCH,
    system=None,
    standing=True,
)
def core_bound(case: Case) -> Fix | None:
    measured = _leading(case, "core")
    step = (
        "In the hottest loops, look for divisions, spinning and long chains of dependent steps, "
        "and build for this CPU's vector units. A faster clock helps too."
    )
    return Fix(measured, steps=[step]) if measured else None


@rule(
    "iotlb-misses",
    "Let devices miss the IOMMU's TLB less often",
    limits=("pcie", "ring-overflow"),
    trigger="Many of the devices' address lookups miss the IOMMU's TLB.",
    threshold=f"{percent(_IOTLB_MISSES)} of {quantity(_BUSY_IOTLB, 'lookups')} a second or more: "
    "most transfers then wait for a walk.",
    why="Each miss reads the page tables from memory before the transfer can start.",
    risk="A reboot. Security: in passthrough mode, devices can reach all of the host's memory.",
    watch="IOTLB Miss, in `pcm-iio`.",
    standing=True,
    stands_out=(),
)
def iotlb_misses(case: Case) -> Fix | None:
    if (lookups := case.view.rates("iommu.lookups")).empty:
        return None
    shares = (case.view.rates("iommu.misses") / lookups[lookups >= _BUSY_IOTLB]).dropna()
    if not shares.max() >= _IOTLB_MISSES:
        return None
    return Fix(
        f"At {shares.idxmax()}, {percent(min(shares.max(), 1.0))} of the lookups missed.",
        steps=["Put the devices' buffers on huge pages, or boot with `iommu=pt`."],
    )
