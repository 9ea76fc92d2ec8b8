"""Pools, dependencies and locks, as the calls between programs show them. Runs are simulated."""

import numpy as np
import pytest

import narrows
from narrows.analyzers.diagnosis import Saturation
from narrows.analyzers.evidence import Evidence, doubt, objection
from narrows.analyzers.solve.confidence import confidence_of
from narrows.model.hops import Hop
from narrows.model.inventory import Process, Thread
from narrows.model.table import Window
from support.hops import hop
from support.hosts import diagnosed, everywhere, joined, server
from support.programs import programs, requests, waiting

CLIENT, APP, BACKEND = 1000, 1001, 1002
RATE = 400


def stack(first=None, last=None, *parts, app_cpu=0.1, backend_cpu=0.1, cpu=None, **fields):
    """wrk calls app, which calls backend if `last` describes that hop."""
    host, first = fields.pop("host", None) or server(), {"in_flight": 64, **(first or {})}
    load = fields.pop("load", requests(RATE, in_flight=first["in_flight"]))
    series = programs(
        host,
        ("wrk", 0.02, Process(in_load=load is not None, calls=[APP])),
        ("app", app_cpu, Process(calls=[BACKEND] if last else [])),
        ("backend", backend_cpu, Process() if last else None),
    )
    hops = [hop(host, CLIENT, APP, **{"rate": RATE, **first})]
    hops += [hop(host, APP, BACKEND, **{"rate": RATE, **last})] if last else []
    return diagnosed(host, series, *hops, *parts, cpu=cpu, load=load, **fields)


def answer(result):
    verdict = result.verdict
    return verdict.kind, verdict.program, verdict.subject.variant


@pytest.mark.parametrize(
    ("first", "last", "variant", "fix"),
    [
        ({}, {"in_flight": 4}, "connections", "connection pool"),
        ({"unread": 60}, {"in_flight": 4}, "workers", "worker threads"),
        ({"unread": 60}, None, "workers", "worker threads"),
        ({"unread": 48}, {"in_flight": 4}, "connections", "connection pool"),
        ({}, {"in_flight": 4, "connections": 64}, "inside", "semaphore"),
        ({}, {"in_flight": 1}, "serial", "out of the lock"),
        ({"unread": 32}, {"in_flight": 1}, "blocked", "event loop"),
    ],
)
def test_a_cap_with_a_queue_behind_it_is_a_pool(first, last, variant, fix):
    result = stack(first, last)
    assert (*answer(result), result.verdict.confidence) == ("pool", "app", variant, "high")
    assert fix in result.findings[0].steps[0]


def chain(*addresses, back=False):
    """wrk calls a row of JVMs. Each has 64 calls in hand, but the last is given only 4."""
    host, pids = server(), range(APP, APP + len(addresses))
    listed = [("java", 0.1, Process(calls=[pid + 1] * (pid < pids[-1]))) for pid in pids]
    series = programs(host, ("wrk", 0.02, Process(in_load=True, calls=[APP])), *listed)
    hops = [
        hop(host, pid - 1, pid, address, rate=RATE, in_flight=4 if pid == pids[-1] else 64)
        for pid, address in zip(pids, addresses, strict=True)
    ]
    hops += [hop(host, pids[-1], APP, "127.0.0.1:7000", rate=1, in_flight=0.01)] if back else []
    return diagnosed(host, series, *hops, load=requests(RATE, in_flight=64))


@pytest.mark.parametrize(
    ("addresses", "names"),
    [
        (["127.0.0.1:8080", "127.0.0.1:8081"], ["java", "java:8081"]),
        (["127.0.0.1:80", "[::1]:81", "127.0.0.1:82"], ["java", "java:81", "java:82"]),
        (["10.0.0.2:80", "10.0.0.3:80", "10.0.0.4:80"], ["java", "java:80", "java:10.0.0.4:80"]),
    ],
)
def test_services_of_one_name_that_call_each_other_are_tiers(addresses, names):
    result = chain(*addresses)
    assert [one.callee for one in result.hops] == [f"program:{name}" for name in names]
    assert answer(result) == ("pool", names[-2], "connections")
    assert "`maximumPoolSize`" in result.findings[0].steps[0]


def test_a_callee_that_calls_back_leaves_the_first_tier_its_name():
    result = chain("127.0.0.1:8080", "127.0.0.1:8081", back=True)
    assert {one.name for one in result.programs} == {"wrk", "java", "java:8081"}


def test_a_pool_gains_by_littles_law_until_the_next_limit():
    roomy = stack({}, {"in_flight": 4}, app_cpu=0.01, backend_cpu=0.01, cpu={"user": {0: 0.04}})
    assert "from 4 to 64" in roomy.findings[0].steps[0]
    assert roomy.findings[0].gain[0] < 16 <= roomy.findings[0].gain[1]
    tight = stack({}, {"in_flight": 4}, backend_cpu=0.5)
    assert tight.findings[0].gain[0] < 2 < tight.findings[0].gain[1] < 3


