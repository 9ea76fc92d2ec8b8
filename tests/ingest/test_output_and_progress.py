import errno
import io
import threading

import pytest

from narrows.model.errors import UsageError
from narrows.output import whole_file, write_whole
from narrows.progress import progress


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "x"
    write_whole(target, "old")
    with pytest.raises(UsageError, match="No space"), whole_file(target, force=True) as draft:
        draft.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("x", "old")]


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    with pytest.raises(UsageError, match="--force"), whole_file(tmp_path / "x"):
        (tmp_path / "x").write_text("theirs")
    assert (tmp_path / "x").read_text() == "theirs"


def test_force_replaces_a_link_and_not_its_target(tmp_path):
    write_whole(tmp_path / "precious", "keep", mode=0o600)
    (tmp_path / "x").symlink_to("precious")
    write_whole(tmp_path / "x", "new", force=True)
    assert (tmp_path / "precious").read_text() == "keep"
    assert (tmp_path / "x").read_text() == "new"


def test_a_private_file_stays_private(tmp_path):
    write_whole(tmp_path / "x", "old", mode=0o600)
    write_whole(tmp_path / "x", "new", force=True)
    assert (tmp_path / "x").stat().st_mode & 0o777 == 0o600


def test_quick_work_shows_no_progress():
    stream = io.StringIO()
    with progress("Reading", delay=3600, stream=stream) as step:
        step("Merging")
    assert stream.getvalue() == ""


def test_slow_work_shows_its_step_without_escape_codes():
    shown = threading.Event()
    stream = type("Stream", (io.StringIO,), {"flush": lambda _: shown.set()})()
    with progress("Reading \x1b[2Jx", delay=0, stream=stream):
        shown.wait(60)
    assert stream.getvalue() == "narrows: Reading ?[2Jx\n"
