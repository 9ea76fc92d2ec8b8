"""The events that a user asks for with --event."""

from __future__ import annotations

from collections.abc import Sequence

from narrows.collectors.counters.child import ask
from narrows.collectors.counters.host import Host
from narrows.collectors.counters.libpfm import Libpfm
from narrows.collectors.counters.perf_stat import PerfStat, every
from narrows.model.errors import UsageError

_PERF_USAGE_ERROR = 129


def user_job(perf: str, host: Host, names: Sequence[str], interval: float) -> PerfStat:
    try:
        library: Libpfm | None = Libpfm()
    except OSError:
        library = None
    options, seconds = every(interval)
    options += ["-a", "--per-socket"]
    titles: dict[str, str] = {}
    for name in dict.fromkeys(names):
        encoded = _encoded(library, name, host) if library else []
        for before, after in encoded:
            label = f"asked{len(titles)}"
            titles[label] = name
            options += ["-e", f"{before},name={label}/{after}"]
        if not encoded:
            _check(perf, name, library is not None)
            options.append(f"--event={name}")
    plan = {"interval": seconds, "titles": titles}
    return PerfStat(perf, "events", ", ".join(names), options, plan)


def _encoded(library: Libpfm, name: str, host: Host) -> list[tuple[str, str]]:
    """For each PMU that should count it, perf's spelling before and after the closing slash."""
    # libpfm4 would stop at a comma, and silently drop the rest of a list.
    encoding = None if "," in name else library.encode(name)
    if encoding is None:
        return []
    pmus = host.cores[:1] if encoding.unit is None else host.instances(encoding.unit)
    if len(host.cores) > 1 and encoding.unit is None:
        kind = "cpu_atom" if encoding.library_pmu.endswith("_grt") else "cpu_core"
        pmus = [pmu for pmu in host.cores if pmu.name == kind] or host.cores
    if "::" in name and encoding.number is not None:
        pmus = [pmu for pmu in pmus if pmu.number == encoding.number]
    terms = f"config={encoding.config:#x},config1={encoding.config1:#x}"
    if not pmus and encoding.unit is None:
        return [(f"r{encoding.config:x}/config1={encoding.config1:#x}", encoding.mode)]
    return [(f"{pmu.name}/{terms}", encoding.mode) for pmu in pmus]


def _check(perf: str, name: str, has_library: bool) -> None:
    """A slip of the keyboard is better caught now than after the run."""
    plain = name and name.isprintable() and ";" not in name
    if not plain or ask([perf, "stat", "-a", f"--event={name}", "true"])[0] == _PERF_USAGE_ERROR:
        cause = "neither libpfm4 nor perf knows" if has_library else "perf does not know"
        cure = "" if has_library else " Install libpfm4 for its names too."
        raise UsageError(
            f"--event {name}", f"{cause} this event here", "`perf list` shows the names." + cure
        )
