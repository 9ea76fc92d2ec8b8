"""`nvidia-smi nvlink -s`: the speed of each GPU's NVLinks."""

import re

from narrows.model.inventory import Gpu
from narrows.parsers.formats.document import Document
from narrows.parsers.formats.reading import Format, Reading, showing

_GPU = re.compile(r"GPU (\d{1,3}): (.{1,80}?) \(UUID.*((?:\n\s*Link \d+: [\d.<].*)+)")
_PAYLOAD = 0.94  # of the raw rate


def _parse(document: Document) -> Reading:
    reading = Reading()
    for index, model, links in _GPU.findall(document.text):
        raw = sum(map(float, re.findall(r": (\d{1,4}(?:\.\d+)?) GB/s", links)))
        reading.inventory.gpus[index] = Gpu(model, nvlink_capacity=raw * 1e9 * _PAYLOAD or None)
    return reading


FORMAT = Format(
    "nvidia-smi nvlink",
    "GPUs",
    "nvidia-smi nvlink -s",
    showing(_GPU, "Link 0: ", within=400_000),
    _parse,
)
