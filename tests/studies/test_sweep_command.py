import json
import os
import shutil
import signal
import subprocess

import pytest

from narrows.model.errors import InputError, UsageError
from narrows.parsers.sweep import find_sweep
from narrows.sweeping.arguments import fill, make_plan
from narrows.sweeping.folder import open_folder
from support.places import NARROWS, in_process, narrows
from support.ssh_lab import wait_for

LOAD = (
    "echo {n} >> log; [ -e broken{n} ] && { echo no route >&2; exit 4; }; "
    "[ -e hang{n} ] && { touch hanging; exec sleep 60; }; sleep 0.15; echo {n}00 requests/s"
)


def words(*options):
    return ["sweep", "-i", "0.05", "-o", "out", *options, "--", "sh", "-c", LOAD]


def sweep(folder, *options):
    return narrows(*words(*options), cwd=folder)


def log(folder):
    return "".join((folder / "log").read_text().split())


def rates(*paths):
    points = find_sweep(paths).points
    return [[run.load.operations_per_second for run in point.runs] for point in points]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    done = sweep(folder, "--vary", "n=1,2", "--repeat", "2", "--warmup", "1")
    assert done.returncode == 0, done.stderr
    return folder, done


@pytest.mark.live
def test_repeats_go_round_the_points_after_one_warm_up_each(finished):
    folder, done = finished
    assert log(folder) == "112212"
    assert done.stdout == ""
    assert "[4/4] n=2, run 2 (about " in done.stderr
    assert rates(folder / "out") == [[100, 100], [200, 200]]


@pytest.mark.live
def test_the_sweep_is_read_from_an_archive_its_index_or_its_captures_alone(finished, tmp_path):
    out = finished[0] / "out"
    expected = [[100, 100], [200, 200]]
    assert rates(shutil.make_archive(tmp_path / "sent", "gztar", out.parent, "out")) == expected
    assert rates(out / "sweep.json") == expected
    assert rates(*sorted(out.glob("*.narrows"))) == expected
    assert find_sweep([out / "n=1.run1.narrows"]) is None


@pytest.mark.live
def test_a_lost_or_ruined_capture_costs_only_its_own_run(finished, tmp_path):
    out = shutil.copytree(finished[0] / "out", tmp_path / "out")
    (out / "n=1.run1.narrows").unlink()
    (out / "n=2.run2.narrows").write_bytes(b"")
    assert rates(out) == [[100], [200]]
    assert "missing" in find_sweep([out]).points[0].failures[0]


@pytest.mark.live
def test_two_sweeps_are_not_mixed(finished, tmp_path):
    for name in "ab":
        shutil.copytree(finished[0] / "out", tmp_path / name)
    with pytest.raises(InputError, match="more than one sweep"):
        find_sweep([tmp_path])


@pytest.mark.live
def test_a_failed_point_is_survived_reported_and_tried_again(tmp_path):
    (tmp_path / "broken2").touch()
    done = sweep(tmp_path, "--vary", "n=1,2,3")
    assert done.returncode == 0
    assert "status 4 (no route)" in done.stderr
    result = json.loads(in_process("analyze", tmp_path / "out", "--json").stdout)
    assert [point["throughput"]["value"] for point in result["points"]] == [100, None, 300]
    assert any("n=2" in text and "no route" in text for text in result["warnings"])
    (tmp_path / "broken2").unlink()
    refused = sweep(tmp_path, "--vary", "n=1,2,3")
    assert refused.returncode == 2
    assert "--resume" in refused.stderr
    assert sweep(tmp_path, "--vary", "n=1,2,3,4", "--resume").returncode == 0
    assert log(tmp_path) == "12324"
    assert rates(tmp_path / "out") == [[100], [200], [300], [400]]


