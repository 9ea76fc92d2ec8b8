"""A paced load whose server closes each connection holds a socket only for moments."""

import subprocess
import sys

import pytest

import narrows
from support.places import narrows as command

pytestmark = [pytest.mark.live, pytest.mark.light]
SERVER = """
import socket, time
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
while True:
    with listener.accept()[0] as client:
        client.recv(100)
        time.sleep(0.0003)
        client.send(b"ok")
"""
CLIENT = """
import socket, sys, time
end = time.monotonic() + 3.5
while time.monotonic() < end:
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
        server.send(b"get")
        while server.recv(100):
            pass
    busy = time.monotonic() + 0.002
    while time.monotonic() < busy:
        pass
    time.sleep(0.008)
"""
JOB = "import time\nend = time.monotonic() + 2\nwhile time.monotonic() < end: pass"


@pytest.fixture
def port():
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.kill()


def addresses(capture, *load):
    done = command("record", "-o", capture, "--", sys.executable, "-c", *load)
    assert done.returncode == 0, done.stderr
    return {hop.address for hop in narrows.load(capture).inventory.hops.values()}


def test_its_server_is_found(tmp_path, port):
    assert f"127.0.0.1:{port}" in addresses(tmp_path / "run.narrows", CLIENT, port)


def test_a_job_beside_such_traffic_is_not_taken_for_its_caller(tmp_path, port):
    with subprocess.Popen([sys.executable, "-c", CLIENT, str(port)]):
        assert addresses(tmp_path / "run.narrows", JOB) == set()
