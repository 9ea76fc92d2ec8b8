"""The real command, on this machine: what it passes on, and that nothing ends it badly."""

import os
import pty
import random
import re
import resource
import select
import signal
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from narrows.collectors import load as load_module
from narrows.collectors.recorder import Options, record
from narrows.model.capture.records import ROWS
from narrows.parsers.capture import read_capture
from support.places import NARROWS, in_process, narrows
from support.recordings import records_of

pytestmark = pytest.mark.live
READY_AND_WAITING = ["sh", "-c", "echo ready $$; exec sleep 60"]


@pytest.fixture
def capture(tmp_path):
    return tmp_path / "run.narrows"


def start(capture, *words, **options):
    command = [*NARROWS, "record", "-i", "0.1", "-o", capture, *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    return subprocess.Popen(command, text=True, **{**pipes, **options})


def is_whole(capture):
    with tarfile.open(capture) as archive:
        assert len(archive.getnames()) > 2
    return not any("cut off" in warning for warning in read_capture(capture).warnings)


def test_the_loads_input_output_and_status_pass_through_and_are_kept(capture):
    load = ["sh", "-c", "cat; echo trouble >&2; exit 7"]
    environment = {**os.environ, "SECRET": "hunter2"}
    done = narrows(
        "record", "-o", capture, "--label", "a=b=c", "--", *load, input="said\n", env=environment
    )
    assert (done.returncode, done.stdout) == (7, "said\n")
    assert done.stderr.startswith("trouble\n")
    assert done.stderr.endswith(f"Next: narrows analyze {capture}\n")
    run = read_capture(capture)
    assert (run.load.command, run.load.exit_status) == (load, 7)
    assert (run.load.output, run.labels) == ("said\ntrouble\n", {"a": "b=c"})
    assert not any(b"hunter2" in record.data for record in records_of(capture))
    assert in_process("analyze", capture).returncode == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "no-such-load"], "no-such-load: the load was not found"),
        (["--", __file__], "not an executable"),
        (["-i", "0"], "above 0"),
        (["-i", "0.001"], "outside 0.01"),
        (["-d", "nan"], "above 0"),
        (["--label", "plain"], "K=V"),
    ],
)
def test_bad_usage_is_explained_and_destroys_nothing(capture, words, message):
    capture.write_text("earlier")
    done = narrows("record", "--force", "-o", capture, *words)
    assert (done.returncode, capture.read_text()) == (2, "earlier")
    assert message in done.stderr


def test_an_existing_capture_stops_the_load_from_starting(capture, tmp_path):
    capture.write_text("earlier")
    done = narrows("record", "-o", capture, "--", "touch", tmp_path / "ran")
    assert (done.returncode, capture.read_text()) == (2, "earlier")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_load_and_leaves_a_whole_capture(capture, number):
    with start(capture, "--profile", "--", *READY_AND_WAITING) as recorder:
        recorder.stdout.readline()
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()
        recorder.send_signal(number)
        assert recorder.wait(30) == 128 + number
    assert is_whole(capture)
    assert children
    assert not any(os.path.exists(f"/proc/{child}") for child in children)


def test_ctrl_c_ends_a_recording_that_has_no_load(capture):
    with start(capture) as recorder:
        assert "Ctrl-C" in recorder.stderr.readline()
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(30) == 0
    assert is_whole(capture)


def test_a_terminal_shows_progress_and_may_close(capture):
    ours, theirs = pty.openpty()
    load = ["sh", "-c", "test -t 1 && echo on a terminal; exec sleep 60"]
    command = ["setsid", "--ctty", *NARROWS, "record", "-i", "0.1", "-o", capture, "--", *load]
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, env={**os.environ, "TERM": "xterm"}, **terminal) as recorder:
        os.close(theirs)
        shown = b""
        while not (b"on a terminal" in shown and b"recording 0:" in shown):
            assert select.select([ours], [], [], 60)[0]
            shown += os.read(ours, 4096)
        os.close(ours)
        assert recorder.wait(30) == 128 + signal.SIGHUP
    assert is_whole(capture)


