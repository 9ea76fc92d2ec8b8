"""The hops of a capture: what they join, and their series from packets or else from sockets."""

from collections import defaultdict
from typing import TypeVar

from narrows.model.capture.records import Record
from narrows.model.hops import Hop
from narrows.model.run import NotMeasured, Run
from narrows.parsers.capture.hop_series import HopSeries, add_tables
from narrows.parsers.capture.hop_summaries import Interval, Looks, Packets
from narrows.parsers.capture.typed import build_each, measurements

Summary = TypeVar("Summary", bound=Interval)
_STREAMS = ("hops", "hop_packets", "hop_sockets")
_NOT_RECORDED = NotMeasured(
    "Calls between programs (hops)",
    "this capture is from a release that did not record them",
    "Record the run again.",
)


def _read(records: list[Record], run: Run) -> None:
    described = [record.value() for record in records if record.stream == "hops"]
    if not described:
        if run.provenance == "recorded" and all(
            lack.what != _NOT_RECORDED.what for lack in run.not_measured
        ):
            run.not_measured.append(_NOT_RECORDED)
        return
    hops = {key: hop for value in described for key, hop in build_each(Hop, value).items()}
    packets = _by_hop(Packets, records, "hop_packets", run)
    looks = _by_hop(Looks, records, "hop_sockets", run)
    found = {key: HopSeries(hop, packets[key], looks[key]) for key, hop in hops.items()}
    used = {key: series for key, series in found.items() if series.was_used and "/" not in key}
    run.inventory.hops = {key: series.hop for key, series in used.items()}
    run.turns = {key: turns for key, series in used.items() if (turns := series.turns())}
    add_tables(run, used)


def _by_hop(
    kind: type[Summary], records: list[Record], stream: str, run: Run
) -> dict[str, list[Summary]]:
    found = defaultdict(list)
    for summary in measurements(kind, (one for one in records if one.stream == stream), run):
        if summary.seconds > 0:
            found[summary.hop].append(summary)
    return found


NOTES = dict.fromkeys(_STREAMS, _read)
PASSING = _STREAMS[1:]
