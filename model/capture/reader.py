"""Read a capture's records, from a file or as its bytes arrive, skipping what is damaged."""

from __future__ import annotations

import json
import math
import os
import zlib
from collections.abc import Callable, Iterator

from narrows.model.capture.records import FOLDER, FORMAT_VERSION, HEADER_MEMBER, TAR_BLOCK, Record
from narrows.model.errors import InputError, LimitError

# A block holds about 1 MiB and at most one larger record, such as a big host's inventory.
MAX_BLOCK_BYTES = 64 << 20
MAX_HOSTS = 1024
_MEMBER_START = f"{FOLDER}/".encode()
_CHUNK_BYTES = 1 << 20
_GZIP = 31


def is_capture(head: bytes) -> bool:
    """Whether a file that starts like this is a capture, even one whose first member is damaged."""
    if head.startswith(HEADER_MEMBER.encode() + b"\0"):
        return True
    first_block = head[2 * TAR_BLOCK : 3 * TAR_BLOCK]
    return first_block.startswith(_MEMBER_START + b"00000001.gz\0")


class CaptureReader:
    """Turns bytes into records. `name` is for messages."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.provenance = "recorded"
        self.note: str | None = None
        self.whole = False  # its last block has been seen
        self.blocks = 0
        self.lost_blocks = 0
        self._claimed_version = FORMAT_VERSION
        self._newest_block = 0
        self._buffer = bytearray()

    def read(
        self, path: str | os.PathLike[str], progress: Callable[[float], None] | None = None
    ) -> Iterator[Record]:
        """Every record of a file. Raises InputError if there is none. `progress` gets a share."""
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            while chunk := file.read(_CHUNK_BYTES):
                yield from self.feed(chunk)
                if progress and size:
                    progress(min(file.tell() / size, 1.0))
        yield from self.finish()

    def feed(self, data: bytes) -> Iterator[Record]:
        """The records of the blocks that these bytes complete."""
        self._buffer += data
        return self._records(more_to_come=True)

    def finish(self) -> Iterator[Record]:
        """What remains when no more bytes will come."""
        yield from self._records(more_to_come=False)
        if not self.blocks:
            self._check_version(self._claimed_version)
            cause = "the capture is cut off or damaged before its first sample"
            raise InputError(self.name, cause, "Copy it again in binary mode, or record again.")

    def warnings(self) -> list[str]:
        found = []
        if self.lost_blocks:
            blocks = "1 block is" if self.lost_blocks == 1 else f"{self.lost_blocks} blocks are"
            found.append(f"In the capture, {blocks} damaged or missing; the rest was used.")
        if not self.whole:
            found.append(
                "The capture is cut off or damaged at its end (recording was killed, the disk "
                "filled, or the copy is incomplete); what came before was used."
            )
        return found

    def _records(self, more_to_come: bool) -> Iterator[Record]:
        buffer = self._buffer
        # Members are found by name, not by position, so reading resumes after any damage.
        while (start := buffer.find(_MEMBER_START)) >= 0:
            del buffer[:start]
            if len(buffer) < TAR_BLOCK:
                return
            size = _member_size(buffer[:TAR_BLOCK])
            end = TAR_BLOCK + (size or 0)
            if len(buffer) < end and more_to_come:
                return
            records = None
            if size is not None and len(buffer) >= end:
                records = self._member(bytes(buffer[:100]), bytes(buffer[TAR_BLOCK:end]))
            del buffer[: 1 if records is None else end]
            yield from records or ()
        del buffer[: -len(_MEMBER_START)]

    def _member(self, name: bytes, data: bytes) -> list[Record] | None:
        try:
            if name.rstrip(b"\0") == HEADER_MEMBER.encode():
                self._claimed_version = int(json.loads(data)["version"])
                return []
            return self._block(self._unpack(data))
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError, zlib.error):
            return None

    def _unpack(self, data: bytes) -> bytes:
        unpacker = zlib.decompressobj(_GZIP)
        content = unpacker.decompress(data, MAX_BLOCK_BYTES + 1)
        if len(content) > MAX_BLOCK_BYTES:
            cause = f"a block unpacks to more than the limit of {MAX_BLOCK_BYTES >> 20} MiB"
            raise LimitError(self.name, cause, "narrows writes no such block: record again.")
        if not unpacker.eof:
            raise ValueError("the block's checksum was not reached")
        return content

    def _block(self, content: bytes) -> list[Record]:
        position = content.index(b"\n") + 1
        head = json.loads(content[:position])
        self._check_version(int(head["version"]))
        number, records = int(head["block"]), _split(content, position)
        if head["provenance"] not in ("recorded", "reconstructed", "simulated"):
            raise ValueError("unknown provenance")
        if number <= self._newest_block:
            if number == 1:
                cause = "the file holds several captures, one after another"
                raise InputError(self.name, cause, "Give each capture as a file of its own.")
            return []
        self.provenance = head["provenance"]
        self.note = head["note"] if isinstance(head.get("note"), str) else None
        self.whole = head.get("last") is True
        self.blocks += 1
        self.lost_blocks += number - self._newest_block - 1
        self._newest_block = number
        return records

    def _check_version(self, version: int) -> None:
        if version > FORMAT_VERSION:
            cause = (
                f"the capture is in format version {version}, which is newer than this narrows "
                f"reads ({FORMAT_VERSION})"
            )
            raise InputError(self.name, cause, "Upgrade narrows.")


def _member_size(head: bytearray) -> int | None:
    try:
        size, checksum = int(head[124:135], 8), int(head[148:154], 8)
    except ValueError:
        return None
    intact = checksum == sum(head[:148]) + 8 * ord(" ") + sum(head[156:])
    return size if intact and 0 <= size <= MAX_BLOCK_BYTES else None


def _split(content: bytes, position: int) -> list[Record]:
    records = []
    while position < len(content):
        start = content.index(b"\n", position) + 1
        host, kind, stream, at, size = json.loads(content[position:start].decode())
        position = start + size + 1
        if size < 0 or position > len(content) or not math.isfinite(at):
            raise ValueError("a record's head is wrong")
        if not 0 <= host < MAX_HOSTS:
            raise ValueError("a record's host is wrong")
        data = content[start : position - 1]
        records.append(Record(str(kind), str(stream), float(at), data, int(host)))
    return records
