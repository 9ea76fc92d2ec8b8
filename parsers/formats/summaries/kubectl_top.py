"""`kubectl top nodes`. The pods' table gives no limits to hold its figures against."""

from narrows.parsers.formats.summaries.common import summary_format

_ROW = r"(\S+) +\d+m +(\d{1,4})% +\d+Mi +(\d{1,4})%"

FORMAT = summary_format(
    "kubectl top",
    "kubectl top nodes",
    _ROW,
    lambda node, cpu, memory: [
        ("node.use", f"{node}/CPU", float(cpu) / 100),
        ("node.use", f"{node}/memory", float(memory) / 100),
    ],
)
