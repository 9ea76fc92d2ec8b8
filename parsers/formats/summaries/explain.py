"""PostgreSQL's `EXPLAIN ANALYZE`: what a step filtered out, spilled or fetched."""

from dataclasses import replace

from narrows.parsers.formats.summaries.common import NUMBER, Figure, summary_format

_ROW = (
    rf"Rows Removed by (?:Join )?Filter: ({NUMBER})\s|Heap Fetches: ({NUMBER})\s"
    rf"|.{{0,99}}Disk(?: Usage)?: ({NUMBER})kB"
)
_METRICS = (("plan.discarded", 1), ("plan.fetched", 1), ("plan.spilled", 1024))


def _figures(*cells: str | None) -> list[Figure]:
    pairs = zip(_METRICS, cells, strict=True)
    return [(metric, "all", float(cell) * unit) for (metric, unit), cell in pairs if cell]


FORMAT = replace(
    summary_format("EXPLAIN ANALYZE", "psql -c 'EXPLAIN ANALYZE ...'", _ROW, _figures),
    passed_over=r".*\(cost=|(?:Join )?Filter:|\w+ Cond:|Buffers:|I/O Timings:",
)
