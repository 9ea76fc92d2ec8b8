"""Threads that begin during a trial, and ids that have passed to other threads."""

import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import narrows
from narrows.analyzers.advice.settings import ThreadIdentity, change
from narrows.analyzers.diagnosis import Diagnosis, Efficiency, Finding, Verdict, Work
from narrows.model.run import Run
from narrows.model.units import ranges
from narrows.reports.script import render_script
from narrows.trial import host, journal, tasks
from narrows.trial.applying import applied
from support.places import SAMPLES

ALLOWED = os.sched_getaffinity(0)
PINNED = {min(ALLOWED)}
pytestmark = pytest.mark.skipif(len(ALLOWED) < 2, reason="needs two CPUs")
# Each line of its input names something to start. It answers with the new id.
SERVER = """
import os, subprocess, sys, threading, time
for line in sys.stdin:
    if line == "thread\\n":
        (thread := threading.Thread(target=time.sleep, args=(60,), daemon=True)).start()
        print(thread.native_id, flush=True)
    elif line == "program\\n":
        print(subprocess.Popen(["sleep", "60"]).pid, flush=True)
    elif not os.fork():
        if line == "daemon\\n" and os.fork():
            os._exit(0)
        print(os.getpid(), flush=True)
        time.sleep(60)
"""


@pytest.fixture
def server():
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with (
        journal.locked(),
        subprocess.Popen(
            [sys.executable, "-Sc", SERVER], start_new_session=True, **options
        ) as process,
    ):
        os.sched_setaffinity(process.pid, PINNED)
        yield process
        os.killpg(process.pid, 9)


def start(server, kind):
    print(kind, file=server.stdin)
    return int(server.stdout.readline())


def widen(server, **identity):
    one = change("affinity", server.pid, old=ranges(PINNED), new=ranges(ALLOWED))
    task = tasks.read(server.pid)
    return replace(
        one, thread=replace(ThreadIdentity(task.name, server.pid, task.birth), **identity)
    )


def test_what_began_under_a_wider_affinity_is_narrowed_too(server):
    with applied([widen(server)]) as held, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as load:
        heirs = [start(server, kind) for kind in ("fork", "daemon", "program", "thread")]
        assert [os.sched_getaffinity(one) for one in heirs] == [ALLOWED] * 4
        held.release()
        assert [os.sched_getaffinity(one) for one in heirs] == [PINNED] * 4
        assert os.sched_getaffinity(load.pid) == ALLOWED
    assert held.state == "Every setting is back as it was."


def test_a_worker_that_outlives_the_changed_one_is_narrowed(server):
    with applied([widen(server)]):
        heir = start(server, "fork")
        server.kill()
        server.wait()
    assert os.sched_getaffinity(heir) == PINNED


def test_a_thread_whose_parent_cannot_be_told_is_left_and_named(server):
    os.sched_setaffinity(start(server, "thread"), ALLOWED)
    time.sleep(0.02)  # births are known to a hundredth of a second
    with applied([widen(server)]) as held:
        heir = start(server, "thread")
    assert os.sched_getaffinity(heir) == ALLOWED
    assert held.state.startswith(f"Not everything is as it was: thread {heir} began")


def test_try_leaves_a_later_thread_with_the_same_id_alone(server):
    with pytest.raises(host.GoneError, match="has ended"), applied([widen(server, birth=1)]):
        pass
    assert os.sched_getaffinity(server.pid) == PINNED


def test_a_thread_that_has_just_ended_costs_no_other_its_change(server):
    with subprocess.Popen(["true"]) as ended:
        gone = change("affinity", ended.pid, old=ranges(PINNED), new=ranges(ALLOWED))
    with applied([gone, widen(server)]) as held:
        assert os.sched_getaffinity(server.pid) == ALLOWED
    assert os.sched_getaffinity(server.pid) == PINNED
    assert held.state == "Every setting is back as it was."


def run_script(one, action, folder):
    fix = Finding("f", "", "", "", list(one.commands), list(one.undo_commands), changes=[one])
    found = Diagnosis(Run(), None, Work(), Efficiency(), Verdict("cpu", "", "high", ""))
    found.findings = [fix]
    words = ["sh", "-c", render_script(found), folder / "fix.sh", action, "f"]
    return subprocess.run(words, capture_output=True, check=False).returncode


@pytest.mark.parametrize(
    ("identity", "same"),
    [
        ({}, True),
        ({"birth": None}, True),
        ({"birth": 1}, False),
        ({"birth": None, "name": "*"}, False),
        ({"birth": None, "pid": 1}, False),
    ],
)
def test_the_script_checks_whose_id_it_is(server, identity, same, tmp_path):
    one = widen(server, **identity)
    assert run_script(one, "apply", tmp_path) == (not same)
    assert os.sched_getaffinity(server.pid) == (ALLOWED if same else PINNED)
    os.sched_setaffinity(server.pid, ALLOWED)
    assert run_script(one, "undo", tmp_path) == (not same)
    assert os.sched_getaffinity(server.pid) == (PINNED if same else ALLOWED)


def test_the_scripts_undo_narrows_what_began_meanwhile(server, tmp_path):
    os.sched_setaffinity(older := start(server, "thread"), ALLOWED)
    time.sleep(0.02)
    assert run_script(widen(server), "apply", tmp_path) == 0
    heirs = [start(server, kind) for kind in ("fork", "program", "thread")]
    assert run_script(widen(server), "undo", tmp_path) == 0
    assert [os.sched_getaffinity(one) for one in (older, *heirs)] == [ALLOWED, *[PINNED] * 3]


def test_the_script_of_an_earlier_releases_capture_checks_every_thread():
    script = render_script(narrows.diagnose(SAMPLES / "lab/pinned-workers-broken.narrows"))
    undone = [
        line.split() for line in script.splitlines() if "taskset -pc" in line and "&&" in line
    ]
    assert undone
    assert all(words[:2] == ["is_thread", words[-3]] for words in undone)
