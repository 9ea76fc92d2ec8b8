"""The netdev netlink family (Linux 6.8 and later). Numbers are those of linux/netdev.h."""

from __future__ import annotations

import errno
import struct
from typing import NamedTuple

from narrows.collectors.kernel.netlink import GENERIC, Netlink, attribute, attributes, integer

_CONTROLLER, _GET_FAMILY, _FAMILY_ID, _FAMILY_NAME = 16, 3, 1, 2
_GET_QUEUES, _GET_NAPIS, _GET_STATISTICS = 10, 11, 12
_QUEUE_ID, _QUEUE_NIC, _QUEUE_TYPE, _QUEUE_NAPI = 1, 2, 3, 4
_NAPI_NIC, _NAPI_ID, _NAPI_IRQ, _NAPI_THREAD = 1, 2, 3, 4
_STATISTICS_NIC, _STATISTICS_TYPE, _STATISTICS_QUEUE, _SCOPE, _EACH_QUEUE = 1, 2, 3, 4, 1
_RECEIVE = 0
_HEAD_BYTES = 4
_COUNTERS = {
    8: "rx_packets",
    9: "rx_bytes",
    10: "tx_packets",
    11: "tx_bytes",
    13: "rx_drops",
    14: "rx_overruns",
    33: "tx_stops",
}


class Poller(NamedTuple):
    """What serves a receive ring."""

    irq: int | None
    thread: int | None


class Netdev:
    """Every method raises OSError on a kernel that lacks its command."""

    def __init__(self) -> None:
        self._netlink = Netlink(GENERIC)
        self._family: int | None = None

    def pollers(self, index: int) -> dict[int, Poller]:
        """By receive ring, for the interface with this index."""
        napis = {}
        for napi in self._dump(_GET_NAPIS, _NAPI_NIC, index):
            irq, thread = (napi.get(kind) for kind in (_NAPI_IRQ, _NAPI_THREAD))
            napis[napi[_NAPI_ID]] = Poller(
                integer(irq) if irq else None, integer(thread) if thread else None
            )
        return {
            integer(queue[_QUEUE_ID]): napis[queue[_QUEUE_NAPI]]
            for queue in self._dump(_GET_QUEUES, _QUEUE_NIC, index)
            if integer(queue[_QUEUE_TYPE]) == _RECEIVE and queue.get(_QUEUE_NAPI) in napis
        }

    def statistics(self) -> list[bytes]:
        """Every queue's counters, for `queue_counters` to read."""
        return self._messages(_GET_STATISTICS, _SCOPE, _EACH_QUEUE)

    def close(self) -> None:
        self._netlink.close()

    def _dump(self, command: int, kind: int, value: int) -> list[dict[int, bytes]]:
        return [attributes(data, _HEAD_BYTES) for data in self._messages(command, kind, value)]

    def _messages(self, command: int, kind: int, value: int) -> list[bytes]:
        if self._family is None:
            question = struct.pack("BBxx", _GET_FAMILY, 1) + attribute(_FAMILY_NAME, b"netdev\0")
            answers = self._netlink.ask_each(_CONTROLLER, [question])
            if not answers:
                raise OSError(errno.EOPNOTSUPP, "the kernel has no netdev netlink family")
            self._family = integer(attributes(answers[0], _HEAD_BYTES)[_FAMILY_ID])
        question = struct.pack("BBxx", command, 1) + attribute(kind, struct.pack("I", value))
        return list(self._netlink.dump(self._family, question))


def queue_counters(message: bytes) -> tuple[int, int, dict[str, int]]:
    """The interface's index, the ring, and the counters that the driver gives."""
    found = attributes(message, _HEAD_BYTES)
    counters = {name: integer(found[kind]) for kind, name in _COUNTERS.items() if kind in found}
    return integer(found[_STATISTICS_NIC]), integer(found[_STATISTICS_QUEUE]), counters
