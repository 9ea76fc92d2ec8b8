"""What lengthened the tail of a paced load. Runs are simulated."""

import numpy as np
import pytest

import narrows
from narrows.analyzers.latency.moments import Moments
from narrows.model.errors import UsageError
from narrows.model.hops import Turns
from narrows.model.inventory import Cgroup, Process
from narrows.model.stalls import Rival
from support.hosts import server
from support.paced import (
    APP,
    BACKEND,
    EVERY_TWO_SECONDS,
    RATE,
    RIVAL,
    SECONDS,
    SERVICE,
    marks,
    paced_run,
    served,
    stalled_run,
)

STOPS = EVERY_TWO_SECONDS


def answer(run, bound=None):
    verdict = narrows.diagnose(run, max_latency=bound).verdict
    return verdict.objective, verdict.kind, verdict.program


def with_slow_ones(every, extra):
    calls = served()
    calls.seconds[::every] += extra
    return calls


@pytest.mark.parametrize(
    ("sign", "kind", "fix"),
    [
        ("gc", "gc", "shorter-pauses"),
        ("fork", "thread", "avoid-fork"),
        ("run", "thread", "unblock-loop"),
        ("call", "pool", "unblock-loop"),
        ("commit", "disk", "flush-aside"),
        ("disk", "disk", "disk-aside"),
        ("memory", "memory-capacity", "more-memory"),
        ("lock", "app-lock", "divide-lock"),
        ("retry", "app-lock", "find-polled-lock"),
    ],
)
def test_a_recurring_stall_is_named_unasked_with_the_percentile_after_its_fix(sign, kind, fix):
    result = narrows.diagnose(stalled_run(sign))
    verdict, first = result.verdict, result.findings[0]
    assert (verdict.objective, verdict.kind, verdict.program) == ("latency", kind, "app")
    assert (first.id, first.gain) == (fix, None)
    assert first.latency[0] <= SERVICE <= first.latency[1] <= 3 * first.latency[0]
    assert result.latency.tail[0].share > 0.75


def test_a_new_child_is_blamed_only_if_its_parents_children_serve():
    run = paced_run(served(STOPS), marks("start", STOPS))
    assert answer(run) == ("latency", "unknown", "app")
    master = 900
    run.inventory.processes[str(master)] = Process("app")
    run.inventory.processes[str(APP)].parent = master
    run.stalls.marks = marks("start", STOPS, master)
    assert narrows.diagnose(run).findings[0].id == "keep-workers"


def test_throttling_gets_a_larger_quota_that_can_be_tried():
    host = server()
    host.cgroups["/web"] = Cgroup(quota=0.02, period=0.1, directory="/sys/fs/cgroup/web")
    run = paced_run(served(STOPS), marks("throttle", STOPS, cgroup="/web"), host=host)
    first = narrows.diagnose(run).findings[0]
    assert (first.id, first.helps_now, first.reversible) == ("cgroup-quota", True, True)


@pytest.mark.parametrize(("weight", "kind"), [(9000, "cpu-contention"), (1, "unknown")])
def test_a_rival_is_named_unless_it_gives_way(weight, kind):
    rival = Rival("gzip", 0, "/cron", "/sys/fs/cgroup/cron/cpu.weight", weight)
    seen = marks("cpu", STOPS) + marks("rival", STOPS, RIVAL)
    result = narrows.diagnose(paced_run(served(STOPS), seen, rivals={str(RIVAL): rival}))
    assert result.verdict.kind == kind
    commands = [line for one in result.findings for line in one.commands]
    assert ("echo 1 > /sys/fs/cgroup/cron/cpu.weight" in commands) == (weight > 1)


def test_two_causes_share_the_excess_and_the_rest_is_unexplained():
    seen = marks("gc", STOPS[:3]) + marks("commit", STOPS[3:4])
    latency = narrows.to_json(narrows.diagnose(paced_run(served(STOPS), seen)))["latency"]
    shares = {one["cause"]: one["share"] for one in latency["tail"]}
    assert shares == pytest.approx({"gc": 0.6, "disk": 0.2}, abs=0.06)
    assert latency["unexplained"] == pytest.approx(1 - sum(shares.values()))


