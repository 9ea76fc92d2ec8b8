"""iotop: the time that each thread waited for a disk."""

from narrows.parsers.formats.summaries.common import NUMBER, summary_format

_ROW = rf"\d+ +(?:be|rt|id)\S+ +\S+(?: +[\d.]+ [BKMG](?:/s)?){{2}} +[\d.]+ % +({NUMBER}) % +(\S+)"

FORMAT = summary_format(
    "iotop",
    "iotop -bo -n 2",
    _ROW,
    lambda share, name: [("task.io_wait", name.strip("[]:"), float(share) / 100)],
)
