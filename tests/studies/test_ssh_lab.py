"""Several hosts, over a real ssh to real servers."""

import contextlib
import json
import subprocess

import pytest

from narrows.parsers.load import load_inputs
from support.places import NARROWS, in_process
from support.ssh_lab import CONTROLLER, SshLab, needs_ssh_lab, run, wait_for

pytestmark = [pytest.mark.live, pytest.mark.light, needs_ssh_lab]


@pytest.fixture
def lab(tmp_path):
    with contextlib.closing(SshLab(tmp_path, ["server", "client", "spare"])) as hosts:
        hosts.start()
        yield hosts


def test_the_shaped_client_is_blamed_and_a_killed_host_costs_only_its_own_rest(lab, tmp_path):
    shaper = ["root", "tbf", "rate", "100mbit", "burst", "64k", "latency", "20ms"]
    run(*lab.on("client", "tc", "qdisc", "add", "dev", "eth0", *shaper))
    lab.serve("server", 5201, "iperf3", "-s")
    at_rest = {host: set(lab.processes(host)) for host in ("server", "client")}
    capture = tmp_path / "run.narrows"
    load = f"iperf3 -c {lab.address['server']} -t 7 -C cubic --forceflush"
    words = ["record", "-o", capture, "-i", 0.5, "--ssh", lab.ssh]
    words += ["--host", "server", "--host", "client", "--host", "spare"]
    words += ["--", *lab.ssh.split(), "client", load]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(lab.on(CONTROLLER, *NARROWS, *words), text=True, **pipes) as recorder:
        intervals = (line for line in recorder.stdout if "bits/sec" in line)
        for _ in range(3):
            next(intervals)
        lab.kill("spare")
        _, said = recorder.communicate(timeout=120)
    assert recorder.returncode == 0, said
    assert "spare dropped out" in said

    recorded = load_inputs([capture])
    peers = {peer.host: peer for peer in recorded.peers}
    assert list(peers) == ["server", "client", "spare"]
    end = recorded.load_window.end
    assert min(peers["server"].span.end, peers["client"].span.end) >= end
    assert recorded.load_window.start < peers["spare"].span.end < end - 2

    result = json.loads(in_process("analyze", capture, "--json").stdout)
    assert result["verdict"]["kind"] == "rate-limit"
    assert result["verdict"]["where"].startswith("client: ")
    assert result["throughput"]["value"] == pytest.approx(96e6, rel=0.15)
    assert any("spare dropped out" in warning for warning in result["warnings"])

    for host, before in at_rest.items():
        wait_for(lambda host=host, before=before: set(lab.processes(host)) == before)
    assert not list((tmp_path / "home").iterdir())


def test_an_unknown_host_key_is_refused_as_the_users_configuration_says(lab, tmp_path):
    (tmp_path / "known_hosts").write_text("")
    capture, mark = tmp_path / "run.narrows", tmp_path / "ran"
    words = ["record", "-o", capture, "--ssh", lab.ssh, "--host", "server", "--", "touch", mark]
    done = subprocess.run(lab.on(CONTROLLER, *NARROWS, *words), capture_output=True, text=True)
    assert done.returncode == 2
    assert "Host key verification failed" in done.stderr
    assert not capture.exists()
    assert not mark.exists()