@pytest.mark.parametrize(
    "seen",
    [
        [],
        marks("commit", [(start + 1, length) for start, length in STOPS]),
        marks("call", [(0, SECONDS)]),
        marks("disk", [(start, 0.09) for start in np.arange(0, SECONDS, 0.1)]),
    ],
    ids=["nothing", "at other times", "an idle thread", "all the time"],
)
def test_stalls_that_nothing_seen_accounts_for_are_put_inside_the_program(seen):
    assert answer(paced_run(served(STOPS), seen)) == ("latency", "unknown", "app")


@pytest.mark.parametrize(
    "stops",
    [[], [(3.0, 0.15)], [(start, 0.008) for start in np.arange(0.1, SECONDS, 0.2)]],
    ids=["steady", "one hiccup", "short pauses"],
)
def test_a_healthy_run_is_not_blamed(stops):
    result = narrows.diagnose(stalled_run("gc", stops))
    assert (result.verdict.kind, result.verdict.objective) == ("none", "rate")
    assert narrows.to_json(result)["latency"]["tail"] == []


def test_one_long_stall_is_named_with_a_doubt():
    verdict = narrows.diagnose(stalled_run("commit", [(3.0, 0.8)])).verdict
    assert (verdict.kind, verdict.confidence) == ("disk", "medium")


@pytest.mark.parametrize(
    ("counter", "timeout", "kind"),
    [("Tcp.RetransSegs", 0.2, "loss"), ("TcpExt.ListenOverflows", 1.0, "connections")],
)
def test_lost_packets_must_match_the_slow_calls_in_length_and_number(counter, timeout, kind):
    def verdict(extra, lost):
        return answer(paced_run(with_slow_ones(40, extra), (), {"net.counter": {counter: lost}}))[1]

    assert verdict(timeout, RATE / 40) == kind
    assert verdict(timeout / 2, RATE / 40) != kind
    assert verdict(timeout, RATE / 4000) != kind


def test_the_tier_that_held_the_slow_calls_is_named():
    slow = with_slow_ones(30, 0.1)
    assert answer(paced_run(slow, onward=slow)) == ("latency", "dependency", "backend")
    assert answer(paced_run(slow, onward=served()))[1] != "dependency"
    stalled = served(STOPS)
    run = paced_run(stalled, marks("gc", STOPS, BACKEND), onward=stalled)
    assert answer(run) == ("latency", "gc", "backend")


def test_calls_that_met_only_the_end_of_a_callees_lock_are_not_taken_as_spared():
    stalled = served(STOPS, service=SERVICE / 10)
    result = narrows.diagnose(paced_run(stalled, onward=stalled))
    assert result.tail_cause.sign == "released together"
    assert result.tail_cause.after[1] < SERVICE


def test_bursts_are_named_only_when_asked():
    calls = served(starts=np.repeat(np.arange(0, SECONDS, 0.5), 100))
    run = paced_run(calls, app_cpu=0.2)
    assert answer(run) == ("rate", "none", None)
    assert answer(run, "20ms") == ("latency", "thread", "app")
    assert answer(run, "200ms") == ("latency", "none", None)


def test_a_bound_that_even_quick_calls_miss_goes_to_the_tier_that_holds_their_time():
    calls = served(STOPS)
    calls.seconds[:] = 0.08 + calls.seconds / 20
    onward = Turns(calls.starts, np.full(len(calls.starts), 0.079), calls.weights)
    run = paced_run(calls, marks("gc", STOPS), onward=onward)
    assert answer(run, "20ms") == ("latency", "dependency", "backend")


def test_quick_answers_to_a_part_of_the_load_do_not_meet_a_bound():
    assert answer(paced_run(served(), offered_operations_per_second=2 * RATE), "1s")[0] == "rate"


def test_without_single_calls_a_stall_is_matched_by_its_length():
    run = stalled_run("gc")
    run.turns = {}
    verdict = narrows.diagnose(run).verdict
    assert (verdict.kind, verdict.confidence) == ("gc", "medium")


