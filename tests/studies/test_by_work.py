"""Comparisons and sweeps judge by the work that succeeded."""

import json

import pytest

from narrows.analyzers.diagnosis import JOB, Station, Work
from narrows.analyzers.studies.comparison import compare
from narrows.analyzers.studies.comparison.gate import shortfalls
from narrows.model.workload import Load
from support.places import in_process
from support.studies import diagnosis


def wrk(rate, failed=0.0, p99=5.0):
    errors = f"  Non-2xx or 3xx responses: {round(rate * failed * 10)}\n" if failed else ""
    return (
        "Running 10s test @ http://server/\n  1 threads and 8 connections\n"
        f"  Latency Distribution\n     50%    1.00ms\n     99%    {p99:.2f}ms\n"
        f"  {rate * 10} requests in 10.00s, {rate * 10}.00KB read\n{errors}"
        f"Requests/sec: {rate}.00\nTransfer/sec: {rate}.00KB\n"
    )


def gate(tmp_path, before, after):
    for name, text in (("before", before), ("after", after)):
        (tmp_path / name).write_text(text)
    done = in_process(
        "compare", tmp_path / "before", tmp_path / "after", "--json", "--fail-below", 0.8
    )
    return done.returncode, json.loads(done.stdout), done.stderr


def test_a_run_that_got_faster_by_failing_is_worse(tmp_path):
    status, result, said = gate(tmp_path, wrk(1000), wrk(4000, failed=0.5, p99=1))
    assert (status, result["work"]["outcome"], result["work_ratio"]) == (1, "worse", 2)
    assert "failed rose from 0% to 50%" in said
    assert (result["work"]["unit"], result["throughput"]["unit"]) == ("request/s", "bit/s")
    assert "better" not in [c["outcome"] for c in result["changes"] if "latency" in c["name"]]


def test_ending_the_failures_passes_though_the_printed_rate_falls(tmp_path):
    status, result, _ = gate(tmp_path, wrk(9000, failed=0.9), wrk(3000))
    assert (status, result["work"]["outcome"]) == (0, "better")
    assert result["failed"] == {"before": pytest.approx(0.9), "after": 0}


def job(seconds, failed=0.0):
    return diagnosis(None, work=Work((1 - failed) / seconds, JOB, "make", failed, seconds=seconds))


def test_a_job_is_judged_by_its_elapsed_time():
    faster = compare(job(20), job(10))
    assert (faster.work_ratio, faster.throughput_ratio) == (2, None)
    assert "20 s elapsed → 10 s elapsed" in faster.summary
    assert not shortfalls(faster, 0.8)
    assert shortfalls(compare(job(10), job(20)), 0.8)
    assert shortfalls(compare(job(10), job(1, failed=1)), 0.8)
    assert shortfalls(compare(job(1, failed=1), job(1, failed=1)), 0.8)


def test_a_load_that_died_does_not_pass_on_the_interfaces_count():
    before = diagnosis(1e6, work=Work(100, "request/s"))
    after = diagnosis(1e6, load=Load(tool="wrk", exit_status=1))
    assert "gave no result" in shortfalls(compare(before, after), 0.8)[0]


def test_resources_are_matched_by_id_and_not_by_their_wording():
    def run(*threads):
        made = [Station("thread", w, used, 1, "share", "", id=key) for key, w, used in threads]
        return diagnosis(1e9, resources=made)

    before = run(("a", "first", 0.9), ("b", "second", 0.2))
    after = run(("b", "first", 0.3), ("a", "renamed", 0.5))
    pairs = [(pair.id, pair.before, pair.after) for pair in compare(before, after).resources]
    assert pairs == [("a", 0.9, 0.5), ("b", 0.2, 0.3)]


@pytest.fixture
def levels(tmp_path):
    points = {1: wrk(1000, p99=2), 8: wrk(5000, p99=9), 64: wrk(6000, p99=80)}
    for conns, text in (points | {512: wrk(20000, failed=0.5, p99=3)}).items():
        (tmp_path / f"conns={conns}.txt").write_text(text)
    return tmp_path


def test_a_sweep_names_the_highest_rate_within_a_latency(levels):
    result = json.loads(in_process("analyze", levels, "--json", "--max-latency", "10ms").stdout)
    points, goal = result["points"], result["latency_goal"]
    assert points[result["best"]]["parameters"] == {"conns": "64"}
    assert (goal["statistic"], goal["rate"]) == ("p99", 5000)
    chosen = points[goal["point"]]
    assert chosen["work"]["latency"] == pytest.approx({"p50": 0.001, "p99": 0.009})
    assert (chosen["work"]["unit"], chosen["throughput"]["unit"]) == ("request/s", "bit/s")
    assert "More succeeded at conns=512" in result["summary"]


@pytest.mark.parametrize(
    ("goal", "status", "told"),
    [
        ("1ms", 0, "No point has a 99th percentile of 1 ms or less"),
        ("p90=5ms", 0, "the load printed only p99, p50"),
        ("50", 2, "Give a time with its unit"),
    ],
)
def test_a_latency_that_cannot_be_met_or_judged_is_explained(levels, goal, status, told):
    done = in_process("analyze", levels, "--max-latency", goal)
    assert done.returncode == status
    assert told in " ".join((done.stdout + done.stderr).split())
