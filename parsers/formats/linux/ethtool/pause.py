"""`ethtool -a`: flow control."""

from narrows.model.inventory import Nic
from narrows.parsers.formats.linux.common import fields
from narrows.parsers.formats.linux.ethtool.sections import query

# What was negotiated is printed last, and overrides what was asked for.
_KEYS = {
    "Autonegotiate": "autoneg",
    "RX": "rx",
    "TX": "tx",
    "RX negotiated": "rx",
    "TX negotiated": "tx",
}


def _read(lines: list[str], nic: Nic) -> None:
    for name, value in fields(lines):
        if name in _KEYS and value in ("on", "off"):
            nic.pause[_KEYS[name]] = value == "on"


FORMAT, SIGNS = query("-a|--show-pause", "Pause parameters", _read)