def test_hops_and_the_time_by_tier_are_in_the_json():
    document = narrows.to_json(stack({}, {"in_flight": 4, "rate": 2 * RATE}))
    last = document["hops"][1]
    assert (last["from"], last["to"]) == ("program:app", "program:backend")
    assert (last["cap"], last["per_operation"], document["hops"][0]["cap"]) == (4, 2, None)
    assert last["latency"]["mean"] == pytest.approx(0.005)
    times = {
        (part["program"], part["cause"]): part["seconds"] for part in document["time_per_operation"]
    }
    assert times == pytest.approx({("app", "queue"): 0.15, ("backend", "inside"): 0.01})


def test_a_full_callee_explains_the_pool_in_front_of_it():
    busy = {"user": everywhere(0.99)}
    result = stack({"unread": 56}, {"in_flight": 8}, backend_cpu=7.7, cpu=busy)
    assert answer(result)[:2] == ("cpu", "backend")


def test_the_innermost_of_two_pools_is_the_limit():
    result = stack({"unread": 48}, {"in_flight": 16, "unread": 14})
    assert answer(result) == ("pool", "backend", "workers")


def test_calls_that_pass_straight_through_wait_for_a_dependency():
    result = stack({}, {"in_flight": 63.8})
    assert answer(result)[:2] == ("dependency", "backend")
    assert result.findings[0].id == "faster-dependency"


def test_a_number_in_flight_that_thins_out_is_no_cap():
    spread = {0: 0.05, 1: 0.15, 2: 0.22, 3: 0.22, 4: 0.17, 5: 0.1, 6: 0.05, 7: 0.03, 8: 0.01}
    result = stack({}, {"in_flight": 3, "spread": spread})
    assert answer(result)[:2] == ("unknown", "app")
    assert "inside app" in result.verdict.summary


def first_calls(quickest):
    """The first calls of 64 clients take 1, 2, ... times `quickest`, up to 160 ms."""
    start = np.eye(10)[0]
    steps = np.arange(quickest, 0.159, quickest)
    return {
        **{float(step): start * 64 * quickest / 0.16 for step in steps},
        0.16: RATE,
        1e-4: start * 64,
    }


@pytest.mark.parametrize(
    ("quickest", "kind", "cap"),
    [(0.0025, "pool", 1), (0.02, "pool", 8), (0.16, "dependency", None)],
)
def test_the_first_calls_tell_a_queue_inside_from_the_servers_own_time(quickest, kind, cap):
    result = stack({"latencies": first_calls(quickest)}, load_window=Window(1, 10))
    assert (result.verdict.kind, result.hops[0].cap) == (kind, cap)
    assert result.verdict.confidence == ("medium" if cap else "high")


def test_a_round_rate_alone_is_only_a_hint_of_a_limiter():
    result = stack({"latencies": first_calls(0.02)}, load_window=Window(1, 10))
    assert result.verdict.kind == "pool"
    assert any("400 calls a second, so look for a rate limit" in s for s in result.verdict.evidence)


def test_many_threads_that_share_one_cpus_worth_take_turns():
    host = server()
    host.threads |= {str(2000 + n): Thread("worker", APP, "app") for n in range(8)}
    threads = {"thread.cpu": {APP: 0.05, **{2000 + n: 0.12 for n in range(8)}}}
    result = stack(
        {"unread": 48}, None, threads, waiting(APP, running=1, futex=15), host=host, app_cpu=1
    )
    assert answer(result)[:2] == ("app-lock", "app")


def test_a_full_thread_in_a_program_that_holds_no_calls_only_polls():
    result = stack(
        {}, {"in_flight": 63.8}, app_cpu=0.99, cpu={"user": {0: 0.99}}, load_window=Window(0, 10)
    )
    assert answer(result)[:2] == ("dependency", "backend")


def test_many_calls_for_each_request_come_before_more_cpus():
    last = {"in_flight": 2, "rate": 50 * RATE}
    result = stack({}, last, app_cpu=4, backend_cpu=3.8, cpu={"user": everywhere(0.99)})
    assert (result.verdict.kind, result.findings[0].id) == ("cpu", "batch-calls")


def test_with_no_load_the_first_hop_is_the_work():
    result = stack({}, {"in_flight": 4}, load=None)
    assert (result.work.rate, result.work.unit) == (RATE, "request/s")
    assert answer(result)[:2] == ("pool", "app")


def test_a_service_whose_clients_ask_for_little_has_no_limit():
    light = {"in_flight": 0.7, "spread": {0: 0.5, 1: 0.35, 2: 0.12, 3: 0.03}}
    assert stack(light, light, load=None).verdict.kind == "none"


def test_calls_that_cannot_be_told_apart_give_no_figure():
    host = server()
    series = programs(
        host, ("wrk", 0.02, Process(in_load=True, calls=[APP])), ("app", 0.1, Process())
    )
    series = joined(series, hop(host, CLIENT, APP, rate=RATE, in_flight=64, unread=60))
    next(iter(host.hops.values())).untimed = "requests are pipelined"
    result = diagnosed(host, series, load=requests(RATE, in_flight=64))
    assert (result.verdict.kind, result.hops[0].rate) == ("unknown", None)


