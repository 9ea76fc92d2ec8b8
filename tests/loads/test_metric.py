"""--metric and --under-test, from the flag to the diagnosis."""

import json

import pytest

import narrows as api
from narrows.model.errors import UsageError
from narrows.parsers.work.metric import metric_load
from support.places import FIXTURES, in_process, narrows

SAID = "warming up: 10 orders/s\nprocessed 1,250.5 orders/s in 3 batches\n"


@pytest.mark.parametrize(
    ("pattern", "text", "rate", "warned"),
    [
        (r"rate: (\S+)", "rate: 12.5k\n", 12500, False),
        (r"rate: (\S+)", "rate: 12,5\n", 12.5, False),
        (r"rate: (\S+)", "rate: 1.250\n", 1.25, False),
        (r"rate: (\S+)", "rate: 1,250\n", 1250, True),
        (r"rate: (.*)", "rate: 1 250 messages\n", 1250, False),
        (r"rate: (.*)", "rate: 3 MB/s\n", 3e6, False),
        (r"rate: (\S+)", "rate: 2e3\nrate: n/a\n", 2000, False),
        (r"^\d+ done$", "7 done\n", 7, False),
        (r"a=(\d+)|b=(\d+)", "b=4\n", 4, False),
        (r"(\S+) orders/s", SAID, 1250.5, True),
    ],
)
def test_the_number_is_read_as_loads_print_it(pattern, text, rate, warned):
    warnings = []
    assert metric_load(pattern, text, None, warnings.append).operations_per_second == rate
    assert bool(warnings) == warned


def work_of(*words):
    done = in_process("analyze", *words, "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    return result["work"], result["warnings"]


@pytest.mark.live
def test_a_stored_pattern_applies_until_another_replaces_it(tmp_path):
    words = ("--repeat", 2, "--metric", r"nothing (\d+)", "--under-test", "printf")
    assert narrows("sweep", *words, "-o", tmp_path / "s", "--", "printf", SAID).returncode == 0
    capture, _ = (tmp_path / "s").glob("*.narrows")
    run = api.load(capture)
    assert (run.metric, run.under_test) == (r"nothing (\d+)", ["printf"])
    assert any("matches no number" in text for text in run.warnings)
    assert api.diagnose(run).work.unit != "job/s"

    work, warnings = work_of(capture, "--metric", r"processed (\S+)")
    assert (work["rate"], work["unit"], work["source"]) == (1250.5, "op/s", "--metric")
    assert not any("--metric" in text for text in warnings)

    done = in_process("analyze", tmp_path / "s", "--metric", r"sold (\d+)")
    assert done.returncode == 2
    assert "its last line with a figure is: processed 1,250.5" in done.stderr


def test_the_api_refuses_a_pattern_that_is_broken_or_matches_nothing():
    for pattern, told in (("(", "not a pattern"), (r"sold (\d+)", "matches no number")):
        with pytest.raises(UsageError, match=told):
            api.load(FIXTURES / "loads" / "wrk.txt", metric=pattern)


def test_a_pattern_reads_text_that_no_format_knows_and_overrides_one_that_does(tmp_path):
    (tmp_path / "load.log").write_text(SAID)
    assert work_of(tmp_path / "load.log", "--metric", r"processed (\S+)")[0]["rate"] == 1250.5
    run = api.load(FIXTURES / "loads" / "sysbench-oltp.txt", metric=r"queries: .*\((\S+) per")
    work = api.diagnose(run).work
    assert (work.rate, work.unit, work.in_flight) == (214.32, "op/s", None)

    done = in_process("analyze", tmp_path / "load.log", "--metric", r"sold (\d+)")
    assert done.returncode == 2
    assert "matches no number" in done.stderr


def test_a_pattern_reads_every_point_of_a_sweep(tmp_path):
    for count in (1, 2):
        (tmp_path / f"threads={count}.log").write_text(f"sold {count}00 a second\n")
    result = json.loads(in_process("analyze", tmp_path, "--metric", r"sold (\d+)", "--json").stdout)
    assert [point["work"]["rate"] for point in result["points"]] == [100, 200]
