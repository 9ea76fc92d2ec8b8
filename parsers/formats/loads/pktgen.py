"""The kernel's pktgen: the device files under /proc/net/pktgen. They count what was sent."""

import re

from narrows.model.quantities import SECONDS_IN
from narrows.model.workload import Load
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.loads import common
from narrows.parsers.formats.loads.common import find, ratio
from narrows.parsers.formats.reading import showing
from narrows.parsers.formats.rounds import in_turn

_COUNT = r"(\d{1,20})"
_RESULT = re.compile(
    rf"Result: OK: {_COUNT}\(c\d+\+d\d+\) ([un])sec, {_COUNT} \({_COUNT}byte,\d+frags\)\s+"
    rf"{_COUNT}pps \d+Mb/sec \({_COUNT}bps\) errors: {_COUNT}"
)


def _results(document: Document) -> common.Results:
    """Devices all send at once, so they add up. One that is seen again starts a new run."""
    files = [
        ("".join(re.findall(r"ifname: (\S+)", text)) or text, text)
        for text in common.split_runs(document.text, r"Params: count")
    ]
    runs = ("".join(turn.values()) for turn in in_turn(files))
    return [_result(run) for run in runs if _RESULT.search(run)]


def _result(text: str) -> common.Result:
    devices = _RESULT.findall(text)
    packets, bits, errors = (sum(int(device[at]) for device in devices) for at in (4, 5, 6))
    load = Load(
        tool="pktgen",
        protocol="udp",
        direction="send",
        streams=len(devices),
        seconds=max(int(time) * SECONDS_IN[unit + "s"] for time, unit, *_ in devices),
        packets_per_second=packets,
        bits_per_second=bits,
        message_bytes=ratio(bits / 8, packets),
        details={"send_errors": errors},
    )
    delays = [find("#", delay, 1e-9) for delay in re.findall(r"\bdelay: (\d+)", text)]
    if len(delays) == len(devices) and all(delays) and load.message_bytes:
        offered = sum(1 / delay for delay in delays if delay)
        load.offered_bits_per_second = 8 * load.message_bytes * offered
    return common.Result(load)


FORMAT = common.load_format(
    "pktgen",
    "cat /proc/net/pktgen/DEVICE",
    showing(_RESULT, "frags)"),
    _results,
    passed_over=r"\w+: ",
)
