"""The network panel of a pasted topas screen.

topas divides by the interval that it was given, so on a host too busy to keep to it the rates are
too high. They are added with no length, which makes any source that measured its time win.
"""

import re

from narrows.model.quantities import scaled
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Reading, showing, system_format
from narrows.parsers.formats.signs import Signs
from narrows.parsers.text.numbers import decimal

_HEADING = re.compile(r"Network\s+(K?)BPS\s+I-P\w+\s+O-P\w+\s+K?B-In\s+K?B-Out.*")
_FIGURE = r"[ \t]+(\d[\d.,]*[KMG]?)"
_ROW = re.compile(rf"^[ \t]*(Total|en\d+|lo\d+){_FIGURE * 5}(?!\S)")
_METRICS = ("nic.rx_packets", "nic.tx_packets", "nic.rx_bytes", "nic.tx_bytes")


def parse(document: Document) -> Reading:
    reading = Reading()
    pieces = _HEADING.split(document.text)[1:]
    for kilo, panel in zip(pieces[::2], pieces[1::2], strict=True):
        lines = panel.partition("Disk")[0].splitlines()
        rows = {row[1]: row.groups()[2:] for line in lines if (row := _ROW.match(line))}
        for name, figures in rows.items():
            if name == "Total" and len(rows) > 1:
                continue
            nic = document.nic if name == "Total" else name.replace("en", "ent")
            for metric, text in zip(_METRICS, figures, strict=True):
                in_bytes = metric.endswith("bytes")
                if (value := _value(text, 1024 if in_bytes else 1000)) is not None:
                    reading.sample(metric, {nic: value * (1024 if kilo and in_bytes else 1)})
    return reading


def _value(text: str, base: float) -> float | None:
    value = decimal(text.rstrip("KMG"))
    return None if value is None else scaled(value, text[-1], base)


FORMAT = system_format(
    "AIX", "topas", "topas (a pasted screen)", showing(_HEADING, "BPS"), parse, passed_over=r"Total"
)
SIGNS = Signs("topas")
