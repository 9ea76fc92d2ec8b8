"""Past a limit, the real command refuses with a message, within a cap on memory and CPU time."""

import gzip
import io
import resource
import zipfile

import pytest

from narrows.model.errors import LimitError
from narrows.parsers import limits
from narrows.parsers.load import load_inputs
from support.ingest import interrupts, load_text, run_or_clear_error, transcript, write
from support.places import narrows

MEBIBYTE = 2**20


def capped():
    # CPU seconds, unlike the wall clock, do not depend on what else the machine is doing.
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    resource.setrlimit(resource.RLIMIT_DATA, (1024 * MEBIBYTE,) * 2)


def huge_text(path):
    with path.open("wb") as file:
        file.write(b"text\n" * 4000)
        file.truncate(limits.TEXT_BYTES + 1)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b"a" * MEBIBYTE) * 20_000)


def long_line(path):
    path.write_bytes(b"a" * (limits.LINE_BYTES + 1))


def nested_zips(path):
    content = transcript().encode()
    for _ in range(limits.NESTING + 1):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr("inner", content)
        content = buffer.getvalue()
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (huge_text, "over the limit of 1 GiB"),
        (gzip_bomb, "unpacks to over 300 times its size"),
        (long_line, "one of its lines is over the limit of 16 MiB"),
        (nested_zips, "nested more than 5 deep"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_command_refuses_within_its_caps(tmp_path, make, message):
    make(tmp_path / "input")
    done = narrows("analyze", tmp_path / "input", preexec_fn=capped)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("SERIES", interrupts(0), "more than 3 series"),
        ("CELLS", transcript(), "more than 3 values"),
        ("UNPACKED_BYTES", gzip.compress(b"12345"), "unpacked size"),
    ],
    ids=["series", "cells", "unpacked"],
)
def test_the_other_limits(tmp_path, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(LimitError, match=message):
        load_text(tmp_path, content)


def test_a_limit_ends_the_command_even_beside_good_input(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 3)
    with pytest.raises(LimitError, match="more than 3 files"):
        load_inputs([write(tmp_path, dict.fromkeys("abcd", transcript()))])


@pytest.mark.parametrize(
    "unit", [" ", "\n", "> ", "$ a\n", "1 ", "=", "a@", "\x1b[", "CPU0 ", "```\n"]
)
def test_long_runs_of_one_thing_do_not_stall_a_pattern(tmp_path, unit):
    """A pattern that backtracks would take hours over these."""
    assert run_or_clear_error(write(tmp_path, {"f": "x\n" + unit * 20_000 + "x\n"}) / "f") is None
