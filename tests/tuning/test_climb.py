"""The loop of `narrows tune`, on a simulated host."""

import os
import sys

import pytest

from narrows.analyzers.advice.settings import change
from narrows.analyzers.diagnosis import Finding
from narrows.analyzers.studies.tuning.choice import Permission
from narrows.trial import host
from support.places import in_process


def outcomes(result):
    return [("+".join(step["findings"]), step["outcome"]) for step in result["steps"]]


def test_three_limits_are_climbed_in_order_and_then_undone(simulate, capsys):
    machine = simulate(300, 1000, 3000)
    status, result = machine.tune(capsys, "--yes")
    assert (status, machine.values) == (0, machine.start)
    # The buffer's first value was sized for the ring's limit, so it comes up again.
    assert outcomes(result) == [(name, "kept") for name in (*machine.start, "send-buffer")]
    assert [step["policy"] for step in result["steps"]] == [True, False, False, False]
    assert result["total"]["value"] == pytest.approx(10_000 / 300)
    assert (result["stop"]["reason"], result["stop"]["needs"]) == ("person", "application")
    assert result["stop"]["next"] == ["Run more workers."]
    assert len(result["runs"]) <= 25


def test_keep_leaves_the_smallest_values_that_are_enough(simulate, capsys, tmp_path):
    machine = simulate(quota=300)
    _, result = machine.tune(capsys, "--yes", "--keep")
    assert 10_000 < machine.values["cgroup-quota"] <= 13_000
    assert result["applied"]
    assert result["steps"][0]["measured_with"] != result["steps"][0]["commands"]
    assert not list((tmp_path / "journal").iterdir())


def test_two_equal_limits_are_lifted_together(simulate, capsys):
    _, result = simulate(1000, 1020).tune(capsys, "--yes")
    assert outcomes(result)[0] == ("cgroup-quota+send-buffer", "kept")
    assert result["end"]["work"]["rate"] == 10_000


def test_a_small_gain_takes_more_runs_than_a_large_one(simulate, capsys):
    steps = [simulate(quota).tune(capsys, "--yes")[1]["steps"][0] for quota in (2000, 8300)]
    assert all(step["kept"] for step in steps)
    assert 1 == len(steps[0]["after"]) < len(steps[1]["after"])


@pytest.mark.parametrize("drift", [0.0, 0.06, -0.06])
def test_noise_and_drift_are_seldom_taken_for_a_gain(simulate, capsys, drift):
    kept = 0
    for seed in range(40):
        machine = simulate(buffer=10_000, noise=0.1, drift=drift, seed=seed)
        _, result = machine.tune(capsys, "--yes")
        assert result["steps"]
        kept += any(step["kept"] for step in result["steps"])
    assert kept <= 2


@pytest.mark.parametrize(
    ("failed", "p99", "words", "outcome"),
    [
        (0.1, 0.01, [], "failures"),
        (0.0, 0.02, [], "latency"),
        (0.0, 0.02, ["--max-p99", "25ms"], "kept"),
        (0.0, 0.012, ["--max-p99", "10%"], "latency"),
    ],
)
def test_a_step_that_does_harm_is_undone(simulate, capsys, failed, p99, words, outcome):
    def adjust(work, values):
        changed = values["send-buffer"] > 1000
        work.failed, work.latency = failed * changed, {"p99": p99 if changed else 0.01}

    machine = simulate(buffer=1000, adjust=adjust)
    _, result = machine.tune(capsys, "--yes", "--keep", *words)
    assert outcomes(result) == [("send-buffer", outcome)]
    assert (machine.values == machine.start) == (outcome != "kept")
    assert (result["stop"]["reason"] == "held-back") == (outcome != "kept")


def test_a_step_that_the_next_limit_spoils_is_tried_with_its_fix(simulate, capsys):
    def adjust(work, values):
        throttled = values["cgroup-quota"] < min(values["send-buffer"], 10_000)
        work.latency = {"p99": 0.1 if throttled else 0.01}

    _, result = simulate(3000, 1000, adjust=adjust).tune(capsys, "--yes")
    assert outcomes(result)[:2] == [
        ("send-buffer", "latency"),
        ("send-buffer+cgroup-quota", "kept"),
    ]


