"""`ethtool -k`: offloads."""

import re

from narrows.model.inventory import Nic
from narrows.parsers.formats.linux.ethtool.sections import query

_FEATURE = re.compile(r"\s*([a-z][\w -]*):\s+(on|off)(\s+\[fixed\])?(?:\s+\[requested \w+\])?")


def _read(lines: list[str], nic: Nic) -> None:
    for match in filter(None, map(_FEATURE.fullmatch, lines)):
        name = match[1].replace(" ", "-")
        nic.features[name] = match[2] == "on"
        if match[3] and name not in nic.fixed_features:
            nic.fixed_features.append(name)


FORMAT, SIGNS = query("-k|--show-features|--show-offload", "Features|Offload parameters", _read)
