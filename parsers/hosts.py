"""Keep the outputs of different hosts apart."""

import posixpath
from collections.abc import Sequence

from narrows.parsers.merge.source import Source

_NO_NAME = {"", "localhost", "(none)", "unknown"}
# These show a file, which may have come from anywhere.
_VIEWERS = {"cat", "less", "more", "zcat", "head", "tail", "sadf"}


def host_key(name: str | None) -> str | None:
    """db7 and DB7.example.com are one host."""
    name = (name or "").strip().lower()
    short = name if name.replace(".", "").isdigit() else name.partition(".")[0]
    return None if short in _NO_NAME else short


def ran_here(command: Sequence[str]) -> bool:
    """Whether a command's output must describe the host whose prompt it follows."""
    if not command or (command[0] == "sar" and "-f" in command):
        return False
    return command[0] not in _VIEWERS or command[-1].startswith(("/proc/", "/sys/"))


def _describes_host(source: Source) -> bool:
    """A load tool speaks for the whole run, at whichever end it ran."""
    return not source.reading.loads


def by_host(sources: Sequence[Source]) -> tuple[dict[str, list[Source]], list[Source]]:
    """Each named host's sources, the one with most to say first, and those that fit no host.

    With one name or none, everything is that host's.
    """
    # A prompt's name, which people edit before they post it, stands for the one in the output.
    aliases: dict[str | None, str | None] = {
        host_key(source.reading.inventory.hostname): host_key(source.host)
        for source in sources
        if host_key(source.host) and host_key(source.reading.inventory.hostname)
    }
    hosts: dict[Source, str | None] = {}
    for source in sources:
        own = host_key(source.reading.inventory.hostname)
        hosts[source] = host_key(source.host) or aliases.get(own, own)
    names = dict.fromkeys(host for one, host in hosts.items() if host and _describes_host(one))
    if len(names) < 2:
        return {next(iter(names), ""): list(sources)}, []
    groups: dict[str, list[Source]] = {name: [] for name in names}
    named = [(source, host) for source, host in hosts.items() if host in names]
    homeless, loads = [], []
    for source, host in hosts.items():
        if not _describes_host(source):
            loads.append(source)
        elif host := host or _neighbours_host(source, named):
            groups[host].append(source)
        else:
            homeless.append(source)
    ranked = sorted(groups.items(), key=lambda group: -_richness(group[1]))
    ranked[0][1].extend(loads)
    return dict(ranked), homeless


def _neighbours_host(source: Source, named: Sequence[tuple[Source, str | None]]) -> str | None:
    """The one host that the same file, the file's name, or the nearest folder points to."""
    words = set(source.file.lower().replace("/", ".").replace("_", ".").split("."))
    folder = posixpath.dirname(source.file)
    for candidates in (
        {host for other, host in named if other.file == source.file},
        {host for _, host in named if host in words},
        {host for other, host in named if folder and other.file.startswith(folder + "/")},
    ):
        if len(candidates) == 1:
            return candidates.pop()
    return None


def _richness(sources: list[Source]) -> int:
    readings = [source.reading for source in sources]
    metrics = {sample.metric for reading in readings for sample in reading.samples}
    return len(metrics | {total.metric for reading in readings for total in reading.snapshots})
