"""dd's closing lines, which people send as a test of a disk.

It is not among the load tools, since a recorded job may run dd for any purpose.
"""

import re

from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import FIGURE, Result, figure
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.signs import Signs

_RESULT = re.compile(
    rf"(\d{{1,15}})\+(\d{{1,15}}) records out\s+(\d{{1,20}}) bytes .{{0,40}}copied, ({FIGURE}) s"
)
_NO_FILE = ("/dev/zero", "/dev/null", "/dev/urandom", "/dev/random")
_EACH_BLOCK_WAITS = re.compile(r"[io]flag=\S*(?:direct|sync)")


def _results(document: Document) -> common.Results:
    typed = " ".join(document.command)
    files = dict(re.findall(r"\b([io]f)=(\S+)", typed))
    stored = {way for way, name in files.items() if name not in _NO_FILE}
    waits = bool(_EACH_BLOCK_WAITS.search(typed))
    results = []
    for whole, partial, moved, took in _RESULT.findall(document.text):
        blocks, seconds = int(whole) + int(partial), figure(took)
        if not (blocks and seconds):
            continue
        load = Load(tool="dd", seconds=seconds, bits_per_second=8 * int(moved) / seconds)
        load.protocol = "disk" if stored or not files else None
        if waits:
            load.operation, load.operations_per_second = "IO", blocks / seconds
            load.in_flight, load.message_bytes = 1, int(moved) / blocks
        elif "of" in stored and not re.search(r"conv=\S*f(?:data)?sync", typed):
            load.details["through_cache"] = 1.0
        results.append(Result(load))
    return results


FORMAT = common.load_format(
    "dd",
    "dd if=FILE of=/dev/null bs=1M iflag=direct",
    showing(_RESULT, " records out"),
    _results,
    passed_over=r"\d+ bytes ",
)
SIGNS = Signs("dd")