@pytest.mark.live
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_it_resumes_where_it_was_stopped(tmp_path, number):
    (tmp_path / "hang2").touch()
    command = [*NARROWS, *words("--vary", "n=1,2,3")]
    with subprocess.Popen(command, cwd=tmp_path, start_new_session=True) as running:
        wait_for((tmp_path / "hanging").exists)
        os.killpg(running.pid, number)
    assert running.returncode in (130, -signal.SIGKILL)
    assert rates(tmp_path / "out") == [[100], [], []]
    assert "unfinished" in find_sweep([tmp_path / "out"]).warnings[0]
    (tmp_path / "hang2").unlink()
    assert "Resuming: 1 of 3" in sweep(tmp_path, "--vary", "n=1,2,3").stderr
    assert log(tmp_path) == "1223"
    assert len(list((tmp_path / "out").iterdir())) == 4


@pytest.mark.live
def test_a_hung_load_is_ended_and_a_sweep_with_no_good_run_fails(tmp_path):
    (tmp_path / "hang1").touch()
    done = sweep(tmp_path, "--vary", "n=1", "--timeout", "0.3")
    assert done.returncode == 1
    assert "--timeout" in done.stderr
    with pytest.raises(InputError, match="no run of this sweep can be used"):
        find_sweep([tmp_path / "out"])


@pytest.mark.parametrize(
    ("varied", "load", "told"),
    [
        (["n=1"], [], "no load"),
        ([], ["true"], "nothing to vary"),
        (["n"], ["{n}"], "not NAME="),
        (["n=1,,2"], ["{n}"], "empty or repeated"),
        (["n=1,1"], ["{n}"], "empty or repeated"),
        (["n=1", "n=2"], ["{n}"], "twice"),
        (["conns=1"], ["{con}"], "does not use it"),
        ([f"{name}=1,2,3,4,5,6,7" for name in "abcde"], ["{a}{b}{c}{d}{e}"], "limit"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused(varied, load, told):
    with pytest.raises(UsageError, match=told):
        make_plan(varied, 1, load, [])


def test_only_the_sweeps_own_placeholders_are_filled():
    load = ["-P{a}", "${a}", "{print $1}", '{"x":{b}}', "{c}"]
    filled = ["-P{b}", "${a}", "{print $1}", '{"x":x y}', "{c}"]
    assert fill(load, {"a": "{b}", "b": "x y"}) == filled
    assert make_plan([r"cpus=0\,1,2"], 1, ["{cpus}"], []).vary == {"cpus": ["0,1", "2"]}


def test_values_cannot_steer_a_capture_out_of_the_folder_or_onto_another(tmp_path):
    plan = make_plan(["path=../a,.._a,../A"], 1, ["{path}"], [])
    with open_folder(tmp_path, plan, force=False) as folder:
        names = [folder.begin(point, 1).capture for point in plan.points()]
    assert len({name.lower() for name in names}) == 3
    assert not any("/" in name for name in names)


def test_another_sweeps_folder_needs_force_which_removes_only_its_captures(tmp_path):
    with open_folder(tmp_path, make_plan(["n=1"], 1, ["a", "{n}"], []), False) as folder:
        (tmp_path / folder.begin({"n": "1"}, 1).capture).touch()
        with (
            pytest.raises(UsageError, match="is running"),
            open_folder(tmp_path, folder.plan, True),
        ):
            pass
    (tmp_path / "notes.txt").touch()
    other = make_plan(["n=1"], 1, ["b", "{n}"], [])
    with pytest.raises(UsageError, match="another load"), open_folder(tmp_path, other, False):
        pass
    with open_folder(tmp_path, other, True):
        assert sorted(os.listdir(tmp_path)) == ["notes.txt", "sweep.json"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-30],
        lambda text: text.replace("n=1.run1", "../n=1.run1"),
        lambda text: text.replace('"repeat": 1', '"repeat": 1e99', 1),
        lambda text: text.replace('"n": "1"', '"n": 1'),
        lambda text: text.replace('"narrows_sweep": 1', '"narrows_sweep": 2'),
    ],
)
def test_a_damaged_index_is_a_clear_error(tmp_path, damage):
    with open_folder(tmp_path, make_plan(["n=1"], 1, ["{n}"], []), False) as folder:
        folder.begin({"n": "1"}, 1)
    index = tmp_path / "sweep.json"
    index.write_text(damage(index.read_text()))
    with pytest.raises(InputError, match=r"damaged|newer"):
        find_sweep([tmp_path])