USE, QUEUE = Evidence("ceiling", "", "cpu.idle"), Evidence("queue", "", "thread.wait")


@pytest.mark.parametrize(
    ("evidence", "saturation", "confidence"),
    [
        ([USE, QUEUE], Saturation.FULL, "high"),
        ([Evidence("set ceiling", "", "qdisc.bytes")], Saturation.FULL, "high"),
        ([Evidence("experiment", ""), doubt("")], Saturation.NEAR, "high"),
        ([USE], Saturation.FULL, "medium"),
        ([USE, Evidence("queue", "", "cpu.idle")], Saturation.FULL, "medium"),
        ([USE, Evidence("queue", "", "process.time", basis="inferred")], Saturation.FULL, "medium"),
        ([USE, QUEUE, doubt("")], Saturation.FULL, "medium"),
        ([USE, QUEUE], Saturation.PARTLY, "medium"),
        ([USE, QUEUE], Saturation.NEAR, "medium"),
        ([USE], Saturation.NEAR, "low"),
        ([USE, QUEUE, objection("")], Saturation.FULL, "low"),
        ([Evidence("ceiling", "", basis="inferred")], Saturation.FULL, "low"),
    ],
)
def test_confidence_is_earned(evidence, saturation, confidence):
    assert confidence_of(evidence, saturation) == confidence


def test_a_pools_advice_says_how_far_the_load_could_take_it():
    steps = stack({}, {"in_flight": 4}, backend_cpu=0.2).findings[0].steps
    assert "can use up to 64." in steps[-1]


@pytest.mark.parametrize(
    ("opened", "calls", "app_cpu", "first"),
    [
        (20_000, 20_000, 4, "keep-alive"),
        (400, 1200, 4, "keep-alive"),  # a login's turns make each connection dear
        (400, 400, 4, None),
        (400, 1200, 0.2, None),
    ],
)
def test_new_connections_are_blamed_only_where_they_can_cost_much(opened, calls, app_cpu, first):
    result = stack(
        {"rate": calls, "opened": opened},
        {"in_flight": 8, "rate": opened, "spread": dict.fromkeys(range(17), 1 / 17)},
        app_cpu=app_cpu,
        backend_cpu=7.8 - app_cpu,
        cpu={"user": everywhere(0.99)},
        load=requests(opened, in_flight=64),
    )
    offered = [one.id for one in result.findings if one.helps_now]
    assert offered[0] == first if first else "keep-alive" not in offered


def test_a_few_calls_that_no_thread_accounts_for_are_not_known_to_be_round_trips():
    latencies = {0.002: 100, 0.01: 200, 0.02: 100}
    result = stack({"in_flight": 4, "latencies": latencies}, None, waiting(APP, running=0.1))
    assert answer(result)[:2] == ("unknown", "app")


def test_quick_logins_are_not_taken_for_calls_that_met_no_queue():
    logins = {0.004: np.eye(10)[0] * 128, 0.16: RATE}
    result = stack({"latencies": logins}, load_window=Window(1, 10))
    assert answer(result)[:2] == ("dependency", "app")


def test_a_loop_that_sleeps_is_blocked_though_its_onward_calls_look_capped():
    last = {"in_flight": 1.5, "spread": {1: 0.5, 2: 0.5}, "connections": 64}
    result = stack({"unread": 30}, last, waiting(APP, timer=0.98, running=0.02), app_cpu=0.02)
    assert (*answer(result), result.hops[0].cap) == ("pool", "app", "blocked", 1)


def test_calls_to_each_of_a_programs_listeners_are_one_hop():
    host = server()
    others = [hop(host, APP, BACKEND, f"127.0.0.1:{n}", rate=100, in_flight=1) for n in (1, 2, 3)]
    result = stack({}, {"in_flight": 1, "rate": 100}, *others, host=host)
    assert [(one.rate, one.cap) for one in result.hops] == [(RATE, None), (RATE, 4)]


@pytest.mark.parametrize(
    ("connections", "threads", "expected"),
    [
        (64, {"network": 1}, ("dependency", "backend")),
        (64, {"timer": 64}, ("dependency", "backend")),
        (4, {"timer": 4}, ("pool", "app")),
        (64, {"network": 64}, ("unknown", "app")),  # its threads show that it has no call
    ],
)
def test_calls_on_lasting_unix_connections_are_inferred(connections, threads, expected):
    host = server()
    series = programs(
        host,
        ("wrk", 0.02, Process(in_load=True, calls=[APP])),
        ("app", 0.1, Process(calls=[BACKEND])),
        ("backend", 0.1, Process()),
    )
    host.hops["unix"] = Hop("/run/db", [APP], [BACKEND], transport="unix", untimed="not counted")
    latencies = {0.02: 100, 0.16: 200, 0.3: 100}
    result = diagnosed(
        host,
        series,
        hop(host, CLIENT, APP, rate=RATE, in_flight=64, latencies=latencies),
        {"hop.connections": {"unix": connections}},
        waiting(BACKEND, **threads),
        load=requests(RATE, in_flight=64),
    )
    assert answer(result)[:2] == expected
    assert result.verdict.confidence != "high"
    assert result.hops[1].in_flight is None