@pytest.mark.light
def test_a_kill_at_any_moment_costs_under_five_seconds(tmp_path):
    recorders = [start(tmp_path / f"{n}", stderr=subprocess.PIPE) for n in range(3)]
    chance, killed_at = random.Random(8), []
    for recorder in recorders:
        recorder.stderr.readline()
    time.sleep(4.6)
    for recorder in recorders:
        time.sleep(chance.uniform(0, 1.5))
        recorder.kill()
        killed_at.append(time.time())
        recorder.communicate()
    for number, moment in enumerate(killed_at):
        run = read_capture(tmp_path / f"{number}")
        assert moment - (run.started + run.span.end) < 5
        assert "cut off" in run.warnings[0]


def test_a_full_disk_stops_the_capture_but_not_the_load(capture, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    load = ["sh", "-c", "read line; echo finished"]
    options = {"preexec_fn": limit_files, "stdin": subprocess.PIPE}
    with start(capture, "-i", "0.02", "--flush", "0", "--", *load, **options) as recorder:
        assert "the load goes on" in recorder.stderr.readline()
        output, errors = recorder.communicate("go\n")
    assert (recorder.returncode, output) == (0, "finished\n")
    assert "the capture stops early" in errors
    assert not is_whole(capture)


def test_a_stopped_recorder_makes_no_spike(capture):
    with start(capture, "--until-stdin-closes", stdin=subprocess.PIPE) as recorder:
        recorder.stderr.readline()
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(1.2)
        recorder.send_signal(signal.SIGCONT)
        time.sleep(0.3)
        recorder.communicate()
    run = read_capture(capture)
    assert any("paused" in warning for warning in run.warnings)
    assert not any("leapt" in warning for warning in run.warnings)


def test_the_duration_ends_a_load_and_its_children(capture):
    done = narrows("record", "-o", capture, "-d", "0.5", "--", "sh", "-c", "sleep 60; echo late")
    assert (done.returncode, done.stdout) == (0, "")


def test_a_daemon_that_the_load_leaves_does_not_hold_the_recorder(capture):
    done = narrows("record", "-o", capture, "--", "sh", "-c", "sleep 60 & echo $!", timeout=40)
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.returncode == 0


def test_a_capture_can_go_to_standard_output(capture):
    done = narrows("record", "-o", "-", "--", "echo", "spoken", text=False)
    capture.write_bytes(done.stdout)
    assert (done.stderr, read_capture(capture).load.output) == (b"spoken\n", "spoken\n")


def test_of_a_flood_of_output_the_head_and_tail_are_kept(capture, monkeypatch):
    monkeypatch.setattr(load_module, "HEAD_BYTES", 1000)
    monkeypatch.setattr(load_module, "TAIL_BYTES", 1000)
    record(Options(capture, ["seq", "200000"], pass_output=False))
    output = read_capture(capture).load.output
    head, left_out, tail = re.split(r"\[narrows left out (\d+) bytes\]\n", output)
    whole = "".join(f"{number}\n" for number in range(1, 200_001))
    assert whole.startswith(head)
    assert whole.endswith("\n" + tail)
    assert len(head) + int(left_out) + len(tail) == len(whole)
    assert 900 < len(tail) <= 1000


def test_recording_imports_no_pandas_and_keeps_names_out_of_rows(capture):
    program = "import sys; from narrows.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", program, "record", "-o", capture, "-d", "0.2"]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "numpy", "rich"} & {*modules}
    rows = b"".join(record.data for record in records_of(capture) if record.kind == ROWS)
    assert b"Tcp" not in rows


def test_doctor_lists_what_a_recording_lacks(capture):
    said = " ".join(narrows("doctor").stdout.split())
    # With nothing named, it would follow the host's busy servers, and tell what it lacks of them.
    outcome = record(Options(capture, duration=0.1, under_test=[str(os.getpid())]))
    assert "Time per CPU" in said
    assert all(f"{lack.what}: {lack.why} Cure: {lack.how}" in said for lack in outcome.not_measured)
