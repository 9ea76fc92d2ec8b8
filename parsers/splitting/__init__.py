"""Split the outputs of an input into runs, so that no two are ever mixed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from narrows.parsers.formats.reading import Reading
from narrows.parsers.merge.series import sample_series
from narrows.parsers.merge.snapshots import snapshot_series
from narrows.parsers.merge.source import WALL, Source
from narrows.parsers.merge.timeline import of_other_times
from narrows.parsers.splitting.grouping import group_pieces
from narrows.parsers.splitting.loads import add_loads, match_loads, without_second_accounts
from narrows.parsers.splitting.names import name_runs
from narrows.parsers.splitting.output import Output
from narrows.parsers.splitting.piece import Piece
from narrows.parsers.splitting.sequence import at_pauses, cut_file
from narrows.parsers.work.combining import has_result

__all__ = ["Piece", "name_runs", "split_runs"]
_MOST_COMPARED = 10


def split_runs(
    sources: Sequence[Source], hosts: Mapping[Source, str | None], together: bool = False
) -> list[Piece]:
    """In the order of their clocks where all have one, and otherwise of the input."""
    outputs = without_second_accounts(list(_outputs(sources, hosts)))
    runs = [Piece(outputs)] if together or len(outputs) == 1 else _apart(outputs)
    for run in runs:
        add_loads(run)
        if any(_may_be_one(run, other) for other in runs[:_MOST_COMPARED] if other is not run):
            run.warnings.append(
                "Nothing shows when these runs were made, so they were kept apart. If they ran at "
                "the same time, or are one load, --together joins them."
            )
    return runs


def _may_be_one(run: Piece, other: Piece) -> bool:
    """Prompts of their own, titles or clocks show that two outputs were made in turn."""
    both = [one for one in (*run.measuring, *other.measuring) if one.is_load or not run.loads]
    one_command = len({(one.source.name, one.position) for one in both}) == 1
    told = any(one.span or (one.source.setting.typed and not one_command) for one in both)
    titled = run.is_part and run.title and other.title
    return not (told or titled) and run.clashes(other)


def _apart(outputs: list[Output]) -> list[Piece]:
    pieces = []
    for _, of_file in groupby(outputs, key=lambda one: one.source.file):
        own = cut_file(list(of_file))
        pieces += [replace(piece, is_part=len(own) > 1) for piece in own]
    runs = match_loads([run for group in group_pieces(pieces) for run in _by_time(group)])
    starts = {run: [span.start for span in run.spans if span.clock == WALL] for run in runs}
    dated = all(starts.values())
    return sorted(runs, key=lambda run: min(starts[run]) if dated else run.position)


def _outputs(sources: Sequence[Source], hosts: Mapping[Source, str | None]) -> Iterator[Output]:
    """Each load result is an output of its own, and so is what follows a long pause."""
    # STREAM beside another load is there to measure the memory's ceiling.
    driven = [
        [load for load in one.reading.loads if has_result(load) and load.protocol != "memory"]
        for one in sources
    ]
    position, setting = 0, None
    for source, loads in zip(sources, driven, strict=True):
        position += source.setting is not setting
        setting = source.setting
        plain = replace(source.setting, title="", changes=(), dated=False)
        if len(loads) < 2:
            first, *others = at_pauses(source)
            yield Output(first, position, hosts[source], bool(loads))
            for later in others:
                position += 1
                yield Output(replace(later, began=None, setting=plain), position, hosts[source])
            continue
        yield Output(
            replace(source, reading=replace(source.reading, loads=loads[:1])),
            position,
            hosts[source],
            True,
        )
        for load in loads[1:]:
            later = replace(source, reading=Reading(loads=[load]), began=None, setting=plain)
            yield Output(later, position, hosts[source], True)


def _by_time(piece: Piece) -> list[Piece]:
    """Different tools that ran far apart in time are of different runs too."""
    dated = [one for one in piece.outputs if one.span]
    if len(dated) < 2 or len({one.span for one in dated}) == 1:
        return [piece]
    found = []
    for host in {one.host for one in piece.outputs}:
        own = [one.source for one in piece.outputs if one.host == host]
        found += snapshot_series(own, None, lambda _: None)
    found += [series for one in dated for series in sample_series(one.source, None)]
    apart = of_other_times(found)
    if not apart:
        return [piece]
    staying = {source.file for series in found for source in series.sources if source not in apart}
    leaving = {source.file for source in apart} - staying
    other = [one for one in piece.outputs if one.source in apart or one.source.file in leaving]
    kept = [one for one in piece.outputs if one not in other]
    settings = [one for one in kept if one.is_setting]
    return [replace(piece, outputs=kept), *_by_time(Piece([*settings, *other]))]
