"""The real command, disturbed half-way through the lab's shaped load, whose rate is known."""

import os
import subprocess

import numpy as np
import pytest

from narrows import diagnose, to_json
from narrows.parsers.capture import read_capture
from support.parallel import at_once
from support.places import NARROWS, ROOT, needs_lab

pytestmark = [pytest.mark.live, pytest.mark.light, needs_lab]
SHAPED_BITS = 100e6  # so slow that a busy machine fills it too
SHAPE = f"tc qdisc change dev lab0 root tbf rate {SHAPED_BITS:.0f}bit burst 256k latency 20ms"
# A test may not set the machine's clock, so this one process sees it step.
STEPPING_CLOCK = """
import os, time
real = time.time
time.time = lambda: real() - 3600 * os.path.exists("step")
"""
SIDE_LINK = "ip link add side type veth peer name other; ip link set other up; ip link set side up"
SIDE_TRAFFIC = "ip addr add 10.79.0.1/24 dev side; bash -c 'echo > /dev/udp/10.79.0.2/9'"
DISTURBANCES = {
    "renamed": ("ip link set lab0 down; ip link set lab0 name wan up", "renamed"),
    "reset": (f"kill -STOP $PPID; ip link del side; {SIDE_LINK}; kill -CONT $PPID", "reset"),
    "removed": ("ip link del side", "removed"),
    "clock stepped": ("touch step", "stepped by -3600"),
    "load paused": ("kill -STOP $load; sleep 1.5; kill -CONT $load", "3 phases"),
    "all paused": ("kill -STOP $load $PPID; sleep 1.5; kill -CONT $load $PPID", "paused"),
}


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp("disturbed") for name in DISTURBANCES}
    return at_once(lambda name: recorded(folders[name], DISTURBANCES[name][0]), DISTURBANCES)


def recorded(folder, disturb):
    (folder / "sitecustomize.py").write_text(STEPPING_CLOCK)
    before = [
        "sh",
        "-c",
        f'{SHAPE}; {SIDE_LINK}; {SIDE_TRAFFIC}; exec "$@"',
        "sh",
        "env",
        f"PYTHONPATH={folder}",
    ]
    record = [*NARROWS, "record", "-i", "0.25", "-o", "run", "--"]
    load = ["sh", "-c", f'load=$$; (sleep 2; {disturb}) & exec "$@"', "sh"]
    command = [ROOT / "lab/scenario.sh", "qdisc-cap", "broken", "--", *before, *record, *load]
    environment = {**os.environ, "LAB_SECONDS": "6"}
    subprocess.run(command, cwd=folder, env=environment, timeout=120, check=True)
    return folder / "run"


@pytest.mark.parametrize("name", DISTURBANCES)
def test_no_spike_and_the_same_verdict(captures, name):
    capture, (_, warning) = captures[name].result(), DISTURBANCES[name]
    result = to_json(diagnose(capture))
    assert result["verdict"]["kind"] == "rate-limit"
    assert result["throughput"]["value"] == pytest.approx(SHAPED_BITS, rel=0.15)
    assert warning in " ".join(result["warnings"])
    assert np.nanmax(read_capture(capture).frame("nic.tx_bytes")) * 8 < 1.3 * SHAPED_BITS


def test_a_counter_that_wraps(tmp_path):
    """In a mount namespace of its own, a file stands in for /proc/diskstats."""
    script = """
        busy() { printf '8 0 sdz 9 0 9 9 0 0 0 0 0 %010d 9' $1 1<> disks; }
        if [ $1 = load ]; then sleep 0.6; busy 4294967290; sleep 0.6; busy 20; sleep 0.6; exit; fi
        busy 4294967280; mount --bind disks /proc/diskstats; exec "$@" -- sh script load
    """
    (tmp_path / "script").write_text(script)
    command = [
        "unshare",
        "--mount",
        "sh",
        "-e",
        "script",
        *NARROWS,
        "record",
        "-i",
        "0.2",
        "-o",
        "run",
    ]
    subprocess.run(command, cwd=tmp_path, timeout=120, check=True)
    run = read_capture(tmp_path / "run")
    assert 0 < run.frame("disk.busy")["sdz"].max() < 0.2
    assert any("wrapped (disk.busy sdz" in warning for warning in run.warnings)
