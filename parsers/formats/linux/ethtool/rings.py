"""`ethtool -g`: the size of each ring."""

from narrows.model.inventory import Nic
from narrows.parsers.formats.linux.ethtool.sections import maximum_and_current, section_format


def _read(lines: list[str], nic: Nic) -> None:
    nic.max_ring_sizes, nic.ring_sizes = maximum_and_current(lines, ("rx", "tx"))


FORMAT = section_format("ethtool -g", "ethtool -g INTERFACE", "Ring parameters", _read)
