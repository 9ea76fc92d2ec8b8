"""Commands typed one after another during one load each saw a different stretch of it."""

from collections.abc import Iterable, Sequence

from narrows.model.run import Run
from narrows.model.table import Table, Window
from narrows.parsers.capture.hosts import align_peer

# With less of its time beside the others, a tool says too little about the stretch to be judged.
_BESIDE = 0.5
# The stretch that is judged is the one in which the rate of work is known.
_LEADING = (
    "nic.rx_bytes",
    "nic.rx_packets",
    "ring.rx_packets",
    "disk.reads",
    "load.bytes",
    "load.operations",
    "cpu.idle",
)


def hold_throughout(tables: Iterable[Table], stretch: Window | None) -> list[str]:
    """Let the mean of each table from another stretch stand for this one. Gives their tools."""
    tools = []
    for table in tables:
        if stretch and table.is_on_timeline:
            span = table.span
            shared = min(span.end, stretch.end) - max(span.start, stretch.start)
            if shared < _BESIDE * min(span.seconds, stretch.seconds):
                table.aligned = False
                tools.append(table.source)
    return list(dict.fromkeys(tools))


def join_stretches(run: Run) -> None:
    leading = filter(None, map(run.tables.get, _LEADING))
    stretch = next((table.span for table in leading if table.is_on_timeline), None)
    if tools := hold_throughout(run.tables.values(), stretch):
        run.warn(
            f"The output of {', '.join(tools)} is from before or after the rest. The load was "
            "taken to be the same throughout."
        )


def share_a_timeline(run: Run, peers: Sequence[Run] | None = None) -> None:
    """Hosts' clocks differ, and nobody types on two at once."""
    for peer in run.peers if peers is None else peers:
        same_stamps = peer.started is None and run.started is None and peer.span == run.span
        if not same_stamps:
            align_peer(peer, run.started)
            hold_throughout(peer.tables.values(), run.span)
