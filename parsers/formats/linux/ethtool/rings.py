"""`ethtool -g`: the size of each ring."""

from narrows.model.inventory import Nic
from narrows.parsers.formats.linux.ethtool.sections import maximum_and_current, query


def _read(lines: list[str], nic: Nic) -> None:
    nic.max_ring_sizes, nic.ring_sizes = maximum_and_current(lines, ("rx", "tx"))


FORMAT, SIGNS = query("-g|--show-ring", "Ring parameters", _read)
