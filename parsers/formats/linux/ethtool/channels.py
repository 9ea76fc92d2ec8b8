"""`ethtool -l`: how many rings are in use, and how many there could be."""

from narrows.model.inventory import Nic
from narrows.parsers.formats.linux.ethtool.sections import maximum_and_current, query


def _read(lines: list[str], nic: Nic) -> None:
    nic.max_channels, nic.channels = maximum_and_current(lines, ("rx", "tx", "combined"))


FORMAT, SIGNS = query("-l|--show-channels", "Channel parameters", _read)
