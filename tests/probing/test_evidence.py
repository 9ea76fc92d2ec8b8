"""Experiments as evidence: recorded probes, and other results on their baselines."""

import json
import shutil
from dataclasses import replace

import pytest

import narrows
from lab.cases import cases_in
from narrows.cli import main
from narrows.model.errors import InputError
from narrows.model.experiments import Effect, Experiment, Probe
from narrows.reports.experiments import predictions
from support.places import FIXTURES
from support.reports import text_of

PROBES = FIXTURES / "probe"
PAGE_MISS_RATE = 2e10


@pytest.fixture(scope="module")
def runs():
    return {name: narrows.load(PROBES / name) for name in ("false-sharing", "stride", "chain")}


def made(kind, value, program=None, dose=0.4, margin=0.08, **more):
    effect = Effect(value, value * (1 - margin), value * (1 + margin))
    return Experiment(kind, program, dose, effect=effect, repeats=3, **more)


def with_results(run, *experiments, reach=1e7, later=None):
    probe = Probe(list(experiments), reach=reach, later_reach=later, page_miss_rate=PAGE_MISS_RATE)
    return narrows.diagnose(replace(run, probe=probe))


@pytest.mark.parametrize(
    ("folder", "name"), [("false-sharing", "false_sharing"), ("stride", "cache_miss_stride")]
)
def test_the_labs_cases_get_their_first_fix(runs, folder, name):
    case = next(one for one in cases_in() if one.name == name)
    assert case.mistakes("broken", narrows.diagnose(runs[folder])) == []


def test_a_recorded_stream_reaches_memory_with_no_neighbour_beside_it():
    found = narrows.to_json(narrows.diagnose(PROBES / "stream"))
    assert [one["kind"] for one in found["experiments"] if one["effect"]] == ["cache", "pause"]
    assert (found["busy_with"], found["verdict"]["kind"]) == ("bandwidth", "memory")
    assert "more cores" in found["findings"][0]["steps"][0]


def test_more_cpus_become_a_wrong_fix(runs):
    before, after = map(
        narrows.diagnose, (replace(runs["false-sharing"], probe=None), runs["false-sharing"])
    )
    assert "whether more CPUs would help" in narrows.to_json(before)["probe_would_settle"]
    assert "more-cpus" in [one.id for one in before.findings]
    assert "more-cpus" not in [one.id for one in after.findings]
    assert after.wrong_fixes[0].title == "More CPUs"
    assert narrows.to_json(after)["probe_would_settle"] is None


@pytest.mark.parametrize(
    ("memory", "cache", "kept", "reach", "busy_with", "kind"),
    [
        (0.99, 1.0, 1.0, 1e7, "computing", "thread"),
        (0.98, 1.0, 0.96, 2e9, "computing", "thread"),
        (0.6, 0.65, 0.65, 7e9, "bandwidth", "memory"),
        (0.3, 0.3, 0.97, 8e9, "cache", "thread"),
        (0.78, 0.82, 0.98, 8e9, "latency", "thread"),
        (1.0, 1.0, 1.0, 8e9, "latency", "thread"),
        (1.0, 1.0, 1.0, None, None, "thread"),  # huge pages hide its reach
        (0.95, 1.0, 0.65, 8e9, None, "thread"),  # it streams, and yet does not wait
    ],
)
def test_what_a_busy_thread_waits_for(runs, memory, cache, kept, reach, busy_with, kind):
    results = (made("memory", memory, neighbour_kept=kept), made("cache", cache))
    diagnosis = with_results(runs["stride"], *results, reach=reach)
    assert narrows.to_json(diagnosis)["busy_with"] == busy_with
    assert (diagnosis.verdict.kind, diagnosis.verdict.program) == (kind, "stride")
    first = diagnosis.findings[0].id
    assert (first == "data-locality") == (busy_with in ("cache", "latency"))
    assert (first == "less-memory-traffic") == (busy_with == "bandwidth")


@pytest.mark.parametrize(("reach", "busy_with"), [(6e9, "misses"), (2e9, None), (None, None)])
def test_misses_are_seen_where_no_neighbour_is_felt(runs, reach, busy_with):
    unmade = [Experiment(kind, skipped="not felt") for kind in ("memory", "cache")]
    diagnosis = with_results(runs["stride"], *unmade, made("pause", 0.6, "stride"), reach=reach)
    assert narrows.to_json(diagnosis)["busy_with"] == busy_with
    case = next(one for one in cases_in() if one.name == "cache_miss_stride")
    assert (case.mistakes("broken", diagnosis) == []) == bool(busy_with)