@pytest.mark.parametrize(
    ("traits", "words", "reason", "steps"),
    [
        ({"offered": 900}, [], "offered", 1),
        ({}, ["--target", "900op/s"], "target", 1),
        ({}, ["--max-runs", "5"], "runs", 1),
        ({}, ["--max-time", "0.000001"], "time", 0),
        ({}, ["--exclude", "send-buffer,rps"], "held-back", 1),
        ({}, ["--include", "send-buffer"], "held-back", 0),
    ],
)
def test_it_says_why_it_stopped(simulate, capsys, traits, words, reason, steps):
    _, result = simulate(300, 1000, **traits).tune(capsys, "--yes", *words)
    assert (result["stop"]["reason"], len(result["steps"])) == (reason, steps)


def test_the_run_budget_is_never_exceeded(simulate, capsys):
    for budget in range(4, 16):
        machine = simulate(300, 1000, 3000, noise=0.1)
        machine.tune(capsys, "--yes", "--max-runs", str(budget))
        assert machine.count <= budget


def test_a_refused_generous_value_falls_back_to_the_proposed_one(simulate, capsys, monkeypatch):
    machine = simulate(quota=2000)

    def write(setting):
        if int(setting.value) > 20_000:
            raise host.SettingError(setting.command, "Invalid argument", "")
        machine.write(setting)

    monkeypatch.setattr(host, "write", write)
    _, result = machine.tune(capsys, "--yes")
    assert outcomes(result) == [("cgroup-quota", "refused"), ("cgroup-quota", "kept")]


def test_it_asks_before_each_change_and_names_a_policy(simulate, capsys, monkeypatch, tmp_path):
    (tmp_path / "answers").write_bytes(b"Y\r\nn\n")
    machine = simulate(300, 1000)
    with (tmp_path / "answers").open() as answers:
        monkeypatch.setattr(sys, "stdin", answers)
        _, result = machine.tune(capsys)
    assert (machine.said.count("[y/N]"), machine.said.count("someone's policy")) == (2, 1)
    assert {one.form for one in machine.writes} == {"quota-v1"}
    assert "you declined it" in result["stop"]["next"][0]


def test_no_answer_changes_nothing(simulate, capsys, monkeypatch):
    machine = simulate(300)
    with open(os.devnull) as answers:
        monkeypatch.setattr(sys, "stdin", answers)
        status, _ = machine.tune(capsys)
    assert (status, machine.writes, "Add --yes" in machine.said) == (2, [], True)


def test_the_interface_of_the_users_connection_is_spared(simulate, capsys, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "192.0.2.9 40000 192.0.2.5 22")
    machine = simulate(ring=1000)
    _, result = machine.tune(capsys, "--yes")
    assert (machine.writes, "--allow-ssh-interface" in result["stop"]["next"][0]) == ([], True)
    _, result = machine.tune(capsys, "--yes", "--allow-ssh-interface")
    assert outcomes(result) == [("larger-ring", "kept")]


def test_it_stops_no_process():
    fix = Finding("irq-affinity", "", "", "", reversible=True)
    fix.changes = [change("irqbalance", old="start", new="stop")]
    assert not Permission().allows(fix)


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("--yes", "a load after --"),
        ("--exclude rsp -- true", "Did you mean rps?"),
        ("--max-runs 2 -- true", "too few"),
        ("--max-time soon -- true", "not a time"),
        ("--max-p99 20 -- true", "not a bound"),
        ("-o / -- true", "not an empty folder"),
        ("-- no-such-load", "not found"),
    ],
)
def test_bad_usage(words, says):
    done = in_process("tune", *words.split())
    assert (done.returncode, says in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("content", ["", "[]", '{"narrows_tune": 1}', '{"narrows_tune": 2}'])
def test_a_damaged_index_is_named(tmp_path, content):
    (tmp_path / "tune.json").write_text(content)
    done = in_process("analyze", tmp_path)
    assert (done.returncode, "tune.json" in done.stderr) == (2, True), done.stderr
