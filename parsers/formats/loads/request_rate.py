"""A line that any load may print: `N requests/s`, or `N requests/s of M offered`."""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.reading import showing

_COUNT = r"(\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(\.\d+)?"
_LINE = re.compile(rf"^[ \t]*{_COUNT} requests/s(?: of {_COUNT} offered)?[ \t]*$", re.M)


def _results(document: Document) -> common.Results:
    results = []
    # A load may print the line as it goes. The last one is its result.
    for done, done_fraction, offered, offered_fraction in _LINE.findall(document.text)[-1:]:
        load = Load(operation="request", operations_per_second=_count(done + done_fraction))
        if offered:
            load.offered_operations_per_second = _count(offered + offered_fraction) or None
        results.append(common.Result(load))
    return results


def _count(text: str) -> float:
    return float(text.replace(",", ""))


FORMAT = common.load_format(
    "request rate", "any load that prints it", showing(_LINE, " requests/s"), _results
)
