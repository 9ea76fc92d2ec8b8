"""`ethtool -c`: interrupt coalescing."""

import re

from narrows.model.inventory import Nic
from narrows.parsers.formats.linux.common import fields, integer
from narrows.parsers.formats.linux.ethtool.sections import query

_SETTING = re.compile(r"(?:[rt]x|stats|sample|pkt)-[a-z-]+")


def _read(lines: list[str], nic: Nic) -> None:
    for name, value in fields(lines):
        if name == "Adaptive RX":
            for way, state in re.findall(r"([RT]X):\s*(on|off)", f"RX: {value}"):
                nic.coalescing[f"adaptive-{way.lower()}"] = int(state == "on")
        elif _SETTING.fullmatch(name) and (count := integer(value)) is not None:
            # Old versions print rx-frame-low for what -C calls rx-frames-low.
            nic.coalescing[name.replace("-frame-", "-frames-")] = count


FORMAT, SIGNS = query("-c|--show-coalesce", "Coalesce parameters", _read)