def test_a_tool_whose_clients_all_waited_is_said_to_hide_the_tail():
    stops = [(2.0, 0.3), (6.0, 0.3)]
    starts = np.arange(0, SECONDS, 1 / RATE)
    for at, length in stops:
        starts = starts[(starts < at + 0.01) | (starts > at + length)]
    load = {"tool": "hey", "in_flight": 2, "offered_operations_per_second": RATE}
    result = narrows.diagnose(paced_run(served(stops, starts), marks("gc", stops), **load))
    truth = np.quantile(served(stops).seconds, 0.99)
    assert result.latency.figures["p99"] < 0.01
    assert result.latency.corrected == pytest.approx(truth, rel=0.2)
    assert result.verdict.kind == "gc"
    assert any(warning.startswith("hey hid the tail") for warning in result.warnings)
    load |= {"tool": "wrk2", "latency_p99": truth}
    honest = narrows.diagnose(paced_run(served(stops, starts), marks("gc", stops), **load))
    assert (honest.verdict.confidence, honest.latency.corrected) == ("high", None)


def test_a_loss_before_the_server_is_found_from_the_tools_percentile():
    lost = {"net.counter": {"Tcp.RetransSegs": RATE / 40}}
    verdict = narrows.diagnose(paced_run(served(), (), lost, latency_p99=0.205)).verdict
    assert (verdict.kind, verdict.confidence) == ("loss", "medium")


def test_a_forks_wait_for_its_childs_exec_is_part_of_it():
    seen = marks("fork", [(at, 0.03) for at, _ in STOPS])
    seen += marks("call", [(at + 0.03, 0.07) for at, _ in STOPS])
    assert answer(paced_run(served(STOPS), seen))[1] == "thread"


def test_random_arrivals_queue_for_the_one_cpu_that_a_server_may_use():
    starts = np.sort(np.random.default_rng(1).uniform(0, SECONDS, RATE * SECONDS))
    run = paced_run(served(starts=starts, service=0.0043), app_cpu=0.86)
    run.inventory.threads[str(APP)].affinity = [0]
    result = narrows.diagnose(run)
    assert (result.verdict.objective, result.tail_cause.sign) == ("latency", "high use")


@pytest.mark.parametrize("used", [0.8, 0.86, 0.92])
def test_the_forecast_at_high_use_holds_for_a_second_cpu(used):
    starts = np.sort(np.random.default_rng(2).uniform(0, SECONDS, RATE * SECONDS))
    service = used / RATE
    run = paced_run(served(starts=starts, service=service), app_cpu=used)
    run.inventory.threads[str(APP)].affinity = [0]
    shared = [served(starts=starts[turn::2], service=service).seconds for turn in (0, 1)]
    low, high = narrows.diagnose(run).tail_cause.after
    assert low <= np.quantile(shared, 0.99) <= high


def test_a_tool_that_fell_behind_with_idle_clients_is_warned_of():
    load = {"tool": "hey", "in_flight": 50, "offered_operations_per_second": 2 * RATE}
    warnings = narrows.diagnose(paced_run(served(), **load)).warnings
    assert any(warning.startswith("hey did not keep its rate") for warning in warnings)


def test_a_long_task_is_told_from_the_bursts_that_meet_it():
    stops = [(2.98, 0.15), (4.98, 0.15), (7.98, 0.15)]
    calls = served(stops, np.repeat(np.arange(0, SECONDS, 0.5), 50), service=0.0002)
    result = narrows.diagnose(paced_run(calls, marks("run", stops, tid=APP), app_cpu=0.25))
    assert result.tail_cause.sign == "run"


@pytest.mark.parametrize("bound", ["50", "p42=1ms", "0ms"])
def test_a_bad_bound_is_refused(bound):
    with pytest.raises(UsageError, match="not a latency"):
        narrows.diagnose(stalled_run(), max_latency=bound)


def test_a_bound_needs_a_latency():
    run = paced_run(served(), latency=None, latency_p50=None, latency_p99=None)
    run.turns = {}
    del run.tables["hop.calls_within"], run.tables["hop.latency"]
    with pytest.raises(UsageError, match="no latency"):
        narrows.diagnose(run, max_latency="5ms")


def test_overlap_agrees_with_counting_on_a_grid():
    dice = np.random.default_rng(24)
    for _ in range(50):
        starts, lengths = dice.integers(0, 80, 12), dice.integers(1, 20, 12)
        covered = np.zeros(100)
        for start, length in zip(starts[:6], lengths[:6], strict=True):
            covered[start : start + length] = 1
        ends = starts + lengths
        found = Moments(starts[:6], ends[:6], lengths[:6]).overlap(starts[6:], ends[6:])
        expected = [covered[a:b].sum() for a, b in zip(starts[6:], ends[6:], strict=True)]
        assert found == pytest.approx(expected)
