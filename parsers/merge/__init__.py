"""Merge what several tools said about one host into one Run."""

import copy
from collections.abc import Sequence
from itertools import groupby

from narrows.model.inventory import Inventory
from narrows.model.run import Run
from narrows.model.table import Window
from narrows.parsers.drivers import tie_irqs
from narrows.parsers.formats.reading import Reading
from narrows.parsers.merge.ceilings import drop_impossible_rates, drop_impossible_values
from narrows.parsers.merge.choose import choose_tables
from narrows.parsers.merge.devices import count_devices_once, name_by_adapter, name_unnamed_nic
from narrows.parsers.merge.inventory import merge_inventory
from narrows.parsers.merge.loads import choose_load, merge_profiles
from narrows.parsers.merge.overlap import join_stretches
from narrows.parsers.merge.parts import drop_totals_of_some_rings, join_functions, note_some_cpus
from narrows.parsers.merge.series import Series, sample_series
from narrows.parsers.merge.snapshots import snapshot_series
from narrows.parsers.merge.source import Instant, Source
from narrows.parsers.merge.timeline import align, without_long_averages
from narrows.parsers.work.combining import completed, on_timeline

__all__ = ["Instant", "Source", "merge_readings"]


def merge_readings(
    readings: Sequence[Reading | Source],
    elapsed: float | None = None,
    capture: Run | None = None,
    stated: Inventory | None = None,
) -> Run:
    """Bare Readings count as successive outputs of one tool.

    `elapsed` is the time from the first snapshot to the last, for those that have no times.
    A `capture` is added to in place, and wins wherever it has data. `stated` is what the user's
    facts say of the host, which helps to name an unnamed interface.
    """
    sources = [one if isinstance(one, Source) else Source(copy.deepcopy(one)) for one in readings]
    run = capture or Run()
    name_by_adapter(sources)
    name_unnamed_nic(sources, [run.inventory, stated or Inventory()], run.warn)
    drop_totals_of_some_rings(sources, run)
    found = snapshot_series(sources, elapsed, run.warn)
    found += [series for source in sources for series in sample_series(source, elapsed)]
    for series in found:
        drop_impossible_values(series, run.warn)
    if elapsed and {series.basis for series in found} == {"since-boot"}:
        run.warn("--elapsed needs two snapshots of the same counters, so it was not used.")
    found = _on_timeline(found, run)
    _skip_with_their_files(sources, found)
    sources = [source for source in sources if not source.skipped]
    found = [series for series in found if not series.sources[-1].skipped]

    chosen = choose_load(sources, run.load, run.warn)
    if chosen:
        own = on_timeline(chosen[0], run.started, 0.0)
        run.load = completed(run.load, own) if run.load and run.load.tool else own
    found = [series for series in found if _of_this_load(series, chosen[1] if chosen else None)]
    captured = set(run.tables)
    run.tables = choose_tables(found, run.tables, run.warn)
    count_devices_once(run.tables)
    profiles = [run.profile, *(source.reading.profile for source in sources)]
    run.profile = merge_profiles([profile for profile in profiles if profile], run.warn)
    for source in sources:
        for warning in source.reading.warnings:
            run.warn(warning)
        run.not_measured += [
            gap for gap in source.reading.not_measured if gap not in run.not_measured
        ]
    for source in _nearest_the_run_first(
        sources, {one for series in found for one in series.sources}
    ):
        merge_inventory(run.inventory, source.reading.inventory, source.name, run.warnings)
    hosts = (source.host for source in sources if source.host)
    run.inventory.hostname = run.inventory.hostname or next(hosts, None)
    tie_irqs(run.inventory)
    drop_impossible_rates(run, set(run.tables) - captured)
    if capture is None:
        join_stretches(run)
        note_some_cpus(run, sources, run.warn)
        join_functions(run)
    return run


def _nearest_the_run_first(sources: list[Source], measuring: set[Source]) -> list[Source]:
    """A setting that was read twice before the run has its later value. Files keep their order."""
    ordered: list[Source] = []
    for file, group in groupby(sources, key=lambda source: source.file):
        own = list(group)
        measured = [n for n, one in enumerate(own) if one in measuring or one.reading.loads]
        end = max(measured, default=len(own)) + 1 if file else 0
        ordered += _latest_first(own[:end]) + own[end:]
    return ordered


def _latest_first(sources: list[Source]) -> list[Source]:
    """Within each format only, so that the first tool still names what several describe."""
    formats = list(dict.fromkeys(source.format for source in sources))
    return [one for name in formats for one in reversed(sources) if one.format == name]


def _on_timeline(found: list[Series], run: Run) -> list[Series]:
    span = run.span
    found = without_long_averages(found, span.seconds if span else 0.0, run.warn)
    if span is None:
        found, run.started = align(found, run.warn)
    elif run.started is None:
        found, _ = align(found, run.warn)
        for series in found:
            series.aligned = False
    else:
        found, _ = align(found, run.warn, Window(run.started, run.started + span.end))
    return found


def _skip_with_their_files(sources: list[Source], kept: list[Series]) -> None:
    """The settings in another run's transcript are that run's too."""
    in_use = {source.file for series in kept if series.aligned for source in series.sources}
    reasons = {source.file: source.skipped for source in sources if source.skipped and source.file}
    for source in sources:
        if source.file not in in_use:
            source.skipped = source.skipped or reasons.get(source.file)


def _of_this_load(series: Series, chosen: Source | None) -> bool:
    source = series.sources[0]
    return not (series.metric.startswith("load.") and source.reading.loads) or source is chosen
