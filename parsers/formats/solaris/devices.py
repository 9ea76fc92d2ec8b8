"""Tell network devices from others, by driver."""

import re

_NETWORK_DEVICE = re.compile(
    r"(aggr|bge|bnx|bnxe|bnxt|ce|cxgbe|dmfe|e1000g|ena|eri|ge|hme|hxge|i40e|ibd|ice|igb|igc|ipge"
    r"|iprb|ixgb|ixgbe|ixgbevf|mcxe|mlxcx|myri10ge|nge|ntxn|nxge|oce|qede|qfe|qlcnic|qlge|rge"
    r"|sfxge|sxge|vioif|vmxnet3s|vnet|xge|xnf)#(\d+)"
)
VIRTUAL_DRIVERS = frozenset({"vioif", "vmxnet3s", "vnet", "xnf"})


def interface_of(device: str) -> str | None:
    """The interface that DRIVER#INSTANCE stands for, if it is a network driver."""
    match = _NETWORK_DEVICE.fullmatch(device)
    return match[1] + match[2] if match else None
