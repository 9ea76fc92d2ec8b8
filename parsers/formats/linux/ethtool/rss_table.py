"""`ethtool -x`: the table that maps a flow's hash to a ring."""

import re

from narrows.model.inventory import Nic
from narrows.parsers.formats.linux.ethtool.sections import query

_ROW = re.compile(r"\s*([0-9]{1,6}):((?:\s+[0-9]{1,6})+)")


def _read(lines: list[str], nic: Nic) -> None:
    table: list[int] = []
    for match in filter(None, map(_ROW.fullmatch, lines)):
        if int(match[1]) == len(table):
            table.extend(map(int, match[2].split()))
    # The first part of a table often names only the first rings, so a part is worse than none.
    ended = any(line.lstrip().startswith("RSS hash") for line in lines)
    if ended or (len(table) >= 64 and len(table).bit_count() == 1):
        nic.rss_table = table
    if rings := re.search(r"with (\d+) RX ring", lines[0]):
        nic.attributes["rx rings"] = rings[1]


FORMAT, SIGNS = query(r"-x|--show-rxfh\S*", "RX flow hash indirection table", _read)
