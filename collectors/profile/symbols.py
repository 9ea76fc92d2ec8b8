"""Name addresses: in the kernel, in an ELF file, and in code that a runtime compiled."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import IO

from narrows.collectors.elf import Elf
from narrows.collectors.plain_file import open_plain
from narrows.collectors.profile.hotspot import in_code_cache

Names = dict[int, bytes]

_BUILD_ID_AT = 16
_GO_TABLE = struct.Struct("=I4xQ8xQQ24xQ")  # magic, functions, their start, names, and entries
_GO_MAGIC = (0xFFFFFFF0, 0xFFFFFFF1)  # from Go 1.18
_MAP_ROW = re.compile(rb"(?:0x)?([0-9a-fA-F]+) (?:0x)?([0-9a-fA-F]+) (.+)")
_AFTER_NAME = re.compile(rb"(?: const| volatile| &&?| \[clone [^]]*\]|::h[0-9a-f]{16})+$")
_RUST_ESCAPES = {b"_$LT$": b"<", b"$LT$": b"<", b"$GT$": b">", b"$u20$": b" ", b"..": b"::"}


def in_kernel(addresses: Iterable[int]) -> Names:
    """Empty where the kernel hides its addresses."""
    try:
        with open("/proc/kallsyms", "rb") as file:
            lines = sorted(file)  # addresses have one width, so they sort as text
    except OSError:
        return {}
    if not lines or not int(lines[-1].split()[0], 16):
        return {}
    rows = ((address, bisect_right(lines, b"%016x~" % address)) for address in addresses)
    return {address: lines[row - 1].split()[2] for address, row in rows if row}


def in_file(file: IO[bytes], offsets: Iterable[int]) -> Names:
    """Raises OSError."""
    elf = Elf(partial(open_plain, f"/proc/self/fd/{file.fileno()}"))
    addresses = {offset: at for offset in offsets if (at := elf.address_of(offset)) is not None}
    wanted = sorted(addresses.values())
    try:
        names = _in_go(elf, wanted)
    except (struct.error, ValueError, IndexError, TypeError):
        names = {}
    for source, table in ((elf, ".symtab"), (_debug_file(elf), ".symtab"), (elf, ".dynsym")):
        if source and table in source.sections:
            found = _covering(source.functions(table), wanted, partial(source.name_at, table))
            names = {**{at: _readable(name) for at, name in found.items()}, **names}
            break
    return {offset: names[at] for offset, at in addresses.items() if at in names}


def in_compiled_code(pid: int, addresses: Iterable[int]) -> Names:
    """From the map that a runtime writes for perf, or else from a JVM's memory."""
    rows = list(_map_rows(pid))
    spans = ((start, size, row) for row, (start, size, _) in enumerate(rows))
    wanted = sorted(addresses)
    mapped = _covering(spans, wanted, lambda row: rows[row][2], aliases=False)
    return {**in_code_cache(pid, (at for at in wanted if at not in mapped)), **mapped}


def _covering(
    spans: Iterable[tuple[int, int, int]],
    wanted: list[int],
    name_of: Callable[[int], bytes],
    aliases: bool = True,
) -> Names:
    """Of a function's aliases the plainest is taken. Otherwise the last span wins."""
    names: Names = {}
    for start, size, key in spans:
        first = bisect_left(wanted, start)
        if first < len(wanted) and wanted[first] < start + size:
            name = name_of(key)
            if aliases:
                name = min(names.get(wanted[first], name), name, key=len)
            names.update(dict.fromkeys(wanted[first : bisect_left(wanted, start + size)], name))
    return names


def _debug_file(elf: Elf) -> Elf | None:
    build = elf.section(".note.gnu.build-id", most=64)[_BUILD_ID_AT:].hex()
    with contextlib.suppress(OSError):
        return Elf(partial(open_plain, f"/usr/lib/debug/.build-id/{build[:2]}/{build[2:]}.debug"))
    return None


def _in_go(elf: Elf, wanted: list[int]) -> Names:
    """The table that Go needs for its own tracebacks outlives stripping."""
    table = elf.section(".gopclntab") or elf.section(".data.rel.ro.gopclntab")
    magic, count, start, names_at, entries_at = _GO_TABLE.unpack_from(table)
    if magic not in _GO_MAGIC or ".symtab" in elf.sections:
        return {}
    start = start or elf.sections[".text"].address
    pairs = memoryview(table)[entries_at : entries_at + 8 * count + 4].cast("I")
    names, starts = {}, pairs[::2]
    for address in wanted:
        if 0 < (row := bisect_right(starts, address - start)) <= count:
            at = names_at + struct.unpack_from("=4xi", table, entries_at + pairs[2 * row - 1])[0]
            names[address] = table[at : table.index(b"\0", at)]
    return names


def _map_rows(pid: int) -> Iterator[tuple[int, int, bytes]]:
    # In a container, the map is in its own /tmp, under the number that the process has there.
    places = [f"/tmp/perf-{pid}.map"]
    with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/status") as status:
        inner = re.findall(r"NSpid:.*\b(\d+)", status.read())[0]
        places.insert(0, f"/proc/{pid}/root/tmp/perf-{inner}.map")
    for place in places:
        # Anyone can leave a link in /tmp.
        with contextlib.suppress(OSError), open_plain(place, os.O_NOFOLLOW) as file:
            for row in filter(None, map(_MAP_ROW.match, file)):
                yield int(row[1], 16), int(row[2], 16), row[3]
            return


@lru_cache(maxsize=2**12)
def _readable(symbol: bytes) -> bytes:
    """A C++ or Rust name, without its parameters and its result's type."""
    if not symbol.startswith(b"_Z") or not (library := _cxx_library()):
        return symbol
    text = library.__cxa_demangle(symbol.partition(b"@")[0], None, None, None)
    if not text:
        return symbol
    name = _AFTER_NAME.sub(b"", ctypes.string_at(text))
    library.free(ctypes.c_void_p(text))
    name = name[: _opening(name)] if name.endswith(b")") else name
    if name.endswith(b">") and b"operator" not in name:  # only a template's result is spelled
        name = name[_outer_space(name) + 1 :]
    if b"$" in name:
        for escape, meaning in _RUST_ESCAPES.items():
            name = name.replace(escape, meaning)
    return name


def _depths(name: bytes) -> Iterator[tuple[int, int]]:
    """From the end: each place, and how many brackets are open before it."""
    depth = 0
    for place in range(len(name) - 1, -1, -1):
        depth += (name[place] in b")>") - (name[place] in b"(<")
        yield place, depth


def _opening(name: bytes) -> int:
    return next((place for place, depth in _depths(name) if not depth), len(name))


def _outer_space(name: bytes) -> int:
    return next((at for at, depth in _depths(name) if not depth and name[at] == ord(" ")), -1)


@lru_cache(maxsize=1)
def _cxx_library() -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL("libstdc++.so.6")
    except OSError:
        return None
    library.__cxa_demangle.restype = ctypes.c_void_p
    return library
