"""ping's closing lines."""

from collections.abc import Iterator

from narrows.model.metrics import ALL
from narrows.parsers.formats.summaries.common import NUMBER, Figure, summary_format

_ROW = (
    rf"\d+ packets transmitted, .{{0,80}} ({NUMBER})% packet loss"
    rf"|(?:rtt|round-trip) min/avg/max\S* = ({NUMBER})/({NUMBER})/({NUMBER})\S* ms"
)


def _figures(lost: str | None, *milliseconds: str) -> Iterator[Figure]:
    if lost is not None:
        yield "ping.loss", ALL, float(lost) / 100
        return
    times = dict(
        zip(("min", "avg", "max"), (float(one) / 1e3 for one in milliseconds), strict=True)
    )
    yield from (("ping.rtt", name, took) for name, took in times.items())
    yield "ping.delay", ALL, times["avg"] - times["min"]


FORMAT = summary_format("ping", "ping -c 100 HOST", _ROW, _figures)
