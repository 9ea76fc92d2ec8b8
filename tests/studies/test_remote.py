"""The conversation with another host, through a stand-in for ssh that runs the command here."""

import errno
import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from narrows.collectors.recorder import Options
from narrows.collectors.remote import session
from narrows.collectors.remote.launch import ssh_command
from narrows.collectors.remote.recording import Remote, record_hosts
from narrows.model.capture.reader import CaptureReader
from narrows.parsers.load import load_inputs
from support.places import NARROWS, in_process, narrows
from support.ssh_lab import wait_for

pytestmark = pytest.mark.live


def fake_ssh(folder, before=""):
    """Called as: ssh -T -- HOST COMMAND."""
    script = folder / "ssh"
    script.write_text(f'#!/bin/sh\n{before}\nexec sh -c "exec $4"\n')
    script.chmod(0o755)
    return str(script)


def test_a_clock_an_hour_ahead_is_measured_and_the_samples_line_up(tmp_path):
    skewed = tmp_path / "skewed.py"
    skewed.write_text(
        "import sys, time\ntime.time = lambda real=time.time: real() + 3600\nexec(sys.argv[-1])\n"
    )
    capture = tmp_path / "run.narrows"
    ssh = fake_ssh(tmp_path, "printf 'Welcome, with no line end'")
    python = shlex.join([sys.executable, "-I", "-S", str(skewed)])
    words = ["--host", "far", "--ssh", ssh, "--remote-python", python, "-i", 0.2, "-o", capture]
    done = narrows("record", *words, "--", "sh", "-c", "sleep 1; exit 7")
    assert done.returncode == 7, done.stderr
    records = CaptureReader("run").read(capture)
    offsets = [r.value()["clock_offset"] for r in records if r.stream == "host" and r.host == 1]
    assert offsets == [pytest.approx(-3600, abs=0.5)]
    run = load_inputs([capture])
    (peer,) = run.peers
    assert peer.host == "far"
    assert -30 < peer.span.start <= run.load_window.start
    assert run.load_window.end - 0.5 <= peer.span.end < 30


def test_a_server_is_followed_on_the_other_host_by_name_and_never_by_process_id(tmp_path):
    (tmp_path / "far-server").symlink_to(shutil.which("sh"))
    waiting = {"args": [tmp_path / "far-server", "-c", "read line"], "stdin": subprocess.PIPE}
    with subprocess.Popen(**waiting) as server:
        words = ["--host", "far", "--ssh", fake_ssh(tmp_path), "--remote-python", sys.executable]
        words += ["--under-test", "far-server", "--under-test", os.getpid(), "-i", 0.2, "-d", 1]
        done = narrows("record", *words, "-o", "run", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    (peer,) = load_inputs([tmp_path / "run"]).peers
    assert list(peer.inventory.processes) == [str(server.pid)]


@pytest.mark.parametrize("host", ["-oProxyCommand=true", "", "two words", "bell\a"])
def test_what_is_no_host_name_never_reaches_ssh(tmp_path, host):
    ssh = fake_ssh(tmp_path, f"touch {tmp_path}/called")
    done = narrows("record", f"--host={host}", "--ssh", ssh, "-d", 1, cwd=tmp_path)
    assert done.returncode == 2
    assert "not a host's name" in done.stderr
    assert os.listdir(tmp_path) == ["ssh"]


def test_no_option_overrides_the_users_configuration(tmp_path):
    ssh = fake_ssh(tmp_path)
    command = ssh_command("far", ssh, None)
    assert command[command.index(ssh) + 1 : -1] == ["-T", "--", "far"]
    assert not {"\n", "!"} & set(command[-1])  # csh would choke on either


@pytest.mark.parametrize(
    ("before", "told"),
    [
        ("echo 'Permission denied' >&2; exit 255", "Permission denied"),
        ("mkdir bin; ln -s /bin/sh bin; PATH=$PWD/bin", "no Python 3.9 or newer"),
    ],
)
def test_a_host_that_cannot_record_stops_everything_before_the_load(tmp_path, before, told):
    words = ["--host", "far", "--ssh", fake_ssh(tmp_path, before), "-o", "run.narrows"]
    done = narrows("record", *words, "--", "touch", "ran", cwd=tmp_path)
    assert done.returncode == 2
    assert told in done.stderr
    assert not {"ran", "run.narrows"} & set(os.listdir(tmp_path))


def test_a_host_that_falls_silent_is_not_waited_for_without_end(tmp_path, monkeypatch):
    ssh = fake_ssh(tmp_path, f"echo $$ > {tmp_path}/pid")
    capture = tmp_path / "run.narrows"

    def freeze():
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGSTOP)
        monkeypatch.setattr(session, "ANSWER_SECONDS", 0.2)

    options = Options(capture, interval=0.2, duration=0.6, on_start=freeze)
    record_hosts(options, Remote(["far"], ssh, sys.executable))
    (peer,) = load_inputs([capture]).peers
    assert any("far dropped out" in warning for warning in peer.warnings)