@pytest.mark.parametrize(
    ("cache", "margin", "reach", "later", "busy_with"),
    [
        (1.0, 0.2, 1e6, 0, "computing"),
        (0.98, 0.2, 2e9, 2e9, "computing"),
        (0.66, 0.2, 1e6, 0, "cache"),
        (0.9, 0.03, 1e6, 0, "computing"),  # any program must fetch its code and stack again
        (0.8, 0.2, 1e6, 0, None),
        (0.74, 0.2, 9e9, 7e9, "latency"),
        (0.89, 0.2, 7e9, 7e9, "bandwidth"),
        (0.89, 0.04, 7e9, 7e9, "bandwidth"),  # surely slower, but by too little
        (0.85, 0.2, 9e9, 7e9, "misses"),
        (0.89, 0.5, 7e9, 7e9, "misses"),
        (1.0, 0.2, 7e9, 0, "misses"),  # a stride
        (1.0, 0.2, None, None, None),
    ],
)
def test_the_cache_lost_in_pauses_tells_jobs_apart_with_no_spare_core(
    runs, cache, margin, reach, later, busy_with
):
    results = Experiment("memory", skipped="no core"), made("cache", cache, "stride", 0.6, margin)
    diagnosis = with_results(runs["stride"], *results, reach=reach, later=later)
    assert narrows.to_json(diagnosis)["busy_with"] == busy_with
    if busy_with == "bandwidth":
        assert (diagnosis.verdict.kind, diagnosis.verdict.confidence) == ("memory", "medium")


@pytest.mark.parametrize(("memory", "busy_with"), [(0.84, "bandwidth"), (1.0, "misses")])
def test_a_stream_is_doubted_only_if_it_surely_bore_the_neighbour(runs, memory, busy_with):
    results = made("memory", memory, neighbour_kept=0.88), made("cache", 0.99, "stride")
    diagnosis = with_results(runs["stride"], *results, reach=9e9, later=9e9)
    assert narrows.to_json(diagnosis)["busy_with"] == busy_with


def test_a_stream_that_gains_from_more_cpus_is_not_limited_by_memory(runs):
    results = made("cpus", 0.52, "counters", 0.5), made("cache", 0.95, "counters")
    diagnosis = with_results(runs["false-sharing"], *results, reach=7e9, later=7e9)
    assert diagnosis.verdict.kind == "cpu"


@pytest.mark.parametrize(("fewer", "busy_with"), [(0.52, "computing"), (0.8, None)])
def test_threads_are_said_to_compute_only_if_they_scale(runs, fewer, busy_with):
    results = made("cpus", fewer, "counters", 0.5), made("cache", 1.0, "counters")
    diagnosis = with_results(runs["false-sharing"], *results, reach=3e9, later=3e9)
    assert narrows.to_json(diagnosis)["busy_with"] == busy_with


def test_a_known_cost_is_cured_before_the_data_is_laid_out_anew(runs):
    run = runs["stride"]
    spots = [
        replace(one, symbol="lzma_mf_bt4_find", module="liblzma.so.5")
        for one in run.profile.hotspots
    ]
    compressing = replace(run, profile=replace(run.profile, hotspots=spots))
    diagnosis = with_results(compressing, made("cache", 0.71, "stride"), reach=7e9)
    assert narrows.to_json(diagnosis)["busy_with"] == "latency"
    assert diagnosis.findings[0].id == "hot-compression"


def test_a_short_job_is_judged_only_once_experiments_have_repeated_it(runs):
    run = runs["false-sharing"]
    short = replace(run, load_window=run.load_window._replace(end=run.load_window.start + 1.5))
    assert narrows.diagnose(short).findings[0].id == "false-sharing"
    assert "too short" in narrows.diagnose(replace(short, probe=Probe())).verdict.summary


def test_a_neighbour_that_alone_is_shown_to_slow_is_no_proof(runs):
    unsteady = made("memory", 0.9, margin=0.4, neighbour_kept=0.7)
    verdict = with_results(runs["stride"], unsteady, reach=9e9).verdict
    assert (verdict.kind, verdict.confidence) == ("memory", "medium")


