"""DIMM population, from SMBIOS or else from EDAC. Serial and part numbers are not kept."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator

from narrows.collectors.backend import Sink
from narrows.collectors.counters import sysfs
from narrows.collectors.counters.notices import Passive

STREAM = "counters.dimms"
_EDAC = "devices/system/edac/mc"
_MEMORY_DEVICE, _END_OF_TABLE = 17, 127
_TYPES = {
    0x12: "DDR",
    0x13: "DDR2",
    0x14: "DDR2",
    0x18: "DDR3",
    0x1A: "DDR4",
    0x1E: "LPDDR4",
    0x22: "DDR5",
    0x23: "LPDDR5",
}
_MIB = 2**20

Slot = dict[str, object]


class Dimms(Passive):
    def start(self, sink: Sink) -> None:
        source, slots = read_slots()
        if slots:
            sink.write(STREAM, json.dumps({"source": source, "slots": slots}).encode() + b"\n")


def read_slots() -> tuple[str, list[Slot]]:
    slots = [
        _slot(*entry) for entry in _memory_devices(sysfs.read_bytes("firmware/dmi/tables/DMI"))
    ]
    # A hypervisor invents DIMMs of no particular type.
    if any(slot["type"] and slot["size"] for slot in slots):
        return "SMBIOS", slots
    return "EDAC", _edac_slots()


def _memory_devices(table: bytes) -> Iterator[tuple[bytes, list[bytes]]]:
    start = 0
    while start + 4 <= len(table) and table[start] != _END_OF_TABLE:
        strings_at = start + table[start + 1]
        end = table.find(b"\0\0", strings_at)
        if strings_at < start + 4 or end < 0:
            return
        if table[start] == _MEMORY_DEVICE:
            yield table[start:strings_at], table[strings_at:end].split(b"\0")
        start = end + 2


def _slot(fields: bytes, strings: list[bytes]) -> Slot:
    fields = fields.ljust(0x5C, b"\0")  # older versions of SMBIOS end sooner

    def number(kind: str, offset: int) -> int:
        return int(struct.unpack_from("<" + kind, fields, offset)[0])

    def text(offset: int) -> str:
        index = fields[offset]
        return (
            strings[index - 1].decode(errors="replace").strip() if 0 < index <= len(strings) else ""
        )

    def speed(offset: int, extended: int) -> int | None:
        value = number("H", offset)
        return (number("I", extended) if value == 0xFFFF else value) or None

    size = number("H", 0x0C)
    if size == 0x7FFF:
        size = (number("I", 0x1C) & 0x7FFFFFFF) * _MIB
    else:
        size = (size & 0x7FFF) * (1024 if size & 0x8000 else _MIB)
    return {
        "locator": text(0x10),
        "bank": text(0x11),
        "size": size,
        "type": _TYPES.get(fields[0x12]),
        "ranks": fields[0x1B] & 0xF or None,
        "speed": speed(0x15, 0x54),
        "configured_speed": speed(0x20, 0x58),
    }


def _edac_slots() -> list[Slot]:
    """EDAC lists only the filled slots, and no speeds, but any user may read it."""
    slots: list[Slot] = []
    for controller in sysfs.names(_EDAC):
        for name in sysfs.names(_EDAC, controller):
            if not name.startswith(("dimm", "rank")):
                continue
            label, size, kind = (
                sysfs.read(_EDAC, controller, name, file)
                for file in ("dimm_label", "size", "dimm_mem_type")
            )
            if size.isdecimal() and int(size):
                kind = kind.rpartition("-")[2]
                slots.append({"locator": label, "size": int(size) * _MIB, "type": kind or None})
    return slots
