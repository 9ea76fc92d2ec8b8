"""Who may be touched, the meters, and the command's refusals."""

import json
import os
import pty
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from narrows.analyzers.diagnosis import Program
from narrows.analyzers.studies.probing.choice import Plan
from narrows.cli import main
from narrows.model.experiments import Experiment
from narrows.model.inventory import Inventory, Process
from narrows.model.run import Run
from narrows.probing import meters, probe
from narrows.probing.disturber import Arm, Disturber
from narrows.probing.members import Members
from narrows.probing.series import NO_TIME, Series
from narrows.trial import tasks

pytestmark = pytest.mark.live
# It states a rate, since a bare sleep that a busy host draws out shows no work.
BRIEF_LOAD, METRIC = "sleep 0.4; echo rate 100", ["--metric", r"rate (\d+)"]


def members_of(pid, basis="traced"):
    task = tasks.read(pid)
    program = Program("program:it", task.name, "server", basis, 1.0, processes=(str(pid),))
    run = Run(inventory=Inventory(processes={str(pid): Process(task.name, task.parent)}))
    return Members(SimpleNamespace(programs=[program], run=run)), program


def test_only_the_traced_process_is_found_and_not_its_namesake():
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as server,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE),
    ):
        members, program = members_of(server.pid)
        assert members.refusal(program, pausing=True) is None
        assert members.find([program], load=0) == [server.pid]
        members, guessed = members_of(server.pid, "assumed")
        assert "--under-test" in members.refusal(guessed, pausing=True)


def test_a_forking_servers_new_workers_are_found_and_its_older_helpers_are_not():
    forking = """
import os, sys, time
for _ in sys.stdin:
    if not os.fork():
        print(os.getpid(), flush=True)
        time.sleep(60)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(
        [sys.executable, "-Sc", forking], start_new_session=True, **pipes
    ) as server:

        def fork():
            server.stdin.write(b"\n")
            return int(server.stdout.readline())

        try:
            _helper, worker = fork(), fork()
            members, program = members_of(worker)
            later = fork()
            assert members.find([program], load=0) == sorted([worker, later])
        finally:
            os.killpg(server.pid, 9)


def test_a_loads_program_is_found_without_the_shell_that_starts_it():
    script = "sh -c 'echo $$; exec cat' <&0; true"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["sh", "-c", script], **pipes) as load:
        pid = int(load.stdout.readline())
        load.stdin.write(b"running\n")
        load.stdout.readline()
        members, program = members_of(pid, "load")
        program.in_load = True
        assert members.find([program], load.pid) == [pid]


def test_narrows_never_touches_itself():
    members, program = members_of(os.getpid())
    assert members.refusal(program, pausing=False)
    assert members.find([program], load=0) == []


def test_the_guardian_is_never_paused_with_a_program():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as guardian:
        members, program = members_of(guardian.pid)
        assert members.find([program], load=0) == [guardian.pid]
        layers = []
        held = SimpleNamespace(guardian=guardian, hold=layers.extend)
        arm = Arm(Experiment("pause", program.name, 0.4))
        Disturber(None, members, held).prepare(arm, load=0)
    assert not (layers or arm.reached)


def test_a_terminals_foreground_program_is_not_paused():
    keyboard, terminal = pty.openpty()
    words = ["setsid", "--ctty", "sh", "-c", "echo; read line"]
    with subprocess.Popen(words, stdin=terminal, stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        members, program = members_of(server.pid)
        server.kill()
    os.close(keyboard)
    os.close(terminal)
    assert "foreground" in members.refusal(program, pausing=True)


def test_requests_are_counted_only_for_the_listener(monkeypatch):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_server(("127.0.0.1", 0)) as other,
        socket.create_connection(listener.getsockname()) as client,
        socket.create_connection(other.getsockname()) as stranger,
    ):
        monkeypatch.setattr(meters, "time", SimpleNamespace(monotonic=iter((0, 2)).__next__))
        requests = meters.Requests([f"127.0.0.1:{listener.getsockname()[1]}"])
        client.sendall(bytes(100))
        stranger.sendall(bytes(900))
        time.sleep(0.1)
        requests.look()
        assert requests.rate() == 50


def test_a_run_that_would_outlast_the_budget_is_killed_and_not_counted(
    tmp_path, monkeypatch, capsys
):
    """Only the baseline ends by itself, and the later run ignores the softer signals."""
    pause = Experiment("pause", "sh", 0.4)
    monkeypatch.setenv("NARROWS_JOURNAL_DIR", str(tmp_path / "journal"))
    monkeypatch.setattr(probe, "choose", lambda *_: Plan([pause]))
    monkeypatch.setattr(probe, "_SHORTEST_LOAD", 0)
    monkeypatch.setattr(probe, "_TIMES_THE_LOAD", 1000)
    monkeypatch.setattr(probe, "_skip_untouchable", lambda _: None)

    def nearly_out_of_time(bench, disturber):
        bench.cutoff = time.monotonic() + 0.5
        return Series(bench, disturber)

    monkeypatch.setattr(probe, "Series", nearly_out_of_time)
    monkeypatch.setattr(Series, "_fits", lambda *_: True)
    script = f"""trap "" INT TERM
        mkdir "$0/first" && {{ {BRIEF_LOAD}; exit; }}
        sleep 4; touch "$0/finished"
    """
    assert main(["probe", "--yes", "--json", *METRIC, "--", "sh", "-c", script, str(tmp_path)]) == 0
    (shown,) = json.loads(capsys.readouterr().out)["experiments"]
    assert (shown["effect"], shown["skipped"]) == (None, NO_TIME)
    assert not (tmp_path / "finished").exists()


def test_no_experiment_is_begun_if_narrows_own_work_took_the_time(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NARROWS_JOURNAL_DIR", str(tmp_path / "journal"))
    monkeypatch.setattr(probe, "choose", lambda *_: Plan([Experiment("disk")]))
    monkeypatch.setattr(probe, "_SHORTEST_LOAD", 0)
    monkeypatch.setattr(probe, "_TIMES_THE_LOAD", 3)
    assert main(["probe", "--json", *METRIC, "--", "sh", "-c", BRIEF_LOAD]) == 0
    assert json.loads(capsys.readouterr().out)["experiments"][0]["skipped"] == NO_TIME


def test_a_load_that_is_too_short_or_missing_is_refused(capsys):
    assert main(["probe", "--yes", "--", sys.executable, "-Sc", "pass"]) == 2
    assert "too short" in capsys.readouterr().err
    assert main(["probe"]) == 2
    assert "needs a load" in capsys.readouterr().err