@pytest.mark.parametrize(
    ("effect", "reach", "busy_with", "kind"),
    [
        (0.52, 1e7, None, "cpu"),
        (0.85, 1e7, None, "cpu"),  # as on two threads of one core
        (1.0, 1e7, "sharing", "cpu"),
        (1.0, 6e9, "bandwidth", "memory"),
    ],
)
def test_what_fewer_cpus_show(runs, effect, reach, busy_with, kind):
    fewer = made("cpus", effect, "counters", 0.5, margin=0.15)
    diagnosis = with_results(runs["false-sharing"], fewer, reach=reach)
    assert (narrows.to_json(diagnosis)["busy_with"], diagnosis.verdict.kind) == (busy_with, kind)


@pytest.mark.parametrize(
    ("fewer", "pause", "margin", "shares"),
    [
        (4.7, 0.81, 0.1, True),
        (1.4, 0.9, 0.1, True),
        (3.0, 1.02, 0.4, True),  # an unsure result does not outweigh a sure one
        (1.0, 0.9, 0.1, False),
        (1.4, 1.1, 0.1, False),  # it polls, and leaves its CPUs to the others either way
    ],
)
def test_threads_that_hinder_each_other_are_not_taken_to_poll(runs, fewer, pause, margin, shares):
    results = made("cpus", fewer, "counters", 0.5), made("pause", pause, "counters", 0.4, margin)
    diagnosis = with_results(runs["false-sharing"], *results)
    assert (diagnosis.verdict.kind == "cpu") == shares
    assert ("false-sharing" in [one.id for one in diagnosis.findings[:1]]) == shares


def test_a_pause_proves_a_thread_or_shows_that_it_polls(runs):
    def verdict(*effect, **more):
        return with_results(runs["stride"], made("pause", *effect, "stride", **more)).verdict

    assert "experiment" in [one.shows for one in verdict(0.6).measurements]
    unsure = verdict(0.8, margin=0.3)
    assert unsure.kind == "thread" and "experiment" not in [
        one.shows for one in unsure.measurements
    ]
    polling = with_results(runs["stride"], made("pause", 1.0, "stride"))
    assert polling.verdict.kind != "thread"
    assert any("polls" in one.why for one in polling.ruled_out)


def test_pauses_predict_the_gain_and_where_the_next_tier_stops_it(runs):
    speedups = narrows.to_json(narrows.diagnose(runs["chain"]))["speedups"]
    assert [one["program"] for one in speedups] == ["front", "front"]
    assert [one["gain"]["value"] for one in speedups] == pytest.approx([2767 / 1845] * 2, rel=0.1)


@pytest.mark.parametrize(("third_tier", "predicted"), [(0.05, 2), (0.15, 0), (0.4, 0)])
def test_no_gain_is_predicted_for_tiers_that_share_cpus(runs, third_tier, predicted):
    diagnosis = narrows.diagnose(runs["chain"])
    next(one for one in diagnosis.programs if one.name == "wrk").cpu = third_tier
    assert len(narrows.to_json(diagnosis)["speedups"]) == predicted
    assert sum("cannot be predicted" in one for one in predictions(diagnosis)) == 2 - predicted


@pytest.mark.parametrize("redact", [False, True])
def test_the_report_shows_the_experiments(tmp_path, redact):
    page = tmp_path / "report.html"
    assert (
        main(["report", str(PROBES / "false-sharing"), "-o", str(page), *["--redact"] * redact])
        == 0
    )
    text = text_of(page.read_text())
    assert "fewer CPUs 1.41 (1.27 to 1.57) Faster, in 3 runs" in text
    assert "Not made: the work leaves no core free" in text
    assert "shared cache line" in text
    assert ("With counters" in text) != redact


@pytest.mark.parametrize(
    "damage",
    [{"kind": "heat"}, {"dose": 1}, {"effect": {"value": 9, "low": 1, "high": 2}}, {"effect": "x"}],
)
def test_a_damaged_index_is_refused(tmp_path, damage):
    index = shutil.copytree(PROBES / "false-sharing", tmp_path / "copy") / "probe.json"
    content = json.loads(index.read_text())
    content["probe"]["experiments"][0] |= damage
    index.write_text(json.dumps(content))
    with pytest.raises(InputError, match="damaged"):
        narrows.load(index.parent)
