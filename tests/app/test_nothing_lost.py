"""The real commands, against a full disk, a signal, a damaged capture and a planted link."""

import json
import os
import random
import shlex
import signal
import stat
import subprocess
import time

import pytest

from narrows.model.capture import writer
from support.made_up_host import MadeUpHost
from support.places import NARROWS, SAMPLES, in_process, narrows
from support.recordings import record_made_up, records_of, write_records

SAMPLE = SAMPLES / "lab/qdisc-cap-broken.narrows"
OTHER_USER = 4321
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return record_made_up(folder / "run", MadeUpHost(folder / "host"), 40).read_bytes()


def analysed(tmp_path, content):
    (tmp_path / "run").write_bytes(content)
    done = in_process("analyze", "--json", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def on_a_small_disk(folder, script):
    """`script` runs in a 128 KiB file system that only it sees, with `narrows` as a function."""
    (folder / "disk").mkdir()
    whole = f"""
        narrows() {{ {shlex.join(NARROWS)} "$@"; }}
        mount -t tmpfs -o size=128k none disk && cd disk || exit 99
        {script}
    """
    options = {"cwd": folder, "capture_output": True, "text": True, "timeout": 300}
    return subprocess.run(["unshare", "--mount", "sh", "-c", whole], check=False, **options)


@pytest.mark.parametrize("seed", range(3))
def test_a_cut_capture_is_analysed_with_a_warning(tmp_path, whole, seed):
    result = analysed(
        tmp_path, whole[: random.Random(seed).randrange(len(whole) // 3, len(whole) - 3000)]
    )
    assert result["verdict"]["kind"] == "line-rate"
    assert any("cut off" in warning for warning in result["warnings"])


def test_a_damaged_block_costs_only_itself(tmp_path, whole):
    place = whole.index(b"00000005.gz") + 600
    result = analysed(tmp_path, whole[:place] + b"wrong" + whole[place + 5 :])
    assert (result["verdict"]["kind"], round(result["window"]["end"])) == ("line-rate", 40)
    assert any("1 block is damaged" in warning for warning in result["warnings"])


def test_a_capture_of_a_newer_format_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FORMAT_VERSION", writer.FORMAT_VERSION + 1)
    done = in_process("analyze", write_records(tmp_path / "run", records_of(SAMPLE)))
    assert done.returncode == 2
    assert "newer than this narrows reads (1). Upgrade narrows." in done.stderr


@needs_root
@pytest.mark.live
def test_a_disk_that_fills_stops_the_capture_but_not_the_load(tmp_path):
    load = """
        until [ $(wc -c < run) -gt 30000 ]; do sleep 0.1; done
        cat /dev/zero > filler
        until grep -q "load goes on" ../said; do sleep 0.1; done
        echo finished; exit 7
    """
    record = f"narrows record -i 0.1 --flush 0 -o run -- sh -c {shlex.quote(load)} 2> ../said"
    done = on_a_small_disk(tmp_path, f"{record}; echo $?; cp run ..")
    assert done.stdout == "finished\n7\n"
    assert "the capture stops early (No space left on device)" in (tmp_path / "said").read_text()
    warnings = analysed(tmp_path, (tmp_path / "run").read_bytes())["warnings"]
    assert any("cut off" in warning for warning in warnings)


@needs_root
@pytest.mark.parametrize(
    "command",
    [
        "report -o out.html",
        "report -o out.pdf",
        "export -o out.csv",
        "export -o out.parquet",
        "redact -o out.narrows",
        "analyze --script out.sh",
    ],
)
def test_on_a_full_disk_the_old_output_stays_and_nothing_is_left(tmp_path, command):
    name = command.split()[-1]
    fill = f"echo old > {name}; cat /dev/zero > filler 2> /dev/null"
    write = f"narrows {command} --force {shlex.quote(str(SAMPLE))}"
    done = on_a_small_disk(tmp_path, f"{fill}; {write}; echo $?; ls -A; cat {name}")
    assert done.stdout.split() == ["2", "filler", name, "old"]
    assert done.stderr.splitlines()[-1].startswith(f"narrows: {name}: it could not be written")
    assert "No space left" in done.stderr


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    return record_made_up(folder / "run", MadeUpHost(folder / "host", cpus=128), 100)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_writing_leaves_no_part_of_a_file(tmp_path, large, number):
    with subprocess.Popen([*NARROWS, "export", large, "-o", tmp_path / "out.csv"]) as export:
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert export.poll() is None
            time.sleep(0.002)
        export.send_signal(number)
    assert (export.returncode, list(tmp_path.iterdir())) == (128 + number, [])


@needs_root
@pytest.mark.parametrize(
    "command",
    [
        "record -d 0.1 -o planted/run",
        "sweep --vary n=1 -o planted/sweep -- echo {n}",
        "demo -o planted/demo",
    ],
)
def test_root_follows_no_link_that_another_user_planted(tmp_path, command):
    (tmp_path / "precious").mkdir()
    (tmp_path / "planted").symlink_to("precious")
    os.lchown(tmp_path / "planted", OTHER_USER, OTHER_USER)
    done = narrows(*command.split(), cwd=tmp_path)
    assert (done.returncode, list((tmp_path / "precious").iterdir())) == (2, [])
    assert "planted is a link that belongs to another user" in done.stderr


@needs_root
@pytest.mark.live
def test_under_sudo_a_capture_replaces_a_link_and_is_the_invoking_users_alone(tmp_path):
    (tmp_path / "precious").write_text("kept")
    (tmp_path / "run").symlink_to("precious")
    sudo = {**os.environ, "SUDO_UID": str(OTHER_USER), "SUDO_GID": str(OTHER_USER)}
    narrows("record", "--force", "-d", "0.1", "-o", tmp_path / "run", env=sudo, umask=0)
    found = (tmp_path / "run").lstat()
    assert (stat.filemode(found.st_mode), found.st_uid) == ("-rw-------", OTHER_USER)
    assert (tmp_path / "precious").read_text() == "kept"
