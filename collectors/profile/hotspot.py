"""Name a JVM's compiled code from its memory, which neither stops the JVM nor needs a flag.

HotSpot exports two tables for debuggers, which give the layout of its own structures.
"""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from narrows.collectors.host import Host
from narrows.collectors.programs.process import Process

_WORD = 8
_MOST_ROWS, _MOST_HEAPS, _LONGEST_NAME = 4096, 8, 200
_FREE_SEGMENT = 0xFF
# A field has moved between classes from one release to another.
_METHOD_OF_CODE = ("nmethod::_method", "CompiledMethod::_method")
_ARRAY_LENGTH = ("GrowableArrayBase::_len", "GenericGrowableArray::_len")


class _Heap(NamedTuple):
    start: int
    end: int
    segment_map: int  # a byte for each segment: how many to go back towards its block's start
    segment_bits: int


def in_code_cache(pid: int, addresses: Iterable[int]) -> dict[int, bytes]:
    """Empty if it is no JVM, has ended, or may not be traced."""
    with contextlib.suppress(OSError, LookupError, OverflowError, ValueError):
        process = Process(Host(), pid, {})
        if library := process.library(r"/libjvm\.so$"):
            with open(f"{process.folder}/mem", "rb", buffering=0) as memory:
                return dict(_Jvm(process, library, memory.fileno()).names(addresses))
    return {}


class _Jvm:
    def __init__(self, process: Process, library: str, memory: int) -> None:
        self._process, self._library, self._memory = process, library, memory
        fields = self._table("Struct", "TypeName", "FieldName", "Offset", "Address")
        # A static field has an address, and any other an offset.
        self._fields = {
            f"{self._text(kind).decode()}::{self._text(name).decode()}": address or offset
            for kind, name, offset, address in fields
        }
        types = self._table("Type", "TypeName", "Size")
        self._sizes = {self._text(name).decode(): size for name, size in types}

    def names(self, addresses: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        heaps = list(map(self._heap, self._heap_addresses()))
        named: dict[int, bytes] = {}
        for address in addresses:
            heap = next((one for one in heaps if one.start <= address < one.end), None)
            # The JVM runs on, and may free a method while it is being read.
            with contextlib.suppress(OSError, OverflowError):
                if heap and (code := self._code_at(heap, address)):
                    named[code] = named.get(code) or self._name(code)
                    yield address, named[code]

    def _heap_addresses(self) -> list[int]:
        if "CodeCache::_heap" in self._fields:  # Java 8 has one
            return [self._field(0, "CodeCache::_heap")]
        array = self._field(0, "CodeCache::_heaps")
        count = min(self._field(array, *_ARRAY_LENGTH, size=4), _MOST_HEAPS)
        items = self._field(array, "GrowableArray<int>::_data")
        return [self._number(items + _WORD * place) for place in range(count)]

    def _heap(self, address: int) -> _Heap:
        memory = address + self._fields["CodeHeap::_memory"]
        segments = address + self._fields["CodeHeap::_segmap"]
        return _Heap(
            self._field(memory, "VirtualSpace::_low"),
            self._field(memory, "VirtualSpace::_high"),
            self._field(segments, "VirtualSpace::_low"),
            self._field(address, "CodeHeap::_log2_segment_size", size=4),
        )

    def _code_at(self, heap: _Heap, address: int) -> int | None:
        segment = (address - heap.start) >> heap.segment_bits
        while back := self._number(heap.segment_map + segment, 1):
            if back == _FREE_SEGMENT or back > segment:
                return None
            segment -= back
        block = heap.start + (segment << heap.segment_bits)
        is_used = self._field(block, "HeapBlock::Header::_used", size=1)
        return block + self._sizes["HeapBlock"] if is_used else None

    def _name(self, code: int) -> bytes:
        kind = self._text(self._field(code, "CodeBlob::_name"))
        if not kind.endswith(b"nmethod"):  # the interpreter, or a stub
            return kind
        method = self._field(self._field(code, *_METHOD_OF_CODE), "Method::_constMethod")
        constants = self._field(method, "ConstMethod::_constants")
        index = self._field(method, "ConstMethod::_name_index", size=2)
        name = self._number(constants + self._sizes["ConstantPool"] + _WORD * index)
        holder = self._field(self._field(constants, "ConstantPool::_pool_holder"), "Klass::_name")
        return b"%s.%s" % (self._symbol(holder).replace(b"/", b"."), self._symbol(name))

    def _symbol(self, address: int) -> bytes:
        length = min(self._field(address, "Symbol::_length", size=2), _LONGEST_NAME)
        return os.pread(self._memory, length, address + self._fields["Symbol::_body"])

    def _table(self, name: str, *columns: str) -> Iterator[list[int]]:
        start, stride = map(self._exported, (f"{name}s", f"{name}EntryArrayStride"))
        offsets = [self._exported(f"{name}Entry{column}Offset") for column in columns]
        for row in range(start, start + _MOST_ROWS * stride, stride):
            cells = [self._number(row + offset) for offset in offsets]
            if not cells[0]:
                return
            yield cells

    def _exported(self, name: str) -> int:
        if found := self._process.symbol(f"gHotSpotVM{name}", self._library):
            return self._number(found.address)
        raise LookupError(name)

    def _field(self, address: int, *names: str, size: int = _WORD) -> int:
        offsets = [self._fields[name] for name in names if name in self._fields]
        return self._number(address + offsets[0], size)

    def _number(self, address: int, size: int = _WORD) -> int:
        return int.from_bytes(os.pread(self._memory, size, address), sys.byteorder)

    def _text(self, address: int) -> bytes:
        return os.pread(self._memory, _LONGEST_NAME, address).partition(b"\0")[0]
