"""Waits for a name server, for the reader of a log and for a standby. Runs are simulated."""

import pytest

import narrows
from narrows.model.inventory import Process
from support.hops import hop
from support.hosts import diagnosed, joined, server
from support.programs import programs, requests, waiting

CLIENT, APP, OTHER = 1000, 1001, 1002
RATE = 100


def served(app, other, in_flight, *parts, other_cpu=0.02, **first):
    host = server()
    series = programs(
        host,
        ("wrk", 0.02, Process(in_load=True, calls=[APP])),
        ("app", 0.05, app),
        ("shipper", other_cpu, other),
    )
    series = joined(series, hop(host, CLIENT, APP, rate=RATE, in_flight=in_flight, **first))
    parts = [part(host) if callable(part) else part for part in parts]
    return diagnosed(host, series, *parts, load=requests(RATE, in_flight=in_flight))


def lookups(in_flight):
    def part(host):
        series = hop(host, APP, None, "10.0.0.2:53", rate=RATE, in_flight=in_flight)
        host.hops[f"{APP}>10.0.0.2:53"].transport = "udp"
        spread = {f"{APP}>10.0.0.2:53/{n}": 1 / 3 for n in range(3)}
        kept = {name: series[name] for name in ("hop.in_flight", "hop.connections")}
        return {**kept, "hop.in_flight_time": spread}

    return part


def first_fix(result):
    return next(one.id for one in result.findings if one.helps_now)


@pytest.mark.parametrize("in_flight", [4, 32])
def test_lookups_that_take_most_of_the_time_are_to_be_cached(in_flight):
    result = served(Process(), None, in_flight, lookups(0.9 * in_flight))
    assert first_fix(result) == "cache-lookups"
    assert "10.0.0.2:53 for 90%" in result.findings[0].measured


def test_brief_lookups_are_not_blamed():
    result = served(Process(), None, 4, lookups(0.2), waiting(APP, timer=3.7))
    assert "cache-lookups" not in [one.id for one in result.findings]


def logging(*threads, **more):
    return served(Process(calls=[OTHER], output_reader=OTHER), Process(), 16, *threads, **more)


@pytest.mark.parametrize("others", [{"futex": 3}, {"mutex": 15}])
def test_a_full_pipe_explains_the_threads_that_queue_to_log(others):
    result = logging(waiting(APP, output=0.95, **others))
    assert (result.verdict.kind, result.verdict.program) == ("dependency", "shipper")
    assert first_fix(result) == "drain-output"


def test_a_reader_that_fills_a_cpu_is_itself_the_limit():
    result = logging(waiting(APP, output=0.95), other_cpu=0.99)
    assert (result.verdict.kind, result.verdict.program) == ("thread", "shipper")


def test_a_write_that_seldom_blocks_is_no_limit():
    assert logging(waiting(APP, output=0.1, timer=15)).verdict.subject.variant != "output"


def test_a_handshake_that_is_a_sliver_of_the_round_trip_promises_no_gain():
    result = served(Process(), None, 4, waiting(APP, timer=3.9), opened=RATE)
    assert result.verdict.kind == "round-trip"
    assert "keep-alive" not in [one.id for one in result.findings]


def test_sessions_that_wait_for_a_standby_do_not_blame_the_disk(tmp_path):
    (tmp_path / "activity.txt").write_text(
        " state  | wait_event_type | wait_event | count\n"
        "--------+-----------------+------------+-------\n"
        " active | IPC             | SyncRep    |    12\n"
        " active |                 |            |     1\n"
        "(2 rows)\n"
    )
    result = narrows.diagnose(tmp_path / "activity.txt")
    assert (result.verdict.kind, first_fix(result)) == ("dependency", "standby-commits")
    assert "synchronous_commit = local" in " ".join(result.findings[0].steps)
