"""`conntrack -S`: each CPU's failures to track a connection."""

from narrows.parsers.formats.summaries.common import summary_format

_ROW = r"cpu=(\d+)\s.*\binsert_failed=(\d{1,20}) +drop=\d+ +early_drop=(\d{1,20}) "

FORMAT = summary_format(
    "conntrack -S",
    "conntrack -S",
    _ROW,
    lambda cpu, failed, evicted: [
        ("conntrack.failures", f"{cpu}/insert_failed", float(failed)),
        ("conntrack.failures", f"{cpu}/early_drop", float(evicted)),
    ],
)
