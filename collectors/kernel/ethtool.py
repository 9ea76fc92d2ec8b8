"""The ethtool ioctl, for reading only. Numbers and layouts are those of linux/ethtool.h."""

from __future__ import annotations

import ctypes
import fcntl
import mmap
import os
import socket
import struct
import sys
import threading
from array import array

_SIOCETHTOOL = 0x8946
_GET_DRIVER, _GET_STRINGS, _GET_STATISTICS = 0x03, 0x1B, 0x1D
STATISTICS, FEATURES = 1, 4  # string sets
_NAME_BYTES = 32
# The kernel writes as many counters as the driver has now, whatever we expect, so the buffer has
# room for 500,000 names. Pages that it does not touch cost nothing.
_BUFFER_BYTES = 16 << 20


class Ethtool:
    """Every method raises OSError if the device is gone, or its driver has no answer."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._buffer = mmap.mmap(-1, _BUFFER_BYTES, mmap.MAP_PRIVATE)
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._buffer))

    def words(self, nic: str, command: int, count: int, *request: int) -> tuple[int, ...]:
        """The first `count` 32-bit words of the answer, after the command's own."""
        question = struct.pack(f"{len(request) + 1}I", command, *request)
        with self._lock:
            self._ask(nic, question.ljust(4 * (count + 1), b"\0"))
            return struct.unpack_from(f"{count}I", self._buffer, 4)

    def driver(self, nic: str) -> tuple[str, str, str]:
        """Its name, its version and the firmware's."""
        with self._lock:
            self._ask(nic, struct.pack("I192x", _GET_DRIVER))
            name, version, firmware = self._names(4, 3)
        return name, version, firmware

    def strings(self, nic: str, string_set: int) -> list[str]:
        with self._lock:
            self._ask(nic, struct.pack("III", _GET_STRINGS, string_set, 0))
            return self._names(12, struct.unpack_from("I", self._buffer, 8)[0])

    def statistics(self, nic: str) -> bytes:
        """The values of `ethtool -S`, as little-endian 64-bit integers."""
        with self._lock:
            self._ask(nic, struct.pack("II", _GET_STATISTICS, 0))
            values = self._buffer[8 : 8 + 8 * struct.unpack_from("I", self._buffer, 4)[0]]
        if sys.byteorder == "little":
            return values
        swapped = array("Q", values)
        swapped.byteswap()
        return swapped.tobytes()

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None

    def _ask(self, nic: str, question: bytes) -> None:
        self._socket = self._socket or socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._buffer[: len(question)] = question
        request = struct.pack("16sP16x", os.fsencode(nic), self._address)
        fcntl.ioctl(self._socket, _SIOCETHTOOL, request)

    def _names(self, start: int, count: int) -> list[str]:
        places = range(start, start + count * _NAME_BYTES, _NAME_BYTES)
        padded = (self._buffer[place : place + _NAME_BYTES] for place in places)
        return [name.partition(b"\0")[0].decode(errors="replace") for name in padded]
