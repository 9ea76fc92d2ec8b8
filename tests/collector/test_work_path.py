"""The real recorder follows real connections, and sees what real threads wait for."""

import contextlib
import os
import subprocess
import sys

import pytest

import narrows as api
from support.places import narrows, needs_lab

pytestmark = pytest.mark.live

# Each stage names itself, answers on one socket, and asks the next stage first if there is one.
STAGE = """
import ctypes, socket, sys, time
name, mine, onward = sys.argv[1:]
ctypes.CDLL(None).prctl(15, name.encode())
def place(text):
    if text.isdecimal():
        return socket.AF_INET, ("127.0.0.1", int(text))
    return socket.AF_UNIX, text
def call(text):
    link = socket.socket(place(text)[0])
    link.connect(place(text)[1])
    return link
if not mine:
    link, done, end = call(onward), 0, time.monotonic() + 2.2
    while time.monotonic() < end:
        link.send(b"q"), link.recv(1), time.sleep(0.002)
        done += 1
    sys.exit(print(done // 2, "requests/s"))
listener = socket.create_server(place(mine)[1], family=place(mine)[0])
print(listener.getsockname()[1] if mine.isdecimal() else mine, flush=True)
link, behind = listener.accept()[0], onward and call(onward)
while link.recv(1):
    behind and (behind.send(b"q"), behind.recv(1))
    link.send(b"r")
time.sleep(9)
"""
QUEUE = """
import fcntl, os, sys, time
end = time.monotonic() + 2.5
[os.fork() for _ in range(2)]
with open("shared", "w") as file:
    while time.monotonic() < end:
        fcntl.flock(file, fcntl.LOCK_EX), time.sleep(0.005), fcntl.flock(file, fcntl.LOCK_UN)
        time.sleep(0.0002)
"""


@contextlib.contextmanager
def stage(*words, prefix=(), **options):
    command = [*prefix, sys.executable, "-c", STAGE, *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@pytest.mark.parametrize("prefix", [(), pytest.param(("unshare", "--net"), marks=needs_lab)])
@pytest.mark.light
def test_through_a_proxy_and_a_unix_socket(tmp_path, prefix):
    with (
        stage("backend", "socket", "", prefix=prefix, cwd=tmp_path),
        stage("proxy", "0", "socket", cwd=tmp_path) as port,
        stage("neighbour", "0", ""),
    ):
        client = [sys.executable, "-c", STAGE, "client", "", port]
        narrows("record", "-i", "0.25", "-o", "run", "--", *client, cwd=tmp_path)
    result = api.diagnose(tmp_path / "run")
    path = {one.name: (one.role, one.calls) for one in result.programs if one.role != "other"}
    assert path["client"] == ("generator", ("program:proxy",))
    assert path["proxy"] == ("server", ("program:backend",))
    assert path["backend"] == ("server", ())
    assert "neighbour" not in path
    assert result.work.in_flight == 1


@pytest.mark.light
def test_processes_that_queue_for_a_file(tmp_path):
    narrows("record", "-i", "0.25", "-o", "run", "--", sys.executable, "-c", QUEUE, cwd=tmp_path)
    result = api.diagnose(tmp_path / "run")
    (program,) = (one for one in result.programs if one.in_load)
    assert program.waits["lock"] > 1.5
    assert os.fspath(tmp_path / "shared") in {
        p.lock for p in result.run.inventory.processes.values()
    }


def test_a_server_that_is_starved_of_cpu_is_watched_though_it_hardly_runs(tmp_path):
    spin = ["taskset", "-c", str(max(os.sched_getaffinity(0))), "sh", "-c", "while :; do :; done"]
    with contextlib.ExitStack() as running:
        for command in (spin, spin, ["nice", "-n", "19", *spin]):
            server = running.enter_context(subprocess.Popen(command))
            running.callback(server.kill)
        watch = ("--under-test", str(server.pid), "--", "sleep", "5")
        narrows("record", "-i", "0.5", "-o", "run", *watch, cwd=tmp_path)
    thread = api.load(tmp_path / "run").inventory.threads[str(server.pid)]
    assert thread.nice == 19
