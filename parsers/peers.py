"""Captures that different hosts made at the same time are one run."""

from narrows.model.errors import InputError
from narrows.model.run import Run
from narrows.model.table import Window
from narrows.parsers.capture.hosts import align_peer

_NAMED = 3
# Clocks that NTP keeps agree within a second, and nobody starts all hosts at the same instant.
_SHARED_TIME = 0.5


def _wall_span(run: Run) -> Window | None:
    span = run.span
    if span is None or run.started is None:
        return None
    return Window(run.started + span.start, run.started + span.end)


def _simultaneous(runs: list[Run]) -> bool:
    spans = [span for run in runs if (span := _wall_span(run))]
    if len(spans) < len(runs):
        return False
    shared = min(span.end for span in spans) - max(span.start for span in spans)
    return shared >= _SHARED_TIME * min(span.seconds for span in spans)


def join_captures(captures: list[tuple[str, Run]]) -> Run:
    """The host that ran the load comes first, and the others become its peers."""
    main, *others = sorted((run for _, run in captures), key=lambda run: run.load is None)
    if not others:
        return main
    everyone = [one for run in (main, *others) for one in (run, *run.peers)]
    hosts = {run.inventory.hostname for run in everyone}
    if len(hosts) < len(everyone) or not _simultaneous([main, *others]):
        raise InputError(
            ", ".join(name for name, _ in captures[:_NAMED]),
            f"these are {len(captures)} separate runs, not different hosts at the same time",
            "Pass one, or set two side by side with `narrows compare`.",
        )
    for other in others:
        for peer in (other, *other.peers):
            align_peer(peer, main.started)
            main.peers.append(peer)
        other.peers = []
        if other.provenance != "recorded":
            main.provenance, main.provenance_note = other.provenance, other.provenance_note
    main.warn(
        f"{len(captures)} captures were joined as one run by their hosts' own clocks, which "
        "narrows could not check. `narrows record --host` measures the difference."
    )
    return main