def test_ctrl_c_still_brings_home_the_other_hosts_last_samples(tmp_path):
    # Like ssh, the stand-in only relays: the far end is outside the terminal's process group.
    ssh = fake_ssh(tmp_path, 'setsid -w sh -c "$4"; exit')
    words = ["record", "--host", "far", "--ssh", ssh, "-i", "0.2", "-o", "run.narrows", "--"]
    words += ["sh", "-c", "touch began; exec sleep 60"]
    with subprocess.Popen([*NARROWS, *words], cwd=tmp_path, start_new_session=True) as recorder:
        wait_for((tmp_path / "began").exists)
        os.killpg(recorder.pid, signal.SIGINT)
    (peer,) = load_inputs([tmp_path / "run.narrows"]).peers
    assert not any("dropped out" in text or "cut off" in text for text in peer.warnings)


def test_a_sweep_goes_on_without_a_host_that_is_lost_between_points(tmp_path):
    ssh = fake_ssh(tmp_path, "[ -e ran ] && { echo 'No route to host' >&2; exit 255; }")
    words = ["--vary", "n=1,2", "--host", "far", "--ssh", ssh, "-i", 0.1, "-o", "out", "--"]
    load = "touch ran; sleep 0.3; echo {n}00 requests/s"
    done = narrows("sweep", *words, "sh", "-c", load, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(in_process("analyze", tmp_path / "out", "--json").stdout)
    assert [point["throughput"]["value"] for point in result["points"]] == [100, 200]
    assert any("n=2" in text and "No route to host" in text for text in result["warnings"])


@pytest.mark.parametrize("hosts", [[], ["far"]])
def test_a_loss_that_the_disk_reports_only_at_the_end_is_told(tmp_path, monkeypatch, hosts):
    def over_quota(_):
        raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))

    monkeypatch.setattr(os, "fsync", over_quota)
    options = Options(output=tmp_path / "run.narrows", load=["sh", "-c", "exit 7"])
    outcome = record_hosts(options, Remote(hosts, fake_ssh(tmp_path), sys.executable))
    assert (outcome.failure.errno, outcome.exit_status) == (errno.EDQUOT, 7)
    assert (tmp_path / "run.narrows").stat().st_size


def test_a_full_disk_stops_the_capture_of_every_host_but_not_the_load(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, resource.RLIM_INFINITY))

    ssh = fake_ssh(tmp_path, "ulimit -f unlimited")
    words = ["record", "--host", "far", "--ssh", ssh, "-i", "0.02", "--flush", "0", "-o", "run"]
    command = [*NARROWS, *words, "--", "sh", "-c", "read line; echo finished"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, preexec_fn=limit_files, **pipes) as ran:
        assert "the load goes on" in ran.stderr.readline()
        output, errors = ran.communicate("go\n")
    assert (ran.returncode, output) == (0, "finished\n")
    assert "the capture stops early" in errors
    assert "far" not in errors
    assert load_inputs([tmp_path / "run"]).warnings
