"""`pcm-memory -csv`: MB/s for each channel. An empty cell is a channel with no DIMM."""

import re

from narrows.model.metrics import ALL
from narrows.parsers.formats.counters import pcm_common as pcm
from narrows.parsers.formats.counters.sheet import Sheet
from narrows.parsers.formats.document import Document

_HEADER = re.compile(r"Date\W{1,3}Time\W{1,3}(?:Ch\d+Read|Mem Read \(MB/s\))")
_NAME = re.compile(r"(?:Ch(\d{1,3})|Mem )(Read|Write)(?: \(MB/s\))?")
_TIER = re.compile(r"(PMM|HBM)[_ ](?:Read|Write) \(MB/s\)|CXL\.mem_P\d+(?:Read|Write)")


def sheet_of(document: Document, seconds: float | None) -> Sheet:
    sheet = pcm.new_sheet(document)
    for at, groups in pcm.wide_tables(sheet, seconds):
        for group, grid in groups.items():
            if not (socket := re.fullmatch(r"SKT(\d{1,3})", group, re.I)):
                continue
            names = [
                one
                for one in dict.fromkeys(grid.columns)
                if _NAME.fullmatch(one) or _TIER.fullmatch(one)
            ]
            for name, values in zip(names, pcm.figures_of(grid, names, 1e6), strict=True):
                if column := _NAME.fullmatch(name):
                    channel = at.named(f"{socket[1]}/{column[1] or ALL}")
                    sheet.add(f"memory.{column[2].lower()}_bytes", channel, values)
                elif tier := _TIER.fullmatch(name):
                    pcm.add_tier(sheet, at.named(socket[1]), tier[1] or "CXL", values)
    return sheet


FORMAT = pcm.pcm_format("pcm-memory CSV", "pcm-memory 1 -csv=FILE", _HEADER, sheet_of)
