"""What the looks at one real process mark."""

import subprocess
import sys
import time

import pytest

from narrows.collectors.host import Host
from narrows.collectors.kernel.blocking import Blocking
from narrows.collectors.stalls.marks import Marks
from narrows.collectors.stalls.server import Server

pytestmark = pytest.mark.live
MASTER = """
import os, select
while not select.select([0], [], [], 0.05)[0]:
    if not os.fork():
        sum(range(5_000_000))
        os._exit(0)
    os.wait()
"""
SLEEPERS = """
import ctypes, sys, threading
def nap():
    while True:
        ctypes.CDLL(None).usleep(30_000)
for _ in range({threads}):
    threading.Thread(target=nap, daemon=True).start()
sys.stdin.read()
"""


def is_marked(sign, program, looks):
    host, marks = Host(""), Marks()
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as process:
        server, marks.now = Server(host, Blocking(host), process.pid), time.monotonic()
        for look in range(looks):
            if look % 10 == 0:
                server.choose_threads(8)
            time.sleep(0.01)
            marks.last_look, marks.now = marks.now, time.monotonic()
            server.look(marks, host.process_times([process.pid])[process.pid])
            if found := any(mark["sign"] == sign for mark in marks.take()):
                break
    host.close()
    return found


def test_a_new_child_that_works_is_marked_on_its_parent():
    assert is_marked("start", MASTER, looks=2000)


def test_threads_that_sleep_on_timers_are_marked_unless_there_is_only_one():
    assert is_marked("retry", SLEEPERS.format(threads=2), looks=2000)
    assert not is_marked("retry", SLEEPERS.format(threads=1), looks=50)
