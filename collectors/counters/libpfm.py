"""Encode events by name with libpfm4."""

from __future__ import annotations

import ctypes
import re
import struct
from typing import NamedTuple

_USER_AND_KERNEL = 9
_FOR_NO_OS, _FOR_PERF = 0, 1
_MOST_CODES = 8
# Offsets in perf_event_attr, and its flags for what not to count.
_ATTR_BYTES, _CONFIG, _FLAGS, _CONFIG1 = 256, 8, 40, 56
_NO_USER, _NO_KERNEL = 1 << 4, 1 << 5
_UNCORE = re.compile(r"\w+_unc_([a-z]+|m2m|r2pcie|r3qpi|m3upi)(\d*)")
_SYSFS_UNITS = {"cbo": "cbox", "sbo": "sbox", "ubo": "ubox"}


class Encoding(NamedTuple):
    library_pmu: str  # libpfm4's name for it, as skx_unc_imc0
    unit: str | None  # in sysfs, as uncore_imc; None for the core
    number: int | None
    config: int
    config1: int = 0
    mode: str = ""


class _Argument(ctypes.Structure):
    """pfm_pmu_encode_arg_t, and with its last two fields, pfm_perf_encode_arg_t."""

    _fields_ = (
        ("target", ctypes.c_void_p),
        ("full_name", ctypes.POINTER(ctypes.c_void_p)),
        ("size", ctypes.c_size_t),
        ("count", ctypes.c_int),
        ("index", ctypes.c_int),
        ("flags", ctypes.c_int),
        ("padding", ctypes.c_int),
    )


class Libpfm:
    def __init__(self) -> None:
        """Raises OSError if the library is absent."""
        self._library = ctypes.CDLL("libpfm.so.4")
        if self._library.pfm_initialize() != 0:
            raise OSError("libpfm4 knows no PMU of this host")

    def encode(self, name: str) -> Encoding | None:
        """None for a name that it does not know, or that is not a hardware event."""
        codes = (ctypes.c_uint64 * _MOST_CODES)()
        pmu = self._ask(name, _FOR_NO_OS, ctypes.addressof(codes))
        if pmu is None or pmu.startswith(("perf", "rapl")) or re.search("_(l3|nb)$", pmu):
            return None
        # For uncore events perf's own form needs the PMU to be present; the bare codes do not.
        if uncore := _UNCORE.fullmatch(pmu):
            unit = "uncore_" + _SYSFS_UNITS.get(uncore[1], uncore[1])
            number = int(uncore[2]) if uncore[2] else None
            return Encoding(pmu, unit, number, codes[0], codes[1] | codes[2] << 32)
        attr = ctypes.create_string_buffer(_ATTR_BYTES)
        if self._ask(name, _FOR_PERF, ctypes.addressof(attr)) is None:
            return None
        config, flags, config1 = (
            struct.unpack_from("=Q", attr, offset)[0] for offset in (_CONFIG, _FLAGS, _CONFIG1)
        )
        mode = "k" if flags & _NO_USER else "u" if flags & _NO_KERNEL else ""
        return Encoding(pmu, None, None, config, config1, mode)

    def _ask(self, name: str, system: int, target: int) -> str | None:
        """Fill in the target, and give the name of the PMU that has the event."""
        full_name = ctypes.c_void_p()
        size = _Argument.flags.offset if system == _FOR_NO_OS else ctypes.sizeof(_Argument)
        argument = _Argument(target, ctypes.pointer(full_name), size, _MOST_CODES)
        status = self._library.pfm_get_os_event_encoding(
            name.encode(errors="replace"), _USER_AND_KERNEL, system, ctypes.byref(argument)
        )
        if status != 0 or not full_name.value:
            return None
        pmu = ctypes.string_at(full_name).partition(b"::")[0].decode()
        ctypes.CDLL(None).free(full_name)
        return pmu
