"""The real command, while its file, its pipe or its sources are taken from it."""

import os
import shlex
import shutil
import subprocess

import pytest

from narrows.parsers.capture import read_capture
from support.places import NARROWS, narrows

pytestmark = pytest.mark.live
needs_mounts = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def capture(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "run.narrows"


def is_whole(path):
    return not any("cut off" in warning for warning in read_capture(path).warnings)


@pytest.mark.parametrize(
    ("shell", "script", "cause"),
    [
        ([], b"#!/bin/sh\r\nsleep 5\r\n", "Windows line ends"),
        ([], b"#!/usr/bin/env sh\r\nsleep 5\r\n", "Windows line ends"),
        (["sh"], b"sleep 5\r\n", "Windows line ends"),
        ([], b"\xef\xbb\xbf#!/bin/sh\nsleep 5\n", "byte order mark"),
        ([], b"#!/no/such/shell\n", "interpreter is missing: /no/such/shell"),
        ([], b"#!/bin/sh\nno-such-tool\n", "could not be run"),
    ],
)
def test_force_keeps_the_old_capture_if_the_load_cannot_start(capture, shell, script, cause):
    capture.write_text("earlier")
    (load := capture.parent.with_name("load.sh")).write_bytes(script)
    load.chmod(0o755)
    done = narrows("record", "--force", "-o", capture, "--", *shell, load)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Recorded" not in done.stderr
    assert (capture.read_text(), list(capture.parent.iterdir())) == ("earlier", [capture])


@pytest.mark.parametrize(
    "load", ["exit 3", 'while grep -qx earlier "$0"; do sleep 0.1; done; exit 3']
)
def test_force_replaces_it_at_the_end_or_once_under_way(capture, load):
    capture.write_text("earlier")
    options = ["--force", "-i", "0.2", "--flush", "0", "-d", "60", "-o", capture]
    assert narrows("record", *options, "--", "sh", "-c", load, capture).returncode == 3
    assert is_whole(capture)
    assert list(capture.parent.iterdir()) == [capture]


def test_the_load_sees_a_closed_pipe(capture):
    recorder = shlex.join([*NARROWS, "record", "-d", "60", "-o", str(capture), "--", "yes"])
    command = ["sh", "-c", f"{recorder} | head -1"]
    assert subprocess.run(command, capture_output=True, check=True).stdout == b"y\n"
    assert read_capture(capture).load.exit_status == 141
    assert is_whole(capture)


@pytest.mark.parametrize(
    ("load", "status", "said"),
    [
        ("rm run.narrows", 0, "was deleted"),
        ("rm run.narrows; echo other > run.narrows", 2, "was replaced"),
        ("mv run.narrows moved", 2, "moved"),
        ("rm -r ../out", 2, "was deleted"),
    ],
)
def test_a_capture_that_loses_its_name_is_saved(capture, tmp_path, load, status, said):
    words = ["record", "-o", capture, "--", "sh", "-c", f"cd {capture.parent}; {load}"]
    done = narrows(*words, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert (done.returncode, said in done.stderr, "Recorded" in done.stderr) == (
        status,
        True,
        False,
    )
    saved = done.stderr.split()[-1]
    assert is_whole(saved)
    assert os.stat(saved).st_mode & 0o777 == 0o600
    assert "other" not in load or capture.read_text() == "other\n"


def test_a_capture_that_is_overwritten_is_not_called_recorded(capture):
    done = narrows("record", "-o", capture, "--", "sh", "-c", f": > {capture}")
    assert done.returncode == 2
    assert "the recording is lost" in done.stderr
    assert "Recorded" not in done.stderr


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_the_file_and_its_name_are_synced_while_the_load_runs(capture, tmp_path):
    log = tmp_path / "calls"
    load = f"until [ $(grep -c 'sync.*run.narrows' {log}) -ge 3 ]; do sleep 0.1; done; exit 3"
    trace = ["strace", "-f", "-y", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-o", log]
    words = ["record", "-i", "0.2", "--flush", "0", "-d", "60", "-o", capture, "--", "sh", "-c"]
    assert subprocess.run([*trace, *NARROWS, *words, load], check=False).returncode == 3
    assert f"<{capture.parent}>" in log.read_text()


@needs_mounts
@pytest.mark.light
@pytest.mark.parametrize("path", ["/proc/softirqs", "/proc/cpuinfo"])
def test_a_file_that_hangs_costs_only_its_own_figures(capture, tmp_path, path):
    """A pipe that nobody writes to stands over it, in a mount namespace of the test's own."""
    os.mkfifo(pipe := tmp_path / "pipe")
    hang = ["unshare", "--mount", "sh", "-ec", f'mount --bind {pipe} {path}; exec "$@"', "sh"]
    words = ["record", "-i", "0.2", "-o", capture, "--", "sleep", "1"]
    subprocess.run([*hang, *NARROWS, *words], check=True, timeout=60)
    run = read_capture(capture)
    assert len(run.frame("cpu.user")) >= 3
    assert any("hung task" in lack.how for lack in run.not_measured)
    assert is_whole(capture)
