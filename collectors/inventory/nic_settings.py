"""A NIC's settings as ethtool shows them. Numbers and layouts are those of linux/ethtool.h."""

from __future__ import annotations

import contextlib
import sys
from fnmatch import fnmatchcase
from typing import Any

from narrows.collectors.kernel.ethtool import FEATURES, Ethtool

_GET_COALESCING, _GET_RINGS, _GET_PAUSE, _GET_HASH_FIELDS = 0x0E, 0x10, 0x12, 0x29
_GET_RSS_TABLE, _GET_FEATURES, _GET_CHANNELS, _GET_LINK = 0x38, 0x3A, 0x3C, 0x4C
_COALESCING = (
    *("rx-usecs", "rx-frames", "rx-usecs-irq", "rx-frames-irq"),
    *("tx-usecs", "tx-frames", "tx-usecs-irq", "tx-frames-irq"),
    *("stats-block-usecs", "adaptive-rx", "adaptive-tx"),
)
_FLOW_TYPES = {"tcp4": 1, "udp4": 2, "tcp6": 5, "udp6": 6}
_HASH_LETTERS = "mvtsdfn"  # from bit 1 up
# ethtool's own names, each for a group of the kernel's.
_LONG_NAMES = {
    "rx-checksumming": "rx-checksum",
    "tx-checksumming": "tx-checksum-*",
    "scatter-gather": "tx-scatter-gather*",
    "tcp-segmentation-offload": "tx-tcp*-segmentation",
    "generic-segmentation-offload": "tx-generic-segmentation",
    "generic-receive-offload": "rx-gro",
    "large-receive-offload": "rx-lro",
    "rx-vlan-offload": "rx-vlan-hw-parse",
    "tx-vlan-offload": "tx-vlan-hw-insert",
    "ntuple-filters": "rx-ntuple-filter",
    "receive-hashing": "rx-hashing",
}
# Mb/s, and the link modes' bits that have that speed.
_LINK_MODES = {
    100: (2, 3, 67, 90, 91),
    1000: (4, 5, 17, 41, 68),
    2500: (15, 47),
    5000: (48,),
    10_000: (12, 18, 19, *range(42, 47)),
    20_000: (21, 22),
    25_000: range(31, 34),
    40_000: range(23, 27),
    50_000: (34, 35, 40, *range(52, 57)),
    56_000: range(27, 31),
    100_000: (*range(36, 40), *range(57, 62), *range(75, 80)),
    200_000: (*range(62, 67), *range(80, 85)),
    400_000: (*range(69, 74), *range(85, 90)),
}
_LINK_HEAD_WORDS, _MASK_SIZE_WORD = 11, 2


def nic_settings(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    """Whatever the driver answers."""
    found: dict[str, Any] = {}
    for read in (_features, _channels, _rings, _coalescing, _pause, _rss, _hash, _fastest):
        with contextlib.suppress(OSError):
            found.update(read(ethtool, nic))
    return found


def _features(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    names = ethtool.strings(nic, FEATURES)
    blocks = (len(names) + 31) // 32
    words = ethtool.words(nic, _GET_FEATURES, 1 + 4 * blocks, blocks)[1:]
    active, fixed = {}, set()
    for bit, name in enumerate(names):
        available, _, on, never_changed = (
            word >> bit % 32 & 1 for word in words[bit // 32 * 4 : bit // 32 * 4 + 4]
        )
        if name:
            active[name] = bool(on)
            if never_changed or not available:
                fixed.add(name)
    for long_name, pattern in _LONG_NAMES.items():
        if group := [name for name in names if fnmatchcase(name, pattern)]:
            active[long_name] = any(active[name] for name in group)
            if fixed.issuperset(group):
                fixed.add(long_name)
            active.pop(pattern, None)  # a group of one goes by its long name alone
    return {"features": active, "fixed_features": sorted(fixed & active.keys())}


def _channels(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    words, kinds = ethtool.words(nic, _GET_CHANNELS, 8), {"rx": 0, "tx": 1, "combined": 3}
    offered = {kind: place for kind, place in kinds.items() if words[place]}
    return {
        "channels": {kind: words[4 + place] for kind, place in offered.items()},
        "max_channels": {kind: words[place] for kind, place in offered.items()},
    }


def _rings(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    most_rx, _, _, most_tx, rx, _, _, tx = ethtool.words(nic, _GET_RINGS, 8)
    return {"ring_sizes": {"rx": rx, "tx": tx}, "max_ring_sizes": {"rx": most_rx, "tx": most_tx}}


def _coalescing(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    return {"coalescing": dict(zip(_COALESCING, ethtool.words(nic, _GET_COALESCING, 22)))}


def _pause(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    words = ethtool.words(nic, _GET_PAUSE, 3)
    return {"pause": dict(zip(("autoneg", "rx", "tx"), map(bool, words)))}


def _rss(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    (size,) = ethtool.words(nic, _GET_RSS_TABLE, 1, 0)
    return {"rss_table": list(ethtool.words(nic, _GET_RSS_TABLE, 1 + size, size)[1:])}


def _hash(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    fields = {}
    for name, flow_type in _FLOW_TYPES.items():
        with contextlib.suppress(OSError):
            bits = sum(ethtool.words(nic, _GET_HASH_FIELDS, 3, flow_type)[1:])  # one 64-bit word
            letters = enumerate(_HASH_LETTERS, start=1)
            fields[name] = "".join(letter for bit, letter in letters if bits >> bit & 1)
    return {"rss_fields": {name: letters for name, letters in fields.items() if letters}}


def _fastest(ethtool: Ethtool, nic: str) -> dict[str, Any]:
    # Asked with no room for the masks, the kernel says how many words each needs, negated.
    asked = ethtool.words(nic, _GET_LINK, _LINK_HEAD_WORDS)[_MASK_SIZE_WORD]
    shift = 24 if sys.byteorder == "little" else 0
    size = -(asked >> shift) & 0x7F
    question = [0] * _MASK_SIZE_WORD + [size << shift]
    words = ethtool.words(nic, _GET_LINK, _LINK_HEAD_WORDS + size, *question)
    supported = sum(word << 32 * place for place, word in enumerate(words[_LINK_HEAD_WORDS:]))
    speeds = [speed for speed, bits in _LINK_MODES.items() if any(supported >> b & 1 for b in bits)]
    return {"max_speed": max(speeds) * 1e6} if speeds else {}
