"""The file itself: ordinary tools open it, and damage costs only the block that it hits."""

import gzip
import json
import struct
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from narrows.model.capture import reader as reader_module
from narrows.model.capture import writer as writer_module
from narrows.model.capture.private_file import create_private
from narrows.model.capture.reader import CaptureReader, is_capture
from narrows.model.capture.records import TEXT, Record
from narrows.model.capture.rows import MISSING, pack_rows, unpack_rows
from narrows.model.capture.writer import CaptureWriter
from narrows.model.errors import InputError, LimitError
from support.recordings import records_of

RECORDS = [Record(TEXT, "load.stdout", float(n), b"line %d\n" % n * 40, n % 2) for n in range(5)]


def write(path, records=RECORDS):
    with CaptureWriter(create_private(path), "simulated", "a note") as writer:
        for record in records:
            writer.append(record)
            writer.flush()
    return path.read_bytes()


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return write(tmp_path_factory.mktemp("container") / "run")


def read(data, step=None):
    reader, step = CaptureReader("run"), step or len(data) or 1
    found = [
        r for start in range(0, len(data), step) for r in reader.feed(data[start : start + step])
    ]
    return reader, [*found, *reader.finish()]


def test_tar_and_gzip_show_everything_in_it(tmp_path):
    write(tmp_path / "run")
    with tarfile.open(tmp_path / "run") as archive:
        header, *blocks = (archive.extractfile(member).read() for member in archive)
    assert json.loads(header)["version"] == 1
    text = b"".join(map(gzip.decompress, blocks))
    assert all(record.data in text for record in RECORDS)


@given(step=st.integers(1, 3000))
def test_bytes_may_arrive_in_pieces_of_any_size(whole, step):
    reader, records = read(whole, step)
    assert records == RECORDS
    assert (reader.provenance, reader.note, reader.warnings()) == ("simulated", "a note", [])


def test_a_cut_at_any_byte_keeps_the_blocks_before_it(whole):
    counts = []
    for size in range(len(whole)):
        try:
            reader, records = read(whole[:size])
        except InputError as error:
            assert "cut off" in error.cause
            counts.append(0)
            continue
        assert records == RECORDS[: len(records)]
        assert reader.whole or "cut off" in reader.warnings()[0]
        assert len(records) == len(RECORDS) or not reader.whole
        counts.append(len(records))
    assert counts == sorted(counts)
    assert set(counts) == {0, 1, 2, 3, 4, 5}


def test_a_wrong_byte_costs_at_most_one_block_and_is_reported(whole):
    for place in range(0, len(whole), 3):
        damaged = bytearray(whole)
        damaged[place] ^= 0x55
        reader, records = read(bytes(damaged))
        assert is_capture(bytes(damaged[:2048]))
        assert reader.provenance == "simulated"
        assert set(records) <= set(RECORDS)
        assert records == RECORDS or (len(records) == 4 and reader.warnings())


@pytest.mark.parametrize("filling", [b"", b"x" * 77, bytes(4000)])
def test_reading_resumes_after_bytes_are_lost_or_added(whole, filling):
    start = whole.index(b"00000003.gz") + 520
    reader, records = read(whole[:start] + filling + whole[start + 9 :])
    assert records == RECORDS[:2] + RECORDS[3:]
    assert "1 block is damaged" in reader.warnings()[0]


def test_a_newer_format_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(writer_module, "FORMAT_VERSION", 2)
    data = write(tmp_path / "run")
    for content in (data, data[:1024]):
        with pytest.raises(InputError, match=r"format version 2.*Upgrade"):
            read(content)


def test_joined_captures_are_not_taken_for_one(whole):
    with pytest.raises(InputError, match="several captures"):
        read(whole + whole)


def test_a_block_that_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reader_module, "MAX_BLOCK_BYTES", 1 << 20)
    write(tmp_path / "run", [Record(TEXT, "load.stdout", 0.0, bytes(2 << 20))])
    with pytest.raises(LimitError, match="1 MiB"):
        records_of(tmp_path / "run")


def test_a_plain_tar_is_no_capture(tmp_path):
    with tarfile.open(tmp_path / "other.tar", "w") as archive:
        archive.add(__file__, "notes.txt")
    assert not is_capture((tmp_path / "other.tar").read_bytes()[:2048])


@given(st.lists(st.integers(MISSING, 2**63 - 1), min_size=1, max_size=9))
def test_rows_keep_every_bit(values):
    cells = struct.pack(f"<{len(values)}q", *values)
    rows = unpack_rows(pack_rows(7, [(2.0, 1.0)], cells))
    planes = rows.planes.ljust(len(cells), b"\0")
    assert (rows.layout, rows.columns, rows.times) == (7, len(values), [(2.0, 1.0)])
    assert b"".join(planes[cell :: len(values)] for cell in range(len(values))) == cells
