import os
import stat

import pytest

from narrows.model.capture.private_file import create_private
from narrows.model.errors import UsageError

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
OTHER_USER = 54321


def test_only_the_owner_can_read_a_capture(tmp_path):
    os.close(create_private(tmp_path / "run"))
    assert stat.S_IMODE((tmp_path / "run").stat().st_mode) == 0o600


def test_an_existing_file_is_replaced_only_by_force(tmp_path):
    (tmp_path / "run").write_text("earlier")
    with pytest.raises(UsageError, match="--force"):
        create_private(tmp_path / "run")
    assert (tmp_path / "run").read_text() == "earlier"
    os.close(create_private(tmp_path / "run", force=True))
    assert (tmp_path / "run").read_text() == ""


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_force_replaces_a_link_and_leaves_its_target(tmp_path, link):
    (tmp_path / "precious").write_text("kept")
    link(tmp_path / "precious", tmp_path / "run")
    os.close(create_private(tmp_path / "run", force=True))
    assert (tmp_path / "precious").read_text() == "kept"


def test_a_dangling_link_creates_nothing(tmp_path):
    (tmp_path / "run").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UsageError, match="exists"):
        create_private(tmp_path / "run")
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("name", ["", "missing/run", "loop/run"])
def test_a_path_that_cannot_be_a_file_is_explained(tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(UsageError, match="Give -o"):
        create_private(f"{tmp_path}/{name}", force=True)


@as_root
def test_a_folder_link_is_followed_unless_another_user_owns_it(tmp_path, monkeypatch):
    monkeypatch.delenv("SUDO_UID", raising=False)
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    os.close(create_private(tmp_path / "link" / "first"))
    os.lchown(tmp_path / "link", OTHER_USER, OTHER_USER)
    with pytest.raises(UsageError, match="another user"):
        create_private(tmp_path / "link" / "second")
    assert os.listdir(tmp_path / "real") == ["first"]


@as_root
def test_under_sudo_the_capture_is_the_invoking_users(tmp_path, monkeypatch):
    monkeypatch.setenv("SUDO_UID", str(OTHER_USER))
    monkeypatch.setenv("SUDO_GID", str(OTHER_USER))
    os.close(create_private(tmp_path / "run"))
    assert (tmp_path / "run").stat().st_uid == OTHER_USER
