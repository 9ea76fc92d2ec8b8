"""`strace -c`: the time in each system call."""

from narrows.parsers.formats.summaries.common import NUMBER, summary_format

FORMAT = summary_format(
    "strace -c",
    "strace -cf -p PID",
    rf"({NUMBER}) +\d+\.\d{{6}}(?: +\d+){{2,3}} +(?!total)([a-z_]\w*)",
    lambda share, call: [("syscall.time", call, float(share) / 100)],
    sign=r"% time +seconds +usecs/call",
)
