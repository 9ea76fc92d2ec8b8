"""Parse the gathered text and merge it into one host's run."""

from collections.abc import Sequence

from narrows.model.errors import InputError
from narrows.model.inventory import Inventory
from narrows.model.run import InputFile, Run
from narrows.parsers.gather import Gathered
from narrows.parsers.hosts import by_host, host_key
from narrows.parsers.merge import Source, merge_readings
from narrows.parsers.merge.inventory import fill
from narrows.parsers.recognise import not_recognised, read_part, with_drivers
from narrows.parsers.transcript import Part


def read_text(
    gathered: Gathered, capture: Run | None, elapsed: float | None, named: Sequence[str]
) -> Run | None:
    """The capture with the text added, or a run of the text alone. None if there is neither."""
    files: dict[str, list[Part]] = {}
    for part in with_drivers(gathered.parts):
        files.setdefault(part.file, []).append(part)
    sources: list[Source] = []
    for name, parts in files.items():
        gathered.progress(f"Parsing {name}")
        sources += _read_file(parts, gathered, name in named)
    if not sources:
        return capture
    gathered.progress("Merging")
    stated = Inventory()
    for facts in gathered.facts:
        fill(stated, facts.stated, lambda *_: None)
    own = _one_host(sources, gathered, capture, stated)
    run = merge_readings(own, elapsed, capture, stated)
    entries = (InputFile(source.name, source.format, source.skipped) for source in sources)
    gathered.inputs += dict.fromkeys(entries)
    return run


def _read_file(parts: list[Part], gathered: Gathered, named: bool) -> list[Source]:
    sources: list[Source] = []
    failures: list[InputError] = []
    unknown: list[Part] = []
    for part in parts:
        results = list(read_part(part))
        read = [result for result in results if isinstance(result, Source)]
        sources += read
        if not results:
            unknown.append(part)
        elif not read:
            failures += [result for result in results if isinstance(result, InputError)]
    for error in failures:
        gathered.skip(error, warn=True)
    # Prose around the outputs needs no mention, unless it is all that there is.
    commands = [part for part in unknown if part.prompted]
    mentioned = commands if sources or failures or commands else unknown[:1]
    for part in {part.document.name: part for part in mentioned}.values():
        gathered.skip(not_recognised(part.document), warn=named and not sources)
    return sources


def _one_host(
    sources: list[Source], gathered: Gathered, capture: Run | None, stated: Inventory
) -> list[Source]:
    """A capture's host, else the one that the facts name, else the one with most to say."""
    groups, homeless = by_host(sources)
    captured = host_key(capture.inventory.hostname) if capture else None
    chosen = host_key(stated.hostname)
    chosen = captured or (chosen if chosen in groups else next(iter(groups)))
    others = [host for host in groups if host not in (chosen, "")]
    for host in others:
        for source in groups[host]:
            if not source.reading.loads:
                source.skipped = f"another host: it is from {host}, and {chosen} was analysed"
    for source in homeless:
        source.skipped = f"it names no host, and the input holds {' and '.join(groups)}"
    if others:
        cure = "Pass its files alone" if captured else f'Put hostname = "{others[0]}" in --facts'
        gathered.warnings.append(
            f"The input holds more than one host. {chosen} was analysed, and "
            f"{', '.join(others)} left out. {cure} to analyse {others[0]}."
        )
    return [source for source in sources if not source.skipped]
