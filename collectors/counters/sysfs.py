"""Read sysfs from where perf reads it, so that both see the same PMUs."""

from __future__ import annotations

import os

PMUS = "bus/event_source/devices"
_CORE_PMUS = ("cpu", "armv7_", "armv8_", "armv9_", "apple_")


def path(*parts: str) -> str:
    return os.path.join(os.environ.get("SYSFS_PATH") or "/sys", *parts)


def read(*parts: str) -> str:
    """A file's text, or "" if it cannot be read. An absolute name is taken as it is."""
    try:
        with open(path(*parts), encoding="utf-8", errors="replace") as file:
            return file.read(65536).strip()
    except OSError:
        return ""


def read_bytes(*parts: str) -> bytes:
    try:
        with open(path(*parts), "rb") as file:
            return file.read()
    except OSError:
        return b""


def names(*parts: str) -> list[str]:
    try:
        return sorted(os.listdir(path(*parts)))
    except OSError:
        return []


def cpu_list(text: str) -> list[int]:
    """The numbers in "0-3,8"."""
    found: list[int] = []
    for span in text.split(","):
        low, _, high = span.partition("-")
        if low.isdecimal() and (high or low).isdecimal():
            found += range(int(low), int(high or low) + 1)
    return found


def online_cpus() -> list[int]:
    return cpu_list(read("devices/system/cpu/online"))


def core_pmus() -> list[str]:
    """One, or one for each type of core. None in most virtual machines."""
    return [name for name in names(PMUS) if name.startswith(_CORE_PMUS) and name != "cpum_sf"]
